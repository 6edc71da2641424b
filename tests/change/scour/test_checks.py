import numpy as np
import pytest

from leadline import Planner, PointCloud, measure_scour
from leadline.change import Pile
from leadline.io.pinglogs.site import Site
from leadline.scanning.replay import ScannedBed
from leadline.simulation.piles import survey_pier
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed
from leadline.workflows._surveys import scanned_bed

PIER = Pile(np.array([[-3, -1], [3, -1], [3, 1], [-3, 1.0]]))
ROUND = Pile.round(0, 0, 1)


def survey(pile, stand_off=0.0, depth=1.5, half=8, keep=lambda xy: True):
    """A level bed at -8 m, with walls that fall at one in two to a pile's face."""
    rng = np.random.default_rng(0)
    xy = rng.uniform(-half, half, (5000, 2))
    out = pile.distance(xy)
    z = -8 - (depth - out / 2).clip(min=0) + rng.normal(0, 0.01, len(xy))
    return np.c_[xy, z][(out > stand_off) & keep(xy)]


@pytest.mark.parametrize("pile", [PIER, ROUND], ids=["pier", "round"])
def test_a_survey_that_stops_short_of_an_undermined_pier(pile):
    [check] = measure_scour(survey(pile, stand_off=3), piles=[pile], footing=-9).piles
    assert check.footing_status == "not surveyed" and "no side was sounded" in check.unseen
    assert check.lowest.holds(-9.5) and check.lowest.value == pytest.approx(-8, abs=0.15)


def test_a_pile_past_the_surveys_edge_is_not_surveyed():
    xyz = survey(ROUND, keep=lambda xy: xy[:, 0] > 3.5)
    [check] = measure_scour(xyz, piles=[ROUND], trigger=-9).piles
    assert check.trigger_status == "not surveyed"


def test_a_blind_side_is_named_and_what_was_seen_still_counts():
    xyz = survey(ROUND, half=5, keep=lambda xy: (xy[:, 1] < 0) | (np.abs(xy[:, 0]) > 0.5))
    [check] = measure_scour(xyz, piles=[ROUND]).piles
    assert "north" in check.unseen and "south" not in check.unseen
    assert [check.status(level) for level in (-12, -9)] == ["not surveyed", "below"]
    assert check.depth.holds(1.5) and check.volume is check.hole.volume


def test_a_gap_taken_for_a_pile_is_never_above():
    [check] = measure_scour(survey(ROUND, half=5), footing=-11).piles
    assert (check.pile.found, check.footing_status) == ("gap", "not surveyed")


def test_bed_seen_under_a_footing_counts():
    xyz = survey(Pile.round(0, 0, 0.01), half=5)
    scour = measure_scour(xyz, piles=[Pile.round(0, 0, 3)], footing=-9.1)
    assert scour.piles[0].footing_status == "below" and "sounded inside P1" in scour.warnings[0]


@pytest.mark.parametrize(
    ("depth", "piles", "statuses"),
    [
        (1.5, None, ("above", "below")),
        (0, None, ("not surveyed", "not surveyed")),
        (0, [], ("above", "above")),
    ],
)
def test_levels_are_checked_even_with_no_pile(depth, piles, statuses):
    xyz = survey(Pile.round(0, 0, 0.01), depth=depth, half=6)
    scour = measure_scour(xyz, piles=piles, footing=-11, trigger=-9)
    [check] = scour.piles
    assert (check.footing_status, check.trigger_status) == statuses
    assert check.lowest.holds(-8 - depth) and "With no pile" in scour.warnings[0]


@pytest.mark.parametrize("seed", range(6))
def test_thick_leaning_flared_piles_seen_from_one_side(seed):
    known = survey_pier(seed)
    [check] = measure_scour(known.xyz, footing=known.lowest + 0.02).piles
    assert check.pile.diameter == pytest.approx(known.diameter, rel=0.15)
    assert check.lowest.value == pytest.approx(known.lowest, abs=0.2)
    assert check.lowest.holds(known.lowest) and check.footing_status != "above"


def test_moving_a_given_pile_by_a_millimetre_changes_little():
    known = survey_pier(7)
    one, other = (
        measure_scour(known.xyz, piles=[Pile.round(x, 0, known.diameter)]).piles[0]
        for x in (0, 0.001)
    )
    assert other.lowest == pytest.approx(one.lowest, abs=0.02)
    assert other.depth.value == pytest.approx(one.depth.value, abs=0.03)


@pytest.mark.parametrize(
    ("stand_off", "blind_deg"), [(0.1, 0), (0.4, 0), (1.5, 0), (0, 25), (0, 150)]
)
def test_never_above_when_the_truth_is_below(stand_off, blind_deg):
    known = survey_pier(blind_deg + 1, rough=False, stand_off=stand_off, blind_deg=blind_deg)
    [check] = measure_scour(known.xyz, footing=known.lowest + 0.02).piles
    assert check.footing_status in ("not surveyed", "uncertain", "below")


def test_a_reference_that_does_not_reach_the_pile_says_so():
    xyz = survey(ROUND, half=5)
    scour = measure_scour(xyz, piles=[ROUND], reference=PointCloud(xyz[xyz[:, 0] > 3]))
    assert scour.piles[0].total_scour is None and "does not reach P1" in scour.warnings[0]


def test_a_beam_too_wide_for_the_hole_gives_an_interval_that_holds_it():
    rig, planner = SimulatedRig(load_bed("hole"), 25, seed=0), Planner(0.4, 25, 0)
    for _ in range(120):
        ping = rig.ping(*planner.ask())
        planner.tell(ping.pan_deg, ping.tilt_deg, ping.range_m)
    scour = measure_scour(scanned_bed(ScannedBed.of(planner, Site()), "scan"), trigger=-0.59)
    [hole] = scour.holes
    assert hole.depth.holds(0.1) and hole.volume.holds(np.pi * 0.2**2 * 0.1 / 3)
    assert scour.piles[0].trigger_status != "above" and "The beam is" in scour.warnings[-1]
