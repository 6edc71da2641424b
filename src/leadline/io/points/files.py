"""Reading and writing point clouds, in every format."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Unpack

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream, as_stream
from leadline.io.crs import crs_to_store, stored_scale
from leadline.io.points.opening import (
    IN_PARTS,
    Opener,
    format_of,
    module_of,
    sidecar_for,
    sidecars_of,
)
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded
from leadline.io.staging import staged_file

HELD_POINTS = 4_000_000  # a stream of more is not kept in memory
_WRITERS = {
    **dict.fromkeys((".las", ".laz"), "points.formats.las"),
    **dict.fromkeys((".csv", ".tsv", ".xyz", ".txt", ".asc", ".pts"), "points.formats.text"),
    ".ply": "points.formats.ply",
    ".pcd": "points.formats.pcd",
    ".e57": "points.formats.e57",
}
_HOLD_A_CRS = ("points.formats.las", "points.formats.e57")


def read(path: Path | str, **reading: Unpack[ReadOptions]) -> PointCloud:
    """Read a point file, a grid, a sounder's log or a ping log.

    Args:
        path: the file, in any format that Leadline knows.
        reading: `z_down`, `units`, `crs`, `columns`, `where`, `keep_rejected`, `tide` and `draft`,
            as described in `leadline.io.ReadOptions`.

    Returns:
        The points in metres, east first and z up, without those that the file marks as not bed.
        Their `notes` say what was assumed, dropped or set aside.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "quay.csv")
    ...     _ = path.write_text("x,y,depth,confidence\\n10,20,8.25,100\\n11,20,70.1,3\\n")
    ...     cloud = read(path, units="m")
    >>> cloud.xyz.tolist(), cloud.notes[0]
    ([[10.0, 20.0, -8.25]], 'Set aside 1 point with a confidence under 50.')
    """
    return Opener(reading).open(Path(path)).whole()


def open_points(
    path: Path | str,
    *,
    scratch: Path | str | None = None,
    fields: Collection[str] | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Stream:
    """Open what `read` would read, in little memory at any size of LAS, LAZ or text.

    Args:
        scratch: a folder, which need not exist, on the disk where a large file's points may be
            kept between passes. Without one, each pass decodes a large file again.
        fields: the only fields to keep, which saves time and room.
        reading: as for `read`.

    Returns:
        A stream of chunks. The whole file has been read and checked once.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "line.xyz")
    ...     _ = path.write_text("10 20 8.25\\n11 20 8.5\\n")
    ...     [chunk.xyz[:, 2].tolist() for chunk in open_points(path, z_down=True)]
    [[-8.25, -8.5]]
    """
    return Opener(reading, fields, HELD_POINTS, scratch).open(Path(path), progress)


def open_files(
    paths: Sequence[Path | str],
    *,
    scratch: Path | str | None = None,
    fields: Collection[str] | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> list[Stream]:
    """`open_points` for each file, holding no more in memory for all of them than for one."""
    opener = Opener(reading, fields, HELD_POINTS, scratch)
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
    stale = [] if sidecar else [sidecar_for(path)]
    with staged_file(path, obsolete=stale) as scratch:
        if kind in IN_PARTS:
            notes: list[str] = module_of(kind).write(points, crs, scratch, progress)
        else:
            whole = points.whole()
            notes = module_of(kind).write(Recorded(whole.xyz, dict(whole.fields), crs), scratch)
        if crs is not None and sidecar:
            sidecar_for(scratch).write_text(crs.to_wkt(), encoding="utf-8")
            notes.append(f"The CRS and units are in {sidecar.name}; keep it beside the points.")
    if crs is None and points.frame.vertical_datum:
        notes.append(f"Without `crs=`, the file does not name {points.frame.vertical_datum}.")
    if words := [name for name, values in points.blank.items() if values.dtype.kind not in "biuf"]:
        notes.append(f"Left out fields that are not numbers: {', '.join(words)}.")
    return notes


def copy_records(source: Path, target: Path, progress: Progress) -> int | None:
    """From LAS or LAZ to either, copy every record and give their number. Otherwise None."""
    kind = "points.formats.las"
    if not writer_for(target) == format_of(source) == kind or sidecars_of(source):
        return None
    with staged_file(target) as scratch:
        return module_of(kind).recompress(source, scratch, progress)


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
