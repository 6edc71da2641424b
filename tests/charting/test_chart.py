import numpy as np
import pytest
import shapely
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import KDTree

import leadline
from leadline.charting import make_chart
from leadline.charting.sheet import SOUNDING_SPACING, TOP_SPACING


def rough_survey(seed):
    """Dunes, blocks and a pile, sounded at random or, for every third seed, on lines."""
    rng = np.random.default_rng(seed)
    size = rng.uniform(10, 120, 2)
    xy = rng.uniform(0, size, (6000, 2))
    if seed % 3 == 0:
        xy[:, 1] = np.round(xy[:, 1] / size[1] * 5) * size[1] / 5
    z = -8 + np.sin(xy @ rng.normal(0, 0.3, (2, 4))).sum(axis=1) / 3 + rng.normal(0, 0.04, len(xy))
    for centre in rng.uniform(0, size, (4, 2)):
        z += rng.uniform(0.3, 2) * (abs(xy - centre) < rng.uniform(0.5, 3)).all(axis=1)
    angle = rng.uniform(0, 7, 600)
    pile = np.c_[size / 2 + 0.5 * np.c_[np.cos(angle), np.sin(angle)], rng.uniform(-8, -2, 600)]
    return np.vstack([np.c_[xy, z], pile]) + np.array([500_000, 4_000_000, 0])


@pytest.mark.parametrize("seed", range(6))
def test_no_accepted_sounding_is_shoaler_than_the_chart_says(seed):
    chart = make_chart(rough_survey(seed))
    bed, contours, millimetre = chart.bed, chart.contours, chart.sheet.millimetre
    accepted = np.vstack([bed.soundings, bed.structure, *bed.objects])
    assert (chart.seabed.at(chart.seabed.charted, accepted) >= accepted[:, 2]).all()
    surface = RegularGridInterpolator((contours.y, contours.x), contours.depth)
    assert (surface(accepted[:, 1::-1]) <= -accepted[:, 2] + 1e-9).all()
    assert chart.soundings[0, 2] == accepted[:, 2].max()

    printed = KDTree(chart.soundings[:, :2])
    assert printed.query(printed.data, 2)[0][:, 1].min() >= TOP_SPACING * millimetre
    afloat = np.vstack([bed.soundings, *bed.objects])
    near = printed.query_ball_point(afloat[:, :2], (SOUNDING_SPACING + 3) * millimetre)
    assert all(
        chart.soundings[rows, 2].max() >= z for rows, z in zip(near, afloat[:, 2], strict=True)
    )


def test_a_contour_runs_just_outside_its_true_place():
    xy = np.random.default_rng(0).uniform(-15, 15, (20_000, 2))
    chart = make_chart(np.c_[xy, -5 - np.hypot(*xy.T) / 10], interval=0.5)
    (ring,) = chart.contours.lines[6.0]
    assert 10 <= np.hypot(*ring.T).min() <= np.hypot(*ring.T).max() < 10.6


def test_the_order_of_the_soundings_does_not_matter():
    xyz = rough_survey(1).round(2)
    one, other = (make_chart(each, design_depth=7.5) for each in (xyz, xyz[::-1]))
    assert np.array_equal(one.soundings, other.soundings)
    assert [spot.xyz for spot in one.high_spots] == [spot.xyz for spot in other.high_spots]


def test_a_lake_sounded_on_lines_has_the_volume_of_its_bowl():
    x, y = np.meshgrid(np.arange(-90, 90, 0.5), np.arange(-80, 81, 20.0))
    x, y = (each[np.hypot(x, y) < 90] for each in (x, y))
    z = -8 * (1 - (x * x + y * y) / 100**2) + np.random.default_rng(0).normal(0, 0.03, len(x))
    chart = make_chart(np.c_[x, y, z], shoreline=shapely.Point(0, 0).buffer(100, 64))
    assert chart.seabed.on_lines
    for depth, area, volume in (each for each in chart.water if each.depth in (0, 2, 4)):
        assert area == pytest.approx(np.pi * 100**2 * (1 - depth / 8), rel=0.02)
        assert volume == pytest.approx(area * (8 - depth) / 2, rel=0.02)


@pytest.mark.parametrize("field", ["line", "time"])
def test_overlapping_lines_show_their_offset(field):
    rng = np.random.default_rng(0)
    line = np.repeat([1, 2], 6000)
    xy = rng.uniform((0, 0), (30, 10), (12_000, 2)) + np.outer(line, (0, 6))
    z = -10 + xy[:, 0] / 10 + 0.15 * line + rng.normal(0, 0.02, len(line))
    values = line if field == "line" else 1.7e9 + np.arange(len(line)) / 50 + 60 * line
    chart = make_chart(leadline.PointCloud(np.c_[xy, z], fields={field: values}))
    (found,) = chart.offsets
    assert (found.line[-1], found.offset) == ("2", pytest.approx(0.15, abs=0.01))
    assert "differ by up to 0.15" in chart.warnings[0] and chart.datum_sigma > 0.1


def test_an_order_passes_where_soundings_are_dense_and_sure_enough():
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, (40, 20), (40_000, 2))
    xy = xy[(xy[:, 0] < 20) | (rng.random(len(xy)) < 0.1)]
    xyz = np.c_[xy, rng.normal(-10, 0.02, len(xy))]
    cloud = leadline.PointCloud(xyz, fields={"tvu": np.where(xy[:, 1] < 5, 0.27, 0.25)})
    special, coarse = (make_chart(cloud, order=order).evidence for order in ("special", "1b"))
    assert np.nanmedian(special.allowed) == pytest.approx(0.261, abs=0.001)
    assert (special.column, special.within) == ("tvu", pytest.approx(0.75, abs=0.02))
    assert special.detected == pytest.approx(0.5, abs=0.07)
    assert (coarse.detected, coarse.within) == (None, 1)
