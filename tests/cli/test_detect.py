import json

import laspy
import numpy as np
import pytest

import leadline
from leadline.io.targets.lists import read_targets

ORIGIN = np.array([222_400, 2_501_600, -8])
TIRES = np.array([(2.0, 2.5), (4.0, 4.0)])


def soundings(tires, seed=0):
    """A 6 m square of bed, seen from above, with tires lying flat."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 6, (25_000, 2))
    z = rng.normal(0, 0.008, len(xy))
    for centre in tires:
        off_crown = (np.hypot(*(xy - centre).T) - 0.27) / 0.1
        z += (abs(off_crown) < 1) * (0.12 + 0.09 * np.sqrt(np.clip(1 - off_crown**2, 0, 1)))
    return np.column_stack([xy, z]) + ORIGIN


def save(path, xyz):
    np.savetxt(path, xyz, fmt="%.3f")
    return path


@pytest.fixture
def survey_file(tmp_path):
    return save(tmp_path / "quay.xyz", soundings(TIRES))


def test_every_deliverable_in_one_command(cli, survey_file, tmp_path):
    out = tmp_path / "out"
    result = cli("detect", survey_file, "-o", out, "--crs", "EPSG:32651", "--points", "--json")
    assert result.code == 0
    printed = json.loads(result.out)
    positions = sorted((row["x"], row["y"]) for row in printed["targets"])
    assert np.array(positions) == pytest.approx(TIRES + ORIGIN[:2], abs=0.05)
    assert {file.name for file in out.glob("[!.]*")} == {
        "targets.csv", "targets.geojson", "targets.kml", "targets.gpx", "targets.dxf",
        "coverage.tif", "report.html", "classified.laz",
    }  # fmt: skip
    las = laspy.read(out / "classified.laz")
    assert las.xyz == pytest.approx(leadline.read(survey_file).xyz, abs=1e-3)
    assert {40, 43} <= set(np.unique(las.classification))

    refused = cli("detect", out / "classified.laz", "-o", out)
    assert (refused.code, "also an input" in refused.err) == (1, True)


def test_a_scheduler_gives_the_same_list(cli, survey_file, scheduler, tmp_path):
    here, there = (
        cli("detect", survey_file, "-o", tmp_path / name, "--no-report", "--json", *options)
        for name, options in (("here", []), ("there", ["--scheduler", scheduler]))
    )
    assert len(json.loads(there.out)["targets"]) == len(TIRES)
    assert json.loads(there.out)["targets"] == json.loads(here.out)["targets"]


def test_overlapping_files_list_each_object_once(cli, tmp_path):
    west, east = soundings(TIRES), soundings(TIRES, seed=1)
    files = (
        save(tmp_path / "west.xyz", west[west[:, 0] < ORIGIN[0] + 4]),
        save(tmp_path / "east.xyz", east[east[:, 0] > ORIGIN[0] + 1.5]),
    )
    result = cli("detect", *files, "-o", tmp_path / "out", "--no-report")
    assert result.out.startswith("2 targets")
    assert not (tmp_path / "out" / "report.html").exists()


def test_a_region_then_a_resurvey(cli, survey_file, tmp_path):
    west, south = ORIGIN[:2]
    region = f"{west},{south},{west + 3.2},{south + 6}"
    cli("detect", survey_file, "-o", tmp_path / "first", "--roi", region, "--no-report")
    after = save(tmp_path / "after.xyz", soundings(TIRES[1:], seed=1))
    earlier = tmp_path / "first" / "targets.csv"
    cli("detect", after, "-o", tmp_path / "second", "--earlier", earlier, "--no-report")
    targets = read_targets(tmp_path / "second" / "targets.csv")
    assert {target.id: target.resurvey for target in targets} == {"T001": "removed", "T002": "new"}


def test_three_points_give_an_honest_empty_list(cli, tmp_path):
    result = cli("detect", save(tmp_path / "few.xyz", soundings([])[:3]), "-o", tmp_path / "out")
    assert (result.code, result.out[:10]) == (0, "0 targets.")
    assert "nothing was searched" in result.err


@pytest.mark.parametrize(
    ("option", "value"),
    [("--roi", "1,2"), ("--roi", "wide"), ("--mark", "nan,1"), ("--water-level", "inf")],
)
def test_a_bad_option_is_named_and_nothing_is_written(cli, survey_file, tmp_path, option, value):
    result = cli("detect", survey_file, "-o", tmp_path / "out", option, value)
    assert (result.code, result.err.startswith(f"leadline: {option}:")) == (1, True)
    assert not (tmp_path / "out").exists()
