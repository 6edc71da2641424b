"""Differencing first: each sounding against the other survey's nearest, allowing for the slope.

The bed's own relief cancels in a pair, so all that is left to interpolate is the change.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from leadline.change.differences.planes import NEIGHBOURS, LocalPlanes
from leadline.core.arrays import Array
from leadline.core.stream import extent_of
from leadline.surfaces.neighbours import plan_tree
from leadline.tiles.tile import cells_of

_MUTUAL = 1.2  # a pair may be this much further apart than its partner is from its own nearest
_EXACT = 2.0**20  # sums of multiples of its inverse are the same in any order
_LEAST_NOISE = 1e-4  # metres


@dataclass(frozen=True, eq=False)
class CellMeans:
    """A survey, averaged to one position and height in each cell that has soundings.

    Attributes:
        keys: `cell_keys` of the cells, in ascending order.
        variance: of each height, if it is not a sounding's but comes from a fitted surface.
    """

    keys: Array
    xyz: Array
    variance: Array

    @classmethod
    def of(cls, xyz: Array, cell: float) -> CellMeans:
        origin = np.floor(extent_of(xyz)[0]) if len(xyz) else np.zeros(3)
        keys, node, count = np.unique(cell_keys(xyz, cell), False, True, True)
        exact = np.rint((xyz - origin).T * _EXACT) / _EXACT
        means = np.column_stack([np.bincount(node, axis) / count for axis in exact])
        return cls(keys, means + origin, np.zeros(len(keys)))

    def __len__(self) -> int:
        return len(self.keys)

    def select(self, kept: Array) -> CellMeans:
        return (
            self if kept.all() else CellMeans(self.keys[kept], self.xyz[kept], self.variance[kept])
        )

    @cached_property
    def tree(self) -> cKDTree:
        return plan_tree(self.xyz)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Differences, after less before, midway between nodes of two surveys.

    Attributes:
        xyz: their places, at the mean of both heights. Survey lines are straightened.
        slope: (n, 2), of that mean bed.
        noise: the variance of each `difference` that its neighbours do not share.
        shared: the variance that they do share.
        smooth: the differences with their noise filtered out.
        smooth_noise: the variance that the filter leaves.
        spacing: that of the sparser survey.
    """

    xyz: Array
    tree: cKDTree
    slope: Array
    difference: Array
    noise: Array
    shared: Array
    smooth: Array
    smooth_noise: Array
    spacing: float


def pair(before: CellMeans, after: CellMeans, spacing: float) -> Pairs | None:
    """None if too few nodes have a partner. `spacing` is that of the sparser survey."""
    ours, theirs = _partners(before, after, 1.5 * spacing)
    if len(ours) < NEIGHBOURS:
        return None
    first, second = before.xyz.take(ours, axis=0), after.xyz.take(theirs, axis=0)
    middle, step = (first + second) / 2, second - first
    planes = LocalPlanes(middle, spacing)
    slope, doubt = planes.bed_slope()
    difference = step[:, 2] - np.vecdot(slope, step[:, :2])
    shared = np.vecdot(doubt, step[:, :2]) ** 2 + before.variance[ours] + after.variance[theirs]

    trend, scatter = planes.fit(difference)
    noise = scatter[planes.rows].mean(axis=0) + _LEAST_NOISE**2
    # Lee's filter: the plane, but the difference itself where it departs by more than noise does.
    kept = (1 - 2 * np.median(scatter) / (scatter + _LEAST_NOISE**2)).clip(min=0)
    smooth = trend + kept * (difference - trend)
    smooth_noise = noise * (kept**2 + (1 - kept**2) * 1.5 / NEIGHBOURS)
    uses = np.bincount(ours)[ours] + np.bincount(theirs)[theirs] - 1
    return Pairs(
        planes.places,
        planes.tree,
        slope,
        difference,
        noise * uses,
        shared,
        smooth,
        smooth_noise,
        spacing,
    )


def cell_keys(xy: Array, cell: float) -> Array:
    """A number for the cell of each position. Cells' edges lie on multiples of their size."""
    return (cells_of(xy[:, 1], cell) << 32) + cells_of(xy[:, 0], cell)


def _partners(before: CellMeans, after: CellMeans, reach: float) -> tuple[Array, Array]:
    """The rows of nodes that share a cell, or else are about each other's nearest."""
    _, ours, theirs = np.intersect1d(before.keys, after.keys, True, return_indices=True)
    forward, backward = _mutual(before, after, ours, reach), _mutual(after, before, theirs, reach)
    rows = np.hstack([(ours, theirs), forward, backward[::-1]])
    keys = np.sort(rows[0] * len(after) + rows[1])
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(len(after), 1))


def _mutual(own: CellMeans, other: CellMeans, paired: Array, reach: float) -> Array:
    rows = np.delete(np.arange(len(own)), paired)
    apart, partner = other.tree.query(own.xyz[rows, :2], distance_upper_bound=reach)
    rows, partner, apart = (each[np.isfinite(apart)] for each in (rows, partner, apart))
    least, _ = own.tree.query(other.xyz[partner, :2])
    return np.array([rows, partner])[:, apart <= _MUTUAL * least]
