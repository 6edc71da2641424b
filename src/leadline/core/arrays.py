"""Names for array types in annotations."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Rng: TypeAlias = np.random.Generator


def chunks(count: int, size: int = 16_384) -> Iterator[slice]:
    """Slices to work on one at a time, so that the working arrays stay in the cache."""
    return (slice(first, first + size) for first in range(0, count, size))


def groups(piece: Array) -> list[Array]:
    """The rows of each number in `piece` but -1."""
    rows = np.flatnonzero(piece >= 0)
    rows = rows[np.argsort(piece[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(piece[rows])) + 1) if len(rows) else []


def roots(count: int, links: Array) -> Array:
    """The least node that each can reach by the (2, n) links.

    SciPy does this too, but importing it takes longer than examining a million points.
    """
    root = np.arange(count)
    while (links := links[:, links[0] != links[1]]).size:
        np.minimum.at(root, links.max(axis=0), links.min(axis=0))
        while (root != (above := root[root])).any():
            root = above
        links = root[links]
    return root
