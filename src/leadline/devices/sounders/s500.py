"""The Cerulean S500, by single triggered pings."""

from __future__ import annotations

import struct

from leadline.devices.config import SounderConfig
from leadline.devices.link import Link
from leadline.devices.sounders import pingprotocol as protocol
from leadline.devices.sounders.pingprotocol import Channel, Message, Parser
from leadline.devices.sounders.triggered import Reply, TriggeredSounder

SET_PING_PARAMETERS, DISTANCE, PROFILE = 1015, 1223, 1308
# Start mm, length mm, gain, interval ms, pulse, report id, reserved, chirp, decimation.
PARAMETERS = struct.Struct("<IIhhHHHBB")
# This ping mm, mean of 20 mm, reserved, this ping's confidence, the mean's, time ms.
REPORT = struct.Struct("<IIHBBI")
AUTOMATIC_GAIN = ONE_PING = -1
NO_REPORT = 0
PING_INTERVAL_S = 0.105  # the maker allows ten pings a second; the rest is for jitter


class S500(TriggeredSounder):
    """Reads each ping's own distance: the running mean beside it blends many aims."""

    def __init__(self, link: Link, config: SounderConfig) -> None:
        super().__init__(link, config.timeout_s, PING_INTERVAL_S)
        self._config, self._channel = config, Channel(link, config.timeout_s)
        self._parser = Parser()
        self._clock_ms: int | None = None
        self._clock_runs = False
        self._channel.greet(protocol.DEVICE_INFORMATION)
        self._send_parameters(NO_REPORT)  # another program may have left it pinging
        self._scale = self._channel.set_sound_speed(config.sound_speed)

    def trigger(self) -> None:
        self._send_parameters(DISTANCE)

    def decode(self, data: bytes) -> list[Reply]:
        messages = self._parser.feed(data)
        replies = [Reply(damaged=True)] * self._parser.damaged.count(DISTANCE)
        for message in messages:
            if message.refuses(SET_PING_PARAMETERS):
                reason = message.payload[2:].decode("ascii", "replace").strip("\0")
                self.complaint = f"refuses to ping ({reason!r}); check sounder.max_range_m and gain"
            elif message.id == DISTANCE and (fields := message.fields(REPORT)):
                millimetres, _, _, confidence, _, clock_ms = fields
                if not self._is_repeat(clock_ms):
                    echo = self._config.echo(millimetres / 1000, confidence / 100)
                    replies.append(Reply(echo and echo * self._scale))
        return replies

    def forget(self) -> None:
        self._parser = Parser()

    def recover(self) -> None:
        self._clock_ms, self._clock_runs = None, False
        self._channel.send(protocol.sound_speed_setting(self._config.sound_speed))

    def _is_repeat(self, clock_ms: int) -> bool:
        """Whether a report is no newer than one already taken, on a device whose clock runs."""
        if self._clock_ms is not None:
            if self._clock_runs and clock_ms <= self._clock_ms:
                return True
            self._clock_runs = clock_ms > self._clock_ms
        self._clock_ms = clock_ms
        return False

    def _send_parameters(self, report: int) -> None:
        config = self._config
        gain = AUTOMATIC_GAIN if config.gain is None else config.gain
        length_mm = round(config.max_range_m * 1000)
        payload = PARAMETERS.pack(0, length_mm, gain, ONE_PING, 0, report, 0, config.chirp, 0)
        self._channel.send(Message(SET_PING_PARAMETERS, payload))
