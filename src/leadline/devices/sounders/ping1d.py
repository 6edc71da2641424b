"""The Blue Robotics Ping1D and Ping2."""

from __future__ import annotations

import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.devices.config import SounderConfig
from leadline.devices.link import Link
from leadline.devices.sounders import pingprotocol as protocol
from leadline.devices.sounders.pingprotocol import Channel, Message

SET_RANGE, SET_AUTOMATIC, SET_GAIN, SET_TRANSMIT = 1001, 1003, 1005, 1006
DISTANCE, PROFILE = 1212, 1300
# Distance mm, confidence %, pulse µs, ping number, start mm, length mm, gain.
REPORT = struct.Struct("<IHHIIII")
SAMPLES_AT = REPORT.size + 2  # a profile adds a count, then that many echo strengths
SHORTEST_LENGTH_MM = 1000
POLL_S = 0.02
STALE_PINGS = 2  # the ping last finished, and the one in flight, when the head came to rest
STEADY_PINGS = 4
PATIENCE_TIMEOUTS = 3  # with no new ping, before giving up
CATCH_UP_S = 3.0  # what the tracker gets beyond its usual lag
ECHO_ABOVE_NOISE = 25  # of 255, beyond twice the profile's median


@dataclass(frozen=True)
class _Report:
    number: int
    tracked_m: float
    confidence: float
    ranges: Array  # of the profile's samples, less those too near to be the bed
    strengths: Array

    @property
    def has_echo(self) -> bool:
        return len(self.strengths) > 2 and bool(_loud(self.strengths).any())

    @property
    def tracker_is_on_echo(self) -> bool:
        near = np.abs(self.ranges - self.tracked_m) <= 2 * (self.ranges[1] - self.ranges[0])
        return bool((self.strengths[near] >= self.strengths.max() / 2).any())

    @property
    def peak_m(self) -> float:
        """The centre of the strongest echo."""
        weights = (self.strengths - self.strengths.max() / 2).clip(0)
        runs = np.cumsum(weights == 0)
        return float(np.average(self.ranges, weights=weights * (runs == runs[weights.argmax()])))


class Ping1D:
    """A sounder that pings freely and tracks the bed across pings, so its distance trails the aim.

    The tracked distance is taken once its lag has passed, it has stopped drifting, and the latest
    ping's own profile shows an echo there. If it never gets there, the profile's echo is taken.
    """

    def __init__(self, link: Link, config: SounderConfig) -> None:
        self._config, self._channel = config, Channel(link, config.timeout_s)
        self._channel.greet(protocol.PROTOCOL_VERSION)
        self._configure()
        has_profiles = any(self._channel.ask(PROFILE, REPORT) for _ in range(2))
        self._report_id = PROFILE if has_profiles else DISTANCE
        self._profiles_show_echoes = False
        self._latest_number = -1

    def measure(self) -> float | None:
        config, started = self._config, time.monotonic()
        tracked: list[float] = []
        for report in self._fresh_reports():
            tracked.append(report.tracked_m)
            self._profiles_show_echoes |= report.has_echo
            waited = time.monotonic() - started - config.lag_s
            if waited < 0 or len(tracked) < STEADY_PINGS:
                continue
            if not report.has_echo and self._profiles_show_echoes:
                return None
            if _has_settled(tracked) and (not report.has_echo or report.tracker_is_on_echo):
                echo = config.echo(report.tracked_m, report.confidence)
                return echo and echo * self._scale
            if waited > CATCH_UP_S:
                echo = config.echo(report.peak_m) if report.has_echo else None
                return echo and echo * self._scale
        raise LeadlineError(
            f"{self._channel.link.name}: reports no new pings; check its power and cable."
        )

    def close(self) -> None:
        self._channel.link.close()

    def _configure(self) -> None:
        config, send = self._config, self._channel.send
        length_mm = max(round(config.max_range_m * 1000), SHORTEST_LENGTH_MM)
        send(Message(SET_AUTOMATIC, bytes([config.gain is None])))
        send(Message(SET_RANGE, struct.pack("<II", 0, length_mm)))
        if config.gain is not None:
            send(Message(SET_GAIN, bytes([config.gain])))
        send(Message(SET_TRANSMIT, b"\1"))
        self._scale = self._channel.set_sound_speed(config.sound_speed)

    def _fresh_reports(self) -> Iterator[_Report]:
        """Each ping made from now on, until they stop coming."""
        first, misses = None, 0
        patience = PATIENCE_TIMEOUTS * self._config.timeout_s
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline or misses < PATIENCE_TIMEOUTS:
            report = self._ask()
            if report and report.number > self._latest_number:
                self._latest_number, misses = report.number, 0
                deadline = time.monotonic() + patience
                first = report.number if first is None else first
                if report.number >= first + STALE_PINGS:
                    yield report
            elif (
                (misses := misses + 1) % 10 == 0 and report and report.number < self._latest_number
            ):
                self._configure()  # its count went back and stayed there: it has restarted
                self._latest_number, first = report.number, None
            time.sleep(POLL_S)

    def _ask(self) -> _Report | None:
        if (message := self._channel.ask(self._report_id, REPORT)) is None:
            return None
        distance, confidence, _, number, start, length, _ = REPORT.unpack_from(message.payload)
        strengths = np.array(list(message.payload[SAMPLES_AT:]), dtype=float)
        ranges = (
            start + (np.arange(len(strengths)) + 0.5) * length / max(len(strengths), 1)
        ) / 1000
        ringing = np.logical_and.accumulate(_loud(strengths))  # of the transducer, from the start
        clear = (ranges > self._config.min_range_m) & ~ringing
        return _Report(number, distance / 1000, confidence / 100, ranges[clear], strengths[clear])


def _loud(strengths: Array) -> Array:
    floor = np.median(strengths) if len(strengths) else 0
    return strengths > 2 * floor + ECHO_ABOVE_NOISE


def _has_settled(tracked: list[float]) -> bool:
    """A tracker that is catching up moves the same way at every ping."""
    steps = np.diff(tracked[-STEADY_PINGS:])
    return bool(steps.min() < 0 < steps.max() or not steps.any())
