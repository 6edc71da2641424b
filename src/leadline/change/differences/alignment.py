"""The horizontal shift between two surveys, and whether it is an error of position."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leadline.change.differences.epochs import Epoch
from leadline.change.differences.heaps import REPOSE
from leadline.change.differences.pairs import CellMeans, Pairs, pair
from leadline.core.arrays import Array
from leadline.core.stream import extent_of
from leadline.surfaces.planes import robust_sigma

_FURTHEST = 2.5  # metres: a larger shift is beyond ordinary errors of position
_STEEP, _USUAL_OFFSET = 0.1, 0.05  # on a steeper plane, a shift is likelier than a larger offset
_CERTAIN_SIGMAS = 6.0
_LEAST_RELIEF = 0.04  # of the squared slope across straight crests: no shift shows along them
_FAINT, _CLEAR = 0.08, 0.4  # of `_mends_slopes`; dunes a quarter as long as the site give less
_STEPS = 20
# In standard deviations of the site's positions: its quarters' centres, and a window round each.
_QUARTERS, _WINDOW = 0.75 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]), 0.45


@dataclass(frozen=True)
class Shift:
    """How far the later bed lies from the earlier one in plan, in metres.

    Attributes:
        significant: whether moving it back makes the surveys agree better, beyond chance.
        of_stable_ground: whether rock, walls or broad slopes show it too. Dunes and ripples
            migrate, so a shift that only they show is change.
        doubtful: whether the slopes show it too faintly to tell which it is.
        offset: the vertical one that is left, or that the bed has as a whole if that is less.
        explained: the root mean square of the differences that it accounts for.
        falls, rises: the mean lowering and raising that it accounts for, over all the bed.
    """

    east: float
    north: float
    significant: bool
    of_stable_ground: bool
    doubtful: bool
    offset: float
    explained: float
    falls: float
    rises: float

    @property
    def distance(self) -> float:
        return float(np.hypot(self.east, self.north))

    @property
    def bearing_deg(self) -> float:
        """Clockwise from +y."""
        return float(np.degrees(np.arctan2(self.east, self.north)) % 360)


class Samples:
    """Samples of both surveys, which can be paired with the later one moved back by any shift."""

    def __init__(self, before: Epoch, after: Epoch) -> None:
        pitch = max(np.sqrt(each.area / len(each.sample)) for each in (before, after))
        self.spacing = max(before.sample_spacing, after.sample_spacing)
        few = min(len(before.sample), len(after.sample)) / 10_000
        self._cell = 1.6 * pitch * np.sqrt(min(few, 1))
        self._before, self._after = CellMeans.of(before.sample, self._cell), after.sample

    def moved_back(self, shift: Array) -> Pairs | None:
        after = CellMeans.of(self._after - (*shift, 0), self._cell)
        return pair(self._before, after, max(self.spacing, self._cell))


def find_shift(samples: Samples, first: Pairs, offset_is_datum: bool) -> Shift:
    """Regress the differences on the bed's slope, move the later survey back, and repeat.

    This is Nuth and Kääb's method. A robust loss leaves out the bed that changed.
    """
    shift, pairs = _descend(samples.moved_back, first)
    significant = bool(shift.any() and _misfit(pairs) < 0.97 * _misfit(first))
    if not significant:
        shift, pairs = _regress(first)[0], first
    suspect = significant or abs(_level(pairs)) > _USUAL_OFFSET
    if (
        suspect
        and not offset_is_datum
        and (down := _down_slope(samples, pairs, significant * shift))
    ):
        (shift, pairs), significant = down, True
    moved = -(pairs.slope @ shift)
    size = np.ptp(extent_of(first.xyz)[:, :2], axis=0).max()
    near = bool(np.hypot(*shift) <= min(_FURTHEST, size / 10))
    mended = _mends_slopes(first, pairs) if significant and near else 0.0
    stable = mended > _CLEAR or (significant and near and _moves_rock(first, pairs, moved))
    return Shift(
        float(shift[0]),
        float(shift[1]),
        significant,
        stable,
        not stable and mended > _FAINT,
        min(_level(pairs), float(first.difference.mean()), key=abs),
        float(np.sqrt(max(_misfit(first) ** 2 - _misfit(pairs) ** 2, 0) * np.pi / 2)),
        float((-moved).clip(min=0).mean()),
        float(moved.clip(min=0).mean()),
    )


def _descend(moved_back: Callable[[Array], Pairs | None], pairs: Pairs) -> tuple[Array, Pairs]:
    shift = np.zeros(2)
    for _ in range(_STEPS):
        step, sigmas = _regress(pairs)
        if sigmas < (2 if shift.any() else _CERTAIN_SIGMAS):
            break
        if (moved := moved_back(shift + step)) is None:
            break
        shift, pairs = shift + step, moved
    return shift, pairs


def _down_slope(samples: Samples, pairs: Pairs, shift: Array) -> tuple[Array, Pairs] | None:
    """A further shift that fits as well and leaves no offset. On a plane the two look the same."""
    slope = pairs.slope.mean(axis=0)
    if np.hypot(*slope) <= _STEEP:
        return None
    way = np.linalg.solve(np.cov(pairs.slope.T) + 1e-6 * np.eye(2), slope)  # of least relief
    further = shift - _level(pairs) * way / (way @ slope)
    others = samples.moved_back(further) if np.hypot(*further) <= _FURTHEST else None
    return (further, others) if others and _misfit(others) < 1.05 * _misfit(pairs) else None


def _regress(pairs: Pairs) -> tuple[Array, float]:
    """The shift that Huber's regression finds, and how many standard errors it is from none."""
    design = np.c_[-pairs.slope, np.ones(len(pairs.slope))]
    residuals = pairs.difference - np.median(pairs.difference)
    for _ in range(6):
        scale = robust_sigma(residuals) + 1e-4
        weight = 1 / np.maximum(np.abs(residuals) / (1.345 * scale), 1)
        weighted = design.T * weight / (scale**2 + pairs.noise + pairs.shared) * 2
        information = weighted @ design + np.diag([1, 1, 0]) / _FURTHEST**2
        fit = np.linalg.solve(information, weighted @ pairs.difference)
        residuals = pairs.difference - design @ fit
    covariance = np.linalg.inv(information)[:2, :2]
    relief, ways = np.linalg.eigh(pairs.slope.T @ pairs.slope)
    shown = ways[:, relief >= _LEAST_RELIEF * relief[1]]
    shift = shown @ shown.T @ fit[:2]
    return shift, float(np.sqrt(shift @ np.linalg.solve(covariance, shift)))


