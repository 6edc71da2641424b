"""A rig's description, as its drivers need it."""

from __future__ import annotations

from dataclasses import dataclass

from leadline.devices.geometry import Geometry


@dataclass(frozen=True)
class SounderConfig:
    """The `[sounder]` table of a rig file.

    Attributes:
        sound_speed: the water's, in m/s.
        assumed_sound_speed: the one set inside an altimeter, which we cannot change.
        trigger: the text that makes an altimeter ping, or "" if it runs freely.
        lag_s: how long a free-running sounder's output trails its aim.
    """

    driver: str
    port: str
    baud: int
    max_range_m: float
    sound_speed: float
    min_range_m: float = 0.05
    min_confidence: float = 0.3
    timeout_s: float = 1.0
    assumed_sound_speed: float = 1500.0
    trigger: str = ""
    lag_s: float = 0.0
    gain: int | None = None
    chirp: bool = False

    def echo(self, range_m: float | None, confidence: float = 1.0) -> float | None:
        """A reported range, or None if it is the device's way of saying "no echo"."""
        if range_m is None or confidence < self.min_confidence:
            return None
        return range_m if self.min_range_m < range_m < self.max_range_m - 0.0015 else None


@dataclass(frozen=True)
class Wiring:
    """One servo's connections.

    Attributes:
        channel: its output on a Maestro or PCA9685, or its Dynamixel id.
        pulse_us, feedback_v: the pulse and the feedback voltage at the two ends of its travel.
    """

    channel: int
    feedback_channel: int = 0
    travel_deg: float = 180.0
    pulse_us: tuple[float, float] = (500.0, 2500.0)
    feedback_v: tuple[float, float] | None = None


@dataclass(frozen=True)
class ServoConfig:
    """The `[servos]`, `[pan]` and `[tilt]` tables of a rig file.

    Attributes:
        settle_s: how long feedback must hold still before a ping.
        timeout_s: how long a servo may stay silent, or make no headway.
        pwm_clock_mhz: the PCA9685's oscillator, if it has been measured.
    """

    driver: str
    port: str
    baud: int
    pan: Wiring
    tilt: Wiring
    speed_deg_s: float = 180.0
    settle_s: float = 0.1
    timeout_s: float = 2.0
    pwm_address: int = 0x40
    adc_address: int = 0x48
    pwm_clock_mhz: float | None = None


@dataclass(frozen=True)
class RigConfig:
    sounder: SounderConfig
    servos: ServoConfig
    geometry: Geometry
