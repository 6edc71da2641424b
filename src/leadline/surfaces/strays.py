"""Strays: a few points that lie several survey widths from the rest, such as lost fixes."""

import numpy as np

from leadline.core.arrays import Array

_MOST_STRAYS = 20  # more than this, far away, is a second site


def without_strays(xyz: Array) -> Array:
    spare = min(_MOST_STRAYS, len(xyz) // 10)
    x, y = xyz[:, 0], xyz[:, 1]
    (west, east), (south, north) = (np.sort(v)[[spare, -1 - spare]] for v in (x, y))
    margin = 3 * np.hypot(east - west, north - south) or np.inf
    stray = (x < west - margin) | (x > east + margin) | (y < south - margin) | (y > north + margin)
    return xyz[~stray] if stray.any() else xyz


def outermost(xyz: Array) -> Array:
    """Enough of the points, from each side, to decide the strays and the bounds of the rest."""
    count = 10 * _MOST_STRAYS
    if len(xyz) <= 2 * count:
        return xyz
    ends = [
        np.argpartition(way * xyz[:, axis], count)[:count] for axis in (0, 1) for way in (1, -1)
    ]
    return xyz[np.unique(ends)]
