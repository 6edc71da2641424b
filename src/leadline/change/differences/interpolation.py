"""Interpolating afterwards: from the pairs' differences to every cell, with the errors of that."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from leadline.change.differences.pairs import Pairs
from leadline.core.arrays import Array

_NEAR = 1.5  # cells; further from a pair than this, a cell is in a gap
# A polygon's mean departs from its pair by a second difference across the gaps. Times this, its
# square is the variance of a systematic sample, between a random walk's and white noise's.
_DEPARTURES = 6.0
_SHARING = 20  # pairs along a survey line that share an error


class Differences(NamedTuple):
    """After less before, on some cells.

    Errors that matter to volumes are given as a variance times the area that shares it. Summed
    over cells and multiplied by a cell's area, that is the variance of their volume.

    Attributes:
        rise: for maps. It is filtered, and linear across gaps.
        sigma: of `rise`.
        nearest: for volumes. It is the nearest pair's own difference, so each pair counts for its
            Thiessen polygon, and erosion on one survey line does not cancel deposition on the next.
        variance: of `nearest`, as a measurement.
        spread: `variance`, times the area that shares it.
        gap: the same for the error of taking `nearest` for the cell's own difference.
        east, north: the bed's slopes.
        seen: whether both surveys measured the cell.
    """

    rise: Array
    sigma: Array
    nearest: Array
    variance: Array
    spread: Array
    gap: Array
    east: Array
    north: Array
    seen: Array


def interpolate(pairs: Pairs, xy: Array, seen: Array, cell: float, alike: float) -> Differences:
    """The differences at the centres `xy` of all the cells that are compared.

    `alike` is the area over which a scan's surface errs together, or 0.
    """
    distance, row = pairs.tree.query(xy, workers=-1)
    rise, unknown, area = pairs.smooth[row], np.zeros(len(xy)), np.zeros(len(xy))
    far = distance > _NEAR * cell
    if far.any():
        rise[far], unknown[far], area[far] = _across_gaps(pairs, xy[far], row[far], distance[far])
    noise, shared = pairs.noise[row], pairs.shared[row]
    count = np.bincount(row)[row]
    polygon, departure = count * cell**2, np.bincount(row, rise - pairs.smooth[row])[row] / count
    return Differences(
        rise,
        np.sqrt(pairs.smooth_noise[row] + shared + unknown),
        pairs.difference[row],
        noise + shared,
        noise * polygon + shared * (alike or _SHARING * polygon),
        (_DEPARTURES * departure**2 - pairs.smooth_noise[row]).clip(min=0) * area,
        pairs.slope[row, 0],
        pairs.slope[row, 1],
        seen,
    )


def _across_gaps(pairs: Pairs, xy: Array, nearest: Array, distance: Array) -> Array:
    """(3, m): linear values in triangles of the pairs that border the gaps, their variance, and
    the area that shares it. The variance is Yamamoto's: that of the corners about the value."""
    rim, own = np.unique(nearest), pairs.smooth[nearest]
    estimate = np.array([own, 0 * own, 0 * own])
    origin = pairs.xyz[rim[0], :2]
    if np.linalg.matrix_rank(pairs.xyz[rim, :2] - origin, rtol=1e-6) < 2:
        return estimate
    mesh = Delaunay(pairs.xyz[rim, :2] - origin)
    triangle = mesh.find_simplex(xy - origin)
    inside = triangle >= 0
    corners = rim[mesh.simplices[triangle[inside]]]
    (x, y), values = (
        np.moveaxis(pairs.xyz[corners, :2] - xy[inside, None], -1, 0),
        pairs.smooth[corners],
    )
    weights = np.abs(np.cross(x, y))
    weights /= weights.sum(axis=1, keepdims=True)
    linear, squared = np.vecdot(weights, values), x * x + y * y
    # A sliver along a winding line has far corners, although a pair lies close by.
    share = distance[inside] / np.sqrt(squared.min(axis=1))
    estimate[:, inside] = (
        own[inside] + share * (linear - own[inside]),
        share * np.vecdot(weights, (values - linear[:, None]) ** 2),
        np.pi * np.vecdot(weights, squared),
    )
    return estimate
