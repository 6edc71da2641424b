"""Finding what lies near many places at once, without the cost of importing a k-d tree."""

from collections.abc import Iterator

import numpy as np

from leadline.core.arrays import Array, groups, roots
from leadline.core.grid import Grid

SMALLEST_CELL = 0.5  # metres
MOST_CELLS_ACROSS = 2000


def soundings_near(xyz: Array, centres: Array, reaches: Array) -> Iterator[Array]:
    """For each centre, the indices of the points within its reach in both x and y."""
    if not len(centres):
        return
    corners = np.concatenate([centres - reaches[:, None], centres + reaches[:, None]])
    cell = max(SMALLEST_CELL, float(np.ptp(corners, axis=0).max()) / MOST_CELLS_ACROSS)
    grid = Grid.covering(corners, cell, margin=1.5 * cell)  # The rim takes all that lies beyond.
    rows, columns = (part.reshape(2, -1).T for part in np.divmod(grid.index(corners), grid.columns))
    wanted = np.zeros(grid.shape, bool)
    for (south, north), (west, east) in zip(rows, columns, strict=True):
        wanted[south : north + 1, west : east + 1] = True

    cells = grid.index(xyz)
    points = np.flatnonzero(wanted.ravel()[cells])
    points = points[np.argsort(cells[points])]
    cells, x, y = cells[points], xyz[points, 0], xyz[points, 1]
    for centre, reach, (south, north), (west, east) in zip(
        centres, reaches, rows, columns, strict=True
    ):
        starts = np.arange(south, north + 1) * grid.columns
        near = _ranges(*np.searchsorted(cells, [starts + west, starts + east + 1]))[1]
        yield points[
            near[(abs(x[near] - centre[0]) <= reach) & (abs(y[near] - centre[1]) <= reach)]
        ]


def pairs_within(first: Array, second: Array, reach: Array | float) -> Array:
    """(n, 2) indices of each place in `first` and each in `second` that is within its reach."""
    if not len(first) or not len(second):
        return np.empty((0, 2), int)
    reach = np.broadcast_to(reach, len(first))
    strip = max(float(reach.mean()), reach.max() / MOST_CELLS_ACROSS)
    keys = np.floor(second[:, 0] / strip) + 1j * second[:, 1]  # these sort by strip, then by y
    order = np.argsort(keys)
    west, east = (np.floor((first[:, 0] + side * reach) / strip) for side in (-1, 1))
    place, steps = _ranges(np.zeros(len(first), int), (east - west).astype(int) + 1)
    middle, half = west[place] + steps + 1j * first[place, 1], 1j * reach[place]
    query, found = _ranges(
        np.searchsorted(keys[order], middle - half),
        np.searchsorted(keys[order], middle + half, side="right"),
    )
    i, j = place[query], order[found]
    return np.column_stack([i, j])[np.hypot(*(first[i] - second[j]).T) <= reach[i]]


def linked_groups(count: int, links: Array) -> list[Array]:
    """The numbers below `count`, in groups that (n, 2) `links` join, by their first numbers."""
    return groups(roots(count, links.T))


def close_boxes(boxes: Array, gap: float) -> Array:
    """(m, 2) indices of those (n, 2, 2) low and high corners that are at most `gap` apart."""
    low, high = boxes[:, 0], boxes[:, 1]
    pairs = pairs_within((low + high) / 2, (low + high) / 2, np.hypot(*(high - low + gap).T))
    i, j = pairs.T
    return pairs[(np.maximum(low[i] - high[j], low[j] - high[i]) <= gap).all(axis=1) & (i != j)]


def _ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """For every number from each start up to its end: which range it is in, and the number."""
    counts = ends - starts
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (ends - counts.cumsum())[which]
