"""Points that a file marks as not bed are set aside and counted, and `convert` keeps them."""

import csv
import struct

import laspy
import numpy as np
import pytest

import leadline
from leadline import LeadlineError
from leadline.workflows import convert

MAP = "{E:.2f},{N:.2f}"


def write_las(path, xyz, point_format=6, **fields):
    header = laspy.LasHeader(version="1.4", point_format=point_format)
    header.offsets, header.scales = xyz[0].round(), np.full(3, 0.001)
    las = laspy.LasData(header)
    las.x, las.y, las.z = xyz.T
    for name, values in fields.items():
        las[name] = values
    las.write(path)
    return path


@pytest.mark.parametrize("point_format", [1, 6])
def test_a_withheld_line_is_no_deposition(cli, tmp_path, point_format):
    xyz = np.random.default_rng(0).uniform((0, 0, -5.02), (15, 15, -4.98), (1500, 3))
    line = xyz[xyz[:, 0] < 5] + (0.01, 0.01, 0.6)
    withheld = np.arange(1500 + len(line)) >= 1500
    before = write_las(tmp_path / "before.laz", xyz, point_format)
    after = write_las(tmp_path / "after.laz", np.r_[xyz, line], point_format, withheld=withheld)
    result = cli("change", before, after, "-o", tmp_path / "out")
    assert f"Set aside {len(line)} points flagged as rejected" in result.err
    with (tmp_path / "out" / "change.csv").open(encoding="utf-8-sig") as file:
        volumes = {row["quantity"]: float(row["volume"]) for row in csv.DictReader(file)}
    assert volumes["deposition"] == 0


@pytest.mark.parametrize("fields", [None, ()])
def test_noise_and_water_go_but_hazards_stay(tmp_path, lake, fields):
    classes = np.resize(np.uint8([1, 2, 40, 43, 44, 64, 7, 18, 9, 41, 42, 45]), 120)
    path = write_las(tmp_path / "a.laz", lake.xyz, classification=classes)
    cloud = leadline.open_points(path, fields=fields).whole()
    np.testing.assert_allclose(cloud.xyz, lake.xyz[np.arange(120) % 12 < 6], atol=1e-6)
    assert [note.split()[2] for note in cloud.notes[:3]] == ["20", "30", "10"]
    assert len(leadline.read(path, keep_rejected=True)) == 120
    assert len(leadline.read(path, where="Classification=18,43 and z<0")) == 20


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Confidence (%)", 100, 9),
        ("confidence", 0.9, 0.1),
        ("Confidence", 3, 0),
        ("Status", "Accepted", "Rejected"),
        ("Flag", "", "R"),
        ("Valid", "TRUE", "FALSE"),
        ("Rejected", 0, 1),
        ("Classification", 40, 41),
        ("Fix Quality", 4, 0),
    ],
)
def test_a_column_of_marks(read_text, lake, name, good, bad):
    marked = lake.i % 6 == 5
    marks = [bad if each else good for each in marked]
    cloud = read_text(lake.text(f"E,N,Depth,{name}", MAP + ",{depth},{mark}", mark=marks))
    np.testing.assert_allclose(cloud.xyz, lake.xyz[~marked])
    assert cloud.notes[0].startswith("Set aside 20 points")


def test_a_confidence_on_another_scale_removes_no_bed(read_text, lake):
    text = lake.text("E,N,Depth,Confidence", MAP + ",{depth},{views}", views=1 + lake.i % 20)
    assert len(read_text(text)) == 120
    with pytest.raises(LeadlineError, match="least to accept"):
        read_text(text.replace(",1\n", ",70\n"))


def test_codes_that_differ_between_programs_are_asked_about(read_text, lake):
    text = lake.text(
        "E,N,Depth,QC flag,Line",
        MAP + ",{depth},{code},L{line}",
        code=1 + 3 * (lake.i % 6 == 5),
        line=lake.i // 60,
    )
    with pytest.raises(LeadlineError, match=r'codes 1, 4.*where="qc_flag=1"'):
        read_text(text)
    assert len(read_text(text, where="qc_flag=1")) == 100
    assert len(read_text(text, where="qc_flag != 4 AND line = l1")) == 50
    assert len(read_text(text, where="depth<5.5", keep_rejected=True)) == sum(lake.depth < 5.5)


@pytest.mark.parametrize(
    ("where", "cause"),
    [("speed<2", "named 'speed'"), ("z about 5", "not a condition"), ("z>99", "holds only 120")],
)
def test_a_filter_that_cannot_be_met_is_refused(read_text, lake, where, cause):
    with pytest.raises(LeadlineError, match=cause):
        read_text(lake.text("E,N,Depth", MAP + ",{depth}"), where=where)


@pytest.mark.parametrize("suffix", ["laz", "csv", "xyz", "ply", "e57"])
def test_convert_keeps_every_point_with_its_mark(tmp_path, lake, suffix):
    depth = np.where(lake.i // 10 == 4, 25, lake.depth)
    text = lake.text("E,N,Depth,Confidence", MAP + ",{d},{c}", d=depth, c=100 - 95 * (lake.i < 5))
    (tmp_path / "log.txt").write_text(text)
    assert convert(tmp_path / "log.txt", tmp_path / f"all.{suffix}").points == 120
    assert len(leadline.read(tmp_path / f"all.{suffix}")) == 105
    assert convert(tmp_path / "log.txt", tmp_path / "no-place-for-marks.pts").points == 105


def write_gsf(path, pings):
    """Pings of (longitude, latitude, heading, flags), each with four beams 20 m deep."""

    def record(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack(">II", len(body), kind) + body

    def subrecord(kind, body):
        return struct.pack(">I", kind << 24 | len(body)) + body

    scales = b"".join(struct.pack(">Iii", kind << 24, 100, 0) for kind in (1, 2))
    content = record(1, b"GSF-v03.06\0\0")
    for longitude, latitude, heading, flags in pings:
        place = round(longitude * 1e7), round(latitude * 1e7)
        body = struct.pack(">IIiihhHhhiH", 10**9, 0, *place, 4, 2, 0, 0, 0, 0, heading * 100)
        body += bytes(24) + subrecord(100, struct.pack(">I", 2) + scales)
        body += subrecord(1, struct.pack(">4H", *[2000] * 4))
        body += subrecord(2, struct.pack(">4h", -1500, -500, 500, 1500))
        content += record(2, body + subrecord(16, bytes(flags)))
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("null", [(10, 50, 361), (181, 50, 0), (10, 91, 0), (0, 0, 0)])
def test_gsf_nulls_are_dropped_and_flags_set_aside(tmp_path, null):
    path = write_gsf(tmp_path / "a.gsf", [(10, 50, 0, (0, 5, 2, 0)), (*null, (0, 0, 0, 0))])
    cloud = leadline.read(path)
    assert cloud.fields["beam"].tolist() == [0, 2, 3]
    assert "Dropped 4 rows" in "".join(cloud.notes) and "1 of the 2 pings" in cloud.notes[0]
    assert leadline.read(path, keep_rejected=True).fields["beam_flag"].tolist() == [0, 5, 2, 0]
