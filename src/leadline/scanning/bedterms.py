"""The parts from which the adaptive scan builds its kernel.

Each is a stationary correlation on warped coordinates, times an amplitude that may vary from
place to place. Two describe any bed. A hole has contours of a simple shape and a profile of any
shape across them, so a ping on a contour informs the whole contour.

Lengths and heights are in disc radii.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.io.pinglogs.earlier import EarlierMap
from leadline.scanning.disc import sunflower
from leadline.surfaces.kernels import squeeze
from leadline.surfaces.piles import Pile, distance_to_piles
from leadline.surfaces.terms import Stationary, Term, Warped

_PATCHES = sunflower(19, 1.05)  # centres of the bumps that sum to the roughness's log amplitude
_PATCH_WIDTH = 0.3


class SmoothTerm(Stationary):
    """Smooth undulation, alike everywhere, perhaps drawn out in one direction."""

    PRIOR = np.array([(-5, 2.5), (-0.8, 0.7), (0, 0.5), (0, 0.5)])


class RoughTerm(Stationary):
    """Roughness, which may be strong in one place and absent in another."""

    PRIOR = np.array([(-6, 3), (-1, 0.7), (0, 0.25), (0, 0.25), *[(0, 0.45)] * len(_PATCHES)])

    def warp(self, theta: Array, x: Array, y: Array) -> Warped:
        u, v, w, amplitude = super().warp(theta[:4], x, y)
        squared = (x - _PATCHES[:, :1]) ** 2 + (y - _PATCHES[:, 1:]) ** 2
        bumps = np.exp(-0.5 * squared / _PATCH_WIDTH**2)
        return u, v, w, amplitude + theta[4:, ..., 0].T @ bumps


class HoleOrMound(Term):
    """A hole or a mound: nested ovals, steeper on one side, that fade with distance."""

    PRIOR = np.array(
        [
            (-2.5, 1.5),
            *[(0, 0.6)] * 2,  # centre
            *[(0, 0.15)] * 2,  # stretch
            *[(0, 0.1)] * 2,  # lean
            (-1.4, 0.7),  # size
            (0.9, 0.4),  # the power by which it fades
            (0.5, 1.0),  # correlation length across contours, in sizes
            (3.5, 1.5),  # and along them
        ]
    )
    GEOMETRY = slice(1, 7)

    def warp(self, theta: Array, x: Array, y: Array) -> Warped:
        amplitude, east, north, p, q, lean_x, lean_y, size, fade, across, along = theta
        u, v = squeeze((x - east) * np.exp(-size), (y - north) * np.exp(-size), p, q)
        lean = np.sqrt(1 + lean_x**2 + lean_y**2)
        out = lean * np.sqrt(u * u + v * v + 1e-3) + lean_x * u + lean_y * v
        faded = np.minimum(0.5 * out ** np.exp(fade), 30)
        return out * np.exp(-across), u * np.exp(-along), v * np.exp(-along), amplitude - faded


@dataclass(frozen=True, eq=False)
class PileScour(Term):
    """A hole whose contours follow the outlines of piles, and whose walls run on to their faces."""

    piles: tuple[Pile, ...]
    radius: float

    PRIOR = np.array(
        [
            (-0.7, 1.0),  # the slope of its walls
            (-0.9, 0.6),  # how far out its rim lies
            *[(0, 0.3)] * 2,  # lean
            (-3.2, 0.8),  # how rounded the rim is
            (0.5, 0.7),  # correlation length across contours
            (0.7, 0.5),  # and along them
        ]
    )

    def warp(self, theta: Array, x: Array, y: Array) -> Warped:
        (rim, rounding, across, along), east, north = np.exp(theta[[1, 4, 5, 6]]), *theta[2:4]
        out = distance_to_piles([*self.piles], self.radius * np.column_stack([x, y])) / self.radius
        within = rim - out + east * x + north * y
        wall = rounding * np.logaddexp(0, np.maximum(within / rounding, -30))
        return out / across, x / along, y / along, theta[0] + np.log(wall)


@dataclass(frozen=True, eq=False)
class EarlierError(Stationary):
    """The error of the map that a rescan starts from: about its sigma, and alike between pings."""

    earlier: EarlierMap

    PRIOR = np.array([(0, 0.2), (-2.3, 0.4)])

    def warp(self, theta: Array, x: Array, y: Array) -> Warped:
        u, v, w, amplitude = super().warp(theta, x, y)
        radius = self.earlier.radius
        sigma = self.earlier.sigma_at(radius * np.column_stack([x, y])) / radius
        return u, v, w, amplitude + np.log(sigma + 1e-9)
