"""The tire paper's kind of scene: fender tires on a level harbour floor, seen from a tripod."""

from dataclasses import replace

import numpy as np

from leadline.core.arrays import Rng
from leadline.core.labelled import LabelledScan
from leadline.core.targets import PointClass
from leadline.simulation import sensors, tires
from leadline.simulation.beds import Terrain, make_terrain
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import Item, Scene, Stock, make_structures, strew
from leadline.simulation.solids import Placed, Ring, Solid, rotation
from leadline.simulation.sounding import head_above, scan

SIDE = 18.0  # metres, so that the paper's region of interest has something to cut off
OBJECTS = 24


def simulate_harbour(seed: int) -> LabelledScan:
    """One BV5000 station with its arcs, among large tires and the usual mix of other debris."""
    rng = np.random.default_rng([seed, 5])
    floor = _floor(rng)
    structures = [Item(solid, PointClass.STRUCTURE) for solid in make_structures(rng, floor, SIDE)]
    stock = Stock(_fender, pose=_fallen, deepest=0.12)
    scene = strew(rng, Scene(floor, tuple(structures), SIDE), OBJECTS, stock)
    head = head_above(scene, (0, 0), rng.uniform(1.5, 2.5))
    return scan(rng, scene, sensors.tripod(head), Acoustics(), origin=head)


def _floor(rng: Rng) -> Terrain:
    """Uneven by a few centimetres, which is why the paper removes a band and not a level."""
    rugged = make_terrain(rng, "rugged", SIDE + 1)
    return replace(
        rugged, z=(rugged.z - rugged.z.mean()) * rng.uniform(0.01, 0.04) / rugged.z.std()
    )


def _fender(rng: Rng) -> Ring:
    """A truck's or a tractor's, which stands above the paper's 20 cm when it lies flat."""
    make = tires.MODELS[rng.choice(list(tires.MODELS))]
    while True:
        tire = make(rng)
        if 0.9 <= 2 * tire.outer <= 1.5 and tire.height >= 0.28:
            return tire


def _fallen(rng: Rng, tire: Ring) -> Solid:
    """Flat, or propped up at one side."""
    if rng.random() < 0.75:
        return tire
    return Placed(tire, turn=rotation(roll=np.radians(rng.uniform(5, 35))))
