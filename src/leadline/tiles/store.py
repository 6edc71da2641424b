"""Points grouped by lattice cell, in memory or in a file, so that a tile's can be fetched alone."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import needing_room
from leadline.core.threads import ahead
from leadline.tiles.tile import Tile, cells_of, within


@dataclass(frozen=True, eq=False)
class Runs:
    """Stretches of the stored points that each lie in one cell, sorted by the cell's column."""

    cells: Array
    starts: Array
    counts: Array

    def inside(self, first: Array, past: Array) -> Array:
        """(m, 2): the start and end of each stretch in a rectangle of cells; neighbours join."""
        begin, end = np.searchsorted(self.cells[:, 0], (first[0], past[0]))
        north = self.cells[begin:end, 1]
        chosen = begin + np.flatnonzero((north >= first[1]) & (north < past[1]))
        edges = np.concatenate([self.starts[chosen], self.starts[chosen] + self.counts[chosen]])
        edges, times = np.unique(edges, return_counts=True)
        return edges[times == 1].reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Held:
    """Points in memory. `order` groups them by cell."""

    xyz: Array
    rows: Array
    order: Array

    def fetch(self, stretches: Array) -> tuple[Array, Array]:
        at = np.concatenate([self.order[:0], *(self.order[a:b] for a, b in stretches)])
        at.sort()
        return self.xyz.take(at, axis=0), self.rows.take(at)


@dataclass(frozen=True)
class Spooled:
    """Points in two files, of positions and of row numbers."""

    xyz: Path
    rows: Path

    def fetch(self, stretches: Array) -> tuple[Array, Array]:
        xyz = _read(self.xyz, stretches * 24).view(np.float64).reshape(-1, 3)
        return xyz, _read(self.rows, stretches * 8).view(np.int64)


@dataclass(frozen=True, eq=False)
class TileLoader:
    """Where one tile's points are. For a spooled survey it is small enough to send to a worker."""

    store: Held | Spooled
    stretches: Array
    low: Array
    high: Array
    margin: float

    def __call__(self) -> Tile:
        xyz, rows = self.store.fetch(self.stretches)
        near = np.flatnonzero(within(xyz, self.low - self.margin, self.high + self.margin))
        if isinstance(self.store, Spooled):
            near = near[np.argsort(rows[near], kind="stable")]
        xyz, rows = xyz.take(near, axis=0), rows.take(near)
        return Tile(xyz, rows, within(xyz, self.low, self.high), self.low, self.high)


def hold(xyz: Array, rows: Array, lattice: float) -> tuple[Held, Runs]:
    orders: list[Array] = []
    runs = _index([(xyz, rows)], lattice, lambda _, __, order: orders.append(order))
    return Held(xyz, rows, orders[0]), runs


def spool(chunks: Iterable[tuple[Array, Array]], lattice: float, store: Spooled) -> Runs:
    """Write (positions, row numbers) chunks to a store's files."""
    with (
        needing_room(store.xyz.parent),
        store.xyz.open("wb") as positions,
        store.rows.open("wb") as numbers,
    ):

        def write(xyz: Array, rows: Array, order: Array) -> None:
            positions.write(xyz.take(order, axis=0).ravel().data)
            numbers.write(rows.take(order).data)

        return _index(chunks, lattice, write)


def _read(path: Path, stretches: Array) -> Array:
    """The bytes between each start and end."""
    found = np.empty(np.diff(stretches).sum(), np.uint8)
    room = found.data
    with path.open("rb") as file:
        for start, end in stretches.tolist():
            file.seek(start)
            if file.readinto(room[: end - start]) != end - start:
                raise OSError(0, "is shorter than when it was written", str(path))
            room = room[end - start :]
    return found


def _index(
    chunks: Iterable[tuple[Array, Array]],
    lattice: float,
    keep: Callable[[Array, Array, Array], None],
) -> Runs:
    """Group each chunk by cell, and hand it to `keep` with the order that does so."""

    def ordered() -> Iterator[tuple[Array, ...]]:
        for xyz, rows in ahead(chunks):
            east, north = (cells_of(xyz[:, axis], lattice) for axis in (0, 1))
            # Sixteen bits sort in linear time. Cells that they confuse only make more runs.
            order = np.lexsort((north.astype(np.uint16), east.astype(np.uint16)))
            yield xyz, rows, east, north, order

    def runs() -> Iterator[Array]:
        yield np.empty((0, 3), np.int64)
        for xyz, rows, east, north, order in ahead(ordered()):
            keep(xyz, rows, order)
            east, north = east.take(order), north.take(order)
            new = np.ones(len(order), bool)
            new[1:] = (east[1:] != east[:-1]) | (north[1:] != north[:-1])
            first = np.flatnonzero(new)
            yield np.column_stack([east[first], north[first], np.diff(first, append=len(order))])

    table = np.concatenate(list(runs()))
    counts, order = table[:, 2], np.argsort(table[:, 0], kind="stable")
    return Runs(
        np.asfortranarray(table[order, :2]), (counts.cumsum() - counts)[order], counts[order]
    )
