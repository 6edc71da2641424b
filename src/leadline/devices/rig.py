"""A sounder on two servos, as a `Scanner`."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping, Reach, Reading
from leadline.devices.config import RigConfig, ServoConfig, SounderConfig
from leadline.devices.geometry import Geometry
from leadline.devices.link import Link, open_link
from leadline.devices.protocols import Servos, Sounder
from leadline.devices.servos.dynamixel import DynamixelServos
from leadline.devices.servos.hobby import HobbyServos
from leadline.devices.servos.i2c import I2cBoards, open_bus
from leadline.devices.servos.maestro import Maestro
from leadline.devices.settling import Feedback, read_feedback, settle
from leadline.devices.sounders.altimeter import open_altimeter
from leadline.devices.sounders.ping1d import Ping1D
from leadline.devices.sounders.s500 import S500

SOUNDERS: dict[str, Callable[[Link, SounderConfig], Sounder]] = {
    "s500": S500,
    "ping1d": Ping1D,
    "isa500": open_altimeter,
    "pa500": open_altimeter,
    "nmea": open_altimeter,
}
ATTEMPTS = 5
SOUNDING_S = 0.15  # a typical sounder's time for one ping, beyond its lag


class Rig:
    """Aims within the limits, waits for the head to stop, pings, and checks that it stayed put.

    Attributes:
        speed_deg_s, sounding_s: what travel and pinging cost, for the planner.
        settle_s: how long feedback must hold still before a ping.
        timeout_s: how long a servo may make no headway.

    >>> from types import SimpleNamespace
    >>> sounder = SimpleNamespace(measure=lambda: 0.5)
    >>> servos = SimpleNamespace(move=lambda pan, tilt: None, angles=lambda: (30.0, 10.0))
    >>> Rig(sounder, servos, settle_s=0).ping(30, 10).range_m
    0.5
    """

    def __init__(
        self,
        sounder: Sounder,
        servos: Servos,
        geometry: Geometry | None = None,
        *,
        speed_deg_s: float = 180.0,
        sounding_s: float = SOUNDING_S,
        settle_s: float = 0.1,
        timeout_s: float = 2.0,
    ) -> None:
        self._sounder, self._servos, self.geometry = sounder, servos, geometry or Geometry()
        self._reach = self.geometry.reach(speed_deg_s, settle_s + sounding_s)
        self._settle_s, self._timeout_s = settle_s, timeout_s
        self._driven = self._closed = False

    @property
    def reach(self) -> Reach:
        return self._reach

    def ping(self, pan_deg: float, tilt_deg: float) -> Ping:
        self._reach.check(pan_deg, tilt_deg)
        return self._ping(self.geometry.shafts(pan_deg, tilt_deg))

    def ping_joints(self, pan_deg: float, tilt_deg: float) -> Ping:
        """Measure with the joints at these angles, or at their limits if those come first."""
        return self._ping((self.geometry.pan.shaft(pan_deg), self.geometry.tilt.shaft(tilt_deg)))

    def close(self) -> None:
        """Point straight down, unless a servo has failed, then stop driving the servos."""
        if self._closed:
            return
        self._closed = True
        with closing(self._sounder), closing(self._servos):
            try:
                if self._driven:
                    with suppress(LeadlineError):
                        self._settle((self.geometry.pan.shaft(0), self.geometry.tilt.shaft(0)))
            finally:
                if self._driven:
                    self._servos.relax()

    def _ping(self, target: tuple[float, float]) -> Ping:
        if self._closed:
            raise LeadlineError("rig: is closed; open it again.")
        started = time.monotonic()
        for _ in range(ATTEMPTS):
            before = self._settle(target)
            range_m = self._sounder.measure()
            with self._relaxing_on_failure():
                after = read_feedback(self._servos)
            if before.agrees_with(after):
                pan, tilt = Feedback(np.vstack([before.samples, after.samples])).angles.tolist()
                return self.geometry.ping(Reading(pan, tilt, range_m), time.monotonic() - started)
        raise LeadlineError(
            "servos: the head moves during every ping; check the load on it and the servos' "
            "power supply, or raise servos.settle_s."
        )

    def _settle(self, target: tuple[float, float]) -> Feedback:
        self._driven = True
        with self._relaxing_on_failure():
            return settle(self._servos, target, self._settle_s, self._timeout_s)

    @contextmanager
    def _relaxing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except LeadlineError:
            self._servos.relax()  # a stalled servo burns out if it is left straining
            self._driven = False
            raise


def open_rig(config: RigConfig) -> Rig:
    """Connect to both devices and check that they answer. Nothing moves before the first ping."""
    servos = config.servos
    with ExitStack() as on_failure:
        sounder = on_failure.enter_context(closing(open_sounder(config.sounder)))
        rig = Rig(
            sounder,
            open_servos(servos),
            config.geometry,
            speed_deg_s=servos.speed_deg_s,
            sounding_s=SOUNDING_S + config.sounder.lag_s,
            settle_s=servos.settle_s,
            timeout_s=servos.timeout_s,
        )
        on_failure.pop_all()
    return rig


def open_sounder(config: SounderConfig) -> Sounder:
    """Connect to the sounder alone, and check that it answers."""
    with ExitStack() as on_failure:
        link = on_failure.enter_context(closing(open_link("sounder", config.port, config.baud)))
        sounder = SOUNDERS[config.driver](link, config)
        on_failure.pop_all()
    return sounder


def open_servos(config: ServoConfig) -> HobbyServos | DynamixelServos:
    """Connect to the servos alone, and check that they answer. They do not move."""
    servos: HobbyServos | DynamixelServos
    with ExitStack() as on_failure:
        if config.driver == "pca9685":
            bus = on_failure.enter_context(closing(open_bus(config)))
            servos = HobbyServos(I2cBoards(bus, config), config)
        else:
            link = on_failure.enter_context(closing(open_link("servos", config.port, config.baud)))
            if config.driver == "maestro":
                servos = HobbyServos(Maestro(link, config), config)
            else:
                servos = DynamixelServos(link, config)
        on_failure.pop_all()
    return servos
