"""Where to ping next, and the bed that the pings so far describe."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from numbers import Real
from typing import Protocol, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping, Reach
from leadline.core.surface import Surface
from leadline.io.pinglogs.earlier import EarlierMap
from leadline.scanning.adaptive import Adaptive
from leadline.scanning.baselines import MaxSigma, Random, Sobol, Sweep
from leadline.scanning.scansurface import ScanSurface, earlier_map
from leadline.scanning.setup import Setup
from leadline.surfaces.piles import Pile

MAX_BEAM_DEG = 60.0
DATA_SHEET_SHARE = 0.25  # the sigma of a width that was not calibrated
MAX_RANGE_M = 20_000.0  # past the deepest sea
# A scan stops when this many times its estimated error is within the tolerance, since the
# estimate is right on average and the tolerance is to be met 9 times in 10.
STOP_MARGIN = 1.7
LEAST_PINGS = 70  # fewer could step over a hole a sixth as wide as the disc
LEAST_RESCAN_PINGS = 40  # a quarter as wide, but the next rescan probes other places


class Strategy(Protocol):
    """A way to choose aims, with the model of the bed that goes with it."""

    @property
    def exhausted(self) -> bool:
        """Whether it has no more aims to offer."""

    @property
    def settled(self) -> bool:
        """Whether its estimated error may be acted on."""

    def ask(self) -> tuple[float, float]: ...
    def tell(self, pings: list[Ping]) -> None: ...
    def surface(self) -> Surface: ...
    def echoes(self) -> Array: ...
    def accuracy(self) -> tuple[float, float]:
        """`Planner.estimated_error` and `Planner.unseen`."""


STRATEGIES: dict[str, Callable[[Setup, int, Reach], Strategy]] = {
    "adaptive": Adaptive,
    "max-sigma": MaxSigma,
    "sweep": Sweep,
    "sobol": Sobol,
    "random": Random,
}


class Planner:
    """Chooses where a pan-and-tilt echosounder pings, and maps the bed from its ranges.

    It is told neither the depth nor the noise: it learns both.

    Args:
        radius: of the disc of bed below the head, in metres.
        beam_deg: the full width of the cone in which the sounder reports the nearest bed.
        strategy: a key of `STRATEGIES`.
        reach: where the rig can aim, and what moving costs.
        tolerance: the RMS error, in metres, at which the scan is `done`.
        beam_sigma_deg: how well `beam_deg` is known. None is a quarter of it, and 0 is exact.
        piles: piles and walls in the scanner frame, to aim round. It notices any others.
        earlier: the bed as last mapped, in the scanner frame, such as an old planner's `surface()`.
            The pings then go to what has changed. That planner's piles are kept, if none are given.

    Attributes:
        pings: all that it has been told, in order.
        history: `estimated_error` by number of pings, for each time that it was read.
        least_pings: before which no tolerance counts as met.

    >>> planner = Planner(radius=0.4)
    >>> for _ in range(10):
    ...     pan_deg, tilt_deg = planner.ask()
    ...     planner.tell(pan_deg, tilt_deg, range_m=0.5 / math.cos(math.radians(tilt_deg)))
    >>> planner.surface().predict([(0.1, 0.2)])[0].round(3)
    array([-0.5])
    """

    def __init__(
        self,
        radius: float,
        beam_deg: float = 0.0,
        seed: int = 0,
        *,
        strategy: str = "adaptive",
        reach: Reach = Reach(),  # noqa: B008 (frozen)
        tolerance: float | None = None,
        beam_sigma_deg: float | None = None,
        piles: Sequence[Pile] | None = None,
        earlier: Surface | EarlierMap | None = None,
    ) -> None:
        _check_settings(radius, beam_deg, seed, strategy, reach, tolerance)
        self.radius, self.beam_deg, self.strategy = float(radius), float(beam_deg), strategy
        self.reach, self.tolerance = reach, tolerance
        self.pings: list[Ping] = []
        self.history: dict[int, float] = {}
        self.setup = _setup(self.radius, self.beam_deg, beam_sigma_deg, piles, earlier)
        if strategy != "adaptive" and (self.setup.piles or self.setup.earlier):
            raise LeadlineError(
                f"strategy: {strategy} takes no piles or earlier map; use adaptive."
            )
        self.least_pings = LEAST_RESCAN_PINGS if self.setup.earlier else LEAST_PINGS
        self._new_strategy = partial(STRATEGIES[strategy], self.setup, seed, reach)
        self._strategy = self._new_strategy()
        self._asked: tuple[float, float] | None = None

    def ask(self) -> tuple[float, float]:
        """The pan and tilt, in degrees, of the next ping. It stays the same until `tell`."""
        if self._asked is None:
            with _one_thread():
                self._asked = self._strategy.ask()
        return self._asked

    def tell(
        self,
        pan_deg: float,
        tilt_deg: float,
        range_m: float | None,
        origin: tuple[float, float, float] = (0.0, 0.0, 0.0),
    ) -> None:
        """Report a ping at any aim. A range of None, NaN, infinity or 0 means no echo."""
        self.tell_many([Ping(pan_deg, tilt_deg, range_m, origin=origin)])

    def tell_many(self, pings: Iterable[Ping]) -> None:
        """Report any number of pings, such as a whole log."""
        checked = [_checked(ping) for ping in pings]
        self.pings += checked
        self._asked = None
        with _one_thread():
            self._strategy.tell(checked)

    def replay(self) -> None:
        """Become what a new planner would be if it were told all these pings at once."""
        earlier, pings = self._strategy, self.pings
        self._strategy, self.pings = self._new_strategy(), []
        self.tell_many(pings)
        if isinstance(earlier, Adaptive) and earlier.mapper.replayable:
            cast(Adaptive, self._strategy).mapper = earlier.mapper

    def surface(self) -> Surface:
        """The bed in the scanner frame. Later pings do not change the object returned."""
        with _one_thread():
            return self._strategy.surface()

    def echoes(self) -> Array:
        """Where each ping met the bed, (pings, 3); NaN if it had no echo or was not believed."""
        with _one_thread():
            return self._strategy.echoes()

    @property
    def piles(self) -> tuple[Pile, ...]:
        """Those that it was given, and then those that it has noticed."""
        if not isinstance(self._strategy, Adaptive):
            return ()
        with _one_thread():
            self._strategy.mapper.current()
        return self._strategy.mapper.setup.piles

    @property
    def estimated_error(self) -> float:
        """The expected RMS error in metres over the bed that can be seen; infinite at first."""
        with _one_thread():
            self.history[len(self.pings)] = self._strategy.accuracy()[0]
        return self.history[len(self.pings)]

    @property
    def unseen(self) -> float:
        """The share of the disc that is out of reach, hidden by a pile, or gives no echoes."""
        with _one_thread():
            return self._strategy.accuracy()[1]

    @property
    def tolerance_met(self) -> bool:
        """Whether the RMS error is, with 90% confidence, within the tolerance."""
        return (
            self.tolerance is not None
            and len(self.pings) >= self.least_pings
            and STOP_MARGIN * self.estimated_error <= self.tolerance
            and self._strategy.settled
        )

    @property
    def done(self) -> bool:
        """Whether the tolerance is met, or the strategy has no more aims to offer."""
        return self._strategy.exhausted or self.tolerance_met


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _one_thread() -> AbstractContextManager[object]:
    """Rounding that varied with the thread count would change the aims, and so the whole scan."""
    return _thread_pools().limit(limits=1, user_api="blas")


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _check_settings(
    radius: float, beam_deg: float, seed: int, strategy: str, reach: Reach, tolerance: float | None
) -> None:
    if not (_is_finite(radius) and radius > 0):
        raise LeadlineError(f"radius: is {radius!r}; give the disc's radius in metres, above 0.")
    if not (_is_finite(beam_deg) and 0 <= beam_deg <= MAX_BEAM_DEG):
        raise LeadlineError(f"beam_deg: is {beam_deg!r}; give 0 to {MAX_BEAM_DEG:g} degrees.")
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise LeadlineError(f"seed: is {seed!r}; give a whole number, 0 or more.")
    if strategy not in STRATEGIES:
        raise LeadlineError(f"strategy: {strategy!r} is unknown; use {', '.join(STRATEGIES)}.")
    if not (reach.tilt_max_deg > 0 and reach.pan_max_deg > reach.pan_min_deg):
        raise LeadlineError("reach: holds no area; widen its pan or tilt limits.")
    if tolerance is not None and not (_is_finite(tolerance) and tolerance > 0):
        raise LeadlineError(f"tolerance: is {tolerance!r}; give an RMS error in metres, above 0.")


def _setup(
    radius: float,
    beam_deg: float,
    sigma_deg: float | None,
    piles: Sequence[Pile] | None,
    earlier: Surface | EarlierMap | None,
) -> Setup:
    sigma_deg = DATA_SHEET_SHARE * beam_deg if sigma_deg is None else sigma_deg
    if not (_is_finite(sigma_deg) and 0 <= sigma_deg <= MAX_BEAM_DEG):
        raise LeadlineError(
            f"beam_sigma_deg: is {sigma_deg!r}; give 0 to {MAX_BEAM_DEG:g} degrees."
        )
    if piles is None:
        piles = earlier.model.setup.piles if isinstance(earlier, ScanSurface) else ()
    if not all(isinstance(pile, Pile) for pile in piles):
        raise LeadlineError("piles: are not outlines; make each with Pile.round(x, y, diameter).")
    if any(pile.distance(np.zeros((1, 2)))[0] <= 0 for pile in piles):
        raise LeadlineError("piles: one has the head inside it; check its position and its size.")
    if not (earlier is None or isinstance(earlier, EarlierMap)):
        if not hasattr(earlier, "predict"):
            raise LeadlineError("`earlier=`: is not a surface; give an old planner's surface().")
        with _one_thread():
            earlier = earlier_map(earlier, radius)
    return Setup(
        radius, math.radians(beam_deg / 2), math.radians(sigma_deg / 2), (*piles,), earlier
    )


def _checked(ping: Ping) -> Ping:
    """The ping in plain floats, with None for every way of saying that there was no echo."""
    try:
        pan, tilt, x, y, z = map(float, (ping.pan_deg, ping.tilt_deg, *ping.origin))
        range_m = math.nan if ping.range_m is None else float(ping.range_m)
    except (TypeError, ValueError) as error:
        raise LeadlineError(f"ping: {error}; give numbers, and an origin of three.") from error
    if not all(map(math.isfinite, (pan, tilt, x, y, z))):
        raise LeadlineError(
            f"ping: pan {pan}, tilt {tilt} or origin {(x, y, z)} is not finite; give its real aim."
        )
    if range_m < 0 or MAX_RANGE_M < range_m < math.inf:
        raise LeadlineError(f"ping: its range is {range_m} m; give metres, or None for no echo.")
    return Ping(pan, tilt, range_m if 0 < range_m < math.inf else None, ping.seconds, (x, y, z))
