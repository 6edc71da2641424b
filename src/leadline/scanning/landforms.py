"""The parts from which the adaptive scan builds its kernel.

Each is a stationary correlation on warped coordinates, times an amplitude that may vary from
place to place. Two describe any bed. The others have contours of a simple shape and a profile
of any shape across them, so a ping on a contour informs the whole contour.

Lengths and heights are in disc radii.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.scanning.disc import sunflower
from leadline.surfaces.kernels import squeeze
from leadline.surfaces.terms import Stationary, Term, Warped

_PATCHES = sunflower(19, 1.05)  # centres of the bumps that sum to the roughness's log amplitude
_PATCH_WIDTH = 0.3


class SmoothTerm(Stationary):
    """Smooth undulation, alike everywhere, perhaps drawn out in one direction."""

    PRIOR = np.array([(-6, 3), (-0.3, 0.7), (0, 0.3), (0, 0.3)])


class RoughTerm(Term):
    """Roughness, which may be strong in one place and absent in another."""

    PRIOR = np.array([(-6, 3), (-1, 0.7), (0, 0.25), (0, 0.25), *[(0, 0.45)] * len(_PATCHES)])

    @staticmethod
    def warp(theta: Array, x: Array, y: Array) -> Warped:
        u, v, w, amplitude = SmoothTerm.warp(theta[:4], x, y)
        squared = (x - _PATCHES[:, :1]) ** 2 + (y - _PATCHES[:, 1:]) ** 2
        bumps = np.exp(-0.5 * squared / _PATCH_WIDTH**2)
        return u, v, w, amplitude + theta[4:, ..., 0].T @ bumps


class Landform(Term):
    """A term that model selection may add to the kernel."""

    SHAPE: ClassVar[str] = "matern52"

    @classmethod
    def guesses(cls, rng: Rng, count: int) -> Array:
        """(parameters, count) places to start from."""
        raise NotImplementedError

    @staticmethod
    def templates(across: Array, amplitude: Array) -> tuple[Array, Array]:
        """Two typical profiles, from the first coordinate and the amplitude of the warp."""
        raise NotImplementedError

    @classmethod
    def _typical(cls, count: int) -> Array:
        return np.repeat(cls.PRIOR[:, :1], count, axis=1)


class HoleOrMound(Landform):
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

    @staticmethod
    def warp(theta: Array, x: Array, y: Array) -> Warped:
        amplitude, east, north, p, q, lean_x, lean_y, size, fade, across, along = theta
        u, v = squeeze((x - east) * np.exp(-size), (y - north) * np.exp(-size), p, q)
        lean = np.sqrt(1 + lean_x**2 + lean_y**2)
        out = lean * np.sqrt(u * u + v * v + 1e-3) + lean_x * u + lean_y * v
        faded = np.minimum(0.5 * out ** np.exp(fade), 30)
        return out * np.exp(-across), u * np.exp(-along), v * np.exp(-along), amplitude - faded

    @classmethod
    def guesses(cls, rng: Rng, count: int) -> Array:
        theta = cls._typical(count)
        theta[1:3] = sunflower(count, 1.0, rng.uniform(0, 7)).T
        theta[7] = rng.uniform(-2.6, -0.7, count)
        theta[10] = 2.0
        return theta

    @staticmethod
    def templates(across: Array, amplitude: Array) -> tuple[Array, Array]:
        return amplitude, amplitude * across


# The heading of a line's normal, its offset, and how it bends and fans out.
_LINE_PRIOR = [(0, 2), (0, 0.6), (0, 0.2), (0, 0.08), (0, 0.05), (0, 0.03), (0, 0.02), (0, 0.07)]


def _beside_line(theta: Array, x: Array, y: Array) -> Array:
    """Distance to one side of a winding line, whose bends are Chebyshev polynomials."""
    heading, offset, *bends, fan = theta
    across = x * np.cos(heading) + y * np.sin(heading) - offset
    along = y * np.cos(heading) - x * np.sin(heading)
    side, before, bend = across * (1 + fan * along), 1.0, along
    for weight in bends:
        before, bend = bend, 2 * along * bend - before
        side = side + weight * bend
    return side


class Bank(Landform):
    """A step, ridge or trench along a winding line, level on either side."""

    PRIOR = np.array([(-2.5, 1.5), *_LINE_PRIOR, (-1.6, 0.8), (0.7, 1.0), (3.0, 1.5)])
    GEOMETRY = slice(1, 9)

    @staticmethod
    def warp(theta: Array, x: Array, y: Array) -> Warped:
        width, across, along = np.exp(-theta[9:])
        rise = np.tanh(_beside_line(theta[1:9], x, y) * width)
        return rise * across, x * along, y * along, theta[0] + 0 * rise

    @classmethod
    def guesses(cls, rng: Rng, count: int) -> Array:
        theta = cls._typical(count)
        theta[1:3] = rng.uniform((-np.pi / 2, -0.8), (np.pi / 2, 0.8), (count, 2)).T
        theta[3] = rng.normal(0, 0.15, count)
        theta[9] = rng.uniform(-2.0, -1.0, count)
        theta[11] = 1.0
        return theta

    @staticmethod
    def templates(across: Array, amplitude: Array) -> tuple[Array, Array]:
        return across, across * across


class Ripples(Landform):
    """Sand waves: crests that wind side by side across the whole disc."""

    PRIOR = np.array([(-2.5, 1.5), *_LINE_PRIOR, (-1.4, 1.0), (2.0, 1.5)])
    PRIOR[2, 1] = 0.01  # every crest is as good a line as any other
    GEOMETRY = slice(1, 9)
    SHAPE = "squared-exponential"

    @staticmethod
    def warp(theta: Array, x: Array, y: Array) -> Warped:
        across, along = np.exp(-theta[9:])
        side = _beside_line(theta[1:9], x, y)
        return side * across, x * along, y * along, theta[0] + 0 * side

    @classmethod
    def guesses(cls, rng: Rng, count: int) -> Array:
        theta = cls._typical(count)
        theta[1] = rng.uniform(-np.pi / 2, np.pi / 2, count)
        theta[3] = rng.normal(0, 0.1, count)
        theta[9] = -np.log(rng.uniform(1.5, 10, count))
        theta[10] = 0.3
        return theta

    @staticmethod
    def templates(across: Array, amplitude: Array) -> tuple[Array, Array]:
        phase = (2 * across).astype(np.float32)  # single-precision sines are ten times as quick
        return np.sin(phase), np.cos(phase)


LANDFORMS = (HoleOrMound, Bank, Ripples)
