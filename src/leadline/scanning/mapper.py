"""Which echoes to believe, by a mixture likelihood, and when to fit the map afresh."""

from dataclasses import replace
from itertools import compress

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping, direction
from leadline.scanning.beam import SAME_AIM, Echoes, level_touching_points
from leadline.scanning.bedmodel import MAX_SEARCHED, BedModel
from leadline.scanning.scansurface import LEAST_INFLATION
from leadline.scanning.setup import Setup
from leadline.scanning.structures import HIGH, Skyline, notice_piles, share_risen

FIRST_ECHOES = 7  # enough for their middle depth to expose a false one
MAX_ECHOES = 2500  # in the map; of a longer log, the most evenly spread
FISH, DOUBLE, OTHER = 0.68, 0.3, 0.02  # shares of false echoes: above the bed, twice as far, else
DOUBLE_SPREAD = 0.2  # of the depth, about twice that
SIGMA_SHARES = (0.002, 0.04)  # of the range: no map is judged by as surer, or vaguer, than this
NEARBY_AIM = np.radians(3.0)
CALM_ECHOES, SHOCK_SIGMAS = 30, 8.0  # a wall or a new hole shows as a miss this large
MAX_TRIES = 3  # at one aim, to settle a doubt
MOST_INFLATION = 2.0


