"""The Pololu Maestro, in its compact serial protocol."""

from __future__ import annotations

import struct
import time

from leadline.core.errors import LeadlineError
from leadline.devices.config import ServoConfig, Wiring
from leadline.devices.link import Link, drain, listen, retries

SET_TARGET, SET_SPEED, GET_POSITION = 0x84, 0x87, 0x90
FULL_SCALE, FULL_SCALE_V = 1023, 5.0
LONGEST_PULSE = 4 * 4096  # in quarter microseconds
ATTEMPTS = 4
QUIET_S = 0.02  # lets the rest of a bad reply arrive, to be thrown away


def command(code: int, channel: int, value: int) -> bytes:
    return bytes([code, channel, value & 0x7F, value >> 7 & 0x7F])


class Maestro:
    """Pulses on two channels, and feedback on two others that are set up as inputs.

    Replies have no framing or checksum. Each query therefore ends by asking for the pan servo's
    pulse, which is longer than any feedback count: a reply that has slipped has it out of place.
    """

    def __init__(self, link: Link, config: ServoConfig) -> None:
        self._link, self._config = link, config
        self.volts()
        self._speeds = {
            wiring.channel: _speed(wiring, config.speed_deg_s)
            for wiring in (config.pan, config.tilt)
        }

    def pulse(self, channel: int, microseconds: float) -> None:
        limit = command(SET_SPEED, channel, self._speeds[channel])  # a dip in power clears it
        self._link.write(limit + command(SET_TARGET, channel, round(microseconds * 4)))

    def volts(self) -> tuple[float, float]:
        config, reply = self._config, b""
        channels = config.pan.feedback_channel, config.tilt.feedback_channel, config.pan.channel
        for _ in retries(ATTEMPTS, config.timeout_s):
            reply = self._query(channels)
            if len(reply) == 2 * len(channels):
                pan, tilt, pulse = struct.unpack("<3H", reply)
                if max(pan, tilt) <= FULL_SCALE and (
                    FULL_SCALE < pulse < LONGEST_PULSE or not pulse
                ):
                    return pan * FULL_SCALE_V / FULL_SCALE, tilt * FULL_SCALE_V / FULL_SCALE
            time.sleep(QUIET_S)
        if not reply:
            raise LeadlineError(
                f"{self._link.name}: the Maestro does not answer; check its cable, that this is "
                'its command port, and that its serial mode is "USB Dual Port".'
            )
        raise LeadlineError(
            f"{self._link.name}: the Maestro's replies make no sense ({reply[:8].hex(' ')}); check "
            "that each feedback_channel is set up as an input, and each channel as a servo."
        )

    def close(self) -> None:
        self._link.close()

    def _query(self, channels: tuple[int, ...]) -> bytes:
        drain(self._link)
        self._link.write(b"".join(bytes([GET_POSITION, channel]) for channel in channels))
        reply = b""
        for data in listen(self._link, self._config.timeout_s / ATTEMPTS):
            if len(reply := reply + data) >= 2 * len(channels):
                break
        return reply


def _speed(wiring: Wiring, deg_s: float) -> int:
    """A speed limit in the Maestro's unit, a quarter microsecond every 10 ms."""
    microseconds_a_degree = abs(wiring.pulse_us[1] - wiring.pulse_us[0]) / wiring.travel_deg
    return min(max(1, round(deg_s * microseconds_a_degree * 4 / 100)), 0x3FFF)
