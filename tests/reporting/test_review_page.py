"""Deciding on targets in a browser."""

import os
import shutil

import leadline
from leadline.io.targets import read_targets

TIRES = [(2, 2), (5, 3), (8, 8), (3, 9)]


def reviews(page):
    return "".join(text[0] for text in page.locator("#list td.review").all_inner_texts())


def reload(page):
    page.reload()
    page.wait_for_selector("[data-ready]")


def test_a_decision_is_taken_back_after_a_rerun(report, save, survey, tmp_path):
    found = survey(TIRES)

    def rerun():
        targets = leadline.deliver(found, tmp_path, review=save(page)).targets
        return [(t.label, t.note, t.review) for t in targets[:2]]

    def take_back(name):
        page.click(f"td:text('{name}')")
        page.keyboard.press("u")
        page.fill("#note", "")

    made, cleared = ("ROV", "weed", "rejected"), ("tire", "", "unreviewed")
    with report(found) as page:
        page.keyboard.type("lROV\nnweed\nr" * 2)
        assert rerun() == [made, made]
        take_back("T001")  # in the page that was open all along
        save(page)
        assert rerun() == [cleared, made]
        reload(page)
        take_back("T002")
        assert rerun() == [cleared, cleared]


def test_each_decision_lands_on_the_target_in_view(report, save, survey):
    with report(survey(TIRES)) as page:
        page.select_option("#by-label", "tire")
        page.select_option("#by-review", "unreviewed")
        page.fill("#label", "Drum")
        page.fill("#note", "dented")
        page.dblclick("[data-review=rejected]")

        page.fill("#note", "second")
        page.click("td:text('T003')")
        page.keyboard.type("lnot this")
        page.keyboard.press("Escape")
        page.keyboard.down("a")
        page.keyboard.down("a")  # held, so that it repeats
        page.focus("#by-review")
        page.keyboard.press("r")
        assert page.input_value("#by-review") == "rejected"
        targets = read_targets(save(page))
    assert [(t.label, t.note, t.review) for t in targets] == [
        ("drum", "dented", "rejected"),
        ("tire", "second", "unreviewed"),
        ("tire", "", "accepted"),
        ("tire", "", "unreviewed"),
    ]


def test_undo_walks_back_through_the_decisions(report, survey):
    with report(survey(TIRES)) as page:
        page.keyboard.type("jakkr")
        assert reviews(page) == "rauu"
        page.keyboard.press("u")
        assert (reviews(page), page.inner_text("#last-step")) == ("uauu", "Undone: T001 rejected.")
        page.keyboard.type("yjjr")
        reload(page)
        for expected in ("rauu", "uauu", "uuuu"):
            page.click("#undo")
            assert reviews(page) == expected
        assert page.is_disabled("#undo")
        assert "not saved" not in page.inner_text("#progress")


def test_tabs_share_decisions_and_other_reports_do_not(report, save, survey, tmp_path):
    with report(survey(TIRES)) as page:
        other = page.context.new_page()
        other.goto(page.url)
        other.wait_for_selector("[data-ready]")
        page.keyboard.press("r")
        other.keyboard.type("nrope\nja")
        page.wait_for_selector("#progress:text('2 of 4')")
        first, second, *_ = read_targets(save(page))
        assert (first.review, first.note, second.review) == ("rejected", "rope", "accepted")

        page.keyboard.type("jr")
        (tmp_path / "fresh").mkdir()
        other.on("dialog", lambda dialog: dialog.accept())
        other.goto(
            shutil.copy2(tmp_path / "report.html", tmp_path / "fresh" / "report.html").as_uri()
        )
        other.wait_for_selector("[data-ready]")
        assert (reviews(other), other.is_visible("#leftovers")) == ("uuuu", False)

        os.utime(tmp_path / "report.html", (1e9, 1e9))  # as if it were written again
        reload(page)
        assert reviews(page) == "uuuu"
        page.click("#restore")
        assert (reviews(page), page.is_visible("#leftovers")) == ("uuru", False)


def test_doubtful_soundings_change_the_least_depth_until_rejected(
    report, save, survey, with_mast, tmp_path
):
    found = with_mast(survey(TIRES), [0.5, 1, 4])

    def rerun():
        first = leadline.deliver(found, tmp_path, review=save(page)).targets[0]
        reload(page)
        return round(first.z_top, 3), first.top_x, first.doubtful_review

    with report(found) as page:
        assert "3 soundings, up to 3.60 m deep" in page.inner_text("#detail dl")
        page.fill("#limit", "1")
        page.click("#accept-soundings")
        assert "6.60 m below" in page.inner_text("#detail dl")
        assert rerun() == rerun() == (-6.6, 2.1, "accepted")
        page.click("#reject-soundings")
        assert "7.60 m below" in page.inner_text("#detail dl")
        assert rerun() == (-7.6, None, "rejected")
