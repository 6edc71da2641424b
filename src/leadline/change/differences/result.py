"""What comparing two surveys gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from leadline.change.differences.alignment import Shift
from leadline.change.differences.comparison import Comparison
from leadline.change.differences.epochs import Epoch
from leadline.change.differences.interpolation import Differences
from leadline.change.differences.objects import ChangedObject
from leadline.change.differences.overlap import Overlap
from leadline.change.differences.volumes import Region
from leadline.change.estimate import Estimate
from leadline.change.sections import Section
from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.dataset import to_xarray
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.surface import Z95
from leadline.io.rasters.blocks import Block
from leadline.surfaces.cells import MAX_CELLS

if TYPE_CHECKING:
    from xarray import Dataset

BANDS = ("change", "level_of_detection", "region")
_NOTABLE = 0.01  # of the compared area


@dataclass(frozen=True, eq=False)
class Change:
    """The sediment and the objects that moved between two surveys.

    Attributes:
        erosion: in m³, and positive.
        deposition: in m³, and positive.
        net: in m³, and negative when the bed fell.
        regions: where the bed fell or rose, largest first.
        offset: after less before on stable ground, in metres; None if too little is stable.
        offset_removed: whether it was subtracted.
        shift: of the later bed in plan; None for a scan, or with too few soundings.
        shift_removed: whether the later survey was moved back by it.
        datum_sigma: the doubt about the vertical datum that the intervals allow for.
        sections: along the lines that were given, or else through the greatest change.
        notes: sentences on what was assumed or left out.
        warnings: sentences on what may make the volumes mislead.
    """

    erosion: Estimate
    deposition: Estimate
    net: Estimate
    regions: tuple[Region, ...]
    offset: Estimate | None
    offset_removed: bool
    shift: Shift | None
    shift_removed: bool
    datum_sigma: float
    sections: tuple[Section, ...]
    before: Epoch
    after: Epoch
    comparison: Comparison
    overlap: Overlap
    sign: Array
    correlated: float
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def volumes(self) -> dict[str, Estimate]:
        """Erosion, deposition and net, by name."""
        return {"erosion": self.erosion, "deposition": self.deposition, "net": self.net}

    @property
    def areas(self) -> dict[str, float]:
        """The area behind each volume, in m²."""
        parts = self.sign < 0, self.sign > 0, self.overlap.seen | (self.sign != 0)
        areas = (float(self.overlap.areas[part].sum()) for part in parts)
        return dict(zip(self.volumes, areas, strict=True))

    @property
    def unmeasured(self) -> float:
        """The m² inside both surveys' outlines that one of them, or both, did not measure."""
        return self.comparison.unseen

    @property
    def has_gaps(self) -> bool:
        """Whether enough bed is `unmeasured` to doubt the volumes."""
        return self.unmeasured > _NOTABLE * self.areas["net"]

    @property
    def objects(self) -> tuple[ChangedObject, ...]:
        """The solids that came or went, largest first. They are in no volume."""
        return tuple(each for each in self.comparison.objects if each.status != "unchecked")

    @property
    def frame(self) -> Frame:
        """The CRS and unit of the positions."""
        return self.before.points.frame

    @property
    def grid(self) -> Grid:
        """The cells of the map."""
        return self.comparison.blocks.grid

    @property
    def detectable(self) -> Array:
        """The level of detection at 95% of each of the overlap's cells."""
        return self._level_of_detection(self.overlap.sigma)

    def blocks(self) -> Iterator[Block]:
        """`BANDS` on the cells that both surveys measured, which are never merged."""
        removed = self.offset.value if self.offset and self.offset_removed else 0.0
        for index, values in self.comparison.blocks:
            found = Differences(*values)
            sign = self.sign[self.overlap.rows_of(self.comparison.blocks, index)]
            bands = np.array([found.rise - removed, self._level_of_detection(found.sigma), sign])
            yield index[found.seen > 0], bands.compress(found.seen > 0, axis=1)

    def to_xarray(self) -> Dataset:
        """The bands of `change.tif`, with NaN where either survey did not measure."""
        if self.grid.size > MAX_CELLS:
            raise LeadlineError(
                f"change: its grid has {self.grid.size:,} cells, over the limit of {MAX_CELLS:,} "
                "in memory; write it, and open change.tif in parts."
            )
        bands = np.full((len(BANDS), self.grid.size), np.nan, np.float32)
        for index, values in self.blocks():
            bands[:, index] = values
        return to_xarray(self.grid, self.frame, **dict(zip(BANDS, bands, strict=True)))

    def _level_of_detection(self, sigma: Array) -> Array:
        return Z95 * np.sqrt(sigma**2 + self.correlated**2 + self.datum_sigma**2)
