"""The scale of a survey. The classification's lengths are metres times this power of two.

It is 1 for the soundings of a tripod or a shallow multibeam, more for sparser ones, and less for a
model in a laboratory.
"""

import numpy as np
from scipy.spatial import KDTree

from leadline.clouds.layers import COLUMN
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.stream import Stream, extent_of

FINEST_SPACING = 0.12  # metres, at a scale of 1; at twice this the scale is 2
MODEL_SIDE, MODEL_NOISE = 4.0, 0.005  # metres; a survey smaller and quieter than both is a model
_CELLS = 400_000  # that the ground's grid may have, however few the soundings
_SAMPLE, _NEIGHBOURS = 8_000, 24


def local_scale(xyz: Array) -> float:
    """Of soundings that fill much of their bounding box, from where they are densest."""
    sides = np.ptp(extent_of(xyz)[:, :2], axis=0)
    spread = max(np.sqrt(sides.prod() / len(xyz)), sides.max() / len(xyz), 1e-4)
    grid = Grid.covering(extent_of(xyz), 5 * spread)
    counts = np.sort(np.bincount(grid.index(xyz)))
    dense = counts[np.searchsorted(counts.cumsum(), 0.9 * len(xyz))]
    least = 1.0
    if sides.max() < MODEL_SIDE:
        least = min(1, max(sides.max() / MODEL_SIDE, _noise(xyz) / MODEL_NOISE, 2**-6))
    affordable = np.sqrt(sides.prod() / max(4 * len(xyz), _CELLS)) / COLUMN
    return _power_of_two(max(grid.cell / np.sqrt(dense) / FINEST_SPACING, least, affordable))


def survey_scale(points: Stream) -> float:
    """Of a survey of any shape and size, and at least 1. Its densest parts decide."""
    sample = points.sample(_SAMPLE).xyz[:, :2]
    if len(sample) <= _NEIGHBOURS:
        return 1.0
    radius = np.quantile(KDTree(sample).query(sample[::4], [_NEIGHBOURS + 1])[0], 0.1)
    spacing = radius * np.sqrt(np.pi / _NEIGHBOURS * len(sample) / len(points))
    return _power_of_two(max(spacing / FINEST_SPACING, 1))


def _noise(xyz: Array) -> float:
    """How far soundings' heights differ from those of their nearest neighbours in plan."""
    nearest = KDTree(xyz[:, :2], balanced_tree=False).query(xyz[:, :2], [min(2, len(xyz))])[1]
    return float(np.quantile(np.abs(xyz[:, 2] - xyz[nearest[:, 0], 2]), 0.25) / 0.45)


def _power_of_two(value: float) -> float:
    return float(2 ** np.floor(np.log2(value)))
