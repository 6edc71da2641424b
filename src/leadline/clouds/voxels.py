"""The voxels that hold soundings clear of the bed, above or below it, and the pieces they form."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import ndimage

from leadline.core.arrays import Array, components
from leadline.core.grid import Grid

CELLS = np.array([2, 3, 4, 6])  # in the bed's own cells
DENSE_SHARE = 0.1  # of the bed's density nearby; water-column noise is thinner than this
FARTHEST_LINK = 3  # cells, across ground with no soundings
_STRIDE = 2**20  # keys to a column, so that one column's top is no neighbour of the next one's foot


@dataclass(frozen=True, eq=False)
class Voxels:
    """Only those that hold a sounding, so that open water costs nothing.

    Attributes:
        rows: the soundings that are clear of the bed.
        index: the voxel of each of those.
        keys: ascending numbers that combine `column`, a cell of the grid, and `layer`.
        count: the soundings in each voxel.
        cells: every sounding's column.
        on_bed: how many other soundings each of the grid's columns holds.
        highest: the z of the highest of those in each column.
        density: what `on_bed` usually is round each column.
    """

    grid: Grid
    thickness: float
    rows: Array
    index: Array
    keys: Array
    count: Array
    cells: Array
    on_bed: Array
    highest: Array
    density: Array

    @cached_property
    def column(self) -> Array:
        return self.keys // _STRIDE

    @cached_property
    def layer(self) -> Array:
        """From 0 upwards above the bed, and from −2 downwards below it, so that the two part."""
        return self.keys % _STRIDE - _STRIDE // 2

    @cached_property
    def dense(self) -> Array:
        """Which hold enough soundings to be a surface."""
        return self.count > DENSE_SHARE * self.density[self.column]

    @cached_property
    def fill(self) -> float:
        """The share of the columns round a sounded one that are too; it is low for survey lines."""
        sounded = self.on_bed.reshape(self.grid.shape) > 0
        around = (9 * ndimage.uniform_filter(sounded, 3, np.float32).ravel() - 1) / 8
        return max(float(around @ self.on_bed / max(self.on_bed.sum(), 1)), 0.2)

    def beside(self, columns: Array) -> Array:
        """The nine columns round each of these, as rows."""
        return columns[:, None] + [
            row * self.grid.columns + column for row, column in product((-1, 0, 1), repeat=2)
        ]

    def pieces(self, chosen: Array) -> Array:
        """For each voxel, a number from 0 shared by the chosen ones that it joins, or -1."""
        links = self._links[:, chosen[self._links].all(axis=0)]
        piece = np.full(len(self.keys), -1)
        piece[chosen] = components(int(chosen.sum()), (np.cumsum(chosen) - 1)[links])
        return piece

    @cached_property
    def _links(self) -> Array:
        """(2, n) voxels that touch, or that only unsounded ground keeps apart."""
        steps = (self.beside(np.zeros(1, int)).T * _STRIDE + (-1, 0, 1)).ravel()
        first = np.tile(np.arange(len(self.keys)), 13)
        wanted = (self.keys + steps[steps > 0, None]).ravel()
        near, far = self._natural_neighbours()
        starts, ends = (np.searchsorted(self.column, near, side) for side in ("left", "right"))
        for end in (starts, ends - 1):  # a column's lowest voxel and its highest
            for rise in (-1, 0, 1):
                first = np.append(first, end)
                wanted = np.append(wanted, self.keys[end] + (far - near) * _STRIDE + rise)
        found = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        return np.stack([first, found])[:, self.keys[found] == wanted]

    def _natural_neighbours(self) -> Array:
        """(2, n) columns with voxels, which do not touch but whose Voronoi cells do."""
        held = np.bincount(self.column, minlength=self.grid.size) > 0
        empty = (~held & (self.on_bed == 0)).reshape(self.grid.shape)
        row, column = ndimage.distance_transform_edt(empty, None, False, True)
        owner = row * self.grid.columns + column
        pairs = np.hstack([[a[:-1].ravel(), a[1:].ravel()] for a in (owner, owner.T)])
        pairs = pairs[:, held[pairs[0]] & held[pairs[1]]].astype(np.intp)
        apart = np.abs(np.diff(np.divmod(pairs, self.grid.columns), axis=1)).max(axis=(0, 1))
        return pairs[:, (apart > 1) & (apart <= FARTHEST_LINK)]


def voxelise(xyz: Array, height: Array, clear: Array, counts: Array, fine: Grid) -> Voxels:
    """Sort the soundings in rows `clear` into voxels about two soundings wide.

    `counts` has all the soundings in each cell of `fine`, the bed's grid.
    """
    blocks = _coarsened(counts, fine, 12 * fine.cell)[1]
    spacing = 12 / np.sqrt(np.quantile(blocks[blocks > 0], 0.7))
    grid, total = _coarsened(
        counts, fine, fine.cell * CELLS[np.abs(CELLS - 1.8 * spacing).argmin()]
    )
    cells, thickness = grid.index(xyz), 2 * fine.cell
    column, z = cells[clear], xyz[:, 2].copy()
    z[clear], highest = -np.inf, np.full(grid.size, -np.inf)
    np.maximum.at(highest, cells, z)
    layer = np.floor(height[clear] / thickness).clip(4 - _STRIDE // 2, _STRIDE // 2 - 4)
    keys = column * _STRIDE + _STRIDE // 2 + layer.astype(np.intp) - (layer < 0)
    keys, index, count = np.unique(keys, return_inverse=True, return_counts=True)
    on_bed = total - np.bincount(column, minlength=grid.size)
    density = _usual(on_bed.reshape(grid.shape)).ravel()
    return Voxels(grid, thickness, clear, index, keys, count, cells, on_bed, highest, density)


def _usual(counts: Array) -> Array:
    """The mean count of the sounded columns nearby; deep in a shadow, of those at its edge."""
    total, share = (ndimage.uniform_filter(v, 11, np.float32) for v in (counts, counts > 0))
    if not (known := share > 0.05).any():
        return total
    nearest = tuple(ndimage.distance_transform_edt(~known, None, False, True))
    return total[nearest] / share[nearest]


def _coarsened(counts: Array, fine: Grid, cell: float) -> tuple[Grid, Array]:
    """A grid with an empty border, and the sum of the counts in each of its cells."""
    grid = Grid.anchored(fine.corners, cell, margin=cell)
    rows, columns = ((fine.y - grid.south) // cell, (fine.x - grid.west) // cell)
    index = (rows[:, None] * grid.columns + columns).astype(np.intp)
    return grid, np.bincount(index.ravel(), counts, grid.size)
