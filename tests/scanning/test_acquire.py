import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import rasterio

import leadline
from leadline import LeadlineError
from leadline.io.pinglogs.reading import read_log
from leadline.io.pinglogs.writing import open_log
from leadline.scanning.acquire import ScanOptions, acquire_simulated
from leadline.scanning.replay import surface_from_log
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed


def scan(log, progress=lambda *_: None, bed="hole", dropouts=0.0, **options):
    rig = SimulatedRig(load_bed(bed), 5, dropouts=dropouts)
    return acquire_simulated(rig, log, ScanOptions(**options), progress)


def test_the_command_writes_a_log_that_alone_rebuilds_its_surface(cli, tmp_path):
    run = cli("scan", "--simulate", "wave", "-o", tmp_path, "--pings", 40, "--dropouts", 0.1)
    assert (run.code, run.out) == (0, "")
    assert {path.name for path in tmp_path.iterdir()} == {"pings.csv", "surface.tif", "report.html"}
    with (tmp_path / "pings.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["ping"] for row in rows] == [str(number) for number in range(1, 41)]
    assert any(row["range_m"] == "" for row in rows)
    _, elevation, sigma = surface_from_log(tmp_path / "pings.csv").rasterise()
    with rasterio.open(tmp_path / "surface.tif") as tif:
        np.testing.assert_allclose(tif.read()[:, ::-1], [elevation, sigma], atol=1e-6)


def test_each_ping_is_in_the_file_before_the_next(tmp_path):
    log, seen = tmp_path / "pings.csv", []
    scan(log, lambda done, step: seen.append((done, len(read_log(log).entries))), pings=4)
    assert seen == [(0.25, 1), (0.5, 2), (0.75, 3), (1, 4)]


def test_a_resumed_sweep_is_the_sweep_that_was_interrupted(tmp_path):
    def interrupt(done, step):
        if step.startswith("9 pings"):
            raise KeyboardInterrupt

    log = tmp_path / "pings.csv"
    with pytest.raises(KeyboardInterrupt):
        scan(log, interrupt, pings=14, strategy="sweep")
    log.write_bytes(log.read_bytes()[:-30])
    assert 7 in scan(log, resume=True).planner.history, "the report's curve covers both runs"
    assert (
        read_log(log).pings
        == scan(tmp_path / "whole.csv", pings=14, strategy="sweep").planner.pings
    )


def test_a_scan_stops_at_its_tolerance(tmp_path):
    result = scan(tmp_path / "pings.csv", bed="flat", tolerance=0.02)
    assert len(result.planner.pings) < 120
    assert "tolerance met" in result.summary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "already holds a scan"),
        ({"resume": True, "bed": "flat"}, "its source is simulated hole, not simulated flat"),
        ({"resume": True, "radius": 1}, "its radius is 0.4, not 1"),
        ({"resume": True, "strategy": "sweep"}, "its strategy is adaptive"),
        ({"resume": True, "pings": 0}, "`pings=`"),
        ({"resume": True, "tolerance": -1}, "tolerance"),
    ],
)
def test_a_second_run_spares_the_log(options, message, tmp_path):
    scan(log := tmp_path / "pings.csv", pings=3)
    kept = log.read_bytes()
    with pytest.raises(LeadlineError, match=message):
        scan(log, **options)
    assert log.read_bytes() == kept


def test_resuming_a_finished_scan_adds_nothing(tmp_path):
    scan(log := tmp_path / "pings.csv", pings=3)
    assert len(scan(log, resume=True, pings=2).planner.pings) == 3


def test_two_scans_cannot_share_a_log(tmp_path):
    with open_log(log := tmp_path / "pings.csv"), ThreadPoolExecutor(1) as other:
        assert "another run" in str(other.submit(scan, log, resume=True).exception())


def test_a_deaf_sounder_ends_the_scan_early(tmp_path):
    with pytest.raises(LeadlineError, match="first 25 pings had no echo"):
        scan(tmp_path / "pings.csv", dropouts=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs one source"),
        (["--simulate", "hole", "--resume"], "not there to resume"),
        (["--simulate", "hole", "--strategy", "best"], "'best' is unknown"),
        (["--simulate", "hole", "--radius", "nan"], "radius"),
        (["--rig", "rig.toml", "--noise-m", 1], "is for --simulate"),
    ],
)
def test_bad_options_write_nothing(arguments, message, cli, tmp_path):
    run = cli("scan", "-o", tmp_path / "out", *arguments)
    assert (run.code, message in run.err, (tmp_path / "out").exists()) == (1, True, False)


def test_the_simulated_bed_is_never_overwritten(cli, tmp_path):
    (bed := tmp_path / "surface.tif").write_text("the input")
    assert "would be overwritten" in cli("scan", "--simulate", bed, "-o", tmp_path).err
    assert bed.read_text() == "the input"


def test_a_log_with_accents_is_marked_for_spreadsheets_and_resumes_in_place(tmp_path):
    bed = replace(load_bed("flat"), name="Löwenbrücke")
    for pings in (2, 4):
        leadline.scan(SimulatedRig(bed), tmp_path, pings=pings, resume=pings > 2)
    assert (tmp_path / "pings.csv").read_bytes().startswith(b"\xef\xbb\xbfping,")
    assert [file.name for file in tmp_path.glob("*.csv")] == ["pings.csv"]
