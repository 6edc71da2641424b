"""Passes of each kind of sonar over a scene, with heights and spacings from wide ranges."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.simulation import sensors
from leadline.simulation.debris import log_uniform
from leadline.simulation.echoes import FALSE_ECHO, Acoustics
from leadline.simulation.rays import Fans, cast_towards
from leadline.simulation.scene import Scene
from leadline.simulation.sounding import head_above, hear


class Heard(NamedTuple):
    """Rows of x, y, z and perhaps intensity; what made each; and where the sonar stood still."""

    echoes: Array
    met: Array
    head: Array | None = None


def tripod(rng: Rng, scene: Scene, acoustics: Acoustics, number: int) -> Heard:
    """A station in the middle or, for a later pass, anywhere."""
    beam_deg = rng.choice([0.17, 0.17, 0.25, 0.35])
    pan_deg = log_uniform(rng, 0.15, 0.75) * (1.6 if number else 1)
    height = rng.uniform(1.2, 2.7) if rng.random() < 0.72 else log_uniform(rng, 0.5, 10)
    spots = rng.uniform(-scene.side / 3, scene.side / 3, (6, 2)) * bool(number)
    head = _most_open(scene, np.array([head_above(scene, xy, height) for xy in spots]))
    tilts = (-45.0, -15.0) if height < 4 else (-68.0, -30.0)
    fans = sensors.tripod(head, pan_deg, beam_deg, tilts)
    fans += sensors.tripod(head, pan_deg * 2, beam_deg * 2, (20.0,))
    return Heard(*hear(rng, scene, fans, _with_arcs(rng, acoustics, beam_deg)), head)


def distant(rng: Rng, scene: Scene, acoustics: Acoustics, number: int) -> Heard:
    """A station 8 to 25 m from the scene's middle, where arcs are as tall as the objects."""
    bearings = rng.uniform(0, 2 * np.pi) + np.arange(4) * np.pi / 2
    spots = log_uniform(rng, 8, 25) * np.stack([np.cos(bearings), np.sin(bearings)], axis=1)
    height = max(scene.terrain.height(np.zeros((1, 2)))[0], 0) + rng.uniform(1.4, 3.5)
    heads = np.column_stack([spots, np.maximum(height, scene.terrain.height(spots) + 1.2)])
    head = _most_open(scene, heads, towards_middle=0.6)
    turns = sensors.tripod(head, log_uniform(rng, 0.13, 0.4), tilts_deg=(-15.0, 15.0))
    facing = [fans.bearings @ -head[:2] > 0.5 * np.hypot(*head[:2]) for fans in turns]
    sectors = [
        replace(fans, origins=fans.origins[rows], azimuths=fans.azimuths[rows])
        for fans, rows in zip(turns, facing, strict=True)
    ]
    acoustics = _with_arcs(rng, acoustics, sensors.BV5000_BEAM_STEP_DEG)
    return Heard(*hear(rng, scene, sectors, acoustics), head)


def multibeam(rng: Rng, scene: Scene, acoustics: Acoustics, number: int) -> Heard:
    spacing = log_uniform(rng, 0.025, 0.1) if rng.random() < 0.78 else rng.uniform(0.1, 0.22)
    middle = np.array([*rng.normal(0, 2, 2), log_uniform(rng, 5.5, 25)])
    skew, course = log_uniform(rng, 0.55, 1.9), rng.uniform(0, np.pi)
    line = sensors.multibeam(middle, course, scene.side * 1.5, spacing * skew, spacing / skew)
    beams = rng.uniform(0.1, 0.3) / spacing
    return _weaving(rng, hear(rng, scene, line, replace(acoustics, arc_beams=beams)))


def side(rng: Rng, scene: Scene, acoustics: Acoustics, number: int) -> Heard:
    """A boat that passes the scene with its head tilted towards it."""
    courses, height = rng.uniform(0, 2 * np.pi) + np.arange(4) * np.pi / 2, rng.uniform(3, 10)
    off = scene.side / 2 * rng.uniform(0.5, 1.2)
    middles = np.column_stack([off * np.sin(courses), -off * np.cos(courses), np.full(4, height)])
    middle = _most_open(scene, middles + np.array([0, 0, max(scene.terrain.z.max() - 2, 0)]))
    course, beam_deg = np.arctan2(middle[0], -middle[1]), log_uniform(rng, 0.12, 0.45)
    line = sensors.side_looking(
        middle, course, scene.side * 1.4, log_uniform(rng, 0.025, 0.11), beam_deg
    )
    return _weaving(rng, hear(rng, scene, line, _with_arcs(rng, acoustics, beam_deg * 1.6)))


