import csv

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from pypdf import PdfReader
from pyproj import Transformer

import leadline
from leadline.charting import make_chart
from leadline.reporting.chart.sheet import draw_sheet

FOOT = 1200 / 3937
CORNER = np.array([980_000, 190_000])  # New York, in US feet
START = 1_773_050_400  # 2026-03-09T10:00Z


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def berth(tmp_path):
    """In feet, over a tide that falls 2 m: a bed at 10.5 m, and a block at 9.4 m."""
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, (100, 60), (9000, 2))
    depth = np.where((abs(xy - (30, 40)) < 3).all(axis=1), 9.4, 10.5 + xy[:, 0] / 100)
    seconds = 72 * xy[:, 0]
    measured = depth + 3 - seconds / 3600 - 0.5 + rng.normal(0, 0.01, len(xy))
    table = np.c_[xy + CORNER, measured / FOOT, START + seconds]
    np.savetxt(tmp_path / "berth.csv", table, "%.3f", ",", header="x,y,depth,time", comments="")
    (tmp_path / "tide.csv").write_text("time,height\n2026-03-09T10:00Z,3\n2026-03-09T12:00Z,1\n")
    corners = CORNER + np.array([(5, 5), (95, 5), (95, 55), (5, 55)])
    np.savetxt(tmp_path / "limit.csv", corners, "%d", ",")
    return [
        *("chart", tmp_path / "berth.csv", "-o", tmp_path / "out", "--crs", "EPSG:2263"),
        *("--tide", tmp_path / "tide.csv", "--draft", 0.5, "--boundary", tmp_path / "limit.csv"),
    ]


def test_a_berth_in_feet_over_a_falling_tide(cli, berth, tmp_path, check_report):
    out, title = tmp_path / "out", "Berth <b>$4$</b>"
    result = cli(*berth, "--design-depth", 10, "--order", "special", "--title", title)
    assert result.code == 0 and "Not clear: 1 high spot" in result.err
    (spot,) = rows(out / "high-spots.csv")
    x, y, depth = (float(spot[name]) for name in ("x", "y", "least_depth"))
    assert depth == pytest.approx(9.4, abs=0.05) and (abs((x, y) - CORNER - (30, 40)) < 3).all()
    assert float(spot["above_design"]) == pytest.approx(10 - depth, abs=0.0011)
    assert [row["quantity"] for row in rows(out / "clearance.csv")] == ["above_design", "overdepth"]
    assert float(rows(out / "soundings.csv")[0]["depth"]) == depth

    for name in "bed.tif", "bed.bag":
        with rasterio.open(out / name) as grid:
            assert next(grid.sample([(x, y)]))[0] == pytest.approx(-depth, abs=0.0011)
    assert leadline.read(out / "bed.bag").xyz[:, 2].max() == pytest.approx(-depth, abs=0.0011)
    to_degrees = Transformer.from_crs(2263, 4326, always_xy=True).transform
    for name in "contours.geojson", "contours.dxf", "high-spots.gpx", "high-spots.dxf":
        shapes = shapely.from_wkb(pyogrio.raw.read(out / name, layer=0)[2])
        place, near = ((x, y), 6) if name.endswith("dxf") else (to_degrees(x, y), 2e-5)
        assert shapely.distance(shapes, shapely.Point(place)).min() < near

    (page,) = PdfReader(out / "chart.pdf").pages
    assert float(page.mediabox.width) / 72 * 25.4 == pytest.approx(420)
    for words in title, "NOT CLEAR", "1:125 on A3", "2026-03-09", "H1":
        assert words in page.extract_text()
    text = check_report(out / "report.html")
    assert title in text and "tide.csv" in text and "Special Order" in text

    assert "Clear: all 418 m²" in cli(*berth, "--design-depth", 9).err
    assert rows(out / "high-spots.csv") == [] and not (out / "high-spots.gpx").exists()


def test_the_map_is_drawn_at_the_scale_that_it_states():
    chart = make_chart([(x, y, -8 - x / 20) for x in range(30) for y in range(70)])
    figure = draw_sheet(chart)
    ends = figure.axes[0].transData.transform([(0, 0), (10, 10)]) / figure.dpi * 0.0254
    assert (chart.sheet.scale, *np.diff(ends, axis=0)[0]) == pytest.approx((250, 0.04, 0.04))


def test_a_river_without_a_crs_is_charted_in_heights(tmp_path):
    chart = make_chart([(x / 2, y / 2, 373 + x / 40) for x in range(40) for y in range(40)])
    (note,) = leadline.write(chart, tmp_path)
    assert "own coordinates" in note
    assert "Heights in metres above" in PdfReader(tmp_path / "chart.pdf").pages[0].extract_text()
    meta, _, shapes, _ = pyogrio.raw.read(tmp_path / "contours.geojson")
    assert "Local" in meta["crs"] and shapely.total_bounds(shapely.from_wkb(shapes))[3] > 19


def test_an_input_in_the_folder_is_not_overwritten(cli, tmp_path):
    (tmp_path / "soundings.csv").write_text("x,y,depth\n0,0,5\n1,0,5\n0,1,5\n")
    assert "is also an input" in cli("chart", tmp_path / "soundings.csv", "-o", tmp_path).err
