"""Sounding a scene, and attaching the truth to what is heard."""

from collections.abc import Sequence

import numpy as np

from leadline.core.arrays import Array, Rng, groups
from leadline.core.cloud import PointCloud
from leadline.core.footprint import Footprint
from leadline.core.labelled import LabelledScan
from leadline.core.origin import SIMULATED
from leadline.core.targets import PointClass, Target, Targets
from leadline.simulation.beds import Terrain
from leadline.simulation.debris import log_uniform
from leadline.simulation.echoes import FALSE_ECHO, USUAL_INTENSITY, Acoustics, listen
from leadline.simulation.rays import BED, Fans
from leadline.simulation.scene import Scene


def head_above(scene: Scene, xy: Sequence[float] | Array, height: float) -> Array:
    """The position of a sonar head this many metres above the bed."""
    return np.array([*xy, scene.terrain.height(np.array([xy], dtype=float))[0] + height])


def scan(
    rng: Rng, scene: Scene, fans: Sequence[Fans], acoustics: Acoustics, origin: Array | None = None
) -> LabelledScan:
    """Sound a scene. Positions are given from `origin`, as a tripod sonar gives them."""
    xyz, met = hear(rng, scene, fans, acoustics)
    return label(scene, xyz, met, np.zeros(3) if origin is None else origin)


def hear(rng: Rng, scene: Scene, fans: Sequence[Fans], acoustics: Acoustics) -> tuple[Array, Array]:
    """Echoes within the scene, as `listen` gives them, with fish among them."""
    heard = [listen(rng, scene, each, acoustics) for each in fans]
    xyz, met = map(np.concatenate, zip(*heard, _fish(rng, scene), strict=True))
    inside = (np.abs(xyz[:, 0]) < scene.side / 2) & (np.abs(xyz[:, 1]) < scene.side / 2)
    return xyz[inside], met[inside]


def _fish(rng: Rng, scene: Scene) -> tuple[Array, Array]:
    """Single fish and loose schools, clear of the bed."""
    groups = [np.empty((0, 3))]
    for _ in range(rng.poisson(3)):
        spread = log_uniform(rng, 0.04, 0.5)
        xy = rng.uniform(-scene.side / 2, scene.side / 2, 2)
        centre = head_above(scene, xy, spread + rng.uniform(0.4, 2.5))
        count = int(log_uniform(rng, 5, 250))
        groups.append(centre + rng.normal(0, spread, (count, 3)) * (1, rng.uniform(0.4, 1), 0.4))
    return false_echoes(np.concatenate(groups))


def false_echoes(xyz: Array) -> tuple[Array, Array]:
    return np.column_stack([xyz, np.full(len(xyz), USUAL_INTENSITY)]), np.full(len(xyz), FALSE_ECHO)


def label(scene: Scene, echoes: Array, met: Array, origin: Array) -> LabelledScan:
    """Attach the truth: a class and a target number to each point, and a box to each object.

    Args:
        echoes: rows of x, y, z and perhaps intensity.
    """
    xyz = echoes[:, :3]
    things = [(item.label, item.solid.outline()) for item in scene.items if item.label]
    numbers = np.zeros(len(scene.items) + 2, dtype=np.uint16)
    numbers[np.flatnonzero([bool(item.label) for item in scene.items])] = range(1, len(things) + 1)
    number = numbers[met]
    codes = np.array([*(item.point_class for item in scene.items), 0, 0], dtype=np.uint8)
    codes[[FALSE_ECHO, BED]] = PointClass.HIGH_NOISE, PointClass.BED
    classes, false = codes[met], np.flatnonzero(met == FALSE_ECHO)
    classes[false[xyz[false, 2] < scene.terrain.height(xyz[false])]] = PointClass.LOW_NOISE
    if (stones := scene.terrain.stones) is not None:
        stone = stones.ravel()[scene.terrain.grid.index(xyz)] * (met == BED)
        number[stone > 0], classes[stone > 0] = stone[stone > 0] + len(things), PointClass.OBJECT
        surface = np.column_stack([scene.terrain.grid.centres(), scene.terrain.z.ravel()])
        outlines = [surface[cells] for cells in groups(stones.ravel().astype(int) - 1)]
        things += [("boulder", outline) for outline in outlines]
    hits = np.bincount(number, minlength=len(things) + 1)
    targets = [
        _target(row, name, outline, scene.terrain, origin, int(hits[row]))
        for row, (name, outline) in enumerate(things, 1)
    ]
    fields: dict[str, Array] = {"classification": classes, "target": number}
    if echoes.shape[1] > 3:
        fields["intensity"] = echoes[:, 3].clip(0, 2**16 - 1).astype(np.uint16)
    cloud = PointCloud(
        xyz - origin, fields=fields, source="simulated scan", z_declared=True, origins=SIMULATED
    )
    return LabelledScan(cloud, Targets(tuple(targets)))


def _target(
    number: int, name: str, outline: Array, terrain: Terrain, origin: Array, hits: int
) -> Target:
    box, top = Footprint.around(outline[:, :2]), float(outline[:, 2].max())
    ground = float(terrain.height(np.array([[box.x, box.y]]))[0])
    if terrain.stones is not None:  # the terrain may be the thing's own top
        ground = min(ground, float(terrain.height(outline).min()))
    return Target(
        id=str(number),
        label=name,
        score=1.0,
        x=box.x - origin[0],
        y=box.y - origin[1],
        z_top=top - origin[2],
        z_bed=ground - origin[2],
        length=box.length,
        width=box.width,
        height=top - ground,
        heading_deg=box.heading_deg,
        points=hits,
    )
