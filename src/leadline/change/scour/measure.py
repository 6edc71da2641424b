"""Finding and measuring the scour holes in one survey."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile, distance_to_piles, piles_from_points
from leadline.change.scour.gaps import piles_from_gaps
from leadline.change.scour.hole import Hole, measure_hole
from leadline.change.scour.seeds import Seed, find_seeds
from leadline.change.scour.tracing import Trace, trace_hole
from leadline.change.scour.verdict import is_scour
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.stream import Stream, as_stream
from leadline.core.threads import one_blas_thread
from leadline.io.points.recorded import check_count
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed, fit_surface
from leadline.surfaces.gridding import aligned_grid, natural_cell

_FEWEST_SOUNDINGS = 20


@dataclass(frozen=True, eq=False)
class PileCheck:
    """The lowest bed at a pile's face, as an elevation in metres."""

    pile: Pile
    lowest: Estimate

    def status(self, level: float | None) -> str:
        """Whether the bed is "above" a level, "below" it, or too near to say: "uncertain"."""
        if level is None:
            return ""
        if self.lowest.holds(level):
            return "uncertain"
        return "above" if self.lowest.value > level else "below"


@dataclass(frozen=True, eq=False)
class Scour:
    """Holes, deepest first; every pile; and the bed's `elevation` on `cells`, for a map."""

    holes: tuple[Hole, ...]
    piles: tuple[PileCheck, ...]
    bed: FittedBed
    cells: Cells
    elevation: Array
    warnings: tuple[str, ...]


@one_blas_thread
def measure_scour(
    survey: FittedBed | Stream | PointCloud | ArrayLike,
    *,
    piles: Sequence[Pile] | None = None,
    footing: float | None = None,
    trigger: float | None = None,
    progress: Progress = silent,
) -> Scour:
    """Measure every hole in a cloud, an (n, 3) array or a fitted bed.

    Args:
        piles: outlines to use instead of looking for piles; an empty list says there are none.
        footing, trigger: elevations in metres, for piles that have none of their own.
    """
    progress(0.0, "fitting the bed")
    bed = survey if isinstance(survey, FittedBed) else _fit_outside(as_stream(survey), piles or [])
    _check(bed, piles or [], footing, trigger)
    progress(0.3, "looking for holes")
    cells = Cells.where(aligned_grid(bed.bounds, 2 * natural_cell(bed)), bed.measured)
    elevation, sigma = bed.predict(cells.xy)
    standing = piles_from_points(bed) if piles is None else list(piles)
    seeds = _with_obvious_seeds(bed, find_seeds(cells, elevation, sigma), standing)
    traces, standing = _trace_all(bed, seeds, standing, piles is None and not bed.scanned)
    standing = _labelled(standing, footing, trigger)
    holes = []
    for number, trace in enumerate(traces):
        progress(0.6 + 0.4 * number / len(traces), "measuring holes")
        holes.append(measure_hole(bed, trace, standing))
    holes = sorted(filter(_stands, holes), key=lambda hole: -hole.depth.value)
    checks = tuple(_check_pile(bed, pile, holes) for pile in standing)
    return Scour(tuple(holes), checks, bed, cells, elevation, _warnings(holes, standing))


def _stands(hole: Hole) -> bool:
    """False of a trough at the survey's edge, whose depth rests on guessing the bed beyond."""
    return bool(hole.piles) or not hole.truncated or hole.depth.low > hole.depth.value / 2


def _fit_outside(points: Stream, piles: Sequence[Pile]) -> FittedBed:
    check_count(len(points), Path(points.source))
    cloud = points.whole()
    return fit_surface(
        cloud.select(distance_to_piles(list(piles), cloud.xyz) > 0) if piles else cloud
    )


