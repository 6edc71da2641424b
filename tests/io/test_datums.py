"""No datum is lost or approximated in silence."""

import csv

import laspy
import numpy as np
import pyproj
import pytest
import rasterio

import leadline
from leadline import Frame, LeadlineError, PointCloud, Target, Targets
from leadline.clouds.frames import to_frame
from leadline.core.grid import Grid
from leadline.io import read_targets
from leadline.io.datums import vertical_datum
from leadline.io.rasters.geotiff import write_geotiff

US_FOOT = 1200 / 3937
SHIFTED_TWD67 = pyproj.CRS(
    "+proj=tmerc +lon_0=121 +k=0.9999 +x_0=250000 +ellps=aust_SA +towgs84=-752,-358,-179"
)


def listed(folder, crs, x, y):
    """The row of a target list in this CRS."""
    tire = Target("T001", "tire", 0.9, x, y, -5, -5.2, 0.7, 0.7, 0.2, 0, 99, position_sigma=0.04)
    targets = Targets((tire,), Frame(pyproj.CRS(crs)))
    leadline.write(targets, folder / "targets.csv")
    with (folder / "targets.csv").open(encoding="utf-8-sig") as file:
        return targets, next(csv.DictReader(file))


def test_no_degrees_come_from_a_ballpark_shift(tmp_path):
    targets, row = listed(tmp_path, 3828, 180_000, 2_500_000)
    assert (row["x"], row["latitude"], row["longitude"]) == ("180000.000", "", "")
    with pytest.raises(LeadlineError, match=r"no datum shift.*\+ellps=aust_SA.*\+towgs84="):
        leadline.write(targets, tmp_path / "targets.gpx")
    with pytest.raises(LeadlineError, match="no datum shift"):
        to_frame(PointCloud(np.array([[180e3, 25e5, 0]]), targets.frame), Frame(pyproj.CRS(32651)))


def test_detect_says_how_to_give_the_shift(cli, tmp_path):
    xy = np.random.default_rng(0).uniform(0, 4, (6000, 2))
    z = -5 + 0.4 * (np.abs(xy - 2).max(axis=1) < 0.4)
    np.savetxt(tmp_path / "a.xyz", np.c_[xy + np.array([180e3, 25e5]), z], "%.3f")
    result = cli("detect", tmp_path / "a.xyz", "--crs", "EPSG:3828", "-o", tmp_path / "out")
    assert result.code == 0 and "+towgs84=" in result.err
    assert not (tmp_path / "out" / "targets.gpx").exists()


@pytest.mark.parametrize(
    ("crs", "x", "y", "within"),
    [
        (32651, 230_000, 2_500_000, 0.098),
        (3826, 180_000, 2_500_000, 1.098),
        (27700, 400_000, 100_000, 2.098),
        (4547, 500_000, 2_500_000, 2.098),  # a ballpark between two modern datums
        (SHIFTED_TWD67, 180_000, 2_500_000, 2.098),
    ],
)
def test_a_shifts_accuracy_is_added_to_a_waypoints(tmp_path, crs, x, y, within):
    _, row = listed(tmp_path, crs, x, y)
    expected = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    assert (float(row["longitude"]), float(row["latitude"])) == pytest.approx(expected, abs=1e-7)
    assert float(row["position_uncertainty"]) == within
    assert read_targets(tmp_path / "targets.csv").frame.crs.is_bound == (crs is SHIFTED_TWD67)


@pytest.mark.parametrize(("crs", "place"), [(27700, (50.8, -2.0)), (2100, (37.9, 23.6))])
def test_a_receivers_degrees_are_shifted_to_a_local_datum(tmp_path, crs, place):
    (tmp_path / "a.csv").write_text("lat,lon,depth\n{},{},5\n".format(*place))
    cloud = leadline.read(tmp_path / "a.csv", crs=crs)
    assert cloud.xyz[0, :2] == pytest.approx(
        pyproj.Transformer.from_crs(4326, crs).transform(*place)
    )
    assert "by a datum shift good to" in cloud.notes[-1]


def las_with_keys(path, code, xyz, **keys):
    las = laspy.LasData(laspy.LasHeader(version="1.2", point_format=1))
    las.x, las.y, las.z = np.array([xyz], float).T
    las.header.add_crs(pyproj.CRS(code))
    directory = las.header.vlrs.get("GeoKeyDirectoryVlr")[0]
    for key, value in keys.items():
        directory.geo_keys.append(laspy.vlrs.known.GeoKeyEntryStruct(int(key[1:]), 0, 1, value))
    directory.geo_keys_header.number_of_keys = len(directory.geo_keys)
    las.write(path)
    return leadline.read(path)


def test_a_las_unit_key_overrides_the_unit_of_its_crs(tmp_path):
    cloud = las_with_keys(
        tmp_path / "a.las", 32118, (984_000, 195_000, -30), k3076=9003, k4096=5103
    )
    assert cloud.xyz[0] == pytest.approx(np.array([984_000, 195_000, -30]) * US_FOOT)
    assert cloud.frame.crs.sub_crs_list[0].to_epsg() == 2263
    assert vertical_datum(cloud.frame) == "North American Vertical Datum 1988"


def test_a_geotiff_1_0_of_depths(tmp_path):
    shape = {"width": 3, "height": 3, "count": 1, "dtype": "float32", "geotiff_version": "1.0"}
    place = {"crs": "EPSG:26918+5866", "transform": rasterio.Affine(1, 0, 583e3, 0, -1, 4507e3)}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", **shape, **place) as file:
        file.write(np.full((1, 3, 3), 12, np.float32))
    assert set(leadline.read(tmp_path / "a.tif").xyz[:, 2]) == {-12}


def saved(path, datum):
    """A bed on a datum, as Leadline's own grid, as LAZ made from that, or as titled text."""
    frame, grid = Frame(pyproj.CRS(f"EPSG:26918+{datum}")), Grid(583e3, 4507e3, 1, 20, 20)
    z = np.random.default_rng(0).normal(-9, 0.02, grid.shape)
    write_geotiff(path.with_suffix(".tif"), grid, {"elevation": z}, frame)
    if path.suffix == ".laz":
        leadline.write(leadline.read(path.with_suffix(".tif")), path)
    elif path.suffix == ".xyz":
        title = f"Elevations in metres, {'MLLW' if datum == 5866 else 'NAVD 88'}, EPSG:26918"
        np.savetxt(path, np.c_[grid.centres(), z.ravel()], "%.3f", header=title)
    return path


@pytest.mark.parametrize("suffix", ["tif", "laz", "xyz"])
def test_surveys_on_different_vertical_datums_are_not_compared(cli, tmp_path, suffix):
    before = saved(tmp_path / "before.tif", 5703)
    refused = cli("change", before, saved(tmp_path / f"mllw.{suffix}", 5866), "-o", tmp_path / "a")
    assert refused.code == 1 and "one vertical datum" in refused.err
    same = leadline.read(saved(tmp_path / f"feet.{suffix}", 6360))
    assert to_frame(same, leadline.read(before).frame).xyz[:, 2] == pytest.approx(-9, abs=0.1)
