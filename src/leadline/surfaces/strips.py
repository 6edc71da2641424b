"""A quicker way to the nearest neighbours where points are evenly spread.

Points are sorted along strips that run from west to east. A place's candidates are then one
stretch of rows in each of two strips, so many places can be searched with a few array operations.
Wherever a point outside those stretches could be nearer, a k-d tree gives the answer instead.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import cKDTree

from leadline.core.arrays import Array
from leadline.surfaces.neighbours import nearest

_FEWEST = 5_000  # points; with fewer, sorting them gains nothing
_WIDTH = 2.3  # of a strip, in typical distances to the furthest neighbour
_STRETCH = 3.0  # points in a stretch, for each neighbour
_WORTHWHILE = 0.4  # the share of places that strips must settle
_PLACE_BITS = 255  # a distance's last bits give way to its candidate's number, so one sort does


class Strips:
    """Finds up to `count` (at most 42) of a tree's points, with distances to five digits."""

    def __init__(self, tree: cKDTree, count: int) -> None:
        self._tree, self._useful = tree, False
        self._length = int(_STRETCH * count)
        if tree.n < _FEWEST:
            return
        some = tree.data[:: tree.n // 256]
        self._width = _WIDTH * float(np.median(nearest(tree, some, count)[0][:, -1]))
        self._span = 2 * (tree.maxes[0] - tree.mins[0] + self._width)
        x, y = (tree.data - tree.mins).T
        keys = np.floor(y / self._width) * self._span + x
        self._rows = np.argsort(keys)
        self._keys = keys[self._rows]
        self._stretches = [sliding_window_view(v[self._rows], self._length) for v in (x, y)]
        self._useful = self._search(some, count)[2].mean() > _WORTHWHILE

    def nearest(self, points: Array, count: int) -> tuple[Array, Array]:
        """(count, m) distances and rows, nearest first."""
        if not self._useful:
            distance, rows = nearest(self._tree, points, count)
            return distance.T.astype(np.float32, order="C"), np.ascontiguousarray(rows.T)
        distance, rows, settled = self._search(points, count)
        left = np.flatnonzero(~settled)
        found = nearest(self._tree, points[left], count)
        distance[:, left], rows[:, left] = found[0].T, found[1].T
        return distance, rows

    def _search(self, points: Array, count: int) -> tuple[Array, Array, Array]:
        """The nearest candidates, and whether they are surely the nearest of all."""
        x, y = (points[:, :2] - self._tree.mins).T
        keys, length = self._keys, self._length
        lower = np.floor(y / self._width - 0.5)
        wanted = (lower + np.array([[0], [1]])) * self._span + x
        first = (np.searchsorted(keys, wanted) - length // 2).clip(1, len(keys) - length - 1)
        clear = np.minimum(wanted - keys[first - 1], keys[first + length] - wanted).min(axis=0)
        clear = np.minimum(clear, self._width - np.abs(y - (lower + 1) * self._width))
        # Stretches that overlap would give a point twice.
        clear[first[1] - first[0] < length] = 0

        first = first.T.copy()
        east, north = (
            (stretches[first].reshape(len(x), 2 * length) - v[:, None]).astype(np.float32)
            for stretches, v in zip(self._stretches, (x, y), strict=True)
        )
        squared = np.square(east, out=east)
        squared += np.square(north, out=north)
        packed = squared.view(np.int32)
        packed &= ~_PLACE_BITS
        packed |= np.arange(2 * length, dtype=np.int32)
        packed.sort(axis=1)
        packed = packed[:, :count].T.copy()
        place = packed & _PLACE_BITS
        at = np.where(place < length, first[:, 0], first[:, 1] - length) + place
        distance = np.sqrt(packed.view(np.float32))
        return distance, self._rows.take(at), distance[-1] < clear
