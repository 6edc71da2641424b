"""Rig files: a scanner's devices, shape and place, all checked before anything moves."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from leadline.core.errors import LeadlineError
from leadline.devices.config import RigConfig, ServoConfig, SounderConfig, Wiring
from leadline.devices.corrections import Corrections, corrections_path, read_corrections
from leadline.devices.geometry import Axis, Geometry
from leadline.devices.water import sound_speed
from leadline.io.pinglogs.site import Site, locate
from leadline.io.text.tomltable import TomlTable

FORMAT = 1
MAX_RADIUS_M = 200.0
# Each driver's factory baud rate, nominal beam width, lag in seconds, and settings of its own.
SOUNDER_MODELS = {
    "s500": (115200, 5.0, 0.0, ("gain", "chirp")),
    "ping1d": (115200, 25.0, 1.0, ("gain", "lag_s")),
    "isa500": (9600, 6.0, 0.2, ("assumed_sound_speed_m_s", "trigger", "lag_s")),
    "pa500": (9600, 6.0, 0.2, ("assumed_sound_speed_m_s", "trigger", "lag_s")),
    "nmea": (4800, None, 1.0, ("assumed_sound_speed_m_s", "trigger", "lag_s")),
}
ISA500_SOUND_SPEED = 1482.0  # its factory setting
# Each driver's usual baud rate, highest output and input channels, and settings of its own.
SERVO_MODELS = {
    "maestro": (9600, 23, 11, ("baud",)),
    "pca9685": (0, 15, 3, ("pwm_address", "adc_address", "pwm_clock_mhz")),
    "dynamixel": (57600, 252, 0, ("baud",)),
}
UNMEASURED_CLOCK = (
    "The PCA9685's clock has not been measured, so pan angles may be over 10° off; "
    "run leadline calibrate --clock."
)
UNCALIBRATED = (
    "The rig is not calibrated, so its beam's width widens sigma, and errors in its mounting are "
    "left out; run leadline calibrate."
)
_TABLES = ("sounder", "servos", "pan", "tilt", "water", "geometry", "site")
_AXIS_KEYS = ("min_deg", "max_deg", "zero_deg", "reversed")
_HOBBY_KEYS = ("channel", "feedback_channel", "travel_deg", "pulse_us", "feedback_v")


@dataclass(frozen=True)
class RigFile:
    """A rig file's contents. `config` and `beam_deg` include the `corrections`, if any."""

    path: Path
    name: str
    config: RigConfig
    beam_deg: float
    radius: float | None
    site: Site
    corrections: Corrections | None = None

    @property
    def beam_sigma_deg(self) -> float | None:
        return self.corrections.beam_sigma_deg if self.corrections else None

    @property
    def warnings(self) -> tuple[str, ...]:
        """What has not been measured, and so is missing from a scan's sigma."""
        servos = self.config.servos
        guessed = servos.driver == "pca9685" and servos.pwm_clock_mhz is None
        return (UNMEASURED_CLOCK,) * guessed + (UNCALIBRATED,) * (self.corrections is None)


def read_rig(path: str | Path, *, needs_feedback: bool = True) -> RigFile:
    """Read a rig file, and the calibration file beside it if there is one.

    Args:
        needs_feedback: False lets hobby servos' `feedback_v` be missing, as before it is measured.

    Returns:
        The checked contents, whose `config` is what `open_rig` takes.
    """
    top = TomlTable.read(Path(path), FORMAT)
    top.allow("format", "name", "radius_m", *_TABLES)
    sounder, beam_deg = _sounder(top.table("sounder"), _water(top.table("water")))
    servos = _servos(top, needs_feedback)
    if servos.port == sounder.port:
        raise top.fault("servos.port", "is the sounder's too", "give each device its own port")
    config = RigConfig(sounder, servos, _geometry(top, servos))
    radius = top.number("radius_m", 0.01, MAX_RADIUS_M) if "radius_m" in top else None
    rig = RigFile(top.path, top.text("name", "Tank 2", ""), config, beam_deg, radius, _site(top))
    if not corrections_path(top.path).exists():
        return rig
    corrections = read_corrections(corrections_path(top.path))
    config = replace(config, geometry=corrections.apply(config.geometry))
    return replace(rig, config=config, beam_deg=corrections.beam_deg, corrections=corrections)


