"""A tile, and the lattice that its edges lie on."""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array

# Metres. Edges lie this far short of their round numbers, so that a position that is on one falls
# to the same side in every unit and format.
_DUST = 3e-6


@dataclass(frozen=True, eq=False)
class Tile:
    """The points in and near a rectangle, in the order of the input.

    The rectangles do not overlap, and every point lies in one.

    Attributes:
        xyz: (n, 3) positions, which may be the caller's own array and must not be changed.
        rows: each point's row number in the input.
        core: which points lie in the rectangle and not in its margin.
        low, high: the rectangle's south-west and north-east corners.
    """

    xyz: Array
    rows: Array
    core: Array
    low: Array
    high: Array

    def holds(self, xy: Array) -> Array:
        """Which (m, 2) or (m, 3) positions lie in the rectangle."""
        return within(xy, self.low, self.high)


def within(xy: Array, low: Array, high: Array) -> Array:
    (west, south), (east, north) = low - _DUST, high - _DUST
    x, y = xy[:, 0], xy[:, 1]
    return (x >= west) & (x < east) & (y >= south) & (y < north)


def cells_of(values: Array, lattice: float) -> Array:
    """The number of the lattice's step that holds each value, counted from 0."""
    return np.floor((values + _DUST) / lattice).astype(np.int64)
