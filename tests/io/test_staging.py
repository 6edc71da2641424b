import csv
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leadline import LeadlineError
from leadline.io.staging import output_file, output_folder, staged_file, staged_folder
from leadline.io.text.writing import write_csv

DETECT = ("targets.csv", "targets.dxf", "report.html")
SCOUR = ("scour.csv", "pile-checks.csv", "report.html")
SCAN = ("pings.csv", "surface.tif", "report.html")


def deliver(folder, names, text, obsolete=()):
    with staged_folder(folder, obsolete) as scratch:
        for name in names:
            (scratch / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("held", [*DETECT, "stale.kml"])
def test_one_file_held_open_as_on_windows_leaves_every_file_as_it_was(tmp_path, monkeypatch, held):
    deliver(tmp_path, [*DETECT, "stale.kml"], "old")
    before = contents(tmp_path)

    def refusing(move):
        def moved(source, destination):
            if tmp_path / held in (Path(source), Path(destination)):
                raise PermissionError(13, "The file is being used by another process")
            return move(source, destination)

        return moved

    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))
    with pytest.raises(LeadlineError, match=f"{held}: cannot be replaced, so no file was changed"):
        deliver(tmp_path, [*DETECT, "coverage.tif"], "new", [tmp_path / "stale.kml"])
    assert contents(tmp_path) == before
    monkeypatch.undo()
    deliver(tmp_path, DETECT, "new", [tmp_path / "stale.kml"])
    assert contents(tmp_path) == dict.fromkeys(DETECT, "new")


def test_ctrl_c_among_the_moves_undoes_them(tmp_path, monkeypatch):
    deliver(tmp_path, SCOUR, "old")
    replace = Path.replace

    def interrupted(source, destination):
        if destination.name == "scour.csv":
            raise KeyboardInterrupt
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        deliver(tmp_path, [*SCOUR, "a-new.csv"], "new")
    assert contents(tmp_path) == dict.fromkeys(SCOUR, "old")


def test_the_scratch_folder_is_as_open_as_any_other(tmp_path):
    (tmp_path / "plain").mkdir()
    with staged_file(tmp_path / "a.txt") as scratch:
        assert scratch.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("first", "second"),
    [(DETECT, SCOUR), (DETECT[:2], SCOUR), (DETECT[::2], SCAN), (SCAN, SCOUR), (SCOUR, DETECT[:2])],
)
def test_one_job_never_takes_the_folder_of_another(tmp_path, first, second):
    deliver(tmp_path, first, "first")
    with pytest.raises(LeadlineError, match="give each job its own folder"):
        deliver(tmp_path, second, "second")
    assert contents(tmp_path) == dict.fromkeys(first, "first")


def test_a_job_may_run_again_beside_its_inputs(tmp_path):
    (tmp_path / "pings.csv").write_text("input")
    for text in ("first", "second"):
        with output_folder(tmp_path, "scour"):
            deliver(tmp_path, SCOUR, text)
    assert contents(tmp_path) == {"pings.csv": "input", **dict.fromkeys(SCOUR, "second")}
    with pytest.raises(LeadlineError, match="results of scour"), output_folder(tmp_path, "scan"):
        pass


def test_a_second_run_is_refused_until_the_first_is_killed(tmp_path):
    hold = (
        "import sys; from leadline.io.staging import output_folder\n"
        "with output_folder(sys.argv[1]): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, tmp_path], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(LeadlineError, match="another run is writing to it"):
            deliver(tmp_path, SCOUR, "second")
        first.kill()
    deliver(tmp_path, SCOUR, "third")
    assert contents(tmp_path) == dict.fromkeys(SCOUR, "third")


def test_two_threads_cannot_hold_one_file(tmp_path):
    def hold():
        with output_file(tmp_path / "new/a.laz"):
            pass

    with output_file(tmp_path / "new/a.laz"), ThreadPoolExecutor(1) as pool:
        assert "another run" in str(pool.submit(hold).exception())
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_on_request_and_never_an_input_or_a_log(tmp_path):
    (survey := tmp_path / "a.xyz").write_text("1 2 -3\n")
    (log := tmp_path / "log.csv").write_text("ping,pan_deg,tilt_deg,range_m,radius_m\n")
    os.link(survey, tmp_path / "link.xyz")
    for path, options, finding in [
        (survey, {"overwrite": False}, "already exists"),
        (survey, {"inputs": [tmp_path / "link.xyz"]}, "also an input"),
        (log, {}, "is a ping log"),
    ]:
        with pytest.raises(LeadlineError, match=finding), output_file(path, **options):
            pass


def test_tables_open_in_a_spreadsheet_as_meant(tmp_path):
    write_csv(path := tmp_path / "t.csv", ["pile", "z"], [["P1", -1e-9], ["=A1", float("nan")]])
    assert path.read_bytes() == b"pile,z\nP1,-1e-09\n'=A1,\n"
    write_csv(path, ["pile", "z"], [["Pfähle, 東", "-3.5"]])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [{"pile": "Pfähle, 東", "z": "-3.5"}]
