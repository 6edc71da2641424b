import numpy as np
import pytest
from scipy.stats import multivariate_normal

from leadline.scanning.disc import sunflower
from leadline.scanning.evidence import Fit, Relief, Soundings, climb
from leadline.scanning.landforms import LANDFORMS, Bank, Ring, Ripples
from leadline.scanning.relief_kernel import ReliefKernel
from leadline.scanning.search import search

XY = sunflower(70, 1.0)
X, Y = XY.T


def soundings_of(heights):
    noisy = heights + np.random.default_rng(0).normal(0, 0.002, len(XY))
    return Soundings(np.column_stack([XY, noisy]), np.tile((1.0, 0.5), (len(XY), 1)), 0 * X)


def every_landform():
    rng, plain = np.random.default_rng(1), Relief.plain()
    landforms = [kind(kind.guesses(rng, 3)[:, 0], kind.SHAPE) for kind in LANDFORMS]
    relief = Relief((*plain.terms, *landforms), plain.spreads)
    return Fit(relief, soundings_of(0.05 * np.sin(3 * X + Y)))


def test_the_gradient_matches_finite_differences():
    fit = every_landform()
    steps = 1e-5 * np.diag(fit.relief.prior[1])
    rises = [
        Fit(fit.relief.moved(step), fit.soundings).log_posterior
        - Fit(fit.relief.moved(-step), fit.soundings).log_posterior
        for step in steps
    ]
    np.testing.assert_allclose(fit.derivatives[0], np.array(rises) / 2e-5, rtol=2e-3, atol=2e-3)


def test_the_likelihood_is_a_normal_density():
    fit = every_landform()
    density = multivariate_normal(cov=fit.factor @ fit.factor.T).logpdf(fit.heights)
    mean, spread = fit.relief.prior
    prior = -0.5 * np.sum(((fit.relief.theta - mean) / spread) ** 2)
    assert fit.log_posterior == pytest.approx(density + prior + 35 * np.log(2 * np.pi))


def test_the_kernel_is_a_covariance():
    kernel = ReliefKernel(every_landform(), radius=3.0, footprint=0.2)
    features = kernel.embed(sunflower(90, 4.0))
    matrix = kernel.between(features, features)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    np.testing.assert_allclose(matrix.diagonal(), kernel.variance(features))


@pytest.mark.parametrize(
    ("heights", "kinds"),
    [
        (-0.5 * (0.5 - np.hypot(X - 0.3, Y + 0.1)).clip(min=0), [Ring]),
        (0.1 * np.tanh((X - 0.2 - 0.3 * Y**2) / 0.12), [Bank]),
        (0.06 * np.sin(9 * (X + 0.5 * Y + 0.1 * Y**2)), [Ripples]),
        (0.1 * X, []),
    ],
)
def test_the_search_finds_the_landform_that_is_there(heights, kinds):
    fit = search(climb(Relief.plain(), soundings_of(heights), 20), np.random.default_rng(0))
    assert [type(landform) for landform in fit.relief.landforms] == kinds