class Mapper:
    """Takes pings in, lazily, and keeps a `BedModel` of those that it believes.

    A doubted echo is left out until another ping there agrees with it, or the map comes to.

    Attributes:
        echoes: a row for every ping; the range is NaN if it had no echo.
        used: the numbers of the pings in the model, in its order.
        doubted: the numbers of those left out as false.
        setup, skyline: with any piles that have been noticed.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self.skyline, self._given = setup, Skyline(setup.piles), setup.piles
        self.echoes = Echoes(np.empty((0, 3)), np.empty((0, 3)), np.empty(0))
        self.used: list[int] = []
        self.doubted: list[int] = []
        self._scores: dict[int, float] = {}
        self._heard: list[int] = []  # those taken in so far, whatever became of them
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
            self._notice_piles(waiting[:room])
            self._judge(self._off_faces(waiting[:room], self.skyline))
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
                    "scan: no ping has had an echo from the bed; check that the head faces it."
                )
            return BedModel(self.echoes[self._waiting], self.setup), self._waiting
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
        return float(np.clip(needed, LEAST_INFLATION, MOST_INFLATION))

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
        failed[self.doubted] = True
        return self.echoes.axes[failed]

    def _read(self) -> None:
        if not self._unread:
            return
        rows = [(*p.origin, p.pan_deg, p.tilt_deg, p.range_m or np.nan) for p in self._unread]
        table, first, self._unread = np.array(rows), len(self.echoes), []
        self.echoes += Echoes(table[:, :3], direction(table[:, 3], table[:, 4]), table[:, 5])
        heard = first + np.flatnonzero(np.isfinite(table[:, 5]))
        self._waiting += self._off_faces(heard.tolist(), Skyline(self._given))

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
        points = level_touching_points(self.echoes[numbers], self.setup.half_width)
        heights = points[:, 2] - self.setup.baseline(points[:, :2])
        misses = heights - np.sort(heights)[len(heights) // 3]  # faces and fish lie above the bed
        odds, self._heard = self._odds(numbers, misses, np.inf), [*numbers]
        self.doubted = list(compress(numbers, odds < 1))
        self.used = [number for number in numbers if number not in self.doubted]
        self._model = BedModel(self.echoes[self.used], self.setup)
        self._fitted_count = len(self.used)

    def _notice_piles(self, numbers: list[int]) -> None:
        """If with these new echoes a pile explains more than before, map afresh without it."""
        before, half_width = self._heard, self.setup.half_width
        heard = self._heard = before + numbers
        high = share_risen(self.echoes[heard], half_width)[len(before) :] > HIGH
        if not self._off_faces(list(compress(numbers, high)), self.skyline):
            return
        if not (found := notice_piles(self.echoes[heard], half_width, self.setup.radius)):
            return
        skyline = Skyline([*self._given, *found])
        clear, used = self._off_faces(heard, skyline), self._off_faces(self.used, skyline)
        if used and len(clear) < len(self._off_faces(heard, self.skyline)):
            self.setup, self.skyline = replace(self.setup, piles=skyline.piles), skyline
            self.used, self.doubted = used, sorted({*clear} - {*used, *numbers})
            self._model = BedModel(self.echoes[used], self.setup)
            self._refit()

    def _off_faces(self, numbers: list[int], skyline: Skyline) -> list[int]:
        clear = skyline.clearance(self.echoes[numbers]) > self.setup.berth
        return list(compress(numbers, clear))

    def _judge(self, numbers: list[int]) -> None:
        """Add to the model those of some echoes that it expects, or that others bear out."""
        assert self._model is not None
        if not numbers:
            return
        soundings = self._model.place(self.echoes[numbers])
        misses, sigmas = self._model.misses(soundings)
        self._scores = dict(zip(numbers, np.abs(misses) / sigmas, strict=True)) | self._scores
        odds = self._odds(numbers, misses, sigmas)
        self.doubted = sorted({*self.doubted, *numbers})
        believed = odds * self._support(numbers, misses) > 1
        self.used += compress(numbers, believed)
        self.doubted = sorted({*self.doubted} - {*self.used})
        if believed.any():
            self._model = self._model.extended(self.echoes[numbers][believed], soundings[believed])
            self._surprised |= bool((np.abs(misses) / sigmas)[believed].max() > SHOCK_SIGMAS / 2)
        if (odds[believed] <= 1).any():  # its witnesses now fit the map
            self._judge(self.doubted)

    def _odds(self, numbers: list[int], misses: Array, sigmas: Array | float) -> Array:
        """That each echo is the bed, whose misses follow Student's t, and is not a false one."""
        ranges, depths = self.echoes.ranges[numbers], self._depths(numbers, misses)
        sigmas = np.clip(sigmas, *np.outer(SIGMA_SHARES, ranges))
        doubled = np.abs(misses / depths + 1) < DOUBLE_SPREAD
        false = FISH * (misses > 0) + DOUBLE * doubled / (2 * DOUBLE_SPREAD) + OTHER
        bed = 0.375 * (1 + (misses / sigmas) ** 2 / 4) ** -2.5 / sigmas
        return bed / (self._false_rate * false / depths)

    def _support(self, numbers: list[int], misses: Array) -> Array:
        """The Bayes factor from other doubted pings of about that aim and range.

        A double echo has none, since it repeats as the bed does.
        """
        assert self._model is not None
        echoes, others = self.echoes[numbers], self.echoes[self.doubted]
        angles = np.arccos((echoes.axes @ others.axes.T).clip(-1, 1))
        noise = SIGMA_SHARES[0] + self._model.range_noise / echoes.ranges[:, None]
        slack = np.hypot(angles, 2 * noise)
        apart = (others.ranges / echoes.ranges[:, None] - 1) / slack
        factors = np.exp(-(apart**2) / 2) / (np.sqrt(2 * np.pi) * slack * self._false_rate)
        factors *= (angles < NEARBY_AIM) & np.not_equal.outer(numbers, self.doubted)
        factors[np.abs(misses / self._depths(numbers, misses) + 1) < DOUBLE_SPREAD] = 0
        return np.exp(np.log1p(factors).sum(axis=1).clip(max=99))

    def _depths(self, numbers: list[int], misses: Array) -> Array:
        """Of the map below the head, where these echoes missed it."""
        echoes = self.echoes[numbers]
        return np.maximum(misses - echoes.axes[:, 2] * echoes.ranges, 1e-3 * echoes.ranges)

    @property
    def _false_rate(self) -> float:
        return (len(self.doubted) + 0.5) / (len(self._heard) + 25)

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
        self._judge(self.doubted)

    def _doubt_spike(self) -> None:
        """Take back the worst echo if it slipped in while the map was too vague to object."""
        assert self._model is not None
        misses, sigmas = self._model.bed.leave_one_out()
        odds = self._odds(self.used, misses, np.minimum(sigmas, np.quantile(np.abs(misses), 0.8)))
        if odds.min() < 1 and len(self.used) > 2 * FIRST_ECHOES:
            row = int(odds.argmin())
            self._model = self._model.only(np.arange(len(self.used)) != row)
            self.doubted.append(self.used.pop(row))


def _start_bunched(axes: Array, first: int = 20) -> bool:
    """Whether the first aims keep to a line or a corner, as a sweep's do."""
    if len(axes) <= first:
        return False
    early, overall = (np.linalg.eigvalsh(np.cov(some[:, :2].T))[0] for some in (axes[:first], axes))
    return bool(early < 0.2 * overall)
