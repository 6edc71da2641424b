import numpy as np
import pytest
from pyproj import CRS, Transformer

import leadline
from leadline import Frame, LeadlineError, PointCloud, fit_surface, measure_change

ERODED, DEPOSITED = 0.5 * 2 * np.pi, 0.15 * 2 * np.pi


def bed(x, y):
    return -5 + 0.15 * np.sin(x + y / 2)


def pit_and_mound(x, y):
    def bell(centre):
        return np.exp(-((x - centre) ** 2 + (y - centre) ** 2) / 2)

    return bed(x, y) + 0.15 * bell(8.5) - 0.5 * bell(3.5)


@pytest.fixture(scope="module")
def before(sound):
    return sound(bed, 0)


@pytest.fixture(scope="module")
def known(before, sound):
    return measure_change(before, sound(pit_and_mound, 1))


def test_an_unchanged_bed_cropped_and_sounded_differently_shows_no_change(before, sound):
    after = sound(bed, 1, count=2300, side=16)
    change = measure_change(fit_surface(before), after[(after[:, :2] > 3).all(axis=1)])
    assert change.erosion.value == change.deposition.value == 0 and change.net.holds(0)
    assert change.areas["net"] == pytest.approx(81, rel=0.05)
    assert np.mean(np.abs(change.overlap.rise) > change.detectable) < 0.08
    assert "outside the other" in change.warnings[0]


def test_known_change_and_its_regions(known):
    truths = ERODED, DEPOSITED, DEPOSITED - ERODED
    for volume, truth in zip(known.volumes.values(), truths, strict=True):
        assert volume.holds(truth) and volume.value == pytest.approx(truth, rel=0.06)
    pit, mound = known.regions
    assert (pit.kind, mound.kind) == ("erosion", "deposition") and not known.warnings
    assert (pit.x, pit.y, pit.greatest) == pytest.approx((3.5, 3.5, -0.5), abs=0.25)
    assert (pit.volume.value, pit.area) == (known.erosion.value, known.areas["erosion"])


def test_the_order_of_soundings_does_not_matter_and_swapping_surveys_swaps_signs(
    before, sound, known
):
    after = sound(pit_and_mound, 1)
    assert measure_change(before[::-1], after[::-1]).volumes == known.volumes
    assert measure_change(after, before).deposition == pytest.approx(known.erosion, rel=1e-3)


def test_the_map_converts_to_xarray(known):
    pytest.importorskip("xarray")
    pit = known.to_xarray().sel(x=3.5, y=3.5, method="nearest")
    assert float(pit.change) == pytest.approx(-0.5, abs=0.04) and pit.region == -1


def test_a_tilt_leaves_no_stable_ground(before, sound):
    change = measure_change(before, sound(lambda x, y: bed(x, y) + 0.03 * (x - 6), 1))
    assert np.std(change.overlap.rise - 0.03 * (change.overlap.cells.xy[:, 0] - 6)) < 0.01
    assert change.erosion.value == pytest.approx(6.48, rel=0.05)
    assert change.offset is None and "stable" in change.warnings[0]


def test_a_datum_offset_is_reported_allowed_for_and_removed_on_request(before, sound):
    after = sound(lambda x, y: pit_and_mound(x, y) + 0.04, 1)
    kept = measure_change(before, after)
    assert kept.offset.value == pytest.approx(0.04, abs=0.002) and "datum" in kept.warnings[0]
    assert kept.net.holds(DEPOSITED - ERODED) and kept.erosion.holds(ERODED)
    removed = measure_change(before, after, remove_offset=True)
    assert removed.erosion.value == pytest.approx(ERODED, rel=0.05)


def test_a_stated_datum_uncertainty_never_averages_away(before, sound):
    change = measure_change(before, sound(bed, 1, count=1000), datum_sigma=0.05)
    assert change.net.high - change.net.value == pytest.approx(1.96 * 0.05 * 144, rel=0.05)


def test_general_lowering_is_erosion(before, sound):
    change = measure_change(before, sound(lambda x, y: bed(x, y) - 0.3, 1, count=1000))
    assert change.erosion.value == pytest.approx(0.3 * 144, rel=0.05) and change.erosion.low > 0


def test_heave_and_tide_errors_are_not_change_but_the_intervals_allow_that_they_are(
    sound, true_volumes
):
    def ribbed(x, y):
        return bed(x, y) + 0.015 * np.sin(1.3 * y) + 0.015 * np.sign(np.sin(y / 3))

    change = measure_change(*(sound(f, n, 20_000, 40, 0.02) for n, f in enumerate((bed, ribbed))))
    for volume, truth in zip(change.volumes.values(), true_volumes(bed, ribbed), strict=True):
        assert volume.holds(0) and volume.holds(truth)


