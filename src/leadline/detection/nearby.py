"""Finding what lies near many places at once."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from leadline.core.arrays import Array, components, groups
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
    points = np.flatnonzero(wanted.ravel()[grid.index(xyz)])
    tree = KDTree(xyz[points, :2], leafsize=512, balanced_tree=False, compact_nodes=False)
    for centre, reach in zip(centres, reaches, strict=True):
        yield points[tree.query_ball_point(centre, reach, p=np.inf, return_sorted=False)]


def pairs_within(first: Array, second: Array, reach: Array | float) -> Array:
    """(n, 2) indices of each place in `first` and each in `second` that is within its reach."""
    if not len(first) or not len(second):
        return np.empty((0, 2), int)
    found = KDTree(second).query_ball_point(first, reach)
    own = np.repeat(np.arange(len(first)), [len(near) for near in found])
    return np.column_stack([own, np.concatenate(found).astype(int)])


def linked_groups(count: int, links: Array) -> list[Array]:
    """The numbers below `count`, in groups that (n, 2) `links` join, by their first numbers."""
    return groups(components(count, links.T))


def close_boxes(boxes: Array, gap: float) -> Array:
    """(m, 2) indices of those (n, 2, 2) low and high corners that are at most `gap` apart."""
    low, high = boxes[:, 0], boxes[:, 1]
    pairs = pairs_within((low + high) / 2, (low + high) / 2, np.hypot(*(high - low + gap).T))
    i, j = pairs.T
    return pairs[(np.maximum(low[i] - high[j], low[j] - high[i]) <= gap).all(axis=1) & (i != j)]
