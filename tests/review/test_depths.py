"""Least depths of rows that people added or moved, and of hazards with doubtful soundings."""

import json

import gpxpy
import laspy
import numpy as np
import pyproj
import pytest

import leadline
from leadline.core.cloud import Frame

EAST, NORTH = 222_400, 2_501_600
UTM = {"origin": (EAST, NORTH), "frame": Frame(pyproj.CRS(32651))}


def deliver(findings, folder, **options):
    return leadline.deliver(findings, folder, report=False, **options)


def descriptions(folder):
    return [w.description for w in gpxpy.parse((folder / "targets.gpx").read_text()).waypoints]


def shoalest(findings, x, y, half):
    xyz = findings.cloud.xyz
    on = xyz[(abs(xyz[:, :2] - (x, y)) <= half + 0.05).all(axis=1)]
    return on[on[:, 2].argmax()]


def test_an_added_row_is_measured_wherever_it_is_put(survey, sheet, tmp_path):
    found = survey([(2, 2), (8, 5)], missed=[1], **UTM)
    deliver(found, tmp_path, water_level=0.4)
    sheet.edit(tmp_path, T002={"id": "T002", "label": "anchor", "x": EAST + 8, "y": NORTH + 5})
    for x in (8, 8, 4):
        sheet.edit(tmp_path, T002={"x": EAST + x})
        added = deliver(found, tmp_path, water_level=0.4).targets[1]
        top = shoalest(found, EAST + x, NORTH + 5, half=0.5)
        assert (*added.top_xy, added.z_top) == pytest.approx(top, abs=1e-6)
        assert added.z_bed == pytest.approx(0.1 * x - 8, abs=0.02)
    assert descriptions(tmp_path)[1].startswith(f"anchor; least depth {0.4 - top[2]:.3f} m")
    assert "within" not in descriptions(tmp_path)[1]


def test_a_row_where_nothing_was_sounded_has_no_depth_but_a_typed_one(survey, sheet, tmp_path):
    found = survey([(2, 2)], gap=(8, 8, 3), **UTM)
    deliver(found, tmp_path, water_level=0.4)
    place = {"label": "drum", "x": EAST + 8, "y": NORTH + 8}
    sheet.edit(tmp_path, blank=place, typed=place | {"y": NORTH + 40, "least_depth": "6.5"})
    for _ in range(2):
        notes = deliver(found, tmp_path, water_level=0.4).notes
        assert [row["least_depth"] for row in sheet.read(tmp_path).values()] == [
            "8.000",
            "",
            "6.500",
        ]
        assert "This survey has no soundings, and so no depth, at T002." in notes
    assert "depth not known" in descriptions(tmp_path)[1]


def test_a_copied_row_does_not_keep_the_depth_of_its_source(survey, sheet, tmp_path):
    found = survey([(2, 2)])
    deliver(found, tmp_path)
    sheet.edit(tmp_path, copied=sheet.read(tmp_path)["T001"] | {"x": "10"})
    assert deliver(found, tmp_path).targets[1].z_top == shoalest(found, 10, 2, half=0.35)[2]


def test_swapped_coordinates_are_refused(survey, sheet, tmp_path):
    deliver(survey([(2, 2)], **UTM), tmp_path)
    sheet.edit(tmp_path, added={"label": "anchor", "x": NORTH + 5, "y": EAST + 8})
    with pytest.raises(leadline.LeadlineError, match=r"anchor at x = 2501605\.00.*x and y swapped"):
        deliver(survey([(2, 2)], **UTM), tmp_path)


def test_moving_a_target_never_deepens_it_and_a_deeper_typed_top_is_named(survey, sheet, tmp_path):
    found = survey([(6, 2), (6, 6), (6, 10)])
    deliver(found, tmp_path)
    sheet.edit(tmp_path, T001={"x": "1"}, T002={"x": "11"}, T003={"z_top": "-7.35"})
    for _ in range(2):
        delivery = deliver(found, tmp_path)
        tops = [-7.2, shoalest(found, 11, 6, half=0.35)[2], -7.35]
        assert [target.z_top for target in delivery.targets] == pytest.approx(tops)
        assert "A typed z_top is deeper than the shoalest sounding on T003." in delivery.notes


def test_accepted_soundings_reach_every_export_and_can_be_rejected_again(
    survey, with_mast, sheet, tmp_path
):
    plain = survey([(2, 2), (5, 3)], **UTM)
    found = with_mast(
        plain, [0.5, 1, 2, -0.1, 0, 9]
    )  # Two are no shoaler, and the last is beside it.
    assert deliver(found, tmp_path).summary().endswith("With doubtful soundings above: 1.")
    assert "may be 2.00 m shoaler (doubtful soundings: 3)" in descriptions(tmp_path)[0]

    sheet.edit(tmp_path, T001={"doubtful_review": "accepted"})
    deliver(found, tmp_path, points=True)
    assert np.sum(laspy.read(tmp_path / "classified.laz").classification == 18) == 3
    for findings in (plain, found):
        deliver(findings, tmp_path)
        first = json.loads((tmp_path / "targets.geojson").read_text())["features"][0]["properties"]
        assert (first["least_depth"], first["top_x"]) == (5.6, EAST + 2.2)
        assert "least depth 5.600 m" in descriptions(tmp_path)[0]

    sheet.edit(tmp_path, T001={"doubtful_review": "rejected"})
    assert deliver(found, tmp_path).targets[0].z_top == pytest.approx(-7.6)
    assert "shoaler" not in descriptions(tmp_path)[0]
