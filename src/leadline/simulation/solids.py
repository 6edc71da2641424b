"""Solids that rays can be traced against, each about its own origin."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array

_TURN = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURN), np.sin(_TURN), np.zeros_like(_TURN)], axis=1)
_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], dtype=float)


class Solid(Protocol):
    def distance(self, points: Array) -> Array:
        """From (n, 3) points to the surface: negative inside, and never an overestimate."""
        ...

    def outline(self) -> Array:
        """Surface points that span the solid's convex hull."""
        ...


def rotation(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """The matrix that turns about x by `roll`, y by `pitch`, then z by `yaw`, in radians."""
    (cy, cp, cr), (sy, sp, sr) = np.cos([yaw, pitch, roll]), np.sin([yaw, pitch, roll])
    about_z = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    about_y = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    about_x = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return about_z @ about_y @ about_x


def _norm(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def _rounded_rectangle(u: Array, v: Array, half_u: float, half_v: float, corner: float) -> Array:
    du, dv = np.abs(u) - half_u + corner, np.abs(v) - half_v + corner
    outside = np.sqrt(np.maximum(du, 0) ** 2 + np.maximum(dv, 0) ** 2)
    return outside + np.minimum(np.maximum(du, dv), 0) - corner


@dataclass(frozen=True)
class Ring:
    """A rectangle turned about z: a cylinder, a tube or, with `roundness` 1, a torus.

    With `wall`, only a skin of that thickness is left, open towards the axis as a tire is.
    """

    outer: float
    inner: float
    height: float
    roundness: float = 0.0
    wall: float | None = None

    def distance(self, points: Array) -> Array:
        radius, z = _norm(points[:, :2]), points[:, 2]
        inner = self.inner or -self.outer
        half, middle = (self.outer - inner) / 2, (self.outer + inner) / 2
        corner = self.roundness * min(half, self.height / 2)
        body = _rounded_rectangle(radius - middle, z, half, self.height / 2, corner)
        if self.wall is None:
            return body
        cavity = _rounded_rectangle(
            radius, z, self.outer - self.wall, self.height / 2 - self.wall, corner * 0.8
        )
        return np.maximum(body, -cavity)

    def outline(self) -> Array:
        cut = self.roundness * min(self.outer - self.inner, self.height) / 2
        profile = [(self.outer, self.height / 2 - cut), (self.outer - cut, self.height / 2)]
        return np.concatenate(
            [_CIRCLE * r + (0, 0, side * z) for r, z in profile for side in (-1, 1)]
        )


@dataclass(frozen=True)
class Box:
    size: tuple[float, float, float]
    corner: float = 0.0

    def distance(self, points: Array) -> Array:
        x, y, z = (np.abs(points) - np.divide(self.size, 2) + self.corner).T
        return np.maximum(np.maximum(np.maximum(x, y), z), 0) - self.corner - 1e-4

    def outline(self) -> Array:
        return _CORNERS * self.size / 2


class Rods:
    """Round bars of one radius, given as (k, 2, 3) pairs of ends."""

    def __init__(self, ends: ArrayLike, radius: float) -> None:
        self.ends, self.radius = np.asarray(ends, dtype=float), radius

    def distance(self, points: Array) -> Array:
        start, along = self.ends[:, 0], self.ends[:, 1] - self.ends[:, 0]
        length2 = (along**2).sum(axis=1, keepdims=True)
        reach = along @ points.T - (along * start).sum(axis=1, keepdims=True)
        share = (reach / length2).clip(0, 1)
        square = (start**2).sum(axis=1, keepdims=True) - 2 * start @ points.T
        square += share * (share * length2 - 2 * reach)
        nearest = square.min(axis=0) + np.einsum("ij,ij->i", points, points)
        return np.sqrt(np.maximum(nearest, 0)) - self.radius

    def outline(self) -> Array:
        axes = np.concatenate([np.eye(3), -np.eye(3)])
        return (self.ends.reshape(-1, 1, 3) + axes * self.radius).reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Rock:
    """An ellipsoid with `waves` (k, 3) of lumps on it and flat `facets` (m, 3) cut from it.

    A facet is the plane on which its dot product with a point of the unit ball is 1. It keeps
    lumps of a size of its own, `roughness`.
    """

    radii: Array
    waves: Array
    lumpiness: float
    facets: Array
    roughness: float = 0.0

    def _radius(self, directions: Array) -> Array:
        phases = np.arange(len(self.waves))[:, None]
        lumps = np.sin(self.waves @ directions.T + phases).sum(axis=0)
        cut = (1 + self.roughness * lumps) / (self.facets @ directions.T).max(axis=0, initial=0.1)
        return np.minimum(1 + self.lumpiness * lumps, cut)

    def distance(self, points: Array) -> Array:
        ball = points / self.radii
        radius = _norm(ball) + 1e-9
        return (radius - self._radius(ball / radius[:, None])) * self.radii.min() * 0.8

    def outline(self) -> Array:
        heights = np.linspace(-0.99, 0.99, 11)
        ball = np.concatenate([_CIRCLE * np.sqrt(1 - z * z) + (0, 0, z) for z in heights])
        return ball * self._radius(ball)[:, None] * self.radii

    def surface(self, count: int) -> Array:
        """So many points all over it, along a Fibonacci spiral."""
        z, turn = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - np.sqrt(5))
        ball = np.column_stack([*np.sqrt(1 - z * z) * [np.cos(turn), np.sin(turn)], z])
        return ball * self._radius(ball)[:, None] * self.radii


@dataclass(frozen=True, eq=False)
class Stretched:
    """A solid scaled by a factor along each axis."""

    solid: Solid
    factors: Array

    def distance(self, points: Array) -> Array:
        return self.solid.distance(points / self.factors) * self.factors.min()

    def outline(self) -> Array:
        return self.solid.outline() * self.factors


@dataclass(frozen=True, eq=False)
class Placed:
    """A solid turned by the matrix `turn`, then moved to `at`."""

    solid: Solid
    at: ArrayLike = (0.0, 0.0, 0.0)
    turn: Array = field(default_factory=rotation)

    def distance(self, points: Array) -> Array:
        return self.solid.distance((points - np.asarray(self.at)) @ self.turn)

    def outline(self) -> Array:
        return self.solid.outline() @ self.turn.T + np.asarray(self.at)


@dataclass(frozen=True)
class Union:
    parts: Sequence[Solid]

    def distance(self, points: Array) -> Array:
        return np.min([part.distance(points) for part in self.parts], axis=0)

    def outline(self) -> Array:
        return np.concatenate([part.outline() for part in self.parts])
