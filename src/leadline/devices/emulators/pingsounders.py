"""Sounders that speak the Ping protocol, with the traps of the real ones."""

from __future__ import annotations

import struct
import time
from collections import deque

import numpy as np

from leadline.core.arrays import Array
from leadline.devices.emulators.head import Head
from leadline.devices.emulators.ports import Device
from leadline.devices.sounders import ping1d, s500
from leadline.devices.sounders import pingprotocol as protocol
from leadline.devices.sounders.pingprotocol import Message, Parser

RANGE, SIMPLE_DISTANCE = 1204, 1211
SET_INTERVAL, GAIN, GENERAL_INFORMATION, START_STREAM, STOP_STREAM = 1004, 1207, 1210, 1400, 1401
S500_PROFILE = struct.Struct("<8I7f4BH")
TRACKER_GAIN = 0.5  # the share of the gap to the echo that the Ping1D's distance closes each ping
# A Ping1D's first samples, as shares of full scale: saturated, a dip, then a second lobe.
RING_DOWN = np.interp(np.arange(48), [30, 34, 39, 47], [1.0, 0.06, 0.56, 0.03])
SHORTEST_WINDOW_MM, LONGEST_WINDOW_MM = 1000, 30_000


class _PingDevice(Device):
    """What both devices do alike. Each starts at 1500 m/s, as from the factory."""

    def __init__(self, head: Head, length_mm: int) -> None:
        self.head, self._parser = head, Parser()
        self.sound_speed_mm_s, self.start_mm, self.length_mm = 1_500_000, 0, length_mm
        self.distance_mm = self.confidence = self.ping_number = 0

    def receive(self, data: bytes) -> bytes:
        return b"".join(self._answer(message).encode() for message in self._parser.feed(data))

    def report(self, message_id: int) -> bytes | None:
        """The payload of a message that can be requested."""
        return {
            protocol.DEVICE_INFORMATION: bytes([1, 1, 3, 29, 0, 0]),
            protocol.PROTOCOL_VERSION: bytes([1, 0, 0, 0]),
            protocol.SOUND_SPEED: struct.pack("<I", self.sound_speed_mm_s),
            RANGE: struct.pack("<II", self.start_mm, self.length_mm),
            SIMPLE_DISTANCE: struct.pack("<IB", self.distance_mm, self.confidence),
        }.get(message_id)

    def obey(self, message: Message) -> Message:
        """Apply a setting. Raises KeyError for one that this device lacks."""
        if message.id != protocol.SET_SOUND_SPEED:
            raise KeyError(message.id)
        (self.sound_speed_mm_s,) = struct.unpack("<I", message.payload)
        return _ack(message)

    def message(self, message_id: int) -> Message:
        payload = self.report(message_id)
        return _nack(message_id) if payload is None else Message(message_id, payload)

    def sound_mm(self) -> float | None:
        self.ping_number += 1
        end_m = (self.start_mm + self.length_mm) / 1000
        range_m = self.head.sound(self.sound_speed_mm_s / 1000, end_m)
        return None if range_m is None or range_m * 1000 < self.start_mm else range_m * 1000

    def strengths(self, echo_mm: float | None, count: int) -> Array:
        """A profile from 0 to 1, with a low floor and a peak at the echo."""
        if echo_mm is None:
            return np.full(count, 0.03)
        at = (echo_mm - self.start_mm) / self.length_mm * count - 0.5
        return 0.03 + 0.9 * np.exp(-0.5 * ((np.arange(count) - at) / 1.2) ** 2)

    def _answer(self, message: Message) -> Message:
        try:
            if message.id == protocol.REQUEST:
                return self.message(*struct.unpack("<H", message.payload))
            if not message.payload:  # the older form of request
                return self.message(message.id)
            return self.obey(message)
        except (KeyError, struct.error):
            return _nack(message.id)


