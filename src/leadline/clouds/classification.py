"""What each sounding is: bed, object, structure or noise. Every job starts here."""

from dataclasses import dataclass

import numpy as np

from leadline.clouds import clumps
from leadline.clouds.bed import CLEAR_SIGMAS, fit_bed
from leadline.clouds.layers import Columns
from leadline.clouds.voxels import voxelise
from leadline.core.arrays import Array
from leadline.core.targets import PointClass


@dataclass(frozen=True, eq=False)
class Classification:
    """For each point: its `PointClass`, its height above the bed, and its solid's number or -1."""

    classes: Array
    height: Array
    solid: Array


def classify(xyz: Array) -> Classification:
    """Class (n, 3) soundings by their geometry alone."""
    columns = Columns.of(xyz)
    bed = fit_bed(columns)
    height, cell = bed.height(xyz), columns.index
    classes = np.full(len(xyz), PointClass.BED, dtype=np.uint8)
    band, solid = bed.band.ravel()[cell], np.full(len(xyz), -1)
    classes[-height > np.maximum(band, CLEAR_SIGMAS * bed.thickness.ravel()[cell])] = 7
    proud = np.flatnonzero(height > band)
    voxels = voxelise(xyz, height, proud, np.bincount(cell, minlength=bed.grid.size), bed.grid)
    structure = clumps.find_structure(voxels, xyz[proud, 2])
    classes[proud] = np.where(structure, PointClass.STRUCTURE, PointClass.HIGH_NOISE)
    for number, rows in enumerate(clumps.find_clumps(voxels, ~structure)):
        classes[proud[rows]], solid[proud[rows]] = PointClass.OBJECT, number
    return Classification(classes, height, solid)
