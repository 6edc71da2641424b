"""Finding and measuring the scour holes in one survey, and checking its piles."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from leadline.change.piles import Pile
from leadline.change.scour.checks import check_face, check_open_bed
from leadline.change.scour.closeups import CloseUps
from leadline.change.scour.hole import Hole, measure_hole
from leadline.change.scour.reference import AsBuilt
from leadline.change.scour.result import Scour
from leadline.change.scour.seeds import find_seeds
from leadline.change.sections import GivenLine, section_lines
from leadline.clouds.frames import to_frame
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream, as_stream
from leadline.core.threads import one_blas_thread
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gridding import aligned_grid, natural_cell
from leadline.surfaces.overview import fit_whole, held_share
from leadline.tiles import Job

_FEWEST_SOUNDINGS = 20


@one_blas_thread
def measure_scour(
    survey: FittedBed | Stream | PointCloud | ArrayLike,
    *,
    piles: Sequence[Pile] | None = None,
    footing: float | None = None,
    trigger: float | None = None,
    reference: float | PointCloud | None = None,
    sections: Iterable[GivenLine] = (),
    job: Job | None = None,
    progress: Progress = silent,
) -> Scour:
    """Measure every hole in a survey, and check the bed at every pile.

    Args:
        survey: a cloud, a stream, an (n, 3) array, or a bed fitted with `bare=True`.
        piles: outlines to use instead of looking for piles; an empty list says there are none.
        footing: an elevation in metres, for piles that have none of their own.
        trigger: likewise.
        reference: the as-built bed, as one elevation or as a cloud, for total scour.
        sections: lines to cut sections along, in the survey's own coordinates.
        job: where the tiles of a large survey are kept and run; by default, in memory.
        progress: called with the share done and the step in hand.

    Returns:
        The holes and the checks, with 95% intervals.

    Examples:
        >>> xy = np.random.default_rng(0).uniform(-6, 6, (3000, 2))
        >>> cone = np.c_[xy, -8 - (1.5 - np.hypot(*xy.T) / 2).clip(min=0)]
        >>> scour = measure_scour(cone, trigger=-9)
        >>> round(scour.holes[0].volume.value), scour.piles[0].trigger_status
        (14, 'below')
    """
    _check_levels(footing=footing, trigger=trigger, reference=reference)
    progress(0.0, "fitting the bed")
    close = _bare_bed(survey, job or Job(), part_of(progress, 0, 0.3))
    bed, soundings = close.bed, close.soundings
    _check_survey(bed, piles or [])
    lines = tuple(section_lines(sections, bed.frame, bed.bounds))
    as_built = AsBuilt(
        to_frame(reference, bed.frame) if isinstance(reference, PointCloud) else reference
    )

    progress(0.3, "looking for holes")
    cells = Cells.where(aligned_grid(bed.bounds, 2 * natural_cell(bed)), bed.measured)
    elevation, sigma = bed.predict(cells.xy)
    standing = close.piles() if piles is None else list(piles)
    expected_pile = piles is None and not bed.scanned
    seeds = find_seeds(bed, cells, elevation, sigma)
    traces, standing = close.holes(seeds, standing, expected_pile)
    standing = [_labelled(pile, n, footing, trigger) for n, pile in enumerate(standing, start=1)]
    faces, traces = close.faces(standing, traces)

    holes = []
    for number, trace in enumerate(traces):
        progress(0.6 + 0.4 * number / len(traces), "measuring holes")
        holes.append(measure_hole(close.under(trace), trace, faces, as_built))
    holes = sorted(filter(_stands, holes), key=lambda hole: -hole.depth.value)

    checks = [check_face(face, holes, as_built) for face in faces]
    if not checks and any(level is not None for level in (footing, trigger, reference)):
        lowest = Pile(cells.xy[[elevation.argmin()]], 0, "none", "Lowest bed", footing, trigger)
        checks = check_open_bed(bed, holes, lowest, as_built, expected_pile)
    return Scour(tuple(holes), tuple(checks), bed, cells, elevation, soundings, lines, reference)


def _bare_bed(
    survey: FittedBed | Stream | PointCloud | ArrayLike, job: Job, progress: Progress
) -> CloseUps:
    if isinstance(survey, FittedBed):
        return CloseUps(survey, survey.soundings)
    points = as_stream(survey)
    bed = fit_whole(points, job, bare=True, progress=progress)
    return CloseUps(bed, held_share(points).xyz)


def _check_levels(**levels: float | PointCloud | None) -> None:
    for name, level in levels.items():
        if not (level is None or isinstance(level, PointCloud) or np.isfinite(level)):
            raise LeadlineError(f"{name}: is {level}; give an elevation in metres.")


def _check_survey(bed: FittedBed, piles: Sequence[Pile]) -> None:
    least_variance = np.linalg.eigvalsh(np.cov(bed.soundings[:, :2].T))[0]
    if bed.count < _FEWEST_SOUNDINGS or least_variance < (bed.spacing / 2) ** 2:
        raise LeadlineError(
            f"{bed.source}: its {bed.count:,} soundings do not cover an area; "
            f"survey the bed on all sides of the hole, with {_FEWEST_SOUNDINGS} or more."
        )
    for pile in piles:
        if pile.distance(bed.outline).max() < bed.spacing:
            raise LeadlineError(
                f"pile {pile.diameter:g} m wide: covers all of {bed.source}; give it in metres."
            )
    # A pile near the survey is only not surveyed. If all are far off, their coordinates are wrong.
    middle, size = bed.bounds.mean(axis=0, keepdims=True), np.ptp(bed.bounds, axis=0).max()
    if piles and all(pile.distance(middle)[0] > 2 * size for pile in piles):
        x, y = piles[0].centre / bed.frame.metres_per_unit
        raise LeadlineError(
            f"pile at {x:.2f}, {y:.2f}: lies outside {bed.source}; "
            "give its position in the survey's own coordinates."
        )


def _labelled(pile: Pile, number: int, footing: float | None, trigger: float | None) -> Pile:
    return replace(
        pile,
        name=pile.name or f"P{number}",
        footing=footing if pile.footing is None else pile.footing,
        trigger=trigger if pile.trigger is None else pile.trigger,
    )


def _stands(hole: Hole) -> bool:
    """False of a trough at the survey's edge, whose depth rests on guessing the bed beyond."""
    return bool(hole.piles) or not hole.truncated or hole.depth.low > hole.depth.value / 2
