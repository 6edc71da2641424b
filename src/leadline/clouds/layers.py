"""A cloud summarised as layers: runs of points above one another in narrow columns.

A column can hold the bed, a fish above it and a ghost below it, each as its own layer. Layers do
not depend on the order of the points, and there are about as many under a tripod as far from it.
"""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.grid import Grid

COLUMN = 0.1
GAP = 0.2  # a vertical gap this wide starts a new layer
_Z_STEP, _Z_BITS = 0.0005, 28


@dataclass(frozen=True, eq=False)
class Layers:
    """For each layer: its column's centre, median z, sigma, vertical extent and point count."""

    xy: Array
    z: Array
    sigma: Array
    extent: Array
    count: Array


def find_layers(xyz: Array, grid: Grid) -> Layers:
    floor = np.floor(xyz[:, 2].min())
    steps = np.rint((xyz[:, 2] - floor) / _Z_STEP).clip(0, 2 ** (_Z_BITS - 1)).astype(np.int64)
    keys = np.sort(grid.index(xyz) << _Z_BITS | steps)
    first = np.flatnonzero(np.diff(keys, prepend=-(2**_Z_BITS)) > GAP / _Z_STEP)
    count = np.diff(first, append=len(keys))

    def quantile(share: float) -> Array:
        at = share * (count - 1)
        below, above = (keys[first + step(at).astype(np.intp)] for step in (np.floor, np.ceil))
        return floor + _Z_STEP * ((below & 2**_Z_BITS - 1) + (above - below) * (at % 1))

    row, column = np.divmod(keys[first] >> _Z_BITS, grid.columns)
    return Layers(
        xy=np.stack([grid.x[column], grid.y[row]]).T,
        z=quantile(0.5),
        sigma=(quantile(0.84) - quantile(0.16)) / 2,
        extent=quantile(1) - quantile(0),
        count=count,
    )
