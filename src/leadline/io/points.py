"""Reading and writing point clouds, in every format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.io.crs import crs_label, crs_to_store, stored_scale
from leadline.io.georeference import Told, to_cloud
from leadline.io.pinglog import is_ping_log, read_echoes
from leadline.io.recorded import Recorded
from leadline.io.staging import staged_file
from leadline.io.table import open_text
from leadline.io.units import unit_name

if TYPE_CHECKING:
    from pyproj import CRS

MAX_FILE_BYTES = 20e9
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
    path, told = Path(path), Told(z_down, units, crs)
    kind = _format_of(path)
    if kind != "formats.text":
        recorded = _module(kind).read(path)
    elif is_ping_log(path):
        return _read_ping_log(path, told)
    else:
        recorded = _module(kind).read(path, told, columns)
    if recorded.crs is None and crs is None:
        _read_sidecar(path, recorded)
    return to_cloud(recorded, told, path.name)


def write(cloud: PointCloud, path: Path | str) -> list[str]:
    """Write the format that the suffix names, in the cloud's own CRS and units.

    A `classification` field becomes the LAS class. Returns notes on what the format could not hold.
    """
    path = Path(path)
    kind = writer_for(path)
    crs = crs_to_store(cloud.frame)
    points = Recorded(cloud.xyz / stored_scale(cloud.frame), dict(cloud.fields), crs)
    sidecar = _sidecar(path) if crs is not None and kind not in _HOLD_A_CRS else None
    if kind == "formats.e57":  # always metres, z up
        points = replace(points, xyz=cloud.xyz, crs=cloud.frame.crs)
    with staged_file(path) as scratch:
        notes: list[str] = _module(kind).write(points, scratch)
        if crs is not None and sidecar:
            _sidecar(scratch).write_text(crs.to_wkt(), encoding="utf-8")
            notes.append(f"The CRS and units are in {sidecar.name}; keep it beside the points.")
    if sidecar is None:
        _sidecar(path).unlink(missing_ok=True)  # it described the file that was just replaced
    if words := [name for name, values in cloud.fields.items() if values.dtype.kind not in "biuf"]:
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
) -> tuple[int, list[str]]:
    """Rewrite a file in another format. Returns the number of points, and notes."""
    source, target = Path(source), Path(target)
    refuse_overwriting(target, [source])
    as_it_is = z_down is None and units is None and crs is None and not _sidecars_of(source)
    if writer_for(target) == _format_of(source) == "formats.las" and as_it_is:
        with staged_file(target) as scratch:
            return _module("formats.las").recompress(source, scratch), []
    cloud = read(source, z_down=z_down, units=units, crs=crs, columns=columns)
    return len(cloud), [*cloud.notes, *write(cloud, target)]


def describe(cloud: PointCloud) -> dict[str, Any]:
    """A cloud's facts, ready for JSON: x and y in the file's own unit, and z in metres, up."""
    crs, unit = cloud.frame.crs, cloud.frame.metres_per_unit
    axes = list(zip(cloud.xyz.T, (unit, unit, 1.0), strict=True))
    return {
        "file": cloud.source,
        "points": len(cloud),
        "min": [round(float(values.min() / size), 7) + 0.0 for values, size in axes],
        "max": [round(float(values.max() / size), 7) + 0.0 for values, size in axes],
        "crs": crs_label(crs) if crs else None,
        "crs_name": crs.name if crs else None,
        "units": unit_name(unit),
        "fields": list(cloud.fields),
        "notes": list(cloud.notes),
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
        raise LeadlineError(f"{path}: is over the limit of 20 GB; split it into tiles.")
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
