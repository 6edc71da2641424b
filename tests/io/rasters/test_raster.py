import h5py
import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil

import leadline
from leadline import Frame, LeadlineError
from leadline.core.grid import Grid
from leadline.io.rasters.blocks import Blocks
from leadline.io.rasters.geotiff import write_blocks, write_geotiff
from leadline.io.rasters.reading import read_grid

PLACED = rasterio.Affine(8, 0, 500_000, 0, -8, 5_000_016)


def write_tiff(path, values, transform, crs="EPSG:32631", nodata=None, **tags):
    height, width = values.shape
    shape = {"height": height, "width": width, "count": 1, "dtype": values.dtype}
    with rasterio.open(
        path, "w", "GTiff", **shape, crs=crs, transform=transform, nodata=nodata
    ) as file:
        file.write(values, 1)
        file.update_tags(**tags)
    return path


@pytest.mark.parametrize("convention", ["Area", "Point"])
@pytest.mark.parametrize("south_up", [False, True])
def test_a_spike_stays_put(tmp_path, convention, south_up):
    values = np.zeros((3, 4), np.float32)
    values[0, 1], values[2, 3] = 7, -5  # the spike is in the north; -5 means no data
    transform = rasterio.Affine(2, 0, 500_000, 0, -2, 5_000_006)
    if south_up:
        values, transform = values[::-1], rasterio.Affine(2, 0, 500_000, 0, 2, 5_000_000)
    path = write_tiff(tmp_path / "a.tif", values, transform, nodata=-5, AREA_OR_POINT=convention)
    cloud = leadline.read(path)
    assert len(cloud) == 11
    assert cloud.xyz[cloud.xyz[:, 2].argmax()].tolist() == [500_003, 5_000_005, 7]
    grid, elevation, frame = read_grid(path)
    assert (grid, frame.crs.to_epsg()) == (Grid(500_000, 5_000_000, 2, 3, 4), 32631)
    assert elevation[2, 1] == 7
    assert np.isnan(elevation[0, 3])


@pytest.mark.parametrize("crs", ["EPSG:2263", "EPSG:2263+6360"])
def test_our_own_grid_in_feet_reads_back_in_metres(tmp_path, crs):
    grid, z = Grid(300_000, 60_000, 0.5, 3, 4), np.arange(12.0).reshape(3, 4)
    write_geotiff(tmp_path / "a.tif", grid, {"elevation": z}, Frame(pyproj.CRS(crs), 1200 / 3937))
    read, elevation, _ = read_grid(tmp_path / "a.tif")
    assert read == grid
    assert elevation.tolist() == z.tolist()


def test_a_grid_in_degrees_is_resampled_to_square_metres(tmp_path):
    ramp = np.tile(np.arange(60.0) / 100, (40, 1))
    transform = rasterio.Affine(1e-5, 0, 3.0, 0, -1e-5, 50.0)  # on the zone's meridian
    grid, elevation, frame = read_grid(
        write_tiff(tmp_path / "a.tif", ramp, transform, "EPSG:4326"), z_down=False
    )
    assert frame.crs.to_epsg() == 32631
    expected = ((grid.x - 500_000) / 0.7167 - 0.5) / 100
    np.testing.assert_allclose(elevation[20, 2:-2], expected[2:-2], atol=0.005)


def test_an_esri_grid(tmp_path):
    header = "ncols 2\nnrows 2\nxllcorner 10\nyllcorner 20\ncellsize 1\nNODATA_value -1\n"
    (tmp_path / "a.asc").write_text(header + "1.001 2\n-1 4\n")
    assert leadline.read(tmp_path / "a.asc", z_down=False).xyz.tolist()[::2] == [
        [10.5, 21.5, 1.001],
        [11.5, 20.5, 4],
    ]


def test_a_truncated_grid_is_refused(tmp_path):
    path = write_tiff(tmp_path / "a.tif", np.ones((99, 99)), rasterio.Affine(1, 0, 9, 0, -1, 9))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(LeadlineError, match="damaged or cut short"):
        leadline.read(path)


def test_a_long_diagonal_is_written_and_read_by_its_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("leadline.io.rasters.blocks.HELD_CELLS", 1000)
    grid, steps = Grid(0, 0, 1, 30_000, 30_000), np.random.default_rng(0).permutation(30_000)
    blocks = Blocks(grid, tmp_path)
    for part in np.array_split(steps, 7):
        blocks.add(part * 30_001, part[None] / 4)
    write_blocks(tmp_path / "a.tif", grid, ["elevation"], blocks, Frame(), {})
    assert (tmp_path / "a.tif").stat().st_size < 2e6
    steps = np.arange(30_000)[::-1]
    expected = np.c_[steps + 0.5, steps + 0.5, steps / 4]
    np.testing.assert_array_equal(leadline.read(tmp_path / "a.tif").xyz, expected)


