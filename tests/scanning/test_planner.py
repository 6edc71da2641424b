from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from leadline import LeadlineError, Planner
from leadline.core.ping import Reach, direction
from leadline.scanning import mapper
from leadline.scanning.disc import sunflower
from leadline.scanning.planner import STRATEGIES
from leadline.simulation.rig import SERVOS, SimulatedRig
from leadline.simulation.tank import KnownBed, load_bed

FLAT, HOLE, WAVE = map(load_bed, ("flat", "hole", "wave"))


def scan(rig, pings, spoil=lambda number, ping: ping, **settings):
    planner = Planner(rig.bed.radius, rig.beam_deg, **{"beam_sigma_deg": 0} | settings)
    while len(planner.pings) < pings and not planner.done:
        planner.tell_many([spoil(len(planner.pings), rig.ping(*planner.ask()))])
    return planner


def errors(planner, bed):
    xy = sunflower(600, bed.radius)
    height, sigma = planner.surface().predict(xy)
    return height - bed.height(xy), sigma


def rmse(planner, bed):
    return np.sqrt(np.mean(errors(planner, bed)[0] ** 2))


@pytest.fixture(scope="module")
def hole_scan():
    return scan(SimulatedRig(HOLE, beam_deg=5), 80)


def test_half_the_pings_beat_max_sigma_with_a_pencil_beam():
    theirs = scan(SimulatedRig(HOLE), 100, strategy="max-sigma")
    assert rmse(scan(SimulatedRig(HOLE), 50), HOLE) < rmse(theirs, HOLE) < 0.003


def test_a_wide_beam_leaves_no_bias_and_an_honest_sigma(hole_scan):
    # One map's errors are strongly correlated, so coverage is judged over several.
    others = [scan(SimulatedRig(HOLE, 5, seed=seed), 80, seed=seed) for seed in range(1, 8)]
    error, sigma = np.hstack([errors(planner, HOLE) for planner in (hole_scan, *others)])
    assert np.sqrt(np.mean(error**2)) < 0.001
    assert 0.9 < np.mean(np.abs(error) < 1.96 * sigma) < 0.99
    assert 0.4 < hole_scan.estimated_error / rmse(hole_scan, HOLE) < 2.5


def test_joint_samples_bracket_the_volume_of_the_cone(hole_scan):
    draws = hole_scan.surface().sample(sunflower(1500, 0.4), 200)
    volumes = (-0.5 - draws).mean(axis=1) * np.pi * 0.4**2
    cone = np.pi * 0.2**2 * 0.1 / 3
    assert abs(volumes.mean() - cone) < 3 * volumes.std() < 0.1 * cone


def test_sigma_and_samples_allow_for_the_tip_that_the_beam_cannot_reach(hole_scan):
    surface, places = hole_scan.surface(), [(0, 0), (0.1, 0)]
    (tip, _), sigma = surface.predict(places)
    assert abs(tip + 0.6) < 1.96 * sigma[0] < 0.04
    assert sigma[1] < 0.002
    assert surface.sample(places, 2000).std(axis=0) == pytest.approx(sigma, rel=0.1)


@pytest.mark.parametrize(("told", "threshold_db"), [(3.5, None), (6.5, -13)])
def test_a_wrong_width_is_learnt_on_a_plain_bed_and_kept_in_sigma(told, threshold_db):
    rig, planner = SimulatedRig(FLAT, 5, 0.0003, threshold_db=threshold_db), Planner(0.4, told)
    for _ in range(45):
        planner.tell_many([rig.ping(*planner.ask())])
    (trusting := Planner(0.4, told, beam_sigma_deg=0)).tell_many(planner.pings)
    error, sigma = errors(planner, FLAT)
    assert rmse(planner, FLAT) < rmse(trusting, FLAT) / 2
    assert np.mean(np.abs(error) < 1.96 * sigma) > 0.9


def test_a_log_told_at_once_gives_the_same_map(hole_scan):
    replayed = Planner(0.4, 5, beam_sigma_deg=0)
    replayed.tell_many(hole_scan.pings)
    np.testing.assert_array_equal(errors(replayed, HOLE), errors(hole_scan, HOLE))


