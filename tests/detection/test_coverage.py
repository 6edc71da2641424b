import numpy as np
import pytest
from scipy.sparse import coo_array, csgraph

from leadline.core.cloud import PointCloud
from leadline.core.targets import PointClass, Targets
from leadline.detection.areas import survey_areas
from leadline.detection.coverage import Visibility
from leadline.detection.findings import Findings
from leadline.detection.nearby import linked_groups, pairs_within, soundings_near


def soundings(pattern, spacing, side):
    if pattern == "random":
        return np.random.default_rng(0).uniform(0, side, (int((side / spacing) ** 2), 2))
    along = np.arange(0, side, spacing if pattern == "grid" else min(spacing, 0.03))
    return np.stack(np.meshgrid(along, np.arange(0, side, spacing)), axis=-1).reshape(-1, 2)


def areas_of(xy, height=0.0):
    cloud, count = PointCloud(np.pad(xy, ((0, 0), (0, 1)))), len(xy)
    arrays = (np.full(count, value) for value in (PointClass.BED, -1, height))
    return survey_areas(Findings.of(cloud, Targets(), *arrays).panels)


def cover(xy, height=0.0):
    """Each cell's centre and visibility."""
    (area,) = areas_of(xy, height)
    parts = [panel.coverage for panel in area.panels.values()]
    return np.vstack([c.grid.centres() for c in parts]), np.hstack(
        [c.visibility.ravel() for c in parts]
    )


@pytest.mark.parametrize("pattern", ["grid", "lines", "random"])
@pytest.mark.parametrize("spacing", [0.02, 0.08, 0.2, 0.3])
def test_a_gap_is_unseen_and_ordinary_spacing_is_not(pattern, spacing):
    xy = soundings(pattern, spacing, side=10)
    radius = max(0.4, 4 * spacing)
    centres, visibility = cover(xy[np.hypot(*(xy - 5).T) > radius])
    away = np.hypot(*(centres - 5).T)
    assert (visibility[away < 0.8 * radius] == Visibility.UNSEEN).all()
    inland = abs(centres - 5).max(axis=1) < 5 - 2 * spacing  # A random survey's edge is ragged.
    assert np.mean(visibility[inland & (away > radius + 2 * spacing)] == Visibility.UNSEEN) < 0.005


@pytest.mark.parametrize(
    ("spacing", "expected"), [(0.05, "SEARCHED"), (0.2, "SPARSE"), (1, "SPARSE")]
)
def test_wide_spacing_is_too_sparse_for_a_tire(spacing, expected):
    _, visibility = cover(soundings("grid", spacing, side=20))
    assert np.mean(visibility == Visibility[expected]) > 0.99


def test_dense_lines_with_room_for_a_tire_between_are_not_searched():
    _, visibility = cover(soundings("lines", 0.8, side=10).repeat(5, axis=0))
    assert np.mean(visibility == Visibility.SEARCHED) < 0.1


def test_a_tripod_scan_thins_with_range_and_has_a_shadow():
    ranges = 2 * np.tan(np.radians(np.arange(10, 82, 0.17)))  # spacing from 0.6 to 30 cm
    pan = np.radians(np.arange(-180, 180, 0.4))
    xy = (ranges[:, None, None] * np.column_stack([np.cos(pan), np.sin(pan)])).reshape(-1, 2)

    def in_shadow(xy, margin=0.0):
        return (xy[:, 0] > 3 - margin) & (abs(xy[:, 1]) < 0.1 * xy[:, 0] + margin)

    centres, visibility = cover(xy[~in_shadow(xy)])
    away, lit = np.hypot(*centres.T), ~in_shadow(centres, 0.2)
    assert np.mean(visibility[in_shadow(centres, -0.15)] == Visibility.UNSEEN) > 0.99
    assert (visibility[lit & (away > 0.5) & (away < 8)] == Visibility.SEARCHED).all()
    assert np.mean(visibility[lit & (away > 13) & (away < 13.8)] == Visibility.SPARSE) > 0.99


def test_far_apart_stations_get_their_own_grids_and_strays_get_none():
    one = soundings("random", 0.1, side=10)
    xy = np.vstack([one, one[:5000] + np.array([3000, 40]), [(-9000, 5), (1e12, 1e12)]])
    areas = areas_of(np.vstack([xy, (40, 30)]))
    assert [(area.soundings, area.grid.cell) for area in areas] == [(10_000, 0.05), (5000, 0.05)]
    assert max(side for area in areas for side in area.grid.shape) <= 201


def test_many_stations_along_a_quay_share_a_plan():
    one = soundings("random", 0.2, side=4)
    places = [(100 * n, 0) for n in range(12)] + [(50_000, 0)]
    areas = areas_of(np.vstack([one + place for place in places]))
    assert [area.soundings for area in areas] == [12 * len(one), len(one)]


@pytest.mark.parametrize("seed", range(5))
def test_pairs_and_groups_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    xy, reach = rng.normal((4e5, -5e6), 5, (300, 2)), rng.random(300) ** 6 * 4
    expected = np.argwhere(np.linalg.norm(xy[:, None] - xy, axis=2) <= reach[:, None])
    pairs = pairs_within(xy, xy, reach)
    assert sorted(pairs.tolist()) == expected.tolist()
    count, labels = csgraph.connected_components(coo_array((np.ones(len(pairs)), tuple(pairs.T))))
    groups = [np.flatnonzero(labels == number).tolist() for number in range(count)]
    assert [group.tolist() for group in linked_groups(300, pairs)] == sorted(groups)


def test_soundings_near_agrees_with_brute_force():
    rng = np.random.default_rng(0)
    xyz, centres, reaches = (
        rng.normal(0, 5, (5000, 3)),
        rng.normal(0, 6, (40, 2)),
        rng.random(40) * 3,
    )
    centres[0] = (4000, 0)
    for centre, reach, near in zip(
        centres, reaches, soundings_near(xyz, centres, reaches), strict=True
    ):
        assert sorted(near) == list(np.flatnonzero(abs(xyz[:, :2] - centre).max(axis=1) <= reach))


def test_dense_soundings_that_scatter_more_than_a_tire_stands_are_not_a_search():
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, 12, (60_000, 2))
    centres, visibility = cover(xy, rng.normal(0, np.where(xy[:, 0] < 6, 0.03, 0.15)))
    x = np.where(abs(centres[:, 1] - 6) < 5.75, centres[:, 0], np.nan)
    assert (visibility[(x > 1) & (x < 4.5)] == Visibility.SEARCHED).all()
    assert (visibility[(x > 7) & (x < 11)] == Visibility.SPARSE).all()
