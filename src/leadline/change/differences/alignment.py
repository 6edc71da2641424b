"""Whether two surveys agree in their heights' units and in their horizontal positions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leadline.change.differences.epochs import Epoch
from leadline.change.differences.heaps import REPOSE
from leadline.change.differences.pairs import Nodes, Pairs, pair
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.stream import extent_of
from leadline.surfaces.planes import robust_sigma

_FOOT = 0.3048
_MIX_UPS = {  # the later heights over the earlier
    -1.0: "one gives depths and the other heights",
    1 / _FOOT: "the later one is in feet",
    _FOOT: "the earlier one is in feet",
    -1 / _FOOT: "the later one is in feet, and one gives depths",
    -_FOOT: "the earlier one is in feet, and one gives depths",
}
_SUSPECT, _ABSURD = 0.5, 10.0  # metres by which most of the bed differs

_FURTHEST = 2.5  # metres: a larger shift is beyond ordinary errors of position
_STEEP, _USUAL_OFFSET = 0.1, 0.05  # on a steeper plane, a shift is likelier than a larger offset
_CERTAIN_SIGMAS = 6.0
_LEAST_RELIEF = 0.04  # of the squared slope across straight crests: no shift shows along them
_MENDED = 0.08, 0.4  # dunes that are short for the site give less than the first; long ones, both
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
        self._before, self._after = Nodes.of(before.sample, self._cell), after.sample

    def moved_back(self, shift: Array) -> Pairs | None:
        after = Nodes.of(self._after - (*shift, 0), self._cell)
        return pair(self._before, after, max(self.spacing, self._cell))


def check_heights(pairs: Pairs, sources: str) -> None:
    """Refuse surveys whose heights are each other's in another unit, sign or datum."""
    apart = float(np.median(np.abs(pairs.difference)))
    if apart < _SUSPECT or np.abs(_quadrant_means(pairs, pairs)).mean() < _SUSPECT:
        return
    before, after = (pairs.xyz[:, 2] + way * pairs.difference / 2 for way in (-1, 1))
    relief = after - np.median(after), before - np.median(before)

    def fits(factor: float) -> bool:
        in_level = np.median(np.abs(after - factor * before)) < 0.12 * apart
        return bool(
            in_level or robust_sigma(relief[0] - factor * relief[1]) < 0.3 * robust_sigma(relief[0])
        )

    causes = [cause for factor, cause in _MIX_UPS.items() if fits(factor)]
    if causes or apart > _ABSURD:
        cause = causes[0] if causes else "their vertical datums or units differ"
        raise LeadlineError(
            f"{sources}: their beds lie at about {np.median(before):z.1f} and "
            f"{np.median(after):z.1f} m, so most likely {cause}; convert one to match the other, "
            "or give `trust_heights=True` if the bed really changed so much."
        )


def find_shift(samples: Samples, first: Pairs, offset_is_datum: bool) -> Shift:
    """Regress the differences on the bed's slope, move the later survey back, and repeat.

    This is Nuth and Kääb's method. A robust loss leaves out the bed that changed.
    """
    shift, pairs = _descend(samples.moved_back, first)
    significant = bool(shift.any() and _misfit(pairs) < 0.97 * _misfit(first))
    if not significant:
        shift, pairs = _regress(first)[0], first
    # On a plane, a shift down the slope looks exactly like a vertical offset.
    offset, slope = _level(pairs), pairs.slope.mean(axis=0)
    suspect = significant or abs(offset) > _USUAL_OFFSET
    if suspect and not offset_is_datum and np.hypot(*slope) > _STEEP:
        way = np.linalg.solve(np.cov(pairs.slope.T) + 1e-6 * np.eye(2), slope)  # of least relief
        further = significant * shift - offset * way / (way @ slope)
        others = samples.moved_back(further) if np.hypot(*further) <= _FURTHEST else None
        if others and _misfit(others) < 1.05 * _misfit(pairs):
            shift, pairs, significant = further, others, True
    moved = -(pairs.slope @ shift)
    size = np.ptp(extent_of(first.xyz)[:, :2], axis=0).max()
    near = bool(np.hypot(*shift) <= min(_FURTHEST, size / 10))
    mended = _mends_slopes(first, pairs) if significant and near else 0.0
    stable = mended > _MENDED[1] or (significant and near and _moves_rock(first, pairs, moved))
    return Shift(
        float(shift[0]),
        float(shift[1]),
        significant,
        stable,
        not stable and mended > _MENDED[0],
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
    was, now = _quadrant_means(first, first), _quadrant_means(moved, first)
    gain = max(np.abs(was).mean() - np.abs(now).mean(), was.std() - now.std())
    before, after = np.abs(first.difference), np.abs(moved.difference)
    everywhere = np.median(after) < 0.7 * np.median(before)
    balanced = abs(was.mean() - now.mean()) < gain / 3
    return float(gain / before.mean()) if everywhere or balanced else 0.0


def _quadrant_means(pairs: Pairs, site: Pairs) -> Array:
    """The mean difference in each quarter of a site, which is cut along its principal axes."""
    centre = site.xyz[:, :2].mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov((site.xyz[:, :2] - centre).T))
    places = (pairs.xyz[:, :2] - centre) @ axes / np.sqrt(variances + 1e-9)
    squared = ((places - _QUARTERS[:, None]) ** 2).sum(axis=2)
    weights = np.exp(-squared / (2 * _WINDOW**2))
    return weights @ pairs.difference / weights.sum(axis=1).clip(min=1e-9)
