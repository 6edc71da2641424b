import numpy as np
import pytest

import leadline
from leadline.clouds import classify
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
