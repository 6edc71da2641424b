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


def components(count: int, links: Array) -> Array:
    """For each of so many nodes, a number from 0 shared by those that the (2, n) links join."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def group_quantiles(
    group: Array, size: int, values: Array, weight: Array, shares: tuple[float, ...]
) -> Array:
    """Weighted quantiles, to a thousandth, in each of `size` groups that is not empty."""
    order = np.argsort(
        group * 2**26 + np.rint(values * 1000, dtype=float).clip(-(2**25), 2**25 - 1)
    )
    totals = np.bincount(group, weight, size)
    wanted = np.cumsum(totals) - np.outer(1 - np.array(shares) - 1e-7, totals)
    return values[
        order[
            np.searchsorted(np.cumsum(weight[order], dtype=float), wanted).clip(max=len(order) - 1)
        ]
    ]
