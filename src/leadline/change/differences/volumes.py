"""Volumes over regions, and how wrong they may be."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from leadline.change.differences.alignment import Shift
from leadline.change.differences.overlap import Overlap
from leadline.change.differences.regions import Pyramid, numbered
from leadline.change.estimate import Estimate
from leadline.core.arrays import Array, groups
from leadline.core.surface import Z95

_LINEAR = 1.25  # allows for a shift's volume being judged from the slopes alone
_OUTLINE = 0.005  # of a volume: the sigma that comes from drawing its edge in whole cells


@dataclass(frozen=True, eq=False)
class Region:
    """Connected bed that fell or rose. Its volume in m³ is positive either way.

    Attributes:
        x, y: where it changed most.
        greatest: the change there in metres, negative where the bed fell.
        box: its west, south, east and north edges.
        cells: its rows in the `Overlap`.
    """

    kind: Literal["erosion", "deposition"]
    x: float
    y: float
    greatest: float
    area: float
    volume: Estimate
    box: tuple[float, float, float, float]
    cells: Array = field(repr=False)


@dataclass(frozen=True, eq=False)
class Budget:
    """Sums over cells, with the errors that the stable ground shows.

    Attributes:
        areas, correlated: the sigma of the errors that areas of several sizes share.
        pattern: the root mean square of whatever the stable ground shows beyond noise.
    """

    overlap: Overlap
    sign: Array
    areas: Array
    correlated: Array
    pattern: float
    datum_sigma: float = 0.0

    @classmethod
    def of(cls, pyramid: Pyramid, sign: Array) -> "Budget":
        stable = pyramid.overlap.areas * (pyramid.overlap.seen & (sign == 0))
        reference = float(stable @ pyramid.overlap.nearest / max(stable.sum(), 1e-12))
        table = [
            (scale.area, pyramid.correlated(scale), scale.pattern)
            for scale in pyramid.scales(reference, sign)
        ]
        areas, correlated, patterns = np.array([(0.0, 0.0, 0.0), *table]).T
        return cls(pyramid.overlap, sign, areas, correlated, float(patterns.max()))

    @property
    def stable(self) -> Array:
        return self.overlap.seen & (self.sign == 0)

    @property
    def counted(self) -> Array:
        """The cells that both surveys measured, and gaps in one that lie in a region."""
        return self.overlap.seen | (self.sign != 0)

    def sum(self, cells: Array) -> tuple[float, float]:
        """The volume by which some cells rose, and its sigma."""
        overlap = self.overlap
        areas, rise = overlap.areas[cells], overlap.nearest[cells]
        area, volume = areas.sum(), areas @ rise
        pairs = areas @ np.minimum(overlap.spread[cells], overlap.variance[cells] * area)
        shared = area * np.hypot(np.interp(area, self.areas, self.correlated), self.datum_sigma)
        shadowed = areas @ (np.abs(rise) * ~overlap.seen[cells]) / 2
        variance = pairs + areas @ overlap.gap[cells] + shared**2 + shadowed**2
        return float(volume), float(np.sqrt(variance + (_OUTLINE * volume) ** 2))

    def offset(self, otherwise: float) -> Estimate:
        """The mean difference on stable ground."""
        area = self.overlap.areas[self.stable].sum()
        if not area:
            return Estimate.of(otherwise, self.overlap.noise)
        volume, sigma = self.sum(self.stable)
        return Estimate.of(volume / area, sigma / area)

    @property
    def mean_sigma(self) -> float:
        """Of the mean difference over all the bed."""
        return self.sum(self.counted)[1] / self.overlap.areas[self.counted].sum()

    def totals(self) -> tuple[Estimate, Estimate, Estimate]:
        """Erosion, deposition and net."""
        return self._gross(-1), self._gross(1), Estimate.of(*self.sum(self.counted))

    def either_way(self, shift: Shift, removed: bool) -> tuple[Estimate, Estimate, Estimate]:
        """The `totals`, with intervals that also hold the other reading of a shift."""
        area = self.overlap.areas[self.counted].sum() * (1 if removed else -_LINEAR)
        others = np.array([shift.falls, shift.rises, shift.rises - shift.falls]) * area
        erosion, deposition, net = (
            Estimate(value, max(low + min(other, 0), least), high + max(other, 0))
            for (value, low, high), other, least in zip(
                self.totals(), others.tolist(), (0.0, 0.0, -np.inf), strict=True
            )
        )
        return erosion, deposition, net

    @cached_property
    def _cancelled(self) -> float:
        """Erosion, and as much deposition, within the ground of pairs that lie where they meet."""
        overlap, beside = self.overlap, self.overlap.cells.neighbours[::2]
        own = np.broadcast_to(np.arange(len(self.sign)), beside.shape)
        meet = self.sign * self.sign[beside] < 0
        own, beside = own[meet], beside[meet]
        width = np.sqrt(overlap.spread[own] / overlap.variance[own] * overlap.areas[own])
        lesser = np.minimum(np.abs(overlap.nearest[own]), np.abs(overlap.nearest[beside]))
        return overlap.cancelled + float(width @ lesser) / 2

    def _gross(self, way: int) -> Estimate:
        """Erosion (-1) or deposition (1). The upper end allows for change outside the regions.

        A pattern of mean zero holds at most half its root mean square of either, for each m².
        """
        volume, sigma = self.sum(self.sign == way)
        found = Estimate.of(way * volume, sigma, least=0)
        rest, doubt = self.sum(self.stable)
        slight = self.pattern / 2 * self.overlap.areas[self.stable].sum() + max(way * rest, 0)
        above = np.hypot(found.high - found.value, Z95 * doubt) + slight + self._cancelled
        return Estimate(
            found.value, max(found.low - self._cancelled / 4, 0.0), float(found.value + above)
        )

    def regions(self) -> tuple[Region, ...]:
        """Largest first."""
        found = map(self._region, groups(numbered(self.overlap.cells, self.sign)))
        return tuple(sorted(found, key=lambda region: -region.volume.value))

    def _region(self, cells: Array) -> Region:
        overlap, way = self.overlap, int(self.sign[cells[0]])
        peak, xy = cells[np.argmax(way * overlap.rise[cells])], overlap.cells.xy[cells]
        (volume, sigma), half = self.sum(cells), overlap.cells.grid.cell / 2
        (west, south), (east, north) = xy.min(axis=0) - half, xy.max(axis=0) + half
        x, y = overlap.cells.xy[peak].tolist()
        return Region(
            "erosion" if way < 0 else "deposition",
            x,
            y,
            float(overlap.rise[peak]),
            float(overlap.areas[cells].sum()),
            Estimate.of(way * volume, sigma, least=0),
            (float(west), float(south), float(east), float(north)),
            cells,
        )
