"""From a file's numbers to a cloud in metres, z up, saying what was assumed on the way."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.shifts import horizontal_part, is_near_wgs84, wgs84
from leadline.core.stream import Part, Stream
from leadline.io import crs as systems
from leadline.io.points.options import ReadOptions
from leadline.io.points.projection import from_geocentric, project
from leadline.io.points.recorded import Recorded, blank_fields
from leadline.io.points.scales import choose_direction, choose_units
from leadline.io.points.sense import check_sense
from leadline.io.points.validity import Validity
from leadline.io.units import unit_name

if TYPE_CHECKING:
    from pyproj import CRS


def to_cloud(recorded: Recorded, options: ReadOptions, source: str) -> PointCloud:
    """As `to_stream`, for points that are all in `recorded`."""
    validity = Validity()
    validity.add(recorded.xyz)
    parts = [(recorded.xyz, recorded.fields)]
    return to_stream(recorded, lambda: parts, validity, options, source).whole()


def to_stream(
    recorded: Recorded,
    parts: Callable[[], Iterable[Part]],
    validity: Validity,
    options: ReadOptions,
    source: str,
) -> Stream:
    """Settle CRS, units and the direction of z, and drop the rows that hold no position.

    `recorded` has what the file declares, and `validity` has seen all of its `parts`.
    """
    notes = list(recorded.notes)
    z_down: bool | None
    crs = _choose_crs(recorded, options, source, notes)
    notes += validity.decide(crs is not None and crs.is_geographic, source)
    blank = blank_fields(recorded)
    points = Stream(
        lambda: (_kept(part, validity, blank) for part in parts()),
        validity.kept,
        blank=blank,
        corners=validity.extent(),
    )
    if crs is not None and crs.is_geocentric:
        points, crs = from_geocentric(points, crs)
        unit, z_unit, z_down = 1.0, 1.0, False
    else:
        unit, z_unit = choose_units(recorded, options, crs, notes)
        check_sense(validity.sample(), recorded, options, crs, (unit, z_unit), source)
        z_down = choose_direction(recorded, options, crs, validity, source, notes)
    if crs is not None and (crs.is_geographic or systems.distorts_sizes(crs)):
        wish = systems.parse_crs(options.get("crs") or crs, source)
        points, crs = project(points, crs, wish, source, notes)
        unit = systems.horizontal_unit(crs)
    elif crs is not None and crs.is_projected and (options.get("crs") or options.get("units")):
        notes += _check_area(
            np.median(validity.sample()[:, :2], axis=0), crs, unit, options, source
        )
    scale, corners = np.array([unit, unit, -z_unit if z_down else z_unit]), points.corners
    if (scale != 1).any():
        points = points.moved(lambda xyz: xyz * scale)
    crs, unit = (crs, systems.horizontal_unit(crs)) if crs and crs.is_projected else (None, unit)
    return Stream(
        points.parts,
        len(points),
        Frame(crs, unit, recorded.vertical_datum),
        blank,
        source,
        tuple(notes),
        z_declared=z_down is not None,
        corners=None if corners is None else np.sort(corners * scale, axis=0),
    )


def _kept(part: Part, validity: Validity, blank: dict[str, Array]) -> Part:
    """A part's valid rows, with each field in its final type."""
    rows = validity.keeps(part[0])
    xyz, fields = part[0][rows], {}
    for name, like in blank.items():
        if name in part[1]:
            fields[name] = part[1][name][rows].astype(like.dtype, copy=False)
        else:
            fields[name] = np.zeros((len(xyz), *like.shape[1:]), like.dtype)
    return xyz, fields


def _choose_crs(
    recorded: Recorded, options: ReadOptions, source: str, notes: list[str]
) -> CRS | None:
    """The CRS of the file's own numbers."""
    named = options.get("crs") or recorded.crs
    crs = systems.parse_crs(named, source) if named else None
    if crs is not None and len(crs.axis_info) < 2:
        raise LeadlineError(
            f"{source}: {crs.name} is a CRS of heights alone; give both, as in "
            '`crs="EPSG:32651+5714"`.'
        )
    if not recorded.geographic or (crs is not None and crs.is_geographic):
        return crs
    if crs is not None and not crs.is_projected:
        raise LeadlineError(f"{source}: holds degrees, which {crs.name} has not; check `crs=`.")
    # Degrees come from a receiver, so they are hardly on the old datum of a local map.
    own = horizontal_part(crs).geodetic_crs if crs and is_near_wgs84(crs) else None
    datum = own or wgs84()
    notes.append(f"Assumed that longitude and latitude are on {datum.name} (`crs=`).")
    return systems.with_vertical(datum, systems.vertical_part(crs))


def _check_area(
    middle: Array, crs: CRS, unit: float, options: ReadOptions, source: str
) -> list[str]:
    """Catch a `crs` or `units` that puts the survey in another part of the world."""
    crs_unit, said = systems.horizontal_unit(crs), options.get("units")
    if unit != crs_unit and said and "," not in said and systems.covers(crs, middle):
        name = unit_name(crs_unit)
        raise LeadlineError(
            f"{source}: positions fit {crs.name} in its own {name}, not in {said}; give "
            f'`units="{name},{said}"` if only the heights are in {said}, or '
            f'`units="{said},{said}"` if all three are.'
        )
    if systems.covers(crs, middle * unit / crs_unit):
        return []
    if systems.covers(crs, middle[::-1] * unit / crs_unit):
        raise LeadlineError(
            f"{source}: positions fit {crs.name} only with x and y exchanged; check `crs=`, or "
            'name the northing first, as in `columns="y,x,z"`.'
        )
    return [f"The positions lie outside the area of {crs.name}; check `crs=`."]
