"""Altimeters that print lines."""

from __future__ import annotations

from leadline.devices.emulators.head import Head
from leadline.devices.emulators.ports import Device
from leadline.devices.sounders.altimeter import checksum

FOOT_M, FATHOM_M = 0.3048, 1.8288


def sentence(body: str) -> bytes:
    return f"${body}*{checksum(body)}\r\n".encode()


class Isa500Emulator(Device):
    """Set up for a tank: it pings freely, and also when sent `#p` and a carriage return."""

    sound_speed, max_range_m = 1482.0, 120.0

    def __init__(self, head: Head, interval_s: float = 0.1) -> None:
        self.head, self.interval_s, self._partial = head, interval_s, b""

    def receive(self, data: bytes) -> bytes:
        *lines, self._partial = (self._partial[-8:] + data).split(b"\r")
        return b"".join(self.tick() for line in lines if line.endswith(b"#p"))

    def tick(self) -> bytes:
        if (range_m := self.head.sound(self.sound_speed, self.max_range_m)) is None:
            return sentence("ISADI,000.000,M,0.0000,0.0000,20.0,C")
        return sentence(f"ISADI,{range_m:07.3f},M,0.7000,0.9500,20.0,C")


class Pa500Emulator(Device):
    """Runs freely until `Z`, and again after `F`. It reports no echo as its greatest range."""

    sound_speed, max_range_m = 1473.0, 10.0

    def __init__(self, head: Head, interval_s: float = 0.1) -> None:
        self.head = head
        self.interval_s = self._free_interval_s = interval_s

    def receive(self, data: bytes) -> bytes:
        for letter in data:
            if letter in b"ZF":
                self.interval_s = self._free_interval_s if letter == ord("F") else None
        return b"".join(self.tick() for _ in range(data.count(b"Z")))

    def tick(self) -> bytes:
        range_m = self.head.sound(self.sound_speed, self.max_range_m)
        return f"{range_m or self.max_range_m:07.3f}m\r\n".encode()


class NmeaEmulator(Device):
    """A boat's sounder: a DBT and a DPT for each ping, with empty fields for no echo."""

    sound_speed, max_range_m = 1500.0, 100.0

    def __init__(self, head: Head, interval_s: float = 0.1) -> None:
        self.head, self.interval_s = head, interval_s

    def receive(self, data: bytes) -> bytes:
        return b""

    def tick(self) -> bytes:
        range_m = self.head.sound(self.sound_speed, self.max_range_m)
        feet, metres, fathoms = (
            "" if range_m is None else f"{range_m / unit:.2f}" for unit in (FOOT_M, 1, FATHOM_M)
        )
        return sentence(f"SDDBT,{feet},f,{metres},M,{fathoms},F") + sentence(f"SDDPT,{metres},0.00")
