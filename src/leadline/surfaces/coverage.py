"""Which bed was measured: near enough to soundings, for the survey's own spacing."""

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.surfaces.neighbours import in_batches, nearest, plan_tree

_REACH = 1.5  # spacings; soundings scattered at random leave a thousandth of the bed further off
_CIRCLE = 12  # neighbours whose distance gives a sounding's own reach


def check_reach(reach: float | None) -> None:
    if reach is not None and not 0 < reach < np.inf:
        raise LeadlineError(f"`max_gap=`: is {reach}; give a positive number of metres.")


class Coverage:
    """The area that soundings stand for. `reach`, in metres, overrides the survey's own.

    A scanner's `disc`, as x, y and radius, bounds the area, less what is `hidden` from its head.
    """

    def __init__(
        self,
        soundings: Array,
        spacing: float,
        reach: float | None = None,
        disc: tuple[float, float, float] | None = None,
        hidden: Callable[[Array], Array] | None = None,
    ) -> None:
        self._disc, self._hidden = disc, hidden
        check_reach(reach)
        self._xy, self._fixed = soundings[:, :2], reach is not None
        self.reach = _REACH * spacing if reach is None else reach

    def __call__(self, xy: Array, slack: float = 0.0) -> Array:
        """Whether each position is measured, or within `slack` metres of measured bed.

        With a negative slack, the answer is yes only where all the bed within it is measured.
        """
        return in_batches(lambda batch: self._covers(batch, slack), xy)

    def in_view(self, xy: Array, slack: float = 0.0) -> Array:
        """Whether a scanner could have sounded each position."""
        assert self._disc
        within = np.hypot(*(xy - self._disc[:2]).T) <= self._disc[2] + slack
        return within & ~self._hidden(xy) if self._hidden else within

    def including(self, soundings: Array) -> "Coverage":
        """With the area that some more soundings stand for."""
        wider = copy(self)
        vars(wider).pop("_tree", None)
        wider._xy = np.vstack([self._xy, soundings[:, :2]])
        return wider

    def nearest(self, xy: Array, count: int) -> Array:
        """(m, count) rows of the soundings nearest to each position."""
        return nearest(self._tree, xy, count)[1]

    @cached_property
    def _tree(self) -> cKDTree:
        return plan_tree(self._xy)

    def _covers(self, xy: Array, slack: float) -> Array:
        distance, row = self._tree.query(xy)
        covered = distance <= self.reach + slack
        if not self._fixed and slack >= 0 and not covered.all():
            soundings, which = np.unique(row[~covered], return_inverse=True)
            covered[~covered] = distance[~covered] <= self._own_reach(soundings)[which] + slack
        return covered & self.in_view(xy, slack) if self._disc else covered

    def _own_reach(self, soundings: Array) -> Array:
        """Longer where a whole neighbourhood is sparse, but not for one lonely sounding."""
        own, circle = nearest(self._tree, self._xy[soundings], _CIRCLE + 1)
        theirs, _ = nearest(self._tree, self._xy[circle[:, -1]], _CIRCLE + 1)
        return 0.7 * np.minimum(own[:, -1], theirs[:, -1])
