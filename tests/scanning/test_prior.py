import numpy as np
import pytest
from scipy.stats import multivariate_normal

from leadline.change import Pile
from leadline.scanning.bed_kernel import BedKernel
from leadline.scanning.bedterms import HoleOrMound
from leadline.scanning.disc import sunflower
from leadline.scanning.prior import BedPrior
from leadline.scanning.scansurface import earlier_map
from leadline.scanning.selection import select_landforms
from leadline.scanning.setup import Setup
from leadline.surfaces import fit_gp
from leadline.surfaces.hyperparameters import Fit, Observations, fit_map

XY = sunflower(70, 1.0)
X, Y = XY.T


def soundings_of(heights):
    noisy = heights + np.random.default_rng(0).normal(0, 0.002, len(XY))
    gains, shared = np.tile((1.0, 0.5), (len(XY), 1)), 0.01 * XY**2
    return Observations(np.column_stack([XY, noisy]), gains, 0 * X, shared)


def every_term():
    earlier = earlier_map(fit_gp(XY[::4], 0.1 * np.sin(5 * X[::4]) - 1), 1.0)
    plain = BedPrior.initial(Setup(1.0, piles=(Pile.round(0.5, 0.1, 0.2),), earlier=earlier))
    hole = HoleOrMound(HoleOrMound.PRIOR @ (1, 0.2), "matern52")
    return Fit(BedPrior((*plain.terms, hole), plain.scales), soundings_of(0.05 * np.sin(3 * X + Y)))


def test_the_gradient_matches_finite_differences():
    fit = every_term()
    steps = 1e-5 * np.diag(fit.prior.hyperprior[1])
    rises = [
        Fit(fit.prior.moved(step), fit.data).log_posterior
        - Fit(fit.prior.moved(-step), fit.data).log_posterior
        for step in steps
    ]
    np.testing.assert_allclose(fit.derivatives[0], np.array(rises) / 2e-5, rtol=2e-3, atol=2e-3)


def test_the_likelihood_is_a_normal_density():
    fit = every_term()
    density = multivariate_normal(cov=fit.factor @ fit.factor.T).logpdf(fit.heights)
    mean, spread = fit.prior.hyperprior
    prior = -0.5 * np.sum(((fit.prior.theta - mean) / spread) ** 2)
    assert fit.log_posterior == pytest.approx(density + prior + 35 * np.log(2 * np.pi))


def test_the_kernel_is_a_covariance():
    kernel = BedKernel(every_term(), radius=3.0, footprint=0.2)
    features = kernel.embed(sunflower(90, 4.0))
    matrix = kernel.between(features, features)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    np.testing.assert_allclose(matrix.diagonal(), kernel.variance(features))


@pytest.mark.parametrize(
    ("heights", "kinds"),
    [
        (-0.5 * (0.5 - np.hypot(X - 0.3, Y + 0.1)).clip(min=0), [HoleOrMound]),
        (0.1 * np.exp(-((X + 0.4) ** 2 + Y**2) / 0.06), [HoleOrMound]),
        (0.1 * X, []),
    ],
)
def test_the_search_finds_the_landform_that_is_there(heights, kinds):
    fit = select_landforms(
        fit_map(BedPrior.initial(Setup(1.0)), soundings_of(heights), 20), np.random.default_rng(0)
    )
    assert [type(landform) for landform in fit.prior.landforms] == kinds
