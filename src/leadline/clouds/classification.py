"""What each sounding of a survey is: bed, object, structure or noise. Every job starts here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from leadline.clouds.arcs import Arcs, find_arcs
from leadline.clouds.covers import Cover
from leadline.clouds.scale import survey_scale
from leadline.clouds.segmentation import FEWEST_POINTS, Segmentation, segment
from leadline.core.arrays import Array, components, groups
from leadline.core.cloud import PointCloud, as_cloud
from leadline.core.stream import Stream, as_stream, extent_of
from leadline.core.targets import PointClass
from leadline.tiles import Job, Shape, Tile, Tiling

# At a scale of 1. The margin is wider than the ground's stiffest scale and the network's view.
SHAPE = Shape(lattice=4.8, side=96, margin=4.8, most=3_000_000)
OVERVIEW_SHAPE = Shape(lattice=9.6, side=192, margin=28.8, most=3_000_000)
OVERVIEW_POINTS, OVERVIEW_SHARE = 100_000, 0.01
WIDE_MARGIN = 9.6  # metres; tiles with such margins are large enough to see round any solid


@dataclass(frozen=True, eq=False)
class Classification:
    """The arrays follow the soundings.

    Attributes:
        classes: a `PointClass` code for each.
        height: of each above the bed.
        solid: the number of the object that each lies on, or -1.
        doubtful: the rows of the shoal noise that could yet be solid.
        shifts: from each to its echo, if they are a tripod's and its arcs were undone.
    """

    classes: Array
    height: Array
    solid: Array
    doubtful: Array = field(default_factory=lambda: np.empty(0, int))
    shifts: Array | None = None

    def bed_positions(self, xyz: Array) -> Array:
        """The soundings, with those of the bed moved to their echoes. A solid's stay as shoal."""
        if self.shifts is None:
            return xyz
        return xyz + self.shifts * (self.classes == np.uint8(PointClass.BED))[:, None]


def classify(points: PointCloud | ArrayLike, covers: Sequence[Cover] = ()) -> Classification:
    """Class soundings by their geometry alone, at any spacing.

    Args:
        points: a cloud, or an (n, 3) array in metres with z up.
        covers: if these are part of a survey, its large solids, from `find_covers`.

    Returns:
        Each sounding's class, height above the bed and object. A few soundings on their own are
        taken for bed.

    Examples:
        >>> import numpy as np
        >>> xyz = np.random.default_rng(0).uniform((0, 0, -9), (30, 30, -8.95), (5000, 3))
        >>> xyz[(abs(xyz[:, :2] - 15) < (5, 2)).all(axis=1), 2] += 1  # a sunken pontoon
        >>> int(classify(xyz).solid.max()) + 1
        1
    """
    stream = as_stream(as_cloud(points))
    tiling = Job().split(stream, shape := tile_shape(stream))
    covers = (*covers, *find_covers(stream, tiling, shape.margin))
    return _classify_tiles(tiling, len(stream), covers, find_arcs(stream))


def tile_shape(points: Stream, shape: Shape | None = None) -> Shape:
    """Sparse soundings get larger tiles."""
    shape = shape or SHAPE
    if not len(points) or np.ptp(points.extent()[:, :2], axis=0).max() < shape.side / 2:
        return shape
    scale = survey_scale(points)
    lengths = (shape.lattice * scale, shape.side * scale, shape.margin * scale)
    return Shape(*lengths, shape.most)


def find_covers(points: Stream, tiling: Tiling, margin: float = 0.0) -> tuple[Cover, ...]:
    """What a tile cannot see by itself, from a thinned copy of the whole survey.

    One that lies mostly on a barge could not tell its deck from the bed, nor one beyond the swath
    its blunders.
    """
    if len(tiling) < 2:
        return ()
    sample = points.sample(max(OVERVIEW_POINTS, int(OVERVIEW_SHARE * len(points))))
    stream = as_stream(replace(sample, fields={}))
    shape = tile_shape(stream, OVERVIEW_SHAPE)
    covers = [
        Cover.of_fringe(sample.xyz[:, :2], sample.xyz[:, 2], shape.side / OVERVIEW_SHAPE.side)
    ]
    if margin < WIDE_MARGIN:
        found = _classify_tiles(Job().split(stream, shape), len(sample), ())
        for rows in groups(found.solid):
            low, high = extent_of(xyz := sample.xyz[rows])[:, :2]
            if ((tiling.boxes[:, 0] < high) & (tiling.boxes[:, 1] > low)).all(axis=1).sum() > 1:
                covers.append(Cover.of_solid(xyz, found.height[rows]))
    return tuple(filter(None, covers))


def _classify_tiles(
    tiling: Tiling, count: int, covers: Sequence[Cover], arcs: Arcs | None = None
) -> Classification:
    shifts = np.zeros((count, 3)) if arcs else None
    classes, height = np.full(count, PointClass.BED, np.uint8), np.zeros(count)
    solid, doubtful, seen = np.full(count, -1), [np.empty(0, int)], [np.empty((2, 0), int)]
    numbered = 0
    for rows, core, part in tiling.map(partial(_classify_tile, covers, arcs)):
        own, numbers = rows[core], np.where(part.solid < 0, -1, part.solid + numbered)
        classes[own], height[own], solid[own] = part.classes[core], part.height[core], numbers[core]
        if shifts is not None and part.shifts is not None:
            shifts[own] = part.shifts[core]
        doubtful.append(rows[part.doubtful[core[part.doubtful]]])
        in_margin = ~core & (numbers >= 0)
        seen.append(np.stack([numbers[in_margin], rows[in_margin]]))
        numbered += part.solid.max(initial=-1) + 1
    numbers, rows = np.hstack(seen)
    joined = components(numbered, np.stack([numbers, solid[rows]])[:, solid[rows] >= 0])
    solid[solid >= 0] = np.unique(joined[solid[solid >= 0]], return_inverse=True)[1]
    return Classification(classes, height, solid, np.concatenate(doubtful), shifts)


def _classify_tile(
    covers: Sequence[Cover], arcs: Arcs | None, tile: Tile
) -> tuple[Array, Array, Classification]:
    solid = np.full(len(tile.xyz), -1)
    if len(tile.xyz) < FEWEST_POINTS:
        is_low = np.any([solid >= 0, *(cover.is_under(tile.xyz) for cover in covers)], axis=0)
        classes = np.where(is_low, PointClass.LOW_NOISE, PointClass.BED)
        return tile.rows, tile.core, Classification(classes, np.zeros(len(solid)), solid)
    if not (echoes := arcs and arcs.undo(tile.xyz, tile.rows)):
        return tile.rows, tile.core, _numbered(segment(tile.xyz, covers))
    found, index = _numbered(echoes.segment(echoes.xyz, covers)), echoes.index
    shifts = echoes.xyz[index] - tile.xyz
    height, doubtful = found.height[index] - shifts[:, 2], echoes.soundings(found.doubtful)
    shared = Classification(found.classes[index], height, found.solid[index], doubtful, shifts)
    return tile.rows, tile.core, shared


def _numbered(found: Segmentation) -> Classification:
    solid = np.full(len(found.classes), -1)
    for number, rows in enumerate(found.solids):
        solid[rows] = number
    doubtful = np.concatenate([np.empty(0, int), *found.doubtful])
    return Classification(found.classes, found.height, solid, doubtful)
