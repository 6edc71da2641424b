"""How wrong a volume between two surveys may be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leadline.change.differences.overlap import Overlap
from leadline.change.estimate import Estimate
from leadline.core.arrays import Array
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.local import LocalSurface

_DRAWS = 200
_MOST_DRAWN = 2_500  # places; with more cells, neighbours share a draw


@dataclass(frozen=True, eq=False)
class Errors:
    """The surfaces' own errors, and the correlated error seen over areas of several sizes."""

    overlap: Overlap
    areas: Array
    correlated: Array

    def of_volume(self, where: Array) -> float:
        """One sigma of the volume over some cells, without the datum's part."""
        overlap = self.overlap
        areas = overlap.areas * where
        area = areas.sum()
        shared = area * np.interp(area, self.areas, self.correlated)
        in_gaps = (overlap.sigma * areas)[~overlap.seen].sum()
        return float(np.sqrt(self._of_surfaces(areas) + shared**2 + (in_gaps / 2) ** 2))

    def mean_over(self, where: Array, otherwise: float) -> Estimate:
        if not where.any():
            return Estimate.of(otherwise, self.overlap.noise)
        areas = self.overlap.areas[where]
        mean = np.average(self.overlap.rise[where], weights=areas)
        return Estimate.of(mean, self.of_volume(where) / areas.sum())

    def _of_surfaces(self, areas: Array) -> float:
        """The variance that joint draws of both beds would give."""
        total, overlap = 0.0, self.overlap
        for drawn, sigma, alike in zip(self._drawn, overlap.sigmas, overlap.alike, strict=True):
            if drawn is None:
                total += (areas * sigma**2 * np.minimum(alike, areas.sum())).sum()
            else:
                place, draws = drawn
                total += (draws @ np.bincount(place, areas)).var()
        return total

    @cached_property
    def _drawn(self) -> list[tuple[Array, Array] | None]:
        """Each cell's place and the draws there, for a bed whose errors have no simple form."""
        return [
            self._draw(bed, seed)
            if isinstance(bed, FittedBed) and not isinstance(bed.surface, LocalSurface)
            else None
            for seed, bed in enumerate((self.overlap.before, self.overlap.after), start=1)
        ]

    def _draw(self, bed: FittedBed, seed: int) -> tuple[Array, Array]:
        cells = self.overlap.cells
        _, place = cells.blocks(int(np.ceil(np.sqrt(len(cells) / _MOST_DRAWN))))
        xy = np.array([np.bincount(place, values) for values in cells.xy.T]) / np.bincount(place)
        return place, bed.sample(xy.T, _DRAWS, seed)
