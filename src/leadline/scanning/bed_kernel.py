"""A fitted prior as the kernel of a Gaussian process."""

import numpy as np
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.scanning.bedterms import HoleOrMound
from leadline.scanning.prior import BedPrior
from leadline.surfaces.hyperparameters import Fit, own_shifts
from leadline.surfaces.kernels import CORRELATIONS
from leadline.surfaces.terms import Term, term_covariance

SLIDE = 0.15  # prior deviations by which a landform may shift before straight lines mislead
HIDDEN = 0.6  # unseen roughness, as a share of how much the rough term varies across the beam


class BedKernel:
    """The prior's terms in metres, plus the doubt about where each landform lies.

    That doubt enters to first order: for each parameter that moves contours, the change that it
    would make to the fitted height is a feature with a random weight.
    """

    def __init__(self, fit: Fit[BedPrior], radius: float, footprint: float) -> None:
        self.prior, self.radius = fit.prior, radius
        self._terms = fit.prior.terms
        if footprint > 0:
            self._terms += (_hidden_detail(fit.prior.terms[1], footprint / radius),)
        self._anchors, self._weights = fit.warps, fit.weights
        self._linear = 4 * len(self._terms)

    def embed(self, xy: Array) -> Array:
        """Four columns for each term's warp, and then the linear features."""
        unit = xy / self.radius
        warps = [term.embed(unit) for term in self._terms]
        slides = [
            self._slides(term, unit, warp, anchors)
            for term, warp, anchors in zip(self._terms, warps, self._anchors, strict=False)
            if isinstance(term, HoleOrMound)
        ]
        features = np.hstack([*warps, self.prior.trend(unit), *slides])
        features[:, 3 : self._linear : 4] = np.exp(features[:, 3 : self._linear : 4]) * self.radius
        features[:, self._linear :] *= self.radius
        return features

    def between(self, a: Array, b: Array) -> Array:
        total = a[:, self._linear :] @ b[:, self._linear :].T
        for start, term in zip(range(0, self._linear, 4), self._terms, strict=True):
            place, amplitude = slice(start, start + 3), start + 3
            value = CORRELATIONS[term.shape](cdist(a[:, place], b[:, place], "sqeuclidean"))[0]
            value *= a[:, amplitude, None]
            value *= b[:, amplitude].copy()
            total += value
        return total

    def variance(self, a: Array) -> Array:
        return (a[:, 3 : self._linear : 4] ** 2).sum(1) + (a[:, self._linear :] ** 2).sum(1)

    def _slides(self, term: Term, unit: Array, warp: Array, anchors: Array) -> Array:
        covariance, decay = term_covariance(term.shape, warp, anchors)
        jacobian = term.jacobian(unit, term.GEOMETRY)
        shifts = own_shifts(jacobian, warp[:, :3], covariance, decay, anchors[:, :3], self._weights)
        return SLIDE * term.PRIOR[term.GEOMETRY, 1] * shifts


def _hidden_detail(rough: Term, footprint: float) -> Term:
    """Roughness finer than the beam, which no echo shows, scaled from the coarser kind."""
    squared = np.array(footprint / np.exp(rough.theta[1])) ** 2
    correlation = CORRELATIONS[rough.shape](squared)[0]
    theta = np.concatenate([rough.theta[:1], [np.log(footprint), 0, 0], rough.theta[4:]])
    return type(rough)(theta, "matern32").scaled(HIDDEN * np.sqrt(2 * (1 - correlation)) + 1e-9)
