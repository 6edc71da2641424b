"""Terms of a kernel: a stationary correlation on warped coordinates, times an amplitude.

Scales are held as logarithms.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.surfaces.kernels import CORRELATIONS, squeeze

Warped = tuple[Array, Array, Array, Array]
"""Three coordinates in correlation lengths, and the logarithm of the amplitude."""

_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Term:
    """One part of the kernel, with its parameters `theta` and a key of `CORRELATIONS`."""

    theta: Array
    shape: str

    PRIOR: ClassVar[Array]
    """The mean and standard deviation of each parameter. The first is the log amplitude."""
    GEOMETRY: ClassVar[slice] = slice(0)
    """The parameters that move contours."""

    def warp(self, theta: Array, x: Array, y: Array) -> Warped:
        """Broadcasts, so that `theta` of shape (parameters, k, 1) gives k warps at once."""
        raise NotImplementedError

    def embed(self, xy: Array) -> Array:
        """(n, 4): the warp of each position."""
        return np.array(self.warp(self.theta[:, None], *xy.T)).T

    def jacobian(self, xy: Array, which: slice = slice(None)) -> Array:
        """(4, n, parameters): how the warp changes with the parameters."""
        steps = _STEP * np.eye(len(self.theta))[:, which]
        thetas = self.theta[:, None] + np.column_stack([np.zeros(len(steps)), steps])
        warps = np.array(self.warp(thetas[..., None], *xy.T))
        return ((warps[:, 1:] - warps[:, :1]) / _STEP).transpose(0, 2, 1)

    def scaled(self, factor: float) -> Self:
        """The same with its amplitude multiplied."""
        return replace(self, theta=self.theta + np.log(factor) * (np.arange(len(self.theta)) == 0))


class Stationary(Term):
    """Alike everywhere. Its parameters are an amplitude, a length and, if it has one, a stretch."""

    def warp(self, theta: Array, x: Array, y: Array) -> Warped:
        amplitude, length, *stretch = theta
        u, v = squeeze(x, y, *stretch) if stretch else (x, y)
        u, v = u * np.exp(-length), v * np.exp(-length)
        return u, v, 0 * u, amplitude + 0 * u


def term_covariance(shape: str, a: Array, b: Array) -> tuple[Array, Array]:
    """A term's covariance between two sets of warped positions, and its decay."""
    value, decay = CORRELATIONS[shape](cdist(a[:, :3], b[:, :3], "sqeuclidean"))
    amplitudes = np.exp(a[:, 3:]) * np.exp(b[:, 3])
    return value * amplitudes, decay * amplitudes
