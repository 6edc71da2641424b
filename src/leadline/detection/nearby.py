"""Finding the soundings round many targets at once."""

from collections.abc import Iterator

import numpy as np

from leadline.core.arrays import Array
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
        spans = np.searchsorted(cells, [starts + west, starts + east + 1])
        near = np.concatenate([np.arange(*span) for span in spans.T])
        yield points[
            near[(abs(x[near] - centre[0]) <= reach) & (abs(y[near] - centre[1]) <= reach)]
        ]
