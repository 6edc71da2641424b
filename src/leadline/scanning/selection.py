"""Bayesian model selection: which holes and mounds a bed has, by their evidence."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from leadline.core.arrays import Array, Rng
from leadline.scanning.bedterms import HoleOrMound
from leadline.scanning.disc import sunflower
from leadline.scanning.prior import BedPrior
from leadline.surfaces.cholesky import cholesky
from leadline.surfaces.hyperparameters import Fit, Observations, fit_map
from leadline.surfaces.kernels import Kernel
from leadline.surfaces.terms import Term

MAX_LANDFORMS = 5
SOUNDINGS_A_LANDFORM = 14
GUESSES = 400
STEPS = 20
ROUNDS = 3
MARGIN = 2.0  # log evidence that each landform must earn beyond its parameters' cost
ROUGHNESSES = ("matern12", "matern32")
PROFILES = ("matern32", "matern52", "squared-exponential")


def select_landforms(fit: Fit[BedPrior], rng: Rng) -> Fit[BedPrior]:
    """Add, drop and replace landforms for as long as that explains the soundings better."""
    for _ in range(ROUNDS):
        best = fit
        for prior in _neighbours(fit, rng):
            rival = penalised_evidence(best) + MARGIN * len(prior.landforms)
            best = max(best, fit_map(prior, fit.data, STEPS, rival), key=penalised_evidence)
        settled = penalised_evidence(best) < penalised_evidence(fit) + 2 * MARGIN
        fit = best
        if settled:
            break
    return fit


def penalised_evidence(fit: Fit[BedPrior]) -> float:
    """What fits to the same soundings are ranked by."""
    return fit.log_evidence - MARGIN * len(fit.prior.landforms)


def _neighbours(fit: Fit[BedPrior], rng: Rng) -> Iterator[BedPrior]:
    """Priors that differ from the fit's in one way that Newton's method cannot reach."""
    prior, count = fit.prior, len(fit.prior.landforms)
    smooth, rough, *rest = prior.terms
    yield replace(prior, terms=(smooth, _reshaped(rough, ROUGHNESSES, rng), *rest))
    yield replace(prior, terms=(*_other_background(fit, rng), *rest))
    if count < min(MAX_LANDFORMS, len(fit.data) // SOUNDINGS_A_LANDFORM):
        yield _with_one_more(fit, rest, rng)
    if count:
        chosen = prior.landforms[rng.integers(count)]
        others = [term for term in rest if term is not chosen]
        yield replace(prior, terms=(*_other_background(fit, rng), *others))
        yield _with_one_more(fit, others, rng)
        yield replace(prior, terms=(smooth, rough, *others, _reshaped(chosen, PROFILES, rng)))


def _reshaped(term: Term, shapes: tuple[str, ...], rng: Rng) -> Term:
    return replace(term, shape=str(rng.choice([shape for shape in shapes if shape != term.shape])))


def _other_background(fit: Fit[BedPrior], rng: Rng) -> tuple[Term, Term]:
    """The smooth and rough terms with their roles swapped. No step revives a term that died."""
    smooth, rough = fit.prior.terms[:2]
    heights = [np.std(covariance @ fit.weights) + 1e-5 for covariance, _ in fit.parts[:2]]
    loud, quiet = np.log(np.hypot(*heights) * np.array([1.0, 0.02]))
    if heights[0] > 3 * heights[1] and rng.random() < 0.5:
        loud, quiet = quiet, loud
    return (
        replace(smooth, theta=np.array([loud, rng.uniform(-1.3, -0.5), 0, 0])),
        replace(rough, theta=np.append(quiet, rough.PRIOR[1:, 0])),
    )


def _with_one_more(fit: Fit[BedPrior], kept: list[Term], rng: Rng) -> BedPrior:
    """`kept`, and the landform that best matches what `kept` leaves unexplained."""
    left = fit.heights.copy()
    for term, (covariance, _) in zip(fit.prior.terms, fit.parts, strict=True):
        if term in kept:
            left -= covariance @ fit.weights
    whiten = _whitener(fit.data)
    landform, (smooth, rough, *_) = _best_match(fit.xy, whiten, whiten @ left, rng), fit.prior.terms
    return replace(fit.prior, terms=(smooth.scaled(0.5), rough.scaled(0.5), *kept, landform))


def _whitener(soundings: Observations) -> Array:
    """Makes an ordinary bed look like white noise, so that matching it is least squares."""
    xy = soundings.xyz[:, :2]
    matrix = Kernel("matern32", length=0.4)(xy, xy) + 10 * (1 + xy @ xy.T) + 0.02 * np.eye(len(xy))
    return solve_triangular(cholesky(matrix), np.eye(len(xy)), lower=True)


def _best_match(xy: Array, whiten: Array, target: Array, rng: Rng) -> Term:
    """The guess whose templates explain most of `target`."""
    thetas = np.repeat(HoleOrMound.PRIOR[:, :1], GUESSES, axis=1)
    thetas[1:3] = sunflower(GUESSES, 1.0, rng.uniform(0, 7)).T
    thetas[0], thetas[7], thetas[10] = 0, rng.uniform(-2.6, -0.7, GUESSES), 2
    explained, heights = _match(thetas, xy, whiten, target)
    leaders = thetas[:, np.argsort(-explained)[:6]]
    nearby = np.repeat(leaders, 25, axis=1)
    nearby += 0.1 * thetas.std(axis=1)[:, None] * rng.standard_normal(nearby.shape)
    thetas = np.hstack([leaders, nearby])
    explained, heights = _match(thetas, xy, whiten, target)
    best = int(np.argmax(explained))
    return HoleOrMound(thetas[:, best], "matern52").scaled(heights[best] + 1e-6)


def _match(thetas: Array, xy: Array, whiten: Array, target: Array) -> tuple[Array, Array]:
    """For each guess, the sum of squares that its templates explain, and their greatest height."""
    across, _, _, log_amplitude = HoleOrMound(thetas, "matern52").warp(thetas[..., None], *xy.T)
    templates = np.exp(log_amplitude)[:, None] * np.stack([np.ones_like(across), across], axis=1)
    white = (templates.reshape(-1, len(xy)) @ whiten.T).reshape(templates.shape)
    overlap = white @ target
    gram = white @ white.transpose(0, 2, 1) + 0.1 * np.eye(2)
    amounts = np.linalg.solve(gram, overlap[..., None])[..., 0]
    heights = np.abs(np.einsum("gk,gkn->gn", amounts, templates)).max(axis=1)
    return (amounts * overlap).sum(axis=1), heights
