"""A bed with debris, boulders, piles and a quay wall on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.targets import PointClass
from leadline.simulation import debris, tires
from leadline.simulation.beds import Terrain, make_terrain, scarred
from leadline.simulation.meshes import Mesh
from leadline.simulation.solids import Box, Placed, Ring, Rods, Solid, rotation

MIX = {
    "tire": 0.31,
    "boulder": 0.21,
    "drum": 0.09,
    "pipe": 0.07,
    "block": 0.10,
    "anchor": 0.07,
    "bicycle": 0.07,
    "unknown": 0.08,
}
NEW_SHARE = 0.12  # of the objects, for the label of a mesh that the mix lacks
CLEAR_RADIUS = 1.0  # round the origin, where a tripod stands


@dataclass(frozen=True, eq=False)
class Item:
    """A solid in the scene. Stones and ropes too small to be targets count as bed."""

    solid: Placed
    point_class: PointClass
    label: str = ""


@dataclass(frozen=True, eq=False)
class Scene:
    """A square of `side` metres about the origin."""

    terrain: Terrain
    items: tuple[Item, ...]
    side: float


@dataclass(frozen=True)
class Stock:
    """What debris is drawn from.

    Attributes:
        heaped: the chance that another tire leans on a flat one.
        mix: each label's share of the objects.
        pose: how a tire comes to rest.
        deepest: the greatest share of a thing's height that may be buried.
        modelled: the chance that a thing is one of `meshes`, if its label has any.
    """

    tire: tires.TireMaker = tires.mixed
    scrap: Callable[[Rng], Solid] = debris.odd_shape
    heaped: float = 0.12
    mix: Mapping[str, float] = field(default_factory=MIX.copy)
    pose: Callable[[Rng, Ring], Solid] = tires.at_rest
    deepest: float = 0.5
    rock: Callable[[Rng], Solid] = debris.boulder
    meshes: Sequence[Mesh] = ()
    modelled: float = 0.3

    def with_meshes(self, meshes: Sequence[Mesh]) -> "Stock":
        """With these models among the things of their labels, which may be new."""
        mix = {mesh.label: NEW_SHARE for mesh in meshes} | dict(self.mix)
        shares = {label: share / sum(mix.values()) for label, share in mix.items()}
        return replace(self, mix=shares, meshes=meshes) if meshes else self

    def make(self, rng: Rng, label: str) -> Solid:
        models = [mesh for mesh in self.meshes if mesh.label == label]
        if models and (label not in MIX or rng.random() < self.modelled):
            return models[rng.integers(len(models))].at_rest(rng)
        if label == "boulder":
            return self.rock(rng)
        if label == "tire":
            return self.pose(rng, self.tire(rng))
        return self.scrap(rng) if label == "unknown" else debris.MAKERS[label](rng)


ORDINARY = Stock()


def make_scene(
    rng: Rng,
    bed: str = "rugged",
    objects: int = 20,
    side: float = 15.0,
    stock: Stock = ORDINARY,
    scars: bool = False,
) -> Scene:
    """Scatter about `objects` things on a bed, with structures and clutter at random."""
    terrain = make_terrain(rng, bed, side + 1)
    terrain = scarred(rng, terrain) if scars else terrain
    items = [Item(solid, PointClass.STRUCTURE) for solid in make_structures(rng, terrain, side)]
    if bed == "bank" and rng.random() < 0.7:
        items += _riprap(rng, terrain, side)
    scene = strew(rng, Scene(terrain, tuple(items), side), objects, stock)
    clutter = [] if bed == "flat" else _clutter(rng, terrain, side)
    return replace(scene, items=(*scene.items, *clutter))


def strew(
    rng: Rng, scene: Scene, objects: int, stock: Stock = ORDINARY, places: Array | None = None
) -> Scene:
    """The scene with about `objects` more things, at any of `places` or wherever there is room."""
    items = list(scene.items)
    structures = [item.solid for item in items if item.point_class == PointClass.STRUCTURE]
    taken = np.array([(0, 0, CLEAR_RADIUS), *(_disc(item.solid) for item in items if item.label)])
    for label in rng.choice(list(stock.mix), objects, p=list(stock.mix.values())):
        solid = stock.make(rng, label)
        xy = _free_spot(rng, scene.side, _radius(solid), taken, structures, places)
        if xy is None:
            continue
        thin = label in ("anchor", "bicycle")
        burial = rng.uniform(0, 0.12 if thin or rng.random() < 0.6 else stock.deepest)
        laid = [lay(rng, scene.terrain, solid, xy, burial + 0.15 * (label == "boulder"))]
        if isinstance(solid, Ring) and label == "tire" and rng.random() < stock.heaped:
            laid.append(_leaning_on(rng, stock.tire(rng), laid[0], solid))
        items += [Item(each, PointClass.OBJECT, str(label)) for each in laid]
        taken = np.vstack([taken, *map(_disc, laid)])
    return replace(scene, items=tuple(items))


def lay(rng: Rng, terrain: Terrain, solid: Solid, xy: Array, burial: float) -> Placed:
    """Rest a solid on the slope at `xy`, turned at random, with a share of its height buried."""
    outline, yaw = solid.outline(), rng.uniform(0, 2 * np.pi)
    steps = rotation(yaw)[:2, :2].T * (arm := max(_radius(solid) * 0.8, 0.1))
    ahead, left, behind, right = terrain.height(xy + np.concatenate([steps, -steps]))
    pitch, roll = np.arctan(np.array([behind - ahead, left - right]) / (2 * arm))
    wobble = rng.normal(0, 0.025 / max(arm, 0.4), 2)
    placed = Placed(solid, (*xy, 0), rotation(yaw, pitch + wobble[0], roll + wobble[1]))
    points = placed.outline()
    ground = terrain.height(points)
    clearance = points[:, 2] - ground
    depth = burial * min(np.ptp(outline[:, 2]), np.ptp(clearance))
    return replace(placed, at=(*xy, -clearance.min() - depth))


def _radius(solid: Solid) -> float:
    return float(np.hypot(*solid.outline()[:, :2].T).max())


def _disc(placed: Placed) -> Array:
    return np.array([*np.asarray(placed.at)[:2], _radius(placed.solid)])


def _free_spot(
    rng: Rng, side: float, radius: float, taken: Array, walls: list[Placed], places: Array | None
) -> Array | None:
    """A place where the thing at most touches others. Debris gathers, so some lie side by side."""
    limit = max(side / 2 - radius, 0.1)
    spots = rng.uniform(-limit, limit, (30, 2)) if places is None else rng.choice(places, 30)
    if places is None and rng.random() < 0.15:
        *centre, other = taken[rng.integers(len(taken))]
        away = spots[:5] / np.hypot(*spots[:5].T)[:, None]
        spots[:5] = centre + away * (radius + other + rng.uniform(0, 0.25))
    gaps = np.linalg.norm(spots[:, None] - taken[:, :2], axis=2) - taken[:, 2]
    free = (gaps.min(axis=1) >= radius * 0.95) & (np.abs(spots).max(axis=1) <= limit)
    for wall in walls:
        free &= wall.distance(np.pad(spots, ((0, 0), (0, 1)))) > radius
    return spots[free.argmax()] if free.any() else None


def _leaning_on(rng: Rng, upper: Ring, lower: Placed, ring: Ring) -> Placed:
    yaw = rng.uniform(0, 2 * np.pi)
    offset = (ring.outer + upper.outer) * rng.uniform(0.5, 0.8)
    lean = np.arctan2(ring.height, offset + upper.outer - ring.outer)
    lift = upper.outer * np.sin(lean) + (upper.height - ring.height) / 2
    at = np.asarray(lower.at) + np.array([offset * np.cos(yaw), offset * np.sin(yaw), lift])
    return Placed(upper, at, rotation(yaw, lean))


def make_structures(rng: Rng, terrain: Terrain, side: float) -> list[Placed]:
    """Perhaps a quay wall, plain or with fenders, and a few piles, some of them leaning."""
    found, turn = [], rotation(rng.uniform(0, 2 * np.pi))
    top = float(terrain.z.max()) + rng.uniform(2.5, 6)
    if rng.random() < 0.35:
        face = rng.uniform(0.25, 0.48) * side
        found.append(Placed(Box((20, 2 * side, 2 * top + 8)), turn @ (face + 10, 0, -4), turn))
        if rng.random() < 0.4:
            fender = Box((rng.uniform(0.3, 0.7), rng.uniform(0.25, 0.6), 2 * top))
            spots = np.arange(-side / 2, side / 2, rng.uniform(1.2, 4))
            found += [Placed(fender, turn @ (face, y, 0), turn) for y in spots]
    for _ in range(rng.integers(1, 5) if rng.random() < 0.45 else 0):
        radius, xy = debris.log_uniform(rng, 0.12, 0.9), rng.uniform(-side / 2, side / 2, 2)
        round_pile = rng.random() < 0.8
        pile = Ring(radius, 0, 2 * top) if round_pile else Box((2 * radius, 2 * radius, 2 * top))
        lean = rotation(rng.uniform(0, 2 * np.pi), rng.choice([0, rng.uniform(0, 0.3)]))
        if np.hypot(*xy) > CLEAR_RADIUS + 2 * radius:
            found.append(Placed(pile, (*xy, 0), lean))
    return found


def _riprap(rng: Rng, terrain: Terrain, side: float) -> list[Item]:
    """Boulders packed against one another on the highest ground."""
    spots = rng.uniform(-side / 2, side / 2, (300, 2))
    spots = spots[np.hypot(*spots.T) > CLEAR_RADIUS + 1.5]
    size, items, discs = rng.uniform(0.6, 1.9), [], np.empty((0, 3))
    for xy in spots[np.argsort(-terrain.height(spots))[: rng.integers(20, 80)]]:
        length = size * rng.uniform(0.5, 1.5)
        if (np.hypot(*(discs[:, :2] - xy).T) > 0.65 * (discs[:, 2] + length / 2)).all():
            stone = lay(rng, terrain, debris.rock(rng, length), xy, rng.uniform(0.1, 0.45))
            items.append(Item(stone, PointClass.OBJECT, "boulder"))
            discs = np.vstack([discs, (*xy, length / 2)])
    return items


def _clutter(rng: Rng, terrain: Terrain, side: float) -> list[Item]:
    """Cobbles and slack ropes, which no diver is sent for."""
    spots = rng.uniform(-side / 2, side / 2, (rng.choice([0, 4, 16]), 2))
    solids = [lay(rng, terrain, debris.rock(rng, rng.uniform(0.08, 0.18)), s, 0.3) for s in spots]
    if rng.random() < 0.2:
        knots = _meander(rng, terrain, side, 10)
        solids.append(Placed(Rods(debris.chain(knots), 0.015)))
    return [Item(solid, PointClass.BED) for solid in solids]


def with_ropes(rng: Rng, scene: Scene) -> Scene:
    """The scene with hawsers on its bed, and mooring lines that rise from it."""
    items = list(scene.items)
    for _ in range(rng.integers(1, 4)):
        knots = _meander(rng, scene.terrain, scene.side, 24)
        rising = rng.random() < 0.35
        if rising:
            knots = knots[0] + np.linspace(0, 1, 8)[:, None] ** (1, 1, 2) * rng.uniform(1, 4, 3)
        rope = Placed(Rods(debris.chain(knots), rng.uniform(0.01, 0.03)))
        items.append(Item(rope, PointClass.HIGH_NOISE if rising else PointClass.BED))
    return replace(scene, items=tuple(items))


def _meander(rng: Rng, terrain: Terrain, side: float, knots: int) -> Array:
    bearing = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.45, knots))
    path = np.cumsum(0.4 * np.stack([np.cos(bearing), np.sin(bearing)], axis=1), axis=0)
    path += rng.uniform(-side / 3, side / 3, 2)
    return np.column_stack([path, terrain.height(path) + 0.01])
