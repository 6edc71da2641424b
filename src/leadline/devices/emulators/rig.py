"""A whole emulated rig, and the rig file that reaches it."""

from __future__ import annotations

import json
from pathlib import Path

from leadline.core.errors import LeadlineError
from leadline.devices.emulators import hobby
from leadline.devices.emulators.altimeters import Isa500Emulator, NmeaEmulator, Pa500Emulator
from leadline.devices.emulators.dynamixel import DynamixelEmulator
from leadline.devices.emulators.head import Head
from leadline.devices.emulators.pingsounders import Ping1DEmulator, S500Emulator
from leadline.devices.emulators.ports import Port
from leadline.io.staging import staged_file

SOUNDERS = {
    "s500": S500Emulator,
    "ping1d": Ping1DEmulator,
    "isa500": Isa500Emulator,
    "pa500": Pa500Emulator,
    "nmea": NmeaEmulator,
}
SERVOS = {
    "maestro": hobby.MaestroEmulator,
    "pca9685": hobby.I2cEmulator,
    "dynamixel": DynamixelEmulator,
}
SIGNATURE = "# Written by `leadline emulate`, which replaces this file each time it starts."


class EmulatedRig:
    """A sounder and two servos that share a head, each on a port of its own until closed.

    Args:
        udp: serve the sounder on loopback UDP, not a pseudo-terminal.
    """

    def __init__(
        self, head: Head, sounder: str = "s500", servos: str = "maestro", udp: bool = False
    ) -> None:
        for option, name, known in (("sounder", sounder, SOUNDERS), ("servos", servos, SERVOS)):
            if name not in known:
                raise LeadlineError(f"`{option}=`: {name!r} is unknown; use {', '.join(known)}.")
        if udp and sounder not in ("s500", "ping1d"):
            raise LeadlineError(f"`udp=True`: the {sounder} is a serial device; leave it out.")
        self.head, self._drivers = head, (sounder, servos)
        self.sounder = Port(SOUNDERS[sounder](head), udp)
        self.servos = Port(SERVOS[servos](head), udp=servos == "pca9685")

    def close(self) -> None:
        self.sounder.close()
        self.servos.close()

    def tables(self, beam_deg: float, max_range_m: float) -> dict[str, dict[str, object]]:
        """The rig file's tables, as a builder would write them: without the mounting's errors."""
        sounder, servos = self._drivers
        tables: dict[str, dict[str, object]] = {
            "sounder": {
                "driver": sounder,
                "port": self.sounder.address,
                "beam_deg": beam_deg,
                "max_range_m": max_range_m,
            },
            "servos": {"driver": servos, "port": self.servos.address},
            "water": {"sound_speed_m_s": self.head.sound_speed},
        }
        if isinstance(device := self.sounder.device, Pa500Emulator | NmeaEmulator):
            tables["sounder"]["assumed_sound_speed_m_s"] = device.sound_speed
        if isinstance(board := self.servos.device, hobby.I2cEmulator):
            tables["servos"]["pwm_clock_mhz"] = board.pwm.clock_mhz
        for number, (axis, wiring) in enumerate((("pan", hobby.PAN), ("tilt", hobby.TILT)), 1):
            wires: dict[str, object] = {
                "channel": wiring.channel,
                "feedback_channel": wiring.feedback_channel,
                "pulse_us": list(hobby.PULSE_US),
                "feedback_v": list(hobby.FEEDBACK_V),
            }
            tables[axis] = {"id": number} if servos == "dynamixel" else wires
        return tables


def write_rig_file(path: Path, radius: float, tables: dict[str, dict[str, object]]) -> None:
    """Write a rig file for emulators, never in place of one that a person wrote."""
    if path.exists() and not path.read_bytes().startswith(SIGNATURE.encode()):
        raise LeadlineError(f"{path}: was not written by the emulator; name another file.")
    lines = [SIGNATURE, "format = 1", 'name = "emulated"', f"radius_m = {radius:g}"]
    for name, table in tables.items():
        lines += ["", f"[{name}]", *(f"{key} = {json.dumps(v)}" for key, v in table.items())]
    with staged_file(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", "utf-8")
