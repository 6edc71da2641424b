"""Choosing rectangles that follow the points, from how many lie in each cell of a lattice."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.stream import extent_of

WORTH_HALVING = 0.8  # of a tile's ground, margins included


@dataclass(frozen=True)
class Shape:
    """How to cut a survey. Lengths are metres.

    Attributes:
        lattice: tiles' edges lie on multiples of this, counted from x = y = 0.
        side: the longest that a tile may be, without its margin.
        margin: how far beyond its edges a tile has points.
        most: a tile with more points is halved, until it is one step or two margins long.
        reach: the tiles also cover all ground within this distance of a point.
        compact: halve mostly empty tiles, for work whose cost follows their area.
    """

    lattice: float
    side: float
    margin: float
    most: int = 2_000_000
    reach: float = 0.0
    compact: bool = True

    def __post_init__(self) -> None:
        if not (0 < self.lattice <= self.side < math.inf and 0 <= self.reach <= self.margin):
            raise LeadlineError(f"tiles: cannot cut {self}; keep lattice ≤ side, reach ≤ margin.")

    def steps(self, length: float) -> int:
        """How many steps of the lattice cover a length."""
        return math.ceil(length / self.lattice - 1e-9)

    @property
    def longest(self) -> int:
        """The most steps in a tile's side."""
        return math.floor(self.side / self.lattice + 1e-9)


def rectangles(cells: Array, counts: Array, shape: Shape) -> Iterator[tuple[Array, Array, int]]:
    """Each tile's first cell, the cell past its last, and its number of points.

    `cells` is (n, 2), and may name a cell more than once.
    """
    pending = [_with_surroundings(cells, counts, shape.steps(shape.reach))] if len(cells) else []
    tighten = False  # a survey that fits one tile stays whole
    while pending:
        cells, counts = pending.pop()
        low, high = _box(cells)
        axis = int(np.argmax(high - low))
        along, length = cells[:, axis] - low[axis], int(high[axis] - low[axis])
        if length > shape.longest:
            tiles = -(-length // shape.longest)
            cut = length * (tiles // 2) // tiles
        elif counts.sum() > shape.most and length > max(1, shape.steps(2 * shape.margin)):
            below = np.bincount(along, counts).cumsum()[:-1]
            cut = 1 + int(np.abs(below - counts.sum() / 2).argmin())
        elif tighten and length > 1 and _saves_ground(cells, along < length // 2, shape):
            cut = length // 2
        else:
            yield low, high, int(counts.sum())
            continue
        pending += [(cells[half], counts[half]) for half in (along >= cut, along < cut)]
        tighten = shape.compact


def _box(cells: Array) -> Array:
    return extent_of(cells) + np.array([[0], [1]])


def _saves_ground(cells: Array, half: Array, shape: Shape) -> bool:
    """Whether two halves need much less ground than the whole, as those of a diagonal line do."""
    whole, *halves = (
        np.prod(np.diff(_box(each), axis=0) * shape.lattice + 2 * shape.margin)
        for each in (cells, cells[half], cells[~half])
    )
    return bool(sum(halves) < WORTH_HALVING * whole)


def _with_surroundings(cells: Array, counts: Array, steps: int) -> tuple[Array, Array]:
    """Each cell once, and as empty cells those within some steps of one."""
    keys = cells[:, 0] + 1j * cells[:, 1]
    for direction in (0, 1, 1j) if steps else (0,):
        shifts = np.arange(-steps, steps + 1) if direction else np.zeros(1)
        keys, place = np.unique((keys[:, None] + direction * shifts).ravel(), return_inverse=True)
        counts = np.bincount(place, (counts[:, None] * (shifts == 0)).ravel())
    return np.column_stack([keys.real, keys.imag]).astype(np.int64), counts