def test_a_disk_that_fills_at_any_byte_leaves_the_earlier_grid(tmp_path, capfd):
    resource = pytest.importorskip("resource")
    path, z = tmp_path / "a.tif", np.random.default_rng(0).normal(size=(300, 300))
    write_geotiff(path, Grid(0, 0, 1, 300, 300), {"elevation": z}, Frame())
    earlier, usual = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (0, 100, len(earlier) // 2, len(earlier) - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            with pytest.raises(LeadlineError, match="no room"):
                write_geotiff(path, Grid(0, 0, 1, 300, 300), {"elevation": z}, Frame())
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert path.read_bytes() == earlier and list(tmp_path.iterdir()) == [path]
    assert capfd.readouterr().err == ""


def test_a_grid_above_zero_must_say_which_way_z_points(tmp_path):
    path = write_tiff(tmp_path / "a.tif", np.full((3, 3), 12.0), PLACED)
    with pytest.raises(LeadlineError, match="which way z points"):
        leadline.read(path)
    assert set(leadline.read(path, z_down=True).xyz[:, 2]) == {-12}


def test_the_band_that_is_named_as_heights_is_read(tmp_path):
    bands = {"Density": np.full((3, 3), 40.0), "Depth (ft)": np.full((3, 3), 10.0)}
    shape = {"height": 3, "width": 3, "count": 2, "dtype": "float64", "transform": PLACED}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", **shape) as file:
        file.write(np.array(list(bands.values())))
        file.descriptions = list(bands)
    cloud = leadline.read(tmp_path / "a.tif")
    assert (set(cloud.xyz[:, 2]), list(cloud.fields)) == ({-3.048}, ["density"])


@pytest.mark.parametrize("fill", [0, 9999, -32767, 1e6])
def test_a_fill_value_that_the_grid_does_not_declare(tmp_path, fill):
    z = np.random.default_rng(0).normal(-9, 0.2, (20, 20))
    z[:12] = fill
    cloud = leadline.read(write_tiff(tmp_path / "a.tif", z, PLACED))
    assert len(cloud) == 160 and "240" in cloud.notes[0]


@pytest.mark.parametrize("tagged", [True, False], ids=["as GDAL knows it", "without attributes"])
def test_a_variable_resolution_bag_gives_its_refined_nodes(tmp_path, tagged):
    """Of 2 by 2 cells of 8 m, the south-east has 2 by 3 nodes, and the north-west one value."""
    overview = write_tiff(
        tmp_path / "a.tif", np.float32([[-7, 1e6], [1e6, -9]]), PLACED, nodata=1e6
    )
    rasterio.shutil.copy(overview, tmp_path / "a.bag", driver="BAG")
    layout = [(name, "u4") for name in ("index", "dimensions_x", "dimensions_y")]
    layout += [(f"{name}_{axis}", "f4") for name in ("resolution", "sw_corner") for axis in "xy"]
    cells = np.array([[(2**32 - 1, 0, 0, -1, -1, -1, -1)] * 2] * 2, layout)
    cells[0, 1] = 0, 2, 3, 4, 2, 2, 1
    nodes = [(-9, 0.1), (-9.1, 0.1), (-9.2, 0.1), (1e6, 1e6), (-7.1, 0.1), (-9.5, 0.1)]
    with h5py.File(tmp_path / "a.bag", "r+") as file:
        file["BAG_root/varres_refinements"] = np.array(
            [nodes], [("depth", "f4"), ("depth_uncrt", "f4")]
        )
        file["BAG_root/varres_metadata"] = cells
        for name in (
            "min_resolution_x",
            "min_resolution_y",
            "max_resolution_x",
            "max_resolution_y",
        ):
            file["BAG_root/varres_metadata"].attrs.update({name: np.float32(2)} if tagged else {})
    expected = [
        (10, 1, -9),
        (14, 1, -9.1),
        (10, 3, -9.2),
        (10, 5, -7.1),
        (14, 5, -9.5),
        (4, 12, -7),
    ]
    found = leadline.read(tmp_path / "a.bag").xyz - (500_000, 5_000_000, 0)
    np.testing.assert_allclose(found, expected, atol=1e-6)
