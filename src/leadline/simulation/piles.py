"""Small crops round bridge piles, from merged passes that leave the bed thick or double."""

from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.labelled import LabelledScan
from leadline.core.targets import PointClass
from leadline.simulation import sensors
from leadline.simulation.beds import Terrain, make_terrain
from leadline.simulation.debris import log_uniform
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import Item, Scene
from leadline.simulation.solids import Box, Placed, Ring, rotation
from leadline.simulation.sounding import hear, label

LEAN_DEG = 18.0


def simulate_pile(seed: int) -> LabelledScan:
    """One pile or two, leaning, seen from one side, and cut off a little way up.

    The bed is a band about a third of the pile's diameter thick; half the time it has two layers.
    """
    rng = np.random.default_rng([seed, 3])
    diameter = log_uniform(rng, 0.5, 2.2)
    scene = _scene(rng, diameter)
    band, bearing = diameter * rng.uniform(0.18, 0.48), rng.uniform(0, 2 * np.pi)
    is_double = rng.random() < 0.5
    levels = np.array([-0.38, 0.38]) if is_double else rng.uniform(-0.2, 0.2, 3)
    blur = band * (rng.uniform(0.03, 0.1) if is_double else rng.uniform(0.12, 0.22))
    passes = []
    for level in levels:
        xyz, met = _pass(rng, scene, bearing + rng.normal(0, 0.45))
        sideways = rng.normal(0, 0.02 * diameter, 2) + rng.normal(0, blur / 3, (len(xyz), 2))
        upward = level * band + rng.normal(0, blur, len(xyz))
        passes.append((xyz[:, :3] + np.column_stack([sideways, upward]), met))
    xyz, met = map(np.concatenate, zip(*passes, strict=True))
    top = np.median(scene.terrain.z) + band + max(diameter * log_uniform(rng, 0.8, 5), 0.9)
    kept = xyz[:, 2] < top
    return label(scene, xyz[kept], met[kept], np.zeros(3))


def _scene(rng: Rng, diameter: float) -> Scene:
    is_pair = rng.random() < 0.25
    side = max(diameter * (rng.uniform(2.2, 4.5) + 2 * is_pair), 2)
    terrain = make_terrain(rng, rng.choice(["flat", "rippled", "dunes", "rugged"]), side + 1)
    grid, z, items = terrain.grid, terrain.z, []
    along = rotation(rng.uniform(0, 2 * np.pi))[:, 0] * diameter * rng.uniform(0.9, 1.3)
    for at in (along, -along) if is_pair else (rng.normal(0, 0.06 * side, 3) * (1, 1, 0),):
        out = np.hypot(grid.x - at[0], grid.y[:, None] - at[1]) / diameter
        z = z - diameter * max(rng.uniform(-0.3, 0.6), 0) * np.exp(-((out / 1.3) ** 2))
        pile = Ring(diameter / 2, 0, 30) if rng.random() < 0.85 else Box((diameter, diameter, 30))
        lean = rotation(rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(0, LEAN_DEG)))
        items.append(Item(Placed(pile, at, lean), PointClass.STRUCTURE))
    return Scene(Terrain(grid, z), tuple(items), side)


def _pass(rng: Rng, scene: Scene, course: float) -> tuple[Array, Array]:
    """A boat's or a tripod's view from one side."""
    off, height = scene.side / 2 + rng.uniform(1.5, 5), rng.uniform(2, 7)
    head = np.array([off * np.sin(course), -off * np.cos(course), height])
    step = scene.side * log_uniform(rng, 0.004, 0.014)
    beam_deg = np.degrees(step / off) * rng.uniform(0.6, 1.2)
    (fans,) = sensors.side_looking(head, course, scene.side * 1.5, step, beam_deg)
    fans = replace(fans, angles=np.radians(np.arange(5, 125, beam_deg)))
    if rng.random() < 0.4:
        turn = np.arctan((np.arange(len(fans.origins)) / len(fans.origins) - 0.5) * 2)
        origins = np.broadcast_to(head, fans.origins.shape)
        fans = replace(fans, origins=origins, azimuths=fans.azimuths + turn)
    arcs = rng.choice(np.array([None, "speckle", "runs"]))
    return hear(rng, scene, [fans], Acoustics(arcs, max(1.2 / beam_deg, 2), multipath=0.001))


