"""Which target in one list is which in another."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Target, Targets
from leadline.detection.nearby import pairs_within

SMALLEST_LENGTH = 0.4  # metres; stands in for a size that a person left blank
LARGEST_SIZE_RATIO = 3.0  # beyond it, two targets with different names are different things
RENAMING_COST = 0.15  # metres of distance that a change of label weighs


def pair_up(first: Sequence[Target], second: Sequence[Target], slack: float) -> dict[int, int]:
    """Map indices in `first` to indices in `second`, one to one, most alike first.

    Two targets can pair if their centres are within half the shorter one's length plus `slack`.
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


def _length(target: Target) -> float:
    return max(target.length, SMALLEST_LENGTH)


def _unlikeness(a: Target, b: Target, slack: float) -> float:
    shorter, longer = sorted((_length(a), _length(b)))
    distance = math.hypot(a.x - b.x, a.y - b.y)
    alike = named_alike(a, b)
    if distance > shorter / 2 + slack or (not alike and longer > LARGEST_SIZE_RATIO * shorter):
        return math.inf
    rise = abs((a.z_top - a.z_bed) - (b.z_top - b.z_bed))  # tells stacked tires apart
    return distance + (rise + longer - shorter) / 2 + (0 if alike else RENAMING_COST)
