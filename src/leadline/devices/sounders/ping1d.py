"""The Blue Robotics Ping1D and Ping2."""

from __future__ import annotations

import struct
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.devices.config import SounderConfig
from leadline.devices.link import Link
from leadline.devices.sounders import pingprotocol as protocol
from leadline.devices.sounders.echoprofile import EchoProfile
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


@dataclass(frozen=True)
class _Report:
    number: int
    tracked_m: float
    confidence: float
    end_m: float  # of the window, which the device moves in automatic mode
    profile: EchoProfile


class Ping1D:
    """A sounder that pings freely and tracks the bed across pings, so its distance trails the aim.

    The tracked distance is taken once its lag has passed, it has stopped drifting, and the latest
    ping's own profile shows an echo there. If it never gets there, the profile's echo is taken.
    Nothing is taken while the device has no confidence.
    """

    def __init__(self, link: Link, config: SounderConfig) -> None:
        self._config, self._channel = config, Channel(link, config.timeout_s)
        link.announce_baud()
        self._channel.greet(protocol.PROTOCOL_VERSION)
        self._configure()
        has_profiles = any(self._channel.ask(PROFILE, REPORT) for _ in range(2))
        self._report_id = PROFILE if has_profiles else DISTANCE
        self._profiles_show_echoes = False
        self._latest_number = -1

    def measure(self) -> float | None:
        config, started = self._config, time.monotonic()
        recent: deque[_Report] = deque(maxlen=STEADY_PINGS)
        for report in self._fresh_reports():
            recent.append(report)
            self._profiles_show_echoes |= report.profile.strongest_m is not None
            waited = time.monotonic() - started - config.lag_s
            if waited < 0 or len(recent) < STEADY_PINGS:
                continue
            if self._is_on_bed(recent):
                range_m: float | None = report.tracked_m
            elif waited > CATCH_UP_S:
                range_m = _best_left(recent)
            elif self._is_lost(recent):
                range_m = None
            else:
                continue
            echo = config.echo(range_m, report.confidence)
            return echo and echo * self._scale
        raise LeadlineError(
            f"{self._channel.link.name}: reports no new pings; check its power and cable."
        )

    def close(self) -> None:
        self._channel.link.close()

    def _is_on_bed(self, recent: Sequence[_Report]) -> bool:
        latest = recent[-1]
        if not _has_settled(recent) or _is_searching(recent):
            return False
        return latest.profile.confirms(latest.tracked_m) or not self._profiles_show_echoes

    def _is_lost(self, recent: Sequence[_Report]) -> bool:
        profile, tracked_m = recent[-1].profile, recent[-1].tracked_m
        quiet = profile.strongest_m is None and not profile.confirms(tracked_m)
        return quiet and self._profiles_show_echoes and not _is_searching(recent)

    def _configure(self) -> None:
        config, send = self._config, self._channel.send
        length_mm = max(round(config.max_range_m * 1000), SHORTEST_LENGTH_MM)
        send(Message(SET_AUTOMATIC, b"\0"))  # only manual mode takes a range or a gain
        send(Message(SET_RANGE, struct.pack("<II", 0, length_mm)))
        if config.gain is None:
            send(Message(SET_AUTOMATIC, b"\1"))
        else:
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
            else:
                misses += 1
                if report is None and misses == 2:  # a restart forgets the baud rate
                    self._channel.link.announce_baud()
                if report and report.number < self._latest_number and misses % 10 == 0:
                    self._configure()  # its count went back and stayed there: it has restarted
                    self._latest_number, first = report.number, None
            time.sleep(POLL_S)

    def _ask(self) -> _Report | None:
        if (message := self._channel.ask(self._report_id, REPORT)) is None:
            return None
        distance, confidence, _, number, start, length, _ = REPORT.unpack_from(message.payload)
        window = start / 1000, (start + length) / 1000
        profile = EchoProfile(message.payload[SAMPLES_AT:], *window, self._config.min_range_m)
        return _Report(number, distance / 1000, confidence / 100, window[1], profile)


def _has_settled(recent: Sequence[_Report]) -> bool:
    """A tracker that is catching up moves the same way at every ping."""
    steps = np.diff([report.tracked_m for report in recent])
    return bool(steps.min() < 0 < steps.max() or not steps.any())


def _is_searching(recent: Sequence[_Report]) -> bool:
    """Whether the device hears nothing and is widening its window."""
    return recent[-1].end_m > 1.1 * recent[0].end_m and recent[-1].profile.strongest_m is None


def _best_left(recent: Sequence[_Report]) -> float | None:
    """A weak echo that the tracker holds to, or else the strongest."""
    profile, tracked_m = recent[-1].profile, recent[-1].tracked_m
    holds = _has_settled(recent) and tracked_m > profile.ringing_m and profile.shows(tracked_m)
    return tracked_m if holds else profile.strongest_m
