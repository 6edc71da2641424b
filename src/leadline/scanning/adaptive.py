"""The default strategy: ping where that most lowers the error of the whole map."""

import numpy as np
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.core.ping import Ping, Reach, direction
from leadline.core.surface import Surface
from leadline.scanning.acquisition_function import AcquisitionFunction
from leadline.scanning.beam import Echoes, level_touching_points
from leadline.scanning.bedmodel import BedModel
from leadline.scanning.disc import GOLDEN_ANGLE, aim_within, sunflower
from leadline.scanning.mapper import FIRST_ECHOES, MAX_ECHOES, Mapper
from leadline.scanning.scansurface import ScanSurface
from leadline.scanning.setup import Setup

PLACES_AN_ECHO, LEAST_PLACES, MOST_PLACES = 6, 400, 1000
FISH_PINGS = 2  # other pings before a second try at an aim, so that a fish may leave
# The map cannot know of a hole that no ping has touched. So the first pings, and then one in
# every few, go to the widest gap.
EVEN_PINGS, EXPLORE_EVERY = 20, 4
RESCAN_EXPLORES_EVERY = (2, 8)  # until it has found a change, and afterwards
# A place's utility is discounted for each failed ping nearer to it than any good one, and enough
# of them mark it as unseen. Both are milder for a sounder that often fails anywhere.
FAILURE_DISCOUNTS = (0.2, 0.6)
BLIND_FAILURES = 4
CHANGE_WEIGHT, CHANGE_REACH = 10.0, 0.2  # what bed near a change counts for, out to so many radii
BACK_SLOPE_DISCOUNT = 0.1
REPEATS = (16, 48)  # these pings repeat the last aim, which alone tells noise from roughness
LEAST_PING_S = 0.1  # were pings free, the head would never move


