"""Heaps of sediment. They stand proud as objects do, but they belong in the volumes."""

from dataclasses import replace

import numpy as np

from leadline.change.differences.pairs import cell_keys
from leadline.clouds.classification import Classification
from leadline.core.arrays import Array
from leadline.core.targets import PointClass
from leadline.surfaces.neighbours import plan_tree

REPOSE = 0.8  # rise over run: no sediment stands steeper
_SCARP_SHARE, _LEAST_SCARP = 0.2, 0.05  # of a solid's height, and in metres
_STEEP_RIM = 0.25  # of the soundings on a solid's rim


def without_heaps(xyz: Array, found: Classification) -> Classification:
    """The classes, with every object taken for bed whose rim is no steeper than sediment lies."""
    rows = np.flatnonzero(found.solid >= 0)
    if not len(rows):
        return found
    solid, reach = found.solid[rows], float(found.height[rows].max().clip(min=_LEAST_SCARP))
    bed = xyz[(found.classes == PointClass.BED) & beside(xyz, xyz[rows], 2 * reach)]
    if not len(bed):
        return found
    run, nearest = plan_tree(bed).query(xyz[rows, :2])
    rise, tallest = xyz[rows, 2] - bed[nearest, 2], np.zeros(solid.max() + 1)
    np.maximum.at(tallest, solid, found.height[rows])
    rim = run < tallest[solid]
    scarp = rise - REPOSE * run > np.maximum(_SCARP_SHARE * tallest[solid], _LEAST_SCARP)
    gentle = np.bincount(solid, scarp & rim) <= _STEEP_RIM * np.bincount(solid, rim)
    classes, numbers, heaps = found.classes.copy(), found.solid.copy(), rows[gentle[solid]]
    classes[heaps], numbers[heaps] = PointClass.BED, -1
    return replace(found, classes=classes, solid=numbers)


def beside(xyz: Array, solids: Array, side: float) -> Array:
    """Which points lie in a square that holds a point of the `solids`, or in one next to it."""
    steps = np.add.outer(np.arange(-1, 2) << 32, np.arange(-1, 2)).ravel()
    wanted = np.unique(np.unique(cell_keys(solids, side))[:, None] + steps)
    square = cell_keys(xyz, side)
    return wanted[np.searchsorted(wanted[:-1], square)] == square
