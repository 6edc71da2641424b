"""The speed of sound in water."""

from leadline.core.errors import require

MIDDLE_LATITUDE_DEG = 45  # gravity's change with latitude moves the result by under 0.01 m/s


def sound_speed(temperature_c: float, salinity_psu: float, depth_m: float = 0.0) -> float:
    """Metres a second, by TEOS-10, from in-situ temperature and practical salinity."""
    gsw = require("gsw", "rig")
    pressure = gsw.p_from_z(-depth_m, MIDDLE_LATITUDE_DEG)
    return float(gsw.sound_speed_t_exact(gsw.SR_from_SP(salinity_psu), temperature_c, pressure))
