"""Boulder fields, and the detector's remarks, in every deliverable."""

import json
from dataclasses import replace
from xml.etree import ElementTree as ET

import ezdxf
import gpxpy
import numpy as np
import pyproj
import pytest
from matplotlib.path import Path as Polygon

from leadline.core.cloud import Frame
from leadline.core.targets import Target, Targets
from leadline.io.targets.lists import read_targets
from leadline.review.boulder_fields import BoulderField, mark_fields
from leadline.workflows._detect import deliver

ROCKS = [(1 + 1.2 * i, 1 + 1.2 * j) for i in range(5) for j in range(4)]
KML = {"": "http://www.opengis.net/kml/2.2"}


@pytest.fixture
def bank(survey, revise):
    """A tire and two unknown things among 17 boulders, and two more things far from them."""
    found = survey(
        [(10, 10), (2, 10), *ROCKS], origin=(222_400, 2_501_600), frame=Frame(pyproj.CRS(32651))
    )
    changes = [{"label": "unknown", "remark": "too sparse to name"}, {"label": "boulder"}]
    changes += [{}, {"label": "unknown", "length": 1.5}, {"label": "unknown"}]
    return revise(found, *changes, *[{"label": "boulder"}] * 17)


def things(label, places):
    return [Target("", label, 1, x, y, 0, 0, 0.5, 0.5, 0.3, 0, 9) for x, y in places]


def waypoints(folder):
    return {w.name: w for w in gpxpy.parse((folder / "targets.gpx").read_text()).waypoints}


def test_a_diver_gets_one_place_and_the_data_keeps_every_rock(bank, sheet, tmp_path):
    assert deliver(bank, tmp_path, report=False).summary() == (
        "4 targets: 1 tire, 2 unknown, 1 boulder. 18 more lie in 1 boulder field. "
        "Of the unknown: 1 too sparse to name."
    )
    assert [row["boulder_field"] for row in sheet.read(tmp_path).values()] == [""] * 4 + ["F1"] * 18
    features = json.loads((tmp_path / "targets.geojson").read_text())["features"]
    assert len(features) == 22
    assert features[0]["properties"]["detector_remark"] == "too sparse to name"

    sent = waypoints(tmp_path)
    assert list(sent) == ["T001", "T002", "T003", "T004", "F1"]
    assert "too sparse to name" in sent["T001"].description
    assert sent["F1"].description.startswith("17 boulders and 1 unnamed thing")
    assert f"{sent['F1'].latitude:.8f}" == sheet.read(tmp_path)["T019"]["latitude"]

    placemarks = ET.parse(tmp_path / "targets.kml").findall(".//Placemark", KML)
    ring = placemarks[4].findtext(".//LineString/coordinates", namespaces=KML).split()
    outline = Polygon([corner.split(",") for corner in ring])
    inside = outline.contains_points([f["geometry"]["coordinates"] for f in features])
    assert (len(placemarks), inside.tolist()) == (5, [False] * 2 + [True] * 20)

    space = ezdxf.readfile(tmp_path / "targets.dxf").modelspace()
    assert [text.dxf.text for text in space.query("TEXT[layer!='LEAST_DEPTH']")][3:] == [
        "T004 unknown",
        "F1 boulder field",
    ]
    assert len(space.query("POINT[layer=='FIELD_ROCKS']")) == 18


def test_a_folded_rock_keeps_its_warning(bank, revise, tmp_path):
    delivery = deliver(revise(bank, *[{}] * 4, {"remark": "too sparse to name"}), tmp_path)
    assert "Of the unknown: 2 too sparse to name." in delivery.summary()
    assert "of their size (1 too sparse to name)" in waypoints(tmp_path)["F1"].description
    assert "may be man-made: T001, T005." in (tmp_path / "report.html").read_text("utf-8")


def test_a_rock_that_someone_singles_out_leaves_its_field(bank, sheet, tmp_path):
    deliver(bank, tmp_path, report=False)
    edits = {"T005": {"label": "tire"}, "T006": {"note": "lift"}, "T007": {"review": "accepted"}}
    sheet.edit(tmp_path, T001={"label": "drum"}, T008={"review": "rejected"}, **edits)
    deliver(bank, tmp_path, report=False)
    sent = waypoints(tmp_path)
    assert list(sent)[4:] == [*edits, "F1"]
    assert "too sparse" not in sent["T001"].description
    assert read_targets(tmp_path / "targets.csv")[0].remark == "too sparse to name"


def test_a_list_from_before_these_columns_keeps_its_own_remarks(bank, sheet, tmp_path):
    deliver(bank, tmp_path, report=False)
    rows = sheet.read(tmp_path)
    for row in rows.values():
        del row["detector_remark"], row["boulder_field"]
    rows["T001"] |= {"remark": "ask the diver", "field": "north"}
    sheet.write(tmp_path, rows)
    first = deliver(bank, tmp_path, report=False).targets[0]
    assert first.remark == "too sparse to name"
    assert first.extras == {"remark": "ask the diver", "field": "north"}


def test_the_report_folds_a_field_and_says_what_could_not_be_named(bank, open_report, tmp_path):
    deliver(bank, tmp_path)
    with open_report(tmp_path / "report.html") as page:
        page.wait_for_selector("[data-ready]")
        shown = page.locator("#list tbody tr:visible")
        assert page.inner_text("#total") == "4 targets"
        assert shown.count() == 4
        assert "too sparse to name, so it may be man-made: T001" in page.inner_text(".warning")
        assert "too sparse to name" in page.inner_text("#detail")
        page.select_option("#by-label", "boulder")
        assert shown.count() == 18
        page.select_option("#by-label", "")
        page.click("[data-field=F1]")
        assert shown.count() == 20
        page.click("td:text('T005')")
        page.keyboard.press("1")
        page.select_option("#by-field", "")
        assert "T005\ttire" in shown.all_inner_texts()[4]


@pytest.mark.parametrize(
    "rows",
    [
        things("boulder", ROCKS[:9]),
        things("boulder", np.multiply(ROCKS, 3)),
        things("boulder", ROCKS[:4]) + things("unknown", ROCKS[4:]),
        [],
    ],
    ids=["few", "scattered", "a dump of unknown things", "none"],
)
def test_what_is_no_field(rows):
    assert [row for row in mark_fields(Targets(tuple(rows))) if row.boulder_field] == []


@pytest.mark.parametrize("seed", range(10))
def test_an_outline_holds_its_rocks_and_no_distant_ground(seed):
    rng = np.random.default_rng(seed)
    xy, others = rng.uniform(0, 30, (60, 2)), rng.uniform(-5, 35, (500, 2))
    rings = BoulderField("F1", Targets(tuple(things("boulder", xy)))).outline()
    inside = sum(Polygon(ring).contains_points(np.vstack([xy, others])) for ring in rings) % 2
    away = np.linalg.norm(others[:, None] - xy, axis=2).min(axis=1)
    assert inside[:60].all()
    assert not inside[60:][away > 3].any()


def test_thousands_of_rocks_are_a_few_waypoints_and_can_each_be_found(bank, open_report, tmp_path):
    places = np.random.default_rng(0).uniform(0, 80, (2500, 2)) + bank.targets.xy[0]
    rows = [replace(t, id=f"T{n}") for n, t in enumerate(things("boulder", places))]
    deliver(replace(bank, targets=replace(bank.targets, rows=tuple(rows))), tmp_path)
    assert len(waypoints(tmp_path)) < 30
    with open_report(tmp_path / "report.html") as page:
        page.wait_for_selector("[data-ready]")
        page.fill("#search", "T2499")
        assert page.inner_text("#detail h3").startswith("T2499")
