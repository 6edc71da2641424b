import csv
import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pyproj
import pytest

import leadline
from leadline import workflows
from leadline.simulation import SimulatedRig, load_bed

PILE = "--pile", 0, 0, 1


def rows(folder):
    return list(csv.DictReader((folder / "series.csv").read_text("utf-8-sig").splitlines()))


def cone(depth, seed=0):
    """A bed at -8 m, with a 27° cone round a 1 m pile at the origin."""
    rng = np.random.default_rng(seed)
    xy = np.mgrid[-5:5:0.2, -5:5:0.2].reshape(2, -1).T + rng.normal(0, 0.02, (2500, 2))
    out = np.hypot(*xy.T) - 0.5
    return np.c_[xy, -8 - (depth - out / 2).clip(min=0) + rng.normal(0, 0.01, len(xy))][out > 0]


def surveys(folder, *depths):
    files = [folder / f"pier-2026-03-{1 + 10 * n:02}.xyz" for n in range(len(depths))]
    for seed, (file, depth) in enumerate(zip(files, depths, strict=True)):
        np.savetxt(file, cone(depth, seed), "%.3f")
    return files


def test_the_alarm_comes_with_the_first_survey_past_the_trigger(cli, check_report, tmp_path):
    files, out = surveys(tmp_path, 0.6, 0.8, 1.5), tmp_path / "out"
    job = "-o", out, *PILE, "--trigger", -9.2, "--footing", -11, "--section", "-4,1,4,1"
    assert cli("monitor", *files[:2], *job).code == 0
    result = cli("monitor", *files[::-1], *job)
    assert result.code == 3 and "Fitted 1 of 3" in result.err
    series = rows(out)
    assert [row["date"] for row in series] == ["2026-03-01", "2026-03-11", "2026-03-21"]
    assert [row["trigger_status"] for row in series] == ["above", "above", "below"]
    for row, depth in zip(series, (0.6, 0.8, 1.5), strict=True):
        assert float(row["lowest_low"]) < -8 - depth < float(row["lowest_high"])
        assert float(row["depth"]) == pytest.approx(depth, abs=0.05)
        volume = 2 * np.pi * depth**2 * (0.5 + 2 * depth / 3)  # by Pappus's theorem
        assert float(row["volume"]) == pytest.approx(volume, rel=0.1)
    assert float(series[2]["rate_low"]) < -0.07 < float(series[2]["rate_high"]) < 0
    text = check_report(out / "report.html")
    assert "The bed at P1 is below its trigger level." in text and str(files[0]) in text


def test_only_what_changed_is_refitted(tmp_path):
    files, table, out = surveys(tmp_path, 0.6, 0.8), tmp_path / "piles.csv", tmp_path / "out"
    table.write_text("name,x,y,diameter,trigger\nNorth,0,0,1,-9.2\n")

    def run(**options):
        return workflows.monitor(files, out, piles=table, **options)

    assert run().fitted == 2
    first = (out / "series.csv").read_bytes()
    again = run()
    assert again.fitted == 0
    leadline.write(again, tmp_path / "copy")
    assert (tmp_path / "copy" / "series.csv").read_bytes() == first
    np.savetxt(files[1], cone(1.5))
    assert ((changed := run()).fitted, len(changed.alarms)) == (1, 1)
    table.write_text("name,x,y,diameter,trigger\nNorth,0,0,1,-9.9\n")
    assert ((moved := run()).fitted, moved.alarms) == (2, ())
    damaged, _ = (out / "records").iterdir()
    damaged.write_bytes(damaged.read_bytes()[:500])
    assert run().fitted == 1


