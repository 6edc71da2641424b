"""Nearest neighbours in plan, and work on them in batches that fit the processor's cache."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from leadline.core.arrays import Array
from leadline.core.threads import in_threads

_BATCH = 4096


def plan_tree(points: Array) -> cKDTree:
    return cKDTree(points[:, :2], leafsize=24, balanced_tree=False, compact_nodes=False)


def nearest(tree: cKDTree, points: Array, count: int) -> tuple[Array, Array]:
    """(m, count) distances and rows, nearest first; fewer columns if the tree is small."""
    count = min(count, tree.n)
    distance, rows = tree.query(points[:, :2], count)
    return distance.reshape(len(points), count), rows.reshape(len(points), count)


def in_batches(work: Callable[[Array], Array], rows: Array) -> Array:
    """Apply `work` to fixed batches of rows, on several cores, and join the results."""
    if len(rows) <= _BATCH:
        return work(rows)
    batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
    return np.concatenate(list(in_threads(work, batches)))