class S500Emulator(_PingDevice):
    def __init__(self, head: Head) -> None:
        super().__init__(head, 100_000)
        self._recent: deque[int] = deque([0], maxlen=20)
        self._streamed, self._started = s500.NO_REPORT, time.monotonic()

    def obey(self, message: Message) -> Message:
        if message.id != s500.SET_PING_PARAMETERS:
            return super().obey(message)
        self.start_mm, length, _, interval_ms, _, report, *_ = s500.PARAMETERS.unpack(
            message.payload
        )
        self.length_mm, self._streamed = length or 100_000, report
        streams = report != s500.NO_REPORT and interval_ms != s500.ONE_PING
        self.interval_s = max(interval_ms / 1000, s500.PING_INTERVAL_S) if streams else None
        return _ack(message) if streams or report == s500.NO_REPORT else self._ping()

    def tick(self) -> bytes:
        return self._ping().encode()

    def report(self, message_id: int) -> bytes | None:
        mean_mm = round(sum(self._recent) / len(self._recent))
        clock_ms = round(1000 * (time.monotonic() - self._started))
        if message_id == s500.DISTANCE:
            return s500.REPORT.pack(self.distance_mm, mean_mm, 0, self.confidence, 80, clock_ms)
        if message_id == s500.PROFILE:
            samples = (65535 * self.strengths(self.distance_mm or None, 1024)).astype("<u2")
            fixed = S500_PROFILE.pack(
                *(self.ping_number, self.start_mm, self.length_mm, 500_000, 500_000, 2_000_000),
                *(clock_ms, 0, 2e-5, 1.0, 90.0, 10.0, self.distance_mm / 1000, mean_mm / 1000, 0.0),
                *(self.confidence, 6, 0, 80, len(samples)),
            )
            return fixed + samples.tobytes()
        return super().report(message_id)

    def _ping(self) -> Message:
        echo_mm = self.sound_mm()
        self.distance_mm, self.confidence = (0, 0) if echo_mm is None else (round(echo_mm), 90)
        self._recent.append(self.distance_mm)
        return self.message(self._streamed)


class Ping1DEmulator(_PingDevice):
    """Its distance trails the aim and, when the echo is lost, stays put while confidence fades.

    In automatic mode it ignores a range or gain that it is sent, and fits its window to the bed.
    """

    def __init__(self, head: Head, interval_s: float = 0.1) -> None:
        super().__init__(head, LONGEST_WINDOW_MM)
        self.interval_s = interval_s
        self._echo_mm: float | None = None
        self._tracked_mm, self._streamed = 0.0, set[int]()
        self._bytes = {ping1d.SET_AUTOMATIC: 1, ping1d.SET_GAIN: 0, ping1d.SET_TRANSMIT: 1}

    def obey(self, message: Message) -> Message:
        if message.id in (ping1d.SET_RANGE, ping1d.SET_GAIN) and self._bytes[ping1d.SET_AUTOMATIC]:
            pass
        elif message.id in self._bytes:
            (self._bytes[message.id],) = struct.unpack("B", message.payload)
        elif message.id == ping1d.SET_RANGE:
            start, length = struct.unpack("<II", message.payload)
            if length < SHORTEST_WINDOW_MM:
                return _nack(message.id)
            self.start_mm, self.length_mm = start, length
        elif message.id == SET_INTERVAL:
            self.interval_s = max(struct.unpack("<H", message.payload)[0], 10) / 1000
        elif message.id == START_STREAM:
            self._streamed |= set(struct.unpack("<H", message.payload))
        elif message.id == STOP_STREAM:
            self._streamed -= set(struct.unpack("<H", message.payload))
        else:
            return super().obey(message)
        return _ack(message)

    def tick(self) -> bytes:
        if not self._bytes[ping1d.SET_TRANSMIT]:
            return b""
        self._echo_mm = self.sound_mm()
        if self._echo_mm is None:
            self.confidence = max(0, self.confidence - 15)
        else:
            self._tracked_mm += TRACKER_GAIN * (self._echo_mm - self._tracked_mm)
            self.distance_mm = round(self._tracked_mm)
            self.confidence = min(100, self.confidence + 50)
        if self._bytes[ping1d.SET_AUTOMATIC]:
            wanted = 2 * (self._echo_mm or self.length_mm)
            self.start_mm = 0
            self.length_mm = round(min(max(wanted, SHORTEST_WINDOW_MM), LONGEST_WINDOW_MM))
        return b"".join(self.message(streamed).encode() for streamed in sorted(self._streamed))

    def report(self, message_id: int) -> bytes | None:
        gain, automatic = self._bytes[ping1d.SET_GAIN], self._bytes[ping1d.SET_AUTOMATIC]
        window = self.start_mm, self.length_mm
        distance = ping1d.REPORT.pack(
            self.distance_mm, self.confidence, 26, self.ping_number, *window, gain
        )
        if message_id == ping1d.PROFILE:
            strengths = self.strengths(self._echo_mm, 200)
            strengths[: len(RING_DOWN)] = np.maximum(strengths[: len(RING_DOWN)], RING_DOWN)
            samples = (255 * strengths).astype(np.uint8)
            return distance + struct.pack("<H", len(samples)) + samples.tobytes()
        interval_ms = round(1000 * (self.interval_s or 0))
        return {
            ping1d.DISTANCE: distance,
            GAIN: struct.pack("<I", gain),
            GENERAL_INFORMATION: struct.pack("<HHHHBB", 3, 29, 5000, interval_ms, gain, automatic),
        }.get(message_id) or super().report(message_id)


def _ack(message: Message) -> Message:
    return Message(protocol.ACK, struct.pack("<H", message.id))


def _nack(message_id: int) -> Message:
    return Message(protocol.NACK, struct.pack("<H", message_id) + b"not supported")
