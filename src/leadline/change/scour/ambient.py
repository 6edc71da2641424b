"""The bed as it would lie without the hole, by universal kriging from the bed round it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from leadline.change.scour.tracing import Trace
from leadline.change.scour.trend import Trend
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.surfaces.cholesky import inverse
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gp import GaussianProcess, fit_gp
from leadline.surfaces.kernels import Covariance, Kernel
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.planes import robust_sigma

_BLOCKS = 250
_FEWEST_SOUNDINGS = 12
_OUTLIER_SIGMAS = 3.5  # mounds, rocks and other holes are not undisturbed bed
_TRIALS = 40
_STUDENT = 1.15  # t over the normal quantile: the trials overlap, and count as about ten


@dataclass(frozen=True)
class _WithTrend:
    """A kernel, plus doubt about the trend under it."""

    kernel: Covariance
    trend: Trend
    scatter: float
    wander: float

    def embed(self, xy: Array) -> Array:
        freedoms = self.trend.freedoms(xy, self.scatter, self.wander)
        return np.c_[self.kernel.embed(xy - self.trend.origin), freedoms]

    def between(self, a: Array, b: Array) -> Array:
        return self.kernel.between(a[:, :2], b[:, :2]) + a[:, 2:] @ b[:, 2:].T

    def variance(self, a: Array) -> Array:
        return self.kernel.variance(a) + (a[:, 2:] ** 2).sum(axis=1)


class AmbientBed:
    """A `Surface` across a hole, whose doubt is checked on the undisturbed bed round it."""

    def __init__(self, bed: FittedBed, trace: Trace) -> None:
        self._trend = trace.trend
        soundings = _surrounding_soundings(bed, trace)
        soundings[:, 2] -= self._trend(soundings)
        side = trace.window.grid.cell * np.sqrt(trace.surroundings.sum() / _BLOCKS)
        blocks = _block_means(soundings, side)
        relief, steep = blocks[:, 2] - np.median(blocks[:, 2]), self._trend.steepness(blocks)
        # A bank wanders from side to side, so its steep parts stray furthest from the trend.
        wander = np.sqrt(np.sum((relief * steep) ** 2) / (np.sum(steep**4) + 1e-12))
        calm = np.abs(relief) <= _OUTLIER_SIGMAS * robust_sigma(relief) + 1e-9
        xy, z = blocks[calm, :2], blocks[calm, 2]
        spread = z.std() + 1e-6
        bed_forms: Covariance
        if trace.confined:  # this bed may be the hole's own wall, which must not be carried inwards
            bed_forms, noise = Kernel("matern12", spread, side), spread
        else:
            fit = fit_gp(xy - self._trend.origin, z, "matern32", anisotropic=len(xy) > 60)
            bed_forms, noise = fit.kernel, fit.noise
        kept = calm | (np.abs(relief) <= _OUTLIER_SIGMAS * wander * np.abs(steep))
        kernel = _WithTrend(bed_forms, self._trend, spread, wander)
        noises = np.hypot(noise, wander * steep[kept] / 2)
        process = GaussianProcess(blocks[kept, :2], blocks[kept, 2], kernel, noises)
        self._inflation = _STUDENT * max(_cross_validated_error(process, trace.radius), 1.0)
        self._process = process.widened(self._inflation)
        around = trace.window.points(trace.surroundings)[::5]
        self._ripple = robust_sigma(around[:, 2] - self.height(around[:, :2]))

    def height(self, xy: Array) -> Array:
        return self._process.height(xy) + self._trend(xy)

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma, which includes ripples too small to carry across the hole."""
        height, sigma = self._process.predict(xy, noise)
        return height + self._trend(np.asarray(xy)), np.hypot(sigma, self._ripple)

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        return self._process.sample(xy, count, seed) + self._trend(np.asarray(xy))

    def volume_sigma(self, xy: Array, areas: Array) -> float:
        """Of the volume under this surface, over cells at `xy`."""
        _, block = np.unique(
            Grid.covering(xy, np.ptp(xy, axis=0).max() / 16).index(xy), return_inverse=True
        )
        weights = np.bincount(block, areas)
        middles = np.stack([np.bincount(block, areas * v) / weights for v in xy.T], axis=1)
        variance = weights @ self._process.joint(middles)[1] @ weights
        return float(self._inflation * np.sqrt(np.maximum(variance, 0)))


def _cross_validated_error(process: GaussianProcess, radius: float) -> float:
    """Krige across discs of known bed, as across the hole: the RMS error, in its own sigmas."""
    precision, squares = inverse(process.factor), []
    centres = process.xy[:: len(process.xy) // _TRIALS + 1]
    for hidden in cdist(centres, process.xy) < radius:
        spread = np.linalg.solve(precision[np.ix_(hidden, hidden)], np.ones(hidden.sum()))
        squares.append((spread @ process.weights[hidden]) ** 2 / spread.sum())
    return float(np.sqrt(np.mean(squares)))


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
