"""Surveys with everything drawn from wide ranges, so that a network cannot lean on any one."""

from functools import partial
from typing import Any

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.simulation import debris, tires
from leadline.simulation.debris import log_uniform
from leadline.simulation.echoes import FALSE_ECHO, Acoustics
from leadline.simulation.families import LOW_HEADS, Setting, draw_setting
from leadline.simulation.geometries import GEOMETRIES, Heard
from leadline.simulation.rays import BED
from leadline.simulation.scene import Scene, Stock, make_scene, with_ropes
from leadline.simulation.sounding import label

FEWEST_ECHOES = 500


def simulate_varied(seed: int, setting: Setting | None = None) -> LabelledScan:
    """One to three passes over a scene, merged and exported as survey software might."""
    rng, setting = np.random.default_rng([seed, 1]), setting or draw_setting(seed)
    low_head = setting.geometry in LOW_HEADS
    scene, acoustics = _scene(rng, setting), _acoustics(rng, setting.noise, low_head)
    count = rng.choice([1, 2, 3], p=[0.8, 0.14, 0.06] if low_head else [0.7, 0.22, 0.08])
    survey = partial(GEOMETRIES[setting.geometry], rng, scene, acoustics)
    passes = [survey(number) for number in range(count)]
    while sum(np.count_nonzero(met == BED) for _, met in passes) < FEWEST_ECHOES:
        passes[0] = survey(1)  # the head was inside a wall, or behind one
    heard = merged(rng, passes, misfit=log_uniform(rng, 0.005, 0.22) * (count > 1))
    if low_head and rng.random() < 0.15:
        heard = merged(rng, [heard, _water_surface(rng, scene)], misfit=0)
    if rng.random() < 0.15:
        heard = _in_weed(rng, scene, heard)
    return label(scene, *_exported(rng, heard, low_head), np.zeros(3))


def varied_stock(model: str) -> Stock:
    return Stock(tires.MODELS[model], debris.any_scrap, heaped=0.2)


def merged(rng: Rng, passes: list[Heard], misfit: float) -> Heard:
    """Passes that disagree in height by about `misfit`, and less in position and tilt."""
    levels = rng.permutation(np.linspace(-0.5, 0.5, len(passes))) * misfit * rng.uniform(0.7, 1.6)
    moved = []
    for (xyz, _), level in zip(passes, levels, strict=True):
        shift, tilt = rng.normal(0, min(misfit / 3, 0.035), 2), rng.normal(0, misfit / 30, 2)
        moved.append(
            xyz + np.column_stack([np.tile(shift, (len(xyz), 1)), xyz[:, :2] @ tilt + level])
        )
    return np.concatenate(moved), np.concatenate([met for _, met in passes])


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
    xyz = xyz[np.abs(xyz[:, :2]).max(axis=1) < scene.side / 2]
    return xyz, np.full(len(xyz), FALSE_ECHO)


def _in_weed(rng: Rng, scene: Scene, heard: Heard) -> Heard:
    """In tufts and meadows, a share of the bed's echoes come from somewhere up the fronds."""
    xyz, met = heard
    grid = Grid.covering(xyz, 0.08)
    canopy, tall = np.zeros(grid.shape), log_uniform(rng, 0.15, 1.2)
    for _ in range(rng.integers(2, 14)):
        radius, (x, y) = log_uniform(rng, 0.15, 2), rng.uniform(-0.5, 0.5, 2) * scene.side
        inside = 1 - np.hypot(grid.x - x, (grid.y[:, None] - y) * rng.uniform(0.6, 1.5)) / radius
        canopy = np.maximum(canopy, np.sqrt(inside.clip(0)) * tall * rng.uniform(0.6, 1.3))
    fronds = (canopy * rng.uniform(0.4, 1.2, grid.shape)).ravel()[grid.index(xyz)]
    caught = (met == BED) & (fronds > 0) & (rng.random(len(xyz)) < rng.uniform(0.15, 0.75))
    xyz[caught, 2] += fronds[caught] * rng.random(np.count_nonzero(caught)) ** 0.7
    return xyz, np.where(caught, FALSE_ECHO, met)


def _exported(rng: Rng, heard: Heard, low_head: bool) -> Heard:
    """Sometimes clean, grid, decimate or round the soundings."""
    xyz, met = heard
    if not low_head and rng.random() < 0.25:  # holes where an editor took out doubtful soundings
        holes = np.column_stack([rng.choice(xyz[:, :2], 12), rng.uniform(0.1, 0.5, 12)])
        kept = np.all([np.hypot(xyz[:, 0] - x, xyz[:, 1] - y) > r for x, y, r in holes], axis=0)
        xyz, met = xyz[kept | (met >= 0)], met[kept | (met >= 0)]
    treatment, cell = rng.random(), log_uniform(rng, 0.025, 0.12)
    if treatment < (0.03 if low_head else 0.14):
        return _gridded(xyz, met, cell, shoalest=rng.random() < 0.4)
    if treatment > 0.93:
        grid = Grid.covering(xyz, cell)
        voxel = grid.index(xyz) + grid.size * np.floor(xyz[:, 2] / cell).astype(int)
        _, rows = np.unique(voxel, return_index=True)
        return xyz[rows], met[rows]
    return (xyz.round(2) if treatment > 0.8 else xyz), met


def _gridded(xyz: Array, met: Array, cell: float, shoalest: bool) -> Heard:
    """The highest or the median sounding of each cell, at its centre, after cleaning."""
    xyz, met = xyz[met != FALSE_ECHO], met[met != FALSE_ECHO]
    grid = Grid.covering(xyz, cell)
    index = grid.index(xyz)
    order = np.lexsort((xyz[:, 2], index))
    cells, first, count = np.unique(index[order], return_index=True, return_counts=True)
    rows = order[first + (count - 1 if shoalest else count // 2)]
    return np.column_stack([grid.centres()[cells], xyz[rows, 2]]), met[rows]
