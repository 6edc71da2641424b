from dataclasses import replace

import numpy as np
import pytest

from leadline import LeadlineError, measure_scour
from leadline.change import Pile
from leadline.simulation.holes import SHAPES, CarvedHole, KnownHole


def cone(xy, depth=1.5, radius=3.0, centre=(0, 0)):
    return depth * (1 - np.hypot(*(xy - centre).T) / radius).clip(min=0)


def sounded(height, count=8000, half=(6, 6), keep=lambda xy: slice(None), noise=0.01):
    rng = np.random.default_rng(0)
    xy = rng.uniform(-1, 1, (count, 2)) * half
    xy = xy[keep(xy)]
    return np.c_[xy, height(xy) + rng.normal(0, noise, len(xy))]


CONE_VOLUME = np.pi * 3**2 * 1.5 / 3


@pytest.fixture(scope="module")
def whole_cone():
    [hole] = measure_scour(sounded(lambda xy: 0.04 * xy[:, 0] - cone(xy))).holes
    return hole


def test_an_analytic_cone(whole_cone):
    assert whole_cone.depth.holds(1.5) and whole_cone.volume.holds(CONE_VOLUME)
    assert whole_cone.depth.value == pytest.approx(1.5, rel=0.03)  # no sounding is at the apex
    assert whole_cone.volume.value == pytest.approx(CONE_VOLUME, rel=0.01)
    assert whole_cone.area == pytest.approx(9 * np.pi, rel=0.03)
    assert whole_cone.slopes_deg.median == pytest.approx(np.degrees(np.arctan(0.5)), abs=1)
    assert np.hypot(whole_cone.x, whole_cone.y) < 0.1
    assert whole_cone.pile is None and not whole_cone.truncated


def test_a_cone_30_percent_unseen_reports_the_gap_and_widens_its_interval(whole_cone):
    def outside_shadow(xy):
        return np.arctan2(xy[:, 1], xy[:, 0]) % (2 * np.pi) > 0.3 * 2 * np.pi

    scour = measure_scour(sounded(lambda xy: 0.04 * xy[:, 0] - cone(xy), keep=outside_shadow))
    [hole] = scour.holes
    assert hole.unseen == pytest.approx(0.3, abs=0.07) and "was not seen" in scour.warnings[0]
    assert hole.volume.holds(CONE_VOLUME)
    assert np.ptp(hole.volume) > 1.5 * np.ptp(whole_cone.volume)


@pytest.mark.parametrize(
    ("scale", "profile", "found", "shadow_deg"),
    [(0.05, "bowl", "gap", None), (1, "cone", "gap", 70), (6, "cosine", "points", 200)],
)
def test_lopsided_holes_at_piles_from_tank_to_wind_farm(scale, profile, found, shadow_deg):
    known = KnownHole(profile=profile)
    xyz = known.survey(
        np.random.default_rng(1),
        15_000,
        pile_points=found == "points",
        shadow_deg=shadow_deg,
        fliers=0.005,
    )
    [hole] = measure_scour(xyz * scale + (500_000, 5_572_000, 0)).holes
    sounded_depth = known.lowering(xyz[:-1500]).max()  # a shadow may hide the deepest side
    assert hole.depth.value == pytest.approx(sounded_depth * scale, rel=0.04)
    assert hole.depth.holds(known.depth * scale)
    assert hole.volume.value == pytest.approx(known.volume * scale**3, rel=0.03)
    assert hole.pile.found == found
    assert hole.depth_over_diameter == pytest.approx(1.25, rel=0.12)


def test_the_simulated_volume_of_a_plain_hole_is_a_frustum_less_the_pile():
    known = replace(KnownHole(), tail=0, lee=0)
    frustum = np.pi * 1.5 / 3 * (3.6**2 + 3.6 * 0.6 + 0.6**2)
    assert known.volume == pytest.approx(frustum - np.pi * 0.6**2 * 1.5, rel=1e-3)


def test_overlapping_holes_are_measured_apart_deepest_first_in_any_point_order():
    xyz = sounded(
        lambda xy: -np.maximum(cone(xy, 1.0, 2.5, (-2.4, 0)), cone(xy, centre=(2.4, 0))),
        half=(9, 6),
    )
    holes = measure_scour(xyz).holes
    assert [hole.depth.value for hole in holes] == pytest.approx([1.5, 1.0], rel=0.04)
    assert [h.volume.value for h in holes] == pytest.approx([CONE_VOLUME, 6.545], rel=0.05)
    assert [h.volume for h in measure_scour(xyz[::-1]).holes] == [h.volume for h in holes]


