"""Pings, and the scanners that make them.

In the scanner frame the head is at the origin, pan runs anticlockwise from +x, and tilt is
measured from straight down.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError


@dataclass(frozen=True)
class Reading:
    """What a rig's devices reported for one ping, before its geometry and calibration.

    Attributes:
        pan_servo_deg, tilt_servo_deg: each shaft's angle from the middle of its travel.
        range_m: at the water's sound speed, or None when there was no echo.
    """

    pan_servo_deg: float
    tilt_servo_deg: float
    range_m: float | None


@dataclass(frozen=True)
class Ping:
    """One measurement in the scanner frame.

    Attributes:
        pan_deg, tilt_deg: the aim as measured, which may differ from the aim asked for.
        range_m: from the transducer to the echo, or None when there was none.
        seconds: the rig time that this ping took, servo travel included.
        origin: where the transducer was.
        reading: what the devices reported, to which a later calibration can be applied.

    Examples:
        >>> Ping(pan_deg=90, tilt_deg=30, range_m=2.0).origin
        (0.0, 0.0, 0.0)
    """

    pan_deg: float
    tilt_deg: float
    range_m: float | None
    seconds: float = 0.0
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    reading: Reading | None = None


@dataclass(frozen=True)
class Reach:
    """Where a rig can aim, and what moving costs.

    Attributes:
        pan_min_deg, pan_max_deg: the anticlockwise sector that can be reached.
        slew_deg_s: the servos' speed, or None when travel is free.
        ping_s: the time to settle and ping once.
    """

    tilt_max_deg: float = 80.0
    pan_min_deg: float = -180.0
    pan_max_deg: float = 180.0
    slew_deg_s: float | None = None
    ping_s: float = 0.3

    def check(self, pan_deg: float, tilt_deg: float) -> None:
        """Refuse an aim that is out of reach."""
        slack = 1e-6
        turned = (pan_deg - self.pan_min_deg + slack) % 360
        sector = self.pan_max_deg - self.pan_min_deg + 2 * slack
        if not (turned <= sector and abs(tilt_deg) <= self.tilt_max_deg + slack):
            raise LeadlineError(
                f"aim: pan {pan_deg:g}°, tilt {tilt_deg:g}° is out of reach; keep pan from "
                f"{self.pan_min_deg:g}° to {self.pan_max_deg:g}° "
                f"and tilt within {self.tilt_max_deg:g}°."
            )


class Scanner(Protocol):
    """A pan-and-tilt echosounder, real or simulated. Any object with these members is one.

    Examples:
        >>> class FlatFloor:
        ...     reach = Reach(tilt_max_deg=60)
        ...     def ping(self, pan_deg, tilt_deg):
        ...         return Ping(pan_deg, tilt_deg, 2 / np.cos(np.radians(tilt_deg)))
        ...     def close(self):
        ...         pass
        >>> print(f"{FlatFloor().ping(0, 60).range_m:.1f}")
        4.0
    """

    @property
    def reach(self) -> Reach:
        """Where it can aim."""
        ...

    def ping(self, pan_deg: float, tilt_deg: float) -> Ping:
        """Aim, wait until still, and measure once.

        Args:
            pan_deg: anticlockwise from +x.
            tilt_deg: from straight down.

        Returns:
            The aim as measured, and the range.
        """
        ...

    def close(self) -> None:
        """Leave the rig safe. May be called twice."""
        ...


def direction(pan_deg: ArrayLike, tilt_deg: ArrayLike) -> Array:
    """(..., 3) unit vectors along which pings point."""
    pan, tilt = np.broadcast_arrays(np.radians(pan_deg), np.radians(tilt_deg))
    return np.stack([np.sin(tilt) * np.cos(pan), np.sin(tilt) * np.sin(pan), -np.cos(tilt)], -1)


def aim(vector: ArrayLike) -> tuple[Array, Array]:
    """Pan and tilt in degrees of (..., 3) vectors: the inverse of `direction`."""
    x, y, z = np.moveaxis(np.asarray(vector, dtype=float), -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(np.hypot(x, y), -z))
