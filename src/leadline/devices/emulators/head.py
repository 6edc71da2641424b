"""The moving head and the water that all of a rig's emulators share."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from leadline.core.arrays import Array
from leadline.devices.geometry import Axis, Geometry


def misaligned(error_deg: float) -> Geometry:
    """A rig whose pan axis leans by this angle, and whose tilt zero is off by as much."""
    tilt = Axis(zero_deg=error_deg)
    return Geometry(tilt=tilt, lean_x_deg=0.8 * error_deg, lean_y_deg=-0.6 * error_deg)


class Shaft:
    """A servo's shaft, which turns at a steady speed towards its target.

    Attributes:
        target: None while the servo is not driven.
        jammed: stops it from turning.
        commands: every target that it has been given.
    """

    def __init__(self, speed_deg_s: float = 300.0) -> None:
        self.top_speed_deg_s = self.speed_deg_s = speed_deg_s
        self.target: float | None = None
        self.jammed = False
        self.commands: list[float] = []
        self._angle, self._at, self._lock = 0.0, time.monotonic(), threading.RLock()

    @property
    def angle(self) -> float:
        with self._lock:
            now = time.monotonic()
            if self.target is not None and not self.jammed:
                gap, step = self.target - self._angle, self.speed_deg_s * (now - self._at)
                self._angle += math.copysign(min(abs(gap), step), gap)
            self._at = now
            return self._angle

    @property
    def moving(self) -> bool:
        return self.target is not None and abs(self.target - self.angle) > 1e-9

    def drive(self, target: float | None) -> None:
        with self._lock:
            self._angle, self.target = self.angle, target
        if target is not None:
            self.commands.append(target)

    def limit_speed(self, deg_s: float) -> None:
        """0 lifts the limit."""
        self.speed_deg_s = min(deg_s or math.inf, self.top_speed_deg_s)


@dataclass
class Head:
    """A rig as it really is.

    Attributes:
        echo: the range to the bed, or None, from a position along a unit vector.
    """

    echo: Callable[[Array, Array], float | None]
    geometry: Geometry = field(default_factory=Geometry)
    sound_speed: float = 1482.353  # fresh water at 20 °C
    pan: Shaft = field(default_factory=Shaft)
    tilt: Shaft = field(default_factory=Shaft)

    def sound(self, assumed_sound_speed: float, max_range_m: float) -> float | None:
        """Ping from where the head is now, as a sounder with these settings would."""
        range_m = self.echo(*self.geometry.beam(self.pan.angle, self.tilt.angle))
        if range_m is None:
            return None
        range_m *= assumed_sound_speed / self.sound_speed
        return range_m if range_m < max_range_m else None
