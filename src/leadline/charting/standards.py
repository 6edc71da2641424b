"""Evidence for an order of IHO S-44: feature detection, and vertical uncertainty."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from leadline.charting.seabed import Seabed
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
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
    cloud: PointCloud,
    bed: FittedBed,
    seabed: Seabed,
    area: shapely.Geometry | None,
    level: float,
    datum_sigma: float,
) -> Evidence:
    """Judge the `area`, or else all that is charted."""
    grid, depth = seabed.grid, level - seabed.continued
    solid = seabed.holding(np.vstack([bed.structure, *bed.objects]))
    xyz = bed.soundings[~seabed.at(solid, bed.soundings)]
    squares = seabed.misfit(xyz) ** 2
    count, total = (ndimage.uniform_filter(_sums(grid, xyz, w), 5) for w in (None, squares))
    scatter = np.maximum(total / count.clip(1e-3), bed.scatter**2)
    column, stated = _stated(cloud, grid)
    uncertainty = np.fmax(Z95 * np.sqrt(scatter + datum_sigma**2), stated)
    uncertainty[seabed.distance > 0] = np.nan
    cube = _smallest_cube(seabed, xyz, squares, (order.cube or np.inf) / _CELLS_ON_A_CUBE)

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


def _stated(cloud: PointCloud, grid: Grid) -> tuple[str, Array]:
    """The file's column, and its greatest value in each cell as metres at 95%."""
    worst = np.zeros(grid.size)
    name = next((name for name in UNCERTAINTY_FIELDS if name in cloud.fields), "")
    if name:
        in_feet = same_unit(cloud.frame.metres_per_unit, FOOT) and not name.endswith("_m")
        unit = FOOT if in_feet or name.endswith("_ft") else 1
        factor = Z95 if name.startswith(_SIGMAS) and "95" not in name else 1
        np.fmax.at(worst, grid.index(cloud.xyz), np.abs(cloud.fields[name]) * unit * factor)
    return name, worst.reshape(grid.shape)


def _smallest_cube(seabed: Seabed, on_bed: Array, squares: Array, cell: float) -> Array:
    """As `detect` judges it, on cells fine enough to show the gaps; the worst of each cell's."""
    grid = seabed.grid
    most = max(np.sqrt(_MOST_CELLS / grid.size), 1)
    parts = int(np.clip(np.ceil(grid.cell / cell), 1, most))
    fine = Grid(grid.west, grid.south, grid.cell / parts, grid.rows * parts, grid.columns * parts)
    cube = judge_cells(fine, _sums(fine, seabed.soundings), _sums(fine, on_bed, squares)).cube
    cube = np.where(cube > 0, cube, np.nan).reshape(grid.rows, parts, grid.columns, parts)
    return np.where(seabed.searched, cube.max(axis=(1, 3)), np.nan)


def _sums(grid: Grid, xyz: Array, weights: Array | None = None) -> Array:
    return np.bincount(grid.index(xyz), weights, grid.size).reshape(grid.shape).astype(float)
