"""A LAS file's CRS, with the GeoTIFF keys that laspy leaves unread."""

import laspy
from pyproj import CRS
from pyproj.crs import Datum
from pyproj.exceptions import CRSError

from leadline.io.crs import heights_above, horizontal_unit, in_unit, vertical_axis, with_vertical
from leadline.io.points.recorded import Recorded
from leadline.io.units import FOOT, US_FOOT

_MODEL, _LINEAR_UNIT, _VERTICAL_CRS, _VERTICAL_UNIT = 1024, 3076, 4096, 4099
_PROJECTED_MODEL = 1
_UNITS = {9001: 1.0, 9002: FOOT, 9003: US_FOOT}
_DATUMS = range(5101, 5107)  # GeoTIFF 1.0 names a vertical datum, which has no unit of its own


def read_reference(header: laspy.LasHeader, recorded: Recorded) -> None:
    """Set the CRS and units. As in GDAL, a unit's key overrides the unit of a CRS's code."""
    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    keys = {key.id: key.value_offset for each in directories for key in each.geo_keys}
    unit, z_unit = (_UNITS.get(keys.get(key, 0)) for key in (_LINEAR_UNIT, _VERTICAL_UNIT))
    crs = _named_crs(header, keys, recorded.notes)
    if crs is None:
        recorded.unit, recorded.z_unit = unit, z_unit
        return
    if unit and crs.is_projected and not _has_wkt(header):
        crs = in_unit(crs, unit)
    if vertical_axis(crs) is None:
        recorded.z_unit = z_unit
        heights = _vertical_crs(keys.get(_VERTICAL_CRS, 0), crs)
        crs = with_vertical(crs, in_unit(heights, z_unit) if heights and z_unit else heights)
    recorded.crs = crs


def _named_crs(header: laspy.LasHeader, keys: dict[int, int], notes: list[str]) -> CRS | None:
    try:
        crs = header.parse_crs()
    except CRSError:
        notes.append("The file's CRS record cannot be understood; give `crs=`.")
        return None
    if crs is not None and crs.is_geographic and keys.get(_MODEL) == _PROJECTED_MODEL:
        notes.append("The file's projection has no EPSG code; give `crs=`.")
        return None  # it is only the datum of a home-made projection
    return crs


def _has_wkt(header: laspy.LasHeader) -> bool:
    records = (*header.vlrs, *(header.evlrs or ()))
    return any(isinstance(each, laspy.vlrs.known.WktCoordinateSystemVlr) for each in records)


def _vertical_crs(code: int, plan: CRS) -> CRS | None:
    if code in _DATUMS:
        heights = heights_above(Datum.from_epsg(code).name)
        return in_unit(heights, horizontal_unit(plan)) if plan.is_projected else heights
    try:
        crs = CRS.from_epsg(code)
    except CRSError:
        return None
    return crs if crs.is_vertical else None
