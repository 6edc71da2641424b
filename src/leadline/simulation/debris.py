"""Things that lie on a bed, in realistic sizes and resting attitudes, with their long axis on x."""

from collections.abc import Callable

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.simulation.solids import Box, Placed, Ring, Rock, Rods, Solid, Union, rotation

ON_SIDE = rotation(pitch=np.pi / 2)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def flat_tire(rng: Rng) -> Ring:
    """From a small car's to a truck's or tractor's; square-shouldered to fully round."""
    diameter = rng.uniform(0.48, 0.8) if rng.random() < 0.6 else rng.uniform(0.8, 1.35)
    outer, width = diameter / 2, diameter * rng.uniform(0.22, 0.37)
    if rng.random() < 0.25:
        return Ring(outer, outer - min(width, 0.62 * outer), width, roundness=1.0)
    wall = rng.uniform(0.015, 0.03) if rng.random() < 0.6 else None
    return Ring(outer, outer * rng.uniform(0.42, 0.7), width, rng.uniform(0, 0.8), wall)


def tire(rng: Rng) -> Solid:
    """Flat, tilted, upright, or a neat stack, which is one target."""
    ring, attitude = flat_tire(rng), rng.random()
    if attitude < 0.62:
        return ring
    if attitude < 0.84:
        return Placed(ring, turn=rotation(roll=np.radians(rng.triangular(8, 12, 60))))
    if attitude < 0.94:
        return Placed(ring, turn=rotation(roll=np.radians(rng.uniform(70, 90))))
    levels = range(rng.choice([2, 2, 3]))
    return Union([Placed(ring, (*rng.normal(0, 0.04, 2), n * ring.height)) for n in levels])


def drum(rng: Rng) -> Solid:
    radius = rng.uniform(0.27, 0.31) if rng.random() < 0.6 else rng.uniform(0.18, 0.34)
    height = radius * rng.uniform(2.6, 3.4)
    body: Solid = Ring(radius, 0, height, rng.uniform(0, 0.15))
    if rng.random() < 0.15:  # the lid has gone
        base = Placed(Ring(radius, 0, 0.03), (0, 0, -height / 2))
        body = Union([Ring(radius, radius - 0.02, height), base])
    return Placed(body, turn=ON_SIDE) if rng.random() < 0.68 else body


def pipe(rng: Rng) -> Solid:
    radius = log_uniform(rng, 0.045, 0.3)
    length = max(log_uniform(rng, 1.0, 5.5), radius * 7)
    return Placed(Ring(radius, radius * rng.choice([0, 0.8]), length), turn=ON_SIDE)


def block(rng: Rng) -> Solid:
    length = log_uniform(rng, 0.35, 1.5)
    width = length * rng.uniform(0.4, 1)
    height = np.clip(width * rng.uniform(0.4, 1.15), 0.16, 1.1)
    return Box((length, width, height), rng.uniform(0, 0.02))


def rock(rng: Rng, length: float) -> Rock:
    """Anything from a smooth cobble to angular quarried stone."""
    radii = length / 2 * np.array([1, rng.uniform(0.6, 1), rng.uniform(0.42, 0.9)])
    facets = rng.normal(size=(rng.choice([0, 0, 6, 14]), 3))
    facets /= np.linalg.norm(facets, axis=1, keepdims=True) * rng.uniform(0.6, 1, (len(facets), 1))
    return Rock(radii, rng.normal(0, 2.2, (5, 3)), rng.uniform(0, 0.08), facets)


def boulder(rng: Rng) -> Solid:
    return rock(rng, log_uniform(rng, 0.3, 2.0))


def _chain(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)


def anchor(rng: Rng) -> Solid:
    """A shank with two arms and flukes, with or without a stock."""
    shank = rng.uniform(0.7, 2.0)
    span, sweep = shank * rng.uniform(0.25, 0.45), shank * rng.uniform(0.1, 0.4)
    across = np.linspace(-1, 1, 7)
    crown = sweep * np.abs(across) ** rng.uniform(1, 2.5) - shank / 2
    arms = np.stack([crown, span * across, 0 * across], axis=1)
    bars = [np.array([[(-shank / 2, 0, 0), (shank / 2, 0, 0)]]), _chain(arms)]
    if rng.random() < 0.7:
        twist = rng.choice([0, 0, rng.uniform(0, np.pi / 2)])
        end = span * rng.uniform(0.6, 1.1) * np.array([0, np.cos(twist), np.sin(twist)])
        bars.append(np.array([[end, -end]]) + np.array([shank * rng.uniform(0.33, 0.48), 0, 0]))
    radius = np.clip(shank * rng.uniform(0.025, 0.055), 0.025, 0.09)
    parts: list[Solid] = [Rods(np.concatenate(bars), radius)]
    if rng.random() < 0.6:
        fluke = Box((shank * rng.uniform(0.15, 0.35), shank * 0.13, radius * 1.5))
        turn = rotation(pitch=-rng.uniform(0, 0.6))
        parts += [Placed(fluke, tip, turn) for tip in arms[[0, -1]]]
    return Union(parts)


