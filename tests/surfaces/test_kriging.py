import numpy as np
import pytest
from scipy.spatial.distance import cdist

from leadline.surfaces.errorfield import correlated_normals
from leadline.surfaces.kriging import Variogram, solve
from leadline.surfaces.zorder import ZOrder


@pytest.mark.parametrize("variogram", [Variogram(), Variogram(1.0, 0.2, 0.7, 0.3, -0.2)])
@pytest.mark.parametrize("beside", [0, 3])
def test_batched_solution_matches_the_textbook_kriging_system(variogram, beside):
    rng = np.random.default_rng(0)
    x, y, z = rng.normal(size=(3, 12 + beside, 5))
    noise = rng.uniform(0.05, 0.3, (12, 5))
    fit = solve(variogram.covariance(x, y, beside), noise, z[:12])
    for case in range(5):
        xy, places = np.split(np.c_[variogram.warp(x[:, case], y[:, case])], [12])
        system = np.pad(variogram(cdist(xy, xy, "sqeuclidean")), (0, 1), constant_values=1)
        system -= np.diag([*noise[:, case], 1])
        for number, place in enumerate([(0, 0), *places]):
            target = np.r_[variogram(((xy - place) ** 2).sum(axis=1)), 1]
            weights = np.linalg.solve(system, target)
            assert fit.height[number, case] == pytest.approx(weights[:-1] @ z[:12, case], abs=2e-3)
            assert fit.variance[number, case] == pytest.approx(weights @ target, rel=2e-3)


def test_error_field_has_unit_variance_and_the_length_asked_for():
    draws = correlated_normals(np.array([[0.3, 0.3], [0.4, 0.3], [9, 9]]), np.full(3, 1.4), 4000, 0)
    assert draws.std(axis=0) == pytest.approx(1, abs=0.05)
    _, near, far = np.corrcoef(draws.T)[0]
    assert near > 0.9 and abs(far) < 0.06


def test_spacing_follows_the_area_that_soundings_stand_for():
    rng = np.random.default_rng(0)
    scattered = rng.uniform(0, 10, (10_000, 3))
    stacked = np.r_[scattered, np.c_[np.full((5000, 2), 5.0), rng.random(5000)]]
    lines = np.c_[np.round(scattered[:, 0]), scattered[:, 1:]]
    assert ZOrder.of(scattered).spacing() == pytest.approx(0.1, rel=0.15)
    assert ZOrder.of(stacked).spacing() == pytest.approx(0.1, rel=0.15)
    assert 0.3 < ZOrder.of(lines).spacing() < 1
