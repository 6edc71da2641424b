"""Byte streams to devices: serial ports, UDP and TCP. No call waits longer than it is told to."""

from __future__ import annotations

import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from typing import Protocol
from urllib.parse import urlsplit

from leadline.core.errors import LeadlineError, require

PING_PROTOCOL_PORT = 51200
WRITE_TIMEOUT_S = 2.0
POLL_S = 0.02  # the longest that one read of a serial port blocks
AFTER_BREAK_S = 0.001
MAX_DRAIN_BYTES = 1 << 20  # a device that babbles without a pause must not hold us for ever
_FAULTS: tuple[type[Exception], ...] = (OSError, ValueError)
if sys.platform != "win32":
    import termios

    _FAULTS += (termios.error,)


class Link(Protocol):
    name: str

    def write(self, data: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes:
        """Whatever has arrived, as soon as anything has; empty after `timeout_s`."""
        ...

    def announce_baud(self) -> None:
        """Send a break and a `U`, from which a device on a serial line can learn the baud rate."""
        ...

    def close(self) -> None: ...


def open_link(role: str, port: str, baud: int) -> Link:
    """Open `udp://HOST:PORT`, `tcp://HOST:PORT` or a serial port. `role` names it in errors."""
    name = f"{role} on {port}"
    remedy = f"check {role}.port, the cable, your access to it, and that no other program has it"
    with reporting_faults(name, "cannot be opened", remedy):
        if port.startswith(("udp://", "tcp://")):
            return _SocketLink(name, port)
        return _SerialLink(name, port, baud)


def drain(link: Link) -> bytes:
    """Take everything that has already arrived."""
    data = b""
    while len(data) < MAX_DRAIN_BYTES and (more := link.read(0)):
        data += more
    return data


def listen(link: Link, seconds: float) -> Iterator[bytes]:
    """Yield bytes as they arrive, for a time, with a last look after the time is up."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if data := link.read(left):
            yield data
    if data := link.read(0):
        yield data


def retries(least: int, seconds: float) -> Iterator[int]:
    """Count attempts until both `least` have been made and the time is up."""
    deadline = time.monotonic() + seconds
    return takewhile(lambda made: made < least or time.monotonic() < deadline, count())


@contextmanager
def reporting_faults(
    name: str, finding: str = "the connection was lost", remedy: str = "check its cable and power"
) -> Iterator[None]:
    """Turn the operating system's errors into ones that name the device."""
    try:
        yield
    except LeadlineError:
        raise
    except _FAULTS as error:
        number = getattr(error, "errno", None)
        reason = os.strerror(number) if isinstance(number, int) and number > 0 else error
        raise LeadlineError(f"{name}: {finding} ({reason}); {remedy}.") from error


class _SerialLink:
    def __init__(self, name: str, port: str, baud: int) -> None:
        self.name = name
        self._port = require("serial", "rig").Serial(
            port, baud, timeout=POLL_S, write_timeout=WRITE_TIMEOUT_S, exclusive=True
        )

    def write(self, data: bytes) -> None:
        with reporting_faults(self.name):
            self._port.write(data)

    def read(self, timeout_s: float) -> bytes:
        deadline, data = time.monotonic() + timeout_s, b""
        with reporting_faults(self.name):
            while not data and time.monotonic() < deadline:
                data = self._port.read(1)
            return data + self._port.read(self._port.in_waiting)

    def announce_baud(self) -> None:
        with reporting_faults(self.name):
            self._port.send_break()
            time.sleep(AFTER_BREAK_S)
            self._port.write(b"U")

    def close(self) -> None:
        with suppress(*_FAULTS):
            self._port.close()


class _SocketLink:
    def __init__(self, name: str, url: str) -> None:
        self.name = name
        parts = urlsplit(url)
        address = parts.hostname or "", parts.port or PING_PROTOCOL_PORT
        self._stream = parts.scheme == "tcp"
        if self._stream:
            self._socket = socket.create_connection(address, WRITE_TIMEOUT_S)
        else:
            self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
            self._socket.connect(address)

    def write(self, data: bytes) -> None:
        with reporting_faults(self.name):
            self._socket.settimeout(WRITE_TIMEOUT_S)
            self._socket.sendall(data)

    def read(self, timeout_s: float) -> bytes:
        with reporting_faults(self.name):
            self._socket.settimeout(timeout_s)
            try:
                data = self._socket.recv(65536)
            except (TimeoutError, BlockingIOError):
                return b""
            if self._stream and not data:
                raise ConnectionError("closed by the device")
            return data

    def announce_baud(self) -> None:
        """A socket has none."""

    def close(self) -> None:
        self._socket.close()
