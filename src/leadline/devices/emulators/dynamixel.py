"""Two Dynamixel X-series servos on one bus, with ids 1 and 2."""

from __future__ import annotations

import struct

from leadline.devices.emulators.head import Head, Shaft
from leadline.devices.emulators.ports import Device
from leadline.devices.servos import dynamixel as table

HEADER, MARK = b"\xff\xff\xfd\x00", b"\xff\xff\xfd"
PING, READ, WRITE, STATUS = 1, 2, 3, 0x55
INSTRUCTION_ERROR, RANGE_ERROR, ACCESS_ERROR = 2, 4, 7
XL430, FIRMWARE, REGISTER_BYTES, LONGEST_PACKET = 1060, 46, 147, 1024
DEGREES_A_COUNT = 360 / table.COUNTS_A_TURN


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
        error, data = table.CRC_ERROR, b""
        if crc(request[:-2]) == request[-2:]:
            error, data = self.servos[servo].obey(body[0], body[1:])
        alert = table.ALERT if self.servos[servo].get(table.HARDWARE_ERROR) else 0
        return packet(servo, bytes([STATUS, error | alert]) + data)


class Servo:
    """One servo's control table."""

    def __init__(self, shaft: Shaft) -> None:
        self._shaft, self._registers = shaft, bytearray(REGISTER_BYTES)
        self.set(table.MODE, table.POSITION_MODE)
        self.set(table.GOAL, table.MIDDLE_COUNT)

    def get(self, register: tuple[int, int]) -> int:
        return int.from_bytes(self._registers[register[0] : sum(register)], "little", signed=True)

    def set(self, register: tuple[int, int], value: int) -> None:
        data = value.to_bytes(register[1], "little", signed=True)
        self._registers[register[0] : sum(register)] = data

    def obey(self, instruction: int, parameters: bytes) -> tuple[int, bytes]:
        """The error number and the data of the reply."""
        self.set(table.POSITION, table.MIDDLE_COUNT + round(self._shaft.angle / DEGREES_A_COUNT))
        self.set(table.MOVING, self._shaft.moving)
        address, rest = int.from_bytes(parameters[:2], "little"), parameters[2:]
        if instruction == PING:
            return 0, struct.pack("<HB", XL430, FIRMWARE)
        if instruction == READ:
            end = address + int.from_bytes(rest, "little")
            fits = end <= REGISTER_BYTES
            return (0, bytes(self._registers[address:end])) if fits else (ACCESS_ERROR, b"")
        return self._write(address, rest) if instruction == WRITE else INSTRUCTION_ERROR, b""

    def _write(self, address: int, data: bytes) -> int:
        was_on = self.get(table.TORQUE)
        if address + len(data) > REGISTER_BYTES or (was_on and address < table.TORQUE[0]):
            return ACCESS_ERROR
        if address == table.GOAL[0] and int.from_bytes(data, "little") >= table.COUNTS_A_TURN:
            return RANGE_ERROR
        self._registers[address : address + len(data)] = data
        if address == table.TORQUE[0] and not was_on:
            self.set(table.GOAL, self.get(table.POSITION))
        self._shaft.limit_speed(self.get(table.PROFILE_VELOCITY) * table.VELOCITY_UNIT_DEG_S)
        driven = self.get(table.TORQUE) and self.get(table.MODE) == table.POSITION_MODE
        goal_deg = (self.get(table.GOAL) - table.MIDDLE_COUNT) * DEGREES_A_COUNT
        self._shaft.drive(goal_deg if driven else None)
        return 0
