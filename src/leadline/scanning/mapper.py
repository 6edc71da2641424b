"""Outlier gating: which echoes to believe, and when to fit the map afresh."""

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping, direction
from leadline.scanning.beam import Echoes, level_touching_points
from leadline.scanning.bedmodel import MAX_SEARCHED, BedModel

FIRST_ECHOES = 7  # enough for their median depth to expose a false one
MAX_ECHOES = 2500  # in the map; of a longer log, the most evenly spread
# An echo is doubted when it misses the map by this many sigmas and by this share of its range,
SURPRISE_SIGMAS, SURPRISE_SHARE = 4.0, 0.008
WILD_SHARE = 0.15  # or by this share, whatever sigma is.
# Two fish in a row are not so rare. It takes two witnesses to bear out an echo that misses by
# this share of the depth, or any echo once this share of them are doubted.
GROSS_SHARE, COMMON_SHARE = 0.3, 0.08
SAME_AIM, NEARBY_AIM = np.radians(0.5), np.radians(3.0)
CALM_ECHOES, SHOCK_SIGMAS = 30, 8.0  # a wall or a new hole shows as a miss this large
MAX_TRIES = 3  # at one aim, to settle a doubt
INFLATIONS = (1.1, 2.0)  # the least is for the doubt about the kernel's own parameters
SPIKE = 4.0  # times the miss that four in five echoes stay within


