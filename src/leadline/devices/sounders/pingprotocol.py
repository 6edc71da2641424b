"""The Ping protocol's frames, shared by the Cerulean S500 and the Blue Robotics Ping1D and Ping2.

The makers' own library is not used: it sends a sound speed of 0, hangs on a silent UDP port and
takes a late reply for the answer to the next request.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass

from leadline.core.errors import LeadlineError
from leadline.devices.link import Link, drain, listen

ACK, NACK, DEVICE_INFORMATION, PROTOCOL_VERSION, REQUEST = 1, 2, 4, 5, 6
SET_SOUND_SPEED, SOUND_SPEED = 1002, 1203
MAGIC = b"BR"
HEADER = struct.Struct("<2sHHBB")
CHECKSUM_BYTES = 2
MAX_PAYLOAD_BYTES = 66 + 2 * 6000  # the S500's longest profile
ATTEMPTS = 3


@dataclass(frozen=True)
class Message:
    id: int
    payload: bytes = b""

    def encode(self) -> bytes:
        body = HEADER.pack(MAGIC, len(self.payload), self.id, 0, 0) + self.payload
        return body + _checksum(body)

    def fields(self, layout: struct.Struct) -> tuple[int, ...] | None:
        """The leading fields, or None if the payload is too short for them."""
        return layout.unpack_from(self.payload) if len(self.payload) >= layout.size else None

    def refuses(self, message_id: int) -> bool:
        return self.id == NACK and self.payload[:2] == struct.pack("<H", message_id)


def request(message_id: int) -> Message:
    return Message(REQUEST, struct.pack("<H", message_id))


def sound_speed_setting(m_s: float) -> Message:
    return Message(SET_SOUND_SPEED, struct.pack("<I", round(m_s * 1000)))


class Parser:
    """Finds whole frames in a stream, however it is split, and whatever lies between them.

    A header whose frame has not all arrived does not hide the good frames after it, since its
    length may be corrupt. `damaged` lists the ids of frames that failed their checksum.
    """

    def __init__(self) -> None:
        self._buffer = b""
        self.damaged: list[int] = []

    def feed(self, data: bytes) -> list[Message]:
        buffer, at, unfinished = self._buffer + data, 0, None
        messages, self.damaged = [], []
        while 0 <= (at := buffer.find(MAGIC, at)) <= len(buffer) - HEADER.size:
            _, length, message_id, _, _ = HEADER.unpack_from(buffer, at)
            end = at + HEADER.size + length + CHECKSUM_BYTES
            if length > MAX_PAYLOAD_BYTES:
                pass
            elif end > len(buffer):
                unfinished = at if unfinished is None else unfinished
            elif _checksum(buffer[at : end - 2]) == buffer[end - 2 : end]:
                messages.append(Message(message_id, buffer[at + HEADER.size : end - 2]))
                at, unfinished, buffer = 0, None, buffer[end:]
                continue
            elif len(buffer) - end < len(data):
                self.damaged.append(message_id)  # once, when its last byte arrives
            at += 1
        self._buffer = buffer[-HEADER.size :] if unfinished is None else buffer[unfinished:]
        return messages


class Channel:
    """Requests and settings over a link."""

    def __init__(self, link: Link, timeout_s: float) -> None:
        self.link, self.timeout_s = link, timeout_s

    def send(self, message: Message) -> None:
        self.link.write(message.encode())

    def ask(self, message_id: int, layout: struct.Struct) -> Message | None:
        """Request a message; None if it is refused, damaged or not sent in time."""
        parser = Parser()
        drain(self.link)
        self.send(request(message_id))
        for data in listen(self.link, self.timeout_s):
            messages = parser.feed(data)
            if answers := [m for m in messages if m.id == message_id and m.fields(layout)]:
                return answers[-1]
            if message_id in parser.damaged or any(m.refuses(message_id) for m in messages):
                break
        return None

    def greet(self, message_id: int) -> None:
        """Make sure that a device is there, by a message that every one of its kind sends."""
        if not any(self.ask(message_id, struct.Struct("4B")) for _ in range(ATTEMPTS + 1)):
            raise LeadlineError(
                f"{self.link.name}: does not answer; check its power and cable, and "
                "sounder.driver, sounder.port and sounder.baud."
            )

    def set_sound_speed(self, m_s: float) -> float:
        """Set the speed and read it back. Returns the factor that makes the ranges right."""
        wanted, layout = round(m_s * 1000), struct.Struct("<I")
        held = wanted
        for _ in range(ATTEMPTS):
            self.send(sound_speed_setting(m_s))
            if answer := self.ask(SOUND_SPEED, layout):
                (held,) = layout.unpack_from(answer.payload)
                if held == wanted:
                    break
        if not 0.8 * wanted < held < 1.2 * wanted:
            raise LeadlineError(
                f"{self.link.name}: keeps a sound speed of {held / 1000:g} m/s, not {m_s:.0f}; "
                "switch it off and on, or reset it with its maker's program."
            )
        return wanted / held


def _checksum(body: bytes) -> bytes:
    return struct.pack("<H", sum(body) & 0xFFFF)
