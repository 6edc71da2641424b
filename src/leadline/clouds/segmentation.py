"""Classing the soundings of one tile: fit the ground, then judge each piece that is clear of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from leadline.clouds.covers import Cover
from leadline.clouds.ground import CLEAR_SIGMAS, Ground, fit_ground
from leadline.clouds.layers import Columns
from leadline.clouds.scale import local_scale
from leadline.clouds.solids import PieceKind, Pieces, judge
from leadline.clouds.structures import SPUR, find_structure, under
from leadline.clouds.voxels import Voxels, voxelise
from leadline.core.arrays import Array, components, groups
from leadline.core.targets import PointClass

FEWEST_POINTS = 30  # in a tile, for a bed and anything on it
CROWDING = 0.2  # the share of the points that structures must hold to drag the bed up
FOOT_HEIGHT = 0.6  # of a structure, above the bed's noise: it goes on down below this much
FEET = ((0.0, 0.05), (0.8, 0.15))
"""A point above a share of the bed's ceiling, and within some metres of a structure, is on it."""
SPIKE_SIGMAS, SPIKE_SLOPE = 5, 0.35  # a lone sounding further from the bed than both is noise


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The soundings of one tile, judged by geometry alone.

    Attributes:
        classes: each one's `PointClass`.
        height: of each above the ground.
        solids: the rows of each object.
        doubtful: the rows of each group of shoal noise that could yet be solid.
        is_fitted: whether the ground was fitted to them, and not given.
    """

    classes: Array
    height: Array
    solids: list[Array]
    doubtful: list[Array]
    ground: Ground
    columns: Columns
    voxels: Voxels
    is_fitted: bool = True

    def connected(self, chosen: Array) -> list[Array]:
        """The rows of each connected piece of the chosen soundings, of those clear of the bed."""
        voxels, chosen = self.voxels, chosen[self.voxels.rows]
        piece = voxels.pieces(np.bincount(voxels.index[chosen], minlength=len(voxels.keys)) > 0)
        return [voxels.rows[own] for own in groups(np.where(chosen, piece[voxels.index], -1))]


def segment(xyz: Array, covers: Sequence[Cover] = (), ground: Ground | None = None) -> Segmentation:
    """Fit the ground, unless it is given, and judge each piece of what lies clear of it."""
    if ground:
        return replace(_segment(xyz, Columns.of(xyz), ground), is_fitted=False)
    columns = Columns.of(xyz, local_scale(xyz))
    found = _segment(xyz, columns, fit_ground(columns, covers))
    if (beside := _beside_structures(xyz, found)) is not None:
        found = _segment(xyz, columns, fit_ground(columns.only(beside), covers))
    for cover in covers:
        found.classes[cover.is_under(xyz)] = PointClass.LOW_NOISE
    return found


def _segment(xyz: Array, columns: Columns, ground: Ground) -> Segmentation:
    height = ground.height(xyz)
    cell = columns.index if ground.grid == columns.grid else ground.grid.index(xyz)
    clear = np.flatnonzero(np.abs(height) > ground.band.ravel().take(cell))
    sigma = ground.thickness.ravel()[cell[clear]]
    clear = clear[(height[clear] > 0) | (height[clear] < -CLEAR_SIGMAS * sigma)]
    voxels = voxelise(
        xyz, height, clear, np.bincount(cell, minlength=ground.grid.size), ground.grid
    )

    structure = find_structure(voxels, xyz)
    bed_above = voxels.on_bed[voxels.column]
    hidden = (voxels.layer < 0) & (bed_above > 2 * voxels.count)
    hidden &= bed_above > 0.7 * voxels.density[voxels.column]
    piece = voxels.pieces(voxels.dense & ~structure & ~hidden)
    pieces = Pieces.of(piece[voxels.index], xyz[clear, :2], height[clear])
    kind = np.append(judge(pieces, voxels, xyz, ground), PieceKind.NOISE)[piece]
    solid = _assemble(voxels, piece, pieces, kind, structure)[voxels.index]

    sigma = ground.thickness.ravel()[cell[clear]]
    is_bed = kind[voxels.index] == PieceKind.BED
    is_bed |= _is_no_spike(voxels, xyz[clear, 2], height[clear], sigma)
    classes = np.full(len(xyz), PointClass.BED, dtype=np.uint8)
    classes[clear] = np.select(
        [structure[voxels.index], solid >= 0, is_bed, height[clear] > 0],
        [PointClass.STRUCTURE, PointClass.OBJECT, PointClass.BED, PointClass.HIGH_NOISE],
        PointClass.LOW_NOISE,
    )
    _add_feet(classes, xyz, height, cell, ground)
    in_doubt = (kind[voxels.index] == PieceKind.DOUBTFUL) & (
        classes[clear] == PointClass.HIGH_NOISE
    )
    solids = [clear[own] for own in groups(solid)]
    doubtful = _standing_out(voxels, groups(np.where(in_doubt, pieces.number, -1)), classes)
    return Segmentation(classes, height, solids, doubtful, ground, columns, voxels)


def _assemble(voxels: Voxels, piece: Array, pieces: Pieces, kind: Array, wall: Array) -> Array:
    """Each voxel's solid, or -1. Pieces that touch in plan are one, like a hull and its house.

    A solid also takes the stray soundings on its sides, and any mast or rigging over it.
    """
    on_solid = kind == PieceKind.SOLID
    plan = np.bincount(voxels.column[on_solid], minlength=voxels.grid.size) > 0
    body, count = ndimage.label(plan.reshape(voxels.grid.shape), np.ones((3, 3)))
    own = body.ravel()[voxels.column[on_solid]]
    links = np.stack([own, count + 1 + piece[on_solid]])
    solid = components(count + 1 + len(pieces.count), links)
    top, width = np.zeros((2, len(solid)))
    np.maximum.at(top, solid[own], voxels.layer[on_solid])
    np.maximum.at(width, solid[own], pieces.width[piece[on_solid]])

    near = np.where(body, body, ndimage.maximum_filter(body, 3)).ravel()[voxels.column]
    beside = (near > 0) & ~wall & (voxels.layer >= 0)
    rise = voxels.layer - top[solid[near]]
    over = beside & (body.ravel()[voxels.column] > 0) & (voxels.on_bed[voxels.column] == 0)
    over &= (rise > 0) & (rise <= width[solid[near]] / voxels.thickness)
    strays = np.bincount(voxels.column[over], voxels.count[over], voxels.grid.size)
    is_near = (rise == 1) | ((rise <= SPUR / voxels.thickness) & (width[solid[near]] > 2 * SPUR))
    is_mast = strays[voxels.beside(voxels.column)].sum(axis=1) >= 3
    return np.where((beside & (rise <= 0)) | (over & (is_mast | is_near)), solid[near], -1)


def _is_no_spike(voxels: Voxels, z: Array, height: Array, sigma: Array) -> Array:
    """Whether a lone sounding is near enough to the bed or, on a sharp crest, to its neighbours."""
    spacing = voxels.grid.cell / np.sqrt(voxels.density[voxels.column].clip(1))
    step = SPIKE_SLOPE * spacing[voxels.index]
    crest = voxels.highest[voxels.beside(voxels.column)].max(axis=1)[voxels.index]
    is_near = np.abs(height) < np.maximum(SPIKE_SIGMAS * sigma, step)
    return is_near | ((height > 0) & (z < crest + step + sigma))


def _standing_out(voxels: Voxels, pieces: list[Array], classes: Array) -> list[Array]:
    """The rows of those pieces of shoal noise that outnumber the rest of it round them."""
    noise = voxels.cells[voxels.rows[classes[voxels.rows] == PointClass.HIGH_NOISE]]
    counts, found = np.bincount(noise, minlength=voxels.grid.size), []
    for rows in (voxels.rows[own] for own in pieces):
        around = np.unique(voxels.beside(np.unique(voxels.cells[rows])))
        if len(rows) >= max(3, 0.6 * counts[around].sum()):
            found.append(rows)
    return found


def _add_feet(classes: Array, xyz: Array, height: Array, cell: Array, ground: Ground) -> None:
    """Follow each structure down into the bed's noise."""
    structure, band = np.flatnonzero(classes == np.uint8(PointClass.STRUCTURE)), ground.band.ravel()
    scale = ground.scale
    low = structure[height[structure] < band[cell[structure]] + FOOT_HEIGHT * scale]
    if not len(low):
        return
    covered = np.bincount(cell[low], minlength=ground.grid.size).reshape(ground.grid.shape) > 0
    near = np.flatnonzero(ndimage.maximum_filter(covered, 7).ravel()[cell])
    near = near[height[near] <= band[cell[near]]]
    for share, reach in FEET:
        raised = near[height[near] > share * ground.ceiling.ravel()[cell[near]]]
        classes[raised[under(xyz[low, :2], xyz[raised, :2], reach * scale)]] = PointClass.STRUCTURE


def _beside_structures(xyz: Array, found: Segmentation) -> Array | None:
    """The points to fit the ground to again, if structures crowd the cloud."""
    structure = found.classes == np.uint8(PointClass.STRUCTURE)
    if np.count_nonzero(structure) < CROWDING * len(xyz):
        return None
    lower = structure & (found.height < np.quantile(found.height[structure], 0.3))
    beside = ~structure & ~under(xyz[lower, :2], xyz, 0.15 * found.ground.scale)
    return beside if np.count_nonzero(beside) > 0.03 * len(xyz) else None
