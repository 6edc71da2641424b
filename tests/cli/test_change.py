import csv

import numpy as np
import pytest
import rasterio


def test_table_grid_and_report(cli, open_report, tmp_path):
    rng = np.random.default_rng(0)
    before, after = rng.uniform(0, (12, 10, 0.02), (2, 3000, 3))
    after[:, 2] -= (1 - np.hypot(*(after[:, :2] - (4, 6)).T) / 2).clip(min=0)
    for name, xyz in (("before", before), ("after", after), ("elsewhere", after + 100)):
        np.savetxt(
            tmp_path / f"{name}.xyz",
            xyz + np.array([500_000, 5_572_000, 0]),
            "%.3f",
            header="x y elevation",
        )
    start = "change", "--crs", "EPSG:32630", "-o", tmp_path, tmp_path / "before.xyz"
    assert cli(*start, tmp_path / "after.xyz").code == 0
    refused = cli(*start, tmp_path / "elsewhere.xyz")
    assert refused.code == 1 and "do not overlap" in refused.err

    header, *rows = csv.reader((tmp_path / "change.csv").read_text().splitlines())
    assert header == ["quantity", "volume", "low", "high"]
    volume = 4 * np.pi / 3
    expected = {"erosion": volume, "deposition": 0, "net": -volume}
    assert {row[0]: float(row[1]) for row in rows} == pytest.approx(expected, rel=0.04)
    with rasterio.open(tmp_path / "change.tif") as file:
        change, detectable, region = next(file.sample([(500_005, 5_572_006)]))
        assert file.crs.to_epsg() == 32630
    assert change == pytest.approx(-0.5, abs=0.1) and 0 < detectable < 0.1 and region == -1
    with open_report(tmp_path / "report.html") as page:
        assert page.inner_text("#volumes").split("\n")[1].endswith("yes")


def test_sites_far_apart_keep_their_volumes(cli, tmp_path):
    before, after = np.random.default_rng(0).uniform(0, (12, 10, 0.02), (2, 6000, 3))
    after[:3000, 2] -= (1 - np.hypot(*(after[:3000, :2] - (4, 6)).T) / 2).clip(min=0)
    for name, xyz in (("before", before), ("after", after)):
        xyz[3000:, :2] += 500_000, 5_572_000
        np.savetxt(tmp_path / f"{name}.xyz", xyz, "%.3f", header="x y elevation")
    assert cli("change", tmp_path / "before.xyz", tmp_path / "after.xyz", "-o", tmp_path).code == 0
    erosion = np.loadtxt(tmp_path / "change.csv", delimiter=",", skiprows=1, usecols=1)[0]
    assert erosion == pytest.approx(4 * np.pi / 3, rel=0.04)
    assert (tmp_path / "change.tif").stat().st_size < 1e6
    assert "too widely" in cli("surface", tmp_path / "after.xyz", "-o", tmp_path / "bed.tif").err
