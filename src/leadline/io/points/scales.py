"""Settling a file's units, and which way its z points."""

from __future__ import annotations

from typing import TYPE_CHECKING

from leadline.core.errors import LeadlineError
from leadline.io.crs import horizontal_unit, vertical_axis
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded
from leadline.io.points.validity import Validity
from leadline.io.units import metres_in, same_unit, unit_name

if TYPE_CHECKING:
    from pyproj import CRS

_ASK_DIRECTION = "give `z_down=True` if they are depths, or `z_down=False` if they are elevations"


def choose_units(
    recorded: Recorded, options: ReadOptions, crs: CRS | None, notes: list[str]
) -> tuple[float, float]:
    """Metres in one unit of x and y, and of z."""
    geographic = crs is not None and crs.is_geographic
    crs_unit = horizontal_unit(crs) if crs and not geographic else None
    axis = vertical_axis(crs)
    unit, z_unit = recorded.unit or crs_unit, recorded.z_unit or (axis[0] if axis else None)
    if given := options.get("units"):
        sizes = _parse_units(given)
        # One unit for a file that labels only its heights, as Depth_in_Feet does, is for x and y.
        labels_z_alone = recorded.z_unit and not recorded.unit and not geographic
        unit, z_unit = sizes[0], z_unit if labels_z_alone and len(sizes) == 1 else sizes[-1]
    if unit and crs_unit and same_unit(unit, crs_unit):
        unit = crs_unit
    if geographic:
        notes += [] if z_unit == 1 else [_unit_note("heights", z_unit, 1.0)]
    elif unit is None and z_unit is None:
        notes.append("Assumed metres (`units=`).")
    elif (unit, z_unit or unit) != (1, 1):
        notes += [_unit_note("x and y", unit, 1.0), _unit_note("z", z_unit, unit or 1.0)]
    unit = 1.0 if geographic else unit or 1.0
    return unit, z_unit or unit


def choose_direction(
    recorded: Recorded,
    options: ReadOptions,
    crs: CRS | None,
    validity: Validity,
    source: str,
    notes: list[str],
) -> bool | None:
    """Whether z points down, or None if nobody says and it is taken to point up."""
    axis, z_down = vertical_axis(crs), options.get("z_down")
    low, high = validity.extent()[:, 2]
    values = f"values, from {low:g} to {high:g},"
    if z_down is None:
        z_down = axis[1] if axis and recorded.z_down is None else recorded.z_down
        if z_down and validity.mostly_negative and not options.get("columns"):
            raise LeadlineError(
                f"{source}: is labelled as depths, but its {values} are mostly negative; give "
                "`z_down=False` if deeper is more negative, or `z_down=True` if the bed is "
                "above the datum."
            )
    if z_down is None and validity.mostly_positive:
        finding = f"does not say which way z points, and its {values} are mostly above zero"
        if recorded.often_depths:
            raise LeadlineError(f"{source}: {finding}; {_ASK_DIRECTION}.")
        notes.append(f"Assumed that z points up. The file {finding}; {_ASK_DIRECTION}.")
    elif z_down:
        notes.append("Read z as depth, and turned it to point up.")
    return z_down


def _parse_units(units: str) -> list[float]:
    sizes = [metres_in(name) or 0.0 for name in units.split(",")]
    if not all(sizes) or len(sizes) > 2:
        raise LeadlineError(
            f"`units=`: {units!r} is not a unit; give m, ft or us-ft, "
            "or a pair such as m,ft for positions and heights."
        )
    return sizes


def _unit_note(axes: str, unit: float | None, default: float) -> str:
    if unit is None:
        return f"Assumed {axes} in {unit_name(default)} (`units=`)."
    return f"Read {axes} in {unit_name(unit)}."
