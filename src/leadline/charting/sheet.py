"""The paper that a chart is drawn on, its scale, and the soundings that there is room for."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid

# On paper, in millimetres.
PAPERS = {
    "A3": (420, 297),
    "A2": (594, 420),
    "A1": (841, 594),
    "A0": (1189, 841),
    "tabloid": (431.8, 279.4),
}
MARGIN, PANEL = 16, 88  # round the map; and the side of each panel of the title block
SOUNDING_SPACING, TOP_SPACING = 13, 9.5  # between figures; and the least for the top of a hazard
_SCALES = np.array([1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10])


@dataclass(frozen=True, eq=False)
class Sheet:
    """A paper's name and its (width, height) in millimetres, at 1 to `scale`, round a `centre`."""

    paper: str
    size: Array
    scale: float
    centre: Array

    @property
    def is_upright(self) -> bool:
        """Whether the title block lies below the map, and not beside it."""
        return bool(self.size[1] > self.size[0])

    @property
    def map_size(self) -> Array:
        return self.size - 2 * MARGIN - np.roll([PANEL, 0], self.is_upright)

    @property
    def millimetre(self) -> float:
        """The metres of ground in a millimetre of paper."""
        return self.scale / 1000

    @property
    def view(self) -> Array:
        """(2, 2): the map's south-west and north-east corners, in metres."""
        return self.centre + np.outer((-0.5, 0.5), self.map_size * self.millimetre)


def lay_out(bounds: Array, paper: str) -> Sheet:
    """The way up, and the largest round scale, at which a (2, 2) box fits the paper."""
    name = next((name for name in PAPERS if name.lower() == paper.lower()), None)
    if name is None:
        raise LeadlineError(f"`paper=`: is {paper!r}; give one of {', '.join(PAPERS)}.")

    def fitted(size: Array) -> Sheet:
        room = Sheet(name, size, 1, bounds).map_size - TOP_SPACING
        least = max(1000 * (np.ptp(bounds, axis=0) / room).max(), 1)
        scales = _SCALES * 10 ** np.floor(np.log10(least))
        scale = scales[(scales >= least) & (scales % 1 == 0)][0]
        return Sheet(name, size, float(scale), bounds.mean(axis=0))

    size = np.array(PAPERS[name])
    return min(fitted(size), fitted(size[::-1]), key=lambda sheet: sheet.scale)


def select_soundings(soundings: Array, tops: Array, sheet: Sheet) -> Array:
    """(n, 3), shoalest first. Each that is left out has a shoaler one shown nearby.

    The `tops` of hazards may stand closer to a shoaler figure than other soundings may.
    """
    grid = Grid.covering(soundings, 2 * sheet.millimetre)
    candidates = np.vstack([tops, soundings[highest_of(grid.index(soundings), soundings)]])
    order = np.argsort(-candidates[:, 2], kind="stable")
    tree, free = KDTree(candidates[:, :2] / sheet.millimetre), np.ones(len(candidates), bool)
    chosen = []
    for row in order.tolist():
        if free[row]:
            chosen.append(row)
            near = np.array(tree.query_ball_point(tree.data[row], SOUNDING_SPACING))
            free[near[near >= len(tops)]] = False
            free[tree.query_ball_point(tree.data[row], TOP_SPACING)] = False
    return candidates[chosen]


def highest_of(group: Array, xyz: Array) -> Array:
    """The row of the highest point in each group that has one, in the order of their numbers."""
    top = np.full(group.max(initial=0) + 1, -np.inf)
    np.maximum.at(top, group, xyz[:, 2])
    rows = np.flatnonzero(xyz[:, 2] == top[group])
    rows = rows[np.lexsort((xyz[rows, 0], xyz[rows, 1], group[rows]))]
    return rows[np.diff(group[rows], prepend=-1) > 0]
