"""Reading elevation grids: GeoTIFF, BAG and Esri ASCII, through rasterio."""

import math
import warnings
from pathlib import Path
from typing import Unpack

import numpy as np
import rasterio
from rasterio.windows import Window

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.io.points.georeference import to_cloud
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded, check_count, decoding, field_name
from leadline.io.rasters.blocks import BLOCK, MAX_GRID_CELLS
from leadline.io.units import metres_in

# Formats that hold their own cells. Others, such as VRT, can point at any file or address.
DRIVERS = ["GTiff", "BAG", "AAIGrid"]
BAG_NULL = 1e6
HDF5_LENGTH_AT = {b"\0": 40, b"\1": 44}  # by the version of the superblock; 28 in later ones
SQUARE_TOLERANCE = 0.01  # of a cell, anywhere on the grid


def read(path: Path) -> Recorded:
    """A point at the centre of each cell that has a value."""
    return _read_cells(path)[0]


def read_grid(
    path: Path | str, *, assume_up: bool = False, **reading: Unpack[ReadOptions]
) -> tuple[Grid, Array, Frame]:
    """A grid's elevations in metres, up, with row 0 in the south and NaN for no data.

    Cells that are not square and north up in metres, such as those in degrees, are resampled.
    With `assume_up`, a grid that does not say which way z points is never refused.
    """
    path = Path(path)
    recorded, rows, columns, shape = _read_cells(path)
    check_count(shape[0] * shape[1], path)
    recorded.often_depths = not assume_up
    recorded.fields = {"row": rows, "column": columns}
    cloud = to_cloud(recorded, reading, path.name)
    placing = _fit_placing(cloud, path)
    (east, _), (_, north) = placing[:2]
    cell = math.sqrt(abs(np.linalg.det(placing[:2])))
    square = np.diag([cell, math.copysign(cell, north)])
    if east < 0 or np.abs(placing[:2] - square).max() * max(shape) > SQUARE_TOLERANCE * cell:
        return _resampled(cloud, cell)
    elevation = np.full(shape, np.nan)
    elevation[cloud.fields["row"], cloud.fields["column"]] = cloud.xyz[:, 2]
    west, south = placing[2] - cell / 2 - [0, cell * (shape[0] - 1) * (north < 0)]
    grid = Grid(round(float(west), 7), round(float(south), 7), float(f"{cell:.10g}"), *shape)
    return grid, elevation[::-1].copy() if north < 0 else elevation, cloud.frame


def _read_cells(path: Path) -> tuple[Recorded, Array, Array, tuple[int, int]]:
    """The cells that have a value, their rows and columns, and the grid's shape."""
    _check_hdf5_is_whole(path)
    with (
        decoding(path, "a grid"),
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
        rasterio.Env(AAIGRID_DATATYPE="Float64"),
        rasterio.io.DatasetReader(path.resolve(), driver=DRIVERS) as file,
    ):
        _check_is_elevation(file, path)
        parts = [_read_window(file, window) for window in _windows(file, path)]
        rows, columns, *bands = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        rows, columns, bands = rows[order], columns[order], [band[order] for band in bands]
        a, b, c, d, e, f = file.transform[:6]
        u, v = columns + 0.5, rows + 0.5
        xyz = np.column_stack([a * u + b * v + c, d * u + e * v + f, bands[0]])
        recorded = Recorded(xyz, crs=file.crs.to_wkt(version="WKT2_2019") if file.crs else None)
        recorded.z_unit = metres_in(file.tags().get("HEIGHT_UNIT") or file.units[0] or "")
        name = (file.descriptions[0] or "").lower()
        recorded.z_down = {"elevation": False, "depth": True}.get(name)
        recorded.often_depths = True
        if file.driver == "BAG":
            recorded.z_unit, recorded.z_down = 1.0, False
            bands[1][bands[1] == 0] = np.nan  # the standard's null; its library writes 1e6
        if len(bands) > 1:
            name = field_name(file.descriptions[1] or "band_2", ())
            recorded.fields[name] = bands[1].astype(np.float32)
        return recorded, rows, columns, file.shape


