"""Reading elevation grids: GeoTIFF, BAG and Esri ASCII, through rasterio."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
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
from leadline.io.points.marks import NO_BOTTOM, Sieve
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded, check_count, decoding, field_name
from leadline.io.points.validity import undeclared_fill
from leadline.io.rasters import bag
from leadline.io.rasters.blocks import BLOCK, MAX_GRID_CELLS
from leadline.io.text.columns import Z_DOWN, Column, describe
from leadline.io.units import metres_in

# Formats that hold their own cells. Others, such as VRT, can point at any file or address.
DRIVERS = ["GTiff", "BAG", "AAIGrid"]
HDF5_LENGTH_AT = {b"\0": 40, b"\1": 44}  # by the version of the superblock; 28 in later ones
SQUARE_TOLERANCE = 0.01  # of a cell, anywhere on the grid


def read(path: Path) -> Recorded:
    """A point at the centre of each cell that has a value, or at each node of a refined BAG."""
    refined = bag.is_refined(path)
    with _opened(path, refined) as file:
        if not refined:
            return _read_cells(file, path)[0]
        xyz, uncertainty = bag.read_nodes(path, np.array(file.bounds[:2]), np.array(file.res))
        return _described(file, xyz, [uncertainty])


def read_grid(
    path: Path | str, *, assume_up: bool = False, **reading: Unpack[ReadOptions]
) -> tuple[Grid, Array, Frame]:
    """A grid's elevations in metres, up, with row 0 in the south and NaN for no data.

    Cells that are not square and north up in metres, such as those in degrees, are resampled.
    With `assume_up`, a grid that does not say which way z points is never refused.
    """
    path = Path(path)
    if bag.is_refined(path):
        raise LeadlineError(f"{path}: has cells of many sizes; grid it with `leadline surface`.")
    with _opened(path) as file:
        check_count(file.height * file.width, path)
        (recorded, rows, columns), shape = _read_cells(file, path), file.shape
    recorded.often_depths = not assume_up
    recorded.fields |= {"row": rows, "column": columns}
    cloud = to_cloud(Sieve(reading, None, path.name).sift(recorded), reading, path.name)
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


@contextmanager
def _opened(path: Path, refined: bool = False) -> Iterator[rasterio.DatasetReader]:
    _check_hdf5_is_whole(path)
    with (
        decoding(path, "a grid"),
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
        # Unless asked, GDAL hides the vertical CRS of a GeoTIFF 1.0.
        rasterio.Env(AAIGRID_DATATYPE="Float64", GTIFF_REPORT_COMPD_CS="YES"),
        rasterio.MemoryFile(bag.overview(path) if refined else None, ext=".bag") as copy,
        rasterio.io.DatasetReader(copy.name if refined else path.resolve(), driver=DRIVERS) as file,
    ):
        _check_is_elevation(file, path)
        yield file


def _read_cells(file: rasterio.DatasetReader, path: Path) -> tuple[Recorded, Array, Array]:
    """The cells that have a value, and their rows and columns."""
    parts = [_read_window(file, window) for window in _windows(file, path)]
    rows, columns, *bands = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(rows, kind="stable")
    rows, columns, bands = rows[order], columns[order], [band[order] for band in bands]
    a, b, c, d, e, f = file.transform[:6]
    u, v = columns + 0.5, rows + 0.5
    xyz = np.column_stack([a * u + b * v + c, d * u + e * v + f, bands[0]])
    recorded = _described(file, xyz, bands[1:])
    if file.nodata is None and (filled := undeclared_fill(bands[0])).any():
        recorded.fields[NO_BOTTOM] = filled.astype(np.uint8)
    return recorded, rows, columns


def _bands(file: rasterio.DatasetReader) -> list[int]:
    """The band that is named as heights, or else the first, and then one other."""
    named = [_heights_named(file, band) is not None for band in range(file.count)]
    return sorted(range(file.count), key=lambda band: not named[band])[:2]


def _heights_named(file: rasterio.DatasetReader, band: int) -> Column | None:
    column = describe(file.descriptions[band] or "")
    return column if column and column.role in Z_DOWN else None


def _described(file: rasterio.DatasetReader, xyz: Array, others: list[Array]) -> Recorded:
    """The points, with what the file says of them."""
    heights, *rest = _bands(file)
    named, tags = _heights_named(file, heights), file.tags()
    recorded = Recorded(xyz, crs=file.crs.to_wkt(version="WKT2_2019") if file.crs else None)
    recorded.z_unit = metres_in(tags.get("HEIGHT_UNIT") or file.units[heights] or "")
    if named:
        recorded.z_unit, recorded.z_down = recorded.z_unit or named.unit, Z_DOWN[named.role]
    recorded.vertical_datum, recorded.often_depths = tags.get("VERTICAL_DATUM", ""), True
    for band, values in zip(rest, others, strict=True):
        name = field_name(file.descriptions[band] or f"band_{band + 1}", ())
        recorded.fields[name] = values.astype(np.float32)
    if file.driver == "BAG":
        recorded.z_unit, recorded.z_down = 1.0, False
        uncertainty = recorded.fields["uncertainty"]
        uncertainty[uncertainty == 0] = np.nan  # the standard's null; its library writes 1e6
    return recorded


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
    if file.driver == "GTiff" and len(file.subdatasets) > 1:
        raise LeadlineError(f"{path}: holds {len(file.subdatasets)} grids; export each by itself.")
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
    bands = [_read_band(file, band, window) for band in _bands(file)]
    rows, columns = np.nonzero(np.isfinite(bands[0]))
    return [rows + window.row_off, columns + window.col_off, *(b[rows, columns] for b in bands)]


def _read_band(file: rasterio.DatasetReader, band: int, window: Window) -> Array:
    values = file.read(band + 1, window=window, masked=True, out_dtype="float64").filled(np.nan)
    if file.driver == "BAG":
        values[values == bag.NULL] = np.nan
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
