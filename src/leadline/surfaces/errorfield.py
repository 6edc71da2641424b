"""Random fields of unit variance whose correlation length changes from place to place."""

import numpy as np
from scipy.sparse import csr_array

from leadline.core.arrays import Array

_CORNERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


def correlated_normals(xy: Array, length: Array, count: int, seed: int) -> Array:
    """(count, m) standard normal draws, alike at positions closer than their `length`.

    Each position interpolates white noise on the two square lattices, with sides that are powers
    of two, that bracket its length. Only lattice nodes that are used are drawn.
    """
    octave = np.log2(length)
    lower = np.floor(octave)
    names, weights = [], []
    for level, share in ((lower, 1 - (octave - lower)), (lower + 1, octave - lower)):
        position = xy / 2 ** level[:, None]
        corner = np.floor(position)[:, None] + _CORNERS
        weight = (1 - np.abs(position[:, None] - corner)).prod(axis=2)
        weights.append(weight * np.sqrt(share / (weight**2).sum(axis=1))[:, None])
        column, row = np.moveaxis(corner.astype(np.int64) % 2**28, -1, 0)
        names.append((level.astype(np.int64)[:, None] % 128) << 56 | column << 28 | row)
    used, node = np.unique(np.hstack(names).ravel(), return_inverse=True)
    mixing = csr_array(
        (np.hstack(weights).ravel(), node, np.arange(0, len(node) + 1, 8)), (len(xy), len(used))
    )
    return (mixing @ np.random.default_rng(seed).standard_normal((len(used), count))).T
