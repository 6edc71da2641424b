"""A cloud summarised as layers: runs of points above one another in narrow columns.

A column can hold the bed, a fish above it and a ghost below it, each as its own layer. Layers do
not depend on the order of the points, and there are about as many under a tripod as far from it.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leadline.core.arrays import Array, chunks
from leadline.core.grid import Grid

COLUMN = 0.1  # metres at a scale of 1, as are the lengths below
GAP = 0.2  # a vertical gap this wide starts a new layer
_Z_STEP, _Z_BITS = 0.0005, 28


@dataclass(frozen=True, eq=False)
class Layers:
    """For each layer: its column's centre, median z, sigma and point count.

    Its `support` is its weight as evidence of the bed, which is little for a tall one on a wall.
    """

    xy: Array
    z: Array
    sigma: Array
    count: Array
    support: Array

    def only(self, chosen: Array) -> "Layers":
        return Layers(*(values[chosen] for values in vars(self).values()))

    def shrunk(self, scale: float) -> "Layers":
        return replace(self, xy=self.xy / scale, z=self.z / scale, sigma=self.sigma / scale)


@dataclass(frozen=True, eq=False)
class Columns:
    """Each point's column of a grid and its z above a floor, as one key that sorts by both."""

    grid: Grid
    scale: float
    floor: float
    keys: Array

    @classmethod
    def of(cls, xyz: Array, scale: float = 1.0) -> Self:
        grid, floor = Grid.anchored(xyz, COLUMN * scale), float(np.floor(xyz[:, 2].min()))
        if xyz[:, 2].max() - floor > (span := _Z_STEP * scale * 2 ** (_Z_BITS - 1)):
            floor = max(floor, float(np.floor(np.median(xyz[:, 2]) - span / 2)))  # wild soundings
        keys = grid.index(xyz)
        for part in chunks(len(keys)):
            steps = np.rint((xyz[part, 2] - floor) / (_Z_STEP * scale)).clip(0, 2 ** (_Z_BITS - 1))
            keys[part] = keys[part] << _Z_BITS | steps.astype(np.int64)
        return cls(grid, scale, floor, keys)

    @property
    def index(self) -> Array:
        return self.keys >> _Z_BITS

    def only(self, chosen: Array) -> Self:
        return replace(self, keys=self.keys[chosen])


def find_layers(columns: Columns) -> Layers:
    grid, floor, keys = columns.grid, columns.floor, np.sort(columns.keys)
    first = np.append(0, 1 + np.flatnonzero(np.diff(keys) > round(GAP / _Z_STEP)))
    count = np.diff(first, append=len(keys))

    def quantile(share: float) -> Array:
        at = share * (count - 1)
        below, above = (keys[first + step(at).astype(np.intp)] for step in (np.floor, np.ceil))
        return floor + columns.scale * _Z_STEP * (
            (below & 2**_Z_BITS - 1) + (above - below) * (at % 1)
        )

    row, column = np.divmod(keys[first] >> _Z_BITS, grid.columns)
    extent = quantile(1) - quantile(0)
    return Layers(
        xy=np.stack([grid.x[column], grid.y[row]]).T,
        z=quantile(0.5),
        sigma=(quantile(0.84) - quantile(0.16)) / 2,
        count=count,
        support=np.sqrt(np.minimum(count, 9)) / (1 + (extent / columns.scale / 0.6) ** 4),
    )
