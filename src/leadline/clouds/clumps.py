"""What stands clear of the bed, sorted by shape alone into structures, clumps and noise."""

import numpy as np

from leadline.clouds.voxels import LAYER, Voxels
from leadline.core.arrays import Array, groups
from leadline.core.grid import Grid

FEWEST_POINTS = 5
STRUCTURE_HEIGHT = 2.0
WRECK_HEIGHT = 3.6
CROP_SIDE = 16.0  # a cloud narrower than this may have been cut out round a pile
CUT_HEIGHT = 0.4  # the least that such a pile shows above the bed's noise


def find_structure(voxels: Voxels, z: Array) -> Array:
    """Which proud points, at elevations `z`, lie on walls and piles.

    These rise unbroken for two metres, or to where the cloud was cut off. Something broad that ends
    below `WRECK_HEIGHT`, such as a container, is left as a clump.
    """
    least = np.full(len(voxels.keys), np.inf)  # metres of structure in or beside a voxel's column
    piece, layer = voxels.pieces(voxels.solid), voxels.layer
    cut_off = _cut_off(voxels, piece[voxels.index], z)
    high = piece[(layer > 8) & (np.bincount(piece + 1)[piece + 1] > 6)]
    for rows in groups(np.where(np.isin(piece, [*np.unique(high), *cut_off]), piece, -1)):
        bottom, top = layer[rows].min() * LAYER, (layer[rows].max() + 1) * LAYER
        is_cut, upper = piece[rows[0]] in cut_off, layer[rows] * LAYER >= (top + bottom) / 2
        tall = min(top - bottom, STRUCTURE_HEIGHT) if is_cut else STRUCTURE_HEIGHT
        if top - bottom < 0.69 * tall:
            continue
        if is_cut or top > WRECK_HEIGHT or not _is_bulky(voxels, rows[upper]):
            least[rows] = 0.599 * tall
    structure = np.bitwise_count(voxels.levels(least < np.inf)) * LAYER > least
    touching = voxels.levels(structure) & (7 << layer >> 1) > 0
    return (structure | (touching & ~voxels.solid))[voxels.index]


def _cut_off(voxels: Voxels, piece: Array, z: Array) -> list[int]:
    """In a small crop, the wide pieces that go straight up to its top and have no lid there."""
    side = max(voxels.grid.shape) * voxels.grid.cell
    if not len(z) or side > min(CROP_SIDE, 3 + 4 * LAYER * voxels.layer.max()):
        return []
    found, depth = [], np.quantile(z, 0.98) - z
    for number in np.unique(piece[(depth < 0) & (piece >= 0)]):
        below, own = depth[piece == number], voxels.index[piece == number]
        span, plan = np.quantile(below, 0.95), np.divmod(voxels.column[own], voxels.grid.columns)
        rises = span > CUT_HEIGHT and np.ptp(voxels.layer[own]) * LAYER > 0.6 * span
        wide = (np.ptp(plan, axis=1).max() + 1) * voxels.grid.cell > side / 7
        if rises and wide and len(below) > 40 and np.mean(below < 0.2 * span) < 0.33:
            found.append(int(number))
    return found


def _is_bulky(voxels: Voxels, rows: Array) -> bool:
    """Whether some voxels are too wide in plan for a pile, and too short and thick for a wall."""
    plan = np.array(np.divmod(np.unique(voxels.column[rows]), voxels.grid.columns))
    if plan.shape[1] < 3:
        return False
    width, length = np.sqrt(12 * np.linalg.eigvalsh(np.cov(plan * voxels.grid.cell)).clip(0))
    return bool(width > 1.5 and 3 < length < 14)


def under(cover: Array, xy: Array, cell: float) -> Array:
    """Which positions lie within about `cell` metres of one of those in `cover`."""
    if not len(cover):
        return np.zeros(len(xy), dtype=bool)
    grid = Grid.anchored(cover, cell, margin=3 * cell)
    covered, cells = np.zeros(grid.size, dtype=bool), grid.index(cover)
    for step in (0, 1, -1, grid.columns, -grid.columns):
        covered[cells + step] = True
    return covered[grid.index(xy)]


def find_clumps(voxels: Voxels, free: Array) -> list[Array]:
    """Connected groups that rest on the bed, as indices of proud points, among those `free`."""
    occupied = np.bincount(voxels.index[free], minlength=len(voxels.keys)) > 0
    piece = np.where(free, voxels.pieces(occupied & voxels.solid)[voxels.index], -1)
    piece[np.bincount(piece + 1)[piece + 1] < FEWEST_POINTS] = -1
    return [group for group in groups(piece) if _rests(voxels, group)]


def _rests(voxels: Voxels, group: Array) -> bool:
    """Whether a group reaches the bed, or is a roof that hides it as no school of fish does."""
    keys = voxels.index[group]
    layer = voxels.layer[keys]
    if layer.min() < 2:
        return True
    columns = np.unique(voxels.column[keys])
    if len(columns) * voxels.grid.cell**2 < 1.5 or layer.max() * LAYER > WRECK_HEIGHT:
        return False
    usual = voxels.density[columns].max() * len(columns)
    return bool(len(group) > 0.6 * usual and voxels.on_bed[columns].sum() < 0.4 * usual)
