"""The Gaussian-process prior of the adaptive scan. Lengths and heights are in disc radii."""

from __future__ import annotations

import numpy as np

from leadline.core.arrays import Array
from leadline.scanning.bedterms import EarlierError, HoleOrMound, PileScour, RoughTerm, SmoothTerm
from leadline.scanning.setup import Setup
from leadline.surfaces.hyperparameters import Prior
from leadline.surfaces.terms import Term

LEVEL_SPREAD = 0.3  # of the bed's mean level about the soundings' median


class BedPrior(Prior):
    """A plane, a smooth term, a rough term, those that the setup calls for, and any landforms.

    In a rescan, all but the earlier map's error describe the change since.
    """

    # Of the plane's slope, of a range, and of an aim in radians.
    SCALES_PRIOR = np.array([(-6, 3), (-6.5, 1.5), (-9, 2)])

    @classmethod
    def initial(cls, setup: Setup) -> BedPrior:
        """Where a fit starts."""
        relief = 1 if setup.earlier else 10
        terms: list[Term] = [
            SmoothTerm(SmoothTerm.PRIOR[:, 0], "squared-exponential").scaled(relief),
            RoughTerm(RoughTerm.PRIOR[:, 0], "matern32").scaled(relief),
        ]
        if setup.earlier:
            terms += [EarlierError(EarlierError.PRIOR[:, 0], "matern32", setup.earlier)]
        if setup.piles:
            terms += [PileScour(PileScour.PRIOR[:, 0], "matern32", setup.piles, setup.radius)]
        return cls(tuple(terms), cls.SCALES_PRIOR[:, 0] + (3, 0, 0))

    @property
    def landforms(self) -> list[Term]:
        return [term for term in self.terms if isinstance(term, HoleOrMound)]

    def mean(self, heights: Array) -> float:
        return float(np.median(heights))

    def trend(self, xy: Array) -> Array:
        return np.column_stack([np.full(len(xy), LEVEL_SPREAD), np.exp(self.scales[0]) * xy])
