"""Knowing from noisy feedback that the head has stopped, and where."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.devices.protocols import Servos

SAMPLES = 8  # the fewest that can tell drift from noise
POLL_S = 0.01
STILL_DEG = 0.05  # spread that counts as still even in noiseless feedback
MAX_NOISE_DEG = 2.0  # beyond this, the feedback wire is loose
# A shaft seal holds a servo a little short of its target. That is harmless, since the measured
# angle is the one recorded; further off, something is wrong.
ARRIVED_DEG = 5.0
HEADWAY_DEG = 1.0
SHIFT_DEG = 0.35  # just over one count of a Maestro's input
AXES = ("pan", "tilt")


@dataclass(frozen=True)
class Feedback:
    """(n, 2) readings of the pan and tilt shafts, oldest first."""

    samples: Array

    @property
    def angles(self) -> Array:
        """The mean of the middle half, which a stray reading cannot move."""
        quarter = len(self.samples) // 4
        return np.sort(self.samples, axis=0)[quarter : len(self.samples) - quarter].mean(axis=0)

    @property
    def noise(self) -> Array:
        """Scatter from one reading to the next, to which a steady drift adds nothing."""
        return np.diff(self.samples, axis=0).std(axis=0) / np.sqrt(2)

    @property
    def still(self) -> Array:
        spread = self.samples.std(axis=0)
        return (spread <= np.maximum(STILL_DEG, 1.1 * self.noise)) & (spread < MAX_NOISE_DEG)

    def agrees_with(self, later: Feedback) -> bool:
        return bool((np.abs(later.angles - self.angles) <= SHIFT_DEG + 2 * self.noise).all())


def read_feedback(servos: Servos) -> Feedback:
    return Feedback(np.array([servos.angles() for _ in range(SAMPLES // 2)]))


def settle(
    servos: Servos, target: tuple[float, float], settle_s: float, timeout_s: float
) -> Feedback:
    """Move, and wait until both shafts have held still near the target for `settle_s`."""
    servos.move(*target)
    times: list[float] = []
    samples: list[tuple[float, float]] = []
    nearest, headway_at, repeated = np.full(2, np.inf), 0, False
    while True:
        times.append(time.monotonic())
        samples.append(servos.angles())
        gaps = np.abs(np.subtract(samples[-1], target))
        if (gaps < nearest - HEADWAY_DEG).any():
            nearest, headway_at = np.minimum(nearest, gaps), len(times) - 1
        start = min(int(np.searchsorted(times, times[-1] - settle_s)) - 1, len(times) - SAMPLES)
        if start >= 0:
            recent = Feedback(np.array(samples[start:]))
            if (recent.still & (np.abs(recent.angles - target) <= ARRIVED_DEG)).all():
                return recent
            # Counting readings too keeps a computer that was busy from blaming the servo.
            if len(times) - headway_at > 2 * SAMPLES:
                stuck_s = times[-1] - times[headway_at] - settle_s
                if stuck_s > timeout_s and repeated:
                    raise _stall(recent, target)
                if stuck_s > timeout_s / 4 and not repeated:  # the command may have been lost
                    servos.move(*target)
                    headway_at, repeated = len(times) - 1, True
        time.sleep(min(POLL_S, settle_s / SAMPLES))


def _stall(recent: Feedback, target: tuple[float, float]) -> LeadlineError:
    gaps = np.abs(recent.angles - target)
    if gaps.max() <= ARRIVED_DEG:
        return LeadlineError(
            f"{AXES[int(recent.still.argmin())]} servo: does not hold still; check its feedback "
            "wire, its power supply and the load on it."
        )
    axis = int(gaps.argmax())
    return LeadlineError(
        f"{AXES[axis]} servo: stalled at {recent.angles[axis]:.0f}° on its way to "
        f"{target[axis]:.0f}°; free the head, and check the servo's power, its feedback and any "
        "pulse limits (a new Maestro allows only 992–2000 µs)."
    )
