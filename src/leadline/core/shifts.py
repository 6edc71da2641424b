"""Moving positions between CRSs, and how well the shift between their datums is known."""

from __future__ import annotations

from typing import TYPE_CHECKING
from warnings import catch_warnings

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

MODERN_AXIS = 6_378_137  # metres: the ellipsoid of WGS 84, GRS 1980 and CGCS2000
MODERN_DRIFT = 2.0  # metres: about how far apart datums on that ellipsoid lie


def wgs84() -> CRS:
    from pyproj import CRS

    return CRS.from_epsg(4326)


def horizontal_part(crs: CRS) -> CRS:
    return crs.to_2d() if len(crs.axis_info) > 2 else crs


def transform(xy: Array, source: CRS, target: CRS) -> Array:
    """Positions, east first and in each CRS's own unit, in another CRS. Failures are infinite.

    Refuses a pair of datums between which PROJ has only a ballpark shift that matters.
    """
    step = _transformer(source, target)
    if len(xy) and _accuracy(step, xy[0]) is None:
        raise LeadlineError(f"{source.name}: {no_shift(source, target)}.")
    return np.column_stack(step.transform(xy[:, 0], xy[:, 1]))


def shift_accuracy(position: Array, source: CRS, target: CRS) -> float | None:
    """The accuracy of `transform` at a position, in metres, or None if it would be refused."""
    return _accuracy(_transformer(source, target), position)


def shift_note(position: Array, source: CRS, target: CRS) -> str:
    """The end of a sentence on a transform, if it changes the datum."""
    accuracy = shift_accuracy(position, source, target)
    return f", by a datum shift good to {accuracy:g} m" if accuracy else ""


def no_shift(source: CRS, target: CRS) -> str:
    """A finding and its remedy, for a transform that is refused."""
    old = horizontal_part(target if _is_modern(source) else source)
    with catch_warnings(action="ignore"):  # that a PROJ string holds less than WKT
        example = old.to_proj4().replace(" +no_defs", "").replace(" +type=crs", "")
    return (
        f"PROJ knows no datum shift from {source.name} to {target.name} here, and without one "
        "positions may be hundreds of metres off; give the shift to WGS 84 in metres, as in "
        f'`crs="{example} +towgs84=DX,DY,DZ"`'
    )


def is_near_wgs84(crs: CRS) -> bool:
    """Whether a receiver's longitudes and latitudes would do for those of this datum."""
    datum, area = horizontal_part(crs).geodetic_crs, horizontal_part(crs).area_of_use
    if datum is None or not _is_modern(datum):
        return False
    if area is None:
        return True
    middle = np.array(
        [[area.west + (area.east - area.west) % 360 / 2, (area.south + area.north) / 2]]
    )
    moved = transform(middle, datum, wgs84())
    return bool(np.abs((moved - middle + 180) % 360 - 180).max() < 1e-4)


def _transformer(source: CRS, target: CRS) -> Transformer:
    from pyproj import Transformer, exceptions

    try:
        return Transformer.from_crs(
            horizontal_part(source), horizontal_part(target), always_xy=True
        )
    except exceptions.ProjError as error:
        raise LeadlineError(
            f"{source.name}: cannot be converted to {target.name}; export the files in one CRS."
        ) from error


def _accuracy(step: Transformer, position: Array) -> float | None:
    """PROJ picks its operation by the place, so it must first be asked for one."""
    from pyproj.exceptions import ProjError

    step.transform(*position[:2])
    try:
        used = step.get_last_used_operation()
    except ProjError:  # there was nothing to do, or the position is out of reach
        used = step
    ends = (used.source_crs, used.target_crs)
    if "ballpark" in used.description.lower() and not all(map(_is_modern, ends)):
        return None
    return MODERN_DRIFT if used.accuracy < 0 else used.accuracy


def _is_modern(crs: CRS | None) -> bool:
    return bool(crs and crs.ellipsoid and abs(crs.ellipsoid.semi_major_metre - MODERN_AXIS) < 1)
