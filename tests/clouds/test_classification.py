from dataclasses import replace

import numpy as np
import pytest

import leadline
from leadline.clouds import classification, classify
from leadline.core.targets import PointClass


def bed_of(xyz):
    return xyz[classify(xyz).classes == PointClass.BED]


def sloping_bed(rng, count=8000):
    xy = rng.uniform(-5, 5, (count, 2))
    return np.c_[xy, 0.05 * xy[:, 0] + rng.normal(0, 0.01, count)]


def above_bed(xyz):
    return xyz[:, 2] - 0.05 * xyz[:, 0]


@pytest.mark.parametrize("scale", [0.05, 1, 40])
@pytest.mark.parametrize("clutter", ["fliers", "pile", "cap", "wall", "deck"])
def test_what_is_not_bed_is_set_aside_at_any_scale(clutter, scale):
    rng = np.random.default_rng(0)
    bed, (u, v, w) = sloping_bed(rng), rng.random((3, 1500))
    if clutter == "fliers":
        bed[:200, 2] += rng.choice([-1, 1], 200) * rng.uniform(0.3, 3, 200)
    elif clutter == "cap":
        bed[np.hypot(bed[:, 0], bed[:, 1]) < 0.6, 2] = 3
    elif clutter == "pile":
        bed = bed[np.hypot(bed[:, 0], bed[:, 1]) > 0.5]
        bed = np.r_[bed, np.c_[0.5 * np.cos(7 * u), 0.5 * np.sin(7 * u), 3 * v]]
    elif clutter == "wall":
        bed = np.r_[bed, np.c_[0.01 * w, 10 * u - 5, 2 * v]]
    else:
        bed = np.r_[bed, np.c_[2 * u, 2 * v, 4 + 0.01 * w]]
    kept = bed_of(bed * scale) / scale
    assert len(kept) > 7600
    assert np.count_nonzero(np.abs(above_bed(kept)) > 0.1) <= 5


@pytest.mark.parametrize("height", [-0.5, 0.4])
def test_a_dredged_box_and_a_flat_deposit_stay_in_the_surface(height):
    bed = sloping_bed(np.random.default_rng(0))
    bed[(np.abs(bed[:, :2]) < 1).all(axis=1), 2] += height
    assert len(leadline.fit_surface(bed).soundings) >= 0.997 * len(bed)


def test_a_stray_fix_is_dropped_and_counted():
    screened = leadline.fit_surface(np.r_[sloping_bed(np.random.default_rng(0)), [[4e5, 5e6, 0]]])
    assert np.abs(screened.soundings).max() < 6
    assert screened.notes == ("Set aside 1 of 8,001 soundings far outside the survey.",)


def test_a_pile_is_set_aside_even_when_most_soundings_lie_on_it():
    rng = np.random.default_rng(1)
    bed, (u, v) = sloping_bed(rng, 1000), rng.random((2, 8000))
    pile = np.c_[0.5 * np.cos(7 * u), 0.5 * np.sin(7 * u), 3 * v]
    assert above_bed(bed_of(np.r_[bed, pile])).max() < 0.1


def pings(rng, side=60, across=0.23, along=0.7):
    """A multibeam's soundings as delivered, over dunes."""
    x, y = np.meshgrid(np.arange(0, side, across), np.arange(0, side, along))
    x, y = x.ravel() + rng.normal(0, 0.02, x.size), (y + 0.2 * np.sin(x / 9)).ravel()
    z = -12 + 0.02 * x + 0.15 * np.sin(x / 1.7 + np.cos(y / 5)) + rng.normal(0, 0.03, len(x))
    return np.c_[x, y, z]


def inside(xyz, centre, length, width, angle=0.5):
    turn = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return (np.abs((xyz[:, :2] - centre) @ turn) < (length / 2, width / 2)).all(axis=1)


@pytest.mark.parametrize("seed", range(12))
def test_any_box_with_only_its_top_sounded_is_one_object(seed):
    rng = np.random.default_rng(seed)
    xyz = pings(rng, 60, *rng.choice([(0.23, 0.7), (0.2, 0.2), (0.6, 0.6)]))
    length = np.exp(rng.uniform(np.log(2), np.log(40)))
    width, height = np.clip(length * rng.uniform(0.2, 1), 1.8, 20), rng.uniform(0.5, 4)
    on = inside(xyz, (30, 30), length, width, rng.uniform(0, 3))
    xyz[on, 2] += height
    found = classify(xyz)
    assert found.solid.max() == 0 and np.mean(found.solid[on] == 0) > 0.97
    assert np.mean(found.classes[~on] == PointClass.BED) > 0.999
    assert np.median(found.height[on]) == pytest.approx(height, abs=0.2)


