"""Grids as GeoTIFF files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import rasterio

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.io.crs import horizontal_part, vertical_part
from leadline.io.staging import staged_file


def write_geotiff(
    path: Path, grid: Grid, bands: Mapping[str, Array], frame: Frame, **tags: str
) -> None:
    """Write named bands, in order, north up. NaN marks cells that have no value."""
    unit = frame.metres_per_unit
    cell, north = grid.cell / unit, (grid.south + grid.rows * grid.cell) / unit
    with (
        staged_file(path) as scratch,
        rasterio.open(
            scratch,
            "w",
            driver="GTiff",
            height=grid.rows,
            width=grid.columns,
            count=len(bands),
            dtype="float32",
            nodata=np.nan,
            crs=horizontal_part(frame.crs).to_wkt() if frame.crs else None,
            transform=rasterio.Affine(cell, 0, grid.west / unit, 0, -cell, north),
            compress="deflate",
        ) as file,
    ):
        for number, (name, values) in enumerate(bands.items(), start=1):
            file.write(values.reshape(grid.shape)[::-1].astype(np.float32), number)
            file.set_band_description(number, name)
        if datum := vertical_part(frame.crs):  # as a tag, since its own unit may be feet
            file.update_tags(VERTICAL_DATUM=datum.datum.name if datum.datum else datum.name)
        file.update_tags(HEIGHT_UNIT="metre", **tags)
