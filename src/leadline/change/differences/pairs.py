"""Differencing first: each sounding against the other survey's nearest, allowing for the slope.

The bed's own relief cancels in a pair, so all that is left to interpolate is the change.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from leadline.core.arrays import Array
from leadline.core.stream import extent_of
from leadline.tiles.tile import cells_of

FEWEST_PAIRS = 9  # as many as a local plane is fitted to
_MUTUAL = 1.2  # a pair may be this much further apart than its partner is from its own nearest
_ON_A_LINE = 0.05  # neighbours' variance across over along
_STRETCH = 64  # the most pairs over which a line is straightened
_EXACT = 2.0**20  # sums of multiples of its inverse are the same in any order
_LEAST_NOISE = 1e-4  # metres


@dataclass(frozen=True, eq=False)
class Nodes:
    """A survey, averaged to one position and height in each cell that has soundings.

    Attributes:
        keys: `cell_keys` of the cells, in ascending order.
        variance: of each height, if it is not a sounding's but comes from a fitted surface.
    """

    keys: Array
    xyz: Array
    variance: Array

    @classmethod
    def of(cls, xyz: Array, cell: float) -> Nodes:
        origin = np.floor(extent_of(xyz)[0]) if len(xyz) else np.zeros(3)
        keys, node, count = np.unique(cell_keys(xyz, cell), False, True, True)
        exact = np.rint((xyz - origin).T * _EXACT) / _EXACT
        means = np.column_stack([np.bincount(node, axis) / count for axis in exact])
        return cls(keys, means + origin, np.zeros(len(keys)))

    def __len__(self) -> int:
        return len(self.keys)

    def select(self, kept: Array) -> Nodes:
        return self if kept.all() else Nodes(self.keys[kept], self.xyz[kept], self.variance[kept])

    @cached_property
    def tree(self) -> KDTree:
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
    """

    xyz: Array
    tree: KDTree
    slope: Array
    difference: Array
    noise: Array
    shared: Array
    smooth: Array
    smooth_noise: Array


def pair(before: Nodes, after: Nodes, spacing: float) -> Pairs | None:
    """None if too few nodes have a partner. `spacing` is that of the sparser survey."""
    ours, theirs = _partners(before, after, 1.5 * spacing)
    if len(ours) < FEWEST_PAIRS:
        return None
    first, second = before.xyz.take(ours, axis=0), after.xyz.take(theirs, axis=0)
    middle, step = (first + second) / 2, second - first
    planes = _LocalPlanes(middle)
    slope, doubt = planes.bed_slope(spacing)
    difference = step[:, 2] - np.vecdot(slope, step[:, :2])
    shared = np.vecdot(doubt, step[:, :2]) ** 2 + before.variance[ours] + after.variance[theirs]

    trend, scatter = planes.fit(difference)
    noise = scatter[planes.rows].mean(axis=0) + _LEAST_NOISE**2
    # Lee's filter: the plane, but the difference itself where it departs by more than noise does.
    kept = (1 - 2 * np.median(scatter) / (scatter + _LEAST_NOISE**2)).clip(min=0)
    smooth = trend + kept * (difference - trend)
    smooth_noise = noise * (kept**2 + (1 - kept**2) * 1.5 / FEWEST_PAIRS)
    uses = np.bincount(ours)[ours] + np.bincount(theirs)[theirs] - 1
    places, tree = planes.straightened(spacing)
    return Pairs(places, tree, slope, difference, noise * uses, shared, smooth, smooth_noise)


def cell_keys(xy: Array, cell: float) -> Array:
    """A number for the cell of each position. Cells' edges lie on multiples of their size."""
    return (cells_of(xy[:, 1], cell) << 32) + cells_of(xy[:, 0], cell)


def plan_tree(xyz: Array) -> KDTree:
    return KDTree(xyz[:, :2], leafsize=16, balanced_tree=False, compact_nodes=False)


def _partners(before: Nodes, after: Nodes, reach: float) -> tuple[Array, Array]:
    """The rows of nodes that share a cell, or else are about each other's nearest."""
    _, ours, theirs = np.intersect1d(before.keys, after.keys, True, return_indices=True)
    forward, backward = _mutual(before, after, ours, reach), _mutual(after, before, theirs, reach)
    rows = np.hstack([(ours, theirs), forward, backward[::-1]])
    keys = np.sort(rows[0] * len(after) + rows[1])
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(len(after), 1))


