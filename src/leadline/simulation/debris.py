"""Things that lie on a bed, in realistic sizes and resting attitudes, with their long axis on x."""

from collections.abc import Callable

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.simulation.solids import Box, Placed, Ring, Rock, Rods, Solid, Union, rotation

ON_SIDE = rotation(pitch=np.pi / 2)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def drum(rng: Rng) -> Solid:
    radius = rng.uniform(0.27, 0.31) if rng.random() < 0.6 else rng.uniform(0.18, 0.34)
    height = radius * rng.uniform(2.6, 3.4)
    body: Solid = Ring(radius, 0, height, rng.uniform(0, 0.15))
    if rng.random() < 0.15:  # the lid has gone
        base = Placed(Ring(radius, 0, 0.03), (0, 0, -height / 2))
        body = Union([Ring(radius, radius - 0.02, height), base])
    return Placed(body, turn=ON_SIDE) if rng.random() < 0.68 else body


def pipe(rng: Rng, length: float | None = None) -> Solid:
    radius = log_uniform(rng, 0.045, 0.3)
    length = length or max(log_uniform(rng, 1.0, 5.5), radius * 7)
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


def quarried(rng: Rng, length: float) -> Rock:
    """Broken along three rough sets of joints, so that it is nearly a block, and then chipped."""
    radii = length * 0.7 * np.array([1, rng.uniform(0.5, 1), rng.uniform(0.35, 0.9)])
    joints = np.vstack([np.eye(3), -np.eye(3)]) + rng.normal(0, rng.uniform(0.17, 0.45), (6, 3))
    facets = np.vstack([joints, rng.normal(size=(rng.integers(3, 16), 3))])
    reach = np.r_[rng.uniform(0.55, 0.72, 6), rng.uniform(0.6, 0.85, len(facets) - 6)]
    facets /= (np.linalg.norm(facets, axis=1) * reach)[:, None]
    return Rock(radii, rng.normal(0, 4, (5, 3)), 0.03, facets, rng.uniform(0, 0.025))


def any_rock(rng: Rng) -> Solid:
    stone = (rock if rng.random() < 0.35 else quarried)(rng, log_uniform(rng, 0.3, 2.2))
    return Placed(stone, turn=rotation(0, *rng.normal(0, 0.25, 2)))


def chain(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)


def anchor(rng: Rng) -> Solid:
    """A shank with two arms and flukes, with or without a stock."""
    shank = rng.uniform(0.7, 2.0)
    span, sweep = shank * rng.uniform(0.25, 0.45), shank * rng.uniform(0.1, 0.4)
    across = np.linspace(-1, 1, 7)
    crown = sweep * np.abs(across) ** rng.uniform(1, 2.5) - shank / 2
    arms = np.stack([crown, span * across, 0 * across], axis=1)
    bars = [np.array([[(-shank / 2, 0, 0), (shank / 2, 0, 0)]]), chain(arms)]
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
        return Rods(chain((bends - bends.mean(axis=0)) * size * 0.7), rng.uniform(0.03, 0.1))
    if kind == 3:
        sheet = Box((size, size * rng.uniform(0.4, 1), 0.04))
        return Placed(sheet, turn=rotation(roll=rng.uniform(0.35, 1.2)))
    if kind == 4:
        back = Placed(Box((0.06, size * 0.6, size * 0.6)), (size * 0.4, 0, size * 0.25))
        chair = Union([Box((size * 0.8, size * 0.6, 0.1)), back])
        return Placed(chair, turn=rotation(roll=rng.choice([0, np.pi / 2, np.pi])))
    steps = [Placed(Ring(size * (5 - n) / 16, 0, size / 7), (0, 0, n * size / 7)) for n in range(5)]
    return Placed(Union(steps), turn=rotation(pitch=rng.choice([0, 1.9])))


