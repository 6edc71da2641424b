"""LAS, LAZ and COPC, through laspy."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING

import laspy
import numpy as np

from leadline.core import stream
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress
from leadline.core.stream import Stream
from leadline.io.crs import parse_crs, vertical_axis, with_vertical
from leadline.io.points.formats.las_layout import EXACT, lay_out, to_records
from leadline.io.points.recorded import (
    MAX_STREAMED_POINTS,
    Recorded,
    Wanted,
    check_count,
    cut_short,
    decoding,
    field_name,
)
from leadline.io.units import FOOT, US_FOOT, same_unit

if TYPE_CHECKING:
    from pyproj import CRS

COLOURS = {"red", "green", "blue"}
_ECHOES = ("return_number", "number_of_returns")
SCAN_ANGLE_STEP_DEG = 0.006

# GeoTIFF keys that laspy leaves unread, and the unit codes that they hold.
_PROJECTED_CRS, _LINEAR_UNIT, _VERTICAL_CRS, _VERTICAL_UNIT = 3072, 3076, 4096, 4099
_MODEL, _PROJECTED_MODEL = 1024, 1
_UNITS = {9001: 1.0, 9002: FOOT, 9003: US_FOOT}


def read(path: Path, wanted: Wanted, most: int, progress: Progress) -> Iterator[Recorded]:
    """The file in parts, with the `wanted` fields. Over `most` points are refused."""
    used: set[str] = set()
    with _opened(path, wanted) as file:
        header = file.header
        for records in _records(file, path, most, progress):
            xyz = np.empty((len(records), 3))
            for axis, name in enumerate("XYZ"):
                np.multiply(records.array[name], header.scales[axis], out=xyz[:, axis])
            xyz += header.offsets
            yield Recorded(xyz, _fields_in_use(records, wanted, used))
    none = laspy.ScaleAwarePointRecord.zeros(0, header=header)
    used |= COLOURS if used & COLOURS else set()
    last = Recorded(np.empty((0, 3)))
    last.blank = {
        name: values
        for name, (values, extra) in _fields(none, wanted).items()
        if extra or name in used
    }
    if header.vlrs.get_by_id("LASF_Projection") or header.evlrs:
        _read_reference(header, last)
    yield last


def write(points: Stream, crs: CRS | None, path: Path, progress: Progress) -> list[str]:
    """LAS 1.4 with point format 6, 7 or 8, which hold classes above 31."""
    header, stored_as = lay_out(points, crs, path)
    with laspy.open(path, "w", header=header) as file:
        for chunk in points.reporting(progress, f"writing {path.name}"):
            file.write_points(to_records(chunk, header, stored_as))
    return []


def recompress(source: Path, target: Path, progress: Progress) -> int:
    """Copy every record as it is, to LAS 1.4 or LAZ. Gives the number of points."""
    with _opened(source) as file:
        header = deepcopy(file.header)
        for records in (header.vlrs, header.evlrs or []):  # a COPC index would not match
            records[:] = [record for record in records if record.user_id != "copc"]
        header.version = max(header.version, laspy.header.Version(1, 4))
        with laspy.open(target, "w", header=header) as copy:
            for points in _records(file, source, MAX_STREAMED_POINTS, progress):
                copy.write_points(points)
            if header.evlrs:
                copy.write_evlrs(header.evlrs)
    return int(file.header.point_count)


def _opened(path: Path, wanted: Wanted | None = None) -> laspy.LasReader:
    """LAZ 1.4 holds its fields in layers, and is quicker to read without some."""
    with decoding(path, "LAS"):
        file = laspy.open(path)
    names = file.header.point_format.standard_dimension_names
    if wanted and set(filter(wanted, names)) <= {"classification", "withheld"}:
        layers = laspy.DecompressionSelection
        marks = layers.CLASSIFICATION | layers.FLAGS | layers.ALL_EXTRA_BYTES
        file.decompression_selection = layers.base() | layers.Z | marks
    return file


def _records(
    file: laspy.LasReader, path: Path, most: int, progress: Progress
) -> Iterator[laspy.ScaleAwarePointRecord]:
    header = file.header
    room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
    if not header.are_points_compressed and room < header.point_count:
        raise cut_short(path, max(room, 0), header.point_count)
    check_count(header.point_count, path, most)
    for start in range(0, header.point_count, stream.CHUNK_POINTS):
        progress(start / header.point_count, f"reading {path.name}")
        with decoding(path, "LAS"):
            records = file.read_points(stream.CHUNK_POINTS)
        yield records


def _fields(records: laspy.ScaleAwarePointRecord, wanted: Wanted) -> dict[str, tuple[Array, bool]]:
    """Each wanted field's values, and whether it is an extra one."""
    layout = records.point_format
    extra = {name.removeprefix(EXACT): name for name in layout.extra_dimension_names}
    stored = {name: name for name in layout.standard_dimension_names if name not in ("X", "Y", "Z")}
    if "scan_angle_rank" in stored:
        stored["scan_angle"] = stored.pop("scan_angle_rank")
    for name, stored_as in extra.items():
        stored[name if stored_as == EXACT + name else field_name(name, stored)] = stored_as
    fields = {}
    for name, stored_as in stored.items():
        if wanted(name):
            values = np.array(records[stored_as])
            if stored_as == "scan_angle_rank":
                values = (values / SCAN_ANGLE_STEP_DEG).round().astype(np.int16)
            fields[name] = values, stored_as in extra.values()
    return fields


