"""Nearest neighbours in plan, and work on them in batches that fit the processor's cache."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.spatial import cKDTree

from leadline.core.arrays import Array

_BATCH = 4096
_MAX_THREADS = 4  # beyond this they wait for the interpreter's lock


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
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        return np.concatenate(list(pool.map(work, batches)))
