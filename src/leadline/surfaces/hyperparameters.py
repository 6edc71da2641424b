"""Fitting a Gaussian process's hyperparameters: the mode of their posterior, by Newton's method.

Heights and positions should be scaled to be of order one.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np
from scipy.linalg import cho_solve

from leadline.core.arrays import Array
from leadline.surfaces.cholesky import cholesky, inverse
from leadline.surfaces.terms import Term, term_covariance

LEAST_NOISE = 1e-5  # keeps the matrix well conditioned when soundings are exact


@dataclass(frozen=True)
class Observations:
    """Points on the bed, with what makes each uncertain in height.

    Attributes:
        gains: (n, k) height error for a unit of each source of noise whose size is to be learnt.
        known_noise: the standard deviation from all other sources.
        shared: (n, j) height error for a unit of each error that all of them share.
    """

    xyz: Array
    gains: Array
    known_noise: Array
    shared: Array

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, rows: Array | slice) -> Observations:
        return Observations(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Prior:
    """A Gaussian process as a sum of terms, seen through noise. A subclass may add a trend.

    Attributes:
        scales: log standard deviations: of the trend's slope if it has one, then of each noise.
    """

    terms: tuple[Term, ...]
    scales: Array

    SCALES_PRIOR: ClassVar[Array]
    """The mean and standard deviation of each of the `scales`."""

    @cached_property
    def theta(self) -> Array:
        """All the hyperparameters."""
        return np.concatenate([self.scales, *(term.theta for term in self.terms)])

    @cached_property
    def hyperprior(self) -> Array:
        """The means, and the standard deviations, of `theta`."""
        return np.concatenate([self.SCALES_PRIOR, *(term.PRIOR for term in self.terms)]).T

    def moved(self, step: Array) -> Self:
        edges = np.cumsum([len(self.scales), *(len(term.theta) for term in self.terms)])
        scales, *thetas = np.split(self.theta + step, edges[:-1])
        terms = (replace(term, theta=theta) for term, theta in zip(self.terms, thetas, strict=True))
        return replace(self, terms=tuple(terms), scales=scales)

    def noise_variances(self, data: Observations) -> Array:
        """For a unit gain, of each source of noise."""
        return np.exp(2 * self.scales[-data.gains.shape[1] :])

    def noise(self, data: Observations) -> Array:
        """The standard deviation of each observed height."""
        learnt = data.gains**2 @ self.noise_variances(data)
        return np.sqrt(learnt + data.known_noise**2 + LEAST_NOISE**2)

    def mean(self, heights: Array) -> float:
        return 0.0

    def trend(self, xy: Array) -> Array:
        """Features whose products are the trend's covariance: its level's, then its slope's."""
        return np.empty((len(xy), 0))


PriorT = TypeVar("PriorT", bound=Prior)


