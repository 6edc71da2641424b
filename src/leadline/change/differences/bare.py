"""One survey in one tile, parted into its bare bed and the solids on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leadline.change.differences.heaps import without_heaps
from leadline.change.differences.pairs import CellMeans, cell_keys
from leadline.clouds.classification import Classification, classify
from leadline.clouds.covers import Cover
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.targets import PointClass
from leadline.surfaces.cells import Cells
from leadline.surfaces.coverage import Coverage
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.polygons import convex_outline, inside_convex
from leadline.surfaces.spacing import areal_spacing

_SOLID = (PointClass.OBJECT, PointClass.STRUCTURE)


@dataclass(frozen=True, eq=False)
class BareBed:
    """Soundings with their classes, and the nodes of those on the bed and on solids."""

    xyz: Array
    found: Classification
    nodes: CellMeans
    solids: CellMeans
    cell: float
    scan: FittedBed | None

    @classmethod
    def of(cls, xyz: Array, grid: Grid, scan: FittedBed | None, covers: Sequence[Cover]) -> BareBed:
        """A scan is all bed, and its own surface gives the nodes."""
        if scan:
            level = np.zeros(len(xyz), int)
            found = Classification(level + PointClass.BED, level, level - 1)
            cells = Cells.where(grid, scan.measured)
            z, sigma = scan.predict(cells.xy)
            nodes = CellMeans(cell_keys(cells.xy, grid.cell), np.c_[cells.xy, z], sigma**2)
        else:
            found = without_heaps(xyz, classify(xyz, covers))
            bed = found.bed_positions(xyz).compress(found.classes == PointClass.BED, axis=0)
            nodes = CellMeans.of(bed, grid.cell)
        solids = CellMeans.of(xyz[np.isin(found.classes, _SOLID)], grid.cell)
        return cls(xyz, found, nodes, solids, grid.cell, scan)

    @cached_property
    def spacing(self) -> float:
        """The side of the square that a node stands for; on survey lines, half their distance."""
        if self.scan:
            return self.scan.spacing
        return max(areal_spacing(self.nodes.xyz), self.cell)

    @cached_property
    def grain(self) -> float:
        """The distance from node to node, which on survey lines is along them."""
        some = self.nodes.xyz[:: len(self.nodes) // 1000 + 1, :2]
        return max(float(np.median(self.nodes.tree.query(some, [4])[0])), self.cell)

    @cached_property
    def coverage(self) -> Coverage:
        return self.scan.measured if self.scan else Coverage(self.nodes.xyz, self.spacing)

    @cached_property
    def _outline(self) -> Array:
        return convex_outline(np.r_[self.nodes.xyz, self.solids.xyz][:, :2])

    def encloses(self, xy: Array) -> Array:
        return inside_convex(self._outline, xy)

    def measures(self, cells: Cells) -> Array:
        measured = np.isin(cell_keys(cells.xy, self.cell), self.nodes.keys, assume_unique=True)
        measured[~measured] = self.coverage(cells.xy[~measured])
        return measured

    def by_solids(self, places: Array, grains: float) -> Array:
        """Which places lie within so many grains of a solid."""
        if not len(self.solids):
            return np.zeros(len(places), bool)
        reach = grains * self.grain
        return np.isfinite(self.solids.tree.query(places[:, :2], distance_upper_bound=reach)[0])

    def count(self, among: Array, other: BareBed) -> tuple[int, int, int]:
        """How many of some soundings lie on solids, are noise, and lie within the other survey."""
        classes, xy = self.found.classes[among], self.xyz[:, :2]
        solid, inside = np.isin(classes, _SOLID).sum(), other.encloses(xy) & among
        inside[among & ~inside] = other.coverage(xy[among & ~inside])
        return int(solid), int((classes != PointClass.BED).sum() - solid), int(inside.sum())
