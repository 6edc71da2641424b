import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from pypdf import PdfReader

from leadline.core.origin import Origin
from leadline.detection.findings import Findings
from leadline.io.targets.lists import read_targets
from leadline.workflows._detect import deliver

TIRES = [(2, 2), (5, 3), (8, 8), (3, 9)]
PICTURE = "canvas => canvas.toDataURL()"
WARM_PIXELS = """canvas => {
  const rgba = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return rgba.filter((red, i) => i % 4 == 0 && red > rgba[i + 2] + 80).length;
}"""


def shown(page):
    return page.locator("tbody tr:visible td:first-child").all_inner_texts()


def test_a_review_by_keyboard_is_saved_and_outlasts_a_rerun(report, save, survey, tmp_path):
    with report(survey(TIRES)) as page:
        assert (
            save(page, tmp_path / "a.csv").read_bytes() == (tmp_path / "targets.csv").read_bytes()
        )
        page.keyboard.type('ar2jlTrolley\nn=a "rusty", bent one\n')
        assert "4 of 4 reviewed, not saved" in page.inner_text("#progress")
        page.reload()
        page.wait_for_selector("[data-ready]")
        assert page.inner_text("#total") == "3 targets"
        saved = save(page, tmp_path / "b.csv")
    assert "\"'=a" in saved.read_text()
    targets = deliver(survey(TIRES[::-1]), tmp_path, review=saved, report=False).targets
    assert sorted((t.id, t.x, t.label, t.review, t.note) for t in targets) == [
        ("T001", 2, "tire", "accepted", ""),
        ("T002", 5, "tire", "rejected", ""),
        ("T003", 8, "drum", "accepted", ""),
        ("T004", 3, "Trolley", "accepted", '=a "rusty", bent one'),
    ]
    assert [t.label for t in read_targets(saved).standing()] == ["tire", "drum", "Trolley"]


def test_sorting_filtering_turning_and_printing(report, survey, revise):
    with report(revise(survey(TIRES), {"score": 0.4}, {"label": "drum"})) as page:
        page.click("[data-sort=x]")
        assert shown(page) == ["T001", "T004", "T002", "T003"]
        page.select_option("#by-label", "tire")
        page.fill("#by-score", "0.5")
        assert shown(page) == ["T004", "T003"]
        page.click("td:text('T003')")
        assert page.inner_text("#detail h3").startswith("T003")

        for view in ("plan", "section", "turn"):
            assert page.eval_on_selector(f"#detail [data-view={view}]", WARM_PIXELS) > 1000
        turnable = page.locator("#detail [data-view=turn]")
        before = turnable.evaluate(PICTURE)
        turnable.drag_to(turnable, target_position={"x": 20, "y": 40})
        assert turnable.evaluate(PICTURE) != before

        pages = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
        page.select_option("#by-label", "")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == pages + 1


def test_the_plan_shows_targets_and_gaps_in_place_despite_a_far_stray(report, survey):
    found = survey([(10, 2), (2, 10)], gap=(3, 3, 1.5))
    xyz = found.cloud.xyz.copy()
    xyz[0] = (9000, -4000, -8)
    with report(
        Findings.of(
            replace(found.cloud, xyz=xyz), found.targets, found.classes, found.owner, found.height
        )
    ) as page:
        canvas = page.locator(".map canvas")
        box = canvas.bounding_box()
        scale = 0.94 * box["height"] / 12

        def at(x, y):
            return {
                "x": box["width"] / 2 + (x - 6) * scale,
                "y": box["height"] / 2 - (y - 6) * scale,
            }

        blueness = """(canvas, {x, y}) => {
          const [red, , blue] = canvas.getContext("2d").getImageData(2 * x, 2 * y, 1, 1).data;
          return blue - red;
        }"""
        assert canvas.evaluate(blueness, at(3, 3)) < 20 < canvas.evaluate(blueness, at(3, 7))
        assert float(page.inner_text(".tile:last-child b").split()[0]) == pytest.approx(7, abs=0.8)
        canvas.click(position=at(2, 10))
        assert page.inner_text("#detail h3").startswith("T002")


