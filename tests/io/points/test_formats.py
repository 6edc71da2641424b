"""Binary point formats, against each format's own library."""

import laspy
import numpy as np
import pye57
import pypcd4
import pyproj
import pytest
import trimesh

import leadline
from leadline import Frame, LeadlineError, PointCloud
from leadline.workflows import convert

US_FOOT = 1200 / 3937
SUFFIXES = [".las", ".laz", ".csv", ".tsv", ".xyz", ".ply", ".pcd", ".e57"]
RNG = np.random.default_rng(0)
XYZ = (RNG.uniform(0, 20, (300, 3)) + np.array([500_000, 5_572_094, -30])).round(3)
FRAMES = {
    "local": Frame(),
    "local feet": Frame(None, 0.3048),
    "UTM": Frame(pyproj.CRS(32631)),
    "US feet": Frame(pyproj.CRS(2263), US_FOOT),
    "heights in feet": Frame(pyproj.CRS("EPSG:32618+6360")),
    "depths": Frame(pyproj.CRS("EPSG:32631+5715")),
}


def las_with(xyz=XYZ, version="1.4", point_format=6, scale=0.001):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.offsets, header.scales = xyz[0].round(), np.full(3, scale)
    las = laspy.LasData(header)
    las.x, las.y, las.z = xyz.T
    return las


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_every_format_keeps_positions_fields_and_frame(tmp_path, suffix, frame):
    fields = {"intensity": np.arange(300) - 150, "quality": np.linspace(0, 1, 300)}
    leadline.write(PointCloud(XYZ, frame, fields), tmp_path / f"out{suffix}")
    cloud = leadline.read(tmp_path / f"out{suffix}")
    np.testing.assert_allclose(cloud.xyz, XYZ, rtol=0, atol=1e-6)
    assert {k: v.tolist() for k, v in cloud.fields.items()} == {
        k: v.tolist() for k, v in fields.items()
    }
    assert cloud.frame.crs == frame.crs
    if suffix != ".e57" or frame.crs:  # E57 is always in metres
        assert cloud.frame.metres_per_unit == pytest.approx(frame.metres_per_unit, rel=1e-12)


def e57_positions(path):
    scan = pye57.E57(str(path)).read_scan(0, ignore_missing_fields=True)
    return np.column_stack([scan[f"cartesian{axis}"] for axis in "XYZ"])


@pytest.mark.parametrize(
    ("suffix", "usual_reader"),
    [
        (".laz", lambda path: laspy.read(path).xyz),
        (".csv", lambda path: np.loadtxt(path, delimiter=",", skiprows=1)[:, :3]),
        (".xyz", lambda path: np.loadtxt(path)[:, :3]),
        (".pts", lambda path: np.loadtxt(path, skiprows=1)[:, :3]),
        (".ply", lambda path: trimesh.load(path).vertices),
        (".pcd", lambda path: pypcd4.PointCloud.from_path(path).numpy(("x", "y", "z"))),
        (".e57", e57_positions),
    ],
)
def test_output_opens_in_the_usual_reader(tmp_path, suffix, usual_reader):
    leadline.write(PointCloud(XYZ, fields={"quality": np.ones(300)}), tmp_path / f"out{suffix}")
    np.testing.assert_allclose(usual_reader(tmp_path / f"out{suffix}"), XYZ, rtol=0, atol=1e-8)


