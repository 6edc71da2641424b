"""The beam layouts of tripod, boat-mounted and hand-held sonars."""

import numpy as np

from leadline.core.arrays import Array
from leadline.simulation.rays import Fans

BV5000_TILTS_DEG = (-45.0, -15.0, 15.0, 45.0)
BV5000_FAN_DEG = 42.0
BV5000_BEAM_STEP_DEG = 0.17


def tripod(
    head: Array,
    pan_step_deg: float = 0.15,
    beam_step_deg: float = BV5000_BEAM_STEP_DEG,
    tilts_deg: tuple[float, ...] = BV5000_TILTS_DEG,
) -> list[Fans]:
    """A full turn at each tilt above the horizontal. The defaults are a BV5000's."""
    azimuths = np.radians(np.arange(0, 360, pan_step_deg))
    origins = np.broadcast_to(head, (len(azimuths), 3))
    fan = np.arange(-BV5000_FAN_DEG / 2, BV5000_FAN_DEG / 2, beam_step_deg)
    return [
        Fans(origins, azimuths + number * azimuths[1] / 3, np.radians(90 + tilt + fan))
        for number, tilt in enumerate(tilts_deg)
    ]


def multibeam(
    middle: Array, course: float, length: float, ping_step: float, beam_step: float
) -> list[Fans]:
    """One line through `middle`, to port and starboard, with beams evenly spread on the bed.

    The bed is taken to lie near z = 0, and the swath spans 65° each side.
    """
    origins = _line(middle, course, length, ping_step)
    swath = min(middle[2] * np.tan(np.radians(65)), length)
    angles = np.arctan2(np.arange(beam_step / 2, swath, beam_step), middle[2])
    return [
        Fans(origins, np.full(len(origins), course + side * np.pi / 2), angles) for side in (1, -1)
    ]


def side_looking(
    middle: Array, course: float, length: float, ping_step: float, beam_step_deg: float
) -> list[Fans]:
    """A boat's head tilted to port, as for inspecting a quay, with beams at equal angles."""
    origins = _line(middle, course, length, ping_step)
    angles = np.radians(np.arange(2, 100, beam_step_deg))
    return [Fans(origins, np.full(len(origins), course + np.pi / 2), angles)]


def camera(head: Array, bearing: float, step_deg: tuple[float, float]) -> list[Fans]:
    """One frame of a real-time 3D sonar: 90° wide, and from level to 55° below."""
    azimuths = bearing + np.radians(np.arange(-45, 45, step_deg[0]))
    angles = np.radians(np.arange(35, 90, step_deg[1]))
    return [Fans(np.broadcast_to(head, (len(azimuths), 3)), azimuths, angles)]


def _line(middle: Array, course: float, length: float, step: float) -> Array:
    along = np.arange(-length / 2, length / 2, step)
    return middle + along[:, None] * np.array([np.cos(course), np.sin(course), 0])