def bicycle(rng: Rng) -> Solid:
    """Nearly always on its side, propped up a little by a pedal and the handlebar."""
    wheel, tube = rng.uniform(0.26, 0.37), rng.uniform(0.016, 0.035)
    joints = np.array([(-1.55, 0), (1.55, 0), (-0.25, -0.1), (-0.65, 1.4), (1.0, 1.55)])
    rear, front, crank, seat, head = np.pad(
        (joints + rng.normal(0, 0.07, joints.shape)) * wheel, ((0, 0), (0, 1))
    )
    up, across = np.array([0, 0.13, 0]), np.array([0, 0, rng.uniform(0.03, 0.28)])
    steer = rotation(pitch=rng.uniform(-1.2, 1.2))
    bars = [(rear, crank), (rear, seat), (crank, seat + up), (seat, head), (crank, head)]
    bars += [(front, head + up), (head + up - steer @ across, head + up + steer @ across)]
    rim = Ring(wheel, wheel - 2 * tube, 2 * tube, roundness=1)
    wheels = [Placed(rim, rear), Placed(rim, front, rotation(pitch=rng.normal(0, 0.2)))]
    saddle = Placed(Box((0.24, 0.05, rng.uniform(0.05, 0.15))), seat + up)
    lean = rng.uniform(0, 0.3) if rng.random() < 0.88 else rng.uniform(0.3, 1.55)
    return Placed(Union([Rods(bars, tube), saddle, *wheels]), turn=rotation(roll=lean))


def odd_shape(rng: Rng) -> Solid:
    """Scrap with no name: a heap, a cage, a bent bar, a sheet, a chair or a stepped cone."""
    size, kind = log_uniform(rng, 0.5, 2.2), rng.integers(6)

    def slab() -> Box:
        x, y, z = size * rng.uniform((0.4, 0.12, 0.08), (1, 0.5, 0.4))
        return Box((x, y, z))

    if kind == 0:
        turns = [rotation(*rng.normal(0, (2, 0.4, 0.4))) for _ in range(rng.integers(2, 5))]
        return Union([Placed(slab(), size * rng.normal(0, (0.2, 0.2, 0.05)), t) for t in turns])
    if kind == 1:
        corners = Box((size, size * rng.uniform(0.4, 0.9), rng.uniform(0.3, 0.8))).outline()
        edges = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
        return Rods(corners[np.array(edges)], rng.uniform(0.015, 0.04))
    if kind == 2:
        bends = np.cumsum(rng.normal(0, (0.4, 0.4, 0.15), (rng.integers(4, 7), 3)), axis=0)
        return Rods(_chain((bends - bends.mean(axis=0)) * size * 0.7), rng.uniform(0.03, 0.1))
    if kind == 3:
        sheet = Box((size, size * rng.uniform(0.4, 1), 0.04))
        return Placed(sheet, turn=rotation(roll=rng.uniform(0.35, 1.2)))
    if kind == 4:
        back = Placed(Box((0.06, size * 0.6, size * 0.6)), (size * 0.4, 0, size * 0.25))
        chair = Union([Box((size * 0.8, size * 0.6, 0.1)), back])
        return Placed(chair, turn=rotation(roll=rng.choice([0, np.pi / 2, np.pi])))
    steps = [Placed(Ring(size * (5 - n) / 16, 0, size / 7), (0, 0, n * size / 7)) for n in range(5)]
    return Placed(Union(steps), turn=rotation(pitch=rng.choice([0, 1.9])))


MAKERS: dict[str, Callable[[Rng], Solid]] = {
    "tire": tire,
    "drum": drum,
    "pipe": pipe,
    "block": block,
    "boulder": boulder,
    "anchor": anchor,
    "bicycle": bicycle,
    "unknown": odd_shape,
}
