"""A PCA9685 sending pulses and an ADS1115 reading feedback, on one I²C bus."""

from __future__ import annotations

import struct
import time
from collections.abc import Callable
from typing import Protocol, TypeVar

from leadline.core.errors import LeadlineError, require
from leadline.devices.config import ServoConfig
from leadline.devices.link import listen, open_link, reporting_faults

MODE1, FIRST_CHANNEL, PRESCALE = 0x00, 0x06, 0xFE
SLEEP, AUTO_INCREMENT, FULL_OFF = 0x10, 0x20, 0x1000
PRESCALE_50_HZ, COUNTS_A_PERIOD = 121, 4096
NOMINAL_CLOCK_MHZ = 25.0
CONVERSION, CONFIGURATION = 0, 1
CONVERT_INPUT_0 = 0xC383  # once, at ±4.096 V and 128 samples a second
CONVERSION_S, FINISHED, VOLTS_A_COUNT = 1 / 128, 0x80, 4.096 / 32768
ATTEMPTS = 4
# An emulated bus carries each transfer in a datagram: a serial number, the address, the register,
# the count to read, then any bytes to write. The reply is the serial number, 1 if the device
# acknowledged, then the bytes read.
BRIDGE_REQUEST, BRIDGE_REPLY = struct.Struct("<HBBB"), struct.Struct("<H?")

T = TypeVar("T")


class Bus(Protocol):
    """The part of `smbus2.SMBus` that is used here."""

    def write_i2c_block_data(self, address: int, register: int, data: list[int], /) -> None: ...

    def read_i2c_block_data(self, address: int, register: int, count: int, /) -> list[int]: ...

    def close(self) -> None: ...


def open_bus(config: ServoConfig) -> Bus:
    if config.port.startswith("udp://"):
        return _BridgedBus(config)
    remedy = "enable I²C, and check servos.port and your access to it"
    with reporting_faults(f"servos on {config.port}", "cannot be opened", remedy):
        return require("smbus2", "rig").SMBus(config.port)


class I2cBoards:
    def __init__(self, bus: Bus, config: ServoConfig) -> None:
        self._bus, self._config = bus, config
        self.volts()
        self.start()

    def start(self, prescale: int = PRESCALE_50_HZ) -> None:
        """Wake the PCA9685 with both servos limp. A count is `prescale` + 1 ticks of its clock."""
        config = self._config
        self._write(config.pwm_address, MODE1, bytes([SLEEP]))  # the rate is set only in sleep
        self._write(config.pwm_address, PRESCALE, bytes([prescale]))
        for wiring in (config.pan, config.tilt):  # else it would wake to an earlier run's pulses
            self._write(config.pwm_address, FIRST_CHANNEL + 4 * wiring.channel + 3, b"\x10")
        self._write(config.pwm_address, MODE1, bytes([AUTO_INCREMENT]))
        time.sleep(0.001)  # for its oscillator to start

    def pulse(self, channel: int, microseconds: float) -> None:
        if microseconds and self._read(self._config.pwm_address, MODE1)[0] & SLEEP:
            self.start()  # a dip in power has reset it
        clock_mhz = self._config.pwm_clock_mhz or NOMINAL_CLOCK_MHZ
        self.hold_high(channel, round(microseconds * clock_mhz / (PRESCALE_50_HZ + 1)))

    def hold_high(self, channel: int, counts: int) -> None:
        """For this many counts of each period."""
        data = struct.pack("<HH", 0, counts or FULL_OFF)
        self._write(self._config.pwm_address, FIRST_CHANNEL + 4 * channel, data)

    def volts(self) -> tuple[float, float]:
        pan, tilt = self._config.pan, self._config.tilt
        return self.convert(pan.feedback_channel), self.convert(tilt.feedback_channel)

    def close(self) -> None:
        self._bus.close()

    def convert(self, channel: int) -> float:
        """The volts at one of the ADS1115's inputs."""
        address = self._config.adc_address
        self._write(address, CONFIGURATION, struct.pack(">H", CONVERT_INPUT_0 | channel << 12))
        deadline = time.monotonic() + self._config.timeout_s
        time.sleep(CONVERSION_S)
        # Until the conversion ends, the result register holds the other servo's voltage.
        while not self._read(address, CONFIGURATION)[0] & FINISHED:
            if time.monotonic() > deadline:
                raise LeadlineError(
                    f"servos on {self._config.port}: the ADS1115 never finishes a conversion; "
                    "check its power and servos.adc_address."
                )
            time.sleep(CONVERSION_S / 8)
        return struct.unpack(">h", self._read(address, CONVERSION))[0] * VOLTS_A_COUNT

    def _write(self, address: int, register: int, data: bytes) -> None:
        self._retry(address, lambda: self._bus.write_i2c_block_data(address, register, list(data)))

    def _read(self, address: int, register: int) -> bytes:
        return bytes(
            self._retry(address, lambda: self._bus.read_i2c_block_data(address, register, 2))
        )

    def _retry(self, address: int, transfer: Callable[[], T]) -> T:
        for _ in range(ATTEMPTS - 1):
            try:
                return transfer()
            except OSError:
                time.sleep(0.002)
        chip, key = (
            ("ADS1115", "adc") if address == self._config.adc_address else ("PCA9685", "pwm")
        )
        with reporting_faults(
            f"servos on {self._config.port}",
            f"the {chip} at {address:#x} does not answer",
            f"check its wiring and servos.{key}_address",
        ):
            return transfer()


class _BridgedBus:
    """The bus of `leadline emulate`."""

    def __init__(self, config: ServoConfig) -> None:
        self._link = open_link("servos", config.port, 0)
        self._timeout_s, self._serial = config.timeout_s / ATTEMPTS, 0

    def write_i2c_block_data(self, address: int, register: int, data: list[int]) -> None:
        self._transfer(address, register, 0, bytes(data))

    def read_i2c_block_data(self, address: int, register: int, count: int) -> list[int]:
        return list(self._transfer(address, register, count, b""))

    def close(self) -> None:
        self._link.close()

    def _transfer(self, address: int, register: int, count: int, data: bytes) -> bytes:
        self._serial = (self._serial + 1) & 0xFFFF
        self._link.write(BRIDGE_REQUEST.pack(self._serial, address, register, count) + data)
        for reply in listen(self._link, self._timeout_s):
            header, body = reply[: BRIDGE_REPLY.size], reply[BRIDGE_REPLY.size :]
            if header == BRIDGE_REPLY.pack(self._serial, True) and len(body) == count:
                return body
            if header == BRIDGE_REPLY.pack(self._serial, False):
                break
        raise OSError("no acknowledgement")