def _mutual(own: Nodes, other: Nodes, paired: Array, reach: float) -> Array:
    rows = np.delete(np.arange(len(own)), paired)
    apart, partner = other.tree.query(own.xyz[rows, :2], distance_upper_bound=reach)
    rows, partner, apart = (each[np.isfinite(apart)] for each in (rows, partner, apart))
    least, _ = own.tree.query(other.xyz[partner, :2])
    return np.array([rows, partner])[:, apart <= _MUTUAL * least]


class _LocalPlanes:
    """Least-squares planes through each place's neighbours, on their principal axes."""

    def __init__(self, xyz: Array) -> None:
        self.xyz, self.tree = xyz, plan_tree(xyz)
        self.rows = np.ascontiguousarray(self.tree.query(xyz[:, :2], FEWEST_PAIRS, workers=-1)[1].T)
        x, y = (self._centred(xyz[:, axis]) for axis in (0, 1))
        angle = np.arctan2(2 * _dot(x, y), _dot(x, x) - _dot(y, y)) / 2
        self.cos, self.sin = np.cos(angle), np.sin(angle)
        self.along, self.across = x * self.cos + y * self.sin, y * self.cos - x * self.sin
        length, width = _dot(self.along, self.along) + 1e-12, _dot(self.across, self.across)
        self.on_line = width < _ON_A_LINE * length
        self._moments = length, np.where(self.on_line, np.inf, width)

    def fit(self, values: Array) -> tuple[Array, Array]:
        """The plane's value at each place, and the variance about it."""
        centred = self._centred(values)
        along, across = self._slopes(centred)
        residuals = centred - along * self.along - across * self.across
        return values - residuals[0], _dot(residuals, residuals) / (FEWEST_PAIRS - 3)

    def bed_slope(self, spacing: float) -> tuple[Array, Array]:
        """(n, 2) slopes and, across survey lines, (n, 2) sigmas of them.

        One line cannot show the slope across it, so that is taken from the lines on either side.
        """
        along, across = self._slopes(self._centred(self.xyz[:, 2]))
        normal, doubt = np.c_[-self.sin, self.cos], np.zeros(len(along))
        here, way = self.xyz[self.on_line], normal[self.on_line]
        steps = np.array(
            [
                side
                * (self.xyz[self.tree.query(here[:, :2] + side * 2.5 * spacing * way)[1]] - here)
                for side in (-1, 1)
            ]
        )
        run = np.vecdot(steps[..., :2], way)
        run, rise = np.where(run > spacing / 2, [run, steps[..., 2]], 0)
        across[self.on_line] = rise.sum(axis=0) / run.sum(axis=0).clip(min=1e-9)
        bend = np.ptp(rise / run.clip(min=1e-9), axis=0)
        # It may be as steep across as along, unless the next lines lie at the same level.
        unlike = np.abs(rise).max(axis=0) / np.sqrt(self._moments[0][self.on_line])
        doubt[self.on_line] = np.hypot(bend, np.minimum(np.abs(along[self.on_line]), unlike)) / 2
        tangent = np.c_[self.cos, self.sin]
        return along[:, None] * tangent + across[:, None] * normal, doubt[:, None] * normal

    def straightened(self, spacing: float) -> tuple[Array, KDTree]:
        """The places and their tree, with the boat's weaving taken out of survey lines.

        The tip of each swerve would otherwise be nearest to all the bed between two lines.
        """
        lined = np.flatnonzero(self.on_line[self.rows].mean(axis=0) > 0.7)
        if not len(lined):
            return self.xyz, self.tree
        xyz, places = self.xyz.copy(), self.xyz[:, :2] @ (1, 1j)
        for rows in np.array_split(lined, len(lined) // 20_000 + 1):
            distance, near = self.tree.query(xyz[rows, :2], _STRETCH, distance_upper_bound=spacing)
            offsets = places.take(near, mode="clip") - places[rows, None]
            within = np.isfinite(distance)
            centre = offsets.mean(axis=1, where=within)
            way = np.exp(
                0.5j * np.angle(((offsets - centre[:, None]) ** 2).sum(axis=1, where=within))
            )
            move = 1j * way * (centre / way).imag
            xyz[rows, :2] += np.c_[move.real, move.imag]
        return xyz, plan_tree(xyz)

    def _centred(self, values: Array) -> Array:
        """(k, n): the neighbours' values less their mean, each place's own first."""
        near = (np.ascontiguousarray(values)[self.rows] - values).astype(np.float32)
        return near - near.mean(axis=0)

    def _slopes(self, centred: Array) -> tuple[Array, Array]:
        length, width = self._moments
        return _dot(self.along, centred) / length, _dot(self.across, centred) / width


def _dot(one: Array, other: Array) -> Array:
    return np.einsum("kn,kn->n", one, other)
