"""One check that a file's numbers, read as they are about to be, could be a survey."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded

if TYPE_CHECKING:
    from pyproj import CRS

DEEPEST, WIDEST_GRID = 11_000.0, 1e8  # metres
TALLEST = 10  # times its width; a lone pier is well under this
FEWEST_POINTS = 10  # to show a shape
METRES_PER_DEGREE = 111_000.0


def check_sense(
    sample: Array,
    recorded: Recorded,
    options: ReadOptions,
    crs: CRS | None,
    units: tuple[float, float],
    source: str,
) -> None:
    """Stop if a sample of the rows, in these units of position and height, cannot be a bed.

    Any format can hold unlabelled degrees, but only text can have its columns mixed up. An odd
    shape passes if the user has named the columns or the units.
    """
    unit, z_unit = METRES_PER_DEGREE if crs and crs.is_geographic else units[0], units[1]
    low, (x, y, z), high = np.quantile(sample, (0.02, 0.5, 0.98), axis=0)
    width, height = max(high[:2] - low[:2]) * unit, (high[2] - low[2]) * z_unit
    told, otherwise = options.get("units"), "`units=` if they are not metres"
    is_tall = len(sample) >= FEWEST_POINTS and height > TALLEST * width
    if not (crs or recorded.unit or told) and _could_be_degrees(x, y, width, height):
        finding = f"positions such as {x:.6f}, {y:.6f} look like degrees, but the file does not say"
        otherwise = '`crs="EPSG:4326"` for longitude first, or `units="m"` if they are metres'
    elif not recorded.advice:
        return
    elif abs(z) * z_unit > DEEPEST or max(abs(x), abs(y)) * unit > WIDEST_GRID:
        finding = f"a point such as {x:.10g}, {y:.10g} with a z of {z:.10g} is not on Earth"
    elif is_tall and not (told or options.get("columns")):
        finding = f"as read, the survey is {width:.3g} m wide and {height:.3g} m tall"
    else:
        return
    remedy = f"{recorded.advice}, or give" if recorded.advice else "give"
    raise LeadlineError(f"{source}: {finding}; {remedy} {otherwise}.")


def _could_be_degrees(x: float, y: float, width: float, height: float) -> bool:
    """Degrees crowd far from the origin, and are too narrow for their relief or for any survey."""
    nearer, further = sorted([abs(x), abs(y)])
    if nearer > 90 or further > 360 or not 0 < width < min(2, further / 10):
        return False
    return width < max(0.02, height / 20, min(0.5, further / 100))
