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
# A soft beam's rays, each for an equal area, out to where the pattern has faded by 20 dB.
_SOFT_RAYS = 1.85 * np.sqrt((np.arange(700) + 0.5) / 700) * np.exp(2.39996323j * np.arange(700))
FADE_WIDTH_DEG = 3.0  # of incidence, over which the odds of an echo fall by a factor of e


@dataclass
class SimulatedRig:
    """A `Scanner` whose sounder reports the nearest bed in its cone.

    Attributes:
        beam_deg: the cone's full width; 0 is a pencil beam.
        threshold_db: gives the beam a soft edge, and `beam_deg` is then its width at half power.
            The range is where the echo's energy passes this level, relative to the whole echo
            of a bed that faces the beam. At -13 it acts about as wide as a sharp one.
        fade_deg: the angle of incidence at which half of the echoes are lost.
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
    threshold_db: float | None = None
    fade_deg: float | None = None
    clock_s: float = field(default=0.0, init=False)

    def __post_init__(self) -> None:
        limits = {"beam_deg": 90, "noise_m": 10, "servo_error_deg": 10}
        for name, limit in (limits | {"dropouts": 1, "false_echoes": 1}).items():
            if not 0 <= getattr(self, name) <= limit:
                raise LeadlineError(f"{name}: is {getattr(self, name)}; give 0 to {limit}.")
        for name, (low, high) in {"threshold_db": (-25, -3), "fade_deg": (0, 90)}.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise LeadlineError(f"{name}: is {value}; give {low} to {high}.")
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
        start, along = np.asarray(origin, dtype=float), np.asarray(axis, dtype=float)
        if self.threshold_db is None or self.beam_deg == 0:
            true = nearest_bed(self.bed, start, along, self.beam_deg)
        else:
            true = leading_edge(self.bed, start, along, self.beam_deg, self.threshold_db)
        lost, false, kind, place = self._rng.random(4)
        noise = self._rng.normal(0, self.noise_m)
        if true is None or lost < 1 - (1 - self.dropouts) * self._share_heard(start, along):
            return None
        if false < self.false_echoes:
            true *= 2 if kind < DOUBLE_ECHO_SHARE else 0.1 + 0.9 * place
        return float(true + noise) if true + noise > 0 else None

    def close(self) -> None:
        """There is nothing to make safe."""

    def _share_heard(self, start: Array, axis: Array) -> float:
        if self.fade_deg is None:
            return 1.0
        incidence = np.degrees(np.arccos(_cast(self.bed, start, axis[None])[1][0]))
        return float(1 / (1 + np.exp((incidence - self.fade_deg) / FADE_WIDTH_DEG)))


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


def leading_edge(
    bed: KnownBed, start: Array, axis: Array, beam_deg: float, threshold_db: float
) -> float | None:
    """The range at which a Gaussian beam's echo from a Lambertian bed passes a threshold."""
    ranges, cosines = _cast(bed, start, _cone(axis, beam_deg, _SOFT_RAYS))
    pattern = 0.25 ** (np.abs(_SOFT_RAYS) ** 2)  # there and back
    order = np.argsort(ranges)[: np.isfinite(ranges).sum()]
    energy = np.cumsum((pattern * cosines**2)[order]) / pattern.sum()
    level = 10 ** (threshold_db / 10)
    return float(np.interp(level, energy, ranges[order])) if (energy >= level).any() else None


def _cast(bed: KnownBed, start: Array, rays: Array) -> tuple[Array, Array]:
    """Each ray's range, which is infinite for a miss, and the cosine of its incidence."""
    lowest, highest = bed.span
    drops = np.maximum(-rays[:, 2], 1e-9)
    near = max(0.0, start[2] - highest) / drops
    far = np.minimum((start[2] - lowest) / drops, -MAX_RANGE_DEPTHS * lowest)
    hit, each = near < far, np.arange(len(rays))
    for steps in (24, 5, 5, 5, 5, 5):
        ranges = np.linspace(near, far, steps)
        points = (start + ranges[..., None] * rays).reshape(-1, 3)
        first = (bed.height(points[:, :2]) >= points[:, 2]).reshape(steps, -1).argmax(axis=0)
        hit &= first > 0
        near, far = ranges[first - 1, each], ranges[first, each]
    xy, step = (start + far[:, None] * rays)[:, :2], bed.radius / 200
    rise = [bed.height(xy + shift) - bed.height(xy - shift) for shift in step * np.eye(2)]
    inwards = np.column_stack([*rise, np.full(len(xy), -2 * step)])
    cosines = (inwards * rays).sum(axis=1) / np.linalg.norm(inwards, axis=1)
    return np.where(hit, (near + far) / 2, np.inf), hit * cosines.clip(0, 1)


def _cone(axis: Array, beam_deg: float, places: Array = _RAYS) -> Array:
    if beam_deg == 0:
        return axis[None]
    side = np.cross(axis, np.eye(3)[np.argmin(np.abs(axis))])
    side /= np.linalg.norm(side)
    spread = np.tan(np.radians(beam_deg / 2)) * places[:, None]
    rays = axis + spread.real * side + spread.imag * np.cross(axis, side)
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)
