import csv

import numpy as np
import pytest
import rasterio

from leadline.simulation.holes import KnownHole


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_table_and_report_from_depths_in_feet(cli, open_report, tmp_path):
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
    with open_report(tmp_path / "report.html") as page:
        assert "=<b>1</b> is below its trigger" in page.inner_text(".warning")
        assert page.locator("img").count() == 2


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
    assert cli("change", flat, hole, "-o", tmp_path).code == 0
    assert float(rows(tmp_path / "change.csv")[0]["volume"]) == pytest.approx(volume, rel=0.1)
    assert cli("surface", hole, "-o", tmp_path / "bed.tif").code == 0
    with rasterio.open(tmp_path / "bed.tif") as file:
        assert next(file.sample([(0.1, 0)]))[0] == pytest.approx(-0.55, abs=0.008)
