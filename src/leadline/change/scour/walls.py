"""The bed inside a densely surveyed hole, fitted again now that the hole's centre is known.

A trend that varies smoothly round the centre carries the walls up to the pile and across its
shadow, where kriging alone would level off. Kriging then takes up whatever the trend leaves, so
the hole may have any shape.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline

from leadline.change.piles import Pile
from leadline.core.arrays import Array
from leadline.surfaces.fit import interpolate
from leadline.surfaces.planes import robust_sigma
from leadline.surfaces.zorder import ZOrder

_KNOTS = 12
_HARMONICS = 3
_MOST_FITTED = 12_000
_STIFFNESS = 2.0  # in soundings: enough to carry each term through rings that hold none


class Walls:
    """A `Surface` from (n, 3) soundings round a pile, or round a point given as one."""

    def __init__(self, soundings: Array, centre: Pile, scatter: float) -> None:
        self._centre = centre
        self._step = centre.distance(soundings).max() / _KNOTS
        self._level = float(soundings[:, 2].mean())
        # Soundings near the centre are few and matter most, so thinning spares them.
        keep = (np.arange(len(soundings)) % (len(soundings) // _MOST_FITTED + 1) == 0) | (
            centre.distance(soundings) < 2 * self._step
        )
        terms = self._terms(soundings[keep])
        normal = terms.T @ terms + _STIFFNESS * _penalty()
        self._weights = np.linalg.solve(normal, terms.T @ (soundings[keep, 2] - self._level))
        left = np.c_[soundings[:, :2], soundings[:, 2] - self._trend(soundings)]
        self._rest = interpolate(ZOrder.of(left), scatter)
        # Rows of `_doubt` are independent ways in which the weights may be wrong.
        self._doubt = robust_sigma(left[:, 2]) * np.linalg.inv(np.linalg.cholesky(normal))

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        height, sigma = self._rest.predict(xy, noise)
        terms = self._terms(np.asarray(xy))
        doubt = np.linalg.norm(terms @ self._doubt.T, axis=1)
        return height + self._level + terms @ self._weights, np.hypot(sigma, doubt)

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        normals = np.random.default_rng([seed, 1]).standard_normal((count, len(self._weights)))
        trends = (self._weights + normals @ self._doubt) @ self._terms(np.asarray(xy)).T
        return self._rest.sample(xy, count, seed) + self._level + trends

    def _trend(self, xy: Array) -> Array:
        parts = np.array_split(xy, len(xy) // _MOST_FITTED + 1)
        return self._level + np.concatenate([self._terms(part) @ self._weights for part in parts])

    def _terms(self, xy: Array) -> Array:
        """Cubic splines in the distance from the centre, times harmonics of the bearing."""
        way = (self._centre.distance(xy) / self._step).clip(0, _KNOTS)
        radial = BSpline.design_matrix(way, np.arange(-3.0, _KNOTS + 4), 3).toarray()
        offset = (xy[:, :2] - self._centre.centre) @ [1, 1j]
        turn = offset / np.hypot(np.abs(offset), self._step / 2)  # fades at the very centre
        powers = turn[:, None] ** np.arange(1, _HARMONICS + 1)
        angular = np.c_[np.ones(len(xy)), powers.real, powers.imag]
        return (angular[:, :, None] * radial[:, None, :]).reshape(len(xy), -1)


def _penalty() -> Array:
    """Against bending along a radius, and against high harmonics."""
    bend = np.diff(np.eye(_KNOTS + 3), 2, axis=0)
    order = np.r_[0, np.tile(np.arange(1, _HARMONICS + 1), 2)]
    size = np.diag(1e-6 + 0.01 * np.maximum(order - 1, 0) ** 3)
    return np.kron(np.diag(0.1 + order**2), bend.T @ bend) + np.kron(size, np.eye(_KNOTS + 3))
