import csv

import ezdxf
import numpy as np
import pytest

from leadline import Frame, LeadlineError, fit_surface
from leadline.change.sections import Profile, Section, section_lines, soundings_near
from leadline.reporting.sectionfiles import write_sections

FEET = Frame(metres_per_unit=0.3048)
BOUNDS = np.array([[0, 0], [20, 20]])


@pytest.fixture(scope="module")
def ramp():
    """z = x / 10, with nothing sounded from x = 8 to 11."""
    xy = np.random.default_rng(0).uniform(0, 20, (6000, 2))
    return np.c_[xy, xy[:, 0] / 10][(xy[:, 0] < 8) | (xy[:, 0] > 11)]


def test_distance_and_offset_follow_a_bent_line():
    (line,) = section_lines(["0,0, 10,0, 10,0, 10,10"], Frame(), BOUNDS)
    along, offset = line.locate(np.array([[4, -1], [9, 5], [13, -4]]))
    np.testing.assert_allclose([along, offset], [[4, 15, 10], [1, -1, 5]])
    np.testing.assert_allclose(line.at(np.array([12.0])), [[10, 2]])


def test_every_sounding_in_reach_is_taken_whatever_the_order(ramp):
    lines = section_lines([[(2, 5), (18, 5)]], Frame(), BOUNDS)
    (near,), (again,) = (soundings_near(lines, xyz, 0.5) for xyz in (ramp, ramp[::-1]))
    assert len(near) == (np.abs(ramp[:, :2] - (10, 5)) <= (8, 0.5)).all(axis=1).sum()
    np.testing.assert_array_equal(near, again)


def test_profiles_mark_a_gap_and_stop_with_the_survey(ramp):
    (line,) = section_lines(["-5,5,25,5"], Frame(), BOUNDS)
    along = line.stations(0.25)
    x, (near,) = along - 5, soundings_near([line], ramp, 0.5)
    fitted = Profile.of("Bed", fit_surface(ramp), line.at(along))
    for profile in (fitted, Profile.through("Bed", line, along, near)):
        inside, gap = np.abs(x - 10) < 9.5, np.abs(x - 9.5) < 1
        np.testing.assert_allclose(profile.z[inside], x[inside] / 10, atol=0.01)
        assert not profile.seen[gap].any() and profile.seen[np.abs(x - 4) < 3].all()
        assert np.isnan(profile.z[np.abs(x - 10) > 11]).all()


def test_lines_come_from_a_drawing_in_the_surveys_unit(tmp_path):
    drawing = ezdxf.new()
    drawing.modelspace().add_line((0, 10), (50, 10))
    drawing.modelspace().add_lwpolyline([(0, 0), (30, 0), (30, 40)])
    drawing.saveas(tmp_path / "lines.dxf")
    lines = section_lines([tmp_path / "lines.dxf"], FEET, BOUNDS)
    assert [line.chainage[-1] for line in lines] == pytest.approx([15.24, 21.336])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("1,2,3", "is not a line"),
        ("1,2,nan,4", "is not a line"),
        ([(1, 2, 3), (4, 5, 6)], "is not a line"),
        ("1,2,1,2", "no length"),
        ("50,0,50,20", "misses the survey"),
        ("absent.dxf", "cannot be read"),
    ],
)
def test_bad_lines_are_refused(given, cause):
    with pytest.raises(LeadlineError, match=cause):
        section_lines([given], Frame(), BOUNDS)


def test_the_table_and_both_drawings_hold_the_bed_and_the_soundings(ramp, tmp_path):
    (line,) = section_lines(["10,20,60,20"], FEET, BOUNDS)
    along, (near,) = line.stations(0.25), soundings_near([line], ramp, 0.5)
    profile = Profile.through("After", line, along, near)
    write_sections(tmp_path, [Section(line, along, (profile,), {"After": near}, 0.5)], FEET)

    rows = list(csv.DictReader((tmp_path / "sections.csv").read_text().splitlines()))
    assert {row["kind"] for row in rows} == {"bed", "interpolated", "sounding"}
    distance, x, z = np.array(
        [[row[key] for key in ("distance", "x", "z")] for row in rows], float
    ).T
    np.testing.assert_allclose([x * 0.03048, (distance + 3.048) / 10], [z, z], atol=0.01)

    flat, site = (
        ezdxf.readfile(tmp_path / f"sections{name}.dxf").modelspace() for name in ("", "-3d")
    )
    layers = [each.dxf.layer for each in flat.query("POLYLINE")]
    assert layers == ["1_AFTER_BED", "1_AFTER_INTERPOLATED", "1_AFTER_BED"]
    distance, z, _ = np.array(list(flat.query("POLYLINE")[0].points())).T
    np.testing.assert_allclose((distance + 3.048) / 10, z, atol=0.01)
    points = np.array([each.dxf.location for each in site.query("POINT")])
    np.testing.assert_allclose(points * (0.3048, 0.3048, 1), near, atol=1e-3)
