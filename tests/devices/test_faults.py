"""Bad lines and bad servos end in the right ping or a clear error, never a wrong ping."""

import threading
from itertools import count

import numpy as np
import pytest

from leadline import LeadlineError
from leadline.devices.emulators import pingsounders
from leadline.devices.emulators.dynamixel import HARDWARE_ERROR
from leadline.devices.rig import open_rig, open_servos, open_sounder
from leadline.devices.servos.feedback import measure_feedback
from leadline.devices.settling import Feedback
from leadline.devices.sounders.triggered import Reply, TriggeredSounder

SOUNDERS = ["s500", "ping1d", "isa500", "pa500"]
SERVOS = ["maestro", "pca9685", "dynamixel"]


def damage(data):
    return data[:-3] + bytes([data[-3] ^ 0x41]) + data[-2:]


def line_faults():
    """Split, then damage, then put garbage before, then double, each among clean replies."""
    turns = count()

    def deliver(data):
        return [
            [(0, data[:1]), (0.002, data[1:-1]), (0.004, data[-1:])],
            [(0, damage(data))],
            [(0, data)],
            [(0, b"\xff\x00BR\xf0\x01\xfe" + data)],
            [(0, data + data)],
        ][next(turns) % 5]

    return deliver


def once(fault):
    faults = [fault]
    return lambda data: faults.pop()(data) if faults else [(0, data)]


def impatient(table, seconds=0.05):
    return {table: {"timeout_s": seconds}}


def open_patiently(opener, config):
    """Short time-outs can expire on a busy host, which is not what these tests are about."""
    for _ in range(50):
        try:
            return opener(config)
        except LeadlineError:
            continue
    return opener(config)


@pytest.mark.parametrize("name", SOUNDERS)
def test_a_noisy_line_gives_the_right_ranges(name, bench, cleanup, monkeypatch):
    monkeypatch.setattr("leadline.devices.sounders.triggered.AFTER_DAMAGE_S", 0.01)
    bed = [0.5]
    emulated = bench(name, echo=lambda *_: bed[0], changes=impatient("sounder", 3))
    sounder = cleanup(open_sounder(emulated.config.sounder))
    emulated.rig.sounder.deliver = line_faults()
    for bed[0] in (0.9, 0.4, None, 1.7):
        assert sounder.measure() == pytest.approx(bed[0], abs=0.002)


class Script(TriggeredSounder):
    """A sounder and its link in one, whose nth trigger is answered after `delays[n]` more."""

    name = "script"

    def __init__(self, delays):
        super().__init__(self, 0.001)
        self.delays, self.due, self.triggers, self.bed = delays, [], 0, 0

    def trigger(self):
        self.due.append((self.triggers + self.delays.get(self.triggers, 0), self.bed))
        self.triggers += 1

    def read(self, timeout_s):
        ready = [reply for reply in self.due if reply[0] < self.triggers]
        self.due = [reply for reply in self.due if reply not in ready[:1]]
        return bytes(bed for _, bed in ready[:1])

    def decode(self, data):
        return [Reply(bed) for bed in data]

    def forget(self):
        pass


@pytest.mark.parametrize("delay", range(1, 12))
def test_a_reply_however_late_is_not_taken_for_a_later_aim(delay, monkeypatch):
    monkeypatch.setattr("leadline.devices.sounders.triggered.DOUBT_TIMEOUTS", 1e6)
    sounder = Script({1: delay})
    for sounder.bed in range(1, 8):
        assert sounder.measure() == sounder.bed


@pytest.mark.parametrize("name", ["s500", "ping1d", "pa500"])
def test_a_reply_held_until_the_next_aim_is_not_believed(name, bench, cleanup):
    bed, held = [0.5], []
    emulated = bench(name, echo=lambda *_: bed[0], changes=impatient("sounder", 0.4))
    sounder = cleanup(open_patiently(open_sounder, emulated.config.sounder))
    emulated.rig.sounder.deliver = once(lambda data: held.append(data) or [])
    assert sounder.measure() == pytest.approx(0.5, abs=0.002)
    bed[0] = 0.8
    emulated.rig.sounder.deliver = once(lambda data: [(0, held[0]), (0.02, data)])
    assert sounder.measure() == pytest.approx(0.8, abs=0.002)


def test_a_restarted_s500_gets_its_sound_speed_again(bench, cleanup):
    emulated = bench(echo=lambda *_: 2.0, changes=impatient("sounder", 0.4))
    sounder = cleanup(open_patiently(open_sounder, emulated.config.sounder))
    emulated.rig.sounder.device = pingsounders.S500Emulator(emulated.head)
    emulated.rig.sounder.deliver = once(lambda data: [])
    assert sounder.measure() == pytest.approx(2.0, abs=0.001)


def test_a_ping1d_whose_tracker_is_stuck_gives_the_echo_in_its_profile(bench, cleanup, monkeypatch):
    bed = [0.5]
    emulated = bench("ping1d", echo=lambda *_: bed[0])
    sounder = cleanup(open_sounder(emulated.config.sounder))
    sounder.measure()
    monkeypatch.setattr(pingsounders, "TRACKER_GAIN", 0)
    monkeypatch.setattr("leadline.devices.sounders.ping1d.CATCH_UP_S", 0.05)
    bed[0] = 1.234
    assert sounder.measure() == pytest.approx(1.234, abs=0.003)


