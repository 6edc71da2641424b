"""From shaft angles to a beam in the scanner frame, and back.

The pan axis is vertical and carries the tilt axis. A joint angle is a shaft's angle measured from
its zero, in the scanner frame's sense. The tilt joint is signed: leaning backwards reaches the
half of the bed that a 180° pan servo cannot face.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.core.ping import Ping, Reach, Reading, aim, direction

# With this much pan travel, the gaps between the forward and backward halves are narrow enough
# to map from their edges.
NEARLY_HALF_A_TURN_DEG = 160.0
HIGHEST_TILT_DEG = 80.0  # nearer the horizontal, no bed sends an echo back


@dataclass(frozen=True)
class Axis:
    """How a servo turns its joint.

    Attributes:
        low_deg, high_deg: shaft angles, from mid-travel, that no command passes.
        zero_deg: the shaft angle at which the joint is at 0.
        scale: joint degrees for each shaft degree; negative when the servo is reversed.
    """

    low_deg: float = -90.0
    high_deg: float = 90.0
    zero_deg: float = 0.0
    scale: float = 1.0

    def joint(self, shaft_deg: ArrayLike) -> Array:
        return (np.asarray(shaft_deg) - self.zero_deg) * self.scale

    def shaft(self, joint_deg: float) -> float:
        """The permitted shaft angle nearest to a joint angle."""
        return min(max(joint_deg / self.scale + self.zero_deg, self.low_deg), self.high_deg)

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest joint angles."""
        low, high = sorted(self.joint([self.low_deg, self.high_deg]).tolist())
        return low, high


@dataclass(frozen=True)
class Geometry:
    """A rig's shape. Offsets are in metres, with both joints at 0.

    Attributes:
        axis_offset: from the head's origin, on the pan axis, to the tilt axis.
        transducer_offset: from there to the transducer's face.
        lean_x_deg, lean_y_deg: how far the pan axis's lower end leans towards +x and +y.
        range_scale: multiplies every range.
    """

    pan: Axis = Axis()
    tilt: Axis = Axis()
    axis_offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    transducer_offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    lean_x_deg: float = 0.0
    lean_y_deg: float = 0.0
    range_scale: float = 1.0

    def beam(self, pan_shaft_deg: ArrayLike, tilt_shaft_deg: ArrayLike) -> tuple[Array, Array]:
        """The transducer's position and its unit direction, each (..., 3)."""
        arm = self._mount @ _turn(self.pan.joint(pan_shaft_deg), 0, 1)
        head = arm @ _turn(self.tilt.joint(tilt_shaft_deg), 0, 2)
        return arm @ self.axis_offset + head @ self.transducer_offset, -head[..., 2]

    def ping(self, reading: Reading, seconds: float = 0.0) -> Ping:
        """Place what the devices reported in the scanner frame."""
        origin, along = self.beam(reading.pan_servo_deg, reading.tilt_servo_deg)
        pan_deg, tilt_deg = aim(along)
        range_m = None if reading.range_m is None else reading.range_m * self.range_scale
        x, y, z = origin.tolist()
        return Ping(float(pan_deg), float(tilt_deg), range_m, seconds, (x, y, z), reading)

    def shafts(self, pan_deg: float, tilt_deg: float) -> tuple[float, float]:
        """The shaft angles within the limits that point most nearly along an aim."""
        wanted = direction(pan_deg, tilt_deg or 1e-3)  # so that straight down keeps its pan
        pan, tilt = (float(angle) for angle in aim(wanted @ self._mount))
        middle = sum(self.pan.span) / 2
        choices = [
            (self.pan.shaft((turn - middle + 180) % 360 - 180 + middle), self.tilt.shaft(lean))
            for turn, lean in ((pan, tilt), (pan + 180, -tilt))
        ]
        misses = np.linalg.norm(self.beam(*np.transpose(choices))[1] - wanted, axis=1)
        return choices[0 if misses[0] <= misses[1] + 1e-9 else 1]

    def reach(self, slew_deg_s: float, ping_s: float) -> Reach:
        (pan_low, pan_high), (back, forward) = self.pan.span, self.tilt.span
        travel = pan_high - pan_low
        if travel >= 360:
            tilt, pan_low, pan_high = max(forward, -back), -180, 180
        elif travel >= NEARLY_HALF_A_TURN_DEG and 0.5 <= -back / max(forward, 1e-9) <= 2:
            tilt, pan_low, pan_high = min(forward, -back), -180, 180
        elif forward >= -back:
            tilt = forward
        else:
            tilt, pan_low, pan_high = -back, pan_low + 180, pan_high + 180
        return Reach(min(tilt, HIGHEST_TILT_DEG), pan_low, pan_high, slew_deg_s, ping_s)

    @property
    def _mount(self) -> Array:
        return _turn(self.lean_y_deg, 1, 2) @ _turn(self.lean_x_deg, 0, 2)


def _turn(angle_deg: ArrayLike, start: int, end: int) -> Array:
    """(..., 3, 3) rotations that carry the axis numbered `start` towards `end`."""
    angle = np.radians(angle_deg)
    matrix = np.zeros((*angle.shape, 3, 3))
    matrix[..., 3 - start - end, 3 - start - end] = 1
    matrix[..., start, start] = matrix[..., end, end] = np.cos(angle)
    matrix[..., end, start] = np.sin(angle)
    matrix[..., start, end] = -np.sin(angle)
    return matrix
