"""Objects that came or went. They are kept apart from sediment."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Literal, TypeAlias

import numpy as np

from leadline.change.differences.bare import BareBed
from leadline.change.differences.heaps import beside
from leadline.core.arrays import Array, groups
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.polygons import convex_outline

_SURROUNDING = 3  # a sounding of the other survey is on a solid if so many nearest to it are
_FEWEST_WITNESSES = 3
_MOSTLY = 0.8
_Status: TypeAlias = Literal["came", "went", "unchecked"]


@dataclass(frozen=True)
class ChangedObject:
    """A solid that stands in one survey only. Sizes are in metres.

    Attributes:
        status: "came" or "went" where the other survey's soundings reach the bed in its place, and
            "unchecked" where that survey has too few there to tell.
        x, y, z_top: its shoalest sounding.
        area: that of its outline.
        volume: its area times its mean height.
    """

    status: _Status
    x: float
    y: float
    z_top: float
    height: float
    area: float
    volume: float


def came_or_went(before: BareBed, after: BareBed) -> list[ChangedObject]:
    """The solids inside both surveys' outlines that one of them does not show."""
    found = [*_missing(before, after.xyz, "went"), *_missing(after, before.xyz, "came")]
    tops = np.reshape([(each.x, each.y) for each in found], (-1, 2))
    return list(compress(found, before.encloses(tops) & after.encloses(tops)))


def _missing(survey: BareBed, other: Array, status: _Status) -> Iterator[ChangedObject]:
    """The solids of a survey on which none, or few, of the `other` one's soundings stop."""
    solids = groups(survey.found.solid)
    if not solids:
        return
    solid, through = _witnesses(survey, other)
    count = survey.found.solid.max() + 1
    low, high = (np.bincount(solid[way], minlength=count) for way in (through, ~through))
    gone = (low >= _FEWEST_WITNESSES) & (low >= _MOSTLY * (low + high))
    for rows in solids:
        if gone[number := survey.found.solid[rows[0]]] or not high[number]:
            said = status if gone[number] else "unchecked"
            yield _measured(survey.xyz[rows], survey.found.height[rows], said)


def _witnesses(survey: BareBed, other: Array) -> tuple[Array, Array]:
    """For the `other` soundings well within a solid: its number, and whether they pass through.

    Their class does not matter, since a sparse survey may take a small solid for bed or noise.
    """
    xyz, found, side = survey.xyz, survey.found, 2 * survey.grain
    on_solids = xyz[found.solid >= 0]
    near, other = (
        np.flatnonzero(beside(xyz, on_solids, side)),
        other[beside(other, on_solids, side)],
    )
    distance, nearest = plan_tree(xyz[near]).query(other[:, :2], _SURROUNDING)
    rows = near.take(nearest, mode="clip")
    solid, height = found.solid[rows], found.height[rows]
    tallest = np.zeros(found.solid.max() + 2)
    np.maximum.at(tallest, found.solid[near], found.height[near])
    on_top = (solid == solid[:, :1]) & (solid >= 0) & (height > tallest[solid] / 3)
    within = on_top.all(axis=1) & (distance[:, 0] < survey.grain)
    through = other[:, 2] < (xyz[rows, 2] - height / 2).min(axis=1)
    return solid[within, 0], through[within]


def _measured(xyz: Array, height: Array, status: _Status) -> ChangedObject:
    x, y = (convex_outline(xyz[:, :2]) - xyz[0, :2]).T
    area = float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
    east, north, top = xyz[np.lexsort(xyz.T)[-1]].tolist()
    tall, mean = float(height.max()), float(height.mean())
    return ChangedObject(status, east, north, top, tall, area, area * mean)
