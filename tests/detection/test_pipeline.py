"""Scenes here are height fields made without the simulator, which the network was trained on."""

from dataclasses import replace

import numpy as np
import pytest

import leadline
from leadline.clouds import classification
from leadline.core.targets import NOT_MAN_MADE, PointClass
from leadline.detection.evaluation import score
from leadline.detection.model import SHIPPED
from leadline.simulation.surveys import simulate


def ground(xy):
    return -6 + 0.06 * xy[:, 0] + 0.1 * np.sin(xy[:, 1] * 0.9)


def tire(x, y, diameter=0.7, height=0.2):
    def profile(xy):
        across = (np.hypot(xy[:, 0] - x, xy[:, 1] - y) / diameter - 0.38) / 0.12
        return np.where(np.abs(across) < 1, height * (1 + np.sqrt(np.abs(1 - across**2))) / 2, 0)

    return profile


def slab(x, y, length, width, height, heading_deg=90, rounded=False):
    def profile(xy):
        sin, cos = np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))
        along, across = np.abs((xy - (x, y)) @ [[sin, cos], [cos, -sin]] / (length, width) * 2).T
        top = (1 + np.sqrt(np.abs(1 - across**2))) / 2 if rounded else 1
        return np.where((along < 1) & (across < 1), height * top, 0)

    return profile


def survey(*objects, size=(10, 10), spacing=0.03, seed=0):
    rng = np.random.default_rng(seed)
    xy = rng.uniform((0, 0), size, (int(np.prod(size) / spacing**2), 2))
    z = ground(xy) + sum(profile(xy) for profile in objects) + rng.normal(0, 0.008, len(xy))
    return np.column_stack([xy, z])


@pytest.fixture(scope="module")
def harbour():
    return survey(tire(3, 7), tire(7, 6, 1.1, 0.3), slab(4, 3, 1.2, 0.6, 0.5, heading_deg=30))


def test_objects_are_named_and_measured(harbour):
    car, truck, block = leadline.detect(harbour)
    assert [t.label for t in (car, truck, block)] == ["tire", "tire", "block"]
    assert (car.x, car.y, car.length, car.height) == pytest.approx((3, 7, 0.7, 0.2), abs=0.05)
    assert (truck.x, truck.y, truck.width) == pytest.approx((7, 6, 1.1), abs=0.06)
    assert (block.length, block.width, block.height) == pytest.approx((1.2, 0.6, 0.5), abs=0.08)
    assert block.heading_deg == pytest.approx(30, abs=4)
    assert block.z_bed == pytest.approx(ground(np.array([[4, 3]]))[0], abs=0.03)


def test_a_bare_bed_has_no_targets():
    findings = leadline.examine(survey())
    assert len(findings.targets) == 0
    assert np.mean(findings.classes == PointClass.BED) > 0.999


def test_order_changes_nothing_and_utm_only_moves_it(harbour):
    expected = leadline.detect(harbour).rows
    assert leadline.detect(np.random.default_rng(1).permutation(harbour)).rows == expected
    moved = leadline.detect(harbour + np.array([431_000.5, 5_572_094.155, 0]))
    for here, there in zip(expected, moved, strict=True):
        assert (there.x - 431_000.5, there.y - 5_572_094.155) == pytest.approx((here.x, here.y))
        assert (there.id, there.label, there.points) == (here.id, here.label, here.points)


def test_walls_piles_fish_and_ghosts_get_their_classes():
    rng = np.random.default_rng(2)
    angle, rise = rng.uniform(0, np.pi, 8000), rng.uniform(0.4, 4, 8000)
    pile = np.column_stack([3 + 0.3 * np.cos(angle) + 0.15 * rise, 3 + 0.3 * np.sin(angle), rise])
    parts = [
        (PointClass.STRUCTURE, rng.uniform((0, 9.98, 0.4), (10, 10, 4), (40_000, 3))),
        (PointClass.STRUCTURE, pile),
        (PointClass.HIGH_NOISE, rng.normal((7, 3, 1.3), 0.1, (300, 3))),
        (PointClass.LOW_NOISE, rng.uniform((0, 0, -2), (10, 10, -0.5), (500, 3))),
    ]
    extra = np.vstack([points for _, points in parts])
    extra[:, 2] += ground(extra)
    findings = leadline.examine(np.vstack([extra, survey(tire(6, 9.2))]))
    assert [target.label for target in findings.targets] == ["tire", "structure", "structure"]
    ends = np.cumsum([len(points) for _, points in parts])
    for (expected, _), classes in zip(parts, np.split(findings.classes, ends), strict=False):
        assert np.mean(classes == expected) > 0.95


@pytest.mark.parametrize("size", [(4.2, 1.8, 1.4), (6, 2.4, 2.6), (2.5, 2.5, 0.5)])
def test_a_large_thing_that_the_network_never_met_is_listed_once(size):
    xyz = survey(thing := slab(7, 7, *size, 65), size=(14, 14), spacing=0.05)
    (target,) = leadline.detect(xyz)
    assert (target.x, target.y) == pytest.approx((7, 7), abs=0.3)
    assert (target.length, target.width) == pytest.approx(size[:2], rel=0.1)
    assert target.z_top == pytest.approx(xyz[thing(xyz[:, :2]) > 0, 2].max(), abs=0.08)


def test_a_tire_under_a_thick_cloud_of_noise_is_still_a_tire():
    noise = np.random.default_rng(4).uniform((3.5, 3.5, 0), (6.5, 6.5, 0.8), (5000, 3))
    noise[:, 2] += ground(noise)
    targets = leadline.detect(np.vstack([survey(tire(5, 5, 1.0, 0.28), spacing=0.02), noise]))
    assert [(round(t.x), round(t.y)) for t in targets if t.label == "tire"] == [(5, 5)]