class Fit(Generic[PriorT]):
    """A prior conditioned on observations.

    Attributes:
        log_posterior: the log marginal likelihood plus the parameters' log prior, less constants.
    """

    def __init__(self, prior: PriorT, data: Observations) -> None:
        self.prior, self.data, self.xy = prior, data, data.xyz[:, :2]
        self.level = prior.mean(data.xyz[:, 2])
        self.heights = data.xyz[:, 2] - self.level
        self.warps = [term.embed(self.xy) for term in prior.terms]
        self.parts = [
            term_covariance(term.shape, warp, warp)
            for term, warp in zip(prior.terms, self.warps, strict=True)
        ]
        self.trend = prior.trend(self.xy)
        linear = np.hstack([self.trend, data.shared])
        matrix = linear @ linear.T
        for covariance, _ in self.parts:
            matrix += covariance
        matrix.flat[:: len(matrix) + 1] += prior.noise(data) ** 2
        self.factor = cholesky(matrix)
        self.weights = cho_solve((self.factor, True), self.heights, check_finite=False)
        self._z_scores = (prior.theta - prior.hyperprior[0]) / prior.hyperprior[1]
        misfit = self.heights @ self.weights + self._z_scores @ self._z_scores
        self.log_posterior = float(-0.5 * misfit - np.log(self.factor.diagonal()).sum())

    @cached_property
    def log_evidence(self) -> float:
        """With the parameters integrated out by Laplace's method, which charges for each."""
        return self.log_posterior - 0.5 * float(np.linalg.slogdet(self.derivatives[1])[1])

    @cached_property
    def derivatives(self) -> tuple[Array, Array]:
        """The gradient and curvature of `log_posterior`, in prior standard deviations.

        The curvature is the average information matrix, which needs only the products of each
        of the kernel's derivatives with the weights.
        """
        precision = inverse(self.factor)
        slack = np.outer(self.weights, self.weights) - precision
        pieces = [self._by_slope(slack)] if self.trend.size else []
        pieces += [self._by_noise(slack)]
        pieces += [self._by_term(index, slack) for index in range(len(self.parts))]
        scale = self.prior.hyperprior[1]
        gradient = np.concatenate([piece[0] for piece in pieces]) * scale - self._z_scores
        shifts = np.hstack([piece[1] for piece in pieces]) * scale
        return gradient, 0.5 * shifts.T @ precision @ shifts + np.eye(len(scale))

    def _by_slope(self, slack: Array) -> tuple[Array, Array]:
        slope = self.trend[:, 1:]
        shift = slope @ (self.weights @ slope)
        return np.array([np.vdot(slope, slack @ slope)]), 2 * shift[:, None]

    def _by_noise(self, slack: Array) -> tuple[Array, Array]:
        noises = self.data.gains**2 * self.prior.noise_variances(self.data)
        return slack.diagonal() @ noises, 2 * noises * self.weights[:, None]

    def _by_term(self, index: int, slack: Array) -> tuple[Array, Array]:
        term, (covariance, decay) = self.prior.terms[index], self.parts[index]
        place, weights = self.warps[index][:, :3], self.weights[:, None]
        jacobian = term.jacobian(self.xy)
        moves, swells = jacobian[:3], jacobian[3]
        pull = slack * decay
        by_place = pull @ place - pull.sum(axis=1)[:, None] * place
        gradient = np.einsum("ik,ik->i", slack, covariance) @ swells
        gradient += np.einsum("id,dip->p", by_place, moves)
        shifts = own_shifts(jacobian, place, covariance, decay, place, self.weights)
        shifts += covariance @ (weights * swells)
        shifts += np.einsum("id,dip->ip", place, decay @ (weights * moves))
        shifts -= decay @ (weights * np.einsum("id,dip->ip", place, moves))
        # Average information halves the curvature of parameters that act as a mean's would.
        shifts[:, term.GEOMETRY] *= np.sqrt(2)
        return gradient, shifts


def own_shifts(
    jacobian: Array, place: Array, covariance: Array, decay: Array, anchors: Array, weights: Array
) -> Array:
    """(n, parameters): how a term's fitted height changes as the warp slides beneath it."""
    slope = decay @ (weights[:, None] * anchors) - (decay @ weights)[:, None] * place
    height = covariance @ weights
    return np.einsum("id,dip->ip", slope, jacobian[:3]) + height[:, None] * jacobian[3]


def fit_map(
    prior: PriorT, data: Observations, steps: int, rival: float = -np.inf, tolerance: float = 0.3
) -> Fit[PriorT]:
    """Raise the log posterior by damped Newton steps, until one gains less than `tolerance`.

    It gives up once the log evidence of a `rival` is out of reach.
    """
    fit = Fit(prior, data)
    for taken in range(steps):
        gradient, curvature = fit.derivatives
        scale = fit.prior.hyperprior[1]
        # This damping holds each step to about one prior deviation, and fades at the mode.
        damping = np.abs(gradient) * np.maximum(scale, 1)
        step = scale * np.linalg.solve(curvature + np.diag(damping), gradient)
        step /= max(1, np.abs(step).max() / 1.5)
        trials = (Fit(fit.prior.moved(share * step), data) for share in (1, 0.4, 0.1))
        better = next((trial for trial in trials if trial.log_posterior > fit.log_posterior), None)
        if better is None:
            break
        gain, fit = better.log_posterior - fit.log_posterior, better
        hopeless = taken >= 3 and fit.log_evidence + 2 * gain * (steps - taken) < rival
        if gain < tolerance or hopeless:
            break
    return fit