def _check(
    bed: FittedBed, piles: Sequence[Pile], footing: float | None, trigger: float | None
) -> None:
    xy = bed.soundings[:, :2]
    least_variance = np.linalg.eigvalsh(np.cov(xy.T))[0]
    if len(xy) < _FEWEST_SOUNDINGS or least_variance < (bed.spacing / 2) ** 2:
        raise LeadlineError(
            f"{bed.source}: its {len(xy):,} soundings do not cover an area; "
            f"survey the bed on all sides of the hole, with {_FEWEST_SOUNDINGS} or more."
        )
    for name, level in (("footing", footing), ("trigger", trigger)):
        if level is not None and not np.isfinite(level):
            raise LeadlineError(f"{name}: is {level}; give an elevation in metres.")
    for pile in piles:
        if not bed.measured(pile.centre[None], 3 * pile.reach)[0]:
            x, y = pile.centre / bed.frame.metres_per_unit
            raise LeadlineError(
                f"pile at {x:.2f}, {y:.2f}: lies outside {bed.source}; "
                "give its position in the survey's own coordinates."
            )


def _with_obvious_seeds(bed: FittedBed, hollows: list[Seed], piles: list[Pile]) -> list[Seed]:
    """Add the piles, and the whole survey, which one hole may fill."""
    low, high = bed.bounds
    at_piles = [Seed(pile.centre, pile.reach + 4 * pile.diameter, 0.0) for pile in piles]
    return [*at_piles, *hollows, Seed((low + high) / 2, float((high - low).max() / 2), 0.0)]


def _trace_all(
    bed: FittedBed, seeds: list[Seed], piles: list[Pile], look_in_gaps: bool
) -> tuple[list[Trace], list[Pile]]:
    """Trace each seed that no earlier hollow explains. Also gives the piles, with any in gaps."""
    holes: list[Trace] = []
    hollows: list[Trace] = []
    for seed in seeds:
        if any(hole.holds(hole.ground, seed.xy[None])[0] for hole in holes) or any(
            seed.radius < 3 * hollow.radius and hollow.holds(hollow.core, seed.xy[None])[0]
            for hollow in hollows
        ):
            continue
        trace = trace_hole(bed, seed, piles, holes)
        if trace is None:
            continue
        explained = trace.at_pile() and any(pile.radius for pile in piles if trace.touches(pile))
        in_gaps = piles_from_gaps(bed, trace) if look_in_gaps and not explained else []
        if is_scour(trace, bed, piles, trace.at_pile() or bool(in_gaps)):
            holes.append(trace)
            piles = _with_gaps(piles, in_gaps)
        else:
            hollows.append(trace)
    return holes, piles


def _with_gaps(piles: list[Pile], in_gaps: list[Pile]) -> list[Pile]:
    """Where a gap and a group of points show the same pile, keep the wider outline."""
    kept: list[Pile] = []
    for pile in sorted(piles + in_gaps, key=lambda pile: -pile.diameter):
        if distance_to_piles(kept, pile.centre[None])[0] > 0:
            kept.append(pile)
    return [pile for pile in piles + in_gaps if pile in kept]


def _labelled(piles: list[Pile], footing: float | None, trigger: float | None) -> list[Pile]:
    return [
        replace(
            pile,
            name=pile.name or f"P{number}",
            footing=footing if pile.footing is None else pile.footing,
            trigger=trigger if pile.trigger is None else pile.trigger,
        )
        for number, pile in enumerate(piles, start=1)
    ]


def _check_pile(bed: FittedBed, pile: Pile, holes: list[Hole]) -> PileCheck:
    surface = next((hole.bed for hole in holes if pile in hole.piles), bed)
    face = pile.outline()
    z, sigma = surface.predict(face)
    lowest = Estimate.of(z.min(), sigma[z.argmin()])
    worst = np.quantile(surface.sample(face, 300).min(axis=1), 0.025)
    return PileCheck(pile, lowest._replace(low=float(min(lowest.low, worst))))


def _warnings(holes: list[Hole], piles: list[Pile]) -> tuple[str, ...]:
    notes = [
        f"Took a gap {pile.diameter:.3g} m wide for a pile ({pile.name}); "
        "if it is only unseen bed, the hole there is deeper and larger."
        for pile in piles
        if pile.found == "gap"
    ]
    for number, hole in enumerate(holes, start=1):
        if hole.unseen > 0.02:
            notes.append(f"{hole.unseen:.0%} of hole {number} was not seen, and is interpolated.")
        if hole.truncated:
            notes.append(f"Hole {number} reaches the survey's edge: it may be deeper and larger.")
    return tuple(notes)