@pytest.mark.parametrize(
    "section",
    [
        lambda x, y: 0.2 * np.abs(y),
        lambda x, y: 0.3 * np.abs(0.6 * x + 0.8 * y - 1) + 0.01 * x,
        lambda x, y: 0.01 * y**2,
        lambda x, y: 0.4 * (np.hypot(x, y + 60) - 61).clip(min=0),
        lambda x, y: 0.4 * np.sin(0.7 * x + 0.3 * y),
    ],
    ids=["V", "skew V", "round channel", "foot of a curved bank", "dunes"],
)
def test_the_ambient_bed_follows_channels_banks_and_dunes(section):
    xyz = sounded(lambda xy: section(*xy.T) - cone(xy, 2, 4), 9000, half=(12, 12), noise=0.02)
    [hole] = measure_scour(xyz).holes
    assert hole.volume.holds(33.51) and hole.volume.value == pytest.approx(33.51, rel=0.05)
    assert hole.depth.holds(2) and hole.depth.value == pytest.approx(2, rel=0.06)


def test_holes_cut_into_a_real_river_bed_and_the_foot_of_its_bank(shared_data):
    river = np.loadtxt(shared_data / "river-bed" / "dunes-and-boulders.xyz")[::3]
    places = [(82134, 530183), (82137, 530182), (82134, 530188), (82134, 530193)]
    errors, held = [], 0
    for seed, place in enumerate(places):
        rng = np.random.default_rng(seed)
        known = CarvedHole.random(rng, SHAPES[seed % 3], 1.4)
        holes = measure_scour(known.cut_into(rng, river - (*place, 0))).holes
        hole = min(holes, key=lambda hole: np.hypot(hole.x, hole.y))
        errors.append([hole.depth.value / known.depth - 1, hole.volume.value / known.volume - 1])
        held += hole.depth.holds(known.depth) + hole.volume.holds(known.volume)
    assert np.abs(errors).max() < 0.4 and np.median(np.abs(errors)) < 0.1 and held >= 7


def test_the_area_is_that_within_the_rim_that_is_drawn(whole_cone):
    assert whole_cone.area == pytest.approx(whole_cone.within_rim.sum() * whole_cone.grid.cell**2)


def random_ripples(xy):
    rng = np.random.default_rng(2)
    return 0.007 * np.cos(xy @ rng.normal(0, 2, (2, 100)) + rng.uniform(0, 7, 100)).sum(axis=1)


@pytest.mark.parametrize(
    "height",
    [
        lambda xy: 0 * xy[:, 0],
        lambda xy: 0.2 * np.sin(1.5 * xy[:, 0] + np.sin(xy[:, 1])) + 0.03 * np.sin(8 * xy[:, 0]),
        random_ripples,
        cone,
        lambda xy: 0.3 * np.abs(xy[:, 0] + 0.02 * xy[:, 1] ** 2),
    ],
    ids=["flat", "dunes", "random ripples", "mound", "channel"],
)
def test_bed_forms_are_not_holes(height):
    assert measure_scour(sounded(height, noise=0.004)).holes == ()


def test_a_given_pier_is_left_out_and_checked_against_its_levels():
    pier = Pile(np.array([[-1, -0.5], [1, -0.5], [1, 0.5], [-1, 0.5]]), name="Pier 2")
    xyz = sounded(lambda xy: -(1 - pier.distance(xy).clip(min=0) / 2).clip(min=0))
    scour = measure_scour(xyz, piles=[pier], footing=-2.0, trigger=-0.7)
    [hole], [check] = scour.holes, scour.piles
    assert hole.volume.value == pytest.approx(6 + 4 * np.pi / 3, rel=0.02)
    assert hole.pile.diameter == pytest.approx(1)
    assert [check.status(level) for level in (-2, -0.7)] == ["above", "below"]
    assert check.status(check.lowest.value) == "uncertain"


def test_a_hole_cut_by_the_surveys_edge_says_so():
    scour = measure_scour(sounded(lambda xy: -cone(xy), keep=lambda xy: xy[:, 0] > -0.7))
    assert scour.holes[0].truncated and "survey's edge" in scour.warnings[-1]


def test_one_line_of_soundings_and_a_misplaced_pile_are_refused():
    xyz = sounded(lambda xy: -cone(xy), 500)
    with pytest.raises(LeadlineError, match="do not cover an area"):
        measure_scour(xyz[:, [0, 0, 2]])
    with pytest.raises(LeadlineError, match="lies outside"):
        measure_scour(xyz, piles=[Pile.round(500, 0, 1)])
    with pytest.raises(LeadlineError, match="covers all"):
        measure_scour(xyz, piles=[Pile.round(0, 0, 1500)])


def test_the_holes_in_a_real_river_bed_are_in_its_soundings(shared_data):
    xyz = np.loadtxt(shared_data / "river-bed" / "dunes-and-boulders.xyz")
    holes = measure_scour(xyz).holes
    assert len(holes) <= 3  # a nook between boulders at the bank's toe is as deep as a pit
    for pit in ((82143.5, 530178.8), (82135.6, 530175.8)):  # the first is half in shadow
        (hole,) = (hole for hole in holes if np.hypot(hole.x - pit[0], hole.y - pit[1]) < 0.4)
        distance = np.hypot(*(xyz[:, :2] - (hole.x, hole.y)).T)
        below = np.median(xyz[(distance > 1) & (distance < 1.5), 2]) - xyz[distance < 0.6, 2]
        assert np.count_nonzero(below > hole.depth.value / 2) >= 10
        assert hole.lowest.holds(xyz[distance < 0.6, 2].min())
