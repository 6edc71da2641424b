"""No command costs a user another job's or another run's result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import leadline
from leadline.io.staging import output_folder
from leadline.simulation import KnownHole

COMMANDS = {
    "detect": ["bed.laz"],
    "scour": ["bed.laz"],
    "change": ["bed.laz", "bed.laz"],
    "scan": ["--simulate", "flat", "--pings", "8"],
}


@pytest.fixture(autouse=True)
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    xyz = KnownHole().survey(np.random.default_rng(0), half_width=5)
    leadline.write(leadline.PointCloud(xyz[::4]), "bed.laz")


@pytest.mark.parametrize(("first", "second"), [("detect", "scour"), ("scan", "detect")])
def test_a_second_job_leaves_the_first_ones_folder_alone(first, second, cli, tmp_path):
    assert cli(first, *COMMANDS[first], "-o", "job").code == 0
    before = {file: file.read_bytes() for file in (tmp_path / "job").glob("*.*")}
    refused = cli(second, *COMMANDS[second], "-o", "job")
    assert (refused.code, f"holds the results of {first}" in refused.err) == (1, True)
    assert {file: file.read_bytes() for file in (tmp_path / "job").glob("*.*")} == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_that_another_run_is_using_is_refused(command, cli, tmp_path):
    with output_folder("job"), ThreadPoolExecutor(1) as other:
        refused = other.submit(cli, command, *COMMANDS[command], "-o", "job").result()
    assert (refused.code, "another run is writing to it" in refused.err) == (1, True)
    assert not (tmp_path / "job").exists()
