"""Places where a hole may be, by blob detection at every scale that the survey holds.

A hole curves upwards in every direction, so the lesser principal curvature finds it. Slopes,
channels, the foot of a bank and the troughs of straight dunes give none.
"""

from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.neighbours import nearest, plan_tree
from leadline.surfaces.planes import robust_planes

_FEWEST_CELLS = 100
_PEERS = 300  # the cells whose curvature a seed must stand out from
_OUTSTANDING = 3.0  # of their median: lenient, since every seed is tested again
_SHADOW = 4  # cells: half the width of the widest gap that is looked across
_REACH = 9  # cells: past the rim of a hole that shows best at this scale


class Seed(NamedTuple):
    """A low point, and the radius within which to look for the bed round it."""

    xy: Array
    radius: float


def find_seeds(bed: FittedBed, cells: Cells, z: Array, sigma: Array) -> list[Seed]:
    """Hollows in a map of the measured bed, deepest first."""
    # A hole's near wall often lies in shadow, and without it the hole curves up one way only.
    if len(shadows := cells.gaps(_SHADOW)):
        index = np.r_[cells.index, shadows.index]
        order = index.argsort()
        z, sigma = np.c_[[z, sigma], bed.predict(shadows.xy)][:, order]
        cells = Cells(cells.grid, index[order])
    points = np.c_[cells.xy - cells.xy[0], z]
    (east, north, _), _ = robust_planes(points[:: len(points) // 2000 + 1])
    relief = points @ [-east, -north, 1]
    found, size = [], 1
    while len((blocks := cells.blocks(size))[0]) >= _FEWEST_CELLS:
        coarse, block = blocks
        height, doubt = (np.bincount(block, v) / np.bincount(block) for v in (relief, sigma))
        curvature = _least_curvature(coarse, height)
        for row in _peaks(coarse, curvature, 0.1 * doubt):
            found.append((curvature[row], Seed(coarse.xy[row], _REACH * coarse.grid.cell)))
        size *= 2
    return [seed for _, seed in sorted(found, key=lambda each: -each[0])]


def _least_curvature(cells: Cells, z: Array) -> Array:
    """The lesser eigenvalue of the smoothed Hessian, in metres per square cell."""
    east, west, north, south = cells.neighbours
    for _ in range(4):
        z = (z + z[cells.neighbours].sum(axis=0)) / 5
    xx, yy, rise = z[east] + z[west] - 2 * z, z[north] + z[south] - 2 * z, z[north] - z[south]
    return (xx + yy) / 2 - np.hypot((xx - yy) / 2, (rise[east] - rise[west]) / 4)


def _peaks(cells: Cells, values: Array, least: Array) -> Array:
    highest = values
    for _ in range(3):
        highest = np.maximum(highest, highest[cells.neighbours].max(axis=0))
    rows = np.flatnonzero((values == highest) & (values > least))
    if not len(rows):
        return rows
    _, peers = nearest(plan_tree(cells.xy[::3]), cells.xy[rows], _PEERS // 3)
    return rows[values[rows] > _OUTSTANDING * np.median(np.abs(values[::3][peers]), axis=1)]
