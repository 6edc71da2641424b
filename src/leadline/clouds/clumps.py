"""What stands clear of the bed, sorted by shape alone into structures, clumps and noise."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from leadline.core.arrays import Array
from leadline.core.grid import Grid

FEWEST_POINTS = 5
LAYER = 0.2
LAYERS = 25  # anything higher is counted in the top layer
STRUCTURE_HEIGHT = 2.0
WRECK_HEIGHT = 3.6
SOLID_SHARE = 0.1  # of the bed's density nearby; water-column noise is thinner than this
_NEIGHBOURS = np.ones((3, 3, 3), dtype=bool)


@dataclass(frozen=True, eq=False)
class Voxels:
    """The voxel of each proud point, and which voxels hold enough points to be a surface."""

    index: Array
    solid: Array
    on_bed: Array  # how many other points each column holds
    cell: float


def voxelise(xyz: Array, height: Array, proud: Array) -> Voxels:
    """Sort the points in rows `proud` into voxels about two soundings wide."""
    metres = np.bincount(Grid.covering(xyz, 1.0).index(xyz))
    spacing = np.quantile(metres[metres > 0], 0.7) ** -0.5
    grid = Grid.covering(xyz, float(np.clip(1.8 * spacing, LAYER, 0.6)))
    column = grid.index(xyz)
    index = column[proud] * LAYERS + (height[proud] / LAYER).astype(np.intp).clip(0, LAYERS - 1)
    on_bed = np.bincount(column, minlength=grid.size) - np.bincount(
        index // LAYERS, None, grid.size
    )
    density = ndimage.uniform_filter(on_bed.reshape(grid.shape).astype(np.float32), 11)
    counts = np.bincount(index, minlength=grid.size * LAYERS).reshape(*grid.shape, LAYERS)
    return Voxels(
        index, counts > SOLID_SHARE * np.maximum(density, 0)[..., None], on_bed, grid.cell
    )


def find_structure(voxels: Voxels) -> Array:
    """Which proud points lie on walls and piles: things that rise unbroken for two metres.

    Something broad that ends below `WRECK_HEIGHT`, such as a container, is left as a clump.
    """
    structure = np.zeros_like(voxels.solid)
    if not voxels.solid[..., round(STRUCTURE_HEIGHT / LAYER) - 1].any():
        return structure.ravel()[voxels.index]
    pieces, _ = ndimage.label(voxels.solid, _NEIGHBOURS)
    for number, box in enumerate(ndimage.find_objects(pieces), start=1):
        bottom, top = box[2].start * LAYER, box[2].stop * LAYER
        if top < STRUCTURE_HEIGHT or top - bottom < 0.7 * STRUCTURE_HEIGHT:
            continue
        piece = pieces[box] == number
        if top > WRECK_HEIGHT or not _is_bulky(piece, voxels.cell):
            levels = ndimage.maximum_filter(piece, (3, 3, 1)).sum(axis=2, keepdims=True)
            structure[box] |= piece & (levels * LAYER >= 0.6 * STRUCTURE_HEIGHT)
    return structure.ravel()[voxels.index]


def _is_bulky(piece: Array, cell: float) -> bool:
    """Whether its upper part is too wide for a pile, and too short and thick for a wall."""
    plan = np.argwhere(piece[..., piece.shape[2] // 2 :].any(axis=2)) * cell
    if len(plan) < 3:
        return False
    width, length = np.sqrt(12 * np.linalg.eigvalsh(np.cov(plan.T)).clip(0))
    return bool(width > 1.5 and 3 < length < 14)


def find_clumps(voxels: Voxels, free: Array) -> list[Array]:
    """Connected groups that rest on the bed, as indices of proud points, among those `free`."""
    members = np.flatnonzero(free & voxels.solid.ravel()[voxels.index])
    occupied = np.zeros(voxels.solid.size, dtype=bool)
    occupied[voxels.index[members]] = True
    pieces, _ = ndimage.label(occupied.reshape(voxels.solid.shape), _NEIGHBOURS)
    piece = pieces.ravel()[voxels.index[members]]
    order = np.argsort(piece, kind="stable")
    groups = np.split(members[order], np.flatnonzero(np.diff(piece[order])) + 1)
    return [group for group in groups if len(group) >= FEWEST_POINTS and _rests(voxels, group)]


def _rests(voxels: Voxels, group: Array) -> bool:
    """Whether a group reaches the bed, or is a roof that hides it as no school of fish does."""
    column, layer = np.divmod(voxels.index[group], LAYERS)
    if layer.min() < 2:
        return True
    columns = np.unique(column)
    if len(columns) * voxels.cell**2 < 1.5 or layer.max() * LAYER > WRECK_HEIGHT:
        return False
    usual = np.median(voxels.on_bed[voxels.on_bed > 0]) * len(columns)
    return bool(len(group) > 0.6 * usual and voxels.on_bed[columns].sum() < 0.25 * usual)
