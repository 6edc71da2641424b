import hashlib
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import leadline
from leadline.clouds.frames import join
from leadline.core.origin import Origin
from leadline.reporting.digits import interval, number
from leadline.reporting.page import Verdict, distinct_names, write_page


@pytest.fixture
def survey_file(tmp_path):
    path = tmp_path / "pier_2026-03-09.xyz"
    np.savetxt(path, np.random.default_rng(0).uniform((0, 0, -5), (9, 9, -4.9), (60, 3)))
    return path


def page_text(folder, **parts):
    write_page(folder / "page.html", "page.html", title="Trial", **parts)
    return (folder / "page.html").read_text(encoding="utf-8")


def test_a_page_names_the_file_that_a_bed_was_fitted_to(survey_file, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    bed = leadline.fit_surface(leadline.read(survey_file))
    text = page_text(tmp_path, inputs={"Survey": bed.origins})
    checksum = hashlib.sha256(survey_file.read_bytes()).hexdigest()
    for fact in (
        str(survey_file),
        "Date: 2026-03-09",
        checksum,
        "1970-01-02",
        leadline.__version__,
    ):
        assert fact in text
    assert "imulated" not in text


def test_joined_files_keep_every_origin(survey_file):
    streams = [leadline.open_points(survey_file) for _ in range(2)]
    assert [each.surveyed for each in join(streams).whole().origins] == [date(2026, 3, 9)] * 2


def test_a_file_that_changed_after_reading_gets_no_checksum(survey_file, tmp_path):
    cloud = leadline.read(survey_file)
    survey_file.write_text("0 0 -1\n")
    assert "has changed since it was read" in page_text(tmp_path, inputs={"Survey": cloud.origins})


def test_users_text_stays_text_and_simulation_is_declared(tmp_path):
    verdict = Verdict("danger", "<i>P1</i> is undermined.", "Inspect it.")
    text = page_text(tmp_path, verdict=verdict, inputs={"A": [Origin(simulated=True)], "B": []})
    assert "&lt;i&gt;P1" in text and ">Simulated<" in text and "not read from a file" in text


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["/a/x.laz", "/a/y.laz"], ["x.laz", "y.laz"]),
        (["/a/jan/p.csv", "/a/feb/p.csv"], ["jan/p.csv", "feb/p.csv"]),
        (["/a/s/p.csv", "/b/s/p.csv"], ["a/s/p.csv", "b/s/p.csv"]),
        (["/a/p.csv", "/a/p.csv"], ["p.csv", "p.csv"]),
    ],
)
def test_surveys_of_one_name_are_told_apart(paths, names):
    paths = [Path(path) for path in paths]
    assert distinct_names([p.name for p in paths], [[Origin(p)] for p in paths]) == names


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        ((1e-12, 0, 3e-12), "0 (0 to 0)"),
        ((0.00031, 0.00028, 0.00035), "0.000310 (0.000280 to 0.000350)"),
        ((-9.5, -9.5000001, -9.4999999), "-9.500 (-9.500 to -9.500)"),
        ((12345.6, 12000.2, 12700.9), "12,346 (12,000 to 12,701)"),
        ((2.0, 1.5, np.inf), "2.00 (1.50 to not known)"),
        ((np.nan,) * 3, "not known"),
    ],
)
def test_intervals_have_the_digits_that_they_deserve(estimate, text):
    assert interval(estimate) == text


def test_numbers_are_within_their_last_digit():
    values = np.random.default_rng(0).choice([-1, 1], 200) * np.logspace(-3, 7, 200)
    assert [float(number(v).replace(",", "")) for v in values] == pytest.approx(values, rel=5e-3)