def _check_hdf5_is_whole(path: Path) -> None:
    """Catch a truncated BAG before the HDF5 library does, since that prints a page of its own."""
    with path.open("rb") as file:
        head = file.read(64)
    if head.startswith(b"\x89HDF"):
        at = HDF5_LENGTH_AT.get(head[8:9], 28)
        if len(head) < 64 or int.from_bytes(head[at : at + 8], "little") > path.stat().st_size:
            raise LeadlineError(f"{path}: is cut short; copy or export it again.")


def _check_is_elevation(file: rasterio.DatasetReader, path: Path) -> None:
    if file.count >= 3 and file.dtypes[0] == "uint8":
        raise LeadlineError(f"{path}: is a colour picture; export the elevations as 32-bit floats.")
    if file.transform.is_identity:
        raise LeadlineError(f"{path}: gives no cell size or position; export it as a GeoTIFF.")


def _windows(file: rasterio.DatasetReader, path: Path) -> list[Window]:
    """The whole grid or, of a tiled GeoTIFF with a null value, the blocks that it holds."""
    windows, (height, width) = [Window(0, 0, file.width, file.height)], file.block_shapes[0]
    few_enough = file.width * file.height / (height * width) <= 2 * MAX_GRID_CELLS / BLOCK**2
    if file.driver == "GTiff" and file.nodata is not None and width < file.width and few_enough:
        windows = [
            file.block_window(1, row, column)
            for row in range(-(-file.height // height))
            for column in range(-(-file.width // width))
            if row == column == 0 or file.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", 1)
        ]
    check_count(sum(window.width * window.height for window in windows), path)
    return windows


def _read_window(file: rasterio.DatasetReader, window: Window) -> list[Array]:
    """The rows and columns of the cells that have a value, and the first two bands there."""
    bands = [_read_band(file, band, window) for band in range(min(file.count, 2))]
    rows, columns = np.nonzero(np.isfinite(bands[0]))
    return [rows + window.row_off, columns + window.col_off, *(b[rows, columns] for b in bands)]


def _read_band(file: rasterio.DatasetReader, band: int, window: Window) -> Array:
    values = file.read(band + 1, window=window, masked=True, out_dtype="float64").filled(np.nan)
    if file.driver == "BAG":
        values[values == BAG_NULL] = np.nan
    return values * file.scales[band] + file.offsets[band]


def _fit_placing(cloud: PointCloud, path: Path) -> Array:
    """The (3, 2) matrix that takes (column, row, 1) to a cell's centre in metres."""
    some = np.linspace(0, len(cloud) - 1, min(len(cloud), 997)).astype(int)
    cells = np.column_stack([cloud.fields["column"][some], cloud.fields["row"][some], some * 0 + 1])
    origin = cloud.xyz[0, :2]
    placing, _, rank, _ = np.linalg.lstsq(cells.astype(float), cloud.xyz[some, :2] - origin)
    if rank < 3:
        raise LeadlineError(f"{path}: its values lie on one line; give a grid that covers an area.")
    placing[2] += origin
    return placing


def _resampled(cloud: PointCloud, cell: float) -> tuple[Grid, Array, Frame]:
    """Interpolate between the nearest old cells, leaving their gaps as gaps."""
    from scipy.spatial import KDTree

    grid = Grid.covering(cloud.xyz, cell, margin=cell / 2)
    distance, nearest = KDTree(cloud.xyz[:, :2]).query(grid.centres(), k=3)
    weight = 1 / (distance + 1e-6 * cell) ** 2
    elevation = (weight * cloud.xyz[nearest, 2]).sum(axis=1) / weight.sum(axis=1)
    elevation[distance[:, 0] > cell] = np.nan
    return grid, elevation.reshape(grid.shape), cloud.frame
