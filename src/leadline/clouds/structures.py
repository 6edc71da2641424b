"""Walls and piles: what rises unbroken from the bed and out of the survey."""

import numpy as np

from leadline.clouds.voxels import Voxels
from leadline.core.arrays import Array, groups
from leadline.core.grid import Grid

TALL = 2.0  # metres
CROP_SIDE = 80  # layers; a narrower cloud may have been cut out round a pile
CUT_HEIGHT = 2  # layers; the least that such a pile shows above the bed's noise
LID = 1.6  # times as many soundings in a solid's top slice as in those below
LONG_WALL = 13.0  # metres, which is longer than a container
SPUR = 1.0  # metres over a large solid, up to which even a lone sounding is part of it
_TOP_LAYER = 59  # anything higher is counted in it, so that a column's layers fit in one integer


def find_structure(voxels: Voxels, xyz: Array) -> Array:
    """Which voxels lie on walls and piles.

    These rise for two metres, or to where the cloud was cut off. A stub whose top was sounded ends
    within the survey, and a wreck with a mast is more roof than wall, so neither is one.
    """
    z, layer = xyz[voxels.rows, 2], voxels.layer.clip(0, _TOP_LAYER)
    piece = voxels.pieces(voxels.dense & (voxels.layer >= 0))
    full = np.clip(TALL / voxels.thickness, 4, 10)
    cut_off = _cut_off(voxels, piece[voxels.index], z)
    high = piece[(layer > 0.8 * full) & (np.bincount(piece + 1)[piece + 1] > 0.6 * full)]
    piece = np.where(np.isin(piece, [*np.unique(high), *cut_off]), piece, -1)
    least = np.full(len(voxels.keys), np.inf)  # layers of structure in or beside a voxel's column
    for members, points in zip(groups(piece), groups(piece[voxels.index]), strict=True):
        is_cut, span = piece[members[0]] in cut_off, np.ptp(layer[members]) + 1
        tall = min(span, full) if is_cut else full
        if span >= 0.69 * tall and (is_cut or _is_upright(voxels, members, z[points])):
            least[members] = 0.599 * tall
    structure = np.bitwise_count(_levels(voxels, layer, least < np.inf)) > least
    touching = _levels(voxels, layer, structure) & (7 << layer >> 1) > 0
    top = np.full(voxels.grid.size, -1)
    np.maximum.at(top, voxels.column[structure], layer[structure])
    crowning = (top[voxels.column] >= 0) & (layer > top[voxels.column]) & (voxels.count < 3)
    crowning &= voxels.layer <= top.max() + SPUR / voxels.thickness
    return structure | crowning | (touching & ~voxels.dense & (voxels.layer >= 0))


def _levels(voxels: Voxels, layer: Array, chosen: Array) -> Array:
    """For each voxel, a bit for each layer that has a chosen one in or beside its column."""
    layers = np.zeros(voxels.grid.size, dtype=np.int64)
    np.bitwise_or.at(layers, voxels.beside(voxels.column[chosen]), 1 << layer[chosen, None])
    return layers[voxels.column]


def _is_upright(voxels: Voxels, members: Array, z: Array) -> bool:
    """Whether a piece's higher columns hold wall rather than roof, and it is no stub with a lid."""
    columns, depth = np.unique_counts(voxels.column[members])
    high = np.isin(columns, voxels.column[members[voxels.layer[members] > 3]])
    slices = ((np.quantile(z, 0.99) - z).clip(0) / voxels.thickness).astype(int)
    top, _, *below = np.bincount(slices, minlength=5)[:5]
    has_lid = top > LID * max(below) + 2 * np.sqrt(top)
    length = np.hypot(*np.ptp(np.divmod(columns, voxels.grid.columns), axis=1)) * voxels.grid.cell
    is_stub = has_lid and length < LONG_WALL
    return bool(not is_stub and np.sum(depth[high] >= 3) > 0.35 * np.sum(high))


def _cut_off(voxels: Voxels, piece: Array, z: Array) -> list[int]:
    """In a small crop, the wide pieces that go straight up to its top and have no lid there."""
    side = max(voxels.grid.shape) * voxels.grid.cell / voxels.thickness
    if (piece < 0).all() or side > min(CROP_SIDE, 15 + 4 * voxels.layer.max()):
        return []
    found = []
    depth = (np.quantile(z[voxels.layer[voxels.index] >= 0], 0.98) - z) / voxels.thickness
    for number in np.unique(piece[(depth < 0) & (piece >= 0)]):
        below, own = depth[piece == number], voxels.index[piece == number]
        span, plan = np.quantile(below, 0.95), np.divmod(voxels.column[own], voxels.grid.columns)
        rises = span > CUT_HEIGHT and np.ptp(voxels.layer[own]) > 0.6 * span
        wide = np.ptp(plan, axis=1).max() + 1 > max(voxels.grid.shape) / 7
        if rises and wide and len(below) > 40 and np.mean(below < 0.2 * span) < 0.33:
            found.append(int(number))
    return found


def under(cover: Array, xy: Array, cell: float) -> Array:
    """Which positions lie within about `cell` metres of one of those in `cover`."""
    if not len(cover):
        return np.zeros(len(xy), dtype=bool)
    grid = Grid.anchored(cover, cell, margin=3 * cell)
    covered, cells = np.zeros(grid.size, dtype=bool), grid.index(cover)
    for step in (0, 1, -1, grid.columns, -grid.columns):
        covered[cells + step] = True
    return covered[grid.index(xy)]
