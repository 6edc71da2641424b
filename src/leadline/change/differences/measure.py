"""Erosion and deposition between two surveys."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from leadline.change.differences.epochs import Survey, grid_both
from leadline.change.differences.errors import Errors
from leadline.change.differences.overlap import Overlap, overlay
from leadline.change.differences.regions import changed_regions, common_offset, correlated_error
from leadline.change.estimate import Estimate
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.core.surface import Z95
from leadline.core.threads import one_blas_thread
from leadline.io.rasters.blocks import Block
from leadline.tiles import Job

# Metres. With no datum uncertainty stated, an offset up to about twice this may be the datum's.
USUAL_DATUM_SIGMA = 0.05
BANDS = ("change", "level_of_detection", "region")


@dataclass(frozen=True, eq=False)
class Change:
    """Volumes in m³. Erosion and deposition are positive; net is negative when the bed fell.

    Attributes:
        offset: after less before on stable ground, in metres; None if too little is stable.
        datum_sigma: the doubt about the datum that the intervals allow for.
        shared: the sigma of the errors that neighbouring cells share, the datum's included.
        removed: the offset that was subtracted, if any.
        sign: -1 in regions of erosion, 1 in regions of deposition, and otherwise 0.
    """

    erosion: Estimate
    deposition: Estimate
    net: Estimate
    offset: Estimate | None
    datum_sigma: float
    overlap: Overlap
    shared: float
    sign: Array
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    removed: float = 0.0

    @property
    def detectable(self) -> Array:
        """Each cell's level of detection at 95%."""
        return Z95 * np.hypot(self.overlap.sigma, self.shared)

    @property
    def volumes(self) -> dict[str, Estimate]:
        return {"erosion": self.erosion, "deposition": self.deposition, "net": self.net}

    @property
    def areas(self) -> dict[str, float]:
        """The area behind each volume, in m²."""
        parts = self.sign < 0, self.sign > 0, self.overlap.seen | (self.sign != 0)
        areas = (float(self.overlap.areas[part].sum()) for part in parts)
        return dict(zip(self.volumes, areas, strict=True))

    def blocks(self) -> Iterator[Block]:
        """`BANDS` on the cells that both surveys measured, which are never merged."""
        for pairs in self.overlap.epochs:
            rise, seen = pairs.z[1] - pairs.z[0] - self.removed, pairs.measured.all(axis=0)
            detectable = Z95 * np.sqrt(pairs.variance + self.shared**2)
            bands = np.array([rise, detectable, self.sign[self.overlap.rows_of(pairs.cells)]])
            yield pairs.cells[seen], bands.compress(seen, axis=1)


@one_blas_thread
def measure_change(
    before: Survey,
    after: Survey,
    *,
    cell: float | None = None,
    datum_sigma: float | None = None,
    remove_offset: bool = False,
    job: Job | None = None,
    scratch: Path | None = None,
    progress: Progress = silent,
) -> Change:
    """Compare two clouds, streams, (n, 3) arrays or fitted beds where they overlap.

    Args:
        cell: in metres; by default it follows the sparser survey.
        datum_sigma: one standard deviation of the difference between the surveys' vertical datums.
            By default, the size of the offset seen on stable ground, up to `USUAL_DATUM_SIGMA`.
        remove_offset: take that offset for a datum error, and subtract it.
        job: where the tiles of large surveys are kept and run; by default, in memory.
        scratch: a folder on the disk where large grids may be kept; by default, they are in memory.
    """
    if datum_sigma is not None and not 0 <= datum_sigma < np.inf:
        raise LeadlineError(f"datum sigma: is {datum_sigma}; give 0 or more metres.")
    gridding = part_of(progress, 0, 0.95)
    overlap = overlay(grid_both(before, after, cell, job or Job(), scratch, gridding))
    progress(0.95, "finding change")
    common = common_offset(overlap)
    sign = changed_regions(overlap, common or 0.0)
    errors = Errors(overlap, *correlated_error(overlap, common or 0.0, sign))
    offset = None if common is None else errors.mean_over(overlap.seen & (sign == 0), common)
    warnings: tuple[str, ...] = ()
    removed = 0.0
    if remove_offset:
        if offset is None:
            raise LeadlineError(
                "offset: too little of the bed is stable to measure one; leave it in place."
            )
        removed = offset.value
        overlap = replace(overlap, rise=overlap.rise - removed)
        datum_sigma = (offset.high - offset.value) / Z95 if datum_sigma is None else datum_sigma
    elif offset is None:
        warnings = ("Too little of the bed is stable to check the datum; state its uncertainty.",)
    else:
        if datum_sigma is None:
            datum_sigma = min(abs(offset.value), USUAL_DATUM_SIGMA)
        if not offset.widened(datum_sigma).holds(0):
            sign = changed_regions(overlap, 0.0)
        if not offset.holds(0):
            warnings = (
                f"Most of the bed {'rose' if offset.value > 0 else 'fell'} by "
                f"{abs(offset.value):.2g} m, which is in the volumes; "
                "if that is a datum error, remove the offset.",
            )
    change = _summed(overlap, sign, errors, offset, datum_sigma or 0.0)
    notes = change.notes + _offset_note(offset, remove_offset)
    return replace(change, notes=notes, warnings=warnings + change.warnings, removed=removed)


def _summed(
    overlap: Overlap,
    sign: Array,
    errors: Errors,
    offset: Estimate | None,
    datum_sigma: float,
) -> Change:
    """Gross volumes are summed over regions, and net over all the bed that was compared."""
    counted, stable = overlap.seen | (sign != 0), overlap.seen & (sign == 0)
    areas, volumes = overlap.areas, overlap.rise * overlap.areas
    net_sigma = errors.of_volume(counted)
    stable_sigma = net_sigma * np.sqrt(areas[stable].sum() / areas.sum())

    def gross(way: int) -> Estimate:
        where = sign == way
        sigma = np.hypot(errors.of_volume(where), datum_sigma * areas[where].sum())
        found = Estimate.of(way * volumes[where].sum(), sigma, least=0)
        hidden = max(way * volumes[stable].sum(), 0) + Z95 * stable_sigma
        return found._replace(high=float(found.value + np.hypot(found.high - found.value, hidden)))

    net = Estimate.of(volumes[counted].sum(), net_sigma)
    bridged = areas[counted & ~overlap.seen].sum()
    unseen = f"{bridged:.3g} m² of changed bed was not seen in one survey, and is interpolated."
    return Change(
        gross(-1),
        gross(1),
        net.widened(datum_sigma * areas[counted].sum()),
        offset,
        datum_sigma,
        overlap,
        float(np.hypot(errors.correlated.max(), datum_sigma)),
        sign,
        _survey_notes(overlap),
        (unseen,) if bridged > 0.01 * areas[sign != 0].sum() else (),
    )


def _offset_note(offset: Estimate | None, removed: bool) -> tuple[str, ...]:
    if offset is None:
        return ()
    return (
        f"The vertical offset on stable ground is {offset.value:+.4f} m "
        f"({offset.low:+.4f} to {offset.high:+.4f}); it was {'' if removed else 'not '}removed.",
    )


def _survey_notes(overlap: Overlap) -> tuple[str, ...]:
    beds = {"Before": overlap.before, "After": overlap.after}
    notes = tuple(f"{when}: {note}" for when, bed in beds.items() for note in bed.notes)
    merged = f"Regions and volumes are found on squares of {overlap.cells.grid.cell:.4g} m."
    return (*notes, merged) if overlap.merged > 1 else notes
