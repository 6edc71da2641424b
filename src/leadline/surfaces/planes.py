"""Planes that outliers do not tilt, fitted to many small sets of points at once."""

import numpy as np

from leadline.core.arrays import Array
from leadline.surfaces.zorder import solve_slopes

MAD_TO_SIGMA = 1.4826
_TUKEY_SIGMAS = 4.0


def robust_sigma(residuals: Array) -> Array:
    """The standard deviation about zero along the last axis, ignoring outliers."""
    ordered = np.sort(np.abs(residuals), axis=-1)
    return MAD_TO_SIGMA * ordered[..., ordered.shape[-1] // 2]


def robust_planes(points: Array, rounds: int = 4) -> tuple[Array, Array]:
    """Fit (..., k, 3) points by Tukey's biweight.

    Returns (..., 3) coefficients, being the slopes in x and y and the height at the origin, and
    (..., k) residuals.
    """
    x, y, z = np.ascontiguousarray(np.moveaxis(points, -1, 0))
    residuals = z - np.sort(z, axis=-1)[..., z.shape[-1] // 2, None]
    for _ in range(rounds):
        limit = _TUKEY_SIGMAS * robust_sigma(residuals)[..., None] + 1e-9
        weight = np.maximum(1 - (residuals / limit) ** 2, 0) ** 2
        weight /= weight.sum(axis=-1, keepdims=True)
        x0, y0, z0 = (np.vecdot(weight, v) for v in (x, y, z))
        dx, dy, dz = x - x0[..., None], y - y0[..., None], z - z0[..., None]
        wx, wy = weight * dx, weight * dy
        east, north = solve_slopes(
            *(np.vecdot(a, b) for a, b in ((wx, dx), (wx, dy), (wy, dy), (wx, dz), (wy, dz)))
        )
        residuals = dz - east[..., None] * dx - north[..., None] * dy
    return np.stack([east, north, z0 - east * x0 - north * y0], axis=-1), residuals


def plane_heights(plane: Array, xy: Array) -> Array:
    return xy[..., 0] * plane[0] + xy[..., 1] * plane[1] + plane[2]