def test_a_long_pipe_is_one_target():
    pipe = slab(8, 4, 12, 0.3, 0.3, heading_deg=75, rounded=True)
    (target,) = leadline.detect(survey(pipe, size=(16, 8), spacing=0.04))
    assert target.label == "pipe"
    assert (target.x, target.y, target.length) == pytest.approx((8, 4, 12), abs=0.3)


def test_tiles_give_the_same_list_with_objects_on_their_edges_counted_once(monkeypatch):
    things = [tire(9.6, 2), tire(4.8, 4.8), tire(14.5, 9.5), tire(19.3, 13), tire(28.8, 3)]
    things += [slab(18, 7, 27, 0.3, 0.3, 86, rounded=True), slab(24, 12, 6, 2.4, 1.5, 80)]
    xyz = survey(*things, size=(34, 15), spacing=0.05)
    whole = leadline.examine(xyz)
    monkeypatch.setattr(classification, "SHAPE", replace(classification.SHAPE, side=9.6))
    tiled = leadline.examine(xyz)
    assert len(whole.targets) == len(things)
    for one, other in zip(whole.targets, tiled.targets, strict=True):
        assert (other.id, other.label) == (one.id, one.label)
        assert other.points == pytest.approx(one.points, rel=0.03)
        for name in ("x", "y", "z_top", "z_bed", "length", "width"):
            assert abs(getattr(other, name) - getattr(one, name)) < max(0.03, one.length / 200)
    assert np.mean(tiled.classes == whole.classes) > 0.999
    assert np.mean(tiled.owner == whole.owner) > 0.999


def test_a_stray_point_and_nan_rows_change_nothing(harbour):
    findings = leadline.examine(np.vstack([harbour, (4e5, 5e6, 0), (np.nan, 0, 0)]))
    assert findings.targets.rows == leadline.detect(harbour).rows
    assert "1 row" in findings.cloud.notes[0]


@pytest.mark.parametrize(
    "xyz",
    [
        np.empty((0, 3)),
        np.eye(3),
        np.ones((500, 3)),
        np.linspace((5, 1, -3), (50, 20, -3), 2000),
        np.random.default_rng(0).uniform(10, 10.1, (100_000, 3)),
    ],
    ids=["none", "three", "one place", "a line", "100,000 within 10 cm"],
)
def test_degenerate_clouds_give_an_empty_list(xyz):
    assert len(leadline.detect(xyz)) == 0


def test_soundings_metres_apart_show_a_wreck():
    (wreck,) = leadline.detect(survey(slab(200, 150, 90, 18, 6, 40), size=(400, 400), spacing=5))
    assert wreck.label == "obstruction"
    assert (wreck.x, wreck.y, wreck.length) == pytest.approx((200, 150, 90), abs=8)


def test_a_few_points_on_their_own_are_reported_as_not_searched():
    findings = leadline.examine(np.vstack([survey(spacing=0.1), survey(spacing=3) + 500]))
    assert (findings.classes[-11:] == PointClass.UNCLASSIFIED).all()
    assert "11 points" in findings.method[-1]


def test_the_stump_of_a_pile_is_listed_but_not_as_a_tire():
    angle, rise = np.random.default_rng(3).uniform(0, (3.4, 1.6), (9000, 2)).T
    stump = np.column_stack([5 + 0.5 * np.cos(angle), 5 + 0.5 * np.sin(angle), rise])
    stump[:, 2] += ground(stump)
    assert [t.label for t in leadline.detect(np.vstack([survey(), stump]))] == ["unknown"]


def test_the_region_of_interest_limits_the_search(harbour):
    findings = leadline.examine(harbour, roi=(5, 4, 10, 10))
    assert [round(target.x) for target in findings.targets] == [7]
    assert (findings.classes[~findings.examined] == PointClass.UNCLASSIFIED).all()
    with pytest.raises(leadline.LeadlineError, match="no point lies in the region"):
        leadline.detect(harbour, roi=(20, 20, 30, 30))


def test_the_papers_plane_swallows_what_is_lower_than_its_band():
    xyz = survey(tire(3, 7, height=0.15), slab(7, 3, 1, 0.6, 0.6))
    xyz[:, 2] -= ground(xyz) + 6
    assert len(leadline.detect(xyz)) == 2
    assert [round(target.x) for target in leadline.detect(xyz, seabed="plane")] == [7]


def test_tires_are_found_through_a_tripod_sonars_arcs():
    scans = [simulate(seed) for seed in (700_001, 700_002, 700_003)]
    assert score((leadline.detect(s.cloud), s.targets) for s in scans)["tire"].f1 > 0.85


def test_the_real_river_bed_has_boulders_on_its_bank_and_quiet_dunes(shared_data):
    cloud = leadline.read(shared_data / "river-bed" / "dunes-and-boulders.xyz", z_down=False)
    cloud = replace(cloud, xyz=cloud.xyz - cloud.xyz.min(axis=0))
    targets = leadline.detect(cloud)
    on_bank = [t for t in targets if t.y > 19.5 + 0.55 * t.x]
    assert sum(t.label == "boulder" for t in on_bank) >= 8
    assert len(targets) - len(on_bank) <= 3
    assert sum(t.label not in NOT_MAN_MADE for t in targets) <= 1


def test_the_shipped_model_is_small():
    assert SHIPPED.stat().st_size <= 5e6