class Mapper:
    """Takes pings in, lazily, and keeps a `BedModel` of those that it believes.

    A doubted echo is left out until another ping there agrees with it, or the map comes to.

    Attributes:
        echoes: a row for every ping; the range is NaN if it had no echo.
        used: the numbers of the pings in the model, in its order.
        doubted: by ping number, the metres by which it missed the map.
    """

    def __init__(self, radius: float, half_width: float) -> None:
        self.radius, self.half_width = radius, half_width
        self.echoes = Echoes(np.empty((0, 3)), np.empty((0, 3)), np.empty(0))
        self.used: list[int] = []
        self.doubted: dict[int, float] = {}
        self._scores: dict[int, float] = {}
        self._false_alarms = 0
        self._horizon = 0  # later pings, though told, are not yet witnesses
        self._unread: list[Ping] = []
        self._waiting: list[int] = []
        self._model: BedModel | None = None
        self._final: tuple[BedModel, BedModel] | None = None
        self._fitted_count = 0
        self._surprised = self._reordered = False

    def tell(self, pings: list[Ping]) -> None:
        self._unread += pings

    def current(self) -> BedModel | None:
        """The model with every ping so far, or None while there are too few echoes."""
        self._read()
        waiting = self._waiting
        if len(waiting) > MAX_ECHOES or _start_bunched(self.echoes.axes[waiting]):
            waiting, self._reordered = self._evenly_first(waiting), True
        if self._model is None:
            if len(waiting) < FIRST_ECHOES:
                return None
            self._start(waiting[:FIRST_ECHOES])
            waiting = waiting[FIRST_ECHOES:]
        while waiting and len(self.used) < MAX_ECHOES:
            # One by one at first, so that a scan's log gives the very map that the scan had.
            count = len(self.used)
            room = 1 if count <= MAX_SEARCHED else min(count // 20, MAX_ECHOES - count)
            self._judge(waiting[:room])
            waiting = waiting[room:]
            if self._refit_is_due():
                self._refit()
        self._waiting = []
        return self._model

    def final(self) -> tuple[BedModel, list[int]]:
        """The best model that the pings allow, and the pings in it. The scan is not affected."""
        model = self.current()
        if model is None:
            if not self._waiting:
                raise LeadlineError(
                    "scan: no ping has had an echo; check that the head faces the bed."
                )
            return BedModel(self.echoes[self._waiting], self.radius, self.half_width), self._waiting
        if self._final is None or self._final[0] is not model:
            self._final = model, model.refitted(seek_landforms=True)
        return self._final[1], self.used

    @property
    def replayable(self) -> bool:
        """Whether a new mapper, told all these pings at once, would come to this very state."""
        self._read()
        heard = self.echoes.axes[np.isfinite(self.echoes.ranges)]
        return len(heard) <= MAX_SEARCHED and not (self._reordered or _start_bunched(heard))

    @property
    def inflation(self) -> float:
        """What sigma must be multiplied by, judging by how well the later echoes were foretold."""
        later = self.used[len(self.used) // 2 :]
        scores = [self._scores[number] for number in later if number in self._scores]
        needed = np.quantile(scores, 0.9) / 1.645 if len(scores) >= 10 else np.inf
        return float(np.clip(needed, *INFLATIONS))

    @property
    def calm(self) -> bool:
        """Whether no doubt is open, and no recent echo proved the map badly wrong."""
        recent = (self._scores.get(number, 0) for number in self.used[-CALM_ECHOES:])
        return not self.open_doubts() and max(recent, default=np.inf) < SHOCK_SIGMAS

    def open_doubts(self) -> list[int]:
        """The doubted pings whose aim is worth another try."""
        axes, heard = self.echoes.axes, np.isfinite(self.echoes.ranges)
        worth_it = []
        for number in self.doubted:
            same = axes @ axes[number] > np.cos(SAME_AIM)
            others = np.flatnonzero(same & heard)
            if same.sum() < MAX_TRIES and all(other in self.doubted for other in others):
                worth_it.append(number)
        return worth_it

    def failed_axes(self) -> Array:
        """The axes of pings that had no echo, or one that is not believed."""
        failed = np.isnan(self.echoes.ranges)
        failed[list(self.doubted)] = True
        return self.echoes.axes[failed]

    def _read(self) -> None:
        if not self._unread:
            return
        rows = [(*p.origin, p.pan_deg, p.tilt_deg, p.range_m or np.nan) for p in self._unread]
        table, old, self._unread = np.array(rows), self.echoes, []
        self._waiting += (len(old) + np.flatnonzero(np.isfinite(table[:, 5]))).tolist()
        self.echoes = Echoes(
            np.vstack([old.origins, table[:, :3]]),
            np.vstack([old.axes, direction(table[:, 3], table[:, 4])]),
            np.append(old.ranges, table[:, 5]),
        )

    def _evenly_first(self, numbers: list[int]) -> list[int]:
        """Each next the furthest in aim from those before, whatever order they came in."""
        echoes = self.echoes[numbers]
        order = np.lexsort((echoes.ranges, *echoes.axes.T))
        axes, nearness, chosen = echoes.axes[order], np.full(len(order), -2.0), []
        for _ in range(min(len(order), 2 * MAX_ECHOES)):
            best = int(np.argmin(nearness))
            chosen.append(numbers[order[best]])
            np.maximum(nearness, axes @ axes[best], out=nearness)
            nearness[best] = np.inf
        return chosen

    def _start(self, numbers: list[int]) -> None:
        heights = level_touching_points(self.echoes[numbers], self.half_width)[:, 2]
        middle = np.sort(heights)[len(heights) // 2]
        for number, miss in zip(numbers, heights - middle, strict=True):
            if abs(miss) > WILD_SHARE * abs(middle):
                self.doubted[number] = miss
            else:
                self.used.append(number)
        self._model = BedModel(self.echoes[self.used], self.radius, self.half_width)
        self._fitted_count = len(self.used)

    def _judge(self, numbers: list[int]) -> None:
        """Add to the model those of some echoes that it expects, or that others bear out."""
        assert self._model is not None
        self._horizon = max(self._horizon, max(numbers) + 1)
        echoes = self.echoes[numbers]
        soundings = self._model.place(echoes)
        misses, sigmas = self._model.misses(soundings)
        expected = ~self._is_surprising(misses, sigmas, echoes.ranges)
        self._scores = dict(zip(numbers, np.abs(misses) / sigmas, strict=True)) | self._scores
        for number, miss, fits in zip(numbers, misses, expected, strict=True):
            if fits:
                self.doubted.pop(number, None)
                self.used.append(number)
            else:
                self.doubted[number] = miss
        if expected.any():
            self._model = self._model.extended(echoes[expected], soundings[expected])
        if confirmed := [number for number in self.doubted if self._is_confirmed(number)]:
            for number in confirmed:
                del self.doubted[number]
            self.used += confirmed
            self._surprised = True
            self._false_alarms += 1
            echoes = self.echoes[confirmed]
            self._model = self._model.extended(echoes, self._model.place(echoes))

    def _is_confirmed(self, number: int) -> bool:
        """Whether other pings there had the same range. A double echo is never borne out."""
        assert self._model is not None
        miss, range_m = self.doubted[number], self.echoes.ranges[number]
        drop = -self.echoes.axes[number, 2] * range_m
        if abs(miss / drop + 0.5) < 0.08:  # twice as deep as the map
            return False
        slack = min(0.3 * abs(miss), 0.03 * range_m) + 3 * self._model.range_noise
        cosines = self.echoes.axes @ self.echoes.axes[number]
        others = list(self.doubted)
        credit = np.zeros(len(cosines))
        credit[others] = 0.5 * (cosines[others] > np.cos(NEARBY_AIM))  # all that a sweep offers
        credit[cosines > np.cos(SAME_AIM)] = 1
        credit[self._horizon :] = 0
        witnesses = credit @ (np.abs(self.echoes.ranges - range_m) < slack) - 1
        gross = abs(miss) > GROSS_SHARE * (drop + miss)
        common = len(self.doubted) > 2 + COMMON_SHARE * len(self.used)
        return witnesses >= (2 if gross or common else 1)

    def _refit_is_due(self) -> bool:
        count, before = len(self.used), self._fitted_count
        if count <= MAX_SEARCHED:
            return count >= max(1.2 * before, before + 5) or (
                self._surprised and count > before + 3
            )
        return count >= (1.2 if self._surprised else 1.4) * before

    def _refit(self) -> None:
        assert self._model is not None
        self._doubt_spike()
        self._model = self._model.refitted(len(self.used) <= MAX_SEARCHED or self._surprised)
        self._fitted_count, self._surprised = len(self.used), False
        if self.doubted:
            self._judge(list(self.doubted))

    def _doubt_spike(self) -> None:
        """Take back the worst echo if it slipped in while the map was too vague to object."""
        assert self._model is not None
        misses, sigmas = self._model.bed.leave_one_out()
        usual = np.minimum(sigmas, np.quantile(np.abs(misses), 0.8) * SPIKE / SURPRISE_SIGMAS)
        axes = self._model.echoes.axes
        spikes = np.flatnonzero(self._is_surprising(misses, usual, self._model.echoes.ranges))
        alone = [row for row in spikes if np.sum(axes @ axes[row] > np.cos(SAME_AIM)) == 1]
        if alone and len(self.used) > 2 * FIRST_ECHOES:
            row = max(alone, key=lambda row: abs(misses[row]) / sigmas[row])
            self._model = self._model.only(np.arange(len(self.used)) != row)
            self.doubted[self.used.pop(row)] = misses[row]

    def _is_surprising(self, misses: Array, sigmas: Array, ranges: Array) -> Array:
        """The limits widen where surprises keep proving true, as they do on a reef."""
        widening = np.clip((self._false_alarms + 3) / (2 * len(self.doubted) + 3), 1, 2)
        allowed = np.clip(SURPRISE_SIGMAS * sigmas, SURPRISE_SHARE * ranges, WILD_SHARE * ranges)
        return np.abs(misses) > widening * allowed


def _start_bunched(axes: Array, first: int = 20) -> bool:
    """Whether the first aims keep to a line or a corner, as a sweep's do."""
    if len(axes) <= first:
        return False
    early, overall = (np.linalg.eigvalsh(np.cov(some[:, :2].T))[0] for some in (axes[:first], axes))
    return bool(early < 0.2 * overall)
