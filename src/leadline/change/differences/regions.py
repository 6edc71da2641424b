"""Telling regions of real change from error, at every scale.

A twentieth of the cells of an unchanged bed pass their own level of detection, and the feathered
edge of real change does not. So whole regions are tested, and each is then followed out to where
the change dies away.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from leadline.change.differences.overlap import Overlap
from leadline.core.arrays import Array
from leadline.surfaces.cells import Cells
from leadline.surfaces.planes import robust_sigma

_FEWEST_BLOCKS = 16
_FALSE_ALARMS = 1e-4  # for each scale
_EXTENT_SIGMAS = 2.0
_FADED = 0.15  # sigmas: a ring of cells whose mean change is less than this ends a region
_SMOOTHED_BLOCKS = 5  # smoothing averages errors as a mean of this many blocks would
_MOST_CORRELATED = 0.5  # of single soundings' scatter; anything larger is taken for change
_FREEDOM = 20  # of Student's t for single cells: errors on rock have long tails


@dataclass(frozen=True, eq=False)
class _Scale:
    """Smoothed block means of the difference, over the cells not yet known to have changed."""

    blocks: Cells
    block: Array
    filled: Array
    mean: Array
    expected: Array

    @property
    def excess(self) -> float:
        """The sigma that independent errors do not explain: tide, heave, sound speed."""
        ratio = robust_sigma((self.mean / self.expected)[self.filled])
        return float(np.median(self.expected[self.filled]) * np.sqrt(max(ratio**2 - 1, 0)))


def common_offset(overlap: Overlap) -> float | None:
    """The difference that most of the bed shares, or None if there is no such value."""
    rise, sigma = overlap.rise[overlap.seen], overlap.sigma[overlap.seen]
    values = np.sort(rise)
    while len(values) > len(rise) / 6:  # the densest half of the densest half
        half = len(values) // 2
        start = np.argmin(values[half:] - values[:-half])
        values = values[start : start + half]
    offset = np.median(values)
    for _ in range(5):
        agree = np.abs(rise - offset) <= 2 * np.hypot(sigma, _MOST_CORRELATED * overlap.noise)
        if not agree.any():
            break
        offset = np.median(rise[agree])
    return float(offset) if agree.mean() > 0.45 else None


def changed_regions(overlap: Overlap, reference: float) -> Array:
    """For each cell: -1 where the bed fell below `reference`, 1 where it rose, or else 0."""
    sign = np.zeros(len(overlap.cells), np.int8)
    residual = overlap.rise - reference
    for level, scale in enumerate(_scales(overlap, residual, sign)):
        correlated = min(scale.excess, _MOST_CORRELATED * overlap.noise)
        score = scale.filled * scale.mean / np.hypot(scale.expected, correlated)
        certain = -stdtrit(_FREEDOM * 2**level, _FALSE_ALARMS / len(score))
        for way in (-1, 1):
            patch = scale.blocks.patches(way * score > _EXTENT_SIGMAS)
            real = np.isin(patch, patch[way * score > certain])
            sign[real[scale.block] & (sign == 0)] = way
    _follow_edges(overlap, residual, sign)
    return sign


def correlated_error(overlap: Overlap, reference: float, sign: Array) -> tuple[Array, Array]:
    """Areas, and the correlated part of the sigma of a mean over each, seen on unchanged bed."""
    table = [(0.0, 0.0)] + [
        (_SMOOTHED_BLOCKS * scale.blocks.grid.cell**2, scale.excess)
        for scale in _scales(overlap, overlap.rise - reference, sign)
    ]
    areas, sigmas = np.array(table).T
    return areas, sigmas.clip(max=_MOST_CORRELATED * overlap.noise)


def _scales(overlap: Overlap, residual: Array, sign: Array) -> Iterator[_Scale]:
    """From single cells upwards. Each scale sees what the caller has since marked in `sign`."""
    per_area = overlap.per_area()
    for level in range(32):
        blocks, block = overlap.cells.blocks(2**level)
        weight = (overlap.seen & (sign == 0)).astype(float)
        parts = (1, residual, overlap.sigma**2, per_area)
        count, *sums = (_smooth(blocks, np.bincount(block, weight * part)) for part in parts)
        filled = (np.bincount(block, weight) > 0) & (count > 0.2 * 4**level)
        if filled.sum() < _FEWEST_BLOCKS:
            return
        count = count.clip(min=1e-9)
        mean, variance, density = (total / count for total in sums)
        averaged = density / (_SMOOTHED_BLOCKS * count * overlap.cell_area)
        yield _Scale(blocks, block, filled, mean, np.sqrt(np.minimum(variance, averaged)) + 1e-6)


def _smooth(blocks: Cells, values: Array) -> Array:
    """The mean of each block and its four neighbours, of which absent ones are empty."""
    present = blocks.neighbours != np.arange(len(blocks))
    return (values + (values[blocks.neighbours] * present).sum(axis=0)) / _SMOOTHED_BLOCKS


def _follow_edges(overlap: Overlap, residual: Array, sign: Array) -> None:
    """Widen each region, a ring of cells at a time, until a ring shows no change of its sign."""
    cells = overlap.cells
    fell, rose = cells.patches(sign < 0), cells.patches(sign > 0)
    region = np.where(sign > 0, rose + fell.max() + 1, fell)
    ring = np.flatnonzero(sign)
    while len(ring):
        reached, source = np.unique(cells.neighbours[:, ring], return_index=True)
        new = sign[reached] == 0
        ring, source = reached[new], ring[source[new] % len(ring)]
        sign[ring], region[ring] = sign[source], region[source]
        score = sign[ring] * residual[ring] / (overlap.sigma[ring] + 1e-9)
        # In a gap, go on only while the interpolated change stands clear of its doubt.
        seen = overlap.seen[ring]
        lasting = np.bincount(region[ring], (score - _FADED) * seen) > 0
        ring = ring[np.where(seen, lasting[region[ring]], score > 0.5)]
