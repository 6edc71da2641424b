"""Values on some cells of a grid that may be far larger than memory, kept by square block."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array, groups
from leadline.core.grid import Grid
from leadline.core.stream import Part
from leadline.io.spill import Spill

BLOCK = 256  # cells along a block's side
MAX_GRID_CELLS = 250_000_000_000  # empty ones included; a GeoTIFF's index is then 46 MB
HELD_CELLS = 3_000_000  # more are kept on disk, if there is a folder for them

Block = tuple[Array, Array]
"""The flat indices of some cells of one block, and their (bands, cells) values."""


class Blocks:
    """Takes cells in any order, and then gives them a block at a time, from the north-west.

    Args:
        scratch: a folder, which need not exist, on the disk where a nameless file may be kept.
    """

    def __init__(self, grid: Grid, scratch: Path | None = None) -> None:
        self.grid, self.count, self._scratch = grid, 0, scratch
        self._parts: list[Part] | Spill = []
        self._numbers: dict[int, list[int]] = {}

    def add(self, index: Array, values: Array) -> None:
        """Keep (bands, n) values at n flat indices, none of which was given before."""
        self.count += len(index)
        if self._scratch and self.count > HELD_CELLS and isinstance(self._parts, list):
            self._parts = Spill(self._scratch, self._parts)
        row, column = np.divmod(index, self.grid.columns)
        key = (self.grid.rows - 1 - row) // BLOCK * self.grid.columns + column // BLOCK
        for rows in groups(key):
            self._numbers.setdefault(int(key[rows[0]]), []).append(len(self._parts))
            self._parts.append((index[rows], {"values": values.take(rows, axis=1)}))

    @property
    def filled(self) -> list[int]:
        """The key of each block that holds any cell."""
        return sorted(self._numbers)

    def __getitem__(self, key: int) -> Block:
        """One block's cells, in ascending order."""
        parts = [self._parts[number] for number in self._numbers[key]]
        index = np.concatenate([index for index, _ in parts])
        order = np.argsort(index, kind="stable")
        return index[order], np.hstack([part["values"] for _, part in parts]).take(order, axis=1)

    def __iter__(self) -> Iterator[Block]:
        return (self[key] for key in self.filled)
