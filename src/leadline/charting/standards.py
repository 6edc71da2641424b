"""Evidence for an order of IHO S-44: feature detection, and vertical uncertainty."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from leadline.charting.seabed import Seabed
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.stream import Stream
from leadline.core.surface import Z95
from leadline.detection.coverage import judge_cells
from leadline.io.units import FOOT, same_unit
from leadline.surfaces.fit import FittedBed

_AT_95 = (
    *("tvu", "tpu_v", "v_tpu", "tpu_z", "depth_tpu", "vertical_tpu", "vertical_uncertainty"),
    *("depth_uncertainty", "z_uncertainty", "vertical_error", "uncertainty"),
)
_SIGMAS = ("sigma_z", "z_sigma", "depth_sigma", "sigma", "std_z", "z_std", "depth_std", "sd_z")
UNCERTAINTY_FIELDS = tuple(
    name + end for name in (*_AT_95, *_SIGMAS) for end in ("", "_m", "_ft", "_95", "_95_m", "95")
)
_MOST_CELLS, _CELLS_ON_A_CUBE = 3_000_000, 4


class Order(NamedTuple):
    """The terms of the allowed vertical uncertainty, and the side of the cube to be found."""

    name: str
    a: float
    b: float
    cube: float | None

    def allowed(self, depth: Array) -> Array:
        return np.hypot(self.a, self.b * depth)


ORDERS = {
    "exclusive": Order("Exclusive Order", 0.15, 0.0075, 0.5),
    "special": Order("Special Order", 0.25, 0.0075, 1.0),
    "1a": Order("Order 1a", 0.5, 0.013, 2.0),
    "1b": Order("Order 1b", 0.5, 0.013, None),
    "2": Order("Order 2", 1.0, 0.023, None),
}


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays on the chart's grid, in metres, and the shares of the area that pass.

    Attributes:
        cube: the smallest that would have been found; NaN where none would.
        uncertainty, allowed: at 95%, in the cells that hold soundings.
        column: the file's own column of uncertainty, if one was used.
        detected: the share of the area in which the order's cube would have been found.
        within: the share of its sounded cells whose uncertainty is allowed.
    """

    order: Order
    cube: Array
    uncertainty: Array
    allowed: Array
    column: str
    detected: float | None
    within: float


def find_order(name: str) -> Order:
    if (key := re.sub(r"order|\W", "", str(name).lower())) not in ORDERS:
        raise LeadlineError(f"`order=`: is {name!r}; give one of {', '.join(ORDERS)}.")
    return ORDERS[key]


def gather_evidence(
    order: Order,
    survey: Stream,
    bed: FittedBed,
    seabed: Seabed,
    area: shapely.Geometry | None,
    level: float,
    datum_sigma: float,
) -> Evidence:
    """Judge the `area`, or else all that is charted."""
    grid, depth = seabed.grid, level - seabed.continued
    fine = _finer(grid, (order.cube or np.inf) / _CELLS_ON_A_CUBE)
    solid = seabed.holding(np.vstack([bed.structure, *bed.objects]))
    on_grid, on_fine = np.zeros((2, *grid.shape)), np.zeros((2, *fine.shape))
    for accepted in bed.accepted():
        xyz = accepted[~seabed.at(solid, accepted)]
        squares = seabed.misfit(xyz) ** 2
        on_grid += _sums(grid, xyz), _sums(grid, xyz, squares)
        on_fine += _sums(fine, accepted), _sums(fine, xyz, squares)
    count, total = (ndimage.uniform_filter(sums, 5) for sums in on_grid)
    scatter = np.maximum(total / count.clip(1e-3), bed.scatter**2)
    column, stated = _stated(survey, grid)
    uncertainty = np.fmax(Z95 * np.sqrt(scatter + datum_sigma**2), stated)
    uncertainty[seabed.distance > 0] = np.nan
    cube = _worst_cube(seabed, judge_cells(fine, *on_fine).cube)

    judged, cells = np.isfinite(seabed.fitted), np.isfinite(seabed.fitted).sum()
    if area is not None:
        judged = seabed.inside(area)
        cells = max(judged.sum(), area.area / grid.cell**2 - area.length / grid.cell, 1)
    detected = None
    if order.cube:
        side = np.maximum(order.cube, 0.1 * depth * (depth > 40) * (order == ORDERS["1a"]))
        detected = float((judged & (cube <= side)).sum() / cells)
    allowed = order.allowed(depth)
    within = (judged & (uncertainty <= allowed)).sum() / max((judged & (uncertainty > 0)).sum(), 1)
    return Evidence(order, cube, uncertainty, allowed, column, detected, float(within))


def _stated(survey: Stream, grid: Grid) -> tuple[str, Array]:
    """The file's column, and its greatest value in each cell as metres at 95%."""
    worst = np.zeros(grid.size)
    name = next((name for name in UNCERTAINTY_FIELDS if name in survey.blank), "")
    if name:
        in_feet = same_unit(survey.frame.metres_per_unit, FOOT) and not name.endswith("_m")
        unit = FOOT if in_feet or name.endswith("_ft") else 1
        factor = Z95 if name.startswith(_SIGMAS) and "95" not in name else 1
        for chunk in survey:
            np.fmax.at(worst, grid.index(chunk.xyz), np.abs(chunk.fields[name]) * unit * factor)
    return name, worst.reshape(grid.shape)


def _finer(grid: Grid, cell: float) -> Grid:
    """With cells of about a size that shows the gaps, which divide the grid's."""
    most = max(np.sqrt(_MOST_CELLS / grid.size), 1)
    parts = int(np.clip(np.ceil(grid.cell / cell), 1, most))
    return Grid(grid.west, grid.south, grid.cell / parts, grid.rows * parts, grid.columns * parts)


def _worst_cube(seabed: Seabed, cube: Array) -> Array:
    """In each of the chart's cells, of the smallest cubes that `detect` judges on finer ones."""
    grid, parts = seabed.grid, len(cube) // seabed.grid.rows
    cube = np.where(cube > 0, cube, np.nan).reshape(grid.rows, parts, grid.columns, parts)
    return np.where(seabed.searched, cube.max(axis=(1, 3)), np.nan)


def _sums(grid: Grid, xyz: Array, weights: Array | None = None) -> Array:
    return np.bincount(grid.index(xyz), weights, grid.size).reshape(grid.shape).astype(float)
