import numpy as np
import pytest
from pyproj import CRS, Transformer

from leadline import Frame, LeadlineError, PointCloud, fit_surface, measure_change
from leadline.change.differences.errors import Errors

ERODED, DEPOSITED = 0.5 * 2 * np.pi, 0.3 * 2 * np.pi * 0.8**2


def survey(seed, change=lambda xy: 0, count=5000, low=0, high=12):
    rng = np.random.default_rng(seed)
    xy = rng.uniform(low, high, (count, 2))
    return np.c_[
        xy, 0.15 * np.sin(xy[:, 0] + xy[:, 1] / 2) + change(xy) + rng.normal(0, 0.01, count)
    ]


def pit_and_mound(xy):
    def bell(centre, width):
        return np.exp(-((xy - centre) ** 2).sum(axis=1) / (2 * width**2))

    return 0.3 * bell((9, 9), 0.8) - 0.5 * bell((3.5, 3.5), 1)


@pytest.fixture(scope="module")
def before():
    return fit_surface(survey(0))


@pytest.mark.parametrize("seed", [1, 2])
def test_an_unchanged_bed_cropped_and_sounded_differently_shows_no_change(before, seed):
    change = measure_change(before, survey(seed, count=1500, low=3, high=16))
    assert change.erosion.value == change.deposition.value == 0 and change.net.holds(0)
    assert change.areas["net"] == pytest.approx(81, rel=0.05)
    assert np.mean(np.abs(change.overlap.rise) > change.detectable) < 0.08


def test_known_change(before):
    change = measure_change(before, survey(1, pit_and_mound))
    truths = ERODED, DEPOSITED, DEPOSITED - ERODED
    for volume, truth in zip(change.volumes.values(), truths, strict=True):
        assert volume.holds(truth) and volume.value == pytest.approx(truth, rel=0.05)


def test_a_tilt_gives_varying_values_and_no_stable_ground(before):
    change = measure_change(before, survey(1, lambda xy: 0.03 * (xy[:, 0] - 6)))
    expected = 0.03 * (change.overlap.cells.xy[:, 0] - 6)
    assert np.std(change.overlap.rise - expected) < 0.01
    assert change.erosion.value == pytest.approx(6.48, rel=0.05)
    assert change.offset is None and "stable" in change.warnings[0]


def test_a_datum_offset_is_reported_allowed_for_and_removed_on_request(before):
    after = fit_surface(survey(1, lambda xy: pit_and_mound(xy) + 0.04))
    kept = measure_change(before, after)
    assert kept.offset.value == pytest.approx(0.04, abs=0.002) and "datum" in kept.warnings[0]
    assert kept.net.holds(DEPOSITED - ERODED) and kept.erosion.holds(ERODED)
    removed = measure_change(before, after, remove_offset=True)
    assert removed.erosion.value == pytest.approx(ERODED, rel=0.05)


def test_a_stated_datum_uncertainty_never_averages_away(before):
    change = measure_change(before, survey(1, count=1000), datum_sigma=0.05)
    assert change.net.high - change.net.value == pytest.approx(1.96 * 0.05 * 144, rel=0.05)


def test_general_lowering_is_erosion(before):
    change = measure_change(before, survey(1, lambda xy: -0.3, count=1000))
    assert change.erosion.value == pytest.approx(0.3 * 144, rel=0.05) and change.erosion.low > 0


def test_a_shadow_over_the_change_is_bridged_and_reported(before):
    after = survey(1, pit_and_mound)
    change = measure_change(before, after[(np.abs(after[:, 0] - 4.2) > 0.6) | (after[:, 1] > 6)])
    assert change.erosion.holds(ERODED) and "not seen" in change.warnings[-1]


def test_frames_are_reconciled_or_refused():
    origin, zone_30, zone_31 = np.array([700_000, 5_572_000, 0]), CRS(32630), CRS(32631)
    first = PointCloud(survey(0, count=1500) + origin, Frame(zone_30))
    xyz = survey(1, pit_and_mound, 1500) + origin
    xyz[:, :2] = np.c_[Transformer.from_crs(zone_30, zone_31).transform(*xyz[:, :2].T)]
    change = measure_change(first, PointCloud(xyz, Frame(zone_31)))
    assert change.erosion.value == pytest.approx(ERODED, rel=0.05)
    with pytest.raises(LeadlineError, match="no CRS"):
        measure_change(first, xyz)


def test_surveys_that_do_not_overlap_are_refused(before):
    with pytest.raises(LeadlineError, match="do not overlap"):
        measure_change(before, survey(1, count=400, low=50, high=60))
    corners = np.r_[survey(1, count=400, low=-30, high=-20), survey(2, count=400, low=30, high=40)]
    with pytest.raises(LeadlineError, match="do not overlap"):
        measure_change(before, corners)


def test_merged_cells_keep_the_volumes_and_the_fine_grid(before, monkeypatch):
    after = fit_surface(survey(1, pit_and_mound))
    fine = measure_change(before, after, cell=0.08)
    monkeypatch.setattr("leadline.change.differences.overlap.MOST_CELLS", 4000)
    merged = measure_change(before, after, cell=0.08)
    assert merged.overlap.merged == 3 and "squares of 0.24 m" in merged.notes[-2]
    assert merged.erosion.holds(ERODED) and merged.deposition.holds(DEPOSITED)
    assert merged.net.value == pytest.approx(fine.net.value, abs=0.002)
    for (cells, bands), (same_cells, same) in zip(fine.blocks(), merged.blocks(), strict=True):
        np.testing.assert_array_equal([cells, bands[0]], [same_cells, same[0]])
        assert np.mean(bands[2] == same[2]) > 0.8


@pytest.mark.parametrize("count", [150, 5000])
def test_the_surfaces_part_of_a_volumes_error_is_that_of_joint_draws(before, count):
    after = fit_surface(survey(1, count=count))
    overlap = measure_change(before, after).overlap
    where = overlap.seen & (overlap.cells.xy < 6).all(axis=1)
    xy = overlap.cells.xy[where]
    drawn = (after.sample(xy, 500, 1) - before.sample(xy, 500, 2)).sum(axis=1).std()
    found = Errors(overlap, np.zeros(1), np.zeros(1)).of_volume(where)
    assert found == pytest.approx(drawn * overlap.cell_area, rel=0.2)
