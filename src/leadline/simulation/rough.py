"""The varied mix among things that pass for debris: rock, measured beds and a survey's errors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leadline.core.labelled import LabelledScan
from leadline.core.targets import PointClass
from leadline.simulation import debris
from leadline.simulation.backgrounds import resampled
from leadline.simulation.beds import Terrain, make_terrain, scarred
from leadline.simulation.families import ARCS, LOW_HEADS, draw_setting
from leadline.simulation.meshes import Mesh
from leadline.simulation.scene import Item, Scene, Stock, lay, make_structures, strew
from leadline.simulation.stones import outline_stones, rock_field
from leadline.simulation.varied import survey_varied, varied_stock

ROCK_FIELDS, MEASURED = 0.24, 0.24  # shares of the scenes
STRESSED = {"multibeam": 0.22, "distant": 0.11, "tripod": 0.09}  # beyond their shares in the mix
PIPELINES = 0.15  # so that a long, straight thing is not always an artefact


def rough_stock(tires: str, meshes: Sequence[Mesh] = ()) -> Stock:
    return replace(varied_stock(tires), rock=debris.any_rock).with_meshes(meshes)


def simulate_rough(
    seed: int, meshes: Sequence[Mesh] = (), beds: Sequence[Terrain] = ()
) -> LabelledScan:
    """A scene with any of these meshes, perhaps on one of these measured beds."""
    rng, setting = np.random.default_rng([seed, 5]), draw_setting(seed)
    geometry = rng.choice([*STRESSED, ""], p=[*STRESSED.values(), 1 - sum(STRESSED.values())])
    if geometry:
        noises = ARCS if geometry in LOW_HEADS else ("jitter", "footprint")
        setting = setting._replace(geometry=str(geometry), noise=str(rng.choice(noises)))
    side, ground = rng.uniform(11, 15), rng.random()
    if beds and ground < MEASURED:
        terrain = outline_stones(resampled(rng, beds[int(rng.integers(len(beds)))], side + 1))
    elif ground > 1 - ROCK_FIELDS:
        terrain = rock_field(rng, make_terrain(rng, setting.bed, side + 1))
    else:
        terrain = scarred(rng, make_terrain(rng, setting.bed, side + 1))
    items = [Item(solid, PointClass.STRUCTURE) for solid in make_structures(rng, terrain, side)]
    scene = Scene(terrain, tuple(items), side)
    stock = rough_stock(setting.tires, meshes)
    scene = strew(rng, scene, int(side**2 * rng.choice([0.06, 0.15, 0.3])), stock)
    if rng.random() < PIPELINES:
        pipe = debris.pipe(rng, length=rng.uniform(7, 13))
        laid = lay(rng, terrain, pipe, rng.uniform(-3, 3, 2), rng.uniform(0, 0.3))
        scene = replace(scene, items=(*scene.items, Item(laid, PointClass.OBJECT, "pipe")))
    return survey_varied(rng, scene, setting, faulty=True)