def test_names_stay_text(report, survey, revise):
    hostile = "</script><img src=x onerror=alert(1)>{{7*7}}"
    fields = {"id": hostile, "label": hostile, "note": hostile, "extras": {hostile: hostile}}
    with report(revise(survey(TIRES, source=hostile), fields)) as page:
        assert page.title() == f"Targets in {hostile}"
        assert page.inner_text("#detail").count(hostile) >= 5
        assert page.locator("img").count() == 0


def test_nothing_found_says_how_much_was_searched(report, survey):
    with report(survey([])) as page:
        assert re.search(
            r"Nothing was found. Searched 14\d m² for cubes of 0\.\d+ m", page.inner_text("body")
        )


@pytest.mark.parametrize("count", [0, 1, 3])
def test_hardly_any_points(report, survey, count):
    found = survey([])
    parts = (found.classes, found.owner, found.height)
    cloud = found.cloud.select(np.arange(count))
    with report(Findings.of(cloud, found.targets, *(part[:count] for part in parts))) as page:
        assert "Nothing was found. Nothing was searched." in page.inner_text("body")


def test_thousands_of_targets(report, survey, tmp_path):
    found = survey(TIRES[:1])
    places = np.random.default_rng(0).uniform(0, 12, (2000, 2))
    rows = (replace(found.targets[0], id=f"T{i}", x=x, y=y) for i, (x, y) in enumerate(places))
    with report(replace(found, targets=replace(found.targets, rows=tuple(rows)))) as page:
        page.eval_on_selector("#list", "list => list.scrollTop = list.scrollHeight")
        page.click("td:text('T1999')")
        assert page.inner_text("#detail h3").startswith("T1999")
    assert (tmp_path / "report.html").stat().st_size < 5e6


def test_the_order_of_the_points_leaves_no_trace(survey, tmp_path):
    found = survey(TIRES)
    order = np.random.default_rng(0).permutation(len(found.cloud))
    parts = (part[order] for part in (found.classes, found.owner, found.height))
    first = deliver(found, tmp_path / "a")
    second = deliver(Findings.of(found.cloud.select(order), found.targets, *parts), tmp_path / "b")
    assert [file.read_bytes() for file in first.files] == [
        file.read_bytes() for file in second.files
    ]


def test_the_report_names_its_data_and_the_shoalest_hazard(survey, revise, check_report, tmp_path):
    wreck = {"label": "obstruction", "z_top": -4.256, "top_x": 6.5, "top_y": 3.25, "length": 5.0}
    found = revise(survey(TIRES[:2]), {"label": "structure", "z_top": 1.0}, wreck)
    (tmp_path / "quay-2026-03-09.xyz").write_text("abc")
    origins = (Origin.of(tmp_path / "quay-2026-03-09.xyz"),)
    deliver(replace(found, points=replace(found.points, origins=origins)), tmp_path / "out")
    text = check_report(tmp_path / "out" / "report.html")
    assert "T002 (obstruction), has a least depth of 4.256 m, at 6.50, 3.25." in text
    assert "structure, T001 (structure), has its top at z = 1.000 m" in text
    assert "4.25 5.00 × 0.70" in text  # rounded towards less water
    assert "2026-03-09 SHA-256: ba7816bf" in text


def test_every_target_gets_a_small_sheet_or_the_print_says_not(report, survey):
    def crowd(count):
        found, places = survey(TIRES[:1]), np.random.default_rng(0).uniform(1, 11, (count, 2))
        rows = (replace(found.targets[0], id=f"T{i}", x=x, y=y) for i, (x, y) in enumerate(places))
        return replace(found, targets=replace(found.targets, rows=tuple(rows)))

    with report(crowd(310)) as page:
        page.select_option("#sheet-range", index=1)
        pdf = page.pdf(format="A4")
    pages = PdfReader(BytesIO(pdf)).pages
    sheets = [each for each in pages if "Lifted" in each.extract_text()]
    assert [len(sheet.images) for sheet in sheets] == [4] * 10
    assert "sheets 301 to 310 of 310" in " ".join(each.extract_text() for each in pages)
    assert len(pdf) < 6e6