def test_a_raster_with_fish_and_no_second_tries_is_mapped(monkeypatch):
    monkeypatch.setattr(mapper, "MAX_SEARCHED", 40)
    rig = SimulatedRig(WAVE, beam_deg=5, false_echoes=0.05)
    planner = Planner(0.4, 5, beam_sigma_deg=0)
    planner.tell_many(rig.ping(pan, t) for pan in range(0, 360, 20) for t in range(4, 45, 6))
    assert rmse(planner, WAVE) < 0.0012


def test_twenty_metres_down_on_a_slope_with_an_independent_sounder():
    normal = np.array([-0.2, 0.1, 1]) / np.linalg.norm([-0.2, 0.1, 1])
    planner, rng = Planner(12, 10, beam_sigma_deg=0), np.random.default_rng(0)
    for _ in range(40):
        pan, tilt = planner.ask()
        incidence = np.arccos(-direction(pan, tilt) @ normal) - np.radians(5)
        planner.tell(pan, tilt, 20 * normal[2] / np.cos(max(0, incidence)) + rng.normal(0, 0.02))
    assert rmse(planner, KnownBed("slope", lambda xy: xy @ (0.2, -0.1) - 20, 12)) < 0.015


def test_finds_a_small_hole_far_from_the_centre_and_spends_pings_on_it():
    centre = np.array([-0.2, 0.2])
    bed = KnownBed(
        "dimple", lambda xy: -0.5 - 0.04 * np.exp(-((xy - centre) ** 2).sum(1) / 0.04**2)
    )
    planner = scan(SimulatedRig(bed), 100)
    assert planner.surface().predict(centre)[0] == pytest.approx(-0.54, abs=0.005)
    assert np.sum(np.hypot(*(planner.echoes()[:, :2] - centre).T) < 0.1) > 12  # even cover gives 6


def test_false_echoes_are_left_out_and_their_aims_tried_again():
    factors = {0: 0.3, 5: 2.0, 25: 0.6, 33: 2.0, 41: 0.9}

    def spoil(number, ping):
        return replace(ping, range_m=ping.range_m * factors.get(number, 1))

    planner = scan(SimulatedRig(WAVE, beam_deg=5, seed=1), 70, spoil)
    assert set(np.flatnonzero(np.isnan(planner.echoes()[:, 0]))) == set(factors)
    assert rmse(planner, WAVE) < 0.001
    aims = np.array([direction(ping.pan_deg, ping.tilt_deg) for ping in planner.pings])
    assert all(np.isclose(aims[n + 1 :] @ aims[n], 1, atol=1e-9, rtol=0).any() for n in factors)


@pytest.mark.parametrize("factor", [np.nan, 2.0], ids=["no echo", "double echo"])
def test_does_not_keep_aiming_where_it_cannot_see(factor):
    def is_blind(ping):
        return 0 < ping.pan_deg < 90 and ping.tilt_deg > 12

    def spoil(number, ping):
        return replace(ping, range_m=ping.range_m * factor) if is_blind(ping) else ping

    planner = scan(SimulatedRig(FLAT), 100, spoil)
    assert sum(map(is_blind, planner.pings[50:])) < 13  # its share of the area would be 12
    assert 0.05 < planner.unseen < 0.35
    assert rmse(planner, FLAT) < 0.001


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_keeps_within_reach(strategy):
    reach = Reach(tilt_max_deg=25, pan_min_deg=100, pan_max_deg=250)
    planner = scan(SimulatedRig(FLAT, reach=reach), 30, strategy=strategy, reach=reach)
    assert all(100 <= p.pan_deg <= 250 and 0 <= p.tilt_deg <= 25 for p in planner.pings)
    assert len({(round(p.pan_deg), round(p.tilt_deg)) for p in planner.pings}) > 20
    assert planner.unseen > 0.7


def test_counting_travel_saves_rig_time():
    careless, careful = SimulatedRig(FLAT), SimulatedRig(FLAT)
    scan(careless, 50)
    assert rmse(scan(careful, 50, reach=SERVOS), FLAT) < 0.0006
    assert careful.clock_s < 0.8 * careless.clock_s


