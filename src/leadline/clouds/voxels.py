"""The voxels that hold points standing clear of the bed, and the pieces that they form."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from leadline.core.arrays import Array, roots
from leadline.core.grid import Grid, box_mean

CELLS = np.array([0.2, 0.3, 0.4, 0.6])
LAYER = 0.2
LAYERS = 60  # anything higher is counted in the top layer
SOLID_SHARE = 0.1  # of the bed's density nearby; water-column noise is thinner than this
_STRIDE = 64  # keys to a column, so that one column's top is no neighbour of the next one's foot


@dataclass(frozen=True, eq=False)
class Voxels:
    """Only those that hold a point, so that open water costs nothing.

    Attributes:
        keys: ascending numbers that combine `column`, a cell of the grid, and `layer`.
        index: each proud point's voxel.
        count: the points in each voxel.
        on_bed: how many other points each of the grid's columns holds.
        density: the mean of `on_bed` round each column.
    """

    grid: Grid
    keys: Array
    index: Array
    count: Array
    on_bed: Array
    density: Array

    @cached_property
    def column(self) -> Array:
        return self.keys // _STRIDE

    @cached_property
    def layer(self) -> Array:
        return self.keys % _STRIDE

    @cached_property
    def solid(self) -> Array:
        """Which hold enough points to be a surface."""
        return self.count > SOLID_SHARE * self.density[self.column]

    def beside(self, columns: Array) -> Array:
        """The nine columns round each of these, as rows."""
        return columns[:, None] + [
            row * self.grid.columns + column for row, column in product((-1, 0, 1), repeat=2)
        ]

    def levels(self, chosen: Array) -> Array:
        """For each voxel, a bit for each layer that has a chosen one in or beside its column."""
        layers = np.zeros(self.grid.size, dtype=np.int64)
        np.bitwise_or.at(layers, self.beside(self.column[chosen]), 1 << self.layer[chosen, None])
        return layers[self.column]

    def pieces(self, chosen: Array) -> Array:
        """For each voxel, a number shared by all the chosen ones that it connects with, or -1."""
        keys = self.keys[chosen]
        steps = (self.beside(np.zeros(1, int)).T * _STRIDE + (-1, 0, 1)).ravel()
        wanted = keys + steps[steps > 0, None]
        found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        linked = keys[found] == wanted
        piece = np.full(len(self.keys), -1)
        piece[chosen] = roots(len(keys), np.stack([np.nonzero(linked)[1], found[linked]]))
        return piece


def voxelise(xyz: Array, height: Array, proud: Array, density: Array, fine: Grid) -> Voxels:
    """Sort the points in rows `proud` into voxels about two soundings wide.

    `density` counts all the points in each cell of `fine`, whose cells must divide `CELLS`.
    """
    metres = _coarsened(density, fine, 1.2)[1]
    spacing = 1.2 / np.sqrt(np.quantile(metres[metres > 0], 0.7))
    grid, total = _coarsened(density, fine, float(CELLS[np.abs(CELLS - 1.8 * spacing).argmin()]))
    column = grid.index(xyz[proud, :2])
    layer = (height[proud] / LAYER).astype(np.intp).clip(0, LAYERS - 1)
    keys, index, count = np.unique(
        column * _STRIDE + layer, return_inverse=True, return_counts=True
    )
    on_bed = total - np.bincount(column, minlength=grid.size)
    return Voxels(
        grid, keys, index, count, on_bed, box_mean(on_bed.reshape(grid.shape), 11).ravel()
    )


def _coarsened(counts: Array, fine: Grid, cell: float) -> tuple[Grid, Array]:
    """A grid with an empty border, and the sum of the counts in each of its cells."""
    grid = Grid.anchored(fine.corners, cell, margin=cell)
    rows, columns = ((fine.y - grid.south) // cell, (fine.x - grid.west) // cell)
    index = (rows[:, None] * grid.columns + columns).astype(np.intp)
    return grid, np.bincount(index.ravel(), counts, grid.size)
