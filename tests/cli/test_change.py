import csv

import numpy as np
import pytest
import rasterio

import leadline

CONE = 4 * np.pi / 3


def surveys(count=3000):
    """A level bed, and the same with a cone cut 1 m deep at 4, 6."""
    before, after = np.random.default_rng(0).uniform((0, 0, -5), (12, 10, -4.98), (2, count, 3))
    after[:, 2] -= (1 - np.hypot(*(after[:, :2] - (4, 6)).T) / 2).clip(min=0)
    return before, after


def saved(folder, *clouds):
    paths = [folder / f"{when}/bed.xyz" for when in ("may", "june")]
    for path, xyz in zip(paths, clouds, strict=True):
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, xyz, "%.3f")
    return paths


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_tables_grid_sections_and_report(cli, check_report, tmp_path):
    files, out = (
        saved(tmp_path, *(xyz + np.array([500_000, 5_572_000, 0]) for xyz in surveys())),
        tmp_path / "out",
    )
    line = "500001,5572006,500011,5572006"
    done = cli("change", *files, "--crs", "EPSG:32630", "--section", line, "-o", out)
    assert done.code == 0 and "The surveys show erosion of 4." in done.err

    volumes = table(out / "change.csv")
    assert list(volumes[0]) == ["quantity", "volume", "low", "high"]
    expected = {"erosion": CONE, "deposition": 0, "net": -CONE}
    assert {row["quantity"]: float(row["volume"]) for row in volumes} == pytest.approx(
        expected, rel=0.04
    )
    (region,) = table(out / "regions.csv")
    assert region["volume"] == volumes[0]["volume"]
    assert (float(region["x"]), float(region["y"])) == pytest.approx((500_004, 5_572_006), abs=0.4)
    lowest = min(table(out / "sections.csv"), key=lambda row: float(row["z"]))
    assert lowest["series"] == "After" and float(lowest["distance"]) == pytest.approx(3, abs=0.3)
    with rasterio.open(out / "change.tif") as file:
        change, detectable, sign = next(file.sample([(500_005, 5_572_006)]))
        assert file.crs.to_epsg() == 32630
    assert change == pytest.approx(-0.5, abs=0.1) and 0 < detectable < 0.1 and sign == -1
    text = check_report(out / "report.html")
    assert text.startswith("Change from may/bed.xyz to june/bed.xyz The surveys show erosion")


def test_a_gap_over_the_whole_eroded_patch_is_not_read_as_no_change(cli, tmp_path):
    before, after = surveys()
    files = saved(tmp_path, before, after[np.hypot(*(after[:, :2] - (4, 6)).T) > 2.2])
    done = cli("change", *files, "-o", tmp_path / "out")
    area = float(done.err.split("no significant change, but ")[1].split(" m² was not measured")[0])
    assert area == pytest.approx(np.pi * 2**2, rel=0.2)
    assert 'id="verdict" class="caution"' in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_file_in_feet_against_one_in_metres_is_refused(cli, tmp_path):
    before, after = surveys()
    done = cli("change", *saved(tmp_path, before, after / (1, 1, 0.3048)), "-o", tmp_path / "out")
    assert done.code == 1 and "later one is in feet" in done.err and "--trust-heights" in done.err
    assert not (tmp_path / "out/change.csv").exists()


def test_sites_far_apart_keep_their_volumes(tmp_path):
    before, after = surveys()
    away = np.array([500_000, 5_572_000, 0])
    files = saved(tmp_path, np.r_[before, before + away], np.r_[after, before[::-1] + away])
    change = leadline.workflows.change(*files, tmp_path / "out")
    assert change.erosion.value == pytest.approx(CONE, rel=0.04)
    assert (tmp_path / "out/change.tif").stat().st_size < 1e6
