"""Covariance functions: how alike the bed's height is at two places."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError

Correlation = Callable[[Array], tuple[Array, Array]]
"""From squared scaled distance r² to the correlation c and its decay, −2 dc/d(r²)."""


def _squared_exponential(squared: Array) -> tuple[Array, Array]:
    # The floor keeps clear of subnormal numbers, on which matrix products crawl.
    value = np.exp(np.maximum(-0.5 * squared, -80.0))
    return value, value


def _matern12(squared: Array) -> tuple[Array, Array]:
    r = np.sqrt(squared)
    value = np.exp(-r)
    return value, np.divide(value, r, out=np.zeros_like(r), where=r > 0)


def _matern32(squared: Array) -> tuple[Array, Array]:
    r = np.sqrt(3 * squared)
    fall = np.exp(-r)
    return (1 + r) * fall, 3 * fall


def _matern52(squared: Array) -> tuple[Array, Array]:
    r = np.sqrt(5 * squared)
    fall = np.exp(-r)
    decay = (5 / 3) * (1 + r) * fall
    return 0.6 * decay + (5 / 3) * squared * fall, decay


CORRELATIONS: dict[str, Correlation] = {
    "squared-exponential": _squared_exponential,
    "matern12": _matern12,
    "matern32": _matern32,
    "matern52": _matern52,
}


class Covariance(Protocol):
    """A kernel in two steps, so that work on each position is done once."""

    def embed(self, xy: Array) -> Array:
        """A row of features for each position."""
        ...

    def between(self, a: Array, b: Array) -> Array:
        """The covariance of every row of features in `a` with every row in `b`."""
        ...

    def variance(self, a: Array) -> Array:
        """The diagonal of `between(a, a)`."""
        ...


@dataclass(frozen=True)
class Kernel:
    """A stationary kernel, in scikit-learn's convention for lengths.

    Attributes:
        shape: a key of `CORRELATIONS`.
        amplitude: the standard deviation of the height, in metres.
        length: the correlation length in metres; with `stretch`, the mean of its logarithm.
        stretch: anisotropy as s·(cos 2a, sin 2a). Lengths are exp(s) times longer along the
            direction a, anticlockwise from +x, and exp(s) times shorter across it.
    """

    shape: str = "matern52"
    amplitude: float = 1.0
    length: float = 1.0
    stretch: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if self.shape not in CORRELATIONS:
            raise LeadlineError(
                f"kernel: {self.shape!r} is unknown; use one of {', '.join(CORRELATIONS)}."
            )
        if not (self.amplitude > 0 and self.length > 0):
            raise LeadlineError("kernel: amplitude or length is not positive; give both in metres.")

    def __call__(self, a: Array, b: Array) -> Array:
        """The covariance between (n, 2) and (m, 2) positions."""
        return self.between(self.embed(a), self.embed(b))

    def embed(self, xy: Array) -> Array:
        return np.stack(squeeze(xy[:, 0], xy[:, 1], *self.stretch), axis=-1) / self.length

    def between(self, a: Array, b: Array) -> Array:
        return self.amplitude**2 * CORRELATIONS[self.shape](cdist(a, b, "sqeuclidean"))[0]

    def variance(self, a: Array) -> Array:
        return np.full(len(a), self.amplitude**2)


def squeeze(x: Array, y: Array, p: Array | float, q: Array | float) -> tuple[Array, Array]:
    """Map positions, keeping areas, so that an ellipse of stretch (p, q) becomes a circle."""
    s = np.sqrt(p * p + q * q + 1e-20)
    even, odd = np.cosh(s), np.sinh(s) / s
    return (even - odd * p) * x - odd * q * y, (even + odd * p) * y - odd * q * x
