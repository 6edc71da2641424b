"""Sounding a scene, and attaching the truth to what is heard."""

from collections.abc import Sequence

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.cloud import PointCloud
from leadline.core.footprint import Footprint
from leadline.core.labelled import LabelledScan
from leadline.core.origin import SIMULATED
from leadline.core.targets import PointClass, Target, Targets
from leadline.simulation.debris import log_uniform
from leadline.simulation.echoes import FALSE_ECHO, Acoustics, listen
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
    """Echo positions within the scene, fish among them, and what made each."""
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
    xyz = np.concatenate(groups)
    return xyz, np.full(len(xyz), FALSE_ECHO)


def label(scene: Scene, xyz: Array, met: Array, origin: Array) -> LabelledScan:
    """Attach the truth: a class and a target number to each point, and a box to each object."""
    targets: list[Target] = []
    hits = np.bincount(met[met >= 0], minlength=len(scene.items))
    numbers = np.zeros(len(scene.items) + 2, dtype=np.uint16)
    for index, item in enumerate(scene.items):
        if not item.label:
            continue
        outline = item.solid.outline() - origin
        box = Footprint.around(outline[:, :2])
        ground = scene.terrain.height(np.array([[box.x, box.y]]) + origin[:2])[0] - origin[2]
        top, numbers[index] = outline[:, 2].max(), len(targets) + 1
        targets.append(
            Target(
                id=str(numbers[index]),
                label=item.label,
                score=1.0,
                x=box.x,
                y=box.y,
                z_top=float(top),
                z_bed=float(ground),
                length=box.length,
                width=box.width,
                height=float(top - ground),
                heading_deg=box.heading_deg,
                points=int(hits[index]),
            )
        )
    codes = np.array([*(item.point_class for item in scene.items), 0, 0], dtype=np.uint8)
    codes[[FALSE_ECHO, BED]] = PointClass.HIGH_NOISE, PointClass.BED
    classes, false = codes[met], np.flatnonzero(met == FALSE_ECHO)
    classes[false[xyz[false, 2] < scene.terrain.height(xyz[false])]] = PointClass.LOW_NOISE
    fields: dict[str, Array] = {"classification": classes, "target": numbers[met]}
    cloud = PointCloud(
        xyz - origin, fields=fields, source="simulated scan", z_declared=True, origins=SIMULATED
    )
    return LabelledScan(cloud, Targets(tuple(targets)))
