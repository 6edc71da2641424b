"""Telling regions of real change from error, at every scale.

A twentieth of the cells of an unchanged bed pass their own level of detection, and the feathered
edge of real change does not. So whole regions are tested, and each is then followed out to where
the change dies away.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from leadline.change.differences.alignment import Shift
from leadline.change.differences.overlap import Overlap
from leadline.core.arrays import Array
from leadline.surfaces.cells import Cells
from leadline.surfaces.planes import robust_sigma

_FEWEST_BLOCKS = 16
_FALSE_ALARMS = 1e-4  # for each scale
_EXTENT_SIGMAS = 2.0
_FORESEEN_SIGMAS = 3.0  # for a patch that was chosen without looking at its differences
_BORDER_SIGMAS = 1.5
_FADED = 0.1  # sigmas: a ring of cells whose mean change is less than this ends a region
_SMOOTHED_BLOCKS = 5  # smoothing averages errors as a mean of this many blocks would
_MOST_CORRELATED = 0.03  # metres; a larger pattern is taken for change
_MISJUDGED = 1.2  # the factor by which the pairs' variance may be too low
_STABLE_SHARE = 0.45


@dataclass(frozen=True, eq=False)
class Scale:
    """Smoothed block means of the difference, over the cells not yet known to have changed.

    Attributes:
        block: each cell's.
        filled: the blocks that have enough such cells.
        expected: the sigma that the pairs' own errors give each mean.
    """

    blocks: Cells
    block: Array
    filled: Array
    mean: Array
    expected: Array

    @property
    def area(self) -> float:
        return _SMOOTHED_BLOCKS * self.blocks.grid.cell**2

    @property
    def excess(self) -> float:
        """The sigma that most of the bed shows beyond what is expected, and beyond chance."""
        ratio = robust_sigma((self.mean / self.expected)[self.filled])
        beyond = max(ratio**2 - 1 - 2 * self._chance, 0)
        return float(np.median(self.expected[self.filled]) * np.sqrt(beyond))

    @property
    def pattern(self) -> float:
        """The root mean square beyond what is expected, or 0 if that may be chance."""
        mean, expected = self.mean[self.filled], self.expected[self.filled]
        if np.mean((mean / expected) ** 2) < _MISJUDGED + 2 * self._chance:
            return 0.0
        return float(np.sqrt(max(np.mean(mean**2 - expected**2), 0)))

    @property
    def _chance(self) -> float:
        """The relative sigma of a variance that is measured on these blocks."""
        return float(np.sqrt(2 * _SMOOTHED_BLOCKS / self.filled.sum()))


class Pyramid:
    """The differences in blocks of doubling size.

    Args:
        migration: the bedforms' shift, if they moved.
    """

    def __init__(self, overlap: Overlap, migration: Shift | None) -> None:
        self.overlap, self.migration = overlap, migration
        self._levels = [overlap.cells.blocks(1)]
        while len(self._levels[-1][0]) > 2 * _FEWEST_BLOCKS and len(self._levels) < 32:
            blocks, block = self._levels[-1]
            larger, parent = blocks.blocks(2)
            self._levels.append((larger, parent[block]))

    def correlated(self, scale: Scale) -> float:
        """The sigma at one scale that is put down to tide, heave and sound speed."""
        explained = self.migration.explained if self.migration else 0.0
        unexplained = np.sqrt(max(scale.excess**2 - 2 * explained**2, 0))
        return float(min(unexplained, self.overlap.noise, _MOST_CORRELATED))

    def scales(self, reference: float, sign: Array) -> Iterator[Scale]:
        """From single cells upwards. Each sees what the caller has since marked in `sign`."""
        overlap = self.overlap
        parts = overlap.nearest - reference, overlap.variance, overlap.spread
        for blocks, block in self._levels:
            weight = overlap.areas * (overlap.seen & (sign == 0))
            own = np.bincount(block, weight)
            sums = np.array([own, *(np.bincount(block, weight * part) for part in parts)])
            area, *totals = _with_neighbours(blocks, sums)
            filled = (own > 0) & (area > blocks.grid.cell**2)
            if filled.sum() < _FEWEST_BLOCKS:
                continue
            area = area.clip(min=1e-12)
            mean, variance, spread = (total / area for total in totals)
            expected = np.sqrt(np.minimum(variance, spread / area)) + 1e-6
            yield Scale(blocks, block, filled, mean, expected)


def common_offset(overlap: Overlap) -> float | None:
    """The difference that much of the bed shares, or None if there is no such value."""
    rise, sigma = overlap.rise[overlap.seen], np.minimum(overlap.sigma, overlap.noise)[overlap.seen]
    tolerance = 2 * np.hypot(sigma, min(overlap.noise, _MOST_CORRELATED))
    offset = np.median(rise)
    for _ in range(5):
        if not (agree := np.abs(rise - offset) <= tolerance).any():
            return None
        offset = np.median(rise[agree])
    return float(offset) if agree.mean() > _STABLE_SHARE else None


def changed_regions(pyramid: Pyramid, reference: float) -> Array:
    """For each cell: -1 where the bed fell below `reference`, 1 where it rose, or else 0."""
    overlap = pyramid.overlap
    sign = np.zeros(len(overlap.cells), np.int8)
    if pyramid.migration:
        _mark_moving_faces(overlap, pyramid.migration, reference, sign)
    for scale in pyramid.scales(reference, sign):
        score = scale.filled * scale.mean / np.hypot(scale.expected, pyramid.correlated(scale))
        certain = -ndtri(_FALSE_ALARMS / len(score))
        for way in (-1, 1):
            if (way * score > certain).any():
                patch = scale.blocks.patches(way * score > _EXTENT_SIGMAS)
                real = np.isin(patch, patch[way * score > certain])
                sign[real[scale.block] & (sign == 0)] = way
    scores = (overlap.nearest - reference) / np.sqrt(overlap.variance)
    _follow_edges(overlap, scores, sign)
    _settle_borders(overlap.cells, scores, sign)
    return sign


def numbered(cells: Cells, sign: Array) -> Array:
    """A number from 0 for each region, and -1 on stable ground."""
    fell, rose = cells.patches(sign < 0), cells.patches(sign > 0)
    return np.where(sign > 0, rose + fell.max() + 1, fell)


def _with_neighbours(blocks: Cells, sums: Array) -> Array:
    """(k, n) sums over each block and its four neighbours."""
    present = blocks.neighbours != np.arange(len(blocks))
    return sums + sum(
        sums.take(rows, axis=1) * there
        for rows, there in zip(blocks.neighbours, present, strict=True)
    )


def _mark_moving_faces(overlap: Overlap, migration: Shift, reference: float, sign: Array) -> None:
    """Migration foretells which faces fell and which rose, so each is tested as a whole.

    That is a matched filter, and finds change far below the noise.
    """
    foreseen = -np.array([migration.east, migration.north]) @ overlap.slope
    for way in (-1, 1):
        patch = overlap.cells.patches(overlap.seen & (way * foreseen > migration.explained / 4))
        volume, variance = (
            np.bincount(patch + 1, overlap.areas * part)
            for part in (overlap.nearest - reference, overlap.spread)
        )
        sign[(way * volume > _FORESEEN_SIGMAS * np.sqrt(variance))[patch + 1] & (patch >= 0)] = way


def _follow_edges(overlap: Overlap, scores: Array, sign: Array) -> None:
    """Widen each region, a ring of cells at a time, until a ring shows no change of its sign."""
    cells, region, ring = overlap.cells, numbered(overlap.cells, sign), np.flatnonzero(sign)
    while len(ring):
        reached = cells.neighbours[:, ring]
        new = sign[reached] == 0
        source = np.broadcast_to(ring, reached.shape)[new]
        ring, first = np.unique(reached[new], return_index=True)
        sign[ring], region[ring] = sign[source[first]], region[source[first]]
        score = sign[ring] * scores[ring]
        # In a gap, go on only while the interpolated change stands clear of its doubt.
        seen = overlap.seen[ring]
        lasting = np.bincount(region[ring], (score - _FADED) * seen) > 0
        ring = ring[np.where(seen, lasting[region[ring]], score > 2)]


def _settle_borders(cells: Cells, scores: Array, sign: Array) -> None:
    """Where erosion meets deposition, give each the cells that the other's blocks took from it."""
    wrong = np.flatnonzero(sign * scores < -_BORDER_SIGMAS)
    while (beside := (sign[cells.neighbours[:, wrong]] == -sign[wrong]).any(axis=0)).any():
        sign[wrong[beside]] *= -1
        wrong = wrong[~beside]
