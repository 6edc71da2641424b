"""The Gaussian-process prior of the adaptive scan. Lengths and heights are in disc radii."""

from __future__ import annotations

import numpy as np

from leadline.core.arrays import Array
from leadline.scanning.landforms import Landform, RoughTerm, SmoothTerm
from leadline.surfaces.hyperparameters import Prior

LEVEL_SPREAD = 0.3  # of the bed's mean level about the soundings' median


class BedPrior(Prior):
    """A plane, a smooth term, a rough term and any landforms."""

    # Of the plane's slope, of a range, and of an aim in radians.
    SCALES_PRIOR = np.array([(-6, 3), (-6.5, 1.5), (-9, 2)])

    @classmethod
    def initial(cls) -> BedPrior:
        """Where a fit starts."""
        smooth = SmoothTerm(SmoothTerm.PRIOR[:, 0], "squared-exponential").scaled(10)
        rough = RoughTerm(RoughTerm.PRIOR[:, 0], "matern32").scaled(10)
        return cls((smooth, rough), cls.SCALES_PRIOR[:, 0] + (3, 0, 0))

    @property
    def landforms(self) -> list[Landform]:
        return [term for term in self.terms if isinstance(term, Landform)]

    def mean(self, heights: Array) -> float:
        return float(np.median(heights))

    def trend(self, xy: Array) -> Array:
        return np.column_stack([np.full(len(xy), LEVEL_SPREAD), np.exp(self.scales[0]) * xy])
