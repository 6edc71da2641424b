"""Nodes: soundings, merged where merging loses nothing."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from leadline.core.arrays import Array
from leadline.surfaces.neighbours import nearest, plan_tree
from leadline.surfaces.zorder import LEVELS, ZOrder, plane_residuals, run_lengths, run_means

_FEWEST_TESTED = 48  # soundings in a square whose flatness can be judged
_MOST_MERGED = 4096
_ROUGHEST_FLAT = 4.0  # times the variance of the quieter bed; more may be rock, not noise
_FLAT_F = 3.0  # a flat square fails this F-test about once in 300


@dataclass(frozen=True, eq=False)
class Nodes:
    """Mean positions in curve order, with the number of soundings behind each."""

    xyz: Array
    counts: Array
    parting: Array
    tree: cKDTree

    @classmethod
    def of(cls, points: ZOrder, level: int | Array) -> "Nodes":
        """One node for each occupied square of a level, which may vary from point to point."""
        starts = points.starts(level)
        xyz = np.asfortranarray(run_means(points.xyz, starts))
        counts = run_lengths(starts, len(points.xyz)).astype(np.float32)
        return cls(xyz, counts, points.parting[starts], plan_tree(xyz))

    def __len__(self) -> int:
        return len(self.xyz)

    def nearest(self, places: Array, count: int) -> tuple[Array, Array]:
        """(count, m) distances and rows, nearest first."""
        distance, rows = nearest(self.tree, places, count)
        return distance.T.astype(np.float32, order="C"), np.ascontiguousarray(rows.T)

    def around(self, centres: Array, rows: Array, unit: float) -> tuple[Array, Array, Array]:
        """(k, m) plan offsets in `unit`s, and heights above the first, of (k, m) nodes."""
        x, y, z = self.xyz.T.take(rows, axis=1)
        x, y = (x - centres[:, 0]) / unit, (y - centres[:, 1]) / unit
        return x.astype(np.float32), y.astype(np.float32), (z - z[0]).astype(np.float32)


def lossless_levels(points: ZOrder, scatter: float) -> Array:
    """For each point, the level of square within which soundings may be averaged.

    A square is flat when one plane fits it as well as a plane to each quarter does, and its
    quarters are flat. It then keeps 4 × 4 nodes. Dense, noisy surveys shrink many times over,
    while edges and the tips of holes keep every sounding.
    """
    total = len(points.xyz)
    levels = np.zeros(total, np.int8)
    quarters = None
    for level in range(_first_crowded_level(points) - 1, LEVELS):
        starts = points.starts(level)
        counts = run_lengths(starts, total)
        misfit = np.add.reduceat(plane_residuals(points.xyz, starts) ** 2, starts)
        freedom = np.maximum(counts - 3, 0)
        flat = counts <= _MOST_MERGED
        if quarters is not None:
            first = np.searchsorted(quarters[0], starts)
            within, free, bent = (np.add.reduceat(part, first) for part in quarters[1:])
            fits = (misfit - within) * free <= _FLAT_F * within * (freedom - free)
            fits &= misfit <= _ROUGHEST_FLAT * scatter**2 * freedom + 1e-18
            flat &= (bent == 0) & (fits | (counts < _FEWEST_TESTED))
            levels[np.repeat(flat & (counts >= _FEWEST_TESTED), counts)] = max(level - 2, 0)
        if not flat.any() or len(starts) < 16:
            break
        quarters = starts, misfit, freedom, (~flat).astype(int)
    return levels


def _first_crowded_level(points: ZOrder) -> int:
    for level in range(LEVELS):
        starts = points.starts(level)
        few = len(starts) > len(points.xyz) - _FEWEST_TESTED
        if not few and run_lengths(starts, len(points.xyz)).max() >= _FEWEST_TESTED:
            return max(level, 1)
    return LEVELS
