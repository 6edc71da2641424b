"""Labelled scans of simulated scenes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.core.targets import PointClass, Target, Targets
from leadline.simulation import sensors
from leadline.simulation.beds import BED_KINDS
from leadline.simulation.debris import log_uniform
from leadline.simulation.echoes import FALSE_ECHO, Acoustics, listen
from leadline.simulation.rays import BED, Fans
from leadline.simulation.scene import Scene, make_scene

SENSORS = ("tripod", "multibeam", "varied")
MULTIBEAM = Acoustics(arcs=None, noise=0.01, noise_per_m=0.001, wobble=0.004)


def simulate(
    seed: int, sensor: str = "tripod", bed: str = "rugged", objects: int = 20
) -> LabelledScan:
    """An ordinary survey of a 15 m square: one BV5000 station, or one multibeam line at 4 cm."""
    for name, value, known in (("sensor", sensor, SENSORS), ("bed", bed, BED_KINDS)):
        if value not in known:
            raise LeadlineError(f"{name}: {value!r} is not known; choose {', '.join(known)}.")
    if sensor == "varied":
        return simulate_varied(seed)
    rng = np.random.default_rng(seed)
    scene = make_scene(rng, bed, objects)
    if sensor == "multibeam":
        line = sensors.multibeam(np.array([0, 0, 9.0]), rng.uniform(0, np.pi), 22, 0.04, 0.04)
        return scan(rng, scene, line, MULTIBEAM)
    head = head_above(scene, (0, 0), rng.uniform(1.5, 2.5))
    return scan(rng, scene, sensors.tripod(head), Acoustics(), origin=head)


def simulate_varied(seed: int) -> LabelledScan:
    """A survey with everything drawn from wide ranges, so that a network cannot lean on any.

    Every fifth scene lies far from its tripod, where arcs are as tall as the objects.
    """
    rng, distant = np.random.default_rng([seed, 1]), seed % 5 == 4
    overhead, side = rng.random() < 0.36 and not distant, rng.uniform(11, 17)
    bed = rng.choice(BED_KINDS, p=[0.1, 0.11, 0.19, 0.38, 0.12, 0.1])
    crowding = rng.choice([0.04, 0.15, 0.25, 0.25]) * (0.6 if distant else 1)
    scene = make_scene(rng, bed, int(side**2 * crowding), side)
    acoustics = _varied_acoustics(rng, overhead)
    if overhead:
        passes = [_varied_line(rng, side) for _ in range(rng.choice([1, 1, 1, 2]))]
        arc_beams = rng.uniform(2, 5)
    else:
        passes, beam_deg = (_distant_station if distant else _varied_stations)(rng, scene)
        arc_beams = rng.triangular(0.5, 1.55, 2.4) / beam_deg
    misfit = log_uniform(rng, 0.004, 0.07) * (len(passes) > 1)
    heard = []
    for fans in passes:
        xyz, met = _hear(rng, scene, fans, replace(acoustics, arc_beams=arc_beams))
        heard.append((xyz + rng.normal(0, misfit, 3) * (0.5, 0.5, 1), met))
    if not overhead and rng.random() < 0.15:
        heard.append(_water_surface(rng, scene, passes[0][0].origins[0, 2]))
    xyz, met = map(np.concatenate, zip(*heard, strict=True))
    return _label(scene, *_exported(rng, xyz, met, overhead), np.zeros(3))


def head_above(scene: Scene, xy: Sequence[float] | Array, height: float) -> Array:
    return np.array([*xy, scene.terrain.height(np.array([xy], dtype=float))[0] + height])


def scan(
    rng: Rng, scene: Scene, fans: Sequence[Fans], acoustics: Acoustics, origin: Array | None = None
) -> LabelledScan:
    """Sound a scene. Positions are given from `origin`, as a tripod sonar gives them."""
    xyz, met = _hear(rng, scene, fans, acoustics)
    return _label(scene, xyz, met, np.zeros(3) if origin is None else origin)


def _varied_acoustics(rng: Rng, overhead: bool) -> Acoustics:
    smooth = rng.random() < (0.85 if overhead else 0.14)
    return Acoustics(
        arcs=None if smooth else rng.choice(["speckle", "runs"]),
        noise=log_uniform(rng, 0.002, 0.03 if overhead else 0.02),
        noise_per_m=rng.uniform(0, 0.002),
        wobble=log_uniform(rng, 0.001, 0.015) * overhead,
        dropouts=log_uniform(rng, 0.01, 0.4),
        water_column=log_uniform(rng, 0.0002, 0.02),
        multipath=log_uniform(rng, 0.0002, 0.025),
        second_echoes=rng.choice([0, 0, 0, 0.1, 0.4, 1.2]),
    )


def _varied_stations(rng: Rng, scene: Scene) -> tuple[list[list[Fans]], float]:
    """The fans of one to three tripod stations, and the step between their beams."""
    others = rng.uniform(-scene.side / 3, scene.side / 3, (rng.choice([0] * 7 + [1, 2]), 2))
    beam_deg = rng.choice([0.17, 0.17, 0.25, 0.35])
    pan_deg = log_uniform(rng, 0.15, 0.75) * (1 + len(others)) ** 0.7
    height = rng.uniform(1.2, 2.7) if rng.random() < 0.75 else log_uniform(rng, 0.7, 8)
    passes: list[list[Fans]] = []
    for xy in (np.zeros(2), *others):
        head = head_above(scene, xy, height)
        if not passes or all(item.solid.distance(head[None])[0] > 0.3 for item in scene.items):
            upward = sensors.tripod(head, pan_deg * 2, beam_deg * 2, (20.0,))
            passes.append(sensors.tripod(head, pan_deg, beam_deg, (-45.0, -15.0)) + upward)
    return passes, beam_deg


def _distant_station(rng: Rng, scene: Scene) -> tuple[list[list[Fans]], float]:
    """The same for one station 8 to 25 m from the scene's middle, on its most open side."""
    bearings = rng.uniform(0, 2 * np.pi) + np.arange(4) * np.pi / 2
    spots = log_uniform(rng, 8, 25) * np.stack([np.cos(bearings), np.sin(bearings)], axis=1)
    height = max(scene.terrain.height(np.zeros((1, 2)))[0], 0) + rng.uniform(1.4, 3.5)
    heads = np.column_stack([spots, np.maximum(height, scene.terrain.height(spots) + 1.2)])
    room = [item.solid.distance(heads * (0.6, 0.6, 1)).clip(max=0.3) for item in scene.items]
    head = heads[np.sum([np.zeros(4), *room], axis=0).argmax()]
    turns = sensors.tripod(head, log_uniform(rng, 0.13, 0.4), tilts_deg=(-15.0, 15.0))
    facing = [fans.bearings @ -head[:2] > 0.5 * np.hypot(*head[:2]) for fans in turns]
    sectors = [
        replace(fans, origins=fans.origins[rows], azimuths=fans.azimuths[rows])
        for fans, rows in zip(turns, facing, strict=True)
    ]
    return [sectors], sensors.BV5000_BEAM_STEP_DEG


