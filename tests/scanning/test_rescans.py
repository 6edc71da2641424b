import shutil

import numpy as np
import pytest

import leadline
from leadline import LeadlineError, Planner
from leadline.scanning import surface_from_log
from leadline.scanning.disc import sunflower
from leadline.simulation import KnownBed, SimulatedRig, load_bed

WAVE, XY = load_bed("wave"), sunflower(600, 0.4)


def scan(bed, pings, **settings):
    rig, planner = SimulatedRig(bed), Planner(bed.radius, **settings)
    for _ in range(pings):
        planner.tell_many([rig.ping(*planner.ask())])
    return planner.surface()


@pytest.fixture(scope="module")
def earlier():
    return scan(WAVE, 90)


@pytest.mark.parametrize(
    "change",
    [
        lambda xy: -0.05 * np.exp(-((xy - (0.15, -0.1)) ** 2).sum(axis=1) / 0.07**2),
        lambda xy: 0.1 * np.exp(-((xy - (-0.1, 0.1)) ** 2).sum(axis=1) / 0.1**2),
        lambda xy: -0.15,
    ],
    ids=["hole", "mound", "general scour"],
)
def test_a_sudden_change_is_mapped_better_than_by_a_fresh_scan(earlier, change):
    bed = KnownBed("changed", lambda xy: WAVE.height(xy) + change(xy))
    height, sigma = scan(bed, 40, earlier=earlier).predict(XY)
    error, fresh = height - bed.height(XY), scan(bed, 40).predict(XY)[0] - bed.height(XY)
    assert error.std() < fresh.std() / 2 and abs(error.mean()) < 0.001
    assert np.mean(np.abs(error) < 1.96 * sigma) > 0.85


def test_an_earlier_map_must_cover_the_disc(earlier):
    with pytest.raises(LeadlineError, match="covers a radius of"):
        Planner(0.5, earlier=earlier)


def test_a_rescans_folder_alone_rebuilds_and_resumes_it(tmp_path):
    first, second, rig = tmp_path / "first", tmp_path / "second", SimulatedRig(WAVE, 5)
    leadline.scan(rig, first, pings=15, pile=(0.3, 0, 0.05))
    leadline.scan(rig, second, pings=9, earlier=first)
    shutil.rmtree(first)
    made = leadline.scan(rig, second, pings=12, resume=True).bed
    again = surface_from_log(second / "pings.csv")
    np.testing.assert_array_equal(again.surface.predict(XY), made.surface.predict(XY))
    assert [pile.diameter for pile in again.piles] == [0.05]

    third = leadline.scan(rig, tmp_path / "third", pings=3, earlier=second)
    assert third.settings.earlier == next(second.glob("earlier-*.npz")).name  # no errors add up

    next(second.glob("earlier-*.npz")).write_bytes(b"PK")
    with pytest.raises(LeadlineError, match="earlier map cannot be read"):
        surface_from_log(second / "pings.csv")
