"""The lie of the land round a hole: a plane, bent in one direction where the bed is a channel."""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.surfaces.planes import plane_heights, robust_planes, robust_sigma

_WORTH_BENDING = 2.0  # the factor by which a bend must lessen the scatter


@dataclass(frozen=True, eq=False)
class Trend:
    """`plane` and `bend` are about `origin`; `scatter` is that of the points fitted."""

    origin: Array
    plane: Array
    bend: Array
    scatter: float

    @classmethod
    def through(cls, points: Array) -> "Trend":
        origin = points[:, :2].mean(axis=0)
        local = points - np.r_[origin, 0]
        plane, residuals = robust_planes(local, rounds=6)
        flat = cls(origin, plane, np.zeros(3), float(robust_sigma(residuals)))
        bend = _one_way_bend(local, np.abs(residuals) <= 4 * flat.scatter)
        local[:, 2] -= curvatures(local) @ bend
        plane, residuals = robust_planes(local, rounds=6)
        bent = cls(origin, plane, bend, float(robust_sigma(residuals)))
        return bent if _WORTH_BENDING * bent.scatter < flat.scatter - 1e-6 else flat

    def __call__(self, xy: Array) -> Array:
        local = xy - self.origin
        return plane_heights(self.plane, local) + curvatures(local) @ self.bend


def curvatures(xy: Array) -> Array:
    """Two saddles and a bowl."""
    x, y = xy[..., 0], xy[..., 1]
    return np.stack([x * x - y * y, 2 * x * y, x * x + y * y], axis=-1)


def _one_way_bend(points: Array, usual: Array) -> Array:
    """The bowl is held to the saddles' size, for a free one would swallow the hole itself."""
    points = points[usual]
    terms = np.c_[curvatures(points), points[:, :2], np.ones(len(points))]
    bend = np.linalg.lstsq(terms, points[:, 2])[0][:3]
    saddle = np.hypot(bend[0], bend[1])
    return np.r_[bend[:2], np.clip(bend[2], -saddle, saddle)]
