"""The lie of the land round a hole: a plane, or the cross-section of a channel, bank or dune."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from leadline.core.arrays import Array
from leadline.surfaces.planes import robust_planes

_KNOTS = np.linspace(-1.2, 1.2, 41)
_BENDING = np.diff(np.eye(len(_KNOTS), len(_KNOTS) + 3), 2, axis=0)
_MOST_FITTED = 700
_SHARPEST_BEND = 0.3  # any more, and a profile could wrap round the hole itself
_WORTH_A_PROFILE = 2.0  # the factor by which it must lessen the misfit


@dataclass(frozen=True, eq=False)
class Trend:
    """A profile swept along a gently curved axis. A plane is the case of a straight profile.

    Attributes:
        axis: as a complex number, whose modulus is the half-width of the points fitted.
        profile: heights at knots across the axis.
        fall: the rise along the axis.
        scatter: of the points fitted.
    """

    origin: Array
    axis: complex
    profile: Array
    fall: float = 0.0
    bend: float = 0.0
    scatter: float = 0.0
    planar: bool = False

    @classmethod
    def through(cls, points: Array, middle: Array) -> "Trend":
        """Fit (n, 3) points round a place, robustly."""
        points = points[:: len(points) // _MOST_FITTED + 1]
        origin = points[:, :2].mean(axis=0)
        local = points - np.r_[origin, 0]
        (east, north, level), residuals = robust_planes(local, rounds=6)
        places = local[:, :2] @ [1, 1j]
        size = np.abs(places).max()
        plane = cls(origin, size, level + north * size * _KNOTS, east * size, planar=True)
        axes = size * np.exp(1j * np.pi * np.arange(18) / 18)
        axis = max(axes, key=lambda axis: _explained((places / axis).imag, residuals))
        # A profile seen at one end only may be the wall of a hole that fills the survey.
        turned = (points[:, :2] - middle) @ [1, 1j] / axis
        both_ends = len(np.unique(np.sign(turned.real[np.abs(turned.imag) < 0.2]))) > 1
        swept = cls(origin, axis, 0 * _KNOTS)._fitted(points)
        left = points[:, 2] - swept(points)
        if both_ends and _WORTH_A_PROFILE * np.abs(left).mean() < np.abs(residuals).mean() - 1e-6:
            return replace(swept, scatter=_scatter(left))
        return replace(plane, scatter=_scatter(residuals))

    def __call__(self, xy: Array) -> Array:
        along, across = self._coordinates(xy)
        ends = self.profile[[0, -1]] + 1e3 * (self.profile[[0, -1]] - self.profile[[1, -2]])
        far = _KNOTS[-1] + 1e3 * (_KNOTS[1] - _KNOTS[0])
        knots, heights = np.r_[-far, _KNOTS, far], np.r_[ends[0], self.profile, ends[1]]
        return np.interp(across, knots, heights) + self.fall * along

    def steepness(self, xy: Array) -> Array:
        """The profile's slope, by which the bed moves if it lies a metre to one side."""
        slopes = np.gradient(gaussian_filter1d(self.profile, 1.0), _KNOTS * abs(self.axis))
        return np.interp(self._coordinates(xy)[1], _KNOTS, slopes) * (not self.planar)

    def freedoms(self, xy: Array, scatter: float, wander: float) -> Array:
        """(n, k) independent errors: of level and tilt, of the profile, and of its course."""
        along, across = self._coordinates(xy)
        tilts = 10 * scatter * np.c_[np.ones(len(xy)), along, across]
        if self.planar:
            return tilts
        bends = np.exp(-(((along[:, None] - _KNOTS[::5]) / 0.3) ** 2))
        return np.c_[tilts, scatter * _hats(across), wander * self.steepness(xy)[:, None] * bends]

    def _coordinates(self, xy: Array) -> tuple[Array, Array]:
        turned = (xy[..., :2] - self.origin) @ [1, 1j] / self.axis
        return turned.real, turned.imag + self.bend * turned.real**2

    def _fitted(self, points: Array) -> "Trend":
        """Gauss-Newton steps for the axis and its bend, with a penalised spline across it."""
        trend, weights = self, np.ones(len(points))
        level = points[:, 2].mean()
        for steering in (0, 1, 1, 1, 1, 0):
            along, across = trend._coordinates(points)
            slope = steering * np.interp(across, _KNOTS, np.gradient(trend.profile, _KNOTS))
            terms = np.c_[_hats(across), along, slope * along, slope * along**2]
            normal = terms.T * weights @ terms + 0.03 * _BENDING.T @ _BENDING
            normal += np.diag(
                1e-9 + 1e-4 * normal.diagonal() * (np.arange(len(normal)) > len(_KNOTS))
            )
            fit = np.linalg.solve(normal, terms.T * weights @ (points[:, 2] - level))
            misfit = points[:, 2] - level - terms @ fit
            weights = 1 / (1 + (misfit / (3 * np.abs(misfit).mean() + 1e-9)) ** 2)
            fall, turn, bend = fit[-3:]
            axis = trend.axis * np.exp(-1j * np.clip(turn, -0.1, 0.1))
            bend = np.clip(trend.bend + bend, -_SHARPEST_BEND, _SHARPEST_BEND)
            trend = Trend(self.origin, axis, level + fit[:-3], fall, bend)
        return trend


def _scatter(residuals: Array) -> float:
    """A sigma that holds for most of the bed, even if half of it happens to fit closely."""
    return float(np.quantile(np.abs(residuals), 0.75) / 1.15)


def _hats(across: Array) -> Array:
    """(n, knots) weights of linear interpolation."""
    away = np.abs(across.clip(_KNOTS[0], _KNOTS[-1])[:, None] - _KNOTS)
    return (1 - away / (_KNOTS[1] - _KNOTS[0])).clip(min=0)


def _explained(across: Array, heights: Array) -> float:
    """The sum of squares that the means of strips account for."""
    strip = (8 * (across + 1)).astype(int)
    return float((np.bincount(strip, heights) ** 2 / np.bincount(strip).clip(min=1)).sum())
