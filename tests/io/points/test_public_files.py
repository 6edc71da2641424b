"""Other programs' files. Counts and extents are as each format's own library gives them."""

import laspy
import numpy as np
import pye57
import pyproj
import pytest
import wlsonar
from GSFU.gsfu import gsf
from scipy.spatial import KDTree
from wlsonar import range_image_protocol

import leadline
from leadline.workflows import convert

FOOT, US_FOOT = 0.3048, 1200 / 3937
FILES = {  # points, and extent in metres
    "formats/autzen_geo_proj.las": (106, np.multiply([3248.29, 4384.58, 129.49], FOOT)),
    "formats/extra.laz": (1065, [3362.7, 4635.73, 179.79]),
    "formats/simple.las": (1065, [3362.7, 4635.73, 179.79]),
    "formats/simple.copc.laz": (1065, [3362.7, 4635.73, 179.79 * US_FOOT]),
    "formats/test1_4.las": (1000, np.multiply([501.23, 5.27, 6.32], US_FOOT)),
    "formats/lamppost.pcd": (1771, [1.406, 0.9688, 5.915]),
    "formats/room_scan1.pcd": (112_586, [29.25, 14.47, 3.061]),
    "formats/utm17_space.pcd": (10, [4.35, 1.98, 0.18]),
    "formats/mesh.ply": (4, [1, 1, 2]),
    "formats/simple_binary.ply": (3, [2, 1, 0]),
    "formats/simple_text.ply": (3, [2, 1, 0]),
    "formats/sphere.ply": (2929, [50, 49.95, 49.94]),
    "formats/sample-2.0.1.bag": (10_000, [990, 990, 99.99]),
    "reef/horseshoe.tif": (640_000, [7.99, 7.99]),
    "modelnet10/bathtub_0002.off": (700, [35.244, 59.49, 22.75]),
}


@pytest.mark.parametrize("name", FILES)
def test_count_and_extent(shared_data, name):
    count, extent = FILES[name]
    cloud = leadline.read(shared_data / name)
    assert len(cloud) == count
    np.testing.assert_allclose(np.ptp(cloud.xyz, axis=0)[: len(extent)], extent, rtol=5e-4)


@pytest.mark.parametrize(
    "name",
    [
        "river-bed/dunes-and-boulders.xyz",
        "bv5000/end-of-one-fan.xyz",
        "formats/test.pts",
        "formats/site_56_8.pts",
    ],
)
def test_text(shared_data, name):
    expected = np.loadtxt(shared_data / name, skiprows=int(name.endswith("pts")))[:, :3]
    assert (leadline.read(shared_data / name, z_down=False).xyz == expected).all()


def single_beam(shared_data, name, separator, zone):
    """The file's rows with x and y in place of degrees, and the cloud that Leadline reads."""
    path = shared_data / "single-beam" / name
    with pytest.raises(leadline.LeadlineError, match='columns="lat,lon,depth"'):
        leadline.read(path)
    rows, cloud = (
        np.loadtxt(path, delimiter=separator),
        leadline.read(path, columns="lat,lon,depth"),
    )
    fixed = rows[:, 0] != 0
    rows[fixed, :2] = np.c_[pyproj.Transformer.from_crs(4326, zone).transform(*rows[fixed, :2].T)]
    assert cloud.frame.crs.to_epsg() == zone
    return rows, cloud


def test_a_deeper_log_keeps_its_soundings_between_fixes(shared_data):
    rows, cloud = single_beam(shared_data, "deeper_raw_20220115.csv", ",", 32654)
    fixes = rows[rows[:, 0] != 0]
    assert (len(fixes), len(cloud)) == (888, 48_719)  # the rest span a 4-hour stop, or end the log
    expected = [np.interp(cloud.fields["column_5"], fixes[:, 4], fixes[:, axis]) for axis in (0, 1)]
    np.testing.assert_allclose(cloud.xyz[:, :2], np.column_stack(expected), rtol=0, atol=1e-3)


