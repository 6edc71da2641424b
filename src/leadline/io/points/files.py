"""Reading and writing point clouds, in every format."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream, as_stream
from leadline.io.crs import crs_label, crs_to_store, stored_scale
from leadline.io.points.georeference import Told
from leadline.io.points.opening import (
    IN_PARTS,
    Opener,
    format_of,
    module_of,
    sidecar_for,
    sidecars_of,
)
from leadline.io.points.recorded import Recorded
from leadline.io.staging import refuse_overwriting, staged_file
from leadline.io.units import unit_name

if TYPE_CHECKING:
    from pyproj import CRS

HELD_POINTS = 4_000_000  # a stream of more is not kept in memory
_WRITERS = {
    **dict.fromkeys((".las", ".laz"), "points.formats.las"),
    **dict.fromkeys((".csv", ".tsv", ".xyz", ".txt", ".asc", ".pts"), "points.formats.text"),
    ".ply": "points.formats.ply",
    ".pcd": "points.formats.pcd",
    ".e57": "points.formats.e57",
}
_HOLD_A_CRS = ("points.formats.las", "points.formats.e57")


def read(
    path: Path | str,
    *,
    z_down: bool | None = None,
    units: str | None = None,
    crs: CRS | str | int | None = None,
    columns: str | Sequence[str] | None = None,
) -> PointCloud:
    """Read a point file, a grid or a ping log, as metres with z up.

    The options override what the file declares. `cloud.notes` says what was assumed or dropped.

    Args:
        z_down: whether z is depth.
        units: "m", "ft" or "us-ft", or a pair such as "m,ft" for positions and heights.
        crs: the CRS that the file's positions are in.
        columns: a text file's columns in order, such as "lat,lon,depth"; "-" skips one.
    """
    return Opener(Told(z_down, units, crs), columns).open(Path(path)).whole()


def open_points(
    path: Path | str,
    *,
    scratch: Path | str | None = None,
    fields: Collection[str] | None = None,
    progress: Progress = silent,
    z_down: bool | None = None,
    units: str | None = None,
    crs: CRS | str | int | None = None,
    columns: str | Sequence[str] | None = None,
) -> Stream:
    """What `read` gives, as a `Stream`. LAS, LAZ and text then need little memory at any size.

    The whole file is read and checked before this returns.

    Args:
        scratch: a folder, which need not exist, on the disk where a large file's points may be
            kept between passes. Without one, each pass decodes a large file again.
        fields: the only fields to keep, which saves time and room.
    """
    opener = Opener(Told(z_down, units, crs), columns, fields, HELD_POINTS, scratch)
    return opener.open(Path(path), progress)


def open_files(
    paths: Sequence[Path | str],
    *,
    scratch: Path | str | None = None,
    fields: Collection[str] | None = None,
    progress: Progress = silent,
    columns: str | Sequence[str] | None = None,
    **told: Any,
) -> list[Stream]:
    """`open_points` for each file, holding no more in memory for all of them than for one."""
    opener = Opener(Told(**told), columns, fields, HELD_POINTS, scratch)
    return [
        opener.open(Path(path), part_of(progress, done / len(paths), (done + 1) / len(paths)))
        for done, path in enumerate(paths)
    ]


def write(cloud: PointCloud | Stream, path: Path | str, progress: Progress = silent) -> list[str]:
    """Write the format that the suffix names, in the cloud's own CRS and units.

    A `classification` field becomes the LAS class. Returns notes on what the format could not hold.
    LAS, LAZ and text are written from a stream in little memory.
    """
    path, points = Path(path), as_stream(cloud)
    kind = writer_for(path)
    crs, scale = crs_to_store(points.frame), stored_scale(points.frame)
    sidecar = sidecar_for(path) if crs is not None and kind not in _HOLD_A_CRS else None
    if kind == "points.formats.e57":  # always metres, z up
        crs = points.frame.crs
    elif (scale != 1).any():
        points = points.moved(lambda xyz: xyz / scale)
    with staged_file(path) as scratch:
        if kind in IN_PARTS:
            notes: list[str] = module_of(kind).write(points, crs, scratch, progress)
        else:
            whole = points.whole()
            notes = module_of(kind).write(Recorded(whole.xyz, dict(whole.fields), crs), scratch)
        if crs is not None and sidecar:
            sidecar_for(scratch).write_text(crs.to_wkt(), encoding="utf-8")
            notes.append(f"The CRS and units are in {sidecar.name}; keep it beside the points.")
    if sidecar is None:
        sidecar_for(path).unlink(missing_ok=True)  # it described the file that was just replaced
    if words := [name for name, values in points.blank.items() if values.dtype.kind not in "biuf"]:
        notes.append(f"Left out fields that are not numbers: {', '.join(words)}.")
    return notes


def convert(
    source: Path | str,
    target: Path | str,
    *,
    z_down: bool | None = None,
    units: str | None = None,
    crs: CRS | str | int | None = None,
    columns: str | Sequence[str] | None = None,
    progress: Progress = silent,
) -> tuple[int, list[str]]:
    """Rewrite a file in another format. Returns the number of points, and notes."""
    source, target = Path(source), Path(target)
    refuse_overwriting(target, [source])
    as_it_is = z_down is None and units is None and crs is None and not sidecars_of(source)
    if writer_for(target) == format_of(source) == "points.formats.las" and as_it_is:
        with staged_file(target) as scratch:
            return module_of("points.formats.las").recompress(source, scratch, progress), []
    opener = Opener(Told(z_down, units, crs), columns, room=HELD_POINTS, scratch=target)
    points = opener.open(source, part_of(progress, 0, 0.4))
    return len(points), [*points.notes, *write(points, target, part_of(progress, 0.4, 1))]


def describe(points: Stream) -> dict[str, Any]:
    """A cloud's facts, ready for JSON: x and y in the file's own unit, and z in metres, up."""
    crs, unit = points.frame.crs, points.frame.metres_per_unit
    low, high = (points.extent() / (unit, unit, 1.0)).tolist()
    return {
        "file": points.source,
        "points": len(points),
        "min": [round(value, 7) + 0.0 for value in low],
        "max": [round(value, 7) + 0.0 for value in high],
        "crs": crs_label(crs) if crs else None,
        "crs_name": crs.name if crs else None,
        "units": unit_name(unit),
        "fields": list(points.blank),
        "notes": list(points.notes),
    }


def writer_for(path: Path) -> str:
    """The module that writes this suffix. Call it before long work, to refuse a bad name early."""
    if path.name.lower().endswith(".copc.laz"):
        raise LeadlineError(
            f"{path}: Leadline reads COPC but does not write it; name a plain .laz."
        )
    if path.suffix.lower() not in _WRITERS:
        raise LeadlineError(
            f"{path}: points cannot be written as {path.suffix or 'a file with no suffix'}; "
            f"use one of {' '.join(_WRITERS)}, or `leadline surface` for a grid."
        )
    return _WRITERS[path.suffix.lower()]