def _water(table: TomlTable) -> float:
    table.allow("sound_speed_m_s", "temperature_c", "salinity_psu", "depth_m")
    measured = "temperature_c" in table or "salinity_psu" in table
    if measured == ("sound_speed_m_s" in table):
        finding = "is given as well as temperature or salinity" if measured else "is missing"
        remedy = "under [water], give either it, or temperature_c and salinity_psu"
        raise table.fault("sound_speed_m_s", finding, remedy)
    if not measured:
        return table.number("sound_speed_m_s", 1350, 1700)
    temperature = table.number("temperature_c", -2, 40)
    salinity, depth = table.number("salinity_psu", 0, 42), table.number("depth_m", 0, 11000, 0)
    return round(sound_speed(temperature, salinity, depth), 3)


def _sounder(table: TomlTable, water_m_s: float) -> tuple[SounderConfig, float]:
    driver = table.choice("driver", SOUNDER_MODELS)
    baud, beam_deg, lag_s, own_keys = SOUNDER_MODELS[driver]
    keys = ("driver", "port", "baud", "beam_deg", "min_range_m", "max_range_m", "min_confidence")
    table.allow(*keys, "timeout_s", *own_keys)
    assumed = {"s500": water_m_s, "ping1d": water_m_s, "isa500": ISA500_SOUND_SPEED}.get(driver)
    highest_gain = 13 if driver == "s500" else 6
    config = SounderConfig(
        driver=driver,
        port=_port(table, "/dev/ttyUSB0"),
        baud=table.integer("baud", 300, 4_000_000, baud),
        max_range_m=table.number("max_range_m", 0.2, 1000),
        sound_speed=water_m_s,
        min_range_m=table.number("min_range_m", 0, 1000, SounderConfig.min_range_m),
        min_confidence=table.number("min_confidence", 0, 1, SounderConfig.min_confidence),
        timeout_s=table.number("timeout_s", 0.02, 60, SounderConfig.timeout_s),
        assumed_sound_speed=table.number("assumed_sound_speed_m_s", 1350, 1700, assumed),
        trigger=table.text("trigger", r"#p\r", "Z" if driver == "pa500" else ""),
        lag_s=table.number("lag_s", 0, 60, lag_s),
        gain=table.integer("gain", 0, highest_gain) if "gain" in table else None,
        chirp=table.flag("chirp"),
    )
    if config.min_range_m >= config.max_range_m:
        raise table.fault("min_range_m", "is not below max_range_m", "lower it")
    return config, table.number("beam_deg", 0, 60, beam_deg)


def _port(table: TomlTable, example: str) -> str:
    port = table.text("port", example)
    address = re.fullmatch(r"(?:udp|tcp)://[\w.-]+(?::(\d+))?", port)
    if "://" in port and not (address and 0 < int(address[1] or 1) < 65536):
        raise table.fault(
            "port", f"is {port!r}", "give a device, udp://HOST:PORT or tcp://HOST:PORT"
        )
    return port


def _servos(top: TomlTable, needs_feedback: bool) -> ServoConfig:
    table = top.table("servos")
    driver = table.choice("driver", SERVO_MODELS)
    baud, *_, own_keys = SERVO_MODELS[driver]
    table.allow("driver", "port", "speed_deg_s", "settle_s", "timeout_s", *own_keys)
    pan, tilt = (_wiring(top.table(axis), driver, needs_feedback) for axis in ("pan", "tilt"))
    _check_channels(top, driver, pan, tilt)
    return ServoConfig(
        driver=driver,
        port=_port(table, "/dev/i2c-1" if driver == "pca9685" else "/dev/ttyACM0"),
        baud=table.integer("baud", 0 if driver == "pca9685" else 300, 4_500_000, baud),
        pan=pan,
        tilt=tilt,
        speed_deg_s=table.number("speed_deg_s", 5, 10_000, ServoConfig.speed_deg_s),
        settle_s=table.number("settle_s", 0, 10, ServoConfig.settle_s),
        timeout_s=table.number("timeout_s", 0.02, 60, ServoConfig.timeout_s),
        pwm_address=table.integer("pwm_address", 0x40, 0x7F, ServoConfig.pwm_address),
        adc_address=table.integer("adc_address", 0x48, 0x4B, ServoConfig.adc_address),
        pwm_clock_mhz=table.number("pwm_clock_mhz", 20, 30) if "pwm_clock_mhz" in table else None,
    )


