"""Hobby servos behind a Maestro, or behind a PCA9685 and an ADS1115."""

from __future__ import annotations

import random
import struct
import time

from leadline.devices.config import Wiring
from leadline.devices.emulators.head import Head, Shaft
from leadline.devices.emulators.ports import Device
from leadline.devices.servos.i2c import BRIDGE_REPLY, BRIDGE_REQUEST

PULSE_US, FEEDBACK_V = (500.0, 2500.0), (0.3, 3.0)
PAN = Wiring(0, 2, 180, PULSE_US, FEEDBACK_V)
TILT = Wiring(1, 3, 180, PULSE_US, FEEDBACK_V)
FEEDBACK_NOISE_V = 0.002
# From the makers' documents. None is taken from the drivers, whose mistakes must show.
SET_TARGET, SET_SPEED, GET_POSITION = 0x84, 0x87, 0x90
GET_MOVING, GET_ERRORS, GO_HOME = 0x93, 0xA1, 0xA2
MODE1, FIRST_CHANNEL, PRESCALE = 0x00, 0x06, 0xFE
SLEEP, AUTO_INCREMENT, FULL_OFF = 1 << 4, 1 << 5, 1 << 12
CONVERSION, CONFIGURATION = 0, 1
SPARE_OUTPUT, SPARE_INPUT = 15, 1  # joined by a wire, to measure the PCA9685's clock
_MAESTRO_LENGTHS = {SET_TARGET: 4, SET_SPEED: 4, GET_POSITION: 2}
_PROTOCOL_ERROR = 0x10


class _Wires:
    """Two servos' pulse and feedback wires."""

    def __init__(self, head: Head) -> None:
        self.outputs: dict[int, Shaft] = {PAN.channel: head.pan, TILT.channel: head.tilt}
        self.inputs = {PAN.feedback_channel: head.pan, TILT.feedback_channel: head.tilt}
        self._random = random.Random(0)

    def pulse(self, channel: int, microseconds: float) -> None:
        if shaft := self.outputs.get(channel):
            shaft.drive((microseconds - 1500) * 180 / 2000 if microseconds else None)

    def volts(self, channel: int) -> float:
        if (shaft := self.inputs.get(channel)) is None:
            return 0.0
        return self._random.gauss(1.65 + shaft.angle * 2.7 / 180, FEEDBACK_NOISE_V)


class MaestroEmulator(Device):
    """As on the real board, a servo channel's position is its pulse, not its shaft.

    Attributes:
        limits_us: the shortest and longest pulses that it will send.
    """

    def __init__(self, head: Head) -> None:
        self.limits_us = PULSE_US
        self._wires, self._command, self._errors = _Wires(head), b"", 0
        self._pulses: dict[int, int] = {}

    def receive(self, data: bytes) -> bytes:
        reply = b""
        for byte in data:
            if bool(byte & 0x80) == bool(self._command):  # only a command's first byte has bit 7
                self._errors, self._command = self._errors | _PROTOCOL_ERROR, b""
            if self._command or byte & 0x80:
                self._command += bytes([byte])
                if len(self._command) == _MAESTRO_LENGTHS.get(self._command[0], 1):
                    reply, self._command = reply + self._obey(*self._command), b""
        return reply

    def _obey(self, code: int, channel: int = 0, low: int = 0, high: int = 0) -> bytes:
        wires, value = self._wires, low | high << 7
        if code == SET_TARGET:
            shortest, longest = (round(4 * limit) for limit in self.limits_us)
            self._pulses[channel] = value and min(max(value, shortest), longest)
            wires.pulse(channel, self._pulses[channel] / 4)
        elif code == SET_SPEED and channel in wires.outputs:
            degrees_a_microsecond = PAN.travel_deg / (PULSE_US[1] - PULSE_US[0])
            wires.outputs[channel].limit_speed(value * 100 / 4 * degrees_a_microsecond)
        elif code == GET_POSITION:
            count = round(wires.volts(channel) / 5 * 1023)
            return struct.pack(
                "<H", count if channel in wires.inputs else self._pulses.get(channel, 0)
            )
        elif code == GET_MOVING:
            return bytes([any(shaft.moving for shaft in wires.outputs.values())])
        elif code == GET_ERRORS:
            errors, self._errors = self._errors, 0
            return struct.pack("<H", errors)
        elif code == GO_HOME:
            for output in wires.outputs:
                self._obey(SET_TARGET, output)
        return b""


