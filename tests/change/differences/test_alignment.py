"""Dunes that migrate, surveys that are out of place, and heights in the wrong unit or sign."""

import numpy as np
import pytest

import leadline
from leadline import LeadlineError, measure_change


def waves(x, y):
    return -8 + 0.4 * np.sin(2 * np.pi * x / 8)


def dunes(x, y):
    """Long backs, steep lee faces and winding crests."""
    phase = (x / 8 + 0.1 * np.sin(y / 3)) % 1
    return -8 + 0.8 * np.minimum(phase / 0.8, (1 - phase) / 0.2)


def slope(x, y):
    return -5 - 0.25 * x


def channel(x, y):
    return -9 + 0.4 * (np.abs(x - 20) - 13).clip(min=0)


def bank(x, y):
    return -9 + 0.5 * (x - 25).clip(0, 6)


@pytest.fixture(scope="module")
def moved(sound):
    """Two surveys of a bed, the later one with the bed further east."""
    return lambda bed, metres: (
        sound(bed, 0, 20_000, 40, 0.02),
        sound(lambda x, y: bed(x - metres, y), 1, 20_000, 40, 0.02),
    )


def test_dunes_that_moved_a_little_are_erosion_and_deposition(moved):
    change = measure_change(*moved(waves, 0.3))
    for volume in (change.erosion, change.deposition):
        assert volume.holds(47.9) and volume.low > 43 and volume.high < 53
    assert not change.shift_removed and "0.30 m towards" in change.warnings[0]


@pytest.mark.parametrize("share", [1 / 50, 1 / 20, 1 / 5, 1 / 2])
@pytest.mark.parametrize("bed", [dunes, lambda x, y: waves(x, y) + 8 - 0.1 * (y - 20)])
def test_migration_by_any_share_of_a_wavelength(moved, true_volumes, bed, share):
    change = measure_change(*moved(bed, 8 * share))
    truths = true_volumes(bed, lambda x, y: bed(x - 8 * share, y))
    for volume, truth in zip((change.erosion, change.deposition), truths, strict=False):
        assert volume.holds(truth) and volume.value == pytest.approx(truth, rel=0.15)


@pytest.mark.parametrize("bed", [slope, channel, lambda x, y: slope(x, y) + np.sin(x + y / 2) / 5])
def test_a_survey_one_metre_out_of_place_shows_no_change_and_the_shift_is_named(moved, bed):
    change = measure_change(*moved(bed, 1.0))
    assert change.erosion.value == change.deposition.value == 0 and change.net.holds(0)
    assert change.shift_removed and change.shift.east == pytest.approx(1, abs=0.05)
    assert len(change.warnings) == 1 and "horizontal shift of 1.0" in change.warnings[0]


def test_a_lowered_plane_cannot_be_told_from_a_shifted_one_unless_the_user_says(moved):
    surveys = moved(slope, -1.0)
    assert measure_change(*surveys).erosion.holds(390)
    assert measure_change(*surveys, remove_shift=True).erosion.high < 5
    assert measure_change(*surveys, remove_shift=False).erosion.value == pytest.approx(
        400, rel=0.02
    )


def test_a_bank_that_retreats_is_erosion(moved):
    change = measure_change(*moved(bank, 1.0))
    assert change.erosion.holds(120) and change.erosion.low > 110 and change.deposition.value == 0


def test_a_measured_river_bed_shows_a_shift_on_its_boulders(shared_data):
    xyz = leadline.read(shared_data / "river-bed/dunes-and-boulders.xyz", z_down=False).xyz
    first = np.random.default_rng(0).random(len(xyz)) < 0.5
    change = measure_change(xyz[first], xyz[~first] + (0.4, -0.3, 0))
    assert (change.shift.east, change.shift.north) == pytest.approx((0.4, -0.3), abs=0.02)
    assert all(volume.holds(0) for volume in change.volumes.values()) and not change.objects


@pytest.mark.parametrize(
    ("earlier", "later", "cause"),
    [
        (1, -1, "depths and the other heights"),
        (1, 1 / 0.3048, "later one is in feet"),
        (1 / 0.3048, 1, "earlier one is in feet"),
        (1, -1 / 0.3048, "later one is in feet, and one gives depths"),
        (1, 40, "datums or units differ"),
    ],
)
@pytest.mark.parametrize("bed", [waves, lambda x, y: -2 + 0 * x, lambda x, y: (x - 6) / 2])
def test_heights_in_another_unit_or_sign_are_refused(sound, bed, earlier, later, cause):
    with pytest.raises(LeadlineError, match=cause):
        measure_change(sound(bed, 0, 900) * (1, 1, earlier), sound(bed, 1, 900) * (1, 1, later))


def test_deep_dredging_is_measured(sound):
    before = sound(lambda x, y: -3 + 0 * x, 0, 900)
    assert measure_change(before, before - (0, 0, 4)).erosion.holds(4 * 144)
    assert measure_change(before, before - (0, 0, 7), trust_heights=True).erosion.holds(7 * 144)
