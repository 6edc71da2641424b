"""Places where a hole may be, at every scale from a few soundings to the whole survey."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array
from leadline.surfaces.cells import Cells
from leadline.surfaces.neighbours import in_batches, nearest, plan_tree
from leadline.surfaces.planes import robust_planes, robust_sigma

_DISC, _RING = 48, 112  # a hollow's nearest cells are its own; the next ones are its surroundings
_PROMINENCE = 3.5  # of the surroundings' scatter: lenient, since every seed is tested again
_PEERS, _OUTSTANDING = 16, 2.2  # a seed is this much deeper than the median of the hollows near it
_CERTAINTY = 4.0  # of the surface's sigma


class Seed(NamedTuple):
    """A low point, and the radius within which to look for the bed round it."""

    xy: Array
    radius: float
    depth: float


def find_seeds(cells: Cells, z: Array, sigma: Array) -> list[Seed]:
    """Hollows in a map of the bed, deepest first."""
    seeds: list[Seed] = []
    size = 1
    while True:
        coarse, block = cells.blocks(size)
        if len(coarse) < _RING:
            return sorted(seeds, key=lambda seed: -seed.depth)
        counts = np.bincount(block)
        x, y, height, doubt = (np.bincount(block, v) / counts for v in (*cells.xy.T, z, sigma))
        seeds += _hollows(coarse, np.c_[x, y, height], doubt)
        size *= 2


def _hollows(cells: Cells, points: Array, sigma: Array) -> Iterator[Seed]:
    smooth = points[:, 2]
    for _ in range(8):
        smooth = (smooth + smooth[cells.neighbours].sum(axis=0)) / 5
    relief = lowest = points[:, 2] - smooth
    for _ in range(3):
        lowest = np.minimum(lowest, lowest[cells.neighbours].min(axis=0))
    candidates = np.flatnonzero((relief == lowest) & (relief < -sigma))
    if not len(candidates):
        return
    tree = plan_tree(points)

    def judge(rows: Array) -> Array:
        distance, near = nearest(tree, points[rows], _RING)
        plane, residuals = robust_planes(points[near[:, _DISC:]] - points[rows, None])
        return np.c_[distance[:, -1], plane[:, 2], robust_sigma(residuals)]

    radii, depths, scatters = in_batches(judge, candidates).T
    least = np.maximum(_PROMINENCE * scatters, _CERTAINTY * sigma[candidates])
    if len(candidates) >= 2 * _PEERS:
        _, peers = nearest(plan_tree(points[candidates]), points[candidates], _PEERS)
        least = np.maximum(least, _OUTSTANDING * np.median(depths[peers], axis=1))
    for row, radius, depth, enough in zip(candidates, radii, depths, least, strict=True):
        if depth > enough:
            yield Seed(points[row, :2], 1.3 * radius, depth)
