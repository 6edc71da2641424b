"""Opening a survey, whether it is point files or a scanner's ping log."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.clouds.frames import join
from leadline.clouds.orientation import check_upright
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.stream import Stream
from leadline.io.pinglogs.reading import LOG, is_ping_log
from leadline.io.points.files import open_files
from leadline.io.points.opening import OPTIONS_UNUSED
from leadline.surfaces.fit import FittedBed

if TYPE_CHECKING:
    from leadline.scanning.replay import ScannedBed


def open_survey(
    paths: Sequence[Path],
    *,
    rig: Path | None = None,
    max_gap: float | None = None,
    fields: Collection[str] = (),
    scratch: Path | None = None,
    progress: Progress = silent,
    **options: Any,
) -> FittedBed | Stream:
    """The files' points together or, for a lone ping log or its folder, the scanner's own surface.

    Args:
        rig: a rig file whose calibration replaces the one that a log was made with.
        fields, scratch: as for `leadline.open_points`.
        options: those of `leadline.read`.
    """
    if len(paths) == 1 and (paths[0] / LOG).is_file():
        paths = [paths[0] / LOG]
    if len(paths) == 1 and paths[0].is_file() and is_ping_log(paths[0]):
        from leadline.scanning.replay import surface_from_log

        told = any(value is not None for value in options.values())
        notes = (OPTIONS_UNUSED,) if told else ()
        return scanned_bed(surface_from_log(paths[0], rig), paths[0].name, notes, max_gap)
    if rig is not None:
        raise LeadlineError("`rig=`: applies to one ping log; leave it out for other input.")
    streams = open_files(paths, scratch=scratch, fields=fields, progress=progress, **options)
    for stream in streams:
        check_upright(stream)
    return join(streams)


def scanned_bed(
    scan: "ScannedBed", source: str, notes: tuple[str, ...] = (), max_gap: float | None = None
) -> FittedBed:
    """A scan as a `FittedBed`, measured over the parts of its disc that gave echoes."""
    if len(scan.echoes) < 3:
        raise LeadlineError(f"{source}: has {len(scan.echoes)} usable echoes; scan for longer.")
    return FittedBed(
        scan.surface,
        scan.echoes,
        scan.spacing,
        scan.coverage(max_gap),
        frame=scan.frame,
        source=source,
        notes=tuple(dict.fromkeys(notes + scan.notes)),
        scanned=True,
        grid=scan.grid,
        origins=scan.origins,
        beam_radius=scan.beam_radius,
        piles=scan.piles,
    )
