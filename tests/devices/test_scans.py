"""Whole commands, through the real drivers to the emulators."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import rasterio

from leadline import LeadlineError
from leadline.devices.emulators.head import misaligned
from leadline.devices.rigfile import read_rig
from leadline.io.pinglogs.reading import read_log
from leadline.scanning.acquire import ScanOptions, acquire_rig, acquire_simulated
from leadline.scanning.disc import sunflower
from leadline.scanning.replay import surface_from_log
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed

DISC = sunflower(300, 0.38)


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_a_scan_matches_the_direct_simulation_and_lands_on_its_site(bench, cli, tmp_path):
    bed = load_bed("hole")
    site = {"x": 500_000, "y": 5_572_094.155, "z_m": -2, "heading_deg": 30, "crs": "EPSG:32630"}
    emulated = bench(servos="dynamixel", echo=SimulatedRig(bed, 5).echo, changes={"site": site})
    assert cli("scan", "--rig", emulated.path, "-o", tmp_path, "--pings", 50).code == 0
    direct = acquire_simulated(SimulatedRig(bed, 5), tmp_path / "direct.csv", ScanOptions(pings=50))
    rebuilt = surface_from_log(tmp_path / "pings.csv")
    errors = [
        rms(surface.predict(DISC)[0] - bed.height(DISC))
        for surface in (rebuilt.surface.local, direct.planner.surface())
    ]
    assert errors[0] < 1.5 * errors[1] + 0.001
    with rasterio.open(tmp_path / "surface.tif") as tif:
        [(elevation, sigma)] = tif.sample([(500_000.3, 5_572_094.155)])
        assert tif.crs.to_epsg() == 32630
    assert elevation == pytest.approx(-2.5, abs=0.015)
    assert 0 < sigma < 0.02


def test_a_calibration_is_used_by_later_scans_and_by_replays(bench, cli, tmp_path):
    world = SimulatedRig(load_bed("flat"), 7)
    emulated = bench(servos="dynamixel", echo=world.echo, geometry=misaligned(2))
    before, log = emulated.path.read_bytes(), tmp_path / "pings.csv"
    acquire_rig(read_rig(emulated.path), log, ScanOptions(pings=25))
    run = cli("calibrate", "--rig", emulated.path, "--pings", 50)
    assert run.code == 0
    assert "cannot show the pan zero" in run.out
    assert emulated.path.read_bytes() == before
    assert read_rig(emulated.path).beam_deg == pytest.approx(7, abs=0.7)

    raw, mended = (
        surface_from_log(log, rig).surface.predict(DISC)[0] for rig in (None, emulated.path)
    )
    assert rms(raw + 0.5) > 0.005
    assert rms(mended + 0.5) < 0.0015
    with pytest.raises(LeadlineError, match="resume"):
        acquire_rig(read_rig(emulated.path), log, ScanOptions(pings=26, resume=True))

    assert cli("calibrate", "--rig", emulated.path, "--log", tmp_path / "rig.floor-1.csv").code == 0
    assert (tmp_path / "rig.calibration.old-1.toml").exists()


def test_a_scan_resumes_after_a_pulled_cable(bench, tmp_path):
    emulated, log = bench(servos="dynamixel"), tmp_path / "pings.csv"

    def pull(done, step):
        if step.startswith("4 pings"):
            emulated.rig.sounder.close()

    with pytest.raises(LeadlineError, match=r"connection was lost.*keeps 4 pings"):
        acquire_rig(read_rig(emulated.path), log, ScanOptions(pings=7), pull)
    assert emulated.head.pan.target is emulated.head.tilt.target is None
    kept = log.read_bytes()
    acquire_rig(read_rig(bench(servos="dynamixel").path), log, ScanOptions(resume=True))
    assert log.read_bytes().startswith(kept)
    assert [entry.number for entry in read_log(log).entries] == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_a_scan_that_is_stopped_can_be_resumed(stop, bench, tmp_path):
    emulated, log = bench(servos="dynamixel"), tmp_path / "pings.csv"
    command = ["scan", "--rig", emulated.path, "-o", tmp_path, "--pings", "5000"]
    with subprocess.Popen(
        [sys.executable, "-m", "leadline", *command], stderr=subprocess.PIPE
    ) as scan:
        while scan.poll() is None and not (log.exists() and log.read_bytes().count(b"\n") > 2):
            time.sleep(0.02)
        scan.send_signal(getattr(signal, stop))
        said = scan.communicate()[1].decode()
    if stop == "SIGTERM":
        assert (scan.returncode, said.count("--resume")) == (130, 1)
        assert emulated.head.pan.target is emulated.head.tilt.target is None
    total = len(read_log(log).entries) + 2
    acquire_rig(read_rig(emulated.path), log, ScanOptions(pings=total, resume=True))
    assert len(read_log(log).entries) == total


def test_a_mistake_in_the_rig_file_moves_and_writes_nothing(bench, cli, tmp_path):
    emulated = bench()
    emulated.path.write_text(emulated.path.read_text() + "max_deg = 200\n")
    run = cli("scan", "--rig", emulated.path, "-o", tmp_path / "out")
    assert run.code == 1
    assert "tilt.max_deg is 200°, past the servo's 180°" in run.err
    assert emulated.head.tilt.commands == []
    assert not (tmp_path / "out").exists()


def test_emulate_serves_a_rig_until_it_is_stopped(tmp_path):
    path = tmp_path / "emulated.toml"
    command = [sys.executable, "-m", "leadline", "emulate", "-o", path, "--bed", "flat"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as emulator:
        try:
            assert b"Emulating" in emulator.stderr.readline()
            scan = acquire_rig(read_rig(path), tmp_path / "pings.csv", ScanOptions(pings=1))
        finally:
            emulator.terminate()
        emulator.communicate()
    assert emulator.returncode == 0
    assert 0.49 < scan.planner.pings[0].range_m < 0.7


def test_emulate_spares_a_real_rig_file(cli, tmp_path):
    (path := tmp_path / "rig.toml").write_text("radius_m = 1\n")
    assert "not written by the emulator" in cli("emulate", "-o", path).err
    assert path.read_text() == "radius_m = 1\n"


def test_directions_are_shown_one_joint_at_a_time(bench, cli, monkeypatch):
    monkeypatch.setattr("leadline.devices.directions.WATCHING_S", 0)
    emulated = bench(servos="dynamixel", changes={"pan": {"reversed": True}})
    assert "anticlockwise" in cli("calibrate", "--rig", emulated.path, "--directions").err
    assert min(emulated.head.pan.commands) == pytest.approx(-45, abs=0.1)
    assert max(emulated.head.tilt.commands) == pytest.approx(30, abs=0.1)
