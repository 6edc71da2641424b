import csv
import io
from dataclasses import replace

import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import Review, Target, Targets
from leadline.io.targets.lists import read_targets, write_targets

TIRE = Target("T001", "tire", 0.91, 222400.125, 2501600.5, -7.8, -8, 0.7, 0.65, 0.2, 30, 120, 0.02)
LIST = Targets(
    (
        replace(
            TIRE,
            extras={"Diver": "Åsa"},
            note="bent, 2.5 m out; rusty",
            top_x=222400.25,
            top_y=2501600.0,
        ),
        replace(TIRE, id="T002", label="trolley", review=Review.REJECTED, extras={"Diver": ""}),
    ),
    Frame(pyproj.CRS(32651)),
)
CUSTOM = pyproj.CRS("+proj=tmerc +lon_0=120.5 +k=0.9997 +x_0=250000 +ellps=GRS80")


@pytest.fixture
def path(tmp_path):
    write_targets(LIST, tmp_path / "targets.csv")
    return tmp_path / "targets.csv"


def resave(path, change, separator=",", encoding="utf-8"):
    rows = change(list(csv.reader(io.StringIO(path.read_text("utf-8-sig")))))
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def decimal_commas(rows):
    return [[c.replace(".", ",") if c[-1:].isdigit() else c for c in row] for row in rows]


@pytest.mark.parametrize(
    ("change", "separator", "encoding"),
    [
        (list, ",", "utf-8-sig"),
        (list, "\t", "utf-16"),
        (decimal_commas, ";", "utf-8"),
        (lambda rows: [["Quay 4, targets"], [], rows[0], rows[1], [""] * 9, rows[2]], ",", "utf-8"),
        (lambda rows: [row[::-1] for row in rows], ",", "utf-8"),
        (lambda rows: [[*map(str.upper, rows[0][:-1]), "Diver"], *rows[1:]], ",", "utf-8"),
    ],
)
def test_a_list_reads_the_same_however_a_spreadsheet_saved_it(path, change, separator, encoding):
    resave(path, change, separator, encoding)
    assert read_targets(path) == LIST


def test_a_crs_without_a_code_survives_a_spreadsheet(path):
    write_targets(replace(LIST, frame=Frame(CUSTOM)), path)
    resave(path, decimal_commas, ";")
    assert read_targets(path) == replace(LIST, frame=Frame(CUSTOM))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text("=+-@'\",;\n 1.aé<", min_size=1, max_size=8).map(str.strip).filter(bool))
def test_any_text_stays_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "text.csv"
    targets = Targets((replace(TIRE, label=text, note=text, extras={"Diver": text}),))
    write_targets(targets, path)
    assert read_targets(path) == targets
    cell = next(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))["note"]
    assert cell[0] not in "=+-@" or float(cell.replace(",", ".")) <= 0


def test_feet_and_other_frames(path):
    feet = Frame(None, 0.3048)
    write_targets(Targets((replace(TIRE, x=3.048, y=0, top_x=0.3048, top_y=0),), feet), path)
    assert ",10.000,0.000,-7.800," in path.read_text()
    assert read_targets(path).frame == feet
    assert read_targets(path, Frame())[0].x == pytest.approx(3.048)
    assert ",1.000,0.000," in path.read_text()
    assert read_targets(path, Frame())[0].top_xy == pytest.approx((0.3048, 0))

    write_targets(LIST, path)
    moved = read_targets(path, Frame(pyproj.CRS(32650)))[0]
    expected = pyproj.Transformer.from_crs(32651, 32650).transform(TIRE.x, TIRE.y)
    assert (moved.x, moved.y) == pytest.approx(expected, abs=1e-6)
    top = pyproj.Transformer.from_crs(32651, 32650).transform(*LIST[0].top_xy)
    assert moved.top_xy == pytest.approx(top, abs=1e-6)
    assert moved.heading_deg == pytest.approx(30 - 6 * 0.384, abs=0.02)  # 6° times sin(latitude)


def test_a_list_typed_from_nothing_takes_the_given_frame(path):
    path.write_text("Type,Easting,Northing,\nShopping Trolley,10,20,by the ladder\n")
    (target,) = read_targets(path, Frame(None, 0.3048))
    assert (target.label, target.x, target.score) == ("Shopping Trolley", 3.048, 1)
    assert target.extras == {"column 4": "by the ladder"}


def test_a_persons_column_is_not_taken_for_ours(path):
    resave(
        path, lambda rows: [[cell, *row] for cell, row in zip(("Note", *"ab"), rows, strict=True)]
    )
    first = read_targets(path)[0]
    assert (first.note, first.extras["Note"]) == (LIST[0].note, "a")


def test_an_empty_list(path):
    write_targets(Targets(), path)
    assert read_targets(path) == Targets()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"222400.125", b"east", "line 2 has 'east' in column 'x'"),
        (b"222400.125", b"", "line 2 has '' in column 'x'"),
        (b"label,", b"kind,", "no column named label"),
        (b"targets-1", b"targets-2", "upgrade Leadline"),
        (b"EPSG:32651", b"EPSG:4326", "in degrees"),
        ("Å".encode(), "Å".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_faults_are_named(path, old, new, message):
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(LeadlineError, match=message):
        read_targets(path)
