import numpy as np
import pytest
from scipy.stats import norm

from leadline import Frame, LeadlineError
from leadline.core.grid import Grid
from leadline.core.ping import Reach
from leadline.io.rasters.geotiff import write_geotiff
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import KnownBed, load_bed

FLAT = load_bed("flat")


@pytest.mark.parametrize(("beam", "tilt"), [(0, 0), (0, 35), (5, 0), (5, 35), (20, 60), (20, 5)])
def test_range_to_a_level_bed_is_along_the_steepest_ray(beam, tilt):
    ping = SimulatedRig(FLAT, beam, noise_m=0).ping(77, tilt)
    assert ping.range_m == pytest.approx(0.5 / np.cos(np.radians(max(0, tilt - beam / 2))), 5e-4)


@pytest.mark.parametrize(("tilt", "threshold_db"), [(25, -13), (45, -13), (45, -8)])
def test_a_soft_beam_reports_a_quantile_of_its_gaussian_pattern(tilt, threshold_db):
    heard = SimulatedRig(FLAT, 2, noise_m=0, threshold_db=threshold_db).ping(10, tilt).range_m
    share = 10 ** (threshold_db / 10) / np.cos(np.radians(tilt)) ** 2
    expected = tilt + norm.ppf(share) * 2 / np.sqrt(16 * np.log(2))
    assert np.degrees(np.arccos(0.5 / heard)) == pytest.approx(expected, abs=0.05)


def test_echoes_are_lost_where_the_bed_slopes_away():
    slope = KnownBed("slope", lambda xy: -0.5 - 0.3 * xy[:, 0].clip(-1, 2))
    for rig in (SimulatedRig(slope, 25, threshold_db=-4), SimulatedRig(slope, 25, fade_deg=40)):
        assert rig.ping(180, 40).range_m and not rig.ping(0, 40).range_m


def test_a_ridge_hides_the_bed_behind_it():
    ridge = KnownBed("ridge", lambda xy: np.where(np.abs(xy[:, 0] - 0.2) < 0.03, -0.2, -0.5))
    assert SimulatedRig(ridge, noise_m=0).ping(0, 30).range_m == pytest.approx(0.34, abs=1e-3)


def test_no_echo_comes_from_the_horizon():
    rig = SimulatedRig(FLAT, reach=Reach(tilt_max_deg=120))
    assert rig.ping(0, 88).range_m is None and rig.ping(0, 110).range_m is None


def test_faults_come_at_their_rates():
    rig = SimulatedRig(FLAT, noise_m=0.002, dropouts=0.2, false_echoes=0.25)
    ranges = np.array([rig.ping(0, 0).range_m for _ in range(1000)], dtype=float)
    true = np.abs(ranges - 0.5) < 0.008
    assert np.isnan(ranges).mean() == pytest.approx(0.2, abs=0.04)
    assert true.mean() == pytest.approx(0.6, abs=0.05)
    assert ranges[true].std() == pytest.approx(0.002, rel=0.15)
    assert (ranges > 0.99).any() and (ranges < 0.3).any()


def test_servo_error_moves_the_beam_but_not_the_reported_aim():
    rig = SimulatedRig(FLAT, noise_m=0, servo_error_deg=0.5)
    pings = [rig.ping(0, 45) for _ in range(200)]
    assert {ping.tilt_deg for ping in pings} == {45}
    spread = np.std([ping.range_m for ping in pings])
    assert spread == pytest.approx(0.5 * 2**0.5 * np.radians(0.5), rel=0.2)


def test_the_clock_counts_the_longer_of_the_two_moves():
    rig = SimulatedRig(FLAT, reach=Reach(slew_deg_s=100, ping_s=0.2))
    assert [rig.ping(90, 10).seconds, rig.ping(80, 40).seconds] == pytest.approx([1.1, 0.5])
    assert rig.clock_s == pytest.approx(1.6)


def test_a_geotiff_is_centred_below_the_head_with_north_up(tmp_path):
    grid = Grid(500_000, 4_000_000, 0.5, 40, 60)
    heights = 100 + 0.1 * (grid.centres()[:, 1] - 4_000_010)
    heights[0] = np.nan
    write_geotiff(tmp_path / "bed.tif", grid, {"elevation": heights}, Frame())
    bed = load_bed(tmp_path / "bed.tif")
    assert bed.radius == 9
    found = bed.height(np.array([(0.0, 0), (0, 5), (5, 0)]))
    assert found == pytest.approx([-11.25, -10.75, -11.25], abs=0.03)


def test_bad_settings_are_named():
    with pytest.raises(LeadlineError, match="flat, hole, wave"):
        load_bed("dune")
    with pytest.raises(LeadlineError, match="dropouts"):
        SimulatedRig(FLAT, dropouts=5)
    with pytest.raises(LeadlineError, match="out of reach"):
        SimulatedRig(FLAT, reach=Reach(pan_min_deg=0, pan_max_deg=90)).ping(120, 10)
