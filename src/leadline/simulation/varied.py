"""Surveys with everything drawn from wide ranges, so that a network cannot lean on any one."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.simulation import debris, tires
from leadline.simulation.artefacts import survey_errors
from leadline.simulation.debris import log_uniform
from leadline.simulation.echoes import FALSE_ECHO, Acoustics
from leadline.simulation.families import LOW_HEADS, Setting, draw_setting
from leadline.simulation.geometries import GEOMETRIES, Heard
from leadline.simulation.rays import BED
from leadline.simulation.scene import Scene, Stock, make_scene, with_ropes
from leadline.simulation.sounding import false_echoes, label

FEWEST_ECHOES = 500
FROM_THE_HEAD = 0.85  # of single stations keep the sonar at their origin
WITH_INTENSITY = 0.6


def simulate_varied(seed: int, setting: Setting | None = None) -> LabelledScan:
    """A scene and a survey of it, of one family on each axis."""
    rng, setting = np.random.default_rng([seed, 1]), setting or draw_setting(seed)
    return survey_varied(rng, _scene(rng, setting), setting)


def survey_varied(rng: Rng, scene: Scene, setting: Setting, faulty: bool = False) -> LabelledScan:
    """One to three passes over a scene, merged and exported as survey software might.

    Args:
        faulty: whether a boat's passes may have ribs, rails and steps, and are gridded more often.
    """
    low_head, (aside,) = setting.geometry in LOW_HEADS, rng.spawn(1)
    acoustics = _acoustics(rng, setting.noise, low_head)
    acoustics = replace(acoustics, arc_drift=max(aside.uniform(-0.25, 0.25), 0) * faulty)
    count = rng.choice([1, 2, 3], p=[0.8, 0.14, 0.06] if low_head else [0.7, 0.22, 0.08])
    survey = partial(GEOMETRIES[setting.geometry], rng, scene, acoustics)
    passes = [survey(number) for number in range(count)]
    while sum(np.count_nonzero(each.met == BED) for each in passes) < FEWEST_ECHOES:
        passes[0] = survey(1)  # the head was inside a wall, or behind one
    if faulty and not low_head and len(first := passes[0].echoes) > 1 and rng.random() < 0.7:
        first[:, 2] += survey_errors(rng, first[:, :2])
    echoes, met = merged(rng, passes, misfit=log_uniform(rng, 0.005, 0.22) * (count > 1))
    if low_head and rng.random() < 0.15:
        echoes, met = merged(rng, [Heard(echoes, met), _water_surface(rng, scene)], misfit=0)
    if rng.random() < 0.15:
        met = _in_weed(rng, scene, echoes, met)
    gridding = 0.03 if low_head else 0.35 if faulty else 0.14
    echoes, met = _exported(rng, echoes, met, low_head, gridding)
    head = passes[0].head if count == 1 and aside.random() < FROM_THE_HEAD else None
    echoes = echoes if aside.random() < WITH_INTENSITY else echoes[:, :3]
    return label(scene, echoes, met, np.zeros(3) if head is None else head)


def varied_stock(model: str) -> Stock:
    return Stock(tires.MODELS[model], debris.any_scrap, heaped=0.2)


def merged(rng: Rng, passes: list[Heard], misfit: float) -> tuple[Array, Array]:
    """Passes that disagree in height by about `misfit`, and less in position and tilt."""
    levels = rng.permutation(np.linspace(-0.5, 0.5, len(passes))) * misfit * rng.uniform(0.7, 1.6)
    moved = [each.echoes.copy() for each in passes]
    for xyz, level in zip(moved, levels, strict=True):
        shift, tilt = rng.normal(0, min(misfit / 3, 0.035), 2), rng.normal(0, misfit / 30, 2)
        xyz[:, 2] += xyz[:, :2] @ tilt + level
        xyz[:, :2] += shift
    return np.concatenate(moved), np.concatenate([each.met for each in passes])


def _scene(rng: Rng, setting: Setting) -> Scene:
    is_small = setting.geometry == "scattered" and rng.random() < 0.25
    side = rng.uniform(4.5, 6) if is_small else rng.uniform(11, 17)
    crowding = rng.choice([0.04, 0.15, 0.25, 0.3]) * (0.6 if setting.geometry == "distant" else 1)
    objects, stock = int(side**2 * crowding) + 2 * is_small, varied_stock(setting.tires)
    scene = make_scene(rng, setting.bed, objects, side, stock, scars=True)
    return with_ropes(rng, scene) if rng.random() < 0.15 else scene


def _acoustics(rng: Rng, noise: str, low_head: bool) -> Acoustics:
    arcs: Any = None if noise == "jitter" else noise
    return Acoustics(
        arcs=arcs,
        noise=log_uniform(rng, 0.003, 0.045 if noise == "jitter" else 0.022),
        noise_per_m=rng.uniform(0, 0.002),
        wobble=log_uniform(rng, 0.001, 0.02) * (not low_head or rng.random() < 0.2),
        dropouts=log_uniform(rng, 0.01, 0.4),
        water_column=log_uniform(rng, 0.0002, 0.03),
        multipath=log_uniform(rng, 0.0002, 0.025),
        second_echoes=rng.choice([0, 0, 0, 0.1, 0.4, 1.2]),
    )


def _water_surface(rng: Rng, scene: Scene) -> Heard:
    """Echoes from the underside of the surface, which upward beams hear in a shallow harbour."""
    level = scene.terrain.z.max() + rng.uniform(1.5, 5)
    count, spread = int(log_uniform(rng, 1e3, 6e4)), rng.uniform(2, 6)
    xyz = rng.normal((0, 0, level), (spread, spread, 0.05), (count, 3))
    return Heard(*false_echoes(xyz[np.abs(xyz[:, :2]).max(axis=1) < scene.side / 2]))


def _in_weed(rng: Rng, scene: Scene, xyz: Array, met: Array) -> Array:
    """Raise a share of the bed's echoes up the fronds of tufts and meadows. Gives the new `met`."""
    grid = Grid.covering(xyz, 0.08)
    canopy, tall = np.zeros(grid.shape), log_uniform(rng, 0.15, 1.2)
    for _ in range(rng.integers(2, 14)):
        radius, (x, y) = log_uniform(rng, 0.15, 2), rng.uniform(-0.5, 0.5, 2) * scene.side
        inside = 1 - np.hypot(grid.x - x, (grid.y[:, None] - y) * rng.uniform(0.6, 1.5)) / radius
        canopy = np.maximum(canopy, np.sqrt(inside.clip(0)) * tall * rng.uniform(0.6, 1.3))
    fronds = (canopy * rng.uniform(0.4, 1.2, grid.shape)).ravel()[grid.index(xyz)]
    caught = (met == BED) & (fronds > 0) & (rng.random(len(xyz)) < rng.uniform(0.15, 0.75))
    xyz[caught, 2] += fronds[caught] * rng.random(np.count_nonzero(caught)) ** 0.7
    return np.where(caught, FALSE_ECHO, met)


