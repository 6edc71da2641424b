"""Erosion and deposition between two surveys."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from leadline.change.differences import remarks
from leadline.change.differences.alignment import Samples, Shift, find_shift
from leadline.change.differences.comparison import compare, grid_for
from leadline.change.differences.cuts import cut, lines_through
from leadline.change.differences.datum import settle_datum
from leadline.change.differences.epochs import Epoch, Survey, shared_ground
from leadline.change.differences.heights import check_heights
from leadline.change.differences.overlap import overlay
from leadline.change.differences.result import Change
from leadline.change.sections import GivenLine, section_lines
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.core.threads import one_blas_thread
from leadline.tiles import Job


@one_blas_thread
def measure_change(
    before: Survey,
    after: Survey,
    *,
    cell: float | None = None,
    datum_sigma: float | None = None,
    remove_offset: bool = False,
    remove_shift: bool | None = None,
    trust_heights: bool = False,
    sections: Iterable[GivenLine] = (),
    job: Job | None = None,
    scratch: Path | None = None,
    progress: Progress = silent,
) -> Change:
    """Compare two surveys where they overlap.

    Args:
        before: a cloud, a stream, an (n, 3) array or a fitted bed.
        after: the later survey.
        cell: in metres; by default it follows the sparser survey.
        datum_sigma: one standard deviation of the difference between the surveys' vertical datums.
            By default, the size of the offset seen on stable ground, up to 0.05 m.
        remove_offset: take that offset for a datum error, and subtract it.
        remove_shift: whether to move the later survey back by its horizontal shift. By default
            that is done if banks and slopes show the shift, and the intervals hold both readings.
        trust_heights: go on even if only one survey seems to be in feet, or in depths.
        sections: lines to cut along, each as corners in the survey's coordinates or a DXF file.
        job: where the tiles of large surveys are kept and run; by default, in memory.
        scratch: a folder on the disk where large grids may be kept; by default, they are in memory.
        progress: is told the share that is done, and the step.

    Returns:
        The volumes, regions, objects, map and sections.

    Examples:
        >>> import numpy as np
        >>> before, after = np.random.default_rng(0).uniform(0, (10, 10, 0.02), (2, 3000, 3))
        >>> after[:, 2] -= (1 - np.hypot(*(after[:, :2] - 5).T) / 2).clip(min=0)
        >>> round(measure_change(before, after).erosion.value)
        4
    """
    if datum_sigma is not None and not 0 <= datum_sigma < np.inf:
        raise LeadlineError(f"datum sigma: is {datum_sigma}; give 0 or more metres.")
    progress(0.0, "aligning")
    first, second, bounds = shared_ground(before, after)
    lines = section_lines(sections, first.points.frame, bounds)
    grid = grid_for(first, second, bounds, cell)
    shift = _align(first, second, remove_offset, trust_heights)
    removed = shift is not None and (
        shift.of_stable_ground if remove_shift is None else remove_shift
    )
    moved = second.moved_back(shift.east, shift.north) if shift and removed else second
    comparison = compare(first, moved, grid, job or Job(), scratch, part_of(progress, 0.05, 0.9))

    progress(0.9, "finding change")
    migration = shift if shift and shift.significant and not removed else None
    budget, offset = settle_datum(overlay(comparison.blocks), migration, datum_sigma, remove_offset)
    in_doubt = remove_shift is None and shift and (removed or shift.doubtful)
    regions = budget.regions()
    lines = lines or lines_through(regions, max(first, second, key=lambda e: e.pitch), bounds)
    change = Change(
        *(budget.either_way(shift, removed) if shift and in_doubt else budget.totals()),
        regions=regions,
        offset=offset,
        offset_removed=remove_offset,
        shift=shift,
        shift_removed=removed,
        datum_sigma=budget.datum_sigma,
        sections=cut(lines, first, second),
        before=first,
        after=second,
        comparison=comparison,
        overlap=budget.overlap,
        sign=budget.sign,
        correlated=float(budget.correlated.max()),
    )
    return replace(
        change, notes=tuple(remarks.notes(change)), warnings=tuple(remarks.warnings(change))
    )


def _align(before: Epoch, after: Epoch, offset_is_datum: bool, trust_heights: bool) -> Shift | None:
    """Check the heights and find the shift, unless the soundings are too few."""
    samples = Samples(before, after)
    if (pairs := samples.moved_back(np.zeros(2))) is None:
        return None
    if not trust_heights:
        check_heights(pairs, f"{before.points.source} and {after.points.source}")
    return None if before.scan or after.scan else find_shift(samples, pairs, offset_is_datum)
