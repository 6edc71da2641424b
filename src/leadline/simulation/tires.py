"""Several ways of modelling a tire, so that no network can learn one of them by heart."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.simulation.solids import Placed, Ring, Solid, Union, rotation

TireMaker = Callable[[Rng], Ring]


@dataclass(frozen=True)
class WornTire(Ring):
    """A ring that is no longer a figure of revolution, or is still on its wheel.

    Attributes:
        squash: its width in plan as a share of its length.
        sag: metres by which it is bent into a saddle.
        lugs, lug_depth: the number of tread blocks, and the depth of the grooves between them.
        hub: metres below the top at which a wheel, or silt, closes the hole.
    """

    squash: float = 1.0
    sag: float = 0.0
    lugs: int = 0
    lug_depth: float = 0.0
    hub: float | None = None

    def _bend(self, points: Array) -> Array:
        return self.sag * (points[:, 0] ** 2 - points[:, 1] ** 2) / self.outer**2

    def distance(self, points: Array) -> Array:
        points = points / (1, self.squash, 1)
        points[:, 2] -= self._bend(points)
        gap = super().distance(points)
        if self.lugs:
            across, angle = np.hypot(*points[:, :2].T), np.arctan2(points[:, 1], points[:, 0])
            groove = np.sin(self.lugs * angle) * across / self.lugs
            gap = np.maximum(gap, np.minimum(across - self.outer + self.lug_depth, groove))
        if self.hub is not None:
            wheel = Ring(self.inner + 0.02, 0, self.height - 2 * self.hub)
            gap = np.minimum(gap, wheel.distance(points))
        return gap * self.squash * 0.9

    def outline(self) -> Array:
        points = super().outline()
        points[:, 2] += self._bend(points)
        return points * (1, self.squash, 1)


def mixed(rng: Rng) -> Ring:
    """From a small car's to a truck's or tractor's; square-shouldered to fully round."""
    diameter = rng.uniform(0.48, 0.8) if rng.random() < 0.6 else rng.uniform(0.8, 1.35)
    outer, width = diameter / 2, diameter * rng.uniform(0.22, 0.37)
    if rng.random() < 0.25:
        return Ring(outer, outer - min(width, 0.62 * outer), width, roundness=1.0)
    wall = rng.uniform(0.015, 0.03) if rng.random() < 0.6 else None
    return Ring(outer, outer * rng.uniform(0.42, 0.7), width, rng.uniform(0, 0.8), wall)


def solid(rng: Rng) -> Ring:
    """A filled section. A few are a motorcycle's, and a few a loader's."""
    low, high = [(0.48, 0.8), (0.8, 1.3), (1.3, 1.8)][rng.choice(3, p=[0.6, 0.35, 0.05])]
    outer = rng.uniform(low, high) / 2
    width = 2 * outer * (rng.uniform(0.22, 0.38) if rng.random() < 0.92 else 0.19)
    return Ring(outer, outer * rng.uniform(0.4, 0.7), width, rng.uniform(0, 0.8))


def shell(rng: Rng) -> Ring:
    return replace(solid(rng), wall=rng.uniform(0.012, 0.035))


def torus(rng: Rng) -> Ring:
    ring = solid(rng)
    section = min(ring.height, 0.64 * ring.outer) * rng.uniform(0.85, 1)
    return Ring(ring.outer, ring.outer - section, section * rng.uniform(1, 1.2), roundness=1.0)


def crushed(rng: Rng) -> Ring:
    ring = rng.choice(np.array([solid, shell, torus]))(rng)
    return WornTire(**vars(ring), squash=rng.uniform(0.8, 1), sag=ring.outer * rng.uniform(0, 0.16))


def filled(rng: Rng) -> Ring:
    ring = solid(rng)
    return WornTire(**vars(ring), hub=ring.height * rng.uniform(0.25, 0.48))


def lugged(rng: Rng) -> Ring:
    ring = shell(rng) if rng.random() < 0.5 else solid(rng)
    depth = ring.outer * rng.uniform(0.06, 0.16)
    return WornTire(**vars(ring), lugs=int(rng.integers(10, 24)), lug_depth=depth)


def at_rest(rng: Rng, ring: Ring) -> Solid:
    """Flat, tilted, upright, or a neat stack, which is one target."""
    attitude = rng.random()
    if attitude < 0.62:
        return ring
    if attitude < 0.84:
        return Placed(ring, turn=rotation(roll=np.radians(rng.triangular(8, 12, 60))))
    if attitude < 0.94:
        return Placed(ring, turn=rotation(roll=np.radians(rng.uniform(70, 90))))
    levels = range(rng.choice([2, 2, 3]))
    return Union([Placed(ring, (*rng.normal(0, 0.04, 2), n * ring.height)) for n in levels])


MODELS: dict[str, TireMaker] = {
    maker.__name__: maker for maker in (mixed, solid, shell, torus, crushed, filled, lugged)
}