@dataclass(frozen=True, eq=False)
class PierSurvey:
    """Soundings round a pile that meets the bed at the origin, and the `lowest` bed at its face."""

    xyz: Array
    diameter: float
    lowest: float


def survey_pier(
    seed: int, *, rough: bool = True, stand_off: float = 0.0, blind_deg: float = 0.0
) -> PierSurvey:
    """A pile in a hole that is deepest on one side, where it may hide a narrow trench.

    Args:
        rough: as 3D sonars show real piers: a crop with a thick or double bed, and a face that is
            a thick band, leans, flares into a cap and is seen from one side. Or else clean.
        stand_off: how far short of the face the bed's soundings stop, in diameters.
        blind_deg: the width of a sector without soundings, in any direction.
    """
    rng = np.random.default_rng([seed, 4])
    diameter = log_uniform(rng, 0.5, 2.2)
    side = rng.uniform(3, 5) if rough else 12 + 2 * stand_off
    terrain = make_terrain(rng, rng.choice(["flat", "rippled", "dunes"]), side * diameter + 1)
    deepest, sonar, blind = np.exp(2j * np.pi * rng.random(3))
    hole, trench = rng.uniform(0, 0.9), rng.uniform(0, 0.8) * (stand_off + blind_deg > 0)

    def bed(places: Array) -> Array:
        out, facing = np.abs(places) - 0.5, np.cos(np.angle(places / deepest))
        lowering = (hole * (0.85 + 0.15 * facing) - 0.6 * out.clip(min=0)).clip(min=0)
        lowering += trench * (1 - np.abs(places - blind / 2) / 0.4).clip(0, 0.7)
        return terrain.height(diameter * np.c_[places.real, places.imag]) / diameter - lowering

    places = rng.uniform(-side / 2, side / 2, (round(log_uniform(rng, 4e3, 16e3)), 2)) @ [1, 1j]
    hidden = (np.abs(places) < 0.5 + stand_off) | (
        np.abs(np.angle(places / blind, deg=True)) < blind_deg / 2
    )
    hidden |= rough & ((places / sonar).real < 0) & (np.abs((places / sonar).imag) < 0.4)
    places = places[~hidden]
    floor = np.c_[places.real, places.imag, bed(places) + _band(rng, len(places), rough)]

    top, count = rng.uniform(1.5, 4), round(len(places) * rng.uniform(0.3, 1))
    turn = sonar * np.exp(
        1j * np.pi * rng.uniform(-1, 1, count) * (rng.uniform(0.4, 0.6) if rough else 1)
    )
    foot = bed(turn / 2)
    z = rng.uniform(foot + (0.6 * stand_off if stand_off else -0.15 * rough), top + stand_off)
    flare = rough * rng.uniform(0, 1) * (z - 0.75 * top).clip(min=0)
    blur = rng.uniform(0.1, 0.25) / 4 if rough else 0.01
    lean = rough * np.tan(np.radians(rng.uniform(0, LEAN_DEG))) * np.exp(2j * np.pi * rng.random())
    shaft = turn * (rng.normal(0.5, blur, count) + flare) + lean * (z - foot.mean())
    lowest = bed(np.exp(2j * np.pi * np.arange(180) / 180) / 2).min()
    xyz = np.r_[floor, np.c_[shaft.real, shaft.imag, z]]
    return PierSurvey(diameter * xyz, diameter, float(diameter * lowest))


def _band(rng: Rng, count: int, rough: bool) -> Array:
    """Errors in the bed's height, in diameters."""
    if not rough:
        return rng.normal(0, 0.015, count)
    band = rng.uniform(0.18, 0.48)
    if rng.random() < 0.5:
        return band * rng.normal(0, 0.25, count)
    return band * (rng.choice([-0.38, 0.38], count) + rng.normal(0, 0.07, count))