def other_ring(rng: Rng) -> Solid:
    """Round, but no tire: a manhole ring, a hoop, a crab pot, a reel, a sinker or a coil."""
    kind, radius = rng.integers(6), log_uniform(rng, 0.3, 0.9)
    if kind == 0:
        radius = rng.uniform(0.45, 1.1)
        return Ring(radius, radius * rng.uniform(0.82, 0.92), radius * rng.uniform(0.9, 1.4))
    bar = rng.uniform(0.03, 0.05)
    hoop = Ring(radius, radius - bar, bar, roundness=1)
    if kind == 1:
        return Placed(hoop, turn=rotation(roll=rng.uniform(0.1, 0.6)))
    if kind == 2:
        top, turns = rng.uniform(0.3, 0.6), np.linspace(0, 2 * np.pi, 6, endpoint=False)
        rim = np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=1) * (radius - bar)
        lid = rim + np.array([0, 0, top])
        bars = np.concatenate([np.stack([rim, lid], 1), np.stack([lid[:3], lid[3:]], 1)])
        return Union([hoop, Placed(hoop, (0, 0, top)), Rods(bars, bar / 2)])
    if kind == 3:
        span = radius * rng.uniform(0.9, 1.4)
        cheeks = [Placed(Ring(radius, 0, 0.06), (0, 0, side * span / 2)) for side in (-1, 1)]
        reel = Union([Ring(radius * 0.4, 0, span), *cheeks])
        return Placed(reel, turn=ON_SIDE) if rng.random() < 0.6 else reel
    if kind == 4:
        eye = Placed(Ring(0.09, 0.05, 0.04, 1), (0, 0, radius * 0.3), ON_SIDE)
        return Union([Ring(radius, 0, radius * rng.uniform(0.4, 0.6), rng.uniform(0, 0.5)), eye])
    along = np.linspace(0, 1, 30)
    turns, out = along * rng.uniform(12, 20), radius * (1.3 - along) * rng.uniform(0.85, 1.15, 30)
    coil = np.stack([out * np.cos(turns), out * np.sin(turns), rng.uniform(0, 0.14, 30)], axis=1)
    return Rods(chain(coil), rng.uniform(0.02, 0.035))


def wreckage(rng: Rng) -> Solid:
    """A ladder, a pallet, a girder, a branch or a dinghy."""
    kind, length = rng.integers(5), rng.uniform(1.1, 3)
    tilt = rotation(pitch=rng.uniform(0, 0.2), roll=rng.uniform(0, 0.3))
    if kind == 0:
        rails = [[(-length / 2, y, 0), (length / 2, y, 0)] for y in (-0.22, 0.22)]
        rungs = [[(x, -0.22, 0), (x, 0.22, 0)] for x in np.arange(-length / 2, length / 2, 0.3)]
        return Placed(Rods(rails + rungs, 0.025), turn=tilt)
    if kind == 1:
        slats = [Placed(Box((1.2, 0.11, 0.03)), (0, y, 0.07)) for y in np.linspace(-0.4, 0.4, 5)]
        bearers = [Placed(Box((0.1, 0.9, 0.12)), (x, 0, 0)) for x in (-0.55, 0, 0.55)]
        return Placed(Union(slats + bearers), turn=tilt)
    if kind == 2:
        depth = rng.uniform(0.25, 0.45)
        flanges = [Placed(Box((length, 0.03, depth)), (0, y * depth / 2, 0)) for y in (-1, 1)]
        return Union([Box((length, depth, 0.03)), *flanges])
    if kind == 3:
        forks = np.linspace(-0.3, 0.3, 4)[:, None] * (length, 0, 0)
        twigs = np.stack([forks, forks + rng.normal((0.4, 0, 0.1), (0.2, 0.5, 0.2), (4, 3))], 1)
        trunk = Rods([[(-length / 2, 0, 0), (length / 2, 0, 0)]], rng.uniform(0.05, 0.12))
        return Union([trunk, Rods(twigs, rng.uniform(0.025, 0.05))])
    beam, side = rng.uniform(0.5, 0.75), Box((length, 0.04, rng.uniform(0.35, 0.55)))
    bow = np.arcsin(beam / length)
    sides = [Placed(side, (0, y * beam / 2, 0), rotation(-y * bow)) for y in (-1, 1)]
    stern = Placed(Box((0.04, 2 * beam, side.size[2])), (-length / 2 * np.cos(bow), 0, 0))
    return Placed(Union([*sides, stern]), turn=tilt)


def any_scrap(rng: Rng) -> Solid:
    return (odd_shape, other_ring, wreckage)[rng.choice(3, p=[0.42, 0.36, 0.22])](rng)


MAKERS: dict[str, Callable[[Rng], Solid]] = {
    "drum": drum,
    "pipe": pipe,
    "block": block,
    "anchor": anchor,
    "bicycle": bicycle,
    "unknown": odd_shape,
}
