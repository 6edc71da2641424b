"""Telling a point file's format, going through it once, and keeping its points for later passes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from math import inf
from pathlib import Path
from types import ModuleType

import numpy as np

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.origin import Origin
from leadline.core.progress import Progress, silent
from leadline.core.stream import MAX_POINTS, Part, Stream, as_stream
from leadline.core.threads import ahead
from leadline.io.pinglogs.reading import is_ping_log, read_echoes
from leadline.io.points.georeference import to_stream
from leadline.io.points.marks import Sieve
from leadline.io.points.options import ReadOptions, check_options
from leadline.io.points.recorded import (
    MAX_STREAMED_POINTS,
    Recorded,
    blank_fields,
    check_count,
)
from leadline.io.points.tides import reduce_depths, with_clocks
from leadline.io.points.validity import Validity
from leadline.io.spill import Spill
from leadline.io.text.table import open_text

MAX_BYTES, MAX_STREAMED_BYTES = 20e9, 200e9
OPTIONS_UNUSED = "A ping log holds its own units, CRS and z direction; no option was applied."
IN_PARTS = ("points.formats.las", "points.formats.text")  # the others are read and written whole

# A file is known by how it starts, whatever its name. Each key is a module of `leadline.io`.
_SIGNATURES = {
    "points.formats.las": rb"LASF",
    "points.formats.ply": rb"ply\s",
    "points.formats.pcd": rb"(#[^\n]*\n\s*)*(VERSION [^\n]*\n\s*)?FIELDS [^\n]*\n\s*SIZE ",
    "points.formats.e57": rb"ASTM-E57",
    "points.formats.gsf": rb"(?s).{8,12}GSF-v",
    "points.formats.sonar3d": rb"RIP[12]",
    "points.formats.off": rb"C?OFF\s*\d",
    "rasters.reading": rb"II[*+]\0|MM\0[*+]|\x89HDF|(?i:\s*ncols\s)",
}
_NEVER_TEXT = {".las", ".laz", ".ply", ".pcd", ".e57", ".gsf", ".sonar", ".tif", ".tiff", ".bag"}
_NMEA = re.compile(r"\$[A-Z]{5},")
_EXPORTS = {  # what to do with the formats that are not read, by their suffixes
    ".all .kmall .s7k .xtf .hsx": "process it in MB-System, which is free, and export XYZ text",
    ".sl2 .sl3 .rsd": "export CSV with PINGVerter, which is free",
    ".son": "export XYZ from ProScan or, for a Humminbird, CSV with PINGVerter, which is free",
    ".gpx .kml .kmz": "export CSV with depths from GPSBabel or QGIS, which are free",
    ".shp .gpkg .dxf": "export CSV with x, y and z from QGIS, which is free",
    ".ptx": "export E57 or LAS from CloudCompare, which is free",
    ".xlsx .xls .ods": "save the sheet as CSV",
    ".zip .gz .7z": "unpack it first",
}


@dataclass
class Opener:
    """Opens files alike, and shares its memory and one scratch file among them.

    Attributes:
        fields: the only fields to keep, or None for all.
        room: how many more points may be kept in memory.
        scratch: a place on the disk for the rest. Without it they are decoded on each pass.
        only_looking: note, rather than refuse, that the direction of z is in doubt.
    """

    options: ReadOptions
    fields: Collection[str] | None = None
    room: float = inf
    scratch: Path | str | None = None
    only_looking: bool = False

    def __post_init__(self) -> None:
        check_options(self.options)

    def open(self, path: Path, progress: Progress = silent) -> Stream:
        kind, opened = format_of(path), _stamp(path)
        if kind == "points.formats.text" and is_ping_log(path):
            return as_stream(_read_ping_log(path, self.options))
        validity, held, spilt = Validity(), list[Part](), list[int]()
        fields = with_clocks(self.fields, self.options)
        sieve = Sieve(self.options, fields, path.name)
        for recorded in ahead(self._decode(path, kind, sieve, progress)):
            validity.add(recorded.xyz)
            check_count(validity.rows, path, self._most_points)
            held.append((recorded.xyz, recorded.fields))
            if validity.rows > self.room:
                spilt += [self._spilt(part) for part in held if self.scratch is not None]
                held.clear()
        recorded.notes += sieve.finish(validity.rows)
        recorded.often_depths &= not self.only_looking
        if recorded.crs is None and self.options.get("crs") is None:
            _read_sidecar(path, recorded)

        def parts() -> Iterable[Part]:
            if held or spilt:
                return held or (self._spill[number] for number in spilt)
            if _stamp(path) != opened:
                raise LeadlineError(f"{path}: has changed since it was opened; open it again.")
            again = self._decode(path, kind, Sieve(self.options, fields, path.name), silent)
            return ((each.xyz, each.fields) for each in again)

        last = replace(recorded, xyz=np.empty((0, 3)), fields={}, blank=blank_fields(recorded))
        points = to_stream(last, parts, validity, self.options, path.name)
        points = replace(points, origins=(Origin.of(path),))
        points = reduce_depths(points, self.options, self.fields)
        if not held:
            return points
        self.room -= len(points)
        return replace(as_stream(points.whole()), corners=points.corners)  # converted just once

    @property
    def _most_points(self) -> int:
        return MAX_POINTS if self.room == inf else MAX_STREAMED_POINTS

    @cached_property
    def _spill(self) -> Spill:
        return Spill(Path(self.scratch or ""), [])

    def _spilt(self, part: Part) -> int:
        self._spill.append(part)
        return len(self._spill) - 1

    def _decode(
        self, path: Path, kind: str, sieve: Sieve, progress: Progress
    ) -> Iterable[Recorded]:
        most_bytes = MAX_STREAMED_BYTES if kind in IN_PARTS and self.room != inf else MAX_BYTES
        if path.stat().st_size > most_bytes:
            raise LeadlineError(f"{path}: is over the limit of {most_bytes / 1e9:g} GB; split it.")
        read = module_of(kind).read
        if kind == "points.formats.text":
            parts = read(path, self.options, sieve.needs, progress)
        elif kind == "points.formats.las":
            parts = read(path, sieve.needs, self._most_points, progress)
        else:
            parts = [read(path)]
        return map(sieve.sift, parts)


def _stamp(path: Path) -> tuple[int, int]:
    return (facts := path.stat()).st_size, facts.st_mtime_ns


def module_of(name: str) -> ModuleType:
    return import_module(f"leadline.io.{name}")


def format_of(path: Path) -> str:
    if not path.is_file():
        finding = "is a folder" if path.is_dir() else "no such file"
        raise LeadlineError(f"{path}: {finding}; give the path of a point file.")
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
    for suffixes, remedy in _EXPORTS.items():
        if suffix in suffixes.split():
            raise LeadlineError(f"{path}: Leadline does not read {suffix} files; {remedy}.")
    with open_text(path) as file:
        is_nmea = len(_NMEA.findall(file.read(20_000))) > 1
    return "points.formats.nmea" if is_nmea else "points.formats.text"


def _read_ping_log(path: Path, options: ReadOptions) -> PointCloud:
    echoes = read_echoes(path)
    if not len(echoes):
        raise LeadlineError(f"{path}: no ping heard an echo; check the sounder and scan again.")
    if all(value is None for value in options.values()):
        return echoes
    return replace(echoes, notes=(*echoes.notes, OPTIONS_UNUSED))


def sidecar_for(path: Path) -> Path:
    return path.with_name(path.name + ".prj")


def sidecars_of(path: Path) -> list[Path]:
    return [each for each in (sidecar_for(path), path.with_suffix(".prj")) if each.is_file()]


def _read_sidecar(path: Path, recorded: Recorded) -> None:
    if sidecars := sidecars_of(path):
        with open_text(sidecars[0]) as file:
            recorded.crs = file.read(100_000).strip() or None
        recorded.notes.append(f"Took the CRS from {sidecars[0].name}.")