@pytest.mark.parametrize("name", SOUNDERS)
@pytest.mark.parametrize("fault", ["silence", "garbage", "cable"])
def test_a_dead_sounder_is_an_error(name, fault, bench, cleanup):
    emulated = bench(name, changes=impatient("sounder", 0.03))
    sounder = cleanup(open_patiently(open_sounder, emulated.config.sounder))
    if fault == "cable":
        emulated.rig.sounder.close()
    emulated.rig.sounder.deliver = lambda data: [(0, b"\xaa" * len(data))] * (fault == "garbage")
    with pytest.raises(LeadlineError, match=r"sounder on .*: .*; check"):
        for _ in range(3):  # a reading may have been on its way
            sounder.measure()


def test_a_udp_sounder_that_never_answers_is_an_error(bench):
    emulated = bench(udp=True, changes=impatient("sounder"))
    emulated.rig.sounder.deliver = lambda data: []
    with pytest.raises(LeadlineError, match="does not answer"):
        open_rig(emulated.config)
    assert emulated.head.pan.commands == []


@pytest.mark.parametrize("name", SERVOS)
def test_bad_servo_replies_do_not_change_the_angles(name, bench, cleanup):
    emulated = bench(servos=name, changes=impatient("servos", 0.6))
    rig = cleanup(open_patiently(open_rig, emulated.config))
    faults = [
        lambda data: [(0, data[:1]), (0.003, data[1:])],
        lambda data: [(0, damage(data))],
        lambda data: [(0, b"\x07" + data)],
        lambda data: [(0.2, data)],
    ]
    turns = count()
    emulated.rig.servos.deliver = lambda data: (
        faults.pop()(data) if faults and next(turns) % 3 == 2 else [(0, data)]
    )
    ping = rig.ping(-40, 25)
    assert not faults
    assert (ping.pan_deg, ping.tilt_deg) == pytest.approx((-40, 25), abs=0.6)


@pytest.mark.parametrize("name", SERVOS)
def test_a_silent_servo_is_an_error_and_not_position_0(name, bench, cleanup):
    emulated = bench(servos=name, changes=impatient("servos", 0.1))
    servos = cleanup(open_patiently(open_servos, emulated.config.servos))
    emulated.rig.servos.deliver = lambda data: []
    with pytest.raises(LeadlineError, match="answer"):
        servos.angles()


@pytest.mark.parametrize("name", ["maestro", "dynamixel"])
def test_a_stalled_servo_is_an_error_and_is_let_go(name, bench, cleanup, wait_until):
    emulated = bench(servos=name, changes=impatient("servos", 0.6))
    rig = cleanup(open_patiently(open_rig, emulated.config))
    emulated.head.tilt.jammed = True
    with pytest.raises(LeadlineError, match=r"tilt servo: stalled at -?0° on its way to 30°"):
        rig.ping(10, 30)
    rig.close()
    wait_until(lambda: emulated.head.tilt.target is None)
    assert emulated.head.tilt.commands[-1] == pytest.approx(30, abs=0.1), "it was not sent to park"


def test_a_dynamixel_hardware_alert_is_an_error(bench, cleanup):
    emulated = bench(servos="dynamixel")
    rig = cleanup(open_rig(emulated.config))
    emulated.rig.servos.device.servos[2].set(HARDWARE_ERROR, 0x20)
    with pytest.raises(LeadlineError, match=r"tilt servo \(id 2\).*hardware fault"):
        rig.ping(0, 10)
    assert emulated.head.pan.target is None


def test_a_ping_during_which_the_head_moved_is_taken_again(bench, cleanup):
    knocked = threading.Event()

    def echo(origin, axis):
        if knocked.is_set():
            return 0.5
        knocked.set()
        emulated.head.tilt.drive(12)
        return 2.0

    emulated = bench(echo=echo)
    emulated.head.tilt.top_speed_deg_s = 1e9
    rig = cleanup(open_rig(emulated.config))
    emulated.rig.sounder.deliver = lambda data: [(0.02, data)]
    assert rig.ping(0, 20).range_m == pytest.approx(0.5)


def test_feedback_tells_drift_and_ringing_from_noise():
    steps, noise = np.arange(12), np.random.default_rng(0).normal(0, 0.3, (200, 12))
    assert not Feedback(np.column_stack([0.05 * steps, np.sin(steps / 2)])).still.any()
    assert Feedback(noise.T).still.mean() > 0.6
    assert not Feedback(30 * noise.T).still.any()


def test_feedback_voltages_are_measured_and_a_maestros_pulse_limits_noticed(bench):
    emulated = bench(changes={"servos": {"settle_s": 0.01}})
    ends = measure_feedback(emulated.config)
    assert ends["pan"] + ends["tilt"] == pytest.approx([0.3, 3.0] * 2, abs=0.01)
    emulated.rig.servos.device.limits_us = (992, 2000)
    with pytest.raises(LeadlineError, match=r"pan\.pulse_us"):
        measure_feedback(emulated.config)
