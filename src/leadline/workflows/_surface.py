"""From survey files to a GeoTIFF of the bed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from leadline.core.progress import Progress, part_of, silent
from leadline.io.points.options import ReadOptions
from leadline.io.staging import output_file
from leadline.reporting.surface import check_name, write_surface
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.tiled import fit_survey
from leadline.tiles import WORK, Job
from leadline.workflows._surveys import open_survey


@dataclass(frozen=True)
class WrittenGrid:
    """The file, a sentence on what it holds, and others on what was assumed or set aside."""

    file: Path
    summary: str
    notes: tuple[str, ...]


def surface(
    files: Path | str | Sequence[Path | str],
    output: Path | str,
    *,
    cell: float | None = None,
    max_gap: float | None = None,
    bare: bool = False,
    rig: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> WrittenGrid:
    """Do all that `leadline surface` does, in tiles, so that the survey need not fit in memory.

    Args:
        files: the point files of one survey, or one ping log.
        output: the GeoTIFF to write, with bands of elevation, sigma and the shoalest sounding.
        cell: in metres; by default a round number near the soundings' spacing.
        max_gap: as for `leadline.fit_surface`.
        bare: pass under the objects on the bed.
        rig: a rig file, whose calibration to apply to a ping log.
        scheduler: the address of a Dask cluster to run the tiles on.
        **reading: the options of `leadline.read`.

    Returns:
        The file, and sentences for the user.

    Examples:
        >>> import leadline
        >>> bed = leadline.PointCloud([(x, y, -8 - x / 50) for x in range(30) for y in range(30)])
        >>> _ = leadline.write(bed, "bed.laz")
        >>> leadline.workflows.surface("bed.laz", "bed.tif", cell=1).file.name
        'bed.tif'
    """
    paths = [Path(file) for file in ([files] if isinstance(files, Path | str) else files)]
    check_name(Path(output))
    work = Path(output).with_name(f".{Path(output).name}{WORK}")
    opening, fitting, writing = (
        part_of(progress, *ends) for ends in ((0, 0.1), (0.1, 0.2), (0.2, 1))
    )
    with output_file(output, paths) as path, Job(work, scheduler) as job:
        survey = open_survey(
            paths,
            rig=Path(rig) if rig else None,
            max_gap=max_gap,
            scratch=work,
            progress=opening,
            **reading,
        )
        bed = (
            survey
            if isinstance(survey, FittedBed)
            else fit_survey(survey, job, max_gap=max_gap, bare=bare, progress=fitting)
        )
        *notes, summary = write_surface(bed, path, cell, writing)
    return WrittenGrid(path, summary, (*bed.notes, *notes, *job.notes))
