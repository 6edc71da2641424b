"""Rectangles in plan."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Target

MOST_POINTS = 1500
_ANGLES = np.radians(np.arange(0, 180, 2.0))
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)


@dataclass(frozen=True)
class Footprint:
    """A rectangle whose length lies `angle` radians anticlockwise from +x."""

    x: float
    y: float
    length: float
    width: float
    angle: float

    @classmethod
    def around(cls, xy: Array, trim: float = 0.0) -> Footprint:
        """The rectangle of least area round the points, less a share `trim` at each side."""
        xy = xy[:, :2]
        if len(xy) > MOST_POINTS:  # chosen by position, so that their order cannot matter
            xy = xy[np.lexsort(xy.T)[:: len(xy) // MOST_POINTS + 1]]
        along = np.sort(_DIRECTIONS @ xy.T, axis=1)
        cut = int(trim * len(xy))
        low, high = along[:, cut], along[:, -1 - cut]
        size, quarter = high - low, len(_ANGLES) // 2
        first = int(np.argmin(size[:quarter] * size[quarter:]))
        sides = sorted((first, first + quarter), key=lambda side: -size[side])
        centre = (high + low)[sides] / 2 @ _DIRECTIONS[sides]
        return cls(*map(float, (*centre, *size[sides], _ANGLES[sides[0]])))

    @classmethod
    def of(cls, target: Target) -> Footprint:
        angle = float(np.radians(90 - target.heading_deg))
        return cls(target.x, target.y, target.length, target.width, angle)

    @property
    def heading_deg(self) -> float:
        """Clockwise from +y, from 0 to 180."""
        return float((90 - np.degrees(self.angle)) % 180)

    @property
    def axes(self) -> Array:
        """Unit vectors along the length and the width, as rows."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]])

    def local(self, xy: Array) -> Array:
        """Positions along the length and the width, from the centre."""
        return (xy[:, :2] - (self.x, self.y)) @ self.axes.T

    def reach(self, xy: Array, margin: float = 0.0) -> Array:
        """0 at the centre and 1 on the rectangle widened by `margin`."""
        along, across = np.abs(self.local(xy)).T
        return np.maximum(along / (self.length / 2 + margin), across / (self.width / 2 + margin))

    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north of the inscribed ellipse: the same however a tire turns."""
        half_x, half_y = np.linalg.norm(self.axes.T * (self.length, self.width), axis=1) / 2
        return self.x - half_x, self.y - half_y, self.x + half_x, self.y + half_y
