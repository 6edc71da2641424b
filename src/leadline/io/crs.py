"""What Leadline needs to know about coordinate reference systems. Imports pyproj only on use."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.shifts import horizontal_part, transform
from leadline.io.units import same_unit, unit_name

if TYPE_CHECKING:
    from pyproj import CRS

AREA_MARGIN_DEG = 3.0  # surveys do stray over a zone's edge


def parse_crs(crs: CRS | str | int, source: str) -> CRS:
    import pyproj

    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise LeadlineError(
            f"{source}: {str(crs)[:60]!r} is not a known CRS; give `crs=` a code, as EPSG:32651."
        ) from error


def crs_label(crs: CRS) -> str:
    """Text that names a CRS exactly: its code if it has one, or else its WKT."""
    if authority := crs.to_authority(min_confidence=90):
        return ":".join(authority)
    codes = [part.to_epsg(min_confidence=90) for part in crs.sub_crs_list]
    return "EPSG:" + "+".join(map(str, codes)) if codes and all(codes) else crs.to_wkt()


def vertical_part(crs: CRS | None) -> CRS | None:
    parts = crs.sub_crs_list if crs else []
    return next((part for part in parts if part.is_vertical), None)


def with_vertical(horizontal: CRS, vertical: CRS | None) -> CRS:
    from pyproj import CRS
    from pyproj.crs import CompoundCRS

    if vertical is None:
        return horizontal
    return CRS(CompoundCRS(f"{horizontal.name} + {vertical.name}", [horizontal, vertical]))


def heights_above(datum: str) -> CRS:
    """A vertical CRS in metres, up, on the datum of this name."""
    name = datum.replace('"', "")
    return parse_crs(f'VERT_CS["{name} height",VERT_DATUM["{name}",2005],UNIT["metre",1]]', datum)


def horizontal_unit(crs: CRS) -> float:
    return crs.axis_info[0].unit_conversion_factor


def vertical_axis(crs: CRS | None) -> tuple[float, bool] | None:
    """The z unit in metres and whether z points down, if the CRS says."""
    axes = [axis for axis in crs.axis_info if axis.direction in ("up", "down")] if crs else []
    return (axes[0].unit_conversion_factor, axes[0].direction == "down") if axes else None


def distorts_sizes(crs: CRS) -> bool:
    """Whether this is Web Mercator, whose "metres" are half as long at 60° of latitude."""
    projection = horizontal_part(crs).coordinate_operation
    return projection is not None and "Pseudo Mercator" in projection.method_name


def in_unit(crs: CRS, metres: float) -> CRS:
    """The same projected or vertical CRS, in another unit; by its own code if it has one."""
    if same_unit(metres, horizontal_unit(crs)):
        return crs
    description = crs.to_json_dict()
    description.pop("id", None)
    name = {"m": "metre", "us-ft": "US survey foot"}.get(unit_name(metres), "foot")
    description["name"] = f"{re.sub(r' [(](ft|ftUS|m)[)]$', '', crs.name)} ({unit_name(metres)})"
    for axis in description["coordinate_system"]["axis"]:
        axis["unit"] = {"type": "LinearUnit", "name": name, "conversion_factor": metres}
    changed = type(crs).from_json_dict(description)
    code = changed.to_epsg() if changed.is_projected else None  # heights match in any unit
    return type(crs).from_epsg(code) if code else changed


def utm_for(longitude: float, latitude: float, crs: CRS) -> CRS:
    """The UTM zone that holds a position, on the datum of `crs` and with its heights."""
    from pyproj import CRS
    from pyproj.crs import ProjectedCRS
    from pyproj.crs.coordinate_operation import UTMConversion

    zone, north = int((longitude + 180) % 360 // 6) + 1, latitude >= 0
    base = horizontal_part(crs).geodetic_crs
    assert base is not None
    if base.name.startswith("WGS 84"):
        utm = CRS.from_epsg((32600 if north else 32700) + zone)
    else:
        side = "N" if north else "S"
        name = f"{base.name} / UTM zone {zone}{side}"
        utm = CRS(ProjectedCRS(UTMConversion(str(zone), side), name=name, geodetic_crs=base))
        utm = CRS.from_epsg(code) if (code := utm.to_epsg()) else utm
    return with_vertical(utm, vertical_part(crs))


def covers(crs: CRS, position: Array) -> bool:
    """Whether a position, in the CRS's own unit, is in the area for which the CRS is meant."""
    crs = horizontal_part(crs)
    if (area := crs.area_of_use) is None or crs.geodetic_crs is None:
        return True
    longitude, latitude = transform(position[None], crs, crs.geodetic_crs)[0]
    if not area.south - AREA_MARGIN_DEG <= latitude <= area.north + AREA_MARGIN_DEG:
        return False
    span = (area.east - area.west) % 360 or 360
    return bool((longitude - area.west + AREA_MARGIN_DEG) % 360 <= span + 2 * AREA_MARGIN_DEG)


def crs_to_store(frame: Frame) -> CRS | None:
    """The frame's CRS and datum or, for unreferenced points not in metres, a local CRS."""
    if frame.crs is not None and frame.vertical_datum and vertical_axis(frame.crs) is None:
        heights = in_unit(heights_above(frame.vertical_datum), frame.metres_per_unit)
        return with_vertical(frame.crs, heights)
    if frame.crs is not None or frame.metres_per_unit == 1:
        return frame.crs
    unit = f'UNIT["{unit_name(frame.metres_per_unit)}",{frame.metres_per_unit!r}]'
    return parse_crs(f'LOCAL_CS["Local",LOCAL_DATUM["Local",0],{unit}]', "frame")


def stored_scale(frame: Frame) -> Array:
    """What to divide metres, z up, by to give x, y and z as a point file in `frame` holds them."""
    z_unit, z_down = vertical_axis(frame.crs) or (frame.metres_per_unit, False)
    return np.array([frame.metres_per_unit, frame.metres_per_unit, -z_unit if z_down else z_unit])
