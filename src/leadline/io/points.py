"""Reading and writing point clouds, in every format."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from math import inf
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Part, Stream, as_stream
from leadline.io.crs import crs_label, crs_to_store, stored_scale
from leadline.io.georeference import Told, to_stream
from leadline.io.pinglog import is_ping_log, read_echoes
from leadline.io.recorded import (
    MAX_POINTS,
    MAX_STREAMED_POINTS,
    Recorded,
    blank_fields,
    check_count,
)
from leadline.io.spill import Spill
from leadline.io.staging import staged_file
from leadline.io.table import open_text
from leadline.io.units import unit_name
from leadline.io.validity import Validity

if TYPE_CHECKING:
    from pyproj import CRS

HELD_POINTS = 4_000_000  # a stream of more is not kept in memory
MAX_FILE_BYTES = 200e9
OPTIONS_UNUSED = "A ping log holds its own units, CRS and z direction; no option was applied."

# A file is known by how it starts, whatever its name. Each key is a module of `leadline.io`.
_SIGNATURES = {
    "formats.las": rb"LASF",
    "formats.ply": rb"ply\s",
    "formats.pcd": rb"(#[^\n]*\n\s*)*(VERSION [^\n]*\n\s*)?FIELDS [^\n]*\n\s*SIZE ",
    "formats.e57": rb"ASTM-E57",
    "formats.gsf": rb"(?s).{8,12}GSF-v",
    "formats.sonar3d": rb"RIP[12]",
    "formats.off": rb"C?OFF\s*\d",
    "raster": rb"II[*+]\0|MM\0[*+]|\x89HDF|(?i:\s*ncols\s)",
}
_NEVER_TEXT = {".las", ".laz", ".ply", ".pcd", ".e57", ".gsf", ".sonar", ".tif", ".tiff", ".bag"}
_UNSUPPORTED = {".son", ".all", ".kmall", ".s7k", ".xtf", ".hsx", ".sl2", ".sl3", ".ptx", ".xlsx"}
_WRITERS = {
    **dict.fromkeys((".las", ".laz"), "formats.las"),
    **dict.fromkeys((".csv", ".tsv", ".xyz", ".txt", ".asc", ".pts"), "formats.text"),
    ".ply": "formats.ply",
    ".pcd": "formats.pcd",
    ".e57": "formats.e57",
}
_IN_PARTS = ("formats.las", "formats.text")
_HOLD_A_CRS = ("formats.las", "formats.e57")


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
    return _open(Path(path), Told(z_down, units, crs), columns, None, None, silent, inf).whole()


def open_points(
    path: Path | str,
    *,
    scratch: Path | None = None,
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
    told = Told(z_down, units, crs)
    return _open(Path(path), told, columns, fields, scratch, progress, HELD_POINTS)


def open_files(
    paths: Sequence[Path | str],
    *,
    scratch: Path | None = None,
    fields: Collection[str] | None = None,
    progress: Progress = silent,
    columns: str | Sequence[str] | None = None,
    **told: Any,
) -> list[Stream]:
    """`open_points` for each file, holding no more in memory for all of them than for one."""
    streams: list[Stream] = []
    for done, path in enumerate(paths):
        step = part_of(progress, done / len(paths), (done + 1) / len(paths))
        room = HELD_POINTS - sum(map(len, streams))
        streams.append(_open(Path(path), Told(**told), columns, fields, scratch, step, room))
    return streams


def _open(
    path: Path,
    told: Told,
    columns: str | Sequence[str] | None,
    fields: Collection[str] | None,
    scratch: Path | None,
    progress: Progress,
    room: float,
) -> Stream:
    """Go through the file once, and keep its parts in memory if there is `room` for its points."""
    kind = _format_of(path)
    if kind == "formats.text" and is_ping_log(path):
        return as_stream(_read_ping_log(path, told))

    def decode(progress: Progress = silent) -> Iterable[Recorded]:
        if kind == "formats.text":
            return _module(kind).read(path, told, columns, fields, progress)
        if kind == "formats.las":
            return _module(kind).read(path, fields, progress)
        whole = _module(kind).read(path)
        kept = [name for name in whole.fields if fields is None or name in fields]
        return [replace(whole, fields={name: whole.fields[name] for name in kept})]

    validity = Validity()
    kept: list[Part] | Spill | None = []
    for recorded in decode(progress):
        validity.add(recorded.xyz)
        check_count(validity.rows, path, MAX_POINTS if room == inf else MAX_STREAMED_POINTS)
        if isinstance(kept, list) and validity.rows > room:
            kept = Spill(scratch, kept) if scratch else None
        if kept is not None:
            kept.append((recorded.xyz, recorded.fields))
    if recorded.crs is None and told.crs is None:
        _read_sidecar(path, recorded)
    last = replace(recorded, xyz=np.empty((0, 3)), fields={}, blank=blank_fields(recorded))

    def parts() -> Iterable[Part]:
        return ((each.xyz, each.fields) for each in decode()) if kept is None else kept

    points = to_stream(last, parts, validity, told, path.name)
    if isinstance(kept, list):  # convert once, not on each pass
        return replace(as_stream(points.whole()), corners=points.corners)
    return points


def write(cloud: PointCloud | Stream, path: Path | str, progress: Progress = silent) -> list[str]:
    """Write the format that the suffix names, in the cloud's own CRS and units.

    A `classification` field becomes the LAS class. Returns notes on what the format could not hold.
    LAS, LAZ and text are written from a stream in little memory.
    """
    path, points = Path(path), as_stream(cloud)
    kind = writer_for(path)
    crs, scale = crs_to_store(points.frame), stored_scale(points.frame)
    sidecar = _sidecar(path) if crs is not None and kind not in _HOLD_A_CRS else None
    if kind == "formats.e57":  # always metres, z up
        crs = points.frame.crs
    elif (scale != 1).any():
        points = points.moved(lambda xyz: xyz / scale)
    with staged_file(path) as scratch:
        if kind in _IN_PARTS:
            notes: list[str] = _module(kind).write(points, crs, scratch, progress)
        else:
            check_count(len(points), path)
            whole = points.whole()
            notes = _module(kind).write(Recorded(whole.xyz, dict(whole.fields), crs), scratch)
        if crs is not None and sidecar:
            _sidecar(scratch).write_text(crs.to_wkt(), encoding="utf-8")
            notes.append(f"The CRS and units are in {sidecar.name}; keep it beside the points.")
    if sidecar is None:
        _sidecar(path).unlink(missing_ok=True)  # it described the file that was just replaced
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
    as_it_is = z_down is None and units is None and crs is None and not _sidecars_of(source)
    if writer_for(target) == _format_of(source) == "formats.las" and as_it_is:
        with staged_file(target) as scratch:
            return _module("formats.las").recompress(source, scratch, progress), []
    told = Told(z_down, units, crs)
    points = _open(source, told, columns, None, target, part_of(progress, 0, 0.4), HELD_POINTS)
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


def refuse_overwriting(target: Path, sources: Sequence[Path]) -> None:
    if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
        raise LeadlineError(f"{target}: is also an input; give the output another name.")


def _module(name: str) -> ModuleType:
    return import_module(f"leadline.io.{name}")


def _format_of(path: Path) -> str:
    if not path.is_file():
        finding = "is a folder" if path.is_dir() else "no such file"
        raise LeadlineError(f"{path}: {finding}; give the path of a point file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise LeadlineError(f"{path}: is over the limit of 200 GB; split it.")
    with path.open("rb") as file:
        head = file.read(2048)
    if not head:
        raise LeadlineError(f"{path}: is empty; export it again.")
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return kind
    suffix = path.suffix.lower()
    if suffix in _NEVER_TEXT:
        raise LeadlineError(
            f"{path}: does not start as a {suffix} file does; copy or export it again, "
            "or if it is text, name it .xyz."
        )
    if suffix in _UNSUPPORTED:
        raise LeadlineError(
            f"{path}: Leadline does not read {suffix} files; export LAS, XYZ or CSV from the "
            "program that made it."
        )
    return "formats.text"


def _read_ping_log(path: Path, told: Told) -> PointCloud:
    echoes = read_echoes(path)
    if not len(echoes):
        raise LeadlineError(f"{path}: no ping heard an echo; check the sounder and scan again.")
    if told == Told():
        return echoes
    return replace(echoes, notes=(*echoes.notes, OPTIONS_UNUSED))


def _sidecar(path: Path) -> Path:
    return path.with_name(path.name + ".prj")


def _sidecars_of(path: Path) -> list[Path]:
    return [each for each in (_sidecar(path), path.with_suffix(".prj")) if each.is_file()]


def _read_sidecar(path: Path, recorded: Recorded) -> None:
    if sidecars := _sidecars_of(path):
        with open_text(sidecars[0]) as file:
            recorded.crs = file.read(100_000).strip() or None
        recorded.notes.append(f"Took the CRS from {sidecars[0].name}.")
