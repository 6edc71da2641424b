import numpy as np
import pytest

from leadline.core.ping import Reading, direction
from leadline.devices.geometry import Axis, Geometry


@pytest.mark.parametrize(
    "geometry",
    [
        Geometry(),
        Geometry(Axis(scale=-1), Axis(zero_deg=3, scale=-1.05), lean_x_deg=2, lean_y_deg=-3),
        Geometry(Axis(-180, 180), Axis(0, 60)),
        Geometry(Axis(-20, 70), Axis(-50, 5)),
    ],
)
def test_every_aim_within_reach_is_met_within_the_limits(geometry):
    reach, rng = geometry.reach(100, 0.1), np.random.default_rng(0)
    for _ in range(200):
        aim = rng.uniform(reach.pan_min_deg, reach.pan_max_deg), rng.uniform(0, reach.tilt_max_deg)
        shafts = geometry.shafts(*aim)
        assert all(
            a.low_deg <= s <= a.high_deg
            for a, s in zip((geometry.pan, geometry.tilt), shafts, strict=True)
        )
        assert geometry.beam(*shafts)[1] == pytest.approx(direction(*aim), abs=1e-9)


def test_two_180_degree_servos_reach_behind_by_leaning_back():
    assert Geometry().shafts(135, 89) == pytest.approx((-45, -89))
    assert Geometry().shafts(170, 0) == pytest.approx((-10, 0), abs=0.01)


def test_offsets_and_lean_worked_by_hand():
    ping = Geometry(axis_offset=(0.1, 0, -0.2), transducer_offset=(0, 0, -0.05)).ping(
        Reading(90, 90, 1)
    )
    assert (*ping.origin, ping.pan_deg, ping.tilt_deg) == pytest.approx((0, 0.15, -0.2, 90, 90))
    ping = Geometry(lean_y_deg=2).ping(Reading(0, 0, None))
    assert (ping.pan_deg, ping.tilt_deg, ping.range_m) == pytest.approx((90, 2, None))
