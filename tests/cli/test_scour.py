import csv

import numpy as np
import pytest
import rasterio

from leadline.simulation.holes import KnownHole


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_table_and_report_from_depths_in_feet(cli, check_report, tmp_path):
    known = KnownHole()
    feet = known.survey(np.random.default_rng(0), 10_000) * (1, 1, -1) / 0.3048 + (7000, 3000, 0)
    np.savetxt(tmp_path / "pier.xyz", feet, "%.3f")
    (tmp_path / "piles.csv").write_text("name,x,y,diameter,trigger\n=<b>1</b>,7000,3000,1.2,-9\n")
    options = "--units", "ft", "--z-down", "--piles", tmp_path / "piles.csv"
    assert cli("scour", tmp_path / "pier.xyz", "-o", tmp_path, *options).code == 0
    [hole], [pile] = rows(tmp_path / "scour.csv"), rows(tmp_path / "pile-checks.csv")
    assert float(hole["depth_low"]) < known.depth < float(hole["depth_high"])
    assert float(hole["volume"]) == pytest.approx(known.volume, rel=0.02)
    assert np.hypot(float(hole["x"]) - 7000, float(hole["y"]) - 3000) == pytest.approx(2, abs=0.4)
    assert (pile["pile"], pile["trigger_status"]) == ("'=<b>1</b>", "below")
    text = check_report(tmp_path / "report.html")
    assert "The bed at =<b>1</b> is below its trigger level." in text
    assert "Hole 1, at =<b>1</b>" in text and str(tmp_path / "piles.csv") in text


def test_verdicts_total_scour_and_sections_for_two_piles_in_one_hole(cli, tmp_path):
    xy = np.random.default_rng(0).uniform(-7, 7, (7000, 2))
    out = np.hypot(np.abs(xy[:, 0]) - 1, xy[:, 1]) - 0.4
    seen = (out > 0) & ~((xy[:, 0] > 1) & (np.abs(xy[:, 1]) < 0.7))
    np.savetxt(tmp_path / "pier.xyz", np.c_[xy, -8 - (1.5 - out / 2).clip(min=0)][seen])
    (tmp_path / "piles.csv").write_text("name,x,y,diameter,footing\nW,-1,0,.8,-9\nE,1,0,.8,-12\n")
    grid = np.mgrid[-7:7:0.5, -7:7:0.5].reshape(2, -1).T
    np.savetxt(tmp_path / "built.xyz", np.c_[grid, np.full(len(grid), -7.5)])
    job = "scour", tmp_path / "pier.xyz", "-o", tmp_path / "out", "--piles", tmp_path / "piles.csv"
    result = cli(*job, "--reference", tmp_path / "built.xyz", "--section", "-6,0,6,0")
    assert "Footing -9 m: below" in result.err and "Footing -12 m: not surveyed" in result.err
    west, east = rows(tmp_path / "out" / "pile-checks.csv")
    assert (west["hole"], east["hole"], west["not_surveyed"]) == ("1", "1", "")
    assert "east" in east["not_surveyed"] and "west" not in east["not_surveyed"]
    assert float(west["total_scour"]) == pytest.approx(2, abs=0.03)
    assert float(west["embedment"]) == pytest.approx(-0.5, abs=0.03)
    cut = rows(tmp_path / "out" / "sections.csv")
    assert {row["series"] for row in cut} == {"Ambient", "Bed", "Survey"}

    assert cli(*job, "--reference", "-7").code == 0
    [hole] = rows(tmp_path / "out" / "scour.csv")
    assert float(hole["total_scour"]) == pytest.approx(2.5, abs=0.03)
    assert not (tmp_path / "out" / "sections.csv").exists()


def test_a_plain_bed_gives_a_header_alone(cli, tmp_path):
    xyz = np.random.default_rng(0).uniform(0, (10, 10, 0.02), (1000, 3))
    np.savetxt(tmp_path / "flat.xyz", xyz, header="x y elevation")
    result = cli("scour", tmp_path / "flat.xyz", "-o", tmp_path)
    assert result.code == 0 and "Found no hole" in result.err
    assert (tmp_path / "scour.csv").read_text().startswith("hole,x,y,depth,")
    assert rows(tmp_path / "scour.csv") == []


def test_all_three_commands_take_ping_logs(cli, tmp_path):
    flat, hole = (tmp_path / name / "pings.csv" for name in ("flat", "hole"))
    for log, count in ((flat, 30), (hole, 70)):
        assert (
            cli("scan", "--simulate", log.parent.name, "--pings", count, "-o", log.parent).code == 0
        )
    volume = np.pi * 0.2**2 * 0.1 / 3
    assert cli("scour", hole, "-o", tmp_path).code == 0
    assert float(rows(tmp_path / "scour.csv")[0]["volume"]) == pytest.approx(volume, rel=0.1)
    assert cli("change", flat, hole, "-o", tmp_path / "change").code == 0
    assert float(rows(tmp_path / "change" / "change.csv")[0]["volume"]) == pytest.approx(
        volume, rel=0.1
    )
    assert cli("surface", hole, "-o", tmp_path / "bed.tif").code == 0
    with rasterio.open(tmp_path / "bed.tif") as file:
        assert next(file.sample([(0.1, 0)]))[0] == pytest.approx(-0.55, abs=0.008)
