"""What the plan tells under the pointer: its depth and latitude, and what size was sought."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.detection.coverage import CoverageMap
from leadline.io.targets.frames import longitude_latitude

PIXELS_IN_CELL = 3  # along each side
FINEST_STEP, STEPS = 0.01, 65_000  # metres, and as many as fit in 16 bits
_BASELINE = 50.0  # metres over which degrees are taken to change evenly


def readout_cells(xyz: Array, pixels: Grid, coverage: CoverageMap) -> dict[str, Any]:
    """The shoalest z in each cell, in steps above `floor` and rounded up. Step 0 is no sounding.

    With it goes the smallest cube that would have been found there, in decimetres.
    """
    rows, columns = (-(-side // PIXELS_IN_CELL) for side in pixels.shape)
    grid = replace(pixels, cell=pixels.cell * PIXELS_IN_CELL, rows=rows, columns=columns)
    z = xyz[:, 2]
    floor, ceiling = (float(np.floor(z.min())) - 1, float(z.max())) if len(z) else (0, 0)
    step = max(FINEST_STEP, (ceiling - floor) / STEPS)
    steps = np.zeros(grid.size, "<u2")
    np.maximum.at(steps, grid.index(xyz), np.ceil((z - floor) / step - 1e-6).astype(steps.dtype))
    place = {name: getattr(grid, name) for name in ("west", "south", "cell", "rows", "columns")}
    cubes = coverage.cube.ravel()[coverage.grid.index(grid.centres())]
    cubes = np.ceil(10 * cubes - 1e-3).astype(steps.dtype)
    return {**place, "floor": floor, "step": step, "steps": _pack(steps), "cubes": _pack(cubes)}


def add_degrees(readouts: Sequence[dict[str, Any]], frame: Frame) -> None:
    """Give each the longitude and latitude of its corner, and their change a metre in x and y."""
    corners = np.reshape([(each["west"], each["south"]) for each in readouts], (-1, 1, 2))
    places = corners + _BASELINE * np.array([(0, 0), (1, 0), (0, 1)])
    degrees = longitude_latitude(places.reshape(-1, 2), frame).reshape(-1, 3, 2)
    degrees[:, 1:] = ((degrees[:, 1:] - degrees[:, :1] + 180) % 360 - 180) / _BASELINE
    for readout, affine in zip(readouts, degrees.tolist(), strict=False):
        readout["degrees"] = affine


def _pack(values: Array) -> str:
    return base64.b64encode(zlib.compress(values.tobytes(), 3)).decode()
