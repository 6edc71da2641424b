"""Trying every seed, and keeping the hollows that are holes."""

import numpy as np

from leadline.change.piles import Pile, distance_to_piles
from leadline.change.scour.gaps import piles_from_gaps
from leadline.change.scour.seeds import Seed
from leadline.change.scour.significance import is_scour
from leadline.change.scour.tracing import Trace, trace_hole
from leadline.surfaces.fit import FittedBed


def find_holes(
    bed: FittedBed, hollows: list[Seed], piles: list[Pile], look_in_gaps: bool
) -> tuple[list[Trace], list[Pile]]:
    """Trace each seed that no earlier hollow explains. Also gives the piles, with any in gaps."""
    holes: list[Trace] = []
    rejected: list[Trace] = []
    look_in_gaps &= not piles  # in a survey that shows piles' faces, a gap is a shadow
    for seed in _with_obvious_seeds(bed, hollows, piles):
        if any(_explains(trace, seed) for trace in holes + rejected):
            continue
        if (trace := trace_hole(bed, seed, piles)) is None:
            continue
        # A window that starts too small takes part of a hole for the whole, on a poor trend.
        same = [hole for hole in holes if _holds(hole, trace) or _holds(trace, hole)]
        if any(_clarity(hole) >= _clarity(trace) for hole in same):
            continue
        in_gaps = piles_from_gaps(bed, trace) if look_in_gaps else []
        if is_scour(trace, bed, piles, trace.at_pile() or bool(in_gaps)):
            holes = [*(hole for hole in holes if hole not in same), trace]
            piles = _with_gaps(piles, in_gaps)
        else:
            rejected.append(trace)
    return holes, piles


def _explains(trace: Trace, seed: Seed) -> bool:
    return seed.radius < 6 * trace.radius and bool(trace.holds(trace.ground, seed.xy[None])[0])


def _holds(one: Trace, other: Trace) -> bool:
    return bool(one.holds(one.ground, other.window.xy[other.deepest][None])[0])


def _clarity(trace: Trace) -> float:
    """How well a trace stands out from the bed round it."""
    return trace.depth / (trace.trend.scatter + 0.02 * trace.depth)


def _with_obvious_seeds(bed: FittedBed, hollows: list[Seed], piles: list[Pile]) -> list[Seed]:
    """Add the piles, and the whole survey, which one hole may fill."""
    low, high = bed.bounds
    at_piles = []
    for pile in piles:
        # In whole spacings, so that a slightly different outline is traced on the same cells.
        radius = pile.reach + 4 * max(pile.diameter, 2 * bed.spacing)
        seed = np.round(np.r_[pile.centre, radius] / bed.spacing) * bed.spacing
        at_piles.append(Seed(seed[:2], float(seed[2])))
    return [*hollows, *at_piles, Seed((low + high) / 2, float((high - low).max() / 2))]


def _with_gaps(piles: list[Pile], in_gaps: list[Pile]) -> list[Pile]:
    """Where a gap and a group of points show the same pile, keep the wider outline."""
    kept: list[Pile] = []
    for pile in sorted(piles + in_gaps, key=lambda pile: -pile.diameter):
        if distance_to_piles(kept, pile.centre[None])[0] > 0:
            kept.append(pile)
    return [pile for pile in piles + in_gaps if pile in kept]
