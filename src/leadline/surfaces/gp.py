"""Exact Gaussian-process regression (Rasmussen and Williams, 2006), for thousands of points."""

from __future__ import annotations

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve, lapack, solve_triangular

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.surfaces.cholesky import cholesky
from leadline.surfaces.hyperparameters import Fit, Observations, Prior, fit_map
from leadline.surfaces.kernels import Covariance, Kernel
from leadline.surfaces.terms import Stationary

MAX_POINTS = 10_000  # the kernel matrix alone then takes 800 MB
BLOCK_ENTRIES = 100_000  # kernel entries made at once: temporaries stay in the cache
MAX_ANCHORS = 2_500  # positions drawn exactly; more are conditioned on these
MAX_FITTED = 600  # soundings that choose the hyperparameters; more change them little
LEAST_RELIEF = 1e-6  # metres; stands in for the spread of constant data
LEAST_LEARNT_NOISE = 1e-4  # of the heights' spread


class GaussianProcess:
    """The bed given soundings `z` at `xy`, a kernel, and the soundings' noise.

    Args:
        noise: one standard deviation in metres, for all soundings or for each.
        mean: the height far from any sounding; by default the mean of `z`.
        baseline: heights at (m, 2) positions, which are added to `z` and to all that is predicted.
    """

    def __init__(
        self,
        xy: ArrayLike,
        z: ArrayLike,
        kernel: Covariance,
        noise: ArrayLike,
        mean: float | None = None,
        baseline: Callable[[Array], Array | float] | None = None,
    ) -> None:
        self.xy, self.z = checked_soundings(xy, z)
        self.kernel, self.baseline = kernel, baseline
        self.mean = float(self.z.mean()) if mean is None else mean
        self.noise = float(np.median(np.asarray(noise)))
        self.inflation = 1.0
        self.features = kernel.embed(self.xy)
        matrix = self.prior(self.features, self.features)
        matrix[np.diag_indices_from(matrix)] += np.square(noise)
        self.factor = cholesky(matrix)
        self.weights = cho_solve((self.factor, True), self.z - self.mean, check_finite=False)

    def extended(self, xy: Array, z: Array, noise: Array) -> GaussianProcess:
        """The same process with more soundings, at a cost of n² rather than n³ for each."""
        features, _, explained = self.explain(xy)
        corner = self.prior(features, features) - explained.T @ explained + np.diag(noise**2)
        more, old = copy.copy(self), len(self.z)
        more.xy, more.z = np.vstack([self.xy, xy]), np.append(self.z, z)
        more.features = np.vstack([self.features, features])
        more.factor = np.zeros((len(more.z), len(more.z)), order="F")
        more.factor[:old, :old], more.factor[old:, :old] = self.factor, explained.T
        more.factor[old:, old:] = cholesky(corner)
        more.weights = cho_solve((more.factor, True), more.z - more.mean, check_finite=False)
        return more

    def widened(self, inflation: float) -> GaussianProcess:
        """The same heights, with the spread of `predict` and `sample` multiplied."""
        wider = copy.copy(self)
        wider.inflation = inflation
        return wider

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma of the bed or, with `noise`, of a new sounding of it."""
        at = as_positions(xy)
        height, variance = np.empty(len(at)), np.empty(len(at))
        for rows in blocks(len(at), max(512, BLOCK_ENTRIES // len(self.z))):
            features, height[rows], explained = self.explain(at[rows])
            variance[rows] = self.kernel.variance(features) - np.square(explained).sum(axis=0)
        return height, np.sqrt(self.inflation**2 * variance.clip(min=0) + noise * self.noise**2)

    def height(self, xy: ArrayLike) -> Array:
        """The height alone, which is quicker."""
        at = as_positions(xy)
        height = np.empty(len(at))
        for rows in blocks(len(at), 1024):
            height[rows] = self.prior(self.kernel.embed(at[rows]), self.features) @ self.weights
        return height + self._mean_at(at)

    def joint(self, xy: ArrayLike) -> tuple[Array, Array]:
        """Heights and their (m, m) covariance."""
        features, height, explained = self.explain(as_positions(xy))
        return height, self.prior(features, features) - explained.T @ explained

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """(count, m) joint draws of the bed.

        Past `MAX_ANCHORS` positions, what the anchors leave open is drawn independently.
        """
        at, rng = as_positions(xy), np.random.default_rng(seed)
        draws = np.empty((count, len(at)))
        if len(at) == 0:
            return draws
        anchors = at[np.sort(rng.permutation(len(at))[:MAX_ANCHORS])]
        root, pivots = _pivoted_root(self.joint(anchors)[1])
        anchor_features, _, anchor_explained = self.explain(anchors[pivots])
        normals = rng.standard_normal((count, len(pivots)))
        for rows in blocks(len(at), 1024):
            features, height, explained = self.explain(at[rows])
            shared = self.prior(anchor_features, features) - anchor_explained.T @ explained
            loads = solve_triangular(root, shared, lower=True, check_finite=False)
            left = self.kernel.variance(features) - (explained**2).sum(0) - (loads**2).sum(0)
            own = np.sqrt(left.clip(min=0)) * rng.standard_normal((count, len(height)))
            draws[:, rows] = height + self.inflation * (normals @ loads + own)
        return draws

    def explain(self, xy: Array) -> tuple[Array, Array, Array]:
        """Features, heights, and the (n, m) matrix E such that covariance = prior − EᵀE."""
        features = self.kernel.embed(xy)
        cross = self.prior(features, self.features)
        height = self._mean_at(xy) + cross @ self.weights
        return (
            features,
            height,
            solve_triangular(
                self.factor, cross.T, lower=True, overwrite_b=True, check_finite=False
            ),
        )

    def prior(self, a: Array, b: Array) -> Array:
        """The kernel between rows of features."""
        matrix = np.empty((len(a), len(b)))
        for rows in blocks(len(a), max(1, BLOCK_ENTRIES // 4 // max(1, len(b)))):
            matrix[rows] = self.kernel.between(a[rows], b)
        return matrix

    def leave_one_out(self) -> tuple[Array, Array]:
        """Each sounding less its prediction from the others, and that difference's sigma."""
        precision = np.square(lapack.dtrtri(self.factor, lower=True)[0]).sum(axis=0)
        return self.weights / precision, precision**-0.5

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the soundings."""
        misfit = (self.z - self.mean) @ self.weights + len(self.z) * np.log(2 * np.pi)
        return float(-0.5 * misfit - np.log(self.factor.diagonal()).sum())

    def _mean_at(self, xy: Array) -> Array | float:
        return self.mean + self.baseline(xy) if self.baseline else self.mean


def fit_gp(
    xy: ArrayLike,
    z: ArrayLike,
    kernel: str = "matern52",
    *,
    anisotropic: bool = False,
    noise: float | None = None,
) -> GaussianProcess:
    """Fit a stationary process, choosing its hyperparameters by marginal likelihood.

    Args:
        kernel: "squared-exponential", "matern12", "matern32" or "matern52".
        anisotropic: also learn a direction along which the bed changes more slowly.
        noise: the soundings' standard deviation in metres; learnt if not given.

    Returns:
        The process, conditioned on all the soundings.

    >>> bed = fit_gp([(0, 0), (1, 0), (0, 1), (1, 1)], [-2.0, -2.2, -2.2, -2.4])
    >>> bed.height([(0.5, 0.5)]).round(1)
    array([-2.2])
    """
    xy, z = checked_soundings(xy, z)
    shape = Kernel(kernel).shape
    order = np.lexsort((z, xy[:, 1], xy[:, 0]))
    chosen = order[np.random.default_rng(0).permutation(len(z))[:MAX_FITTED]]
    places, heights = xy[chosen] - xy[chosen].mean(axis=0), z[chosen] - z[order].mean()
    extent = float(np.ptp(places, axis=0).max()) or 1.0
    relief = max(float(heights.std()), LEAST_RELIEF)
    gain, floor = (1.0, LEAST_LEARNT_NOISE) if noise is None else (0.0, noise / relief)
    data = Observations(
        np.column_stack([places / extent, heights / relief]),
        np.full((len(chosen), 1), gain),
        np.full(len(chosen), floor),
        np.empty((len(chosen), 0)),
    )
    kind = _Anisotropic if anisotropic else _Isotropic
    starts = [
        _VaguePrior((kind(np.array([0, length, 0, 0])[: len(kind.PRIOR)], shape),), scale)
        for length in np.log([0.04, 0.12, 0.4])
        for scale in np.log([[0.03], [0.3]])
    ]
    start = max(starts, key=lambda prior: Fit(prior, data).log_posterior)
    best = fit_map(start, data, steps=50, tolerance=1e-4).prior
    amplitude, length, p, q = np.append(best.terms[0].theta, (0, 0))[:4]
    fitted = Kernel(shape, relief * np.exp(amplitude), extent * np.exp(length), (p, q))
    learnt = relief * float(best.noise(data)[0])
    return GaussianProcess(xy, z, fitted, learnt if noise is None else noise)


class _VaguePrior(Prior):
    """For heights and positions scaled to the data's own spread. It leaves all to the data."""

    SCALES_PRIOR = np.array([(-2.0, 20)])