class Adaptive:
    """Aims by the `AcquisitionFunction` of a `Mapper`'s model."""

    def __init__(self, setup: Setup, seed: int, reach: Reach) -> None:
        self.radius, self.reach, self.mapper = setup.radius, reach, Mapper(setup)
        # Each rescan probes other places than the last, whatever its seed.
        self.seed = seed + (int(setup.earlier.digest, 16) if setup.earlier else 0)
        self._acquisition: AcquisitionFunction | None = None
        self._last = Ping(0.0, 0.0, None)

    @property
    def exhausted(self) -> bool:
        return len(self.mapper.used) >= MAX_ECHOES

    @property
    def settled(self) -> bool:
        return self.mapper.calm

    def tell(self, pings: list[Ping]) -> None:
        self.mapper.tell(pings)
        self._last = pings[-1] if pings else self._last

    def ask(self) -> tuple[float, float]:
        model = self.mapper.current()
        count = len(self.mapper.echoes)
        # Found even when a doubt comes first, so that the candidates are renewed at the same ping
        # whether or not the caller reads the accuracy.
        axis = self._opening_axis(count) if model is None else self._best_axis(model)
        if due := [ping for ping in self.mapper.open_doubts() if ping + FISH_PINGS < count]:
            axis = self.mapper.echoes.axes[due[0]]
        elif count in REPEATS and self._last.range_m is not None and not self.mapper.setup.earlier:
            axis = self.mapper.echoes.axes[-1]
        pan, tilt, _ = aim_within(axis, self.reach)
        return float(pan), float(tilt)

    def surface(self) -> Surface:
        return ScanSurface(self.mapper.final()[0], self.mapper.inflation)

    def echoes(self) -> Array:
        model, used = self.mapper.final()
        points = np.full((len(self.mapper.echoes), 3), np.nan)
        points[used] = model.bed_points
        return points

    def accuracy(self) -> tuple[float, float]:
        model = self.mapper.current()
        if model is None:
            return np.inf, 0.0
        acquisition, _, seen = self._candidates(model)
        if not seen.any():
            return np.inf, 1.0
        variance = self.mapper.inflation**2 * acquisition.variance + acquisition.width_variance
        return float(np.sqrt(variance[seen].mean())), float(1 - seen.mean())

    def _opening_axis(self, count: int) -> Array:
        """Straight down until an echo gives the depth, then evenly over the disc."""
        heard = np.flatnonzero(np.isfinite(self.mapper.echoes.ranges))
        turn = np.random.default_rng(self.seed).uniform(0, 2 * np.pi)
        if len(heard) == 0:
            return direction(np.degrees(turn + GOLDEN_ANGLE * count), 7.0 * (count % 8))
        setup, (lap, place) = self.mapper.setup, divmod(count, FIRST_ECHOES + 1)
        depth = np.median(level_touching_points(self.mapper.echoes[heard], setup.half_width)[:, 2])
        spot = sunflower(FIRST_ECHOES + 1, self.radius, turn + lap)[place]
        sector = min(1, (self.reach.pan_max_deg - self.reach.pan_min_deg) / 360)
        turns = np.degrees(np.arctan2(spot[1], spot[0]) + GOLDEN_ANGLE * np.arange(12)) + 180
        pans, range_m = (
            self.reach.pan_min_deg + sector * (turns % 360),
            np.hypot(np.hypot(*spot), depth),
        )
        axes = direction(pans, np.degrees(np.arctan2(np.hypot(*spot), -depth)))
        clearance = self.mapper.skyline.clearance(
            Echoes(0 * axes, axes, np.full(12, 1.5 * range_m))
        )
        return axes[np.argmax(clearance > 2 * setup.berth)]

    def _best_axis(self, model: BedModel) -> Array:
        acquisition, failures, seen = self._candidates(model)
        spacing = self.radius / np.sqrt(len(model.echoes))
        to_edge = self.radius - np.hypot(*acquisition.xy.T)
        changed = model.changed_places()
        every = RESCAN_EXPLORES_EVERY[len(changed) > 0] if model.setup.earlier else EXPLORE_EVERY
        if len(model.echoes) < EVEN_PINGS or len(self.mapper.echoes) % every == 0:
            utility = np.minimum(acquisition.gap, 1.5 * to_edge + 0.7 * spacing) ** 3
        else:
            utility = acquisition.variance_reduction(seen) * acquisition.gap
            # One ping in a new hole looks like noise to the fit, until others land beside it.
            away = cdist(acquisition.xy, changed).min(axis=1, initial=np.inf) / self.radius
            utility *= 1 + CHANGE_WEIGHT * np.exp(-((away / CHANGE_REACH) ** 2))
        utility *= np.clip(2 * self._failure_rate, *FAILURE_DISCOUNTS) ** failures
        utility *= np.where(acquisition.facing, 1, BACK_SLOPE_DISCOUNT)
        utility /= self._seconds_to(acquisition)
        return acquisition.axes[np.lexsort((utility, acquisition.clear))[-1]]

    def _candidates(self, model: BedModel) -> tuple[AcquisitionFunction, Array, Array]:
        """The acquisition function, the failed pings by place, and the places that can be seen."""
        if self._acquisition is not None and model.extends(self._acquisition.bed):
            self._acquisition.follow(model)
        else:
            count = int(np.clip(PLACES_AN_ECHO * len(model.echoes), LEAST_PLACES, MOST_PLACES))
            count = MOST_PLACES if model.setup.piles else count  # so that some lie close to a face
            turn = np.random.default_rng([self.seed, len(model.echoes)]).uniform(0, 2 * np.pi)
            self._acquisition = AcquisitionFunction(
                model, sunflower(count, self.radius, turn), self.reach, self.mapper.skyline
            )
        failures = self._acquisition.failures(self.mapper.failed_axes())
        blind = failures >= BLIND_FAILURES / (1 - self._failure_rate)
        return self._acquisition, failures, self._acquisition.visible & ~blind

    @property
    def _failure_rate(self) -> float:
        return len(self.mapper.failed_axes()) / len(self.mapper.echoes)

    def _seconds_to(self, acquisition: AcquisitionFunction) -> Array | float:
        if self.reach.slew_deg_s is None:
            return 1.0
        pan, tilt, _ = aim_within(direction(self._last.pan_deg, self._last.tilt_deg), self.reach)
        travel = np.maximum(np.abs(acquisition.pan - pan), np.abs(acquisition.tilt - tilt))
        return max(self.reach.ping_s, LEAST_PING_S) + travel / self.reach.slew_deg_s