def _varied_line(rng: Rng, side: float) -> list[Fans]:
    spacing = log_uniform(rng, 0.025, 0.11) if rng.random() < 0.88 else rng.uniform(0.11, 0.3)
    middle = np.array([*rng.normal(0, 2, 2), log_uniform(rng, 5.5, 25)])
    skew = log_uniform(rng, 0.7, 1.6)
    course = rng.uniform(0, np.pi)
    return sensors.multibeam(middle, course, side * 1.5, spacing * skew, spacing / skew)


def _hear(
    rng: Rng, scene: Scene, fans: Sequence[Fans], acoustics: Acoustics
) -> tuple[Array, Array]:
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


def _water_surface(rng: Rng, scene: Scene, head_z: float) -> tuple[Array, Array]:
    """Echoes from the underside of the surface, which upward beams hear in a shallow harbour."""
    level = max(head_z, scene.terrain.z.max()) + rng.uniform(0.6, 3)
    count, spread = int(log_uniform(rng, 1e3, 6e4)), rng.uniform(2, 6)
    xyz = rng.normal((0, 0, level), (spread, spread, 0.05), (count, 3))
    xyz = xyz[np.abs(xyz[:, :2]).max(axis=1) < scene.side / 2]
    return xyz, np.full(len(xyz), FALSE_ECHO)


def _exported(rng: Rng, xyz: Array, met: Array, overhead: bool) -> tuple[Array, Array]:
    """Sometimes jitter, grid or decimate the soundings, as motion and survey software do."""
    treatment, cell = rng.random(), log_uniform(rng, 0.025, 0.1)
    if overhead and treatment > 0.5:
        xyz[:, :2] += rng.normal(0, rng.uniform(0.005, 0.025), (len(xyz), 2))
    if treatment > 0.12:
        return xyz, met
    grid = Grid.covering(xyz, cell)
    index, gridded = grid.index(xyz), overhead and treatment < 0.08
    layer = 0 if gridded else np.floor(xyz[:, 2] / cell).astype(int)
    _, kept = np.unique(index + grid.size * layer, return_index=True)
    xyz, met = xyz[kept], met[kept]
    if gridded:
        xyz[:, :2] = grid.centres()[index[kept]]
    return xyz, met


def _label(scene: Scene, xyz: Array, met: Array, origin: Array) -> LabelledScan:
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
    cloud = PointCloud(xyz - origin, fields=fields, source="simulated scan", z_declared=True)
    return LabelledScan(cloud, Targets(tuple(targets)))
