"""The work on one tile. It is the same in memory, from a spool and on a cluster's worker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from leadline.clouds.arcs import ArcEchoes, Arcs
from leadline.clouds.covers import Cover
from leadline.clouds.ground import Ground, plane_bed
from leadline.clouds.segmentation import FEWEST_POINTS, segment
from leadline.core.arrays import Array
from leadline.core.stream import Stream
from leadline.core.targets import PointClass
from leadline.detection.areas import Panel, cover_tile
from leadline.detection.detections import find_detections
from leadline.detection.listing import Listed, list_targets, renamed
from leadline.detection.measure import with_top
from leadline.detection.model import Model
from leadline.detection.nearby import close_boxes, linked_groups
from leadline.detection.seams import Piece, piece_of
from leadline.tiles import Tile, Tiling

# Every grid here divides this, so a part of a survey, moved by a multiple, looks the same.
_LATTICE_MM = 9600


@dataclass(frozen=True, eq=False)
class TileResult:
    """The arrays follow the core's points, and class them as if no object lay there."""

    rows: Array
    classes: Array
    height: Array | None
    pieces: list[Piece]
    panel: Panel | None


@dataclass(frozen=True, eq=False)
class TileDetector:
    """Finds and names the objects in a tile.

    Attributes:
        origins: by each tile's low corner, the place from which its lattice is counted.
        covers: the broad solids that cross tiles' edges.
        cell: of the coverage to judge, if any.
        heights: whether to give each point's height above the bed.
        arcs: to undo first.
    """

    model: Model
    classifier: Model | None
    plane: Array | None
    origins: Mapping[tuple[float, ...], Array]
    covers: tuple[Cover, ...]
    margin: float
    cell: float | None
    heights: bool
    arcs: Arcs | None

    def __call__(self, tile: Tile) -> TileResult | None:
        if len(tile.xyz) < FEWEST_POINTS:
            return None
        corner = _corner(tile, self.origins[tuple(tile.low.tolist())])
        xyz = _in_millimetres(tile.xyz, corner)
        if echoes := self.arcs and self.arcs.undo(tile.xyz, tile.rows):
            listed, classes, height = self._detect_echoes(xyz, echoes, corner)
        else:
            listed, classes, height = self.detect(xyz, corner)
        pieces = [
            piece_of(each, corner, tile, height[each.rows], self.margin)
            for each in listed
            if tile.core[each.rows].any()
        ]
        rows = tile.rows[tile.core].astype(np.min_scalar_type(tile.rows[-1]))
        bare, panel = classes[tile.core], None
        if self.cell is not None:
            for each in listed:
                classes[each.rows] = each.kind
            panel = cover_tile(tile, classes, height, self.cell)
        return TileResult(rows, bare, height[tile.core] if self.heights else None, pieces, panel)

    def _detect_echoes(
        self, xyz: Array, echoes: ArcEchoes, corner: Array
    ) -> tuple[list[Listed], Array, Array]:
        """Each sounding shares its echo's fate. Least depths stay those of the soundings."""
        moved = _in_millimetres(echoes.xyz, corner)
        listed, classes, height = self.detect(moved, corner, echoes)
        for number, each in enumerate(listed):
            rows = tops = echoes.soundings(each.rows)
            if each.target.z_top > moved[each.rows, 2].max():  # something lies on it
                top = (each.target.top_x, each.target.top_y, each.target.z_top)
                tops = np.r_[rows, echoes.soundings(np.flatnonzero((moved == top).all(axis=1)))]
            target = replace(with_top(each.target, xyz[tops]), points=len(rows))
            listed[number] = Listed(target, rows, each.kind)
        return listed, classes[echoes.index], xyz[:, 2] - (moved[:, 2] - height)[echoes.index]

    def detect(
        self, xyz: Array, corner: Array, echoes: ArcEchoes | None = None
    ) -> tuple[list[Listed], Array, Array]:
        """Geometry finds what is there, and the network outlines and names the small things.

        Gives the targets, and the class and height of points that are counted from a corner.
        They may be `echoes`, of a sonar at the origin.
        """
        covers = [cover.moved(-corner) for cover in self.covers]
        if echoes:
            found, sonar = echoes.segment(xyz, covers), -corner
        else:
            found, sonar = segment(xyz, covers, self._level_ground(xyz, corner)), None
        detections, ground = find_detections(xyz, found, self.model, covers, sonar)
        listed = list_targets(detections, found, xyz, ground, self.model)
        height = found.height if ground is found.ground else ground.height(xyz)
        if self.classifier:
            listed = [renamed(each, self.classifier, xyz, height) for each in listed]
        for rows in found.solids:
            found.classes[rows] = PointClass.BED
        return listed, found.classes, height

    def _level_ground(self, xyz: Array, corner: Array) -> Ground | None:
        if self.plane is None:
            return None
        return plane_bed(xyz, np.array([*self.plane[:2], self.plane @ (*corner, 1)]))


def find_origins(tiling: Tiling, points: Stream, margin: float) -> dict[tuple[float, ...], Array]:
    """For each tile, the least x and y of the connected part of the survey that it is in.

    The result is then the same wherever the survey lies, and whatever lies far from it.
    """
    lows, origins = tiling.boxes[:, 0], {}
    for part in linked_groups(len(tiling), close_boxes(tiling.boxes, margin / 2)):
        corner = lows[part[0]]
        if tiling.counts[part].sum() == len(points):
            corner = points.extent()[0, :2]
        elif tiling.counts[part].sum() >= FEWEST_POINTS:
            rim = part[(lows[part] == lows[part].min(axis=0)).any(axis=1)]
            tiles = (tiling.loaders[number]() for number in rim)
            corner = np.min([[t.xyz[:, k][t.core].min() for k in (0, 1)] for t in tiles], axis=0)
        origins.update({tuple(low): corner for low in lows[part].tolist()})
    return origins


def _corner(tile: Tile, origin: Array) -> Array:
    """A corner of the lattice near a tile."""
    start = np.rint(origin * 1000)
    return (start + np.floor((tile.low * 1000 - start) / _LATTICE_MM).clip(0) * _LATTICE_MM) / 1000


def _in_millimetres(xyz: Array, corner: Array) -> Array:
    """From a corner. Whole millimetres are the same in every frame, unit and format."""
    local = np.multiply(xyz.T, 1000, order="C")
    np.rint(local, out=local)
    local[:2] -= np.rint(corner * 1000)[:, None]
    local /= 1000
    return local.T
