"""From the points of one tile to measured candidates and a class for every point."""

from dataclasses import dataclass

import numpy as np

from leadline.clouds import clumps
from leadline.clouds.bed import CLEAR_SIGMAS, PLANE_BAND, Bed, fit_bed, plane_bed
from leadline.clouds.layers import Columns
from leadline.clouds.voxels import Voxels, voxelise
from leadline.core.arrays import Array
from leadline.core.grid import box_mean
from leadline.core.targets import PointClass, Target
from leadline.detection.boxes import propose_boxes
from leadline.detection.candidates import (
    Candidate,
    add_clumps,
    claim_points,
    join_large,
    join_pipes,
    without_fliers,
)
from leadline.detection.layout import NEVER
from leadline.detection.measure import measure
from leadline.detection.model import Model
from leadline.detection.proposals import propose
from leadline.detection.scores import evidence

LATTICE = 9.6
"""Metres that every grid here divides: a part of a survey, moved by a multiple, looks the same."""
ON_OBJECT_FROM = -0.85  # a logit
CROWDING = 0.2  # the share of the points that structures must hold to drag the bed up
FOOT_HEIGHT = 0.6  # of a structure, above the bed's noise: it goes on down below this much
FEET = ((0.0, 0.05), (0.8, 0.15))
"""A point above a share of the bed's ceiling, and within some metres of a structure, is on it."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """A measured candidate, and the evidence from which its score comes."""

    candidate: Candidate
    target: Target
    evidence: Array


def sight(
    xyz: Array, model: Model, plane: Array | None = None
) -> tuple[list[Sighting], Array, Array]:
    """Sightings, then each point's class were there no objects, and its height above the bed."""
    columns = Columns.of(xyz)
    bed = fit_bed(columns) if plane is None else plane_bed(xyz, plane)
    height = bed.height(xyz)
    classes, proud, voxels = _classes(xyz, height, bed, columns)
    if plane is None and (beside := _beside_structures(xyz, height, classes)) is not None:
        bed = fit_bed(columns.only(beside))
        height = bed.height(xyz)
        classes, proud, voxels = _classes(xyz, height, bed, columns)
    if model.architecture == "default":
        proposals, on_object = propose(model, xyz, height, bed)
    else:
        proposals, on_object = propose_boxes(model, xyz, height)
    if plane is not None:
        on_object[height < model.encoder.get("band", PLANE_BAND)] = NEVER

    on_objects = np.flatnonzero(on_object > ON_OBJECT_FROM)
    candidates = claim_points(proposals, model.labels, xyz, on_objects)
    candidates = [
        without_fliers(c, height) for c in candidates if not _part_of_structure(c, classes)
    ]
    standing = classes[proud] == PointClass.HIGH_NOISE
    bodies, loose = (
        [proud[members] for members in clumps.find_clumps(voxels, among)]
        for among in (standing, standing & ~_held(candidates, len(xyz))[proud])
    )
    candidates = join_large(join_pipes(add_clumps(candidates, loose, xyz), xyz), bodies, xyz)

    on_bed = (classes == np.uint8(PointClass.BED)) & ~_held(candidates, len(xyz))
    if plane is None and np.count_nonzero(on_bed) > 0.05 * len(xyz):
        bed = fit_bed(columns.only(on_bed))  # again, now that low objects cannot lift it
        height = bed.height(xyz)
    return [_sighting(each, xyz, bed, on_object) for each in candidates], classes, height


def _classes(xyz: Array, height: Array, bed: Bed, columns: Columns) -> tuple[Array, Array, Voxels]:
    """Each point as bed, structure or noise; and the rows and voxels of those clear of the bed."""
    cell = columns.index if bed.grid == columns.grid else bed.grid.index(xyz)
    band = bed.band.ravel().take(cell)
    classes = np.full(len(xyz), PointClass.BED, dtype=np.uint8)
    clear = np.flatnonzero(np.abs(height) > band)
    deep = height[clear] < -CLEAR_SIGMAS * bed.thickness.ravel()[cell[clear]]
    classes[clear[deep]], proud = PointClass.LOW_NOISE, clear[height[clear] > 0]
    voxels = voxelise(xyz, height, proud, np.bincount(cell, minlength=bed.grid.size), bed.grid)
    classes[proud] = PointClass.HIGH_NOISE
    structure = proud[clumps.find_structure(voxels, xyz[proud, 2])]
    if len(structure):
        classes[structure] = PointClass.STRUCTURE
        lowest = xyz[structure[height[structure] < band[structure] + FOOT_HEIGHT], :2]
        covered = np.bincount(bed.grid.index(lowest), minlength=bed.grid.size)
        near = np.flatnonzero((box_mean(covered.reshape(bed.grid.shape), 7).ravel() > 0.01)[cell])
        near = near[height[near] <= band[near]]
        for share, reach in FEET:
            low = near[height[near] > share * bed.ceiling.ravel()[cell[near]]]
            feet = clumps.under(lowest, xyz[low, :2], reach)
            classes[low[feet]] = PointClass.STRUCTURE
    return classes, proud, voxels


def _beside_structures(xyz: Array, height: Array, classes: Array) -> Array | None:
    """The points to fit the bed to again, if structures crowd the cloud."""
    structure = classes == np.uint8(PointClass.STRUCTURE)
    if np.count_nonzero(structure) < CROWDING * len(xyz):
        return None
    lower = structure & (height < np.quantile(height[structure], 0.3))
    beside = ~structure & ~clumps.under(xyz[lower, :2], xyz, 0.15)
    return beside if np.count_nonzero(beside) > 0.03 * len(xyz) else None


def _sighting(candidate: Candidate, xyz: Array, bed: Bed, on_object: Array) -> Sighting:
    target = measure(candidate, xyz, bed)
    _, thickness = bed.at(target.x, target.y)
    return Sighting(candidate, target, evidence(candidate, target, on_object, thickness))


def _held(candidates: list[Candidate], count: int) -> Array:
    held = np.zeros(count, dtype=bool)
    for candidate in candidates:
        held[candidate.rows] = True
    return held


def _part_of_structure(candidate: Candidate, classes: Array) -> bool:
    """A tire can lean on a wall, so only a doubtful proposal gives way to one."""
    on_structure = np.mean(classes[candidate.rows] == PointClass.STRUCTURE)
    return bool(candidate.sureness < 0.7 and on_structure > 0.5)