@pytest.mark.parametrize("suffix", [".las", ".laz", ".ply", ".pcd", ".e57"])
@pytest.mark.parametrize("share", [0.002, 0.05, 0.5, 0.95])
def test_a_truncated_file_is_refused(tmp_path, suffix, share):
    path = tmp_path / f"cut{suffix}"
    leadline.write(PointCloud(XYZ), path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(LeadlineError, match=r"cut\.\w+: .*; copy or export it again"):
        leadline.read(path)
    assert path.exists()


@pytest.mark.parametrize(
    ("version", "point_format"), [("1.1", 1), ("1.2", 3), ("1.3", 5), ("1.4", 8)]
)
def test_every_las_version_takes_class_43(tmp_path, version, point_format):
    las_with(version=version, point_format=point_format).write(tmp_path / "in.las")
    cloud = leadline.read(tmp_path / "in.las")  # with every return number 0
    classified = PointCloud(cloud.xyz, fields={"classification": np.full(300, 43)})
    leadline.write(classified, tmp_path / "out.laz")
    out = laspy.read(tmp_path / "out.laz")
    assert (str(out.header.version), set(out.classification)) == ("1.4", {43})
    np.testing.assert_allclose(out.xyz, XYZ, rtol=0, atol=1e-8)


def test_a_crs_held_only_in_an_evlr_survives(tmp_path):
    las = las_with()
    las.evlrs = laspy.vlrs.vlrlist.VLRList(
        [laspy.vlrs.known.WktCoordinateSystemVlr(pyproj.CRS(32631).to_wkt())]
    )
    las.write(tmp_path / "in.laz")
    assert leadline.read(tmp_path / "in.laz").frame.crs.to_epsg() == 32631
    convert(tmp_path / "in.laz", tmp_path / "out.las")
    assert laspy.read(tmp_path / "out.las").header.parse_crs().to_epsg() == 32631


@pytest.mark.parametrize("options", [{}, {"z_down": False}], ids=["copied", "rewritten"])
def test_fine_las_keeps_its_precision_and_extra_fields(tmp_path, options):
    las = las_with(XYZ + 0.0001, scale=0.0001)
    las.add_extra_dim(laspy.ExtraBytesParams("tvu", "f4"))
    las.tvu, las.gps_time = np.linspace(0, 1, 300), np.arange(300) + 4e8
    las.write(tmp_path / "in.las")
    convert(tmp_path / "in.las", tmp_path / "out.laz", **options)
    out = laspy.read(tmp_path / "out.laz")
    assert (str(out.header.version), out.header.scales.tolist()) == ("1.4", [0.0001] * 3)
    np.testing.assert_allclose(out.xyz, las.xyz, rtol=0, atol=1e-8)
    assert (out.tvu == las.tvu).all()
    assert (out.gps_time == las.gps_time).all()


@pytest.mark.parametrize("vertical_crs", [None, 5703])
def test_an_old_las_with_heights_in_feet_by_geotiff_key(tmp_path, vertical_crs):
    las = las_with(version="1.2", point_format=1)
    las.header.add_crs(pyproj.CRS(32631))
    directory = las.header.vlrs.get("GeoKeyDirectoryVlr")[0]
    for key, value in [(4096, vertical_crs), (4099, 9003)][vertical_crs is None :]:
        directory.geo_keys.append(laspy.vlrs.known.GeoKeyEntryStruct(key, 0, 1, value))
    directory.geo_keys_header.number_of_keys = len(directory.geo_keys)
    las.write(tmp_path / "in.las")
    cloud = leadline.read(tmp_path / "in.las")
    np.testing.assert_allclose(cloud.xyz, XYZ * [1, 1, US_FOOT], rtol=0, atol=1e-6)
    leadline.write(cloud, tmp_path / "out.las")
    np.testing.assert_allclose(
        leadline.read(tmp_path / "out.las").xyz, cloud.xyz, rtol=0, atol=1e-6
    )


@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_pcd_in_each_encoding_with_a_nan_and_packed_colour(tmp_path, encoding):
    xyz = np.float32([[1, 2, 3], [np.nan] * 3, [4, 5, 6]] * 30)
    columns = [*xyz.T, np.full(90, 0x102030, np.uint32)]
    cloud = pypcd4.PointCloud.from_points(
        columns, ("x", "y", "z", "rgb"), [c.dtype for c in columns]
    )
    cloud.save(tmp_path / "in.pcd", pypcd4.Encoding(encoding))
    read = leadline.read(tmp_path / "in.pcd")
    assert read.xyz.tolist() == [[1, 2, 3], [4, 5, 6]] * 30
    assert [read.fields[colour][0] for colour in ("red", "green", "blue")] == [16, 32, 48]
    assert any(note.startswith("Dropped 30 rows") for note in read.notes)


def test_text_ply_declared_as_float_keeps_its_digits_and_binary_owns_up(tmp_path):
    header = "ply\nformat {} 1.0\nelement vertex 2\n" + "".join(
        f"property float {a}\n" for a in "xyz"
    )
    xyz = np.array([[1, 5572094.155, 3], [1, 5572094.2, 3]])
    (tmp_path / "a.ply").write_text(
        header.format("ascii") + "end_header\n1 5572094.155 3\n1 5572094.2 3\n"
    )
    assert leadline.read(tmp_path / "a.ply").xyz.tolist() == xyz.tolist()
    start = header.format("binary_big_endian") + "end_header\n"
    (tmp_path / "b.ply").write_bytes(start.encode() + xyz.astype(">f4").tobytes())
    assert "steps of 0.5" in leadline.read(tmp_path / "b.ply").notes[0]


def test_e57_scans_are_placed_by_their_poses(tmp_path):
    scan = {f"cartesian{axis}": np.array([0.0, n]) for n, axis in enumerate("XYZ", 1)}
    quarter_turn = np.array([1, 0, 0, 1]) / np.sqrt(2)
    with pye57.E57(str(tmp_path / "two.e57"), "w") as file:
        file.write_scan_raw(scan)
        file.write_scan_raw(scan, rotation=quarter_turn, translation=np.array([10.0, 20, 30]))
    cloud = leadline.read(tmp_path / "two.e57")
    np.testing.assert_allclose(cloud.xyz, [[0, 0, 0], [1, 2, 3], [10, 20, 30], [8, 21, 33]])
    assert cloud.fields["point_source_id"].tolist() == [1, 1, 2, 2]


def test_a_file_is_known_by_its_content(tmp_path):
    las_with().write(tmp_path / "in.las")
    assert len(leadline.read((tmp_path / "in.las").rename(tmp_path / "IN.DAT"))) == 300


def test_a_stale_crs_file_does_not_outlive_its_points(tmp_path):
    leadline.write(PointCloud(XYZ, FRAMES["US feet"]), tmp_path / "out.csv")
    leadline.write(PointCloud(XYZ), tmp_path / "out.csv")
    assert leadline.read(tmp_path / "out.csv").frame == Frame()


def test_a_las_that_holds_more_than_its_header_counts_is_refused(tmp_path):
    las_with(version="1.2", point_format=1).write(path := tmp_path / "crashed.las")
    content = path.read_bytes()
    path.write_bytes(content[:107] + (100).to_bytes(4, "little") + content[111:])
    with pytest.raises(LeadlineError, match="holds 300 points, but its header counts 100"):
        leadline.read(path)
