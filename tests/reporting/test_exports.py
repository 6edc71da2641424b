import json
from types import SimpleNamespace
from xml.etree import ElementTree as ET

import ezdxf
import gpxpy
import laspy
import numpy as np
import pyproj
import pytest
import rasterio

from leadline.core.cloud import Frame
from leadline.workflows._detect import deliver

HOSTILE = "<script>alert(1)</script>&%%d\x07é"
KML = {"": "http://www.opengis.net/kml/2.2"}
PLACES = {"metres": (32651, 22.6, 120.3), "US feet": (2263, 40.7, -74.02)}


@pytest.fixture(scope="module", params=PLACES)
def site(request, survey, revise, tmp_path_factory):
    """A folder whose first target, at a known latitude and longitude, has a hostile label."""
    code, latitude, longitude = PLACES[request.param]
    crs = pyproj.CRS(code)
    unit = crs.axis_info[0].unit_conversion_factor
    xy = np.array(pyproj.Transformer.from_crs(4326, crs).transform(latitude, longitude))
    found = survey(
        [(2, 2), (5, 3), (9, 3)],
        gap=(8, 9, 1),
        origin=xy * unit - 2,
        frame=Frame(crs, unit),
        source="=1+1",
    )
    first = {"label": HOSTILE, "length": 2.0, "heading_deg": 90.0}
    top = xy + np.array([0.8, -0.2]) / unit
    top_degrees = pyproj.Transformer.from_crs(crs, 4326).transform(*top)
    first["top_x"], first["top_y"] = top * unit
    found = revise(found, first, {}, {"review": "rejected"})
    folder = tmp_path_factory.mktemp("site")
    deliver(
        found, folder, points=True, report=False, water_level=1, mark=tuple(xy - (0, 10 / unit))
    )
    return SimpleNamespace(**locals())


def test_csv(site, sheet):
    row = sheet.read(site.folder)["T001"]
    numbers = ("x", "y", "latitude", "longitude", "least_depth", "mark_range", "mark_bearing_deg")
    expected = (*site.xy, site.latitude, site.longitude, 8.6, 10, 0)
    assert [float(row[name]) for name in numbers] == pytest.approx(expected, abs=6e-4)
    within = "4.049" if site.code == 2263 else "0.049"  # NAD83 is within 4 m of WGS 84
    assert (row["position_uncertainty"], row["crs"]) == (within, f"EPSG:{site.code}")
    assert row["source"] == "'=1+1"


def test_geojson(site):
    first, second = json.loads((site.folder / "targets.geojson").read_text())["features"]
    assert first["geometry"]["coordinates"] == pytest.approx(
        [site.longitude, site.latitude], abs=1e-7
    )
    assert (first["properties"]["label"], second["properties"]["height"]) == (HOSTILE, 0.2)


def test_gpx(site):
    first, second = gpxpy.parse((site.folder / "targets.gpx").read_text("utf-8")).waypoints
    assert (first.latitude, first.longitude) == pytest.approx(
        (site.latitude, site.longitude), abs=1e-7
    )
    assert (second.name, second.type) == ("T002", "tire")
    assert "least depth 8.300 m" in second.description


def test_kml(site):
    first, _ = ET.parse(site.folder / "targets.kml").iterfind(".//Placemark", KML)
    position = [float(part) for part in first.findtext("Point/coordinates", None, KML).split(",")]
    assert position == pytest.approx([site.longitude, site.latitude], abs=1e-7)
    assert first.findtext("name", None, KML) == "T001 " + HOSTILE.replace("\x07", " ")
    assert "<" not in first.findtext("description", None, KML)


def test_dxf(site):
    drawing = ezdxf.readfile(site.folder / "targets.dxf")
    assert not drawing.audit().has_errors
    space = drawing.modelspace()
    first, second = space.query("POINT[layer!='LEAST_DEPTH']")
    assert tuple(first.dxf.location) == pytest.approx((*site.xy, -7.6), abs=1e-3)
    assert second.dxf.layer == "TARGET_TIRE"
    assert ezdxf.decode_dxf_unicode(space.query("TEXT")[0].dxf.text) == f"T001 {HOSTILE}"
    corners = np.array(list(space.query("POLYLINE")[0].points()))
    assert np.ptp(corners, axis=0) * site.unit == pytest.approx((2, 0.7, 0), abs=2e-3)


def test_every_export_gives_the_least_depth_and_where_it_lies(site, sheet):
    names = ("least_depth", "top_x", "top_y", "top_latitude", "top_longitude")
    expected = [8.6, *site.top.round(3), *np.round(site.top_degrees, 8)]
    features = json.loads((site.folder / "targets.geojson").read_text())["features"]
    placemark = ET.parse(site.folder / "targets.kml").find(".//Placemark", KML)
    kml = {d.get("name"): d[0].text for d in placemark.iterfind(".//Data", KML)}
    for row in (sheet.read(site.folder)["T001"], features[0]["properties"], kml):
        assert [float(row[name]) for name in names] == expected
    assert features[1]["properties"]["top_latitude"] is None

    waypoint = gpxpy.parse((site.folder / "targets.gpx").read_text("utf-8")).waypoints[0]
    assert (
        "least depth 8.600 m below z = 1 m, at {:.8f}, {:.8f}".format(*site.top_degrees)
        in waypoint.description
    )
    space = ezdxf.readfile(site.folder / "targets.dxf").modelspace()
    point, text = space.query("*[layer=='LEAST_DEPTH']")[:2]
    assert (*point.dxf.location, text.dxf.text) == (*site.top.round(3), -7.6, "8.600")


def test_coverage_geotiff(site):
    with rasterio.open(site.folder / "coverage.tif") as file:
        assert file.crs.to_epsg() == site.code
        gap, bed = file.sample(site.xy + np.array([(6, 7), (6, 3)]) / site.unit)
    assert list(gap) == [0, 0, 0]
    assert list(bed) == [2, pytest.approx(40_000 / 144, rel=0.25), pytest.approx(0.2, abs=0.05)]


def test_classified_points_keep_their_order(site):
    las = laspy.read(site.folder / "classified.laz")
    assert (str(las.header.version), las.header.parse_crs().to_epsg()) == ("1.4", site.code)
    assert np.array_equal(las.classification, site.found.classes)
    assert np.abs(las.xyz[:, :2] * site.unit - site.found.cloud.xyz[:, :2]).max() < 1e-3


def test_no_geographic_files_without_a_crs(survey, sheet, tmp_path):
    delivery = deliver(survey([(2, 2)]), tmp_path, report=False)
    assert {file.name for file in delivery.files} == {"targets.csv", "targets.dxf", "coverage.tif"}
    assert "latitude" not in sheet.read(tmp_path)["T001"]


def test_an_empty_list_still_makes_valid_files(survey, tmp_path):
    frame = Frame(pyproj.CRS(32651))
    deliver(survey([], origin=(222_400, 2_501_600), frame=frame), tmp_path, report=False)
    assert (tmp_path / "targets.csv").read_text().startswith("id,label,score,x,y,z_top,z_bed,")
    assert json.loads((tmp_path / "targets.geojson").read_text())["features"] == []
    assert gpxpy.parse((tmp_path / "targets.gpx").read_text()).waypoints == []
    assert len(ezdxf.readfile(tmp_path / "targets.dxf").modelspace()) == 0
