"""Places where the bed's level is known from further off, since their own soundings are not bed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from leadline.clouds.layers import Layers
from leadline.clouds.steps import LEAST_STEP
from leadline.core.arrays import Array, group_quantiles
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid

BROAD = 3.0  # metres
FRINGE_CELL = 1.6  # metres, at a scale of 1; three of them are wider than a sheet of blunders
FRINGE_SLOPE = 0.2  # a false range moves a sounding down its beam, which is steeper than this
MOST_BLUNDERS = 0.05  # of the soundings; more than this are a sparse, deep bed
LARGEST_SHEET = 2000  # soundings
_MOST_CELLS = 250_000


@dataclass(frozen=True, eq=False)
class Cover:
    """On a grid: a sounding under `floor` or over `ceiling` stands in for a bed at `z`."""

    grid: Grid
    z: Array
    floor: Array
    ceiling: Array

    @classmethod
    def of_solid(cls, xyz: Array, height: Array) -> Self | None:
        """From a few of its soundings. A narrow solid, which any tile sees round, gives None."""
        box = Footprint.around(xyz)
        if box.width < BROAD:
            return None
        cell = 1.5 * np.sqrt(box.length * box.width / len(xyz))
        grid = Grid.covering(xyz, cell, margin=2.5 * cell)
        z = np.full(grid.size, np.inf)
        np.minimum.at(z, grid.index(xyz), xyz[:, 2] - height)
        z = ndimage.minimum_filter(z.reshape(grid.shape), 3).ravel()
        return cls(grid, z, np.full(grid.size, -np.inf), z + 1.5 * LEAST_STEP)

    @classmethod
    def of_fringe(cls, xy: Array, z: Array, scale: float) -> Self | None:
        """Beyond a swath's edge, where long ranges land with no bed beside them to refute them.

        Gives None for soundings that mostly fill no area, such as single-beam lines, or that
        all lie in it.
        """
        grid = _fringe_grid(xy, FRINGE_CELL * scale)
        index = grid.index(xy)
        counts = np.bincount(index, minlength=grid.size)
        filled = (counts >= max(3.0, float(counts @ counts) / len(z) / 30)).reshape(grid.shape)
        patch, _ = ndimage.label(ndimage.binary_opening(filled, np.ones((3, 3))))
        is_large = np.bincount(patch.ravel(), counts) > min(0.01 * len(z), LARGEST_SHEET)
        swath = ndimage.binary_fill_holes(is_large[patch] & (patch > 0))
        if not 0.6 * len(z) < counts[swath.ravel()].sum() < len(z):
            return None
        inner = ndimage.binary_erosion(
            swath & filled, np.ones((3, 3))
        )  # clear of walls and strings
        rim = inner & ~ndimage.binary_erosion(inner, iterations=3)
        own = rim.ravel()[index]
        medians = group_quantiles(index[own], grid.size, z[own], np.ones(own.sum()), (0.5,))[0]
        distance, found = ndimage.distance_transform_edt(~rim, return_indices=True)
        nearest = tuple(found)
        level = ndimage.median_filter(medians.reshape(grid.shape)[nearest], 5)[nearest]
        slope = ndimage.morphological_gradient(level, 3)[nearest] / (2 * grid.cell)
        floor = level - min(scale, 1) - (FRINGE_SLOPE + slope) * grid.cell * distance
        floor[swath] = floor[[0, -1]] = floor[:, [0, -1]] = -np.inf  # the border takes all beyond
        if np.mean(z < floor.ravel()[index]) > MOST_BLUNDERS:
            return None
        return cls(grid, level.ravel(), floor.ravel(), np.full(grid.size, np.inf))

    def moved(self, shift: Array) -> Self:
        west, south = (np.array([self.grid.west, self.grid.south]) + shift).tolist()
        return replace(self, grid=replace(self.grid, west=west, south=south))

    def is_under(self, xyz: Array) -> Array:
        if self.floor.max() == -np.inf:
            return np.zeros(len(xyz), bool)
        return xyz[:, 2] < self.floor[self.grid.index(xyz)]

    def removed_from(self, layers: Layers) -> Layers:
        low, high = self.grid.corners
        if (low > layers.xy.max(axis=0)).any() or (high < layers.xy.min(axis=0)).any():
            return layers
        cell = self.grid.index(layers.xy)
        is_off = (layers.z < self.floor[cell]) | (layers.z > self.ceiling[cell])
        return replace(layers, z=np.where(is_off, self.z[cell], layers.z))


def _fringe_grid(xy: Array, cell: float) -> Grid:
    """It reaches well past the soundings, but not out to a lost fix."""
    ends, margin = np.quantile(xy[:: len(xy) // 20_000 + 1], [0.001, 0.999], axis=0), 40 * cell
    area = (np.ptp(ends, axis=0) + 2 * margin).prod()
    return Grid.anchored(ends, cell * np.ceil(np.sqrt(area / _MOST_CELLS) / cell), margin)
