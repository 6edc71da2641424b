"""LAS, LAZ and COPC, through laspy."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import laspy
import numpy as np

from leadline import __version__
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.io.crs import parse_crs, vertical_axis, with_vertical
from leadline.io.recorded import Recorded, check_count, cut_short, decoding, field_name
from leadline.io.units import FOOT, US_FOOT, same_unit

if TYPE_CHECKING:
    from pyproj import CRS

# A field whose values do not fit the LAS slot of its name is stored whole under this prefix.
EXACT = "exact_"
COLOURS = {"red", "green", "blue"}
SCALES = (1e-3, 1e-4, 1e-5, 1e-6)
SCAN_ANGLE_STEP_DEG = 0.006
SECONDS_IN_WEEK = 604_800

# GeoTIFF keys that laspy leaves unread, and the unit codes that they hold.
_PROJECTED_CRS, _LINEAR_UNIT, _VERTICAL_CRS, _VERTICAL_UNIT = 3072, 3076, 4096, 4099
_MODEL, _PROJECTED_MODEL = 1024, 1
_UNITS = {9001: 1.0, 9002: FOOT, 9003: US_FOOT}


def read(path: Path) -> Recorded:
    las = _load(path)
    xyz = np.empty((len(las.points), 3))
    for axis, name in enumerate("XYZ"):
        xyz[:, axis] = las.points.array[name] * las.header.scales[axis] + las.header.offsets[axis]
    recorded = Recorded(xyz, _read_fields(las))
    if las.header.vlrs.get_by_id("LASF_Projection") or las.header.evlrs:
        _read_reference(las.header, recorded)
    return recorded


def write(points: Recorded, path: Path) -> list[str]:
    """LAS 1.4 with point format 6, 7 or 8, which hold classes above 31."""
    fields = {name: each for name, each in points.fields.items() if each.dtype.kind in "biuf"}
    header = _header_for(points, fields, path)
    slots = {slot.name: slot for slot in header.point_format.standard_dimensions}
    stored: dict[str, Array] = {}
    for name, values in fields.items():
        if name not in slots or not _fits(values, slots[name]):
            name = (EXACT + name if name in slots else name).encode()[:28].decode(errors="ignore")
            name = field_name(name, {"x", "y", "z", *slots, *stored})
            values = values.astype(np.uint8) if values.dtype.kind == "b" else values
            kind = values.dtype.newbyteorder("=").str[1:].replace("f2", "f4")
            shape = str(values.shape[1]) if values.ndim > 1 else ""
            header.add_extra_dim(laspy.ExtraBytesParams(name, shape + kind))
        elif slots[name].kind != laspy.DimensionKind.FloatingPoint:
            values = values.astype(slots[name].dtype or np.uint8)
        stored[name] = values
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(points.xyz), header=header))
    las.x, las.y, las.z = points.xyz.T
    once = np.ones(len(points.xyz), np.uint8)
    for name, values in {"return_number": once, "number_of_returns": once, **stored}.items():
        las[name] = values
    las.write(path)
    return []


def recompress(source: Path, target: Path) -> int:
    """Copy every record as it is, to LAS 1.4 or LAZ. Gives the number of points."""
    las = _load(source)
    for records in (las.header.vlrs, las.header.evlrs or []):  # a COPC index would not match
        records[:] = [record for record in records if record.user_id != "copc"]
    las.header.version = max(las.header.version, laspy.header.Version(1, 4))
    las.write(target)
    return len(las.points)


def _load(path: Path) -> laspy.LasData:
    with decoding(path, "LAS"), laspy.open(path) as file:
        header = file.header
        room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
        if not header.are_points_compressed and room < header.point_count:
            raise cut_short(path, max(room, 0), header.point_count)
        check_count(header.point_count, path)
        return file.read()


def _read_fields(las: laspy.LasData) -> dict[str, Array]:
    """Every extra field, and the standard ones that are in use."""
    standard = {name: np.array(las[name]) for name in las.point_format.standard_dimension_names}
    used = {name for name, values in standard.items() if values.any()} - {"X", "Y", "Z"}
    used |= COLOURS if used & COLOURS else set()
    fields = {name: values for name, values in standard.items() if name in used}
    if "scan_angle_rank" in fields:
        steps = fields.pop("scan_angle_rank") / SCAN_ANGLE_STEP_DEG
        fields["scan_angle"] = steps.round().astype(np.int16)
    for name in ("return_number", "number_of_returns"):
        if name in fields and (fields[name] == 1).all():  # one echo a beam says nothing
            del fields[name]
    for name in las.point_format.extra_dimension_names:
        fields[field_name(name.removeprefix(EXACT), fields)] = np.array(las[name])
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


def _header_for(points: Recorded, fields: dict[str, Array], path: Path) -> laspy.LasHeader:
    header = laspy.LasHeader(
        version="1.4", point_format=8 if "nir" in fields else 7 if "red" in fields else 6
    )
    header.generating_software = f"Leadline {__version__}"
    header.global_encoding.wkt = True
    if len(points.xyz):
        header.offsets = np.array([(axis.min() + axis.max()) // 2 for axis in points.xyz.T])
        header.scales = np.array(
            [_scale_for(points.xyz[:, axis] - header.offsets[axis], path) for axis in range(3)]
        )
    time = fields.get("gps_time", np.zeros(0))
    if ((time < 0) | (time > SECONDS_IN_WEEK)).any():
        header.global_encoding.gps_time_type = laspy.header.GpsTimeType.STANDARD
    if points.crs is not None:
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(_wkt(parse_crs(points.crs, ""))))
    return header


def _wkt(crs: CRS) -> str:
    """WKT 1, which LAS 1.4 asks for, unless the CRS cannot be written in it."""
    from pyproj.exceptions import CRSError

    try:
        return crs.to_wkt("WKT1_GDAL")
    except CRSError:
        return crs.to_wkt()


def _scale_for(values: Array, path: Path) -> float:
    """The coarsest step that loses nothing, or else the finest that 32 bits can hold."""
    reach = np.abs(values).max()
    usable = [scale for scale in SCALES if reach / scale < 2**31 - 1]
    if not usable:
        raise LeadlineError(
            f"{path.name}: points lie {2 * reach:,.0f} units apart, too far for LAS to keep "
            "millimetres; remove the stray ones, or write CSV."
        )

    def exact(steps: Array) -> bool:
        return bool(np.abs(steps - steps.round()).max() < 0.01)

    lossless = (each for each in usable if exact(values[:100] / each) and exact(values / each))
    return next(lossless, usable[-1])


def _fits(values: Array, slot: laspy.DimensionInfo) -> bool:
    if values.ndim > 1 or slot.kind == laspy.DimensionKind.FloatingPoint or not len(values):
        return values.ndim == 1
    whole = values.dtype.kind != "f" or (values == values.round()).all()
    return bool(whole and slot.min <= values.min() and values.max() <= slot.max)
