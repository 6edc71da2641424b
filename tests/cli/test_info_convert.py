import json
import subprocess
import sys

import laspy
import pytest


@pytest.fixture
def soundings(tmp_path):
    path = tmp_path / "soundings.csv"
    path.write_text("Easting,Northing,Depth\n984000,195000,30\n984010,195020,40\nNaN,NaN,NaN\n")
    return path


def test_info_gives_positions_in_the_files_unit_and_heights_in_metres(cli, soundings):
    facts = json.loads(cli("info", soundings, "--json", "--crs", "EPSG:2263").out)
    assert (facts["points"], facts["crs"], facts["units"]) == (2, "EPSG:2263", "us-ft")
    assert facts["min"] == pytest.approx([984_000, 195_000, -12.192024], abs=1e-6)
    assert facts["max"] == pytest.approx([984_010, 195_020, -9.144018], abs=1e-6)
    assert "Dropped 1 row" in cli("info", soundings).out


def test_convert_writes_the_format_that_the_suffix_names(cli, soundings, tmp_path):
    assert cli("convert", soundings, tmp_path / "OUT.LAZ", "--crs", "2263").code == 0
    las = laspy.read(tmp_path / "OUT.LAZ")
    assert las.header.are_points_compressed
    assert las.header.parse_crs().to_epsg() == 2263
    assert las.xyz.tolist() == [[984_000, 195_000, -30], [984_010, 195_020, -40]]


@pytest.mark.parametrize(
    ("target", "options", "finding"),
    [
        ("soundings.csv", [], "is also an input"),
        ("old.laz", [], "already exists"),
        ("out.docx", [], "cannot be written as .docx"),
        ("old.laz", ["--units", "cubits"], "is not a unit"),
        ("old.laz", ["--crs", "EPSG:0"], "is not a known CRS"),
        ("old.laz", ["--columns", "x,y"], "does not name three coordinates"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(
    cli, soundings, tmp_path, target, options, finding
):
    (tmp_path / "old.laz").write_text("an earlier result")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli(
        "convert", soundings, tmp_path / target, *options, *["--overwrite"] * bool(options)
    )
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert finding in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_small_text_needs_no_heavy_library(soundings):
    script = "import sys, leadline; leadline.read(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, soundings], text=True).split()
    assert not {"polars", "pyproj", "laspy", "rasterio", "scipy"} & set(modules)
