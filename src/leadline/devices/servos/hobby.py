"""Hobby servos with a feedback wire, on any board that sends pulses and reads voltages."""

from __future__ import annotations

from contextlib import suppress
from typing import Protocol

from leadline.core.errors import LeadlineError
from leadline.devices.config import ServoConfig, Wiring


class Board(Protocol):
    def pulse(self, channel: int, microseconds: float) -> None:
        """Send this pulse from now on; 0 stops the pulses."""
        ...

    def volts(self) -> tuple[float, float]:
        """The pan and tilt feedback."""
        ...

    def close(self) -> None: ...


class HobbyServos:
    def __init__(self, board: Board, config: ServoConfig) -> None:
        self._board, self._pan, self._tilt = board, config.pan, config.tilt

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        for wiring, angle in ((self._pan, pan_deg), (self._tilt, tilt_deg)):
            self._board.pulse(wiring.channel, along_travel(wiring, wiring.pulse_us, angle))

    def angles(self) -> tuple[float, float]:
        pan, tilt = self.volts()
        return _feedback_angle(self._pan, pan), _feedback_angle(self._tilt, tilt)

    def volts(self) -> tuple[float, float]:
        return self._board.volts()

    def relax(self) -> None:
        for wiring in (self._pan, self._tilt):
            with suppress(LeadlineError):  # one failure must not leave the other driven
                self._board.pulse(wiring.channel, 0)

    def close(self) -> None:
        self._board.close()


def along_travel(wiring: Wiring, ends: tuple[float, float], angle_deg: float) -> float:
    """The value at a shaft angle, of a quantity that runs evenly between `ends`."""
    return ends[0] + (angle_deg / wiring.travel_deg + 0.5) * (ends[1] - ends[0])


def angle_of(wiring: Wiring, ends: tuple[float, float], value: float) -> float:
    """The inverse of `along_travel`."""
    return ((value - ends[0]) / (ends[1] - ends[0]) - 0.5) * wiring.travel_deg


def _feedback_angle(wiring: Wiring, volts: float) -> float:
    if wiring.feedback_v is None:
        raise LeadlineError(
            "feedback_v: is not set; measure it with leadline calibrate --feedback."
        )
    return angle_of(wiring, wiring.feedback_v, volts)
