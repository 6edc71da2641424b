"""Serving an emulated device on a pseudo-terminal or a loopback UDP port."""

from __future__ import annotations

import heapq
import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from leadline.core.errors import LeadlineError

IDLE_S = 0.05  # how soon a port notices that it has been closed


class Device:
    """Bytes in, bytes out. `tick` is called every `interval_s`, if that is set."""

    interval_s: float | None = None

    def receive(self, data: bytes) -> bytes:
        raise NotImplementedError

    def tick(self) -> bytes:
        return b""


class Port:
    """A device served by a thread of its own.

    Attributes:
        address: what a rig file gives as its `port`.
        deliver: turns each output into the (delay in seconds, bytes) that are really sent.
            Replace it to lose, split, damage or delay replies.
    """

    def __init__(self, device: Device, udp: bool = False) -> None:
        self.device = device
        self.deliver: Callable[[bytes], Iterable[tuple[float, bytes]]] = lambda data: [(0, data)]
        self._wire = _Udp() if udp else _Terminal()
        self.address = self._wire.address
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Pull the cable."""
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            self._wire.close()

    def _serve(self) -> None:
        queue: list[tuple[float, int, bytes]] = []
        order, next_tick = count(), time.monotonic()
        while not self._closing.is_set():
            interval = self.device.interval_s
            due = min(
                queue[0][0] if queue else float("inf"), next_tick if interval else float("inf")
            )
            wait = min(max(due - time.monotonic(), 0), IDLE_S)
            output = b""
            if select.select([self._wire], [], [], wait)[0]:
                output = self.device.receive(self._wire.read())
            elif interval and time.monotonic() >= next_tick:
                output, next_tick = self.device.tick(), time.monotonic() + interval
            now = time.monotonic()
            for delay, data in self.deliver(output) if output else ():
                heapq.heappush(queue, (now + delay, next(order), data))
            while queue and queue[0][0] <= now:
                with suppress(OSError):  # as on a real line, what nobody takes is lost
                    self._wire.write(heapq.heappop(queue)[2])


class _Terminal:
    def __init__(self) -> None:
        if sys.platform == "win32":
            raise LeadlineError("emulate: Windows has no pseudo-terminals; run it under WSL.")
        import tty

        self._ours, self._theirs = os.openpty()  # holding both keeps it open between scans
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        # The system reuses terminals' names, so a rig file that outlives us must not hold one.
        self._folder = TemporaryDirectory(prefix="leadline-")
        link = Path(self._folder.name, "port")
        link.symlink_to(os.ttyname(self._theirs))
        self.address = str(link)

    def fileno(self) -> int:
        return self._ours

    def read(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._ours, 65536)
        return b""

    def write(self, data: bytes) -> None:
        os.write(self._ours, data)

    def close(self) -> None:
        self._folder.cleanup()
        os.close(self._ours)
        os.close(self._theirs)


class _Udp:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._peer = None
        self.address = f"udp://127.0.0.1:{self._socket.getsockname()[1]}"

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> bytes:
        data, self._peer = self._socket.recvfrom(65536)
        return data

    def write(self, data: bytes) -> None:
        if self._peer:
            self._socket.sendto(data, self._peer)

    def close(self) -> None:
        self._socket.close()