def _exported(
    rng: Rng, xyz: Array, met: Array, low_head: bool, gridding: float
) -> tuple[Array, Array]:
    """Sometimes clean, grid, decimate or round the soundings."""
    if not low_head and rng.random() < 0.25:  # holes where an editor took out doubtful soundings
        holes = np.column_stack([rng.choice(xyz[:, :2], 12), rng.uniform(0.1, 0.5, 12)])
        kept = np.all([np.hypot(xyz[:, 0] - x, xyz[:, 1] - y) > r for x, y, r in holes], axis=0)
        xyz, met = xyz[kept | (met >= 0)], met[kept | (met >= 0)]
    treatment, cell = rng.random(), log_uniform(rng, 0.025, 0.12)
    if treatment < gridding:
        cell *= 1 + 0.7 * (treatment > 0.2)
        return _gridded(xyz, met, cell, shoalest=rng.random() < 0.4)
    if treatment > 0.93:
        grid = Grid.covering(xyz, cell)
        voxel = grid.index(xyz) + grid.size * np.floor(xyz[:, 2] / cell).astype(int)
        _, rows = np.unique(voxel, return_index=True)
        return xyz[rows], met[rows]
    return (xyz.round(2) if treatment > 0.8 else xyz), met


def _gridded(xyz: Array, met: Array, cell: float, shoalest: bool) -> tuple[Array, Array]:
    """The highest or the median sounding of each cell, at its centre, after cleaning."""
    xyz, met = xyz[met != FALSE_ECHO], met[met != FALSE_ECHO]
    grid = Grid.covering(xyz, cell)
    index = grid.index(xyz)
    order = np.lexsort((xyz[:, 2], index))
    cells, first, count = np.unique(index[order], return_index=True, return_counts=True)
    rows = order[first + (count - 1 if shoalest else count // 2)]
    return np.column_stack([grid.centres()[cells], xyz[rows, 2]]), met[rows]
