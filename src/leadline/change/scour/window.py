"""A small dense grid of the bed, round one place in a survey of any size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from leadline.change.piles import Pile, distance_to_piles
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.polygons import convex_outline, signed_distance


@dataclass(frozen=True, eq=False)
class Window:
    """Arrays on a grid.

    Attributes:
        seen: cells that were measured.
        inside: cells that seen ones surround; shadows are among them, but piles are not.
        z: the bed's height, which is 0 outside.
        clearance: the distance from the nearest pile.
    """

    grid: Grid
    seen: Array
    inside: Array
    z: Array
    clearance: Array

    @classmethod
    def over(cls, bed: FittedBed, grid: Grid, piles: list[Pile]) -> "Window":
        xy = grid.centres()
        clearance = distance_to_piles(piles_on(grid, piles), xy)
        seen = bed.measured(xy) & (clearance > 0)
        inside = seen.copy()
        if 3 < seen.sum() < grid.size:
            hull = convex_outline(xy[seen])
            inside[~seen] = (signed_distance(hull, xy[~seen]) < 0) & (clearance[~seen] > 0)
        z = np.zeros(grid.size)
        z[inside] = bed.predict(xy[inside])[0]
        return cls(grid, *(values.reshape(grid.shape) for values in (seen, inside, z, clearance)))

    @cached_property
    def xy(self) -> Array:
        return self.grid.centres().reshape(*self.grid.shape, 2)

    def points(self, where: Array) -> Array:
        return np.c_[self.xy[where], self.z[where]]

    def at_edge(self, cells: Array) -> Array:
        """Those of some cells that adjoin the survey's edge, or the window's."""
        outside = ~self.inside & (self.clearance > 0)
        return cells & ndimage.binary_dilation(outside, border_value=1)

    def distance_from(self, place: Array) -> Array:
        return np.linalg.norm(self.xy - place, axis=-1)


def piles_on(grid: Grid, piles: list[Pile]) -> list[Pile]:
    """Those that reach the grid's circumscribed circle."""
    middle = np.array([grid.x.mean(), grid.y.mean()])
    radius = grid.cell * np.hypot(*grid.shape) / 2
    return [pile for pile in piles if np.hypot(*(pile.centre - middle)) < radius + pile.reach]


def on_grid(grid: Grid, xy: Array) -> Array:
    """Whether each position lies within a grid's outer edges."""
    x, y = (xy[:, 0] - grid.west) / grid.cell, (xy[:, 1] - grid.south) / grid.cell
    return (x >= 0) & (x <= grid.columns) & (y >= 0) & (y <= grid.rows)


def grid_across(low: Array, high: Array, cells: int) -> Grid:
    """A grid over a box, with so many cells along its longer side."""
    cell = float((high - low).max() / cells)
    columns, rows = np.ceil((high - low) / cell - 1e-6).clip(min=2).astype(int).tolist()
    return Grid(float(low[0]), float(low[1]), cell, rows, columns)


def blur(values: Array, where: Array, cells: float) -> Array:
    """A Gaussian mean over the chosen cells, which also reaches a little way past them."""
    weight = ndimage.gaussian_filter(where.astype(float), cells)
    return ndimage.gaussian_filter(np.where(where, values, 0), cells) / (weight + 1e-12)


def cells_from(where: Array) -> Array:
    """The distance, in cells, to the nearest chosen one."""
    return ndimage.distance_transform_edt(~where) if where.any() else np.full(where.shape, np.inf)
