"""Interpolating afterwards: from the pairs' differences to every cell, with the errors of that."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from leadline.change.differences.pairs import Pairs, cell_keys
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
    own = np.array([pairs.smooth[row], np.abs(pairs.smooth[row]), np.zeros(len(xy))])
    linear, far = own.copy(), distance > _NEAR * cell
    linear[:, far] = _across_gaps(pairs, xy[far], row[far], distance[far], own[:, far])
    noise, shared, polygon = pairs.noise[row], pairs.shared[row], np.bincount(row)[row] * cell**2
    return Differences(
        linear[0],
        np.sqrt(pairs.smooth_noise[row] + shared + linear[2]),
        pairs.difference[row],
        noise + shared,
        noise * polygon + shared * (alike or _SHARING * polygon),
        _sampling_error(pairs, row, linear[:2] - own[:2]) * cell**2,
        pairs.slope[row, 0],
        pairs.slope[row, 1],
        seen,
    )


def _across_gaps(pairs: Pairs, xy: Array, nearest: Array, distance: Array, own: Array) -> Array:
    """(3, m): the difference and its size, linear in triangles of the pairs that border the gaps,
    and Yamamoto's variance of the former. Outside the triangles they are the `own` ones given."""
    rim = np.unique(nearest)
    origin = pairs.xyz[0, :2]
    places = pairs.xyz[rim, :2] - origin
    if len(rim) < 3 or np.linalg.matrix_rank(places - places[0], rtol=1e-6) < 2:
        return own
    mesh = Delaunay(places)
    triangle = mesh.find_simplex(xy - origin)
    inside = triangle >= 0
    corners = mesh.simplices[triangle[inside]]
    x, y = np.moveaxis(places[corners] - (xy[inside, None] - origin), -1, 0)
    weights, values = np.abs(np.cross(x, y)), pairs.smooth[rim[corners]]
    weights /= weights.sum(axis=1, keepdims=True)
    mean = np.vecdot(weights, values)
    linear = np.vecdot(weights, [values, np.abs(values), (values - mean[:, None]) ** 2])
    # A sliver along a curved line has far corners, although a pair lies close by.
    own[:, inside] += distance[inside] / np.hypot(x, y).min(axis=1) * (linear - own[:, inside])
    return own


def _sampling_error(pairs: Pairs, row: Array, departures: Array) -> Array:
    """Each cell's share of the variance of a sum of cells, from how survey lines differ.

    The (2, n) departures, of the net and the gross change, are summed along each stretch of line.
    """
    stretch = np.unique(cell_keys(pairs.xyz, 1.3 * pairs.spacing), return_inverse=True)[1][row]
    squares = np.mean([np.bincount(stretch, each) ** 2 for each in departures], axis=0)
    return _DEPARTURES * squares[stretch] / np.bincount(stretch)[stretch]