def test_stops_by_itself_within_the_tolerance():
    planner = scan(SimulatedRig(WAVE, beam_deg=5), 200, tolerance=0.001)
    assert planner.done and len(planner.pings) < 150
    assert rmse(planner, WAVE) <= 0.001


def test_aims_depend_on_neither_threads_nor_looking_at_the_map():
    with threadpool_limits(2):
        expected = scan(SimulatedRig(HOLE, 5), 30).pings
    planner = Planner(0.4, 5, beam_sigma_deg=0)
    for number, ping in enumerate(expected):
        assert planner.ask() == planner.ask() == (ping.pan_deg, ping.tilt_deg)
        planner.tell_many([ping])
        assert planner.estimated_error > 0
        if number % 8 == 0:
            assert np.isfinite(planner.surface().predict([0, 0])).all()


def test_the_sweep_goes_out_and_back_in_two_degree_steps_and_ends(monkeypatch):
    planner = scan(SimulatedRig(FLAT), 10_000, strategy="sweep", reach=Reach(80, 0, 10))
    aims = [(ping.pan_deg, ping.tilt_deg) for ping in planner.pings]
    out = list(range(0, 42, 2))  # the edge is at 38.7°
    assert aims == [(pan, t) for pan in range(0, 12, 2) for t in (out[::-1] if pan % 4 else out)]

    monkeypatch.setattr(mapper, "MAX_ECHOES", 40)
    replayed = Planner(0.4)
    replayed.tell_many(planner.pings)
    assert np.isfinite(replayed.echoes()[:, 0]).sum() == 40


def test_the_origin_of_each_ping_counts():
    planner = Planner(0.4)
    for pan in range(0, 360, 30):
        planner.tell(pan, 20, 0.4 / np.cos(np.radians(20)), origin=(0.02, 0, -0.1))
    assert rmse(planner, FLAT) < 1e-4


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_silence_gives_aims_but_no_surface(strategy):
    planner = Planner(0.4, strategy=strategy, tolerance=0.01)
    for silent in (None, np.nan, np.inf, 0) * 3:
        planner.tell(*planner.ask(), silent)
    assert planner.estimated_error == np.inf and not planner.done
    with pytest.raises(LeadlineError, match="no ping has had an echo"):
        planner.surface()


def test_a_sounder_stuck_on_one_aim_still_gives_a_map():
    planner = Planner(0.4, 5)
    for _ in range(30):
        planner.tell(0, 0, 0.5)
        assert np.isfinite(planner.ask()).all()
    assert planner.surface().predict([0, 0])[0] == pytest.approx(-0.5, abs=0.001)


@pytest.mark.parametrize(
    "settings",
    [
        {"radius": 0},
        {"beam_deg": np.nan},
        {"seed": -1},
        {"strategy": "x"},
        {"tolerance": -1},
        {"beam_sigma_deg": -1},
        {"piles": [(1, 0, 1)]},
    ],
    ids=str,
)
def test_bad_settings_are_named(settings):
    with pytest.raises(LeadlineError, match=f"^{next(iter(settings))}: "):
        Planner(**{"radius": 0.4} | settings)


@pytest.mark.parametrize("ping", [(np.nan, 0, 1), (0, 0, -1), (0, 0, 1e9), (0, "down", 1)])
def test_a_bad_ping_is_refused_and_not_kept(ping):
    planner = Planner(0.4)
    with pytest.raises(LeadlineError, match=r"^ping: "):
        planner.tell(*ping)
    assert planner.pings == []


def test_replaying_gives_what_a_new_planner_would():
    rig = SimulatedRig(load_bed("hole"), 5, false_echoes=0.1, dropouts=0.1, seed=3)
    live, new = Planner(0.4, 5), Planner(0.4, 5)
    for _ in range(45):
        live.tell_many([rig.ping(*live.ask())])
    live.replay()
    new.tell_many(live.pings)
    assert (live.estimated_error, live.ask()) == (new.estimated_error, new.ask())
    np.testing.assert_array_equal(live.echoes(), new.echoes())
