"""Two Dynamixel X-series servos on one bus, with ids 1 and 2."""

from __future__ import annotations

import struct

from leadline.devices.emulators.head import Head, Shaft
from leadline.devices.emulators.ports import Device

HEADER, MARK = b"\xff\xff\xfd\x00", b"\xff\xff\xfd"
PING, READ, WRITE, STATUS = 1, 2, 3, 0x55
INSTRUCTION_ERROR, RANGE_ERROR, ACCESS_ERROR = 2, 4, 7
XL430, FIRMWARE, REGISTER_BYTES, LONGEST_PACKET = 1060, 46, 147, 1024
CRC_ERROR, ALERT = 3, 0x80
# The XL430's control table, as address and size. Addresses from TORQUE up are lost with the power.
DRIVE_MODE, MODE, TORQUE, HARDWARE_ERROR = (10, 1), (11, 1), (64, 1), (70, 1)
PROFILE_VELOCITY, GOAL, MOVING, POSITION = (112, 4), (116, 4), (122, 1), (132, 4)
POSITION_MODE, COUNTS_A_TURN, MIDDLE_COUNT = 3, 4096, 2048
DEGREES_A_COUNT, RPM_A_UNIT = 360 / COUNTS_A_TURN, 0.229


def crc(data: bytes) -> bytes:
    value = 0
    for byte in data:
        value ^= byte << 8
        for _ in range(8):
            value = (value << 1 ^ (0x8005 if value & 0x8000 else 0)) & 0xFFFF
    return struct.pack("<H", value)


def packet(servo: int, body: bytes) -> bytes:
    """Frame an instruction and its parameters."""
    body = body.replace(MARK, MARK + b"\xfd")
    start = HEADER + struct.pack("<BH", servo, len(body) + 2) + body
    return start + crc(start)


class DynamixelEmulator(Device):
    def __init__(self, head: Head) -> None:
        self.servos = {1: Servo(head.pan), 2: Servo(head.tilt)}
        self._buffer = b""

    def receive(self, data: bytes) -> bytes:
        buffer, reply = self._buffer + data, b""
        while (at := buffer.find(HEADER)) >= 0 and len(buffer := buffer[at:]) >= 7:
            servo, length = struct.unpack_from("<BH", buffer, len(HEADER))
            if not 3 <= length <= LONGEST_PACKET:
                buffer = buffer[1:]
            elif len(buffer) < 7 + length:
                break
            else:
                request, buffer = buffer[: 7 + length], buffer[7 + length :]
                reply += self._answer(servo, request) if servo in self.servos else b""
        self._buffer = buffer[-LONGEST_PACKET - 7 :]
        return reply

    def _answer(self, servo: int, request: bytes) -> bytes:
        body = request[7:-2].replace(MARK + b"\xfd", MARK)
        error, data = CRC_ERROR, b""
        if crc(request[:-2]) == request[-2:]:
            error, data = self.servos[servo].obey(body[0], body[1:])
        alert = ALERT if self.servos[servo].get(HARDWARE_ERROR) else 0
        return packet(servo, bytes([STATUS, error | alert]) + data)


class Servo:
    """One servo's control table."""

    def __init__(self, shaft: Shaft) -> None:
        self._shaft, self._registers = shaft, bytearray(REGISTER_BYTES)
        self.set(MODE, POSITION_MODE)
        self.set(GOAL, MIDDLE_COUNT)

    def get(self, register: tuple[int, int]) -> int:
        return int.from_bytes(self._registers[register[0] : sum(register)], "little", signed=True)

    def set(self, register: tuple[int, int], value: int) -> None:
        data = value.to_bytes(register[1], "little", signed=True)
        self._registers[register[0] : sum(register)] = data

    def lose_power(self) -> None:
        self._registers[TORQUE[0] :] = bytes(REGISTER_BYTES - TORQUE[0])
        self._shaft.drive(None)
        self._shaft.limit_speed(0)

    def obey(self, instruction: int, parameters: bytes) -> tuple[int, bytes]:
        """The error number and the data of the reply."""
        self.set(POSITION, MIDDLE_COUNT + round(self._shaft.angle / DEGREES_A_COUNT))
        self.set(MOVING, self._shaft.moving)
        address, rest = int.from_bytes(parameters[:2], "little"), parameters[2:]
        if instruction == PING:
            return 0, struct.pack("<HB", XL430, FIRMWARE)
        if instruction == READ:
            end = address + int.from_bytes(rest, "little")
            fits = end <= REGISTER_BYTES
            return (0, bytes(self._registers[address:end])) if fits else (ACCESS_ERROR, b"")
        return self._write(address, rest) if instruction == WRITE else INSTRUCTION_ERROR, b""

    def _write(self, address: int, data: bytes) -> int:
        was_on = self.get(TORQUE)
        if address + len(data) > REGISTER_BYTES or (was_on and address < TORQUE[0]):
            return ACCESS_ERROR
        if address == GOAL[0] and int.from_bytes(data, "little") >= COUNTS_A_TURN:
            return RANGE_ERROR
        self._registers[address : address + len(data)] = data
        if address == TORQUE[0] and not was_on:
            self.set(GOAL, self.get(POSITION))
        if address == GOAL[0] and self.get(DRIVE_MODE) & 0b1000:
            self.set(TORQUE, 1)
        driven = self.get(TORQUE) and self.get(MODE) == POSITION_MODE
        goal_deg = (self.get(GOAL) - MIDDLE_COUNT) * DEGREES_A_COUNT
        if self.get(DRIVE_MODE) & 0b100 and (milliseconds := self.get(PROFILE_VELOCITY)):
            self._shaft.limit_speed(1000 * abs(goal_deg - self._shaft.angle) / milliseconds)
        else:
            self._shaft.limit_speed(self.get(PROFILE_VELOCITY) * RPM_A_UNIT * 360 / 60)
        self._shaft.drive(goal_deg if driven else None)
        return 0
