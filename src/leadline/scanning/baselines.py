"""The published scanner's strategies, and two that ignore what they find.

All share the published model: each echo lies on the beam's axis, and the bed is a Gaussian
process with a squared-exponential kernel.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping, Reach, direction
from leadline.scanning.disc import aim_within, sunflower
from leadline.scanning.setup import Setup
from leadline.surfaces.gp import MAX_POINTS, GaussianProcess, fit_gp

SWEEP_STEP_DEG = 2.0
FIRST_PINGS = 6  # spread evenly, before a kernel can be fitted
CANDIDATES = 2000
REFIT_EVERY_PING_UNTIL = 150  # echoes; afterwards, when their number has grown by `REFIT_GROWTH`
REFIT_GROWTH = 1.2


class AxisScan:
    """What the baselines share. Each adds `ask`."""

    exhausted = False
    settled = True

    def __init__(self, setup: Setup, seed: int, reach: Reach) -> None:
        self.radius, self.reach, self.rng = setup.radius, reach, np.random.default_rng(seed)
        self._points: list[Array] = []
        self._fitted: GaussianProcess | None = None
        self._echo_count = self._fitted_count = 0
        self._accuracy, self._accuracy_count = (np.inf, 0.0), 0

    def ask(self) -> tuple[float, float]:
        raise NotImplementedError

    def tell(self, pings: list[Ping]) -> None:
        for ping in pings:
            along = direction(ping.pan_deg, ping.tilt_deg)
            self._points.append(ping.origin + (ping.range_m or np.nan) * along)
            self._echo_count += ping.range_m is not None

    def echoes(self) -> Array:
        return np.reshape(self._points, (-1, 3))

    def surface(self) -> GaussianProcess:
        if self._echo_count == 0:
            raise LeadlineError("scan: no ping has had an echo; check that the head faces the bed.")
        if self._fitted is None or self._fitted_count != self._echo_count:
            xyz = self._heard()[:: -(-self._echo_count // MAX_POINTS)]
            self._fitted = fit_gp(xyz[:, :2], xyz[:, 2], "squared-exponential")
            self._fitted_count = self._echo_count
        return self._fitted

    def accuracy(self) -> tuple[float, float]:
        if self._echo_count >= FIRST_PINGS and self._is_stale(self._accuracy_count):
            disc = sunflower(400, self.radius)
            height, sigma = self.surface().predict(disc)
            reachable = aim_within(np.column_stack([disc, height]), self.reach)[2]
            error = float(np.sqrt(np.mean(sigma[reachable] ** 2))) if reachable.any() else np.inf
            self._accuracy, self._accuracy_count = (error, 1 - reachable.mean()), self._echo_count
        return self._accuracy

    def _is_stale(self, counted: int) -> bool:
        growth = 1.0 if self._echo_count <= REFIT_EVERY_PING_UNTIL else REFIT_GROWTH
        return self._echo_count > counted * growth

    def _heard(self) -> Array:
        points = self.echoes()
        return points[np.isfinite(points[:, 0])]

    def _aim_at(self, xy: Array, height: float | None = None) -> tuple[float, float]:
        """Aim at a position, by default as if the bed were level."""
        if height is None:
            height = float(np.median(self._heard()[:, 2])) if self._echo_count else -np.inf
        pan, tilt, _ = aim_within(np.array([*xy, height]), self.reach)
        return float(pan), float(tilt)


class Sweep(AxisScan):
    """The conventional scan: 2° steps from centre to edge, a 2° turn, and back."""

    def __init__(self, setup: Setup, seed: int, reach: Reach) -> None:
        super().__init__(setup, seed, reach)
        self._aims = self._pattern()
        self._next = next(self._aims)

    def ask(self) -> tuple[float, float]:
        return self._next

    def tell(self, pings: list[Ping]) -> None:
        for ping in pings:
            super().tell([ping])
            following = next(self._aims, None)
            self.exhausted = following is None
            self._next = following or self._next

    @property
    def settled(self) -> bool:  # type: ignore[override]
        """Until it has gone round, a sweep knows nothing of the rest of the disc."""
        return self.exhausted

    def _pattern(self) -> Iterator[tuple[float, float]]:
        sector = self.reach.pan_max_deg - self.reach.pan_min_deg
        turns = np.arange(0, min(sector + 1e-9, 360), SWEEP_STEP_DEG)
        pans = (self.reach.pan_min_deg + turns).tolist()
        for outward, inward in zip(pans[::2], [*pans[1::2], None], strict=False):
            tilts: list[float] = []
            for tilt in count(0.0, SWEEP_STEP_DEG):
                if tilt > self.reach.tilt_max_deg or (tilts and self._reached_edge(tilts[-1])):
                    break
                tilts.append(tilt)
                yield outward, tilt
            if inward is not None:
                yield from ((inward, tilt) for tilt in reversed(tilts))

    def _reached_edge(self, tilt_deg: float) -> bool:
        """Whether the last ping reached the edge, judged by recent depths to ride out bad ones."""
        heights = [z for *_, z in self._points[-5:] if np.isfinite(z)]
        return bool(heights) and -np.median(heights) * np.tan(np.radians(tilt_deg)) >= self.radius


class MaxSigma(AxisScan):
    """The published Bayesian scan: ping where the fitted surface's sigma is greatest."""

    def __init__(self, setup: Setup, seed: int, reach: Reach) -> None:
        super().__init__(setup, seed, reach)
        turn = self.rng.uniform(0, 2 * np.pi)
        self._opening = sunflower(FIRST_PINGS, self.radius, turn)
        self._candidates = sunflower(CANDIDATES, self.radius, turn)
        self._tries = np.zeros(CANDIDATES)

    def ask(self) -> tuple[float, float]:
        if self._echo_count < FIRST_PINGS:
            return self._aim_at(self._opening[len(self._points) % FIRST_PINGS])
        height, sigma = self._current().predict(self._candidates)
        reachable = aim_within(np.column_stack([self._candidates, height]), self.reach)[2]
        best = np.lexsort((sigma, -self._tries, reachable))[-1]
        # Sigma stays high where the bed is hidden. Without this the scan would stick there.
        near = np.hypot(*(self._candidates - self._candidates[best]).T) < 0.06 * self.radius
        self._tries += near
        return self._aim_at(self._candidates[best], height[best])

    def _current(self) -> GaussianProcess:
        if self._fitted is None or self._is_stale(self._fitted_count):
            return self.surface()
        xyz = self._heard()
        return GaussianProcess(xyz[:, :2], xyz[:, 2], self._fitted.kernel, self._fitted.noise)


class Random(AxisScan):
    """Positions drawn evenly over the disc."""

    def ask(self) -> tuple[float, float]:
        area, turn = self._draw()
        reach = self.reach
        pan = np.radians(reach.pan_min_deg + turn * min(360, reach.pan_max_deg - reach.pan_min_deg))
        return self._aim_at(self.radius * np.sqrt(area) * np.array([np.cos(pan), np.sin(pan)]))

    def _draw(self) -> Array:
        return self.rng.random(2)


class Sobol(Random):
    """Positions from a scrambled Sobol sequence, which leaves smaller gaps than chance."""

    def __init__(self, setup: Setup, seed: int, reach: Reach) -> None:
        from scipy.stats import qmc

        super().__init__(setup, seed, reach)
        self._sequence = qmc.Sobol(2, seed=seed).random_base2(14)

    def _draw(self) -> Array:
        return self._sequence[len(self._points) % len(self._sequence)]
