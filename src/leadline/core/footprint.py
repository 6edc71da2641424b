"""Rectangles in plan."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Target

MOST_POINTS = 1500
LONG = 6.0  # metres from which an angle to the nearest two degrees is too rough
_TURNS = np.radians(np.arange(0, 90, 2.0)), np.radians(np.linspace(-2, 2, 81))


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
            xy = xy[np.argsort(xy[:, 1] + 1e-6 * xy[:, 0])[:: len(xy) // MOST_POINTS + 1]]
        best, cut = 0.0, int(trim * len(xy))
        for turns in _TURNS:
            angles = np.concatenate([best + turns, best + turns + np.pi / 2])
            directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
            low, high = np.sort(directions @ xy.T, axis=1)[:, [cut, -1 - cut]].T
            size, quarter = high - low, len(turns)
            first = int(np.argmin(size[:quarter] * size[quarter:]))
            best = angles[first]
            if size.max() < LONG:
                break
        sides = sorted((first, first + quarter), key=lambda side: -size[side])
        centre = (high + low)[sides] / 2 @ directions[sides]
        return cls(*map(float, (*centre, *size[sides], angles[sides[0]] % np.pi)))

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

    def filled_by(self, xy: Array) -> float:
        """The share of the rectangle that has points on all four sides of it."""
        spans = [(-side / 2, side / 2) for side in (self.length, self.width)]
        cells = np.clip(np.sqrt(len(xy) / 200), 0.3, 1) * np.array([12, 8])
        hit = np.histogramdd(self.local(xy), cells.round().astype(int), spans)[0]
        sides = [np.rot90(np.rot90(hit, turn).cumsum(axis=0), -turn) for turn in range(4)]
        return float(np.all(sides, axis=0).mean())

    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north of the inscribed ellipse: the same however a tire turns."""
        half_x, half_y = np.linalg.norm(self.axes.T * (self.length, self.width), axis=1) / 2
        return self.x - half_x, self.y - half_y, self.x + half_x, self.y + half_y
