"""The cells of a grid that lie where there are soundings. Empty space costs nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid

MAX_CELLS = 50_000_000  # about 4 GB of working arrays
_QUARTERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


@dataclass(frozen=True, eq=False)
class Cells:
    """Some cells of a grid, by ascending flat index."""

    grid: Grid
    index: Array

    @classmethod
    def where(cls, grid: Grid, reaches: Callable[[Array, float], Array]) -> "Cells":
        """Find cells by quartering squares.

        `reaches(xy, slack)` says which positions lie within `slack` metres of the wanted area.
        """
        squares = np.zeros((1, 2), np.int64)
        for level in reversed(range(max(*grid.shape, 2).bit_length())):
            squares = (2 * squares[:, None] + _QUARTERS).reshape(-1, 2)
            squares = squares[(squares << level < (grid.columns, grid.rows)).all(axis=1)]
            side = grid.cell * 2**level
            centres = (squares + 0.5) * side + (grid.west, grid.south)
            squares = squares[reaches(centres, side if level else 0.0)]
            if len(squares) * 3 ** min(level, 6) > MAX_CELLS:
                raise LeadlineError(
                    f"cell: {grid.cell:g} m makes more than {MAX_CELLS:,} cells; use a larger one."
                )
        return cls(grid, np.sort(squares[:, 1] * grid.columns + squares[:, 0]))

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def xy(self) -> Array:
        row, column = np.divmod(self.index, self.grid.columns)
        return (np.c_[column, row] + 0.5) * self.grid.cell + (self.grid.west, self.grid.south)

    @cached_property
    def neighbours(self) -> Array:
        """(4, n) rows of the cells to the east, west, north and south; a cell's own if absent."""
        own, columns = np.arange(len(self)), self.grid.columns
        found = np.tile(own, (4, 1))
        east = np.flatnonzero((np.diff(self.index) == 1) & (self.index[1:] % columns != 0))
        found[0, east], found[1, east + 1] = east + 1, east
        above = np.searchsorted(self.index, self.index + columns).clip(max=len(self) - 1)
        north = np.flatnonzero(self.index[above] == self.index + columns)
        found[2, north], found[3, above[north]] = above[north], north
        return found

    def patches(self, chosen: Array) -> Array:
        """A number from 0 for each connected patch of chosen cells, and -1 elsewhere."""
        side, own = np.nonzero(chosen & chosen[self.neighbours[::2]])
        links = np.ones(len(own), bool), (own, self.neighbours[2 * side, own])
        _, label = connected_components(coo_array(links, shape=(len(self),) * 2), directed=False)
        patch = np.full(len(self), -1)
        patch[chosen] = np.unique(label[chosen], return_inverse=True)[1]
        return patch

    def blocks(self, size: int) -> tuple["Cells", Array]:
        """The squares of `size` × `size` cells that hold any of these, and each cell's square."""
        rows, columns = (-(-count // size) for count in self.grid.shape)
        grid = replace(self.grid, cell=self.grid.cell * size, rows=rows, columns=columns)
        row, column = np.divmod(self.index, self.grid.columns)
        index, block = np.unique(row // size * columns + column // size, return_inverse=True)
        return Cells(grid, index), block

    def raster(self, values: Array, most: int) -> tuple[Grid, Array]:
        """Values as an array with NaN between them, averaged to about `most` cells if need be."""
        cells = self
        if self.grid.size > most:
            cells, block = self.blocks(int(np.ceil(np.sqrt(self.grid.size / most))))
            values = np.bincount(block, values) / np.bincount(block)
        array = np.full(cells.grid.size, np.nan, np.float32)
        array[cells.index] = values
        return cells.grid, array.reshape(cells.grid.shape)
