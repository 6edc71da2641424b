"""What the makers' documents and real recordings show, from inputs written here by hand."""

import struct
from dataclasses import replace
from itertools import count

import brping
import numpy as np
import pytest

from leadline import LeadlineError
from leadline.devices.config import SounderConfig
from leadline.devices.emulators import hobby
from leadline.devices.rig import open_rig, open_servos, open_sounder
from leadline.devices.servos.clock import measure_clock
from leadline.devices.sounders import ping1d

WINDOW_M = 6.0


def profile(*echoes, lobe_at=39):
    """Ring-down that saturates 31 samples, dips to 6% and peaks again at 56%; then (m, share)."""
    at = np.arange(200)
    levels = np.interp(at, [30, 33, lobe_at - 4, lobe_at, lobe_at + 6], [1, 0.06, 0.06, 0.56, 0.02])
    for metres, share in echoes:
        levels += share * np.exp(-0.5 * (at + 0.5 - 200 * metres / WINDOW_M) ** 2 / 4)
    levels += np.random.default_rng(0).uniform(0, 0.015, 200)
    return bytes((255 * levels.clip(0, 1)).astype(np.uint8))


class SerialPing1D:
    """Stands in for `serial.Serial`. It is deaf until a break and a U, and parses with brping."""

    def __init__(self):
        self.line, self.unread, self.numbers = [], b"", count()
        self.automatic, self.length_mm, self.speed = 1, None, 1_500_000
        self.state = 0, 0, profile()

    in_waiting = property(lambda self: len(self.unread))

    def send_break(self):
        self.line = ["break"]

    def write(self, data):
        self.line.append(data)
        if self.line[:2] != ["break", b"U"] or data == b"U":
            return
        table = brping.definitions.payload_dict_common | brping.definitions.payload_dict_ping1d
        asked = brping.PingMessage(msg_data=bytearray(data), payload_dict=table)
        if asked.name == "set_mode_auto":
            self.automatic = asked.mode_auto
        elif asked.name == "set_range" and not self.automatic:
            self.length_mm = asked.scan_length
        elif asked.name == "general_request":
            metres, confidence, samples = self.state
            fixed = round(1000 * metres), confidence, 100, next(self.numbers), 0, 6000, 3, 200
            payload = {
                5: bytes([1, 0, 0, 0]),
                1203: struct.pack("<I", self.speed),
                1300: struct.pack("<IHHIIIIH", *fixed) + samples,
            }[asked.requested_id]
            frame = b"BR" + struct.pack("<HHBB", len(payload), asked.requested_id, 0, 0) + payload
            self.unread += frame + struct.pack("<H", sum(frame) & 0xFFFF)

    def read(self, size):
        data, self.unread = self.unread[:size], self.unread[size:]
        return data

    def close(self): ...


@pytest.fixture
def sounder(monkeypatch):
    device = SerialPing1D()
    monkeypatch.setattr("serial.Serial", lambda *_, **__: device)
    monkeypatch.setattr(ping1d, "POLL_S", 0)
    monkeypatch.setattr(ping1d, "CATCH_UP_S", 0.02)
    return device, open_sounder(SounderConfig("ping1d", "port", 9600, 8, 1500, timeout_s=0.02))


@pytest.mark.parametrize(
    ("tracked", "confidence", "samples", "expected"),
    [
        (0.0, 0, profile(), None),
        (1.18, 0, profile(), None),
        (3.0, 0, profile(lobe_at=70), None),
        (4.45, 90, profile((4.45, 0.2)), 4.45),
        (4.45, 90, profile((4.45, 0.05)), 4.45),
        (4.45, 90, profile((4.45, 0.1), lobe_at=70), 4.45),
        (1.5, 100, profile((1.5, 0.9), (3.0, 0.4)), 1.5),
        (2.5, 60, profile((4.45, 0.3)), 4.45),
        (2.5, 60, profile(), None),
    ],
    ids=range(9),
)
def test_a_ping1ds_ring_down_is_never_the_bed(sounder, tracked, confidence, samples, expected):
    device, driver = sounder
    device.state = 5.0, 100, profile((5.0, 0.8))
    assert driver.measure() == pytest.approx(5.0)
    device.state = tracked, confidence, samples
    assert driver.measure() == pytest.approx(expected, abs=0.015)


def test_a_ping1d_is_given_its_range_in_manual_mode_and_its_baud_rate_after_a_restart(sounder):
    device, driver = sounder
    assert (device.length_mm, device.automatic) == (8000, 1)
    device.line, device.state = [], (5.0, 100, profile((5.0, 0.8)))
    assert driver.measure() == pytest.approx(5.0)


@pytest.mark.parametrize("drive_mode", [0, 0b0100, 0b1101])
def test_a_dynamixel_keeps_its_speed_limit_after_a_dip_in_power(bench, cleanup, drive_mode):
    emulated = bench(servos="dynamixel", changes={"servos": {"speed_deg_s": 60}})
    pan = emulated.rig.servos.device.servos[1]
    pan.set((10, 1), drive_mode)
    servos = cleanup(open_servos(emulated.config.servos))
    assert pan.get((10, 1)) == drive_mode & 1, "the direction that its owner chose stays"
    servos.move(1, 1)
    pan.lose_power()
    servos.move(80, 1)
    assert emulated.head.pan.target == pytest.approx(80, abs=0.1)
    assert emulated.head.pan.speed_deg_s == pytest.approx(60, abs=1)


def test_hobby_boards_are_set_up_again_after_a_dip_in_power(bench, cleanup, wait_until):
    emulated = bench(changes={"servos": {"speed_deg_s": 60}})
    servos = cleanup(open_servos(emulated.config.servos))
    emulated.head.pan.limit_speed(0)
    servos.move(80, 1)
    wait_until(lambda: emulated.head.pan.target)
    assert emulated.head.pan.speed_deg_s == pytest.approx(60, abs=2)

    emulated = bench(servos="pca9685")
    rig = cleanup(open_rig(emulated.config))
    emulated.rig.servos.device.pwm.lose_power()
    assert rig.ping(30, 20).pan_deg == pytest.approx(30, abs=0.6)


def test_a_pca9685s_clock_is_measured_and_then_allowed_for(bench, cleanup, monkeypatch):
    monkeypatch.setattr("leadline.devices.servos.clock.SAMPLES", 150)
    emulated = bench(servos="pca9685")
    config, pan = emulated.config.servos, emulated.head.pan
    board = hobby.I2cEmulator(emulated.head)
    board.pwm.clock_mhz = 27
    monkeypatch.setattr("smbus2.SMBus", lambda port: board)
    config = replace(config, port="/dev/i2c-1", pwm_clock_mhz=None)
    clock = measure_clock(config)
    assert clock == pytest.approx(27, abs=0.1) and pan.commands == []
    for clock_mhz, angles in ((None, [-10, 64]), (clock, [0, 80])):
        servos = open_servos(replace(config, pwm_clock_mhz=clock_mhz))
        assert [servos.move(to, 0) or pan.target for to in (0, 80)] == pytest.approx(angles, abs=1)
    monkeypatch.setattr(hobby, "SPARE_INPUT", None)
    with pytest.raises(LeadlineError, match="output 15 to input A1"):
        measure_clock(config)
