"""Lists that come back from elsewhere: saved copies, older releases' lists and other sites'."""

import shutil
from pathlib import Path

import numpy as np
import pyproj
import pytest

import leadline
from leadline.core.cloud import Frame
from leadline.io.targets import read_targets

TIRES = [(2, 2), (5, 3), (8, 8), (3, 9)]
UTM = {"origin": (222_400, 2_501_600), "frame": Frame(pyproj.CRS(32651))}
STORED = Path(__file__).with_name("stored")


def deliver(findings, folder, **options):
    return leadline.deliver(findings, folder, report=False, **options)


@pytest.fixture
def copy(sheet, tmp_path):
    """Copy the list out of `out`, and edit the copy."""

    def edited(name, **changes):
        shutil.copytree(tmp_path / "out", tmp_path / name)
        sheet.edit(tmp_path / name, **changes)
        return tmp_path / name / "targets.csv"

    return edited


def test_a_copy_takes_back_any_decision_and_a_stale_one_does_not_undo_that(
    survey, sheet, copy, tmp_path
):
    found, out = survey(TIRES), tmp_path / "out"
    deliver(found, out)
    made = {"review": "rejected", "note": "weed", "label": "ROV", "x": "2.5", "Diver": "Kim"}
    sheet.edit(out, T001=made)
    deliver(found, out)
    stale = copy("stale", T002={"review": "accepted"})
    cleared = copy(
        "cleared", T001={"review": "", "note": "", "label": "Tire", "x": "2", "Diver": ""}
    )
    for saved in (cleared, stale, cleared):
        first = deliver(found, out, review=saved).targets[0]
        assert (first.review, first.note, first.label, first.x) == ("unreviewed", "", "tire", 2)
        assert (first.extras, first.as_issued) == ({"Diver": ""}, {})
    assert sheet.read(out)["T002"]["review"] == "accepted"


def test_overruling_the_folders_list_is_said(survey, sheet, copy, tmp_path):
    found, out = survey(TIRES), tmp_path / "out"
    deliver(found, out)
    saved = copy("saved", T001={"review": "rejected"}, T002={"note": "bent"})
    sheet.edit(out, T001={"review": "accepted"}, T002={"review": "accepted"})
    assert deliver(found, out, review=saved).notes[-2].endswith("the folder's list on T001.")


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_of_copies_ends_with_the_last_word_on_each_cell(
    survey, sheet, copy, tmp_path, seed
):
    rng, found, out = np.random.default_rng(seed), survey(TIRES), tmp_path / "out"
    choices = {"review": ["unreviewed", "accepted", "rejected"], "note": ["", "a&b=c", "+1"]}
    choices |= {"label": ["tire", "ROV"], "length": ["0.700", "1.100"]}
    deliver(found, out)
    for step in range(4):
        changes = {
            f"T00{n}": {
                name: rng.choice(cells) for name, cells in choices.items() if rng.random() < 0.5
            }
            for n in range(1, 5)
        }
        saved = copy(f"copy-{step}", **changes)
        expected = [(t.review, t.note, t.label, t.length) for t in read_targets(saved)]
        targets = deliver(found, out, review=saved).targets
        assert [(t.review, t.note, t.label, t.length) for t in targets] == expected


@pytest.mark.parametrize("source", ["quay.xyz", "basin.xyz"])
@pytest.mark.parametrize("is_rerun", [False, True])
def test_another_sites_list_is_refused(survey, sheet, tmp_path, source, is_rerun):
    deliver(survey([(2, 2), (10, 1), (6, 6)], source=source), tmp_path / "other")
    sheet.edit(tmp_path / "other", T001={"review": "rejected"}, T002={"review": "accepted"})
    if is_rerun:
        deliver(survey(TIRES), tmp_path / "out")
    with pytest.raises(leadline.LeadlineError, match="is a list of another survey"):
        deliver(survey(TIRES), tmp_path / "out", review=tmp_path / "other" / "targets.csv")


def test_a_renamed_survey_whose_targets_are_missed_is_known_by_its_soundings(
    survey, copy, tmp_path
):
    deliver(survey(TIRES), tmp_path / "out")
    saved = copy("saved", T002={"review": "accepted"})
    again = survey(TIRES, missed=range(4), source="renamed.laz")
    (kept,) = deliver(again, tmp_path / "fresh", review=saved).targets
    on = again.cloud.xyz[np.hypot(*(again.cloud.xyz[:, :2] - (5, 3)).T) < 0.4]
    assert (kept.id, kept.review) == ("T002", "accepted")
    assert (*kept.top_xy, kept.z_top) == tuple(on[on[:, 2].argmax()])


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
@pytest.mark.parametrize("is_in_place", [True, False])
def test_a_list_of_an_earlier_release_opens_whole(survey, revise, tmp_path, release, is_in_place):
    top = {"z_top": -7.55, "top_x": 222_402.2, "top_y": 2_501_602.1}
    found, saved = revise(survey(TIRES, **UTM), top), STORED / release / "targets.csv"
    if is_in_place:
        shutil.copytree(saved.parent, tmp_path, dirs_exist_ok=True)
    for _ in range(2):
        targets = deliver(found, tmp_path, review=None if is_in_place else saved).targets
        assert [(t.id, t.label, t.review, t.note, t.extras["Diver"]) for t in targets] == [
            ("T001", "tire", "accepted", "", "Åsa"),
            ("T002", "tire", "rejected", "", ""),
            ("T003", "trolley", "unreviewed", "wheels up", ""),
            ("T004", "tire", "unreviewed", "", ""),
            ("T005", "anchor", "unreviewed", "", ""),
        ]
        assert {name: getattr(targets[0], name) for name in top} == top
        assert targets[3].length == (0.9 if is_in_place else 0.7)
        assert targets[4].z_bed == pytest.approx(-7, abs=0.02)
