"""Surveys along lines."""

import numpy as np
import pytest

import leadline
from leadline import measure_change


def beach(x, y):
    return 2 - 0.03 * x + np.exp(-(((x - 120 - 15 * np.sin(y / 150)) / 20) ** 2))


def lines(bed, seed, places, aside=0.0):
    """Soundings a metre apart along lines across the shore, from a boat that weaves."""
    rng, x = np.random.default_rng(seed), np.arange(0, 300.0)
    xy = np.concatenate(
        [
            np.c_[
                x + rng.uniform(),
                y + aside + 2 * np.sin(x / rng.uniform(8, 16) + rng.uniform(0, 6)),
            ]
            for y in places
        ]
    )
    return np.c_[xy, bed(*xy.T) + rng.normal(0, 0.03, len(xy))]


def test_the_same_profiles_sounded_twice(shared_data):
    paths = (shared_data.parent / f"cases/profiles-{when}.csv" for when in ("before", "after"))
    change = measure_change(*map(leadline.read, paths))
    assert change.erosion.value == pytest.approx(35_450, rel=0.03) and change.erosion.holds(35_450)
    assert change.erosion.low > 30_000 and change.deposition.value == 0


def test_a_bar_that_moved_offshore_between_lines_100_m_apart(true_volumes):
    def later(x, y):
        return beach(x - 25, y) - 0.75

    places = np.arange(0, 801, 100)
    change = measure_change(lines(beach, 0, places), lines(later, 1, places))
    truths = true_volumes(beach, later, (300, 800))
    for volume, truth in zip((change.erosion, change.deposition), truths, strict=False):
        assert volume.value == pytest.approx(truth, rel=0.1) and volume.holds(truth)
        assert volume.low > 0
    (section,) = change.sections
    assert np.ptp(section.line.corners[:, 1]) < 0.2 * np.ptp(section.line.corners[:, 0])


@pytest.mark.parametrize("aside", [4, 25])
def test_lines_that_miss_each_other_on_an_unchanged_rough_slope_show_no_change(aside):
    def tilted(x, y):
        return beach(x, y) + 0.05 * y + 0.3 * np.sin(x / 5 + y / 7) * np.sin(y / 9)

    places = np.arange(0, 401, 50)
    change = measure_change(lines(tilted, 0, places), lines(tilted, 1, places, aside))
    assert all(volume.holds(0) for volume in change.volumes.values())


def test_lines_against_full_coverage(sound):
    def later(x, y):
        return beach(x, y) - 0.5 * (1 - np.abs(x - 200) / 40).clip(min=0)

    change = measure_change(lines(beach, 0, np.arange(0, 301, 50)), sound(later, 1, 30_000, 300))
    assert change.erosion.value == pytest.approx(6000, rel=0.05) and change.erosion.holds(6000)
