"""Polygons in plan, as (k, 2) corners in order."""

import numpy as np
from scipy.spatial import ConvexHull

from leadline.core.arrays import Array


def convex_outline(xy: Array) -> Array:
    return xy[ConvexHull(xy - xy[0], qhull_options="QJ").vertices]


def signed_distance(polygon: Array, xy: Array) -> Array:
    """From the edge; negative inside. A polygon of one corner is a point."""
    places, corners = xy[:, 0] + 1j * xy[:, 1], polygon[:, 0] + 1j * polygon[:, 1]
    nearest, inside = np.full(len(xy), np.inf), np.zeros(len(xy), bool)
    for start, end in zip(corners, np.roll(corners, 1), strict=True):
        offset, side = places - start, end - start
        along = (offset / side).real.clip(0, 1) if side else 0
        nearest = np.minimum(nearest, np.abs(offset - along * side))
        level_with = (offset.imag < 0) != (offset.imag < side.imag)
        inside ^= level_with & (side.imag * (offset * side.conjugate()).imag > 0)
    return np.where(inside, -nearest, nearest)
