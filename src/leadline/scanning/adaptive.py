"""The default strategy: ping where that most lowers the error of the whole map."""

import numpy as np
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.core.ping import Ping, Reach, aim, direction
from leadline.scanning.beam import axis_to_touch, bed_normals, level_touching_points
from leadline.scanning.bedmodel import SLOPE_STEP, BedModel
from leadline.scanning.disc import aim_within, sunflower
from leadline.scanning.lookout import Lookout
from leadline.scanning.mapper import FIRST_ECHOES, MAX_ECHOES, NEARBY_AIM, SAME_AIM, Mapper
from leadline.surfaces.gp import GaussianProcess

PLACES_AN_ECHO, LEAST_PLACES, MOST_PLACES = 6, 400, 1000
MAX_TRIES = 3  # at one aim, to settle a doubt
FISH_PINGS = 2  # other pings before a second try, so that a fish may leave
EXPLORE = 4
GAP_POWER = 1.0
GAIN_POWER = 1.0
FLOOR = 0.0


class Adaptive:
    """See docs/methods/scanning.md."""

    def __init__(self, radius: float, beam_deg: float, seed: int, reach: Reach) -> None:
        self.radius, self.reach, self.seed = radius, reach, seed
        self.half_width = float(np.radians(beam_deg / 2))
        self.mapper = Mapper(radius, self.half_width)
        self._lookout: Lookout | None = None
        self._last: Ping | None = None
        self._targets = np.empty((0, 2))
        self._base = None

    @property
    def exhausted(self) -> bool:
        return len(self.mapper.used) >= MAX_ECHOES

    @property
    def settled(self) -> bool:
        return not self._open_doubts()

    def tell(self, pings: list[Ping]) -> None:
        self.mapper.tell(pings)
        self._last = pings[-1] if pings else self._last

    def ask(self) -> tuple[float, float]:
        model = self.mapper.current()
        count = len(self.mapper.echoes)
        if model is None:
            axis = self._opening_axis(count)
        elif due := [number for number in self._open_doubts() if number + FISH_PINGS < count]:
            axis = self.mapper.echoes.axes[due[0]]
        else:
            axis = self._best_axis(model)
        pan, tilt, _ = aim_within(axis, self.reach)
        return float(pan), float(tilt)

    def surface(self):
        return self.mapper.final()[0].bed

    def echoes(self) -> Array:
        model, used = self.mapper.final()
        points = np.full((len(self.mapper.echoes), 3), np.nan)
        points[used] = self.radius * model.soundings.xyz
        return points

    def estimated_error(self) -> float:
        model = self.mapper.current()
        if model is None:
            return np.inf
        return float(np.sqrt(self._watch(model).variance.mean()))

    def _open_doubts(self) -> list[int]:
        axes = self.mapper.echoes.axes
        out = []
        for number in self.mapper.doubted:
            same = np.flatnonzero(axes @ axes[number] > np.cos(SAME_AIM))
            heard = same[np.isfinite(self.mapper.echoes.ranges[same])]
            if len(same) < MAX_TRIES and all(other in self.mapper.doubted for other in heard):
                out.append(number)
        return out

    def _opening_axis(self, count: int) -> Array:
        heard = np.flatnonzero(np.isfinite(self.mapper.echoes.ranges))
        turn = np.random.default_rng(self.seed).uniform(0, 2 * np.pi)
        if len(heard) == 0:
            return direction(np.degrees(turn) + 137.5 * count, min(5.0 * count, 10 + count % 30))
        depth = np.median(level_touching_points(self.mapper.echoes[heard], self.half_width)[:, 2])
        spot = sunflower(FIRST_ECHOES + 1, self.radius, turn + count // 8)[count % 8]
        return np.append(spot, depth)

    def _watch(self, model: BedModel) -> Lookout:
        old, bed = self._lookout, model.bed
        if old is not None and old.bed.kernel is bed.kernel:
            old.follow(bed)
            return old
        count = int(np.clip(PLACES_AN_ECHO * len(bed.z), LEAST_PLACES, MOST_PLACES))
        turn = np.random.default_rng([self.seed, len(bed.z)]).uniform(0, 2 * np.pi)
        self._lookout = Lookout(bed, sunflower(count, self.radius, turn))
        return self._lookout

    def _best_axis(self, model: BedModel) -> Array:
        lookout = self._watch(model)
        places = np.column_stack([lookout.xy, lookout.height])
        gap = cdist(lookout.xy, np.vstack([model.bed.xy, self._targets])).min(axis=1)
        spacing = self.radius / np.sqrt(len(model.bed.z))
        gap = np.minimum(gap, 1.5 * (self.radius - np.hypot(*lookout.xy.T)) + 0.7 * spacing)
        gains = lookout.gains()
        worth = (gains + FLOOR * gains.mean()) ** GAIN_POWER * gap**GAP_POWER
        if len(self.mapper.echoes) % EXPLORE == 0 or len(model.bed.z) < 20:
            worth = gap**4
        best = int(np.argmax(worth))
        self._targets = np.vstack([self._targets, lookout.xy[best]])
        normal = bed_normals(model.bed, lookout.xy[best : best + 1], SLOPE_STEP * self.radius)[0]
        return axis_to_touch(places[best], normal, self.half_width)
