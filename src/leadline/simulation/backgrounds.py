"""Simulated objects laid into a measured bed, which keeps its own sampling and noise."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from leadline.core.arrays import Array, Rng
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.core.targets import Targets
from leadline.simulation.beds import Terrain
from leadline.simulation.geometries import from_above
from leadline.simulation.rays import cast_towards
from leadline.simulation.scene import Scene, Stock, strew
from leadline.simulation.sounding import label

CELL = 0.08
NEIGHBOURS = 8  # whose mean is the bed at a place
SLANT = 0.4  # the usual tangent of the beams, which all come from one side, as in a swath
ROOM = 0.3  # metres of sounded bed that an object's middle needs all round it


def lay_into(rng: Rng, bed: LabelledScan, per_m2: float, stock: Stock) -> LabelledScan:
    """Strew objects on a bed some tens of metres across, clear of the targets that it has.

    Each real sounding's beam stops at the first object that it meets, and keeps its own error:
    its height above its neighbours.
    """
    middle = np.append(np.mean(bed.cloud.xyz[:, :2], axis=0), 0)
    xyz = bed.cloud.xyz - middle
    tree, grid = KDTree(xyz[:, :2]), Grid.covering(xyz, CELL)
    centres = grid.centres()
    distance, near = tree.query(centres, NEIGHBOURS)
    sounded = (distance[:, 0] < max(np.quantile(distance[:, -1], 0.1), CELL)).reshape(grid.shape)
    roomy = ndimage.binary_erosion(sounded, iterations=round(ROOM / CELL)).ravel()
    for target in bed.targets:
        roomy &= Footprint.of(target).reach(centres + middle[:2], margin=2 * ROOM) > 1
    if not roomy.any():
        raise LeadlineError(f"{bed.cloud.source}: has no patch of open bed; give a denser survey.")
    terrain = Terrain(grid, xyz[near.clip(max=len(xyz) - 1), 2].mean(axis=1).reshape(grid.shape))
    scene = Scene(terrain, (), side=2 * float(np.abs(xyz[:, :2]).max()) + 4)
    count = max(round(per_m2 * roomy.sum() * CELL**2), 1)
    scene = strew(rng, scene, count, stock, places=centres[roomy])

    beams = np.broadcast_to(from_above(rng, 1, SLANT), xyz.shape)
    stopped, met = cast_towards(scene, xyz, beams)
    hit = np.flatnonzero(met >= 0)
    around = tree.query(xyz[hit, :2], NEIGHBOURS + 1)[1][:, 1:]
    stopped[hit, 2] += xyz[hit, 2] - xyz[around, 2].mean(axis=1)
    return _with_own_targets(label(scene, stopped, met, -middle), bed, met < 0)


def _with_own_targets(laid: LabelledScan, bed: LabelledScan, untouched: Array) -> LabelledScan:
    fields, first = dict(laid.cloud.fields), len(laid.targets)
    if "target" in bed.cloud.fields:
        own = bed.cloud.fields["target"]
        fields["target"] = np.where(untouched & (own > 0), own + first, fields["target"])
    rows = (replace(row, id=str(number)) for number, row in enumerate(bed.targets, first + 1))
    cloud = replace(laid.cloud, fields=fields, source=bed.cloud.source)
    return LabelledScan(cloud, Targets((*laid.targets, *rows)))
