"""Text files as people save them."""

import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leadline

POINTS = [[1.5, 2.5, -3.2], [4.25, 5.0, -6.125], [7.0, 8.75, -9.5]]
PLAIN = "1.5 2.5 -3.2\n4.25 5 -6.125\n7 8.75 -9.5\n"
CSV, EUROPEAN = PLAIN.replace(" ", ","), PLAIN.replace(" ", ";").replace(".", ",")


def rows(template):
    return "".join(template.format(x=x, y=y, z=z, depth=-z) + "\n" for x, y, z in POINTS)


SAME_POINTS = {
    "spaces": PLAIN,
    "tabs": PLAIN.replace(" ", "\t"),
    "bars": PLAIN.replace(" ", " | "),
    "aligned": rows("{x:10.3f}{y:10.3f}{z:10.3f} "),
    "comma and space": PLAIN.replace(" ", ", "),
    "trailing separator": "x,y,z,\n" + CSV.replace("\n", ",\n"),
    "CloudCompare header and count": "//X;Y;Z\n3\n" + PLAIN.replace(" ", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas between spaces": PLAIN.replace(".", ","),
    "quoted decimal commas": '"X","Y","Z"\n"1,5","2,5","-3,2"\n"4,25",5,"-6,125"\n7,"8,75","-9,5"',
    "title rows": "Berth 4, March 2024\nSound speed,1500\nGain,8\n\nx,y,z\n" + CSV,
    "comments and gaps": "# from the boat\n\n" + PLAIN.replace("\n", "\n\n# mark\n", 2),
    "inline comments": PLAIN.replace("\n", " # ok\n"),
    "empty spreadsheet rows": "x,y,z\n,,\n" + CSV + ",,\n,,\n",
    "a total": "name,x,y,z\n" + rows("P,{x},{y},{z}") + "Total,12.75,16.25,-18.825\n",
    "a row commented out": "name,x,y,z\n" + rows("P,{x},{y},{z}") + "#P,1,1,1\n",
    "two files joined": "x,y,z\n" + CSV.replace("\n", "\nx,y,z\n", 1),
    "any order and case": "DEPTH,northing,Easting\n" + rows("{depth},{y},{x}"),
    "units in brackets": "Easting (m) Northing (m) Depth (m)\n" + rows("{x} {y} {depth}"),
    "a row of units": "E,N,Depth\nm,m,m\n" + rows("{x},{y},{depth}"),
    "units twice": "E (m),N (m),Depth (m)\nm,m,m\n" + rows("{x},{y},{depth}"),
    "look-alike names": "x_error,normal_z,x,y,z\n" + rows("9,9,{x},{y},{z}"),
    "a time stamp first": rows("2024-03-01 12:00:00,{x},{y},{z}"),
    "Windows": b"\xef\xbb\xbf" + ("x,y,z\n" + CSV).replace("\n", "\r\n").encode(),
    "UTF-16": ("x\ty\tz\n" + PLAIN.replace(" ", "\t")).encode("utf-16"),
    "Latin-1": ("Kai Süd, 12 °C\nx;y;z\n" + EUROPEAN).encode("latin-1"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "typeset minus": PLAIN.replace("-", "−"),
    "no last line end": PLAIN.strip(),
}


@pytest.mark.parametrize("text", SAME_POINTS.values(), ids=SAME_POINTS)
def test_a_file_as_people_save_it_gives_the_same_points(read_text, text):
    cloud = read_text(text)
    assert cloud.xyz.tolist() == POINTS
    assert not any("Dropped" in note for note in cloud.notes)


REFUSED = {
    "empty": ("", "is empty"),
    "header alone": ("x,y,z\n", "no rows of numbers"),
    "prose": ("Dear harbour master,\nthe survey is attached.\n", "no rows of numbers"),
    "binary": (np.random.default_rng(0).bytes(5000), "is binary"),
    "zeros": (bytes(5000), "is binary"),
    "two columns": ("1 2\n3 4\n", "only 2 columns"),
    "all NaN": ("nan nan nan\nnan nan nan\n", "none of its 2 rows"),
    "no vertical": ("x,y,intensity\n" + CSV, "columns="),
    "commas for both": ("1,5,2,5,-3,2\n4,25,5,0,-6,125\n", "both decimals and columns"),
    "thousands or decimals": ("82,127\t530,169\t373.75\n", "decimals or thousands"),
    "row numbers": ("".join(f"{n} 5.5 {n}.2 -3.1\n" for n in range(9)), 'columns="-,x,y,z"'),
    "negative depths": ("x,y,depth\n" + CSV, "z_down=False"),
    "bare degrees": ("48.3404357 4.4784677 21.1\n48.3400602 4.4808824 21.6\n", "lat,lon,depth"),
    "swapped degrees": ("lon,lat,depth\n22.6,120.3,5\n", "not on Earth"),
    "many bad rows": (PLAIN * 3 + "1 2\n" * 4, "line 10"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_or_ambiguous_file_is_refused_with_its_cause(read_text, text, cause):
    with pytest.raises(leadline.LeadlineError, match=cause) as refusal:
        read_text(text)
    assert "points.txt: " in str(refusal.value)


def test_one_row_with_decimal_commas_is_one_point(read_text):
    assert read_text("1,5;2,5;-3,2").xyz.tolist() == [[1.5, 2.5, -3.2]]


@pytest.mark.parametrize(
    "row",
    [
        "1.234,5;5.572.094,155;-3,2",
        '"1,234.5","5,572,094.155",-3.2',
        "1 234,5\t5 572 094,155\t-3,2",
    ],
)
def test_thousands_separators(read_text, row):
    assert read_text(row + "\n").xyz.tolist() == [[1234.5, 5572094.155, -3.2]]


@pytest.mark.parametrize(
    "row", ["nan,nan,nan", "1,NaN,2", "1,2,inf", "1,,2", "1,2,N/A", "1,2,-9999"]
)
@pytest.mark.parametrize("first", [True, False])
def test_a_row_without_a_value_is_dropped_and_counted(read_text, row, first):
    cloud = read_text(f"{row}\n{CSV}" if first else f"{CSV}{row}\n")
    assert cloud.xyz.tolist() == POINTS
    assert sum(note.startswith("Dropped 1 row") for note in cloud.notes) == 1


def test_an_unreadable_row_is_named_and_never_shifts_a_column(read_text):
    whole = rows("{x} {y} {z} 900")
    cloud = read_text(whole + "1.5  -3.2 900\n" + whole)
    assert cloud.xyz.tolist() == POINTS * 2
    assert any("line 4" in note for note in cloud.notes)


@pytest.mark.parametrize("lost", range(2, 24))
def test_a_file_cut_anywhere_in_its_last_row_gives_no_false_point(read_text, lost):
    text = "".join(f"82126.{n:02} 530169.24 -73.75\n" for n in range(20))
    cloud = read_text(text[:-lost])
    assert len(cloud) == 19
    assert any("cut short" in note for note in cloud.notes)


def test_a_pts_file_shorter_than_its_count_says_so(read_text):
    assert any("promises 5" in note for note in read_text("5\n" + PLAIN, "scan.pts").notes)


def test_northings_keep_their_millimetres(read_text):
    cloud = read_text("500000.001 5572094.155 -3\n500000.002 5572094.200 -3\n")
    assert cloud.xyz[:, 1].tolist() == [5572094.155, 5572094.2]


def test_a_bv5000_row_gives_intensity_and_leaves_z_undeclared(read_text):
    cloud = read_text("-0.727 2.041 -1.689 9320\n")
    assert cloud.fields["intensity"].tolist() == [9320]
    assert not cloud.z_declared
    turned = read_text("-0.727 2.041 1.689 9320\n", z_down=True)
    assert turned.z_declared
    assert turned.xyz.tolist() == [[-0.727, 2.041, -1.689]]


def test_rows_without_a_fix_go_but_a_local_origin_stays(read_text):
    log = read_text("0,0,3.8\n0,0,3.9\n35.16290,139.61441,3.871\n", columns="lat,lon,depth")
    assert len(log) == 1
    assert log.frame.crs.to_epsg() == 32654
    assert "Dropped 2 rows at 0,0, logged without a position fix." in log.notes
    assert len(read_text("0 0 -3\n500000 5572094 -3\n500001 5572094 -3\n")) == 2
    assert len(read_text("0 0 -3\n" + PLAIN)) == 4


@pytest.mark.parametrize(
    ("header", "options", "scale"),
    [
        ("x,y,z", {"units": "ft"}, [0.3048] * 3),
        ("x,y,z", {"units": "m,ft"}, [1, 1, 0.3048]),
        ("x,y,Depth_in_Feet", {}, [1, 1, -0.3048]),
        ("x,y,depth_m", {"units": "us-ft"}, [1200 / 3937, 1200 / 3937, -1]),
        ("Easting (US ft),Northing (US ft),Elev", {}, [1200 / 3937] * 3),
        ("Units: feet\nx,y,z", {}, [0.3048] * 3),
        ("x_ft,y_ft,z_ft", {"units": "m"}, [1, 1, 1]),
        ("x,y,depth", {"z_down": False}, [1, 1, 1]),
        ("x,y,z", {"crs": "EPSG:2263"}, [1200 / 3937] * 3),
        ("x,y,z", {"crs": "EPSG:32618+6360"}, [1, 1, 1200 / 3937]),
        ("x,y,z", {"crs": "EPSG:32618+5715"}, [1, 1, -1]),
    ],
)
def test_units_and_direction(read_text, header, options, scale):
    z = 30 if "depth" in header.lower() or "5715" in str(options) else -30
    cloud = read_text(f"{header}\n1000,2000,{z}\n", **options)
    np.testing.assert_allclose(cloud.xyz[0], np.multiply([1000, 2000, z], scale), rtol=1e-12)


def test_units_that_put_a_survey_off_its_map_are_refused(read_text):
    with pytest.raises(leadline.LeadlineError, match='units="m,ft"'):
        read_text("583000 4507000 -30\n", crs="EPSG:32618", units="ft")


def test_degrees_are_projected_to_a_crs_that_the_user_names(read_text):
    cloud = read_text("lat,lon,depth\n40.7,-74.0,5\n", crs="EPSG:2263")
    x, y = pyproj.Transformer.from_crs(4269, 2263).transform(40.7, -74.0)
    assert cloud.frame.crs.to_epsg() == 2263
    assert cloud.xyz[0] == pytest.approx([x * 1200 / 3937, y * 1200 / 3937, -5], abs=1e-6)


def test_a_survey_across_the_date_line_stays_together(read_text):
    cloud = read_text("lon,lat,depth\n179.9999,-16.8,5\n-179.9999,-16.8,5\n")
    assert np.hypot(*np.diff(cloud.xyz[:, :2], axis=0)[0]) == pytest.approx(21.3, abs=0.1)


def test_a_tiny_cloud_is_not_taken_for_degrees(read_text):
    xyz = np.random.default_rng(0).uniform(5, 5.1, (200, 3))
    assert len(read_text("".join(f"{x} {y} {-z}\n" for x, y, z in xyz))) == 200


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    values=st.lists(
        st.tuples(*[st.integers(1, 10**8)] * 2, st.integers(1, 10**5)), min_size=1, max_size=8
    ),
    decimals=st.integers(1, 4),
    style=st.sampled_from([" .", "\t.", ",.", ";.", ";,", "\t,", " ,"]),
    header=st.booleans(),
)
def test_any_numbers_in_any_style_read_back(tmp_path_factory, values, decimals, style, header):
    separator, mark = style
    cells = [[f"{value / 10**decimals:.{decimals}f}" for value in row] for row in values]
    lines = [list("xyz")] * header + [[cell.replace(".", mark) for cell in row] for row in cells]
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text("".join(separator.join(line) + "\n" for line in lines))
    # Arbitrary numbers are no survey, so nothing is left for the reader to judge.
    told = {"z_down": False, "units": "m", "keep_rejected": True}
    assert leadline.read(path, columns=None if header else "x,y,z", **told).xyz.tolist() == [
        [float(cell) for cell in row] for row in cells
    ]