def test_a_wreck_with_one_end_buried_is_an_object():
    xyz = pings(np.random.default_rng(0))
    on = inside(xyz, (30, 30), 30, 8, angle=0)
    xyz[on, 2] += (rise := 0.1 * (xyz[on, 0] - 15))
    assert np.mean(classify(xyz).solid[on][rise > 0.5] == 0) > 0.97


def test_a_barge_much_larger_than_a_tile_is_one_object(monkeypatch):
    monkeypatch.setattr(classification, "SHAPE", replace(classification.SHAPE, side=9.6))
    xyz = pings(np.random.default_rng(0), 120, 0.25, 0.25)
    xyz = xyz[np.abs(xyz[:, 1] - 60) < 30]
    on = inside(xyz, (60, 60), 100, 24, angle=0.1)
    xyz[on, 2] += 2
    found = classify(xyz)
    assert found.solid.max() == 0 and np.mean((found.solid == 0) == on) > 0.999


@pytest.mark.parametrize("off", [-40, -6, -1.5, 6])
@pytest.mark.parametrize("rows", [1, 3], ids=["string", "sheet"])
def test_runs_of_blunders_are_noise(off, rows):
    xyz = pings(np.random.default_rng(0))
    ping, beam = np.divmod(np.arange(len(xyz)), len(np.arange(0, 60, 0.23)))
    bad = (ping % 20 >= 20 - rows) & (beam % 100 < 30)
    xyz[bad, 2] += off * (1 + rows * (off > 0))
    found = classify(xyz)
    assert np.isin(found.classes[bad], (PointClass.LOW_NOISE, PointClass.HIGH_NOISE)).all()
    assert np.mean(found.classes[~bad] == PointClass.BED) > 0.999
    assert len(found.doubtful) == bad.sum() * (off > 0)


@pytest.mark.parametrize("side", [96, 19.2], ids=["whole", "tiles"])
def test_long_ranges_that_land_beyond_the_swath_are_noise(side, monkeypatch):
    monkeypatch.setattr(classification, "SHAPE", replace(classification.SHAPE, side=side))
    xyz = pings(np.random.default_rng(0))
    ping, beam = np.divmod(np.arange(len(xyz)), len(np.arange(0, 60, 0.23)))
    bad = (ping % 25 < 2) & (beam > 235)
    xyz[bad] += (xyz[bad] - (30, 0, 0)) * (1, 0, 1) * (0.5 + ping[bad, None] / 80)
    classes = classify(xyz).classes
    assert (classes[bad] == PointClass.LOW_NOISE).all()
    assert np.mean(classes[~bad] == PointClass.BED) > 0.999


def test_a_steep_channel_side_that_is_sparsely_sounded_is_bed():
    rng = np.random.default_rng(0)
    x, y, z = rng.uniform(0, (60, 40, 0.04), (100_000, 3)).T
    depth = 3 + (x - 30).clip(0, 20) / 2
    xyz = np.c_[x, y, z - depth][rng.random(len(x)) < (3 / depth) ** 2]
    assert np.mean(classify(xyz).classes == PointClass.BED) > 0.998


def test_single_beam_lines_lose_double_echoes_and_keep_a_wreck():
    xyz = pings(np.random.default_rng(0), 200, 0.3, 10)
    doubled, wreck = inside(xyz, (50, 50), 6, 3, 0), inside(xyz, (120, 100), 9, 3, 0)
    xyz[doubled, 2] *= 2
    xyz[wreck, 2] += 2
    classes = classify(xyz).classes
    assert (classes[doubled] == PointClass.LOW_NOISE).all()
    assert (classes[wreck] == PointClass.OBJECT).all()
    assert np.mean(classes[~doubled & ~wreck] == PointClass.BED) > 0.999


def test_steep_holes_and_banks_are_bed():
    x, y, z = np.random.default_rng(0).uniform(0, (40, 40, 0.05), (60_000, 3)).T
    z += np.clip(0.7 * (x - 28), 0, 5) + np.minimum(0, 0.75 * (np.hypot(x - 12, y - 12) - 6))
    z += np.minimum(0, 0.75 * (np.hypot(x - 12, y - 30) - 1.5))
    assert np.mean(classify(np.c_[x, y, z]).classes == PointClass.BED) > 0.9995


def test_wild_soundings_do_not_hide_the_bed():
    xyz = np.r_[pings(np.random.default_rng(0), 20), [[5, 5, -1e7], [6, 6, 3e6]]]
    assert np.flatnonzero(classify(xyz).classes != PointClass.BED).tolist() == [
        len(xyz) - 2,
        len(xyz) - 1,
    ]


def test_the_order_of_the_soundings_changes_nothing():
    rng = np.random.default_rng(0)
    xyz = pings(rng)
    xyz[inside(xyz, (20, 20), 8, 3), 2] += 1
    xyz[rng.integers(len(xyz), size=200), 2] += rng.normal(0, 2, 200)
    order = rng.permutation(len(xyz))
    np.testing.assert_array_equal(classify(xyz[order]).classes, classify(xyz).classes[order])