def camera(rng: Rng, scene: Scene, acoustics: Acoustics, number: int) -> Heard:
    """A vehicle that wanders a few metres above the bed, taking frames."""
    frames: list[Fans] = []
    for _ in range(10):
        spots = rng.uniform(-scene.side / 2, scene.side / 2, (4, 2))
        heads = np.array([head_above(scene, xy, rng.uniform(1.5, 3.5)) for xy in spots])
        head = _most_open(scene, heads)
        bearing = np.arctan2(-head[1], -head[0]) + rng.normal(0, 0.6)
        frames += sensors.camera(head, bearing, (0.35, 0.6))
    return Heard(*hear(rng, scene, frames, _with_arcs(rng, acoustics, 0.6)))


def scattered(rng: Rng, scene: Scene, acoustics: Acoustics, number: int) -> Heard:
    """Soundings at random, from above or from all round, as many cleaned lines give together.

    A scene of a few metres has thousands in a square metre.
    """
    density = log_uniform(rng, 50, 900) if scene.side > 8 else log_uniform(rng, 1500, 50_000)
    return at_density(rng, scene, acoustics, density)


def at_density(rng: Rng, scene: Scene, acoustics: Acoustics, density: float) -> Heard:
    """So many soundings in each square metre, at random."""
    xy = rng.uniform(-scene.side / 2, scene.side / 2, (int(density * scene.side**2), 2))
    on_bed = np.column_stack([xy, scene.terrain.height(xy)])
    xyz, met = cast_towards(scene, on_bed, from_above(rng, len(xy), rng.choice([0, 0.3, 0.9])))
    sideways = rng.choice([0, 0.5, 1])
    xyz += rng.normal(0, acoustics.noise, xyz.shape) * (sideways, sideways, 1)
    spikes = rng.random(len(xyz)) < acoustics.water_column
    xyz[spikes, 2] += rng.uniform(-1, 3, np.count_nonzero(spikes))
    inside = (np.abs(xyz[:, :2]).max(axis=1) < scene.side / 2) & (xyz[:, 2] < on_bed[:, 2] + 5)
    return Heard(xyz[inside], np.where(spikes, FALSE_ECHO, met)[inside])


def from_above(rng: Rng, count: int, slant: float) -> Array:
    """Downward unit vectors, whose tangents scatter by `slant` about the vertical."""
    rays = np.column_stack([rng.normal(0, slant, (count, 2)).clip(-2, 2), np.full(count, -1)])
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)


def _with_arcs(rng: Rng, acoustics: Acoustics, beam_deg: float) -> Acoustics:
    """Arcs mostly as long as a BV5000's, but of any length up to twice that."""
    degrees = rng.triangular(0.6, 1.55, 2.3) if rng.random() < 0.75 else rng.uniform(0.3, 3.2)
    return replace(acoustics, arc_beams=max(degrees / beam_deg, 1.5))


def _most_open(scene: Scene, heads: Array, towards_middle: float = 1.0) -> Array:
    places = heads * (towards_middle, towards_middle, 1)
    room = [item.solid.distance(places).clip(max=0.3) for item in scene.items]
    return heads[np.sum([np.zeros(len(heads)), *room], axis=0).argmax()]


def _weaving(rng: Rng, heard: tuple[Array, Array]) -> Heard:
    """Half the time, errors in position from the boat's motion."""
    xyz, met = heard
    xyz[:, :2] += rng.normal(0, max(rng.uniform(-0.025, 0.025), 0), (len(xyz), 2))
    return Heard(xyz, met)


GEOMETRIES: dict[str, Callable[[Rng, Scene, Acoustics, int], Heard]] = {
    each.__name__: each for each in (tripod, distant, multibeam, side, scattered, camera)
}
