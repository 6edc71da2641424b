import numpy as np
import pytest

from leadline.clouds.ground import fit_ground, fit_plane


def dunes(xy):
    return 0.15 * xy[:, 0] + 0.2 * np.sin(xy[:, 0] * 1.3 + np.sin(xy[:, 1] * 0.5))


def soundings(rng, spacing, noise=0.01):
    xy = rng.uniform(0, 10, (int(100 / spacing**2), 2))
    return np.column_stack([xy, dunes(xy) + rng.normal(0, 1, len(xy)) * noise])


def misfit(bed, xy):
    return np.abs(bed.height(np.column_stack([xy, dunes(xy)])))


@pytest.mark.parametrize(("spacing", "allowed"), [(0.02, 0.01), (0.08, 0.015), (0.3, 0.05)])
def test_it_follows_dunes_at_any_spacing(spacing, allowed):
    xyz = soundings(np.random.default_rng(0), spacing)
    assert misfit(fit_ground(xyz), xyz[:, :2]).mean() < allowed


def test_it_passes_under_an_object_and_across_its_shadow():
    xyz = soundings(np.random.default_rng(1), 0.04)
    on_top = np.abs(xyz[:, :2] - 5).max(axis=1) < 0.5
    shadow = np.abs(xyz[:, :2] - (5, 6)).max(axis=1) < 0.5
    xyz[on_top, 2] += 0.25
    assert misfit(fit_ground(xyz[~shadow]), xyz[on_top | shadow, :2]).mean() < 0.05


def test_walls_fish_ghosts_and_the_water_surface_do_not_pull_it():
    rng = np.random.default_rng(2)
    xyz = soundings(rng, 0.05)
    wall = rng.uniform((9.95, 0, 1.5), (10, 10, 6), (80_000, 3))
    fish = rng.normal((3, 3, 1.5), 0.2, (3000, 3))
    ghosts = xyz[::25] - rng.uniform(0.3, 1.5, (1600, 1)) * (0, 0, 1)
    surface = xyz[::2] * (1, 1, 0) + (0, 0, 5)
    bed = fit_ground(np.vstack([xyz, wall, fish, ghosts, surface]))
    assert np.quantile(misfit(bed, xyz[:, :2]), 0.98) < 0.04


def test_its_thickness_follows_noise_that_grows_with_range():
    rng = np.random.default_rng(3)
    xyz = soundings(rng, 0.02, noise=0)
    xyz[:, 2] += rng.normal(0, 0.01 + 0.005 * xyz[:, 1])
    bed = fit_ground(xyz)
    near_and_far = bed.grid.sample(bed.thickness, np.array([[5, 2], [5, 8]]))
    assert near_and_far == pytest.approx([0.02, 0.05], rel=0.25)


def test_ransac_finds_the_bed_and_not_the_larger_wall():
    rng = np.random.default_rng(4)
    wall = rng.uniform((5, 0, -3), (5.02, 5, 2), (700, 3))
    bed = rng.uniform((0, 0, -3.01), (5, 5, -2.99), (300, 3))
    plane = fit_plane(np.vstack([wall, bed]))
    assert np.abs(bed[:, :2] @ plane[:2] + plane[2] + 3).max() < 0.2
    assert fit_plane(rng.permutation(np.vstack([wall, bed]))) == pytest.approx(plane)


def test_ransac_does_not_tilt_its_plane_to_take_in_a_low_object():
    rng = np.random.default_rng(0)
    bed = rng.uniform((-5, -5, -0.01), (5, 5, 0.01), (3000, 3))
    slab = rng.uniform((2, 0, 0.25), (3, 1, 0.3), (500, 3))
    assert fit_plane(np.vstack([bed, slab])) == pytest.approx([0, 0, 0], abs=0.002)