def test_an_unreadable_survey_is_an_alarm_if_latest_and_a_gap_if_not(cli, tmp_path):
    (good,), bad, out = surveys(tmp_path, 0.6), tmp_path / "2026-04-01.laz", tmp_path / "out"
    bad.write_text("not a point file")
    job = "-o", out, *PILE, "--trigger", -9.2
    assert cli("monitor", bad, *job).code == 3
    assert [row["trigger_status"] for row in rows(out)] == ["not surveyed"]
    result = cli("monitor", good, bad, *job)
    assert result.code == 3 and "could not be measured" in result.err and bad.name in result.err
    result = cli("monitor", good, bad, *job, "--dates", "2026-05-01,2026-04-01")
    assert result.code == 0 and "Gap on 2026-04-01" in result.err
    gap, latest = rows(out)
    assert (gap["lowest"], gap["trigger_status"]) == ("", "not surveyed") and gap["problem"]
    assert latest["trigger_status"] == "above"
    assert bad.name in (out / "report.html").read_text("utf-8")


def test_a_failed_unfinished_or_stale_scan_is_an_alarm(cli, tmp_path, monkeypatch):
    now, good, out = datetime.now(UTC), tmp_path / "first", tmp_path / "out"
    leadline.scan(SimulatedRig(load_bed("hole")), good, pings=50)
    job = "-o", out, "--trigger", -0.7
    assert cli("monitor", good, *job).code == 0
    assert float(rows(out)[0]["lowest"]) == pytest.approx(-0.6, abs=0.01)

    (empty := tmp_path / "second").mkdir()
    result = cli("monitor", good, empty, *job)
    assert result.code == 3 and "pings.csv" in result.err

    log = shutil.copytree(good, tmp_path / "third") / "pings.csv"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:41]))
    result = cli("monitor", good, log.parent, *job)
    assert result.code == 3 and "stopped after 40 pings" in result.err

    monkeypatch.setenv("SOURCE_DATE_EPOCH", str((now + timedelta(days=4)).timestamp()))
    result = cli("monitor", good, *job)
    assert result.code == 3 and "is stale" in result.err


def test_surveys_are_brought_into_the_first_ones_frame_but_not_across_datums(tmp_path):
    xyz = cone(0.8) + np.array([300_000, 60_000, 0])
    files = [tmp_path / f"2026-0{month}-01.laz" for month in (1, 2, 3)]
    systems = ("EPSG:32118+5703", "EPSG:26918+5703", "EPSG:32118+5866")
    for file, crs in zip(files, systems, strict=True):
        move = pyproj.Transformer.from_crs(32118, crs.split("+")[0], always_xy=True).transform
        placed = np.c_[np.transpose(move(*xyz.T[:2])), xyz[:, 2]]
        leadline.write(leadline.PointCloud(placed, leadline.Frame(pyproj.CRS(crs))), file)
    found = workflows.monitor(files, tmp_path / "out", pile=(300_000, 60_000, 1), trigger=-9.5)
    first, second, third = found.piles[0].records
    assert second.lowest.value == pytest.approx(first.lowest.value, abs=0.02)
    assert third.lowest is None and "vertical datum" in found.alarms[0]


@pytest.mark.parametrize(
    "options",
    [
        ("--trigger", "nan"),
        ("--pile", 0, 0, -1),
        ("--pile", 900, 900, 1),
        ("--piles", "missing.csv"),
        ("--units", "furlong"),
        ("--crs", "EPSG:0"),
        ("--section", "1,2,3"),
        ("--rig", "missing.toml"),
        ("--tide", "missing.csv"),
        ("--dates", "yesterday"),
        ("--dates", "2026-01-01,2026-01-02"),
        ("--max-age", -1),
    ],
)
def test_a_bad_option_is_an_error_and_not_an_alarm(cli, tmp_path, options):
    result = cli("monitor", *surveys(tmp_path, 0.6), "-o", tmp_path / "out", *options)
    assert result.code == 1 and not (tmp_path / "out" / "series.csv").exists()


def test_a_survey_needs_a_date(cli, tmp_path):
    np.savetxt(tmp_path / "pier.xyz", cone(1))
    result = cli("monitor", tmp_path / "pier.xyz", "-o", tmp_path / "out")
    assert result.code == 1 and "--dates" in result.err