def _level(pairs: Pairs) -> float:
    """The winsorised mean difference."""
    return float(pairs.difference.clip(*np.quantile(pairs.difference, [0.25, 0.75])).mean())


def _misfit(pairs: Pairs) -> float:
    """The mean absolute difference, apart from any offset and the wildest hundredth."""
    departure = np.abs(pairs.difference - np.median(pairs.difference))
    return float(departure.clip(max=np.quantile(departure, 0.99)).mean())


def _moves_rock(first: Pairs, moved: Pairs, explained: Array) -> bool:
    """Whether the shift does most for faces too steep for sediment, whichever way they look."""
    was = first.difference[first.tree.query(moved.xyz[:, :2])[1]]
    gain, steep = np.abs(was) - np.abs(moved.difference), np.hypot(*moved.slope.T) > REPOSE
    elsewhere = gain[~steep].sum() / max((~steep).sum(), 1)
    sides = [gain[steep & (way * explained > 0)] - elsewhere for way in (-1, 1)]
    sigmas = [side.sum() / (np.linalg.norm(side) + 1e-9) for side in sides]
    return bool(min(sigmas) > 1.5 and sum(sigmas) > _CERTAIN_SIGMAS)


def _mends_slopes(first: Pairs, moved: Pairs) -> float:
    """The share of the difference that the shift takes from the budgets of the site's quarters.

    Migrating bedforms leave those as they were. A bank that retreats does not, but it changes a
    small part of the bed, and in one direction.
    """
    was, now = quadrant_means(first, first), quadrant_means(moved, first)
    gain = max(np.abs(was).mean() - np.abs(now).mean(), was.std() - now.std())
    before, after = np.abs(first.difference), np.abs(moved.difference)
    everywhere = np.median(after) < 0.7 * np.median(before)
    balanced = abs(was.mean() - now.mean()) < gain / 3
    return float(gain / before.mean()) if everywhere or balanced else 0.0


def quadrant_means(pairs: Pairs, site: Pairs) -> Array:
    """The mean difference in each quarter of a site, which is cut along its principal axes."""
    centre = site.xyz[:, :2].mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov((site.xyz[:, :2] - centre).T))
    places = (pairs.xyz[:, :2] - centre) @ axes / np.sqrt(variances + 1e-9)
    squared = ((places - _QUARTERS[:, None]) ** 2).sum(axis=2)
    weights = np.exp(-squared / (2 * _WINDOW**2))
    return weights @ pairs.difference / weights.sum(axis=1).clip(min=1e-9)
