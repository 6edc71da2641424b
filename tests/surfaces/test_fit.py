import tracemalloc

import numpy as np
import pytest
from scipy.interpolate import griddata

from leadline import LeadlineError, fit_surface
from leadline.surfaces import map_bed


def dunes(xy):
    return 0.3 * np.sin(xy[:, 0]) * np.cos(0.7 * xy[:, 1]) + 0.03 * xy[:, 0]


def survey(count, seed=0, noise=0.02):
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 10, (count, 2))
    return np.c_[xy, dunes(xy) + rng.normal(0, noise, count)]


def rms(errors):
    return np.sqrt(np.nanmean(errors**2))


PLACES = survey(1500, seed=9)[:, :2]


@pytest.mark.parametrize("count", [150, 800, 10_000])
def test_beats_linear_interpolation_with_an_honest_sigma(count):
    xyz = survey(count)
    z, sigma = fit_surface(xyz).predict(PLACES)
    linear = griddata(xyz[:, :2], xyz[:, 2], PLACES)
    assert rms((z - dunes(PLACES))[np.isfinite(linear)]) < 0.8 * rms(linear - dunes(PLACES))
    assert np.mean(np.abs(z - dunes(PLACES)) < 1.96 * sigma) > 0.88
    assert np.median(sigma) < 2 * rms(z - dunes(PLACES))


def test_real_river_bed_is_covered_on_dunes_and_on_boulders(shared_data):
    xyz = np.loadtxt(shared_data / "river-bed" / "dunes-and-boulders.xyz")
    kept, held = np.split(np.random.default_rng(0).permutation(xyz), [10_000])
    held = held[:8000]
    z, sigma = fit_surface(kept).predict(held[:, :2], noise=True)
    bank = held[:, 1] - 530190.5 > (held[:, 0] - 82126) / 2
    for zone in (bank, ~bank):
        assert 0.9 <= np.mean((np.abs(z - held[:, 2]) < 1.96 * sigma)[zone]) <= 0.98
    assert np.median(sigma[bank]) > 3 * np.median(sigma[~bank])


def test_no_seams_across_soundings_or_a_gap_where_sigma_grows():
    xyz = survey(3000)
    bed = fit_surface(xyz[np.hypot(*(xyz[:, :2] - 5).T) > 1.5])
    line = np.c_[np.linspace(1, 9, 8001), np.full(8001, 5.1)]
    z, sigma = bed.predict(line)
    assert np.abs(np.diff(z)).max() < 0.003 and np.abs(np.diff(sigma)).max() < 0.002
    assert sigma[4000] > 4 * sigma[500]
    assert abs(z[4000] - dunes(line)[4000]) < 2.5 * sigma[4000]
    assert bed.measured(line[[500, 4000]]).tolist() == [True, False]


def test_joint_draws_agree_with_sigma_and_with_the_error_of_a_mean():
    bed = fit_surface(survey(3000))
    z, sigma = bed.predict(PLACES)
    draws = bed.sample(PLACES, 300)
    assert np.median(draws.std(axis=0) / sigma) == pytest.approx(1, abs=0.05)
    assert np.abs(draws.mean(axis=0) - z).max() < sigma.max() / 2
    assert draws.mean(axis=1).std() == pytest.approx(0.02 / np.sqrt(3000), rel=0.6)


@pytest.mark.parametrize("count", [200, 2000])
def test_point_order_and_utm_offsets_change_nothing(count):
    xyz, offset = survey(count), np.array([500_000, 5_572_094.155, 0])
    expected = fit_surface(xyz).predict(PLACES)
    np.testing.assert_array_equal(fit_surface(xyz[::-1]).predict(PLACES), expected)
    moved = fit_surface(xyz + offset).predict(PLACES + offset[:2])
    np.testing.assert_allclose(moved, expected, atol=5e-4)


@pytest.mark.parametrize("count", [6, 1000])
@pytest.mark.parametrize("fault", ["repeated", "collinear", "constant", "one place"])
def test_singular_kriging_cases_give_finite_fits(fault, count):
    xyz = survey(count)
    if fault == "repeated":
        xyz = np.r_[xyz, xyz + np.array([0, 0, 0.05])]
    elif fault == "collinear":
        xyz[:, 1] = xyz[:, 0]
    elif fault == "constant":
        xyz[:, 2] = -4
    else:
        xyz[:, :2] = 3
    z, sigma = fit_surface(xyz).predict(PLACES[:50], noise=True)
    assert np.isfinite(sigma).all()
    assert xyz[:, 2].min() - 1 < z.min() and z.max() < xyz[:, 2].max() + 1


@pytest.mark.parametrize("cell", [0.05, 0.12])
def test_cells_that_share_neighbours_are_as_good_as_single_ones(monkeypatch, cell):
    monkeypatch.setattr("leadline.surfaces.local._THOROUGH", 0)
    xyz = survey(6000)
    xyz = np.r_[xyz[np.hypot(*(xyz[:, :2] - 5).T) > 1], survey(1500, seed=1) * (0.1, 0.1, 0)]
    xyz[-1500:, 2] = dunes(xyz[-1500:]) + np.random.default_rng(2).normal(0, 0.02, 1500)
    bed = fit_surface(xyz, max_gap=2)
    mapped = map_bed(bed, cell)
    xy, z, sigma = mapped.grid.centres(), mapped.elevation.ravel(), mapped.sigma.ravel()
    single, single_sigma = bed.predict(xy)
    assert 0 < np.median(abs(z - single) / sigma) < 0.4
    assert rms(z - dunes(xy)) < rms(single - dunes(xy))
    assert np.quantile(sigma / single_sigma, [0.01, 0.99]) == pytest.approx(1, abs=0.35)
    assert np.mean(abs(z - dunes(xy)) < 1.96 * sigma) > 0.92


def test_120_000_soundings_fit_in_bounded_memory():
    xyz = survey(120_000)
    tracemalloc.start()
    z, _ = fit_surface(xyz).predict(PLACES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6 and rms(z - dunes(PLACES)) < 0.005


def test_a_dense_clump_below_a_tripod_is_fitted():
    clump = np.random.default_rng(1).uniform(4.95, 5.05, (100_000, 2))
    clump = np.c_[clump, dunes(clump) + np.random.default_rng(2).normal(0, 0.02, len(clump))]
    z, _ = fit_surface(np.r_[survey(3000), clump]).predict(PLACES)
    assert rms(z - dunes(PLACES)) < 0.015


def test_too_few_soundings_are_refused():
    with pytest.raises(LeadlineError, match="has 2 soundings"):
        fit_surface(survey(2))


def test_no_relief_is_invented_between_survey_lines():
    rng = np.random.default_rng(0)
    x, y = np.reshape(np.meshgrid(np.arange(0, 120, 0.4), np.arange(0, 121, 10.0)), (2, -1))
    y += 1.5 * np.sin(x / 11 + y)
    places = rng.uniform(20, 100, (1000, 2))
    truth = [-8 + 2 * np.sin(u / 20) * np.cos(v / 25) for u, v in ((x, y), places.T)]
    z, _ = fit_surface(np.c_[x, y, truth[0] + rng.normal(0, 0.04, len(x))]).predict(places)
    assert np.sqrt(np.mean((z - truth[1]) ** 2)) < 0.04
