"""From a file's numbers to a cloud in metres, z up, saying what was assumed on the way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.io import crs as systems
from leadline.io.recorded import Recorded
from leadline.io.units import metres_in, same_unit, unit_name

if TYPE_CHECKING:
    from pyproj import CRS

LARGEST_COORDINATE = 1e10  # beyond any grid, even in millimetres: such values mean "no data"
NO_DATA_HEIGHTS = (-9999.0, -99999.0, -32768.0)
NO_FIX_DISTANCE = 1000.0  # 0,0 is not a position when every other point is this far from it
MAX_SPAN_DEG = 12.0  # two UTM zones: wider than this, one zone distorts by over 0.5%


@dataclass(frozen=True)
class Told:
    """What the user said about a file. It overrides what the file declares."""

    z_down: bool | None = None
    units: str | None = None
    crs: CRS | str | int | None = None


def to_cloud(recorded: Recorded, told: Told, source: str) -> PointCloud:
    """Settle CRS, units and the direction of z, and drop the rows that hold no position."""
    notes = list(recorded.notes)
    crs = _choose_crs(recorded, told, source, notes)
    geographic = crs is not None and crs.is_geographic
    xyz, fields = _valid_rows(recorded, geographic, source, notes)
    if crs is None and recorded.unit is None and told.units is None:
        _refuse_unlabelled_degrees(xyz, source)
    if crs is not None and crs.is_geocentric:
        xyz, crs = _from_geocentric(xyz, crs)
    unit, z_unit = _choose_units(recorded, told, crs, notes)
    z_down = _choose_direction(recorded, told, crs, notes)
    if crs is not None and (crs.is_geographic or systems.distorts_sizes(crs)):
        xyz[:, :2], crs = _project(xyz[:, :2], crs, told, source, notes)
        unit = systems.horizontal_unit(crs)
    elif crs is not None and crs.is_projected and (told.crs or told.units):
        _check_area(xyz, crs, unit, told, source, notes)
    if unit != 1:
        xyz[:, :2] *= unit
    if z_unit != 1 or z_down:
        xyz[:, 2] *= -z_unit if z_down else z_unit
    located = crs is not None and crs.is_projected
    frame = Frame(crs, systems.horizontal_unit(crs)) if crs and located else Frame(None, unit)
    return PointCloud(xyz, frame, fields, source, tuple(notes), z_declared=z_down is not None)


def _choose_crs(recorded: Recorded, told: Told, source: str, notes: list[str]) -> CRS | None:
    named = (
        told.crs or recorded.crs or (systems.LONGITUDE_LATITUDE if recorded.geographic else None)
    )
    if named is None:
        return None
    crs = systems.parse_crs(named, source)
    if len(crs.axis_info) < 2:
        raise LeadlineError(
            f"{source}: {crs.name} is a CRS of heights alone; give --crs both, as EPSG:32651+5714."
        )
    if recorded.geographic and not crs.is_geographic:
        if (datum := systems.horizontal_part(crs).geodetic_crs) is None or not crs.is_projected:
            raise LeadlineError(f"{source}: holds degrees, which {crs.name} has not; check --crs.")
        notes.append(f"Assumed that longitude and latitude are on {datum.name}.")
        return systems.with_vertical(datum, systems.vertical_part(crs))
    if not told.crs and not recorded.crs:
        notes.append("Assumed that longitude and latitude are on WGS 84 (--crs).")
    return crs


def _valid_rows(
    recorded: Recorded, geographic: bool, source: str, notes: list[str]
) -> tuple[Array, dict[str, Array]]:
    xyz = recorded.xyz
    if not len(xyz):
        raise LeadlineError(f"{source}: holds no points; check the export.")
    valid = np.ones(len(xyz), bool)
    low, high = xyz.min(), xyz.max()
    if not (low > max(NO_DATA_HEIGHTS) and high < LARGEST_COORDINATE):  # also true of NaN
        valid = (np.abs(xyz) < LARGEST_COORDINATE).all(axis=1) & ~np.isin(
            xyz[:, 2], NO_DATA_HEIGHTS
        )
        _note_dropped(len(xyz) - valid.sum(), "with NaN, missing or invalid coordinates", notes)
    if (zero := valid & (xyz[:, 0] == 0) & (xyz[:, 1] == 0)).any():
        others = np.abs(xyz[valid & ~zero, :2]).max(axis=1)
        if geographic or (len(others) and others.min() > NO_FIX_DISTANCE):
            _note_dropped(zero.sum(), "at 0,0, logged without a position fix", notes)
            valid &= ~zero
    if not valid.any():
        raise LeadlineError(
            f"{source}: none of its {len(xyz):,} rows holds a valid position; check the export."
        )
    if valid.all():
        return xyz, recorded.fields
    return xyz[valid], {name: values[valid] for name, values in recorded.fields.items()}


def _note_dropped(count: int, reason: str, notes: list[str]) -> None:
    if count:
        notes.append(f"Dropped {count:,} row{'s' * int(count != 1)} {reason}.")


def _refuse_unlabelled_degrees(xyz: Array, source: str) -> None:
    """Degrees show as finely written positions, crowded far from the origin, with tall relief."""
    if np.ptp(xyz[:: len(xyz) // 1000 + 1, :2], axis=0).max() > 360:
        return
    fixed = (xyz[:, 0] != 0) | (xyz[:, 1] != 0)
    x, y, z = xyz.T if fixed.all() else xyz[fixed].T
    if len(x) < 2 or (span := np.ptp(x)) > 1 or (span := max(span, np.ptp(y))) > 1:
        return
    nearer, further = sorted([abs(x[0]), abs(y[0])])
    crowded = 0 < span < min(further / 10, max(0.02, np.ptp(z) / 20))
    fine = np.abs(x - x.round(4)).max() > 1e-7 or np.abs(y - y.round(4)).max() > 1e-7
    if crowded and fine and nearer <= 90 and further <= 360:
        order = "lon,lat" if abs(x[0]) > 90 else "lat,lon"
        raise LeadlineError(
            f"{source}: positions such as {x[0]:.6f}, {y[0]:.6f} look like degrees, but the file "
            f"does not say; name a text file's columns, as in --columns {order},depth, or give "
            "--crs EPSG:4326 for longitude first, or --units m if they are metres."
        )


def _from_geocentric(xyz: Array, crs: CRS) -> tuple[Array, CRS]:
    from pyproj import CRS, Transformer

    target = CRS.from_epsg(4979)  # WGS 84 with ellipsoidal heights
    return np.column_stack(
        Transformer.from_crs(crs, target, always_xy=True).transform(*xyz.T)
    ), target


def _told_units(units: str) -> list[float]:
    sizes = [metres_in(name) or 0.0 for name in units.split(",")]
    if not all(sizes) or len(sizes) > 2:
        raise LeadlineError(
            f"--units: {units!r} is not a unit; give m, ft or us-ft, "
            "or a pair such as m,ft for positions and heights."
        )
    return sizes


def _choose_units(
    recorded: Recorded, told: Told, crs: CRS | None, notes: list[str]
) -> tuple[float, float]:
    """Metres in one unit of x and y, and of z."""
    geographic = crs is not None and crs.is_geographic
    crs_unit = systems.horizontal_unit(crs) if crs and not geographic else None
    axis = systems.vertical_axis(crs)
    unit, z_unit = recorded.unit or crs_unit, recorded.z_unit or (axis[0] if axis else None)
    if told.units:
        sizes = _told_units(told.units)
        # One unit for a file that labels only its heights, as Depth_in_Feet does, is for x and y.
        labels_z_alone = recorded.z_unit and not recorded.unit and not geographic
        unit, z_unit = sizes[0], z_unit if labels_z_alone and len(sizes) == 1 else sizes[-1]
    if unit and crs_unit and same_unit(unit, crs_unit):
        unit = crs_unit
    if geographic:
        notes += [] if z_unit == 1 else [_unit_note("heights", z_unit, 1.0)]
    elif unit is None and z_unit is None:
        notes.append("Assumed metres (--units).")
    elif (unit, z_unit or unit) != (1, 1):
        notes += [_unit_note("x and y", unit, 1.0), _unit_note("z", z_unit, unit or 1.0)]
    unit = 1.0 if geographic else unit or 1.0
    return unit, z_unit or unit


def _unit_note(axes: str, unit: float | None, default: float) -> str:
    if unit is None:
        return f"Assumed {axes} in {unit_name(default)} (--units)."
    return f"Read {axes} in {unit_name(unit)}."


def _choose_direction(
    recorded: Recorded, told: Told, crs: CRS | None, notes: list[str]
) -> bool | None:
    """Whether z points down, or None if nobody says."""
    axis = systems.vertical_axis(crs)
    answers = (told.z_down, recorded.z_down, axis[1] if axis else None)
    z_down = next((answer for answer in answers if answer is not None), None)
    if z_down is None:
        notes.append("Assumed that z points up (--z-down).")
    elif z_down:
        notes.append("Read z as depth, and turned it to point up.")
    return z_down


def _project(xy: Array, crs: CRS, told: Told, source: str, notes: list[str]) -> tuple[Array, CRS]:
    """To the points' UTM zone or, if the user named a true-to-size projection, to that."""
    base = systems.horizontal_part(crs).geodetic_crs
    assert base is not None
    longitude, latitude = (xy if crs.is_geographic else systems.transform(xy, crs, base)).T
    if np.abs(latitude).max() > 90 or np.abs(longitude).max() > 360:
        at = np.argmax((np.abs(latitude) > 90) | (np.abs(longitude) > 360))
        raise LeadlineError(
            f"{source}: longitude {longitude[at]:.9g}, latitude {latitude[at]:.9g} is not on "
            "Earth; check --crs, and the order of the columns (--columns lat,lon,depth)."
        )
    if np.ptp(longitude) > 180:  # across the date line, or across Greenwich in 0 to 360
        longitude = longitude % 360 if longitude.min() < 0 else (longitude + 180) % 360 - 180
    if np.ptp(longitude) > MAX_SPAN_DEG:
        raise LeadlineError(
            f"{source}: longitudes run from {longitude.min():.4f} to {longitude.max():.4f}, too "
            "wide for one UTM zone; remove stray fixes, or split the file by site."
        )
    target = systems.parse_crs(told.crs, source) if told.crs else crs
    if not target.is_projected or systems.distorts_sizes(target):
        target = systems.utm_for(float(np.median(longitude)), float(np.median(latitude)), crs)
    origin = "longitude and latitude" if crs.is_geographic else f"{crs.name}, which distorts sizes,"
    code = "" if "[" in (label := systems.crs_label(target)) else f" ({label})"
    notes.append(f"Projected {origin} to {target.name}{code}.")
    return systems.transform(xy, crs, target), target


def _check_area(
    xyz: Array, crs: CRS, unit: float, told: Told, source: str, notes: list[str]
) -> None:
    """Catch a --crs or --units that puts the survey in another part of the world."""
    crs_unit = systems.horizontal_unit(crs)
    centre = np.array([xyz[:, 0].mean(), xyz[:, 1].mean()])
    if unit != crs_unit and told.units and "," not in told.units and systems.covers(crs, centre):
        name, said = unit_name(crs_unit), told.units
        raise LeadlineError(
            f"{source}: positions fit {crs.name} in its own {name}, yet --units says {said}; give "
            f"--units {name},{said} if only the heights are, or {said},{said} if all three are."
        )
    if not systems.covers(crs, centre * unit / crs_unit):
        notes.append(f"The positions lie outside the area of {crs.name}; check --crs.")
