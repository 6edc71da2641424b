import json

import ezdxf
import numpy as np
import pytest
from pyproj import CRS, Transformer

from leadline import Frame, LeadlineError
from leadline.io.boundaries import read_area

FOOT = 1200 / 3937
FRAME = Frame(CRS.from_epsg(2263), FOOT)  # New York, in US feet
CORNERS = np.array([(0, 0), (300, 0), (300, 100), (0, 100)]) + np.array([980_000, 190_000])
BOUNDS = CORNERS[[0, 2]] * FOOT
DEGREES = np.column_stack(Transformer.from_crs(2263, 4326, always_xy=True).transform(*CORNERS.T))


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).strip()


def geojson(corners, **members):
    polygon = {"type": "Polygon", "coordinates": [[*corners.tolist(), corners[0].tolist()]]}
    features = [{"type": "Feature", "geometry": polygon, "properties": {}}]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", table("x,y", CORNERS)),
        ("a.csv", table("", CORNERS)),
        ("a.csv", table("Corner,Northing,Easting", np.c_[1:5, CORNERS[:, ::-1]])),
        ("a.csv", table("lat,lon", DEGREES[:, ::-1])),
        ("a.geojson", geojson(DEGREES)),
        ("a.geojson", geojson(CORNERS)),
        ("a.json", geojson(CORNERS, crs={"type": "name", "properties": {"name": "EPSG:2263"}})),
    ],
)
def test_every_form_gives_the_same_area(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    area = read_area(tmp_path / name, FRAME, BOUNDS)
    assert area.bounds == pytest.approx(BOUNDS.ravel(), abs=0.01)
    assert area.area == pytest.approx(30_000 * FOOT**2, rel=1e-4)


def test_drawn_lines_join_and_an_inner_ring_is_a_hole_only_in_a_shoreline(tmp_path):
    drawing = ezdxf.new()
    for start, end in zip(CORNERS.tolist(), np.roll(CORNERS, -1, axis=0).tolist(), strict=True):
        drawing.modelspace().add_line(start, (end[0] + 0.001, end[1]))
    drawing.modelspace().add_circle(CORNERS.mean(axis=0).tolist(), 20)
    drawing.saveas(tmp_path / "a.dxf")
    berth, lake = (read_area(tmp_path / "a.dxf", FRAME, BOUNDS, islands=i) for i in (False, True))
    assert berth.area / FOOT**2 == pytest.approx(30_000, rel=1e-3)
    assert lake.area / FOOT**2 == pytest.approx(30_000 - np.pi * 400, rel=1e-3)
    drawing.modelspace().add_lwpolyline((CORNERS + 500).tolist())
    drawing.saveas(tmp_path / "a.dxf")
    with pytest.raises(LeadlineError, match="is open"):
        read_area(tmp_path / "a.dxf", FRAME, BOUNDS)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", table("x,y", CORNERS[[0, 2, 1, 3]]), "crosses itself"),
        ("a.csv", table("x,y", CORNERS[:, ::-1]), "misses the survey"),
        ("a.csv", table("x,y", CORNERS[:2]), "under three corners"),
        ("a.csv", table("", np.c_[1:5, CORNERS]), "head them x,y"),
        ("a.geojson", '{"type": "Point", "coordinates": [1, 2]}', "encloses no area"),
        ("a.geojson", geojson(CORNERS)[:-9], "is not GeoJSON"),
        ("a.shp", "", "save it as GeoJSON"),
    ],
)
def test_what_is_no_area_here_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(LeadlineError, match=message):
        read_area(tmp_path / name, FRAME, BOUNDS)
