"""The vertical offset between two surveys, which may be an error of datum or a change of bed."""

from dataclasses import replace

from leadline.change.differences.alignment import Shift
from leadline.change.differences.overlap import Overlap
from leadline.change.differences.regions import Pyramid, changed_regions, common_offset
from leadline.change.differences.volumes import Budget
from leadline.change.estimate import Estimate
from leadline.core.errors import LeadlineError
from leadline.core.surface import Z95

# Metres. With no datum uncertainty stated, an offset up to about twice this may be the datum's.
USUAL_DATUM_SIGMA = 0.05


def settle_datum(
    overlap: Overlap, migration: Shift | None, datum_sigma: float | None, remove_offset: bool
) -> tuple[Budget, Estimate | None]:
    """The regions of change with their errors, and the offset on the stable ground between them.

    Regions are departures from that offset if the datum can explain it, and otherwise from zero.

    Args:
        migration: the bedforms' shift, if they moved. Their long backs all fall alike, and would
            pass for stable ground.
    """
    pyramid, common = Pyramid(overlap, migration), common_offset(overlap)
    if migration and (common is not None or migration.explained > overlap.noise):
        common = migration.offset if common is None else min(common, migration.offset, key=abs)
    budget = Budget.of(pyramid, changed_regions(pyramid, common or 0.0))
    offset = None
    if common is not None:
        offset = budget.offset(common) if not migration else Estimate.of(common, budget.mean_sigma)
    if offset is None:
        if remove_offset:
            raise LeadlineError(
                "offset: too little of the bed is stable to measure one; leave it in place."
            )
        return replace(budget, datum_sigma=datum_sigma or 0.0), None
    if remove_offset:
        rise, nearest = overlap.rise - offset.value, overlap.nearest - offset.value
        budget = replace(budget, overlap=replace(overlap, rise=rise, nearest=nearest))
        doubt = (offset.high - offset.value) / Z95
    else:
        doubt = min(abs(offset.value), USUAL_DATUM_SIGMA)
    datum_sigma = doubt if datum_sigma is None else datum_sigma
    if not (remove_offset or offset.widened(datum_sigma).holds(0)):
        budget = replace(budget, sign=changed_regions(pyramid, 0.0))
    return replace(budget, datum_sigma=datum_sigma), offset