class _Anisotropic(Stationary):
    PRIOR = np.array([(0, 20), (-1.5, 20), (0, 2), (0, 2)])


class _Isotropic(Stationary):
    PRIOR = _Anisotropic.PRIOR[:2]


def _pivoted_root(covariance: Array) -> tuple[Array, Array]:
    """The Cholesky factor over the rows that carry the covariance, and those rows."""
    largest = covariance.diagonal().max()
    if largest <= 0:
        return np.ones((1, 1)), np.zeros(1, dtype=int)
    factor, pivots, rank, _ = lapack.dpstrf(covariance, tol=1e-5 * largest, lower=True)
    return np.tril(factor[:rank, :rank]), pivots[:rank] - 1


def blocks(count: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `count` rows."""
    return [slice(start, start + size) for start in range(0, count, size)]


def as_positions(xy: ArrayLike) -> Array:
    """Check (m, 2) positions; one position may come alone."""
    at = np.atleast_2d(np.asarray(xy, dtype=float))
    if at.ndim != 2 or at.shape[1] != 2:
        raise LeadlineError(f"positions: shape is {np.shape(xy)}; give an (m, 2) array of x, y.")
    if not np.isfinite(at).all():
        raise LeadlineError("positions: some are NaN or infinite; drop those rows.")
    return at


def checked_soundings(xy: ArrayLike, z: ArrayLike) -> tuple[Array, Array]:
    """Check that there is one finite height for each position, and not too many."""
    at, heights = as_positions(xy), np.asarray(z, dtype=float)
    if heights.shape != (len(at),) or len(at) == 0 or not np.isfinite(heights).all():
        raise LeadlineError(
            f"soundings: {len(at)} positions have heights of shape {heights.shape}; "
            "give one finite height for each of one or more positions."
        )
    if len(at) > MAX_POINTS:
        raise LeadlineError(
            f"soundings: {len(at):,} are too many for an exact Gaussian process "
            f"(at most {MAX_POINTS:,}); use leadline.fit_surface."
        )
    return at, heights
