"""Polygons in plan, as (k, 2) corners in order."""

import numpy as np
from scipy.spatial import ConvexHull

from leadline.core.arrays import Array


def convex_outline(xy: Array) -> Array:
    """Three points or fewer are their own outline."""
    if len(xy) < 4 or (xy == xy[0]).all():
        return xy[:3]
    return xy[ConvexHull(xy - xy[0], qhull_options="QJ").vertices]


def inside_convex(outline: Array, xy: Array) -> Array:
    """Whether each position is strictly inside a convex polygon, however many corners it has."""
    corners = np.roll(outline, -outline[:, 1].argmin(), axis=0)
    top, (x, y) = corners[:, 1].argmax(), xy.T
    sides = corners[: top + 1], np.r_[corners[top:], corners[:1]][::-1]
    one, other = (np.interp(y, side[:, 1], side[:, 0]) for side in sides)
    return ((x - one) * (x - other) < 0) & (y > corners[0, 1]) & (y < corners[top, 1])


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
