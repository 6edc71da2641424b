import shutil
from dataclasses import replace

import pyproj
import pytest

from leadline.clouds.classification import SHAPE
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import PointClass
from leadline.io.targets.labelled import find_labelled, read_labelled
from leadline.tiles import Job
from leadline.workflows import _detect as deliverables

TIRES = [(2, 2), (5, 3), (8, 8), (3, 9)]
UTM = Frame(pyproj.CRS(32651))


def deliver(findings, folder, **options):
    return deliverables.deliver(findings, folder, **{"report": False, **options})


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def places(rows):
    return {name: (float(row["x"]), float(row["y"])) for name, row in rows.items()}


def test_an_untouched_rerun_changes_nothing(survey, tmp_path):
    deliver(survey(TIRES), tmp_path, report=True)
    before = contents(tmp_path)
    deliver(survey(TIRES), tmp_path, report=True)
    assert contents(tmp_path) == before


def test_ids_stay_with_their_objects_and_are_never_reused(survey, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    deliver(survey([(10, 1), (8.05, 8), (2, 2)]), tmp_path)
    assert places(sheet.read(tmp_path)) == {"T005": (10, 1), "T003": (8.05, 8), "T001": (2, 2)}
    deliver(survey([(3, 9), (11, 11)]), tmp_path)
    assert places(sheet.read(tmp_path)) == {"T004": (3, 9), "T006": (11, 11)}


def test_decisions_corrections_and_columns_outlast_many_reruns(survey, revise, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    sheet.edit(
        tmp_path,
        T001={"review": "Accepted", "Diver": "Åsa", "Spare": ""},
        T002={"label": "Trolley", "note": "wheels; up"},
        T003={"review": "no"},
        T004={"x": "4.5", "length": "0.9"},
    )
    for shift in (0.02, 0.04, 0.06):
        found = survey([(x, y + shift) for x, y in TIRES])
        deliver(revise(found, *[{"label": "drum", "width": 0.6}] * 4), tmp_path)
    rows = sheet.read(tmp_path)
    assert [row["label"] for row in rows.values()] == ["tire", "Trolley", "drum", "drum"]
    assert [row["review"][:3] for row in rows.values()] == ["acc", "unr", "rej", "unr"]
    assert (rows["T001"]["Diver"], rows["T001"]["Spare"]) == ("Åsa", "")
    assert rows["T002"]["note"] == "wheels; up"
    assert places(rows)["T001"] == (2, 2.06)
    corrected = rows["T004"]
    assert [corrected[name] for name in ("x", "y", "length", "width")] == [
        "4.500", "9.000", "0.900", "0.600",
    ]  # fmt: skip


def test_a_reviewed_target_stays_when_a_run_misses_it(survey, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    sheet.edit(tmp_path, T002={"review": "accepted"}, T003={"Job": "17"})
    for tires in (TIRES[:1], [], []):
        deliver(survey(tires), tmp_path)
    rows = sheet.read(tmp_path)
    assert {name: row["detected_label"] for name, row in rows.items()} == {"T002": "", "T003": ""}
    deliver(survey(TIRES), tmp_path)
    rows = sheet.read(tmp_path)
    assert list(rows) == ["T001", "T002", "T003", "T004"]
    assert [row["review"] for row in rows.values()].count("unreviewed") == 3
    assert (rows["T002"]["review"], rows["T003"]["Job"]) == ("accepted", "17")


def test_deleted_added_copied_and_renamed_rows(survey, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    rows = sheet.read(tmp_path)
    del rows["T004"]
    rows["T002"]["id"] = "Quay-2"
    rows["added"] = {"label": "anchor", "x": "10", "y": "2"}
    rows["copied"] = rows["T001"] | {"x": "6", "y": "11"}
    sheet.write(tmp_path, rows)
    assert any("deleted" in note for note in deliver(survey(TIRES), tmp_path).notes)
    for _ in range(2):
        rows = sheet.read(tmp_path)
        assert places(rows) == {
            "T001": (2, 2), "Quay-2": (5, 3), "T003": (8, 8), "T004": (3, 9),
            "T005": (10, 2), "T006": (6, 11),
        }  # fmt: skip
        assert [name for name, row in rows.items() if row["review"] == "rejected"] == ["T004"]
        deliver(survey(TIRES), tmp_path)


def test_deleted_columns_and_swapped_ids_move_no_target(survey, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    rows = sheet.read(tmp_path)
    rows["T001"]["id"], rows["T002"]["id"] = "T002", "T001"
    for row in rows.values():
        del row["z_top"], row["length"], row["units"]
    sheet.write(tmp_path, rows)
    for _ in range(2):
        deliver(survey([(x, y + 0.05) for x, y in TIRES]), tmp_path)
        first = sheet.read(tmp_path)["T002"]
        assert [first[name] for name in ("y", "z_top", "length")] == ["2.050", "-7.600", "0.700"]


def test_a_list_saved_before_the_last_run_rejects_nothing(survey, sheet, tmp_path):
    deliver(survey(TIRES[:2]), tmp_path)
    stale = sheet.read(tmp_path)
    stale["T001"]["review"] = "rejected"
    deliver(survey([(x + 0.05, y) for x, y in TIRES]), tmp_path)
    sheet.write(tmp_path, stale)
    deliver(survey([(x + 0.05, y) for x, y in TIRES]), tmp_path)
    rows = sheet.read(tmp_path)
    assert [row["review"] for row in rows.values()] == ["rejected"] + ["unreviewed"] * 3
    assert list(places(rows).items())[1:3] == [("T002", (5.05, 3)), ("T003", (8.05, 8))]


def test_a_saved_list_adds_to_the_folders_own_review(survey, sheet, tmp_path):
    out, downloads = tmp_path / "out", tmp_path / "downloads"
    deliver(survey(TIRES), out)
    shutil.copytree(out, downloads)
    sheet.edit(out, T001={"Diver": "Kim", "review": "rejected"}, T002={"review": "rejected"})
    sheet.edit(downloads, T001={"review": "accepted"})
    for folder in (out, tmp_path / "elsewhere"):
        deliver(survey(TIRES[::-1]), folder, review=downloads / "targets.csv")
        assert places(sheet.read(folder))["T001"] == (2, 2)
        assert sheet.read(folder)["T001"]["review"] == "accepted"
    assert (sheet.read(out)["T001"]["Diver"], sheet.read(out)["T002"]["review"]) == (
        "Kim",
        "rejected",
    )


def test_a_review_survives_giving_or_correcting_the_crs(survey, sheet, tmp_path):
    origin = (222_400, 2_501_600)
    deliver(survey(TIRES, origin=origin), tmp_path)
    sheet.edit(tmp_path, T002={"review": "rejected"})
    for frame in (Frame(pyproj.CRS(32650)), UTM):
        deliver(survey(TIRES, origin=origin, frame=frame), tmp_path)
    rows = sheet.read(tmp_path)
    assert len(rows) == 4
    assert (rows["T002"]["review"], rows["T002"]["x"]) == ("rejected", "222405.000")


def test_another_survey_replaces_an_unreviewed_list_but_not_a_reviewed_one(survey, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    deliver(survey([(6, 6)], source="basin.xyz"), tmp_path)
    assert places(sheet.read(tmp_path)) == {"T001": (6, 6)}
    sheet.edit(tmp_path, T001={"review": "accepted"})
    before = contents(tmp_path)
    with pytest.raises(LeadlineError, match="review of another survey"):
        deliver(survey(TIRES), tmp_path)
    assert contents(tmp_path) == before


def test_a_list_that_cannot_be_read_is_not_overwritten(survey, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    sheet.edit(tmp_path, T002={"review": "perhaps"})
    before = contents(tmp_path)
    with pytest.raises(LeadlineError, match="line 3 has 'perhaps'"):
        deliver(survey(TIRES), tmp_path)
    assert contents(tmp_path) == before


def test_a_failure_midway_leaves_the_last_result_whole(survey, tmp_path):
    deliver(survey(TIRES), tmp_path, points=True)
    (tmp_path / "report.html").mkdir()
    before = contents(tmp_path)
    with pytest.raises(LeadlineError, match="is a folder"):
        deliver(survey(TIRES[:1]), tmp_path, report=True)
    assert contents(tmp_path) == before


def test_files_that_a_rerun_does_not_write_are_moved_aside(survey, tmp_path):
    found = survey(TIRES, origin=(222_400, 2_501_600), frame=UTM)
    deliver(found, tmp_path, report=True, points=True)
    (tmp_path / "mine.kml").write_text("mine")
    deliver(replace(found, targets=replace(found.targets, frame=Frame())), tmp_path)
    shown = {file.name for file in tmp_path.glob("[!.]*")}
    assert shown == {"targets.csv", "targets.dxf", "coverage.tif", "mine.kml", "previous"}
    assert {file.suffix for file in (tmp_path / "previous").iterdir()} == {
        ".html", ".laz", ".geojson", ".kml", ".gpx",
    }  # fmt: skip


def test_a_reviewed_folder_is_one_labelled_scan_to_train_on(survey, sheet, tmp_path):
    deliver(survey(TIRES), tmp_path)
    sheet.edit(tmp_path, T001={"review": "rejected"}, T002={"label": "trolley"})
    deliver(survey(TIRES), tmp_path, points=True)
    (scan,) = read_labelled(find_labelled(tmp_path))
    assert [target.label for target in scan.targets] == ["trolley", "tire", "tire"]
    assert len(scan.cloud) == 40_000


def statuses(rows):
    return {name: row["resurvey"] for name, row in rows.items()}


@pytest.fixture
def earlier(survey, sheet, tmp_path):
    deliver(survey([*TIRES, (10, 4), (6, 10)]), tmp_path / "first")
    sheet.edit(
        tmp_path / "first", T001={"label": "fender", "Job": "7"}, T006={"review": "rejected"}
    )
    return tmp_path / "first" / "targets.csv"


def test_a_resurvey_calls_removed_only_what_it_saw_gone(survey, sheet, earlier, tmp_path):
    after = survey([(6, 6), (2.1, 2), (10, 4)], missed=[2], gap=(8, 8, 1), source="after", seed=1)
    out = tmp_path / "second"
    summary = deliver(after, out, earlier=earlier).summary()
    expected = {
        "T007": "new", "T001": "remaining", "T002": "removed",
        "T003": "not seen", "T004": "removed", "T005": "remaining",
    }  # fmt: skip
    assert statuses(sheet.read(out)) == expected
    assert (sheet.read(out)["T001"]["label"], sheet.read(out)["T001"]["Job"]) == ("fender", "7")
    assert "Resurvey: 2 remaining, 2 removed, 1 new, 1 not seen." in summary

    sheet.edit(out, T003={"resurvey": "removed", "note": "lifted by the diver"})
    for _ in range(2):
        deliver(after, out)
        assert statuses(sheet.read(out)) == expected | {"T003": "removed"}


def test_a_resurvey_takes_over_a_folder_that_was_first_run_alone(survey, sheet, earlier, tmp_path):
    after, out = survey([(6, 6), (5, 3)], source="after"), tmp_path / "second"
    deliver(after, out)
    sheet.edit(out, T001={"note": "first"}, T002={"note": "second"})
    deliver(after, out, earlier=earlier)
    rows = sheet.read(out)
    assert (rows["T007"]["note"], rows["T002"]["note"], rows["T001"]["note"]) == (
        "first",
        "second",
        "",
    )
    assert len(rows) == 6


def test_a_half_seen_place_and_one_beyond_the_survey_are_not_seen(survey, sheet, earlier, tmp_path):
    after = survey([], gap=(2.9, 2, 1))
    south = Job().split(after.points, SHAPE, keep=lambda part: part.xyz[:, 1] < 7)
    after = replace(after, tiling=south)
    notes = deliver(after, tmp_path / "second", earlier=earlier).notes
    assert statuses(sheet.read(tmp_path / "second")) == {
        "T001": "not seen", "T002": "removed", "T003": "not seen", "T004": "not seen",
        "T005": "removed",
    }  # fmt: skip
    assert any("share one frame" in note for note in notes)


def test_a_missed_tire_at_the_foot_of_a_wall_is_not_called_removed(
    survey, sheet, earlier, tmp_path
):
    after = survey([(2, 2)], missed=[0])
    wall = after.cloud.xyz[:, 0] < 1.4
    after.cloud.xyz[wall, 2] += 3
    after.classes[wall] = PointClass.STRUCTURE
    deliver(after, tmp_path / "second", earlier=earlier)
    assert statuses(sheet.read(tmp_path / "second"))["T001"] == "remaining"


def test_a_place_too_noisy_to_show_the_object_is_not_seen(survey, sheet, earlier, tmp_path):
    after = survey([])
    after.cloud.xyz[:, 2] += 10 * after.height  # 10 cm of noise, against tires of 20 cm
    deliver(after, tmp_path / "second", earlier=earlier)
    assert set(statuses(sheet.read(tmp_path / "second")).values()) == {"not seen"}


def test_a_resurvey_allows_for_an_offset_between_the_surveys(survey, sheet, earlier, tmp_path):
    after = survey(TIRES, origin=(1.1, -0.6), source="after")
    notes = deliver(after, tmp_path / "second", earlier=earlier).notes
    rows = sheet.read(tmp_path / "second")
    assert list(statuses(rows).values()) == ["remaining"] * 4 + ["removed"]
    assert "+1.10 m in x and -0.60 m in y" in notes[0]


def test_deleting_the_list_starts_a_folder_afresh(survey, sheet, earlier, tmp_path):
    out = tmp_path / "second"
    deliver(survey([(6, 6)]), out, earlier=earlier)
    (out / "targets.csv").unlink()
    for _ in range(2):
        deliver(survey([(6, 6)]), out)
        assert places(sheet.read(out)) == {"T001": (6, 6)}


def test_a_resurvey_never_replaces_the_earlier_list(survey, earlier):
    with pytest.raises(LeadlineError, match="another folder"):
        deliver(survey([]), earlier.parent, earlier=earlier)
