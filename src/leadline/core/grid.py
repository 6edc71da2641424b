"""Regular grids of square cells."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array, chunks

ASIDE = 0.00025  # so that no position in whole millimetres lies on a cell's edge


@dataclass(frozen=True)
class Grid:
    """Square cells in metres. Arrays on it are indexed [row, column], with row 0 in the south.

    `west` and `south` are outer edges; a cell's value belongs to its centre.
    """

    west: float
    south: float
    cell: float
    rows: int
    columns: int

    @classmethod
    def covering(cls, xy: Array, cell: float, margin: float = 0.0) -> Grid:
        """The smallest grid that holds every point, with `margin` metres to spare on each side."""
        x, y = xy[:, 0], xy[:, 1]
        west, south = float(x.min() - margin), float(y.min() - margin)
        rows, columns = (y.max() + margin - south) / cell, (x.max() + margin - west) / cell
        return cls(west, south, cell, int(rows) + 1, int(columns) + 1)

    @classmethod
    def anchored(cls, xy: Array, cell: float, margin: float = 0.0, period: int = 1) -> Grid:
        """Like `covering`, but starting a whole number of `period` cells from x = y = 0.

        Any two parts of a survey then have the same cells where they overlap.
        """
        step = cell * period
        west, south = (
            float(np.floor((xy[:, axis].min() - margin + ASIDE) / step) * step - ASIDE)
            for axis in (0, 1)
        )
        rows, columns = (xy[:, 1].max() + margin - south), (xy[:, 0].max() + margin - west)
        return cls(west, south, cell, int(rows / cell) + 1, int(columns / cell) + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def x(self) -> Array:
        """The centre of each column."""
        return self.west + (np.arange(self.columns) + 0.5) * self.cell

    @property
    def y(self) -> Array:
        """The centre of each row."""
        return self.south + (np.arange(self.rows) + 0.5) * self.cell

    @property
    def corners(self) -> Array:
        """The centres of the first cell and the last."""
        return np.array([self.x[[0, -1]], self.y[[0, -1]]]).T

    def centres(self) -> Array:
        """(size, 2) cell centres, in the order of a flattened array."""
        return np.stack(np.meshgrid(self.x, self.y), axis=-1).reshape(-1, 2)

    def index(self, xy: Array) -> Array:
        """The flat index of each point's cell. A point outside goes to the nearest cell."""
        index = np.empty(len(xy), dtype=np.intp)
        for part in chunks(len(xy)):
            x, y = xy[part, :2].T
            column = ((x - self.west) / self.cell).astype(np.intp).clip(0, self.columns - 1)
            row = ((y - self.south) / self.cell).astype(np.intp).clip(0, self.rows - 1)
            index[part] = row * self.columns + column
        return index

    def sample(self, values: Array, xy: Array) -> Array:
        """Interpolate `values` bilinearly at points, holding the edge value outside."""
        from scipy.ndimage import map_coordinates

        sampled, corner = np.empty(len(xy)), np.array([[self.south], [self.west]])
        for part in chunks(len(xy)):
            places = (xy[part, 1::-1].T - corner) / self.cell - 0.5
            map_coordinates(values, places, sampled[part], order=1, mode="nearest")
        return sampled
