"""Total scour: depth below an as-built bed, which takes in any general lowering."""

from collections.abc import Sequence

import numpy as np

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.surfaces.neighbours import nearest, plan_tree
from leadline.surfaces.planes import robust_planes, robust_sigma

_NEIGHBOURS = 16


class AsBuilt:
    """The reference bed: one level, a cloud in the survey's frame, or nothing."""

    def __init__(self, bed: float | PointCloud | None) -> None:
        self._level = None if isinstance(bed, PointCloud) else bed
        self._xyz = bed.xyz if isinstance(bed, PointCloud) else np.empty((0, 3))
        self._tree = plan_tree(self._xyz)

    def total_scour(self, xy: Array, lowest: Estimate, piles: Sequence[Pile]) -> Estimate | None:
        """How far the bed at a place lies below this one; None if this does not reach there."""
        if not len(self._xyz):
            return None if self._level is None else lowest.below(self._level)
        (distance,), (rows,) = nearest(self._tree, xy[None], _NEIGHBOURS)
        cell = nearest(self._tree, self._xyz[rows[:1]], 5)[0].max()
        # A grid may be blank under a pier.
        if distance[0] > cell + max((pile.diameter for pile in piles), default=0.0):
            return None
        near = self._xyz[rows] - np.r_[xy, 0]
        plane, residuals = robust_planes(near)
        level = np.clip(plane[2], near[:, 2].min(), near[:, 2].max())
        return lowest.below(level).widened(float(robust_sigma(residuals)))
