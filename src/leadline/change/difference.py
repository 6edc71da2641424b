"""Erosion and deposition between two surveys."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from leadline.change.estimate import Estimate
from leadline.change.overlap import Overlap, fit_both, overlay
from leadline.change.regions import changed_regions, common_offset, correlated_error
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.surface import Z95
from leadline.surfaces.fit import Bed

# Metres. With no datum uncertainty stated, an offset up to about twice this may be the datum's.
USUAL_DATUM_SIGMA = 0.05
_DRAWS = 200
_MOST_DRAWN = 6_000  # cells; a larger region's variance is scaled up from whole blocks of it


@dataclass(frozen=True, eq=False)
class Change:
    """Volumes in m³. Erosion and deposition are positive; net is negative when the bed fell.

    Attributes:
        offset: after less before on stable ground, in metres; None if too little is stable.
        datum_sigma: the doubt about the datum that the intervals allow for.
        detectable: each cell's level of detection at 95%.
        sign: -1 in regions of erosion, 1 in regions of deposition, and otherwise 0.
    """

    erosion: Estimate
    deposition: Estimate
    net: Estimate
    offset: Estimate | None
    datum_sigma: float
    overlap: Overlap
    detectable: Array
    sign: Array
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def volumes(self) -> dict[str, Estimate]:
        return {"erosion": self.erosion, "deposition": self.deposition, "net": self.net}

    @property
    def areas(self) -> dict[str, float]:
        """The area behind each volume, in m²."""
        parts = self.sign < 0, self.sign > 0, self.overlap.seen | (self.sign != 0)
        areas = (float(part.sum() * self.overlap.cell_area) for part in parts)
        return dict(zip(self.volumes, areas, strict=True))


@threadpool_limits.wrap(limits=1)  # the matrices are small, and rounding must not vary
def measure_change(
    before: Bed | PointCloud | ArrayLike,
    after: Bed | PointCloud | ArrayLike,
    *,
    cell: float | None = None,
    datum_sigma: float | None = None,
    remove_offset: bool = False,
    progress: Progress = silent,
) -> Change:
    """Compare two clouds, (n, 3) arrays or fitted beds where they overlap.

    Args:
        cell: in metres; by default it follows the sparser survey.
        datum_sigma: one standard deviation of the difference between the surveys' vertical datums.
            By default, the size of the offset seen on stable ground, up to `USUAL_DATUM_SIGMA`.
        remove_offset: take that offset for a datum error, and subtract it.
    """
    if datum_sigma is not None and not 0 <= datum_sigma < np.inf:
        raise LeadlineError(f"datum sigma: is {datum_sigma}; give 0 or more metres.")
    progress(0.0, "fitting both beds")
    beds = fit_both(before, after)
    progress(0.4, "gridding")
    overlap = overlay(*beds, cell)
    progress(0.8, "finding change")
    common = common_offset(overlap)
    sign = changed_regions(overlap, common or 0.0)
    errors = _Errors(overlap, *correlated_error(overlap, common or 0.0, sign))
    offset = None if common is None else errors.mean_over(overlap.seen & (sign == 0), common)
    warnings: tuple[str, ...] = ()
    if remove_offset:
        if offset is None:
            raise LeadlineError(
                "offset: too little of the bed is stable to measure one; leave it in place."
            )
        overlap = replace(overlap, rise=overlap.rise - offset.value)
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
    return replace(change, notes=notes, warnings=warnings + change.warnings)


@dataclass(frozen=True, eq=False)
class _Errors:
    """The surfaces' own errors, and the correlated error seen over areas of several sizes."""

    overlap: Overlap
    areas: Array
    correlated: Array

    def of_volume(self, where: Array) -> float:
        """One sigma of the volume over some cells, without the datum's part."""
        area = where.sum() * self.overlap.cell_area
        shared = area * np.interp(area, self.areas, self.correlated)
        in_gaps = self.overlap.sigma[where & ~self.overlap.seen].sum() * self.overlap.cell_area
        return float(np.linalg.norm([self._drawn(where), shared, in_gaps / 2]))

    def mean_over(self, where: Array, otherwise: float) -> Estimate:
        if not where.any():
            return Estimate.of(otherwise, self.overlap.noise)
        area = where.sum() * self.overlap.cell_area
        return Estimate.of(self.overlap.rise[where].mean(), self.of_volume(where) / area)

    def _drawn(self, where: Array) -> float:
        overlap, rows = self.overlap, np.flatnonzero(where)
        if not len(rows):
            return 0.0
        chosen = rows
        if len(rows) > _MOST_DRAWN:
            _, block = np.unique(overlap.cells.blocks(16)[1][rows], return_inverse=True)
            order = np.random.default_rng(0).permutation(block.max() + 1)[block]
            chosen = rows[np.argsort(order, kind="stable")[:_MOST_DRAWN]]
        xy = overlap.cells.xy[chosen]
        draws = overlap.after.sample(xy, _DRAWS, 1) - overlap.before.sample(xy, _DRAWS, 2)
        whole = (overlap.sigma[rows] ** 2).sum() / ((overlap.sigma[chosen] ** 2).sum() + 1e-30)
        return float(draws.sum(axis=1).std() * np.sqrt(whole) * overlap.cell_area)


def _summed(
    overlap: Overlap,
    sign: Array,
    errors: _Errors,
    offset: Estimate | None,
    datum_sigma: float,
) -> Change:
    """Gross volumes are summed over regions, and net over all the bed that was compared."""
    counted, unit = overlap.seen | (sign != 0), overlap.cell_area
    net_sigma = errors.of_volume(counted)
    quiet = overlap.rise[overlap.seen & (sign == 0)]

    def gross(way: int) -> Estimate:
        where = sign == way
        sigma = np.hypot(errors.of_volume(where), datum_sigma * where.sum() * unit)
        found = Estimate.of(way * overlap.rise[where].sum() * unit, sigma, least=0)
        hidden = max(way * quiet.sum() * unit, 0) + Z95 * net_sigma * np.sqrt(
            len(quiet) / len(sign)
        )
        return found._replace(high=float(found.value + np.hypot(found.high - found.value, hidden)))

    net = Estimate.of(overlap.rise[counted].sum() * unit, net_sigma)
    shared = np.hypot(errors.correlated.max(), datum_sigma)
    bridged = (counted & ~overlap.seen).sum() * unit
    unseen = f"{bridged:.3g} m² of changed bed was not seen in one survey, and is interpolated."
    return Change(
        gross(-1),
        gross(1),
        net.widened(datum_sigma * counted.sum() * unit),
        offset,
        datum_sigma,
        overlap,
        Z95 * np.hypot(overlap.sigma, shared),
        sign,
        _survey_notes(overlap),
        (unseen,) if bridged > 0.01 * np.count_nonzero(sign) * unit else (),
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
    return tuple(f"{when}: {note}" for when, bed in beds.items() for note in bed.notes)
