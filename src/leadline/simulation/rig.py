"""A pan-and-tilt echosounder over a known bed, with the faults of a real one."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping, Reach, direction
from leadline.simulation.tank import KnownBed

SERVOS = Reach(slew_deg_s=300.0)  # a hobby servo: 60° in 0.2 s
MAX_RANGE_DEPTHS = 8.0  # no echo comes from further than this many times the greatest depth
DOUBLE_ECHO_SHARE = 0.3  # of false echoes; the rest are fish, anywhere in the water
# Rings of rays as (share of the half-width, count). The nearest bed is mostly on the rim.
_RINGS = ((0.0, 1), (0.25, 8), (0.5, 14), (0.75, 20), (1.0, 64))
_RAYS = np.concatenate([r * np.exp(2j * np.pi * np.arange(n) / n) for r, n in _RINGS])


@dataclass
class SimulatedRig:
    """A `Scanner` whose sounder reports the nearest bed in its cone.

    Attributes:
        beam_deg: the cone's full width; 0 is a pencil beam.
        noise_m: the standard deviation of a range.
        servo_error_deg: the standard deviation of each axis about the angle that it reports.
        dropouts, false_echoes: the shares of pings with no echo, and with a wrong one.
        clock_s: the rig time used so far. Nothing waits for it.

    >>> from leadline.simulation import load_bed
    >>> round(SimulatedRig(load_bed("flat"), noise_m=0).ping(pan_deg=0, tilt_deg=60).range_m, 3)
    1.0
    """

    bed: KnownBed
    beam_deg: float = 0.0
    noise_m: float = 0.001
    servo_error_deg: float = 0.0
    dropouts: float = 0.0
    false_echoes: float = 0.0
    reach: Reach = SERVOS
    seed: int = 0
    clock_s: float = field(default=0.0, init=False)

    def __post_init__(self) -> None:
        limits = {"beam_deg": 90, "noise_m": 10, "servo_error_deg": 10}
        for name, limit in (limits | {"dropouts": 1, "false_echoes": 1}).items():
            if not 0 <= getattr(self, name) <= limit:
                raise LeadlineError(f"{name}: is {getattr(self, name)}; give 0 to {limit}.")
        self._rng = np.random.default_rng(self.seed)
        self._aim = (0.0, 0.0)

    def ping(self, pan_deg: float, tilt_deg: float) -> Ping:
        """Aim, and measure once."""
        self.reach.check(pan_deg, tilt_deg)
        travel = max(abs(pan_deg - self._aim[0]), abs(tilt_deg - self._aim[1]))
        seconds = self.reach.ping_s + travel / (self.reach.slew_deg_s or np.inf)
        self._aim = (pan_deg, tilt_deg)
        self.clock_s += seconds
        pan, tilt = self._rng.normal(self._aim, self.servo_error_deg)
        return Ping(pan_deg, tilt_deg, self.echo((0, 0, 0), direction(pan, tilt)), seconds)

    def echo(self, origin: ArrayLike, axis: ArrayLike) -> float | None:
        """What the sounder reports from `origin` along the unit vector `axis`, faults included."""
        true = nearest_bed(self.bed, origin, axis, self.beam_deg)
        lost, false, kind, place = self._rng.random(4)
        noise = self._rng.normal(0, self.noise_m)
        if true is None or lost < self.dropouts:
            return None
        if false < self.false_echoes:
            true *= 2 if kind < DOUBLE_ECHO_SHARE else 0.1 + 0.9 * place
        return float(true + noise) if true + noise > 0 else None

    def close(self) -> None:
        """There is nothing to make safe."""


def nearest_bed(bed: KnownBed, origin: ArrayLike, axis: ArrayLike, beam_deg: float) -> float | None:
    """The exact range to the nearest bed in a cone, or None if there is none within range."""
    start, rays = np.asarray(origin, dtype=float), _cone(np.asarray(axis, dtype=float), beam_deg)
    steepest = -rays[:, 2].min()
    if steepest <= 0:
        return None
    lowest, highest = bed.span
    near = max(0.0, (start[2] - highest) / steepest)
    far = min((start[2] - lowest) / steepest, -MAX_RANGE_DEPTHS * lowest)
    for steps in (48, 8, 8, 8):
        ranges = np.linspace(near, far, steps)
        points = start + ranges[:, None, None] * rays
        heights = bed.height(points.reshape(-1, 3)[:, :2]).reshape(steps, -1)
        buried = heights - points[..., 2]
        deepest = buried.max(axis=1)
        first = int(np.argmax(deepest >= 0))
        if first == 0:
            return None
        near, far = ranges[first - 1], ranges[first]
        rays = rays[buried[first] >= 0]
    return float(np.interp(0, deepest[first - 1 : first + 1], (near, far)))


def _cone(axis: Array, beam_deg: float) -> Array:
    if beam_deg == 0:
        return axis[None]
    side = np.cross(axis, np.eye(3)[np.argmin(np.abs(axis))])
    side /= np.linalg.norm(side)
    spread = np.tan(np.radians(beam_deg / 2)) * _RAYS[:, None]
    rays = axis + spread.real * side + spread.imag * np.cross(axis, side)
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)
