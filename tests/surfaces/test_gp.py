import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

from leadline import LeadlineError
from leadline.surfaces import gp
from leadline.surfaces.gp import GaussianProcess, fit_gp
from leadline.surfaces.kernels import Kernel
from leadline.surfaces.linear import interpolate_linearly

PEERS = {
    "squared-exponential": RBF,
    "matern12": lambda length: Matern(length, nu=0.5),
    "matern32": lambda length: Matern(length, nu=1.5),
    "matern52": lambda length: Matern(length, nu=2.5),
}
RNG = np.random.default_rng(0)
XY, AT = RNG.random((70, 2)), RNG.random((30, 2))
Z = np.sin(5 * XY[:, 0]) * np.cos(4 * XY[:, 1]) + RNG.normal(0, 0.05, 70)
Z -= Z.mean()


@pytest.mark.parametrize("shape", PEERS)
def test_agrees_with_scikit_learn(shape):
    ours = GaussianProcess(XY, Z, Kernel(shape, 0.7, 0.3), 0.05)
    kernel = ConstantKernel(0.49) * PEERS[shape](0.3)
    peer = GaussianProcessRegressor(kernel, alpha=0.05**2, optimizer=None).fit(XY, Z)
    np.testing.assert_allclose(ours.predict(AT), peer.predict(AT, return_std=True), atol=1e-10)
    np.testing.assert_allclose(ours.joint(AT)[1], peer.predict(AT, return_cov=True)[1], atol=1e-10)
    assert ours.log_evidence == pytest.approx(peer.log_marginal_likelihood_value_, abs=1e-8)
    assert ours.predict(AT, noise=True)[1] == pytest.approx(np.hypot(ours.predict(AT)[1], 0.05))


@pytest.mark.parametrize("shape", ["squared-exponential", "matern32", "matern52"])
def test_finds_the_hyperparameters_that_scikit_learn_does(shape):
    ours = fit_gp(XY, Z, shape)
    peer = GaussianProcessRegressor(ConstantKernel() * PEERS[shape](0.3) + WhiteKernel(0.01))
    peer.fit(XY, Z)
    assert ours.log_evidence == pytest.approx(peer.log_marginal_likelihood_value_, abs=1e-3)
    assert ours.kernel.length == pytest.approx(peer.kernel_.k1.k2.length_scale, rel=0.02)


def test_stretch_is_a_length_for_each_axis():
    lengths = 0.3 * np.exp([0.5, -0.5])
    ours = Kernel("matern52", 1, 0.3, (0.5, 0))(XY, AT)
    np.testing.assert_allclose(ours, Matern(lengths, nu=2.5)(XY, AT), atol=1e-12)


def test_learns_the_direction_of_crests():
    z = np.sin(6 * (XY[:, 0] - XY[:, 1]))
    p, q = fit_gp(XY, z, anisotropic=True, noise=0.01).kernel.stretch
    assert np.degrees(np.arctan2(q, p)) / 2 == pytest.approx(45, abs=3)


@pytest.mark.parametrize("anchors", [2500, 20])
def test_samples_have_the_predicted_spread_and_correlation(monkeypatch, anchors):
    monkeypatch.setattr(gp, "MAX_ANCHORS", anchors)
    bed = GaussianProcess(XY[:8], Z[:8], Kernel("matern52", 0.7, 0.6), 0.05)
    at = np.vstack([AT, AT[:3]])
    draws, (height, covariance) = bed.widened(2).sample(at, 6000), bed.joint(at)
    np.testing.assert_allclose(draws.mean(axis=0), height, atol=0.05)
    np.testing.assert_allclose(draws.std(axis=0), bed.widened(2).predict(at)[1], rtol=0.05)
    assert draws.sum(axis=1).std() == pytest.approx(2 * np.sqrt(covariance.sum()), rel=0.08)


def test_shortcuts_equal_a_fresh_fit():
    kernel = Kernel("matern32", 0.7, 0.3)
    whole = GaussianProcess(XY, Z, kernel, 0.05, mean=0)
    most = GaussianProcess(XY[:-1], Z[:-1], kernel, 0.05, mean=0)
    grown = most.extended(XY[-1:], Z[-1:], np.array([0.05]))
    np.testing.assert_allclose(grown.predict(AT), whole.predict(AT), atol=1e-10)
    (height,), (sigma,) = most.predict(XY[-1], noise=True)
    assert np.array(whole.leave_one_out())[:, -1] == pytest.approx((Z[-1] - height, sigma))


@pytest.mark.parametrize("noise", [None, 0.0])
@pytest.mark.parametrize(
    ("xy", "z"),
    [
        ([(0, 0), (0, 0), (1, 0), (0, 1)], [1, 2, 1, 1]),
        ([(t, 2 * t) for t in range(9)], np.arange(9) ** 0.5),
        (XY, np.full(70, -3.0)),
        ([(2, 2)] * 3, [1, 1, 1]),
        ([(2, 2)], [1]),
    ],
    ids=["duplicate", "collinear", "constant", "one place", "one point"],
)
def test_survives_degenerate_soundings(xy, z, noise):
    bed = fit_gp(xy, z, "squared-exponential", noise=noise)
    assert np.isfinite(bed.predict(AT)).all() and np.isfinite(bed.sample(AT, 2)).all()
    assert bed.predict(xy)[0].mean() == pytest.approx(np.mean(z), abs=0.1)


def test_order_and_a_utm_offset_change_nothing():
    offset = np.array([500_000, 5_572_094])
    moved = fit_gp(XY[::-1] + offset, Z[::-1], anisotropic=True).predict(AT + offset)
    np.testing.assert_allclose(moved, fit_gp(XY, Z, anisotropic=True).predict(AT), atol=1e-4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fit_gp(XY, Z, "cubic"), "'cubic' is unknown"),
        (lambda: fit_gp(XY, Z[1:]), "one finite height"),
        (lambda: fit_gp(np.zeros((10_001, 2)), np.zeros(10_001)), "too many"),
        (lambda: fit_gp(XY, Z).predict([(0, 0, 0)]), "shape"),
        (lambda: fit_gp(XY, Z).predict([(0, np.nan)]), "NaN"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(LeadlineError, match=words):
        call()


def test_linear_interpolation_is_exact_on_a_plane_and_holds_outside():
    xyz = np.array([(0, 0, 0), (1, 0, 2), (0, 1, 3), (1, 1, 5.0)])
    assert interpolate_linearly(xyz, [(0.25, 0.5), (9, 9)]) == pytest.approx([2, 5])
    assert interpolate_linearly(xyz[:2], [(0.9, 0.1)]) == pytest.approx([2])
