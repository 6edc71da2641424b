"""Dynamixel X-series servos, through the maker's SDK (protocol 2.0)."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from leadline.core.errors import LeadlineError, require
from leadline.devices.config import ServoConfig
from leadline.devices.link import Link, drain, retries

# Registers, as address and size.
DRIVE_MODE, MODE, TORQUE = (10, 1), (11, 1), (64, 1)
PROFILE_VELOCITY, GOAL, POSITION = (112, 4), (116, 4), (132, 4)
POSITION_MODE = 3
# Bits of the drive mode that would defeat the speed limit. The first makes it a time in ms, and the
# second lets a goal start a servo that has just lost it.
TIME_BASED, TORQUE_ON_BY_GOAL = 0x04, 0x08
COUNTS_A_TURN, MIDDLE_COUNT = 4096, 2048
VELOCITY_UNIT_DEG_S = 0.229 * 6
ALERT, CRC_ERROR = 0x80, 3
ATTEMPTS = 4


class DynamixelServos:
    """Checks every result: on a time-out the SDK gives position 0 and raises nothing."""

    def __init__(self, link: Link, config: ServoConfig) -> None:
        self._sdk = require("dynamixel_sdk", "rig")
        self._packets = self._sdk.PacketHandler(2.0)
        self._link, self._config = link, config
        self._ids = config.pan.channel, config.tilt.channel
        self._velocity = max(1, round(config.speed_deg_s / VELOCITY_UNIT_DEG_S))
        for servo in self._ids:
            held = {register: self._read(servo, register) & 0xFF for register in (DRIVE_MODE, MODE)}
            drive_mode = held[DRIVE_MODE] & ~(TIME_BASED | TORQUE_ON_BY_GOAL)
            for register, wanted in ((DRIVE_MODE, drive_mode), (MODE, POSITION_MODE)):
                if held[register] != wanted:
                    self._write(servo, TORQUE, 0)  # the modes are locked while the torque is on
                    self._write(servo, register, wanted)

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        for servo, angle in zip(self._ids, (pan_deg, tilt_deg), strict=True):
            goal = MIDDLE_COUNT + round(angle * COUNTS_A_TURN / 360)
            # A dip in power clears both the torque and the speed limit. In this order, a dip
            # between the writes leaves the servo limp and not unlimited.
            self._write(servo, TORQUE, 1)
            self._write(servo, PROFILE_VELOCITY, self._velocity)
            self._write(servo, GOAL, min(max(goal, 0), COUNTS_A_TURN - 1))

    def angles(self) -> tuple[float, float]:
        pan, tilt = (self._read(servo, POSITION) - MIDDLE_COUNT for servo in self._ids)
        return pan * 360 / COUNTS_A_TURN, tilt * 360 / COUNTS_A_TURN

    def relax(self) -> None:
        for servo in self._ids:
            with suppress(LeadlineError):  # one failure must not leave the other driven
                self._write(servo, TORQUE, 0, attempts=2)

    def close(self) -> None:
        self._link.close()

    def _read(self, servo: int, register: tuple[int, int]) -> int:
        def read(port: _Port) -> tuple[list[int], int, int]:
            data, result, error = self._packets.readTxRx(port, servo, *register)
            # A late reply to another request passes the SDK's checks, but has another length.
            fits = port.last_packet_holds(register[1]) or error
            return data, result if fits else self._sdk.COMM_RX_CORRUPT, error

        return int.from_bytes(bytes(self._exchange(servo, read, ATTEMPTS)), "little", signed=True)

    def _write(
        self, servo: int, register: tuple[int, int], value: int, attempts: int = ATTEMPTS
    ) -> None:
        data = list(value.to_bytes(register[1], "little"))

        def write(port: _Port) -> tuple[list[int], int, int]:
            result, error = self._packets.writeTxRx(port, servo, *register, data)
            return [], result, error

        self._exchange(servo, write, attempts)

    def _exchange(
        self, servo: int, attempt: Callable[[_Port], tuple[list[int], int, int]], attempts: int
    ) -> list[int]:
        axis = "pan" if servo == self._ids[0] else "tilt"
        name = f"{axis} servo (id {servo}) on {self._config.port}"
        wait_s = self._config.timeout_s / ATTEMPTS
        for _ in retries(attempts, attempts * wait_s):
            data, result, error = attempt(_Port(self._link, wait_s))
            if result != self._sdk.COMM_SUCCESS or error == CRC_ERROR:
                continue
            if error & ALERT:
                raise LeadlineError(
                    f"{name}: reports a hardware fault (overload, heat or voltage); free the "
                    "head, check the supply, and switch the servo off and on."
                )
            if error:
                reason = self._packets.getRxPacketError(error).partition("] ")[2].rstrip("!")
                raise LeadlineError(
                    f"{name}: refused a command ({reason}); keep {axis}.min_deg and max_deg "
                    "within the servo's own position limits."
                )
            return data
        raise LeadlineError(
            f"{name}: gives no readable answer; check its power and cable, and {axis}.id and "
            "servos.baud."
        )


class _Port:
    """A link, as the SDK's packet handler expects it, for one exchange.

    The SDK's own port spins while it waits, and gives up after 35 ms, which a busy computer misses.
    """

    def __init__(self, link: Link, timeout_s: float) -> None:
        self._link, self._deadline = link, time.monotonic() + timeout_s
        self._unread = self._handed_over = b""
        self._expired = self.is_using = False

    def last_packet_holds(self, size: int) -> bool:
        packet = self._handed_over.rpartition(b"\xff\xff\xfd\x00")[2]
        stuffing = packet[3:-2].count(b"\xff\xff\xfd\xfd")
        return int.from_bytes(packet[1:3], "little") - stuffing == size + 4

    def clearPort(self) -> None:
        drain(self._link)

    def writePort(self, packet: list[int]) -> int:
        self._link.write(bytes(packet))
        return len(packet)

    def readPort(self, length: int) -> bytes:
        if not self._unread and not self._expired:
            left = self._deadline - time.monotonic()
            self._unread, self._expired = self._link.read(max(left, 0)), left <= 0
        length = max(length, 0)
        data, self._unread = self._unread[:length], self._unread[length:]
        self._handed_over += data
        return data

    def setPacketTimeout(self, length: int) -> None:
        """The deadline was set with the port."""

    def isPacketTimeout(self) -> bool:
        return self._expired and not self._unread
