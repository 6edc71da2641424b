"""Which target in one list is which in another."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import GEOMETRIC_LABELS, Target, Targets
from leadline.detection.nearby import pairs_within

RERUN_SLACK = 0.1  # metres; the soundings are the same, so a centre hardly moves
SMALLEST_LENGTH = 0.4  # metres; stands in for a size that a person left blank
LARGEST_SIZE_RATIO = 3.0  # beyond it, only a shared name makes two targets one thing
RENAMING_COST = 0.15  # metres of distance that a change of label weighs
LEAST_BREADTH = 1.0  # metres; a thin thing may roll, or be outlined askew, by half of it
LEAST_GROWTH = 0.3  # metres
_NAMELESS = ("unknown", *GEOMETRIC_LABELS)


def pair_up(first: Sequence[Target], second: Sequence[Target], slack: float) -> dict[int, int]:
    """Map indices in `first` to indices in `second`, one to one, most alike first.

    Two targets can pair if their centres are within half the shorter one's length plus `slack`,
    and they do not lie side by side.
    """
    reach = np.array([_length(target) / 2 + slack for target in first])
    costs = (
        (_unlikeness(first[i], second[j], slack), i, j)
        for i, j in neighbours(first, second, reach).tolist()
    )
    return cheapest_first(candidate for candidate in costs if candidate[0] < math.inf)


def cheapest_first(candidates: Iterable[tuple[float, int, int]]) -> dict[int, int]:
    """Pick pairs from (cost, i, j), using no i and no j twice."""
    pairs: dict[int, int] = {}
    taken = set()
    for _, i, j in sorted(candidates):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return pairs


def neighbours(first: Sequence[Target], second: Sequence[Target], reach: Array | float) -> Array:
    """(n, 2) indices of every pair whose centres are within `reach`."""
    return pairs_within(Targets(tuple(first)).xy, Targets(tuple(second)).xy, reach)


def named_alike(a: Target, b: Target) -> bool:
    """Whether a person or the detector gave both the same label."""
    return bool({a.label, a.detected_label} & {b.label, b.detected_label} - {""})


def outgrows(new: Target, old: Target) -> bool:
    """Whether a target is so much more than an older one that rejecting that says nothing of it."""
    rise, earlier_rise = (target.z_top - target.z_bed for target in (new, old))
    is_promoted = new.label in GEOMETRIC_LABELS and not named_alike(new, old)
    return is_promoted or (old.has_depth and rise > earlier_rise + max(earlier_rise, LEAST_GROWTH))


def _length(target: Target) -> float:
    return max(target.length, SMALLEST_LENGTH)


def _abreast(a: Target, b: Target) -> float:
    """How far apart two centres lie across the longer target's axis."""
    heading = math.radians(max(a, b, key=_length).heading_deg)
    return abs((a.x - b.x) * math.cos(heading) - (a.y - b.y) * math.sin(heading))


def _unlikeness(a: Target, b: Target, slack: float) -> float:
    shorter, longer = sorted((_length(a), _length(b)))
    distance = math.hypot(a.x - b.x, a.y - b.y)
    alike = named_alike(a, b)
    is_any_size = alike and not (a.label in _NAMELESS and b.label in _NAMELESS)
    if (
        distance > shorter / 2 + slack
        or _abreast(a, b) > max(a.width, b.width, LEAST_BREADTH) / 2 + slack
        or (longer > LARGEST_SIZE_RATIO * shorter and not is_any_size)
    ):
        return math.inf
    rise = abs((a.z_top - a.z_bed) - (b.z_top - b.z_bed))  # tells stacked tires apart
    return distance + (rise + longer - shorter) / 2 + (0 if alike else RENAMING_COST)
