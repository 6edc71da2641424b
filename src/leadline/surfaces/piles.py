"""Piles and piers in plan."""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.origin import Origin
from leadline.surfaces.polygons import convex_outline, signed_distance


@dataclass(frozen=True, eq=False)
class Pile:
    """Everything within `radius` metres of the polygon `corners`, which may be one point.

    Attributes:
        found: how the outline is known: "given", "points" or "gap". "none" marks a place that was
            checked in the absence of any pile.
        footing, trigger: elevations in metres against which the bed is checked.
        sigma: how far the outline may be from the true one.
        origin, notes: the table that it was read from, and sentences on that.
    """

    corners: Array
    radius: float = 0.0
    found: str = "given"
    name: str = ""
    footing: float | None = None
    trigger: float | None = None
    sigma: float = 0.0
    origin: Origin | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def round(cls, x: float, y: float, diameter: float) -> "Pile":
        """A round pile, from its centre and diameter in metres.

        >>> Pile.round(10, 20, 1.5).distance(np.array([[12, 20]])).tolist()
        [1.25]
        """
        if not (np.isfinite([x, y, diameter]).all() and diameter > 0):
            raise LeadlineError(f"pile: is {x}, {y}, {diameter}; give x, y and a diameter above 0.")
        return cls(np.array([[x, y]], float), diameter / 2)

    @property
    def centre(self) -> Array:
        return (self.corners.min(axis=0) + self.corners.max(axis=0)) / 2

    @property
    def diameter(self) -> float:
        """The least width."""
        return float(2 * self.radius + Footprint.around(self.corners - self.centre).width)

    @property
    def reach(self) -> float:
        """From the centre to the furthest part."""
        return self.radius + float(np.hypot(*(self.corners - self.centre).T).max())

    def distance(self, xy: Array) -> Array:
        """From the outline; negative inside."""
        return signed_distance(self.corners, xy) - self.radius

    def outwards(self, xy: Array) -> Array:
        """(m, 2) unit normals of the outline, at or near it."""
        steps = 1e-3 * self.reach * np.eye(2)
        rise = np.column_stack([self.distance(xy + s) - self.distance(xy - s) for s in steps])
        return rise / np.hypot(*rise.T).clip(min=1e-12)[:, None]

    def outline(self, step: float = np.inf) -> Array:
        """Even points in order round the edge: at least 64, and no more than `step` apart."""
        corners = self.corners - self.centre
        if self.radius:
            turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
            ring = self.radius * np.c_[np.cos(turn), np.sin(turn)]
            corners = convex_outline((corners[:, None] + ring).reshape(-1, 2))
        ring = np.r_[corners, corners[:1]]
        way = np.r_[0, np.hypot(*np.diff(ring, axis=0).T).cumsum()]
        even = np.linspace(0, way[-1], int(np.clip(way[-1] / step, 64, 4096)), endpoint=False)
        along = np.union1d(even, way[: -1 if not self.radius else 0])
        return np.column_stack([np.interp(along, way, axis) for axis in ring.T]) + self.centre


def distance_to_piles(piles: list[Pile], xy: Array) -> Array:
    """From the nearest outline; negative inside, and infinite when there is none."""
    return np.min([np.full(len(xy), np.inf), *(pile.distance(xy) for pile in piles)], axis=0)
