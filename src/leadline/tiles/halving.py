"""Overlapping tiles, so that work follows where the points are and not their bounding box."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Tile:
    """The rows of the points in or near a rectangle, and which of those are in it.

    Every point is in the core of exactly one tile.
    """

    rows: Array
    core: Array


def split(xy: Array, side: float, margin: float) -> Iterator[Tile]:
    """Halve the points' extent until no core is longer than `side`."""
    pending = [Tile(np.arange(len(xy)), np.ones(len(xy), dtype=bool))] if len(xy) else []
    while pending:
        tile = pending.pop()
        whole = len(tile.rows) == len(xy) and tile.core.all()
        inner = [xy[:, axis] if whole else xy[tile.rows[tile.core], axis] for axis in (0, 1)]
        low, high = np.array([(values.min(), values.max()) for values in inner]).T
        if not whole:
            near = xy[tile.rows, :2]
            kept = ((near >= low - margin) & (near <= high + margin)).all(axis=1)
            tile = Tile(tile.rows[kept], tile.core[kept])
        axis = int(np.argmax(high - low))
        if high[axis] - low[axis] <= side:
            yield tile
            continue
        along, middle = xy[tile.rows, axis], (low[axis] + high[axis]) / 2
        for inside, kept in (
            (along >= middle, along >= middle - margin),
            (along < middle, along < middle + margin),
        ):
            pending.append(Tile(tile.rows[kept], (tile.core & inside)[kept]))
