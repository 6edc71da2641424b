"""Emulated rigs that run far faster than real ones, with time-outs long enough for a busy host."""

import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from leadline.devices.emulators.head import Head, Shaft
from leadline.devices.emulators.rig import EmulatedRig, write_rig_file
from leadline.devices.link import retries
from leadline.devices.rigfile import read_rig
from leadline.devices.sounders import s500
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed


@pytest.fixture
def cleanup():
    """`cleanup(thing)` closes it when the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def wait_until():
    """For commands that get no reply, which an emulator obeys a moment after they are sent."""

    def wait(condition):
        assert any(condition() or time.sleep(0.005) for _ in retries(1, 30))

    return wait


@pytest.fixture
def bench(tmp_path, monkeypatch, cleanup):
    """Start emulators; gives them as .rig, their .head, the rig file's .path and its .config.

    `changes` are tables to merge into the rig file.
    """
    pytest.importorskip("termios", reason="the emulators need pseudo-terminals")
    monkeypatch.setattr(s500, "PING_INTERVAL_S", 0.002)

    def start(sounder="s500", servos="maestro", *, udp=False, echo=None, changes=(), **truth):
        echo = echo or SimulatedRig(load_bed("wave"), 5, noise_m=0).echo
        head = Head(echo, pan=Shaft(5000), tilt=Shaft(5000), **truth)
        rig = cleanup(EmulatedRig(head, sounder, servos, udp))
        tables = rig.tables(beam_deg=5, max_range_m=3)
        tables["servos"] |= {"speed_deg_s": 5000, "settle_s": 0.002, "timeout_s": 10}
        tables["sounder"]["timeout_s"] = 10
        if sounder != "s500":
            rig.sounder.device.interval_s = 0.01
            tables["sounder"]["lag_s"] = 0.03
        for name, table in dict(changes).items():
            tables[name] = tables.get(name, {}) | table
        path = tmp_path / "rig.toml"
        write_rig_file(path, 0.4, tables)
        return SimpleNamespace(rig=rig, head=head, path=path, config=read_rig(path).config)

    return start