def test_an_ea400_log_gives_its_shoaler_channel(shared_data):
    rows, cloud = single_beam(shared_data, "kongsberg_ea400.xyz", None, 32631)
    np.testing.assert_allclose(cloud.xyz, rows[::2, :3] * (1, 1, -1), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("A_B", 6),
        ("A_moved_B", 6),
        ("bunnyInt32", 30_571),
        ("tiny_spherical", 180),
        ("translationWithoutRotation", 4),
    ],
)
def test_e57(shared_data, name, count):
    path = shared_data / "formats" / f"{name}.e57"
    with pye57.E57(str(path)) as file:
        scans = [file.read_scan(at, ignore_missing_fields=True) for at in range(file.scan_count)]
    expected = np.hstack([[scan[f"cartesian{axis}"] for axis in "XYZ"] for scan in scans]).T
    assert len(expected) == count
    np.testing.assert_allclose(leadline.read(path).xyz, expected, atol=1e-9)


def test_sonar_3d_15_is_turned_upright_and_not_mirrored(shared_data, tmp_path):
    path = shared_data / "sonar-3d-15" / "ship_short.sonar"
    with path.open("rb") as file:
        expected = [p for p in wlsonar.range_image_to_xyz(range_image_protocol.unpack(file)) if p]
    cloud = leadline.read(path)
    assert (len(expected), cloud.fields["frame"].max()) == (10_037, 6)
    np.testing.assert_allclose(
        cloud.xyz[cloud.fields["frame"] == 1] * [1, -1, -1], expected, atol=1e-9
    )
    first, last = (cloud.xyz[cloud.fields["frame"] == frame] for frame in (1, 6))
    assert np.median(KDTree(first).query(last)[0]) < 0.03  # 0.12 m if they are overlaid
    (tmp_path / "cut.sonar").write_bytes(path.read_bytes()[:100_000])
    assert "cut short" in leadline.read(tmp_path / "cut.sonar").notes[0]


def test_gsf_beams_lie_to_the_side_of_the_heading(shared_data):
    path = shared_data / "formats" / "GSF3_08_test_file.gsf"
    cloud = leadline.read(path)
    assert len(cloud) == 2369  # of 8 × 432 beams; the file flags the rest as rejected
    *_, ping = next(gsf(str(path)).iter_records("SWATH_BATHYMETRY_PING"))
    beams, projection = ping["Beams"], pyproj.Proj(cloud.frame.crs)
    ship = ping["Longitude_deg"], ping["Latitude_deg"]
    factors = projection.get_factors(*ship)
    bow = 1j * np.exp(-1j * np.radians(ping["Heading_deg"] - factors.meridian_convergence))
    offsets = (beams["AlongTrack_m"] - 1j * beams["AcrossTrack_m"]) * bow * factors.parallel_scale
    at, kept = complex(*projection(*ship)) + offsets, beams["BeamFlags"] & 1 == 0
    expected = np.column_stack([at.real, at.imag, -beams["Depth_m"]])[kept]
    np.testing.assert_allclose(cloud.xyz[cloud.fields["ping"] == 1], expected, rtol=0, atol=0.2)


@pytest.mark.parametrize("name", [name for name in FILES if ".la" in name])
def test_converting_las_changes_no_record(shared_data, tmp_path, name):
    convert(shared_data / name, tmp_path / "out.laz")
    before, after = laspy.read(shared_data / name), laspy.read(tmp_path / "out.laz")
    assert (after.points.array == before.points.array).all()
    assert (after.xyz == before.xyz).all()
    assert after.header.parse_crs() == before.header.parse_crs()


@pytest.mark.parametrize("name", ["sample-2.0.1.bag", "GSF3_08_test_file.gsf", "room_scan1.pcd"])
def test_half_a_file_is_refused_without_other_noise(shared_data, tmp_path, capfd, name):
    whole = (shared_data / "formats" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(leadline.LeadlineError, match="cut short"):
        leadline.read(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["extra.laz", "simple.copc.laz", "test1_4.las"])
def test_positions_alone_are_the_same_positions(shared_data, name):
    alone = leadline.open_points(shared_data / "formats" / name, fields=()).whole()
    assert not alone.fields
    assert (alone.xyz == leadline.read(shared_data / "formats" / name).xyz).all()
