"""Measuring what hobby servos' feedback wires read at the two ends of their travel."""

from __future__ import annotations

import time
from contextlib import closing

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.devices.config import RigConfig, ServoConfig, Wiring
from leadline.devices.interrupts import stop_signals_interrupt
from leadline.devices.rig import open_servos
from leadline.devices.servos.hobby import HobbyServos
from leadline.devices.settling import AXES, SAMPLES, Feedback

# Shares of the way between the limits. Going both ways cancels the lag that friction causes.
STOPS = (0.3, 0.1, 0.3, 0.5, 0.7, 0.9, 0.7, 0.5)
TYPICAL_DEG_A_VOLT = 60.0
LEAST_SWING_V = 0.3
WORST_STRAY_DEG = 4.0


def measure_feedback(config: RigConfig, progress: Progress = silent) -> dict[str, list[float]]:
    """Step both servos between their limits. Returns the `feedback_v` of "pan" and of "tilt"."""
    if config.servos.driver == "dynamixel":
        raise LeadlineError("`feedback=True`: Dynamixels report their own angles; leave it out.")
    pan, tilt = config.geometry.pan, config.geometry.tilt
    angles = np.array(
        [[a.low_deg + s * (a.high_deg - a.low_deg) for a in (pan, tilt)] for s in STOPS]
    )
    volts = []
    with stop_signals_interrupt(), closing(open_servos(config.servos)) as servos:
        assert isinstance(servos, HobbyServos)
        try:
            for number, stop in enumerate(angles, 1):
                servos.move(*stop)
                volts.append(_steady_volts(servos, config.servos))
                progress(number / len(STOPS), "Measuring the servos' feedback")
        finally:
            servos.relax()
    wirings = config.servos.pan, config.servos.tilt
    return {
        axis: _ends(axis, wirings[at], angles[:, at], np.array(volts)[:, at])
        for at, axis in enumerate(AXES)
    }


def _steady_volts(servos: HobbyServos, config: ServoConfig) -> Array:
    """With no scale yet for the feedback, allow the time for a long move, then wait for quiet."""
    time.sleep(90 / config.speed_deg_s + config.settle_s)
    deadline = time.monotonic() + 2 * config.timeout_s
    while True:
        readings = []
        for _ in range(2 * SAMPLES):
            readings.append(servos.volts())
            time.sleep(config.settle_s / SAMPLES)
        recent = Feedback(np.array(readings) * TYPICAL_DEG_A_VOLT)
        if recent.still.all() or time.monotonic() > deadline:
            return recent.angles / TYPICAL_DEG_A_VOLT


def _ends(axis: str, wiring: Wiring, angles: Array, volts: Array) -> list[float]:
    slope, middle = np.polyfit(angles, volts, 1)
    if abs(slope) * wiring.travel_deg < LEAST_SWING_V:
        raise LeadlineError(
            f"{axis} servo: its feedback does not change as it is driven; check its power, "
            f"{axis}.channel and {axis}.feedback_channel."
        )
    if np.abs(volts - middle - slope * angles).max() > WORST_STRAY_DEG * abs(slope):
        raise LeadlineError(
            f"{axis} servo: its feedback does not follow its pulses evenly; check that it turns "
            f"freely, and that {axis}.pulse_us is within its own and its board's limits."
        )
    return [round(float(middle + slope * wiring.travel_deg * end), 4) for end in (-0.5, 0.5)]
