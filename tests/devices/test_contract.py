"""What every scanner does, whichever drivers it has and whether or not it is simulated."""

from dataclasses import replace

import numpy as np
import pytest

from leadline import LeadlineError
from leadline.core.ping import direction
from leadline.devices.emulators.hobby import I2cEmulator
from leadline.devices.geometry import Geometry
from leadline.devices.rig import open_rig
from leadline.simulation.rig import SimulatedRig, nearest_bed
from leadline.simulation.tank import load_bed

BED = load_bed("wave")
RIGS = {
    "simulated": None,
    "s500 on maestro": {},
    "s500 by UDP on dynamixel": {"servos": "dynamixel", "udp": True},
    "ping1d on dynamixel": {"sounder": "ping1d", "servos": "dynamixel"},
    "isa500 on pca9685": {"sounder": "isa500", "servos": "pca9685"},
    "pa500 on maestro": {"sounder": "pa500"},
    "nmea on dynamixel": {"sounder": "nmea", "servos": "dynamixel"},
}


@pytest.mark.parametrize("name", RIGS)
def test_contract(name, bench, cleanup, wait_until):
    world = SimulatedRig(BED, 5, noise_m=0)
    emulated = None if RIGS[name] is None else bench(echo=world.echo, **RIGS[name])
    scanner = cleanup(open_rig(emulated.config)) if emulated else world
    assert not emulated or emulated.head.pan.commands == [], "opening must move nothing"
    assert (scanner.reach.pan_min_deg, scanner.reach.pan_max_deg) == (-180, 180)

    for aim in [(0, 0), (40, 35), (-150, 20)]:
        ping = scanner.ping(*aim)
        along = direction(ping.pan_deg, ping.tilt_deg)
        assert np.degrees(np.linalg.norm(along - direction(*aim))) < 0.6
        assert ping.range_m == pytest.approx(nearest_bed(BED, ping.origin, along, 5), abs=0.004)
        assert ping.seconds > 0

    world.dropouts = 1
    assert scanner.ping(100, 10).range_m is None
    for aim in [(0, 100), (np.nan, 0), (0, np.inf)]:
        with pytest.raises(LeadlineError, match="out of reach"):
            scanner.ping(*aim)

    scanner.close()
    scanner.close()
    if emulated:
        wait_until(lambda: emulated.head.pan.target is emulated.head.tilt.target is None)
        assert abs(emulated.head.tilt.angle) < 1


def test_the_i2c_chips_are_reached_through_smbus2(bench, cleanup, monkeypatch):
    emulated = bench(servos="pca9685")
    monkeypatch.setattr("smbus2.SMBus", {"/dev/i2c-1": I2cEmulator(emulated.head)}.get)
    servos = replace(emulated.config.servos, port="/dev/i2c-1")
    ping = cleanup(open_rig(replace(emulated.config, servos=servos))).ping(30, 20)
    assert (ping.pan_deg, ping.tilt_deg) == pytest.approx((30, 20), abs=0.5)


def test_offsets_put_the_echo_on_the_bed(bench, cleanup):
    offsets = {"axis_offset_m": [0.02, 0.01, -0.03], "transducer_offset_m": [0, 0.04, -0.06]}
    emulated = bench(
        servos="dynamixel",
        echo=SimulatedRig(BED, noise_m=0).echo,
        geometry=Geometry(axis_offset=(0.02, 0.01, -0.03), transducer_offset=(0, 0.04, -0.06)),
        changes={"geometry": offsets},
    )
    ping = cleanup(open_rig(emulated.config)).ping(120, 30)
    echo = ping.origin + ping.range_m * direction(ping.pan_deg, ping.tilt_deg)
    assert echo[2] == pytest.approx(BED.height(echo[None, :2])[0], abs=0.001)


def test_no_command_passes_the_limits(bench, cleanup):
    limits = {"pan": {"min_deg": -30, "max_deg": 50}, "tilt": {"min_deg": -10, "max_deg": 40}}
    emulated = bench(changes=limits)
    rig = cleanup(open_rig(emulated.config))
    rig.ping_joints(500, 500)
    rig.ping_joints(-500, -500)
    rig.close()
    pans, tilts = emulated.head.pan.commands, emulated.head.tilt.commands
    assert (min(pans), max(pans), min(tilts), max(tilts)) == pytest.approx(
        (-30, 50, -10, 40), abs=0.02
    )