class I2cEmulator(Device):
    """Both chips' registers, behind the methods of `smbus2.SMBus` and behind a UDP bridge."""

    def __init__(self, head: Head) -> None:
        self.pwm = _Pca9685(_Wires(head))
        self._chips = {0x40: self.pwm, 0x48: _Ads1115(_Wires(head), self.pwm)}

    def write_i2c_block_data(self, address: int, register: int, data: list[int]) -> None:
        self._chip(address).write(register, bytes(data))

    def read_i2c_block_data(self, address: int, register: int, count: int) -> list[int]:
        return list(self._chip(address).read(register, count))

    def close(self) -> None:
        """The chips keep their state, as real ones do."""

    def receive(self, data: bytes) -> bytes:
        if len(data) < BRIDGE_REQUEST.size:
            return b""
        serial, address, register, count = BRIDGE_REQUEST.unpack_from(data)
        try:
            if written := data[BRIDGE_REQUEST.size :]:
                self._chip(address).write(register, written)
            return BRIDGE_REPLY.pack(serial, True) + self._chip(address).read(register, count)
        except OSError:
            return BRIDGE_REPLY.pack(serial, False)

    def _chip(self, address: int) -> _Pca9685 | _Ads1115:
        if not isinstance(chip := self._chips.get(address), _Pca9685 | _Ads1115):
            raise OSError(121, "Remote I/O error")
        return chip


class _Pca9685:
    def __init__(self, wires: _Wires) -> None:
        self._wires, self.clock_mhz = wires, 25.0
        self.lose_power()

    def lose_power(self) -> None:
        self._registers = bytearray(256)
        self._registers[MODE1], self._registers[PRESCALE] = SLEEP | 1, 30

    def write(self, register: int, data: bytes) -> None:
        registers = self._registers
        for at, byte in zip(self._span(register, len(data)), data, strict=True):
            if at != PRESCALE or registers[MODE1] & SLEEP:
                registers[at] = byte
        for channel in self._wires.outputs:
            self._wires.pulse(channel, self._high_counts(channel) * self._count_us)

    def volts(self, channel: int) -> float:
        """At an output, now."""
        count = time.perf_counter() * 1e6 / self._count_us % 4096
        return 3.3 * (count < self._high_counts(channel))

    @property
    def _count_us(self) -> float:
        return (self._registers[PRESCALE] + 1) / self.clock_mhz

    def _high_counts(self, channel: int) -> int:
        on, off = struct.unpack_from("<HH", self._registers, FIRST_CHANNEL + 4 * channel)
        return 0 if self._registers[MODE1] & SLEEP or off & FULL_OFF else (off - on) % 4096

    def read(self, register: int, count: int) -> bytes:
        return bytes(self._registers[at] for at in self._span(register, count))

    def _span(self, register: int, count: int) -> list[int]:
        step = bool(self._registers[MODE1] & AUTO_INCREMENT)
        return [(register + step * offset) % 256 for offset in range(count)]


class _Ads1115:
    FULL_SCALES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)
    RATES_HZ = (8, 16, 32, 64, 128, 250, 475, 860)

    def __init__(self, wires: _Wires, pwm: _Pca9685) -> None:
        self._wires, self._pwm, self._configuration = wires, pwm, 0x0583
        self._result = self._coming = 0
        self._finished_at = 0.0

    def write(self, register: int, data: bytes) -> None:
        word = int.from_bytes(data, "big")
        if register == CONFIGURATION:
            self._configuration = word & 0x7FFF
            if word & 0x8000:
                channel = (word >> 12 & 7) - 4
                spare = channel == SPARE_INPUT
                volts = self._pwm.volts(SPARE_OUTPUT) if spare else self._wires.volts(channel)
                self._coming = min(round(32768 * volts / self.FULL_SCALES_V[word >> 9 & 7]), 32767)
                self._finished_at = time.monotonic() + 1 / self.RATES_HZ[word >> 5 & 7]

    def read(self, register: int, count: int) -> bytes:
        if finished := time.monotonic() >= self._finished_at:
            self._result = self._coming
        if register == CONVERSION:
            return struct.pack(">h", self._result)[:count]
        return struct.pack(">H", self._configuration | finished << 15)[:count]
