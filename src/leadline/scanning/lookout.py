"""How much a ping at each of many places would teach."""

import numpy as np
from scipy.linalg.blas import sger

from leadline.core.arrays import Array
from leadline.surfaces.gp import GaussianProcess


class Lookout:
    """A surface's heights and covariance at fixed places, updated a sounding at a time."""

    def __init__(self, bed: GaussianProcess, xy: Array) -> None:
        self.bed, self.xy = bed, xy
        self._features, self.height, self._explained = bed.explain(xy)
        covariance = bed.prior(self._features, self._features)
        covariance -= self._explained.T @ self._explained
        # Single precision halves the cost of each ping. The units keep it from underflowing.
        self._unit = max(float(covariance.diagonal().mean()), 1e-18)
        self._covariance = (covariance / self._unit).astype(np.float32).T
        self._covariance += 1e-12

    def follow(self, bed: GaussianProcess) -> None:
        """Catch up with a surface that extends this one's with more soundings."""
        for row in range(len(self.bed.z), len(bed.z)):
            link, own = bed.factor[row, :row], bed.factor[row, row]
            prior = bed.prior(bed.features[row : row + 1], self._features)[0]
            loads = (prior - link @ self._explained) / own
            self._explained = np.vstack([self._explained, loads])
            self.height = self.height + loads * (bed.factor[:, row] @ bed.weights)
            scaled = loads / np.sqrt(self._unit)
            self._covariance = sger(-1.0, scaled, scaled, a=self._covariance, overwrite_a=True)
        self.bed = bed

    @property
    def variance(self) -> Array:
        return self._unit * self._covariance.diagonal().clip(min=0).astype(float)

    def gains(self) -> Array:
        """By how much a sounding at each place would lower the variance summed over all places."""
        squares = np.einsum("ij,ij->j", self._covariance, self._covariance).astype(float)
        return self._unit**2 * squares / (self.variance + self.bed.noise**2)
