"""Large solids, from the soundings to the list and the grid."""

import numpy as np
import pytest
import rasterio

import leadline
from leadline.core.targets import MAY_BE_NOISE, PointClass
from leadline.surfaces import map_bed


def berth(spacing):
    """A wreck with a deckhouse and a tire on deck, a container and a pile stub; tops only."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, (26, 16), (int(416 / spacing**2), 2)).T
    hull = (abs(x - 10) < 7.5) & (abs(y - 5) < 2.5 * np.sqrt(1 - ((x - 10) / 7.5).clip(0, 1) ** 2))
    tread = (np.hypot(x - 11, y - 5) / 1.1 - 0.38) / 0.12
    rise = 2 * hull + 2.3 * ((abs(x - 6) < 1.5) & (abs(y - 5) < 1.2))
    rise += 0.15 * (abs(tread) < 1) * (1 + np.sqrt(abs(1 - tread**2)))
    rise += 2.6 * ((abs(x - 8) < 3) & (abs(y - 12) < 1.2)) + 2.5 * (np.hypot(x - 21, y - 11) < 0.6)
    return np.c_[x, y, -12 + 0.03 * x + rise + rng.normal(0, 0.01, len(x))].round(3), rise


@pytest.mark.parametrize("spacing", [0.06, 0.3])
def test_each_solid_is_one_row_whose_least_depth_is_a_sounding(spacing):
    xyz, rise = berth(spacing)
    targets = leadline.detect(xyz)
    assert [t.label for t in targets] == ["obstruction"] * 3 + ["tire"] * (spacing < 0.1)
    container, stub, wreck = targets[:3]
    assert (wreck.length, wreck.width) == pytest.approx((14.5, 5), abs=0.8)
    assert (container.height, stub.height) == pytest.approx((2.6, 2.5), abs=0.15)
    assert (wreck.top_x, wreck.top_y, wreck.z_top) == pytest.approx(xyz[xyz[:, 2].argmax()])
    assert container.z_top == pytest.approx(xyz[rise == 2.6, 2].max())
    assert min(target.score for target in targets) > 0.8


def test_a_tire_at_the_foot_of_a_quay_is_not_taken_for_part_of_it():
    x, y, z = np.random.default_rng(0).uniform(0, (14, 8, 0.02), (50_000, 3)).T
    tread = (np.hypot(x - 9.45, y - 4) / 1.1 - 0.38) / 0.12
    z += np.where(x > 10, 3.5, 0.15 * (abs(tread) < 1) * (1 + np.sqrt(abs(1 - tread**2))))
    assert [t.label for t in leadline.detect(np.c_[x, y, z - 9])] == ["obstruction", "tire"]


@pytest.mark.parametrize("spacing", [0.1, 0.3])
def test_a_grid_never_shows_more_water_than_there_is(spacing):
    xyz, rise = berth(spacing)
    grid, bare = (map_bed(leadline.fit_surface(xyz, bare=bare)) for bare in (False, True))
    cell = grid.grid.index(xyz)
    assert (grid.elevation.ravel()[cell] > xyz[:, 2] - 0.05).all()
    assert np.nanmin(grid.elevation) > xyz[:, 2].min() - 0.02
    for each in (grid, bare):
        assert (each.shoalest.ravel()[each.grid.index(xyz)] >= xyz[:, 2]).all()
    assert np.abs(bare.elevation.ravel()[bare.grid.index(xyz)] - xyz[:, 2] + rise).max() < 0.1


def test_a_wall_is_in_the_shoalest_band_and_leaves_no_depth():
    rng = np.random.default_rng(0)
    bed = rng.uniform((0, 0, -9), (10, 10, -8.98), (10_000, 3))
    wall = rng.uniform((0, 10.05, -9), (10, 10.08, -4), (20_000, 3))
    grid = map_bed(leadline.fit_surface(np.r_[bed, wall]), cell=0.25)
    assert grid.shoalest[-1].min() > -4.1 and np.isnan(grid.elevation[-1]).all()
    assert np.nanmax(grid.elevation) < -8.9
    assert float(grid.to_xarray().shoalest.max()) == wall[:, 2].max()


def test_a_shoal_string_is_listed_as_doubtful_and_widens_sigma():
    x, y = np.reshape(np.meshgrid(np.arange(0, 30, 0.23), np.arange(0, 30, 0.7)), (2, -1))
    string = (abs(y - 14) < 0.1) & (abs(x - 15) < 2)
    xyz = np.c_[x, y, -12 + 5 * string + np.random.default_rng(0).normal(0, 0.02, len(x))]
    found = leadline.examine(xyz)
    (target,) = found.targets
    assert (target.label, target.remark, target.points) == ("unknown", MAY_BE_NOISE, string.sum())
    assert (found.classes[string] == PointClass.HIGH_NOISE).all() and target.score < 0.5
    bed = leadline.fit_surface(xyz)
    assert "could be solid" in bed.notes[-1]
    grid = map_bed(bed)
    assert np.nanmax(grid.elevation) < -11.9 and np.nanmax(grid.sigma) > 2.4


def test_coverage_names_a_cube_that_is_really_found(tmp_path):
    rng = np.random.default_rng(0)
    xyz = rng.uniform((0, 0, -9), (60, 60, -8.95), (40_000, 3))
    leadline.deliver(leadline.examine(xyz), tmp_path, report=False)
    with rasterio.open(tmp_path / "coverage.tif") as file:
        side = float(np.median(file.read(3)))
    assert 0.7 < side < 1.2
    on = (np.abs(xyz[:, :2] % 10 - 5) < side / 2).all(axis=1)
    xyz[on, 2] += side
    assert len(leadline.detect(xyz)) >= 35
