"""Gridded results as xarray data sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import require
from leadline.core.grid import Grid

if TYPE_CHECKING:
    from xarray import Dataset


def to_xarray(grid: Grid, frame: Frame, **bands: Array) -> Dataset:
    """Bands on a grid, with the CRS where rioxarray and CF readers look for it.

    Args:
        grid: the cells. Their centres become `x` and `y`, in the survey's own unit.
        frame: the survey's CRS and unit.
        bands: a value for each cell, by name. Heights stay in metres.

    Returns:
        A data set with a variable for each band, on the dimensions `y` and `x`.

    Examples:
        >>> import numpy as np
        >>> bed = to_xarray(Grid(0, 0, 2, 2, 3), Frame(), elevation=-np.arange(6.0))
        >>> float(bed.elevation.sel(x=5, y=1))
        -2.0
    """
    xarray, unit = require("xarray", "interop"), frame.metres_per_unit
    units = "m" if unit == 1 else f"{unit} m"
    coordinates: dict[str, tuple] = {
        name: (name, centres / unit, {"units": units, "axis": name.upper()})
        for name, centres in (("x", grid.x), ("y", grid.y))
    }
    mapping = {}
    if frame.crs:
        coordinates["spatial_ref"] = ((), 0, frame.crs.to_2d().to_cf())
        mapping["grid_mapping"] = "spatial_ref"
    variables = {
        name: (("y", "x"), band.reshape(grid.shape), None, mapping) for name, band in bands.items()
    }
    return xarray.Dataset(variables, coordinates)
