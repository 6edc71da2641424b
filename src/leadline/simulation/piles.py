"""Small crops round bridge piles, from merged passes that leave the bed thick or double."""

from dataclasses import replace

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
        passes.append((xyz + np.column_stack([sideways, upward]), met))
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
