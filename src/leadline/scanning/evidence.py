"""Fitting a sum of kernel terms to soundings, and how well it explains them.

Lengths and heights are in disc radii.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.scanning.landforms import Landform, Swell, Term, Texture
from leadline.surfaces.gp import cholesky, inverse
from leadline.surfaces.kernels import CORRELATIONS

LEVEL_SPREAD = 0.3  # of the bed's mean level about the soundings' median
LEAST_NOISE = 1e-5  # keeps the matrix well conditioned when ranges are exact
# Log standard deviations of the overall slope, of a range, and of an aim in radians.
SPREADS_PRIOR = np.array([(-6, 3), (-6.5, 1.5), (-9, 2)])
CONVERGED = 0.3  # a step that gains less log probability than this is the last


@dataclass(frozen=True)
class Soundings:
    """Points on the bed, with what makes each uncertain in height.

    Attributes:
        gains: (n, 2) height error for a unit error of range, and for a radian of aim.
        blur: the standard deviation that comes from not knowing where in the beam it lay.
    """

    xyz: Array
    gains: Array
    blur: Array

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, rows: Array | slice) -> Soundings:
        return Soundings(self.xyz[rows], self.gains[rows], self.blur[rows])


@dataclass(frozen=True, eq=False)
class Relief:
    """A prior for the bed: a plane, swell, texture and any landforms, seen through noise."""

    terms: tuple[Term, ...]
    spreads: Array

    @classmethod
    def plain(cls) -> Relief:
        """Where a fit starts."""
        swell = Swell(Swell.PRIOR[:, 0], "squared-exponential").scaled(10)
        texture = Texture(Texture.PRIOR[:, 0], "matern32").scaled(10)
        return cls((swell, texture), SPREADS_PRIOR[:, 0] + (3, 0, 0))

    @property
    def landforms(self) -> list[Landform]:
        return [term for term in self.terms if isinstance(term, Landform)]

    @cached_property
    def theta(self) -> Array:
        return np.concatenate([self.spreads, *(term.theta for term in self.terms)])

    @cached_property
    def prior(self) -> Array:
        """The means, and the standard deviations, of `theta`."""
        return np.concatenate([SPREADS_PRIOR, *(term.PRIOR for term in self.terms)]).T

    def moved(self, step: Array) -> Relief:
        edges = np.cumsum([len(self.spreads), *(len(term.theta) for term in self.terms)])
        spreads, *thetas = np.split(self.theta + step, edges[:-1])
        terms = (replace(term, theta=theta) for term, theta in zip(self.terms, thetas, strict=True))
        return Relief(tuple(terms), spreads)

    def noise(self, soundings: Soundings) -> Array:
        """The standard deviation of each sounding's height."""
        learnt = soundings.gains**2 @ np.exp(2 * self.spreads[1:])
        return np.sqrt(learnt + soundings.blur**2 + LEAST_NOISE**2)

    def plane(self, xy: Array) -> Array:
        """(n, 3) features whose products are the covariance of the plane."""
        return np.column_stack([np.full(len(xy), LEVEL_SPREAD), np.exp(self.spreads[0]) * xy])


def term_covariance(shape: str, a: Array, b: Array) -> tuple[Array, Array]:
    """A term's covariance between two sets of warped positions, and its decay."""
    value, decay = CORRELATIONS[shape](cdist(a[:, :3], b[:, :3], "sqeuclidean"))
    amplitudes = np.exp(a[:, 3:]) * np.exp(b[:, 3])
    return value * amplitudes, decay * amplitudes


class Fit:
    """A relief conditioned on soundings.

    Attributes:
        log_posterior: the log marginal likelihood plus the parameters' log prior, less constants.
    """

    def __init__(self, relief: Relief, soundings: Soundings) -> None:
        self.relief, self.soundings, self.xy = relief, soundings, soundings.xyz[:, :2]
        self.level = float(np.median(soundings.xyz[:, 2]))
        self.heights = soundings.xyz[:, 2] - self.level
        self.warps = [term.embed(self.xy) for term in relief.terms]
        self.parts = [
            term_covariance(term.shape, warp, warp)
            for term, warp in zip(relief.terms, self.warps, strict=True)
        ]
        plane = relief.plane(self.xy)
        matrix = plane @ plane.T
        for covariance, _ in self.parts:
            matrix += covariance
        matrix.flat[:: len(matrix) + 1] += relief.noise(soundings) ** 2
        self.factor = cholesky(matrix)
        self.weights = cho_solve((self.factor, True), self.heights, check_finite=False)
        self._unusual = (relief.theta - relief.prior[0]) / relief.prior[1]
        misfit = self.heights @ self.weights + self._unusual @ self._unusual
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
        pieces = [self._by_spreads(slack)]
        pieces += [self._by_term(index, slack) for index in range(len(self.parts))]
        scale = self.relief.prior[1]
        gradient = np.concatenate([piece[0] for piece in pieces]) * scale - self._unusual
        shifts = np.hstack([piece[1] for piece in pieces]) * scale
        return gradient, 0.5 * shifts.T @ precision @ shifts + np.eye(len(scale))

    def _by_spreads(self, slack: Array) -> tuple[Array, Array]:
        slope = self.relief.plane(self.xy)[:, 1:]
        noises = self.soundings.gains**2 * np.exp(2 * self.relief.spreads[1:])
        gradient = np.append(np.vdot(slope, slack @ slope), slack.diagonal() @ noises)
        shifts = [slope @ (self.weights @ slope), noises * self.weights[:, None]]
        return gradient, 2 * np.column_stack(shifts)

    def _by_term(self, index: int, slack: Array) -> tuple[Array, Array]:
        term, (covariance, decay) = self.relief.terms[index], self.parts[index]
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


def climb(relief: Relief, soundings: Soundings, steps: int, rival: float = -np.inf) -> Fit:
    """Raise the log posterior by damped Newton steps; give up once `rival` is out of reach."""
    fit = Fit(relief, soundings)
    for taken in range(steps):
        gradient, curvature = fit.derivatives
        scale = fit.relief.prior[1]
        # This damping holds each step to about one prior deviation, and fades at the summit.
        damping = np.abs(gradient) * np.maximum(scale, 1)
        step = scale * np.linalg.solve(curvature + np.diag(damping), gradient)
        step /= max(1, np.abs(step).max() / 1.5)
        trials = (Fit(fit.relief.moved(share * step), soundings) for share in (1, 0.4, 0.1))
        better = next((trial for trial in trials if trial.log_posterior > fit.log_posterior), None)
        if better is None:
            break
        gain, fit = better.log_posterior - fit.log_posterior, better
        hopeless = taken >= 3 and fit.log_evidence + 2 * gain * (steps - taken) < rival
        if gain < CONVERGED or hopeless:
            break
    return fit
