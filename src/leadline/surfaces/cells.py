"""The cells of a grid that lie where there are soundings. Empty space costs nothing."""

from collections.abc import Callable, Sequence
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
_SIDES = np.array([[0, 0, 1, -1], [1, -1, 0, 0]])  # rows and columns to each neighbour
_MANY_SQUARES = 5_000  # enough to estimate an area from

Reaches = Callable[[Array, float], Array]
"""Says which positions lie within so many metres of a wanted area. Asked with a negative distance,
it says yes only of positions that lie at least so far inside."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Some cells of a grid, by ascending flat index."""

    grid: Grid
    index: Array

    @classmethod
    def where(cls, grid: Grid, reaches: Reaches) -> "Cells":
        """Find the wanted cells by quartering squares."""
        quartering = _Quartering(grid, reaches)
        squares, level = quartering.down_to(1, _MANY_SQUARES)
        if len(squares) * 4**level > MAX_CELLS:
            check_area(quartering.area(squares, level), grid.cell)
        squares, _ = quartering.down_to(1, start=(squares, level))
        # One question settles most groups of four.
        sure = reaches(quartering.centres(squares, 1), -grid.cell / np.sqrt(2))
        certain, doubtful = (quartering.quarters(squares[part], 0) for part in (sure, ~sure))
        column, row = np.r_[certain, doubtful[reaches(quartering.centres(doubtful, 0), 0.0)]].T
        return cls(grid, np.sort(row * grid.columns + column))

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

    def gaps(self, reach: int) -> "Cells":
        """The cells that a morphological closing by `reach` cells would add to these."""
        wide = self
        for _ in range(reach):
            side, row = np.nonzero(wide.neighbours == np.arange(len(wide)))
            north, east = np.divmod(wide.index[row], self.grid.columns) + _SIDES[:, side]
            inside = (north >= 0) & (north < self.grid.rows)
            inside &= (east >= 0) & (east < self.grid.columns)
            wide = Cells(
                self.grid, np.union1d(wide.index, (north * self.grid.columns + east)[inside])
            )
        kept = (wide.neighbours != np.arange(len(wide))).all(axis=0)
        for _ in range(reach - 1):
            kept &= kept[wide.neighbours].all(axis=0)
        return Cells(self.grid, np.setdiff1d(wide.index[kept], self.index, assume_unique=True))

    def blocks(self, size: int) -> tuple["Cells", Array]:
        """The squares of `size` × `size` cells that hold any of these, and each cell's square."""
        if size == 1:
            return self, np.arange(len(self))
        grid, squares = coarser(self.grid, self.index, size)
        index, block = np.unique(squares, return_inverse=True)
        return Cells(grid, index), block

    def averaged(self, bands: Sequence[Array], most: int) -> tuple["Cells", Array]:
        """Means over squares of cells, on a grid of about `most` squares or fewer."""
        cells, block = self.blocks(int(np.ceil(np.sqrt(self.grid.size / most))))
        return cells, np.array([np.bincount(block, band) for band in bands]) / np.bincount(block)


def coarser(grid: Grid, index: Array, size: int) -> tuple[Grid, Array]:
    """The grid of squares of `size` × `size` cells, and the square of each of some cells."""
    rows, columns = (-(-count // size) for count in grid.shape)
    row, column = np.divmod(index, grid.columns)
    squares = row // size * columns + column // size
    return replace(grid, cell=grid.cell * size, rows=rows, columns=columns), squares


def area_where(grid: Grid, reaches: Reaches) -> float:
    """About how many square metres of a grid are wanted. It is quick for any number of cells."""
    quartering = _Quartering(grid, reaches)
    return quartering.area(*quartering.down_to(0, _MANY_SQUARES))


def check_area(area: float, cell: float) -> None:
    if area / cell**2 > MAX_CELLS:
        raise LeadlineError(
            f"cell: {cell:g} m makes about {area / cell**2:,.0f} measured cells in one tile, "
            f"past the limit of {MAX_CELLS:,}; use a larger one."
        )


@dataclass(frozen=True)
class _Quartering:
    """Squares of a level are 2**level cells wide, and are named by (column, row) at that size."""

    grid: Grid
    reaches: Reaches

    def down_to(
        self, last: int, enough: float = np.inf, start: tuple[Array, int] | None = None
    ) -> tuple[Array, int]:
        """The squares that may hold a wanted cell, at the `last` level or once there are enough."""
        squares, level = start or (np.zeros((1, 2), np.int64), max(self.grid.shape).bit_length())
        while level > last and len(squares) < enough:
            squares = squares[self.reaches(self.centres(squares, level), self.grid.cell * 2**level)]
            level -= 1
            squares = self.quarters(squares, level)
        return squares, level

    def quarters(self, squares: Array, level: int) -> Array:
        """The squares of a level that lie on the grid, within some of the level above."""
        squares = (2 * squares[:, None] + _QUARTERS).reshape(-1, 2)
        column, row = (squares << level).T
        return squares.compress((column < self.grid.columns) & (row < self.grid.rows), axis=0)

    def centres(self, squares: Array, level: int, within: Array | float = 0.5) -> Array:
        return (squares + within) * (self.grid.cell * 2**level) + (self.grid.west, self.grid.south)

    def area(self, squares: Array, level: int) -> float:
        """From one place in each square, at random so that straight lines are fairly counted."""
        places = self.centres(squares, level, np.random.default_rng(0).random(squares.shape))
        return float(self.reaches(places, 0.0).sum() * (self.grid.cell * 2**level) ** 2)
