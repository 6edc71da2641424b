"""Grids as GeoTIFF files, in which blocks without a value take no room."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import numpy as np
import rasterio
from rasterio.windows import Window

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.core.shifts import horizontal_part
from leadline.core.threads import THREADS
from leadline.io.datums import vertical_datum
from leadline.io.rasters.blocks import BLOCK, Block, Blocks
from leadline.io.staging import staged_file


def write_geotiff(
    path: Path, grid: Grid, bands: Mapping[str, Array], frame: Frame, **tags: str
) -> None:
    """Write named bands, in order, north up. NaN marks cells that have no value."""
    blocks = Blocks(grid)
    blocks.add(np.arange(grid.size), np.array([np.ravel(band) for band in bands.values()]))
    write_blocks(path, grid, list(bands), blocks, frame, tags)


def write_blocks(
    path: Path,
    grid: Grid,
    names: Sequence[str],
    blocks: Iterable[Block],
    frame: Frame,
    tags: Mapping[str, str],
    nodata: float | None = np.nan,
) -> None:
    """As `write_geotiff`, from blocks that each come once. Other cells are `nodata`, or 0."""
    unit, failures = frame.metres_per_unit, list[OSError]()
    cell, north = grid.cell / unit, (grid.south + grid.rows * grid.cell) / unit
    profile = {
        "height": grid.rows,
        "width": grid.columns,
        "count": len(names),
        "dtype": "float32",
        "nodata": nodata,
        "crs": horizontal_part(frame.crs).to_wkt() if frame.crs else None,
        "transform": rasterio.Affine(cell, 0, grid.west / unit, 0, -cell, north),
        **{"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK, "sparse_ok": True},
        **{"compress": "deflate", "zlevel": 1, "predictor": 3, "bigtiff": "if_safer"},
        "num_threads": THREADS,
    }
    with (
        staged_file(path) as scratch,
        _raising(failures),
        rasterio.open(
            quote(bytes(scratch)), "w", "GTiff", opener=partial(_Watched, failures), **profile
        ) as file,
    ):
        file.descriptions = names
        if datum := vertical_datum(frame):  # as a tag, since its own unit may be feet
            file.update_tags(VERTICAL_DATUM=datum)
        file.update_tags(HEIGHT_UNIT="metre", **tags)
        for index, values in blocks:
            if len(index) and not failures:
                pixels, window = _pixels(grid, index, values, nodata or 0)
                file.write(pixels, window=window)


@contextmanager
def _raising(failures: list[OSError]) -> Iterator[None]:
    """Raise the first failed write, in place of whatever GDAL made of it."""
    try:
        yield
    finally:
        if failures:
            raise failures[0]


def _pixels(grid: Grid, index: Array, values: Array, nodata: float) -> tuple[Array, Window]:
    row, column = np.divmod(index, grid.columns)
    row = grid.rows - 1 - row
    top, left = int(row[0] // BLOCK * BLOCK), int(column[0] // BLOCK * BLOCK)
    height, width = min(BLOCK, grid.rows - top), min(BLOCK, grid.columns - left)
    pixels = np.full((len(values), height, width), nodata, np.float32)
    pixels[:, row - top, column - left] = values
    return pixels, Window(left, top, width, height)


class _Watched(io.FileIO):
    """A file that notes its failed writes, since GDAL only prints those that come as it closes.

    Its path comes percent-encoded, since GDAL takes only names that are UTF-8.
    """

    def __init__(self, failures: list[OSError], path: str, mode: str = "r") -> None:
        super().__init__(unquote_to_bytes(path), mode)
        self._failures = failures

    def write(self, content: bytes) -> int:  # type: ignore[override]
        left = memoryview(content)
        try:
            while left:
                left = left[super().write(left) :]
        except OSError as error:
            self._failures.append(error)
        return len(content)