def test_a_shadow_over_part_of_the_change_is_bridged_and_reported(before, sound):
    after = sound(pit_and_mound, 1)
    change = measure_change(before, after[(np.abs(after[:, 0] - 4.2) > 0.6) | (after[:, 1] > 6)])
    assert change.erosion.holds(ERODED) and "not seen" in change.warnings[-1]


def test_frames_are_reconciled_or_refused(sound):
    origin, zone_30, zone_31 = np.array([700_000, 5_572_000, 0]), CRS(32630), CRS(32631)
    first = PointCloud(sound(bed, 0, 1500) + origin, Frame(zone_30))
    xyz = sound(pit_and_mound, 1, 1500) + origin
    xyz[:, :2] = np.c_[Transformer.from_crs(zone_30, zone_31).transform(*xyz[:, :2].T)]
    change = measure_change(first, PointCloud(xyz, Frame(zone_31)))
    assert change.erosion.value == pytest.approx(ERODED, rel=0.05)
    with pytest.raises(LeadlineError, match="no CRS"):
        measure_change(first, xyz)


def test_surveys_that_do_not_overlap_are_refused(before):
    corners = np.r_[before[:400] - (30, 30, 0), before[:400] + np.array([30, 30, 0])]
    for after in (before + np.array([50, 50, 0]), corners):
        with pytest.raises(LeadlineError, match="do not overlap"):
            measure_change(before, after)


def test_merged_cells_keep_the_volumes_and_the_fine_grid(before, sound, known, monkeypatch):
    monkeypatch.setattr("leadline.change.differences.overlap.MOST_CELLS", 2000)
    merged = measure_change(before, sound(pit_and_mound, 1))
    assert merged.overlap.merged == 3 and "squares of 0.3 m" in merged.notes[-2]
    assert merged.erosion.holds(ERODED) and merged.deposition.holds(DEPOSITED)
    assert merged.net.value == pytest.approx(known.net.value, abs=0.002)
    for (cells, bands), (same_cells, same) in zip(known.blocks(), merged.blocks(), strict=True):
        np.testing.assert_array_equal([cells, bands[0]], [same_cells, same[0]])
        assert np.mean(bands[2] == same[2]) > 0.8


def test_change_on_a_tile_corner_is_counted_once(sound, monkeypatch, scheduler, tmp_path):
    def pitted(x, y):
        return bed(x, y) - (1 - np.hypot(x - 20, y - 20) / 6).clip(min=0)

    surveys = sound(bed, 0, 50_000, 40), sound(pitted, 1, 50_000, 40)
    whole = measure_change(*surveys)
    monkeypatch.setattr("leadline.change.differences.comparison.TILE_POINTS", 30_000)
    tiled = measure_change(*surveys)
    assert len(tiled.regions) == 1 and tiled.erosion.holds(12 * np.pi)
    assert tiled.erosion.value == pytest.approx(whole.erosion.value, rel=0.002)
    assert tiled.areas["net"] == pytest.approx(whole.areas["net"], rel=0.002)

    monkeypatch.setattr("leadline.io.rasters.blocks.HELD_CELLS", 0)
    files = tmp_path / "before.ply", tmp_path / "after.ply"
    for xyz, path in zip(surveys, files, strict=True):
        leadline.write(xyz, path)
    on_cluster = leadline.workflows.change(*files, tmp_path / "out", scheduler=scheduler)
    assert on_cluster.erosion == pytest.approx(tiled.erosion, rel=1e-6)


def test_the_inside_of_a_pile_is_no_region():
    def survey(depth, seed):
        rng = np.random.default_rng(seed)
        xy = rng.uniform(-5, 5, (12_000, 2))
        xy = xy[np.hypot(*xy.T) > 0.6]
        z = -8 - depth * (1 - np.hypot(*xy.T) / 4).clip(min=0)
        turn = rng.uniform(0, 2 * np.pi, 6000)
        face = np.c_[0.6 * np.cos(turn), 0.6 * np.sin(turn), rng.uniform(z.min(), -4, 6000)]
        return np.r_[np.c_[xy, z], face] + rng.normal(0, 0.01, (len(xy) + 6000, 3))

    assert len(measure_change(survey(1.0, 0), survey(1.5, 1)).regions) == 1