def _fields_in_use(
    records: laspy.ScaleAwarePointRecord, wanted: Wanted, used: set[str]
) -> dict[str, Array]:
    """The fields that are not all 0. Adds to `used` those that say something."""
    fields = {name: each for name, (each, _) in _fields(records, wanted).items() if each.any()}
    # One echo a beam says nothing.
    used.update(name for name in fields if name not in _ECHOES or (fields[name] != 1).any())
    return fields


def _read_reference(header: laspy.LasHeader, recorded: Recorded) -> None:
    from pyproj.exceptions import CRSError

    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    keys = {key.id: key.value_offset for each in directories for key in each.geo_keys}
    try:
        crs = header.parse_crs()
    except CRSError:
        crs = None
        recorded.notes.append("The file's CRS record cannot be understood; give --crs.")
    if crs is not None and crs.is_geographic and keys.get(_MODEL) == _PROJECTED_MODEL:
        crs = None  # only the datum of a home-made projection
        recorded.notes.append("The file's projection has no EPSG code; give --crs.")
    if crs is None:
        recorded.unit = _UNITS.get(keys.get(_LINEAR_UNIT, 0))
    if vertical_axis(crs) is None:
        recorded.z_unit = _UNITS.get(keys.get(_VERTICAL_UNIT, 0))
        if crs is not None:
            crs = with_vertical(crs, _vertical_crs(keys.get(_VERTICAL_CRS), recorded.z_unit))
    recorded.crs = crs


def _vertical_crs(code: int | None, z_unit: float | None) -> CRS | None:
    """The vertical CRS that a key names, in the unit that another key may give it."""
    try:
        crs = parse_crs(code, "") if code else None
    except LeadlineError:  # GeoTIFF 1.0 has codes of its own for datums
        return None
    if crs is None or not crs.is_vertical or (axis := vertical_axis(crs)) is None:
        return None
    if z_unit is None or same_unit(z_unit, axis[0]):
        return crs
    description = crs.to_json_dict()
    description.pop("id", None)
    unit = {"type": "LinearUnit", "name": "metre" if z_unit == 1 else "foot"}
    description["coordinate_system"]["axis"][0]["unit"] = {**unit, "conversion_factor": z_unit}
    return type(crs).from_json_dict(description)
