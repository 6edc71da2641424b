"""The bed as it would lie without the hole: a trend, and the undulations that run into it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from leadline.change.scour.tracing import Trace
from leadline.change.scour.trend import curvatures
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gp import GaussianProcess, fit_gp
from leadline.surfaces.kernels import Kernel
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.planes import plane_heights, robust_planes, robust_sigma

_BLOCKS = 200
_FEWEST_SOUNDINGS = 12
_OUTLIER_SIGMAS = 3.5  # mounds, rocks and other holes are not undisturbed bed


@dataclass(frozen=True)
class _WithTrend:
    """A kernel plus a trend whose level, tilt and any bend the data decide."""

    kernel: Kernel
    spread: float
    width: float
    bent: bool

    def embed(self, xy: Array) -> Array:
        trend = np.c_[np.ones(len(xy)), xy / self.width, self.bent * curvatures(xy / self.width)]
        return np.c_[self.kernel.embed(xy), self.spread * trend]

    def between(self, a: Array, b: Array) -> Array:
        return self.kernel.between(a[:, :2], b[:, :2]) + a[:, 2:] @ b[:, 2:].T

    def variance(self, a: Array) -> Array:
        return self.kernel.variance(a) + (a[:, 2:] ** 2).sum(axis=1)


class Ambient:
    """A `Surface`, fitted to the soundings round a hole.

    Attributes:
        ripple: the sigma of bed forms too small to carry across the hole.
    """

    def __init__(self, bed: FittedBed, trace: Trace) -> None:
        self._origin = trace.middle
        soundings = _surrounding_soundings(bed, trace) - np.r_[self._origin, 0]
        side = trace.window.grid.cell * np.sqrt(trace.surroundings.sum() / _BLOCKS)
        self._trend = trace.trend
        soundings[:, 2] -= self._trend(soundings[:, :2] + self._origin)
        blocks = _block_means(soundings, side)
        self._plane, residuals = robust_planes(blocks, rounds=8)
        usual = np.abs(residuals) <= _OUTLIER_SIGMAS * robust_sigma(residuals) + 1e-9
        xy, residuals = blocks[usual, :2], residuals[usual]
        fit = fit_gp(xy, residuals, anisotropic=len(xy) > 60)
        assert isinstance(fit.kernel, Kernel)
        spread, width = 10 * residuals.std() + 1e-6, float(np.abs(xy).max())
        kernel = _WithTrend(fit.kernel, spread, width, bool(trace.trend.bend.any()))
        self._process = GaussianProcess(xy, residuals, kernel, fit.noise, mean=0.0)
        around = trace.window.points(trace.surroundings)[::5]
        self.ripple = float(robust_sigma(around[:, 2] - self.height(around[:, :2])))

    def height(self, xy: Array) -> Array:
        return self._process.height(xy - self._origin) + self._mean(xy)

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        xy = np.asarray(xy)
        height, sigma = self._process.predict(xy - self._origin, noise)
        return height + self._mean(xy), sigma

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        xy = np.asarray(xy)
        return self._process.sample(xy - self._origin, count, seed) + self._mean(xy)

    def _mean(self, xy: Array) -> Array:
        return self._trend(xy) + plane_heights(self._plane, xy - self._origin)


def _surrounding_soundings(bed: FittedBed, trace: Trace) -> Array:
    """Those on the surrounding bed or, if too few are, the nearest to it."""
    on_it = trace.holds(trace.surroundings, bed.soundings)
    if on_it.sum() >= _FEWEST_SOUNDINGS:
        return bed.soundings[on_it]
    ring = trace.window.xy[trace.surroundings]
    distance, _ = plan_tree(ring).query(bed.soundings[:, :2])
    return bed.soundings[np.argsort(distance, kind="stable")[:_FEWEST_SOUNDINGS]]


def _block_means(points: Array, side: float) -> Array:
    _, block, counts = np.unique(
        Grid.covering(points, side).index(points), return_inverse=True, return_counts=True
    )
    means = np.stack([np.bincount(block, values) for values in points.T], axis=1) / counts[:, None]
    return means[counts >= 0.4 * np.median(counts)]