def _wiring(table: TomlTable, driver: str, needs_feedback: bool) -> Wiring:
    _, outputs, inputs, _ = SERVO_MODELS[driver]
    if driver == "dynamixel":
        table.allow("id", *_AXIS_KEYS)
        return Wiring(table.integer("id", 0, outputs), travel_deg=360)
    table.allow(*_HOBBY_KEYS, *_AXIS_KEYS)
    short, long = table.numbers("pulse_us", 2, 300, 3000)
    if long - short < 100:
        raise table.fault("pulse_us", "does not rise", "give the shortest pulse, then the longest")
    wiring = Wiring(
        table.integer("channel", 0, outputs),
        table.integer("feedback_channel", 0, inputs),
        table.number("travel_deg", 30, 360, Wiring.travel_deg),
        (short, long),
    )
    remedy = "measure it with leadline calibrate --feedback"
    if not needs_feedback:
        return wiring
    if "feedback_v" not in table:
        raise table.fault("feedback_v", "is missing", remedy)
    start, end = table.numbers("feedback_v", 2, -1, 6)
    if abs(end - start) < 0.1:
        raise table.fault("feedback_v", "hardly changes from end to end", remedy)
    return replace(wiring, feedback_v=(start, end))


def _check_channels(top: TomlTable, driver: str, pan: Wiring, tilt: Wiring) -> None:
    output = "id" if driver == "dynamixel" else "channel"
    outputs = {f"pan.{output}": pan.channel, f"tilt.{output}": tilt.channel}
    inputs = {"pan.feedback_channel": pan.feedback_channel}
    inputs["tilt.feedback_channel"] = tilt.feedback_channel
    boards = {"maestro": [outputs | inputs], "pca9685": [outputs, inputs], "dynamixel": [outputs]}
    for board in boards[driver]:
        users: dict[int, str] = {}
        for key, channel in board.items():
            if (first := users.setdefault(channel, key)) != key:
                raise top.fault(key, f"is {channel}, as {first} is", "give each its own")


def _geometry(top: TomlTable, servos: ServoConfig) -> Geometry:
    table = top.table("geometry")
    table.allow("axis_offset_m", "transducer_offset_m")
    ax, ay, az = table.numbers("axis_offset_m", 3, -2, 2, [0, 0, 0])
    tx, ty, tz = table.numbers("transducer_offset_m", 3, -2, 2, [0, 0, 0])
    pan, tilt = _axis(top.table("pan"), servos.pan), _axis(top.table("tilt"), servos.tilt)
    if not tilt.span[0] <= 0 <= tilt.span[1]:
        key = "tilt.min_deg" if tilt.span[0] > 0 else "tilt.max_deg"
        raise top.fault(key, "keeps the head from pointing straight down", "let the limits span 0")
    return Geometry(pan, tilt, (ax, ay, az), (tx, ty, tz))


def _axis(table: TomlTable, wiring: Wiring) -> Axis:
    half = wiring.travel_deg / 2
    zero, sense = table.number("zero_deg", -half, half, 0), -1 if table.flag("reversed") else 1
    whole = Axis(-half, half, zero, sense)
    lowest, highest = whole.span
    low = table.number("min_deg", -720, 720, max(lowest, -90))
    high = table.number("max_deg", -720, 720, min(highest, 90))
    for key, limit in (("min_deg", low), ("max_deg", high)):
        if not lowest <= limit <= highest:
            finding = f"is {limit:g}°, past the servo's {wiring.travel_deg:g}° of travel"
            raise table.fault(key, finding, f"keep it from {lowest:g} to {highest:g}")
    if low >= high:
        raise table.fault("min_deg", f"is not below max_deg, {high:g}", "lower it")
    low, high = sorted([whole.shaft(low), whole.shaft(high)])
    return Axis(low, high, zero, sense)


def _site(top: TomlTable) -> Site:
    if "site" not in top:
        return Site()
    table = top.table("site")
    table.allow("x", "y", "z_m", "heading_deg", "crs")
    x, y = table.number("x", -1e9, 1e9), table.number("y", -1e9, 1e9)
    z, heading = table.number("z_m", -12000, 9000), table.number("heading_deg", -360, 360)
    crs = table.text("crs", "EPSG:32630", "")
    try:
        return locate(x, y, z, heading, crs)
    except LeadlineError as error:
        raise LeadlineError(f"{top.path}: site.{error}") from error
