"""Measured beds: as terrain for any sonar, or with objects laid into their own soundings."""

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
from leadline.simulation.beds import Terrain, square
from leadline.simulation.debris import log_uniform
from leadline.simulation.geometries import from_above
from leadline.simulation.rays import cast_towards
from leadline.simulation.scene import Scene, Stock, strew
from leadline.simulation.solids import rotation
from leadline.simulation.sounding import label
from leadline.simulation.stones import outline_stones

CELL = 0.08
MOST_CELLS = 2000  # along a side of a measured terrain
NEIGHBOURS = 8  # whose mean is the bed at a place
SLANT = 0.4  # the usual tangent of the beams, which all come from one side, as in a swath
ROOM = 0.3  # metres of sounded bed that an object's middle needs all round it


def measured_terrain(xyz: Array) -> Terrain:
    """A survey's bed about the origin, as finely as its soundings show it, and level overall."""
    xyz = xyz - xyz.mean(axis=0)
    xyz[:, 2] -= xyz[:, :2] @ np.linalg.lstsq(xyz[:, :2], xyz[:, 2])[0]
    tree = KDTree(xyz[:, :2])
    spacing = np.median(tree.query(xyz[:: len(xyz) // 2000 + 1, :2], [NEIGHBOURS])[0]) / 1.6
    cell = max(float(spacing), float(np.ptp(xyz[:, :2], axis=0).max()) / MOST_CELLS)
    terrain, sounded = _gridded(xyz, tree, cell)
    nearest = ndimage.distance_transform_edt(~sounded, return_distances=False, return_indices=True)
    z = ndimage.median_filter(terrain.z[tuple(nearest)], 3)
    mirrored = 2 * nearest - np.indices(z.shape)  # so that what was not sounded is no blank
    return replace(terrain, z=ndimage.map_coordinates(z, mirrored, order=0, mode="mirror"))


def resampled(rng: Rng, bed: Terrain, side: float) -> Terrain:
    """A square of a measured bed, mirrored at its edges and turned. A fine one is enlarged too."""
    grid, zoom = square(side), log_uniform(rng, 0.9, np.clip(CELL / bed.grid.cell, 1.2, 4))
    cells = grid.centres() @ rotation(rng.uniform(0, 2 * np.pi))[:2, :2] / zoom / bed.grid.cell
    z = ndimage.map_coordinates(
        bed.z, (cells + rng.uniform(0, bed.grid.shape)).T, order=1, mode="mirror"
    )
    z = (z - np.median(z)) * zoom * rng.uniform(0.7, 1.15)
    return Terrain(grid, z.reshape(grid.shape).astype(np.float32))


def _gridded(xyz: Array, tree: KDTree, cell: float) -> tuple[Terrain, Array]:
    """The bed, and which of its cells were sounded."""
    grid = Grid.covering(xyz, cell)
    distance, near = tree.query(grid.centres(), NEIGHBOURS)
    sounded = distance[:, 0] < max(np.quantile(distance[:, -1], 0.1), cell)
    z = xyz[near.clip(max=len(xyz) - 1), 2].mean(axis=1)
    return Terrain(grid, z.reshape(grid.shape)), sounded.reshape(grid.shape)


def lay_into(
    rng: Rng, bed: LabelledScan, per_m2: float, stock: Stock, boulders: bool = False
) -> LabelledScan:
    """Strew objects on a bed some tens of metres across, clear of the targets that it has.

    Each real sounding's beam stops at the first object that it meets, and keeps its own error:
    its height above its neighbours.

    Args:
        boulders: whether to list the bed's own too, as its shape outlines them.
    """
    middle = np.append(np.mean(bed.cloud.xyz[:, :2], axis=0), 0)
    xyz = bed.cloud.xyz - middle
    terrain, sounded = _gridded(xyz, tree := KDTree(xyz[:, :2]), CELL)
    centres = terrain.grid.centres()
    roomy = ndimage.binary_erosion(sounded, iterations=round(ROOM / CELL)).ravel()
    for target in bed.targets:
        roomy &= Footprint.of(target).reach(centres + middle[:2], margin=2 * ROOM) > 1
    if not roomy.any():
        raise LeadlineError(f"{bed.cloud.source}: has no patch of open bed; give a denser survey.")
    terrain = outline_stones(terrain) if boulders else terrain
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
