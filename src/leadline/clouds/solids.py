"""Judging each connected piece of soundings that are clear of the bed.

A solid hides the bed beneath it and stands above the soundings round it. A fish or a false echo
leaves the bed in view, and a run of blunders is too far from the bed for its width.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from leadline.clouds.ground import Ground
from leadline.clouds.steps import STEEPEST_PIT
from leadline.clouds.voxels import Voxels
from leadline.core.arrays import Array, group_quantiles, groups

FEWEST_POINTS = 4
RESTING = 0.4  # metres; a piece that comes this near the bed rests on it
LEAST_PROMINENCE = 0.1
TALLEST_POST, TALLEST_WALL = 10, 3  # height over width, of a solid of which only the top is seen
LEAST_ENCLOSURE = 0.35  # with less it hangs in a shadow, and may hide nothing
STEEPEST_HOLE = 2  # depth over width, of one whose sides were sounded
LOW_RUN = 2.0  # metres; a single row of soundings this high may be a solid as long
COHERENT_POINTS = 50
MANY_COLUMNS = 40


class PieceKind(IntEnum):
    NOISE = 0
    DOUBTFUL = 1  # noise, unless a reviewer finds it solid
    BED = 2
    SOLID = 3


@dataclass(frozen=True, eq=False)
class Pieces:
    """Each clear sounding's piece or -1, and for each piece its size and distances from the bed."""

    number: Array
    count: Array
    centre: Array
    length: Array
    width: Array
    nearest: Array
    furthest: Array
    above: Array

    @classmethod
    def of(cls, number: Array, xy: Array, height: Array) -> "Pieces":
        held, size = number >= 0, number.max(initial=-1) + 1
        own, xy, height = number[held], xy[held], height[held]
        count = np.bincount(own, minlength=size)
        centre = np.column_stack([np.bincount(own, v, size) / count for v in xy.T])
        x, y = (xy - centre[own]).T
        xx, yy, xy = (np.bincount(own, v, size) / count for v in (x * x, y * y, x * y))
        mean, half = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        length, width = np.sqrt(12 * np.array([mean + half, mean - half]).clip(0))
        nearest, furthest = np.full(size, np.inf), np.zeros(size)
        np.minimum.at(nearest, own, np.abs(height))
        np.maximum.at(furthest, own, np.abs(height))
        above = np.bincount(own, height, size) > 0
        return cls(number, count, centre, length, width, nearest, furthest, above)


def judge(pieces: Pieces, voxels: Voxels, xyz: Array, ground: Ground) -> Array:
    """A `PieceKind` for each piece."""
    cell, band = voxels.grid.cell, ground.band.ravel()[ground.grid.index(pieces.centre)]
    rests = pieces.nearest < np.maximum(RESTING * min(ground.scale, 1), 1.5 * band)
    many = pieces.count >= FEWEST_POINTS
    span, in_line = pieces.width + cell / 2, 4 * pieces.width < pieces.length
    for_length = np.maximum(np.minimum(1.2 * pieces.length, LOW_RUN), pieces.length * STEEPEST_PIT)
    tallest = np.select(
        [in_line & (pieces.width < cell / 2), 2.5 * pieces.width < pieces.length],
        [np.minimum(for_length, 1.5 * cell / voxels.fill), TALLEST_WALL * span],
        TALLEST_POST * span,
    )
    deepest = np.where(rests, pieces.furthest / STEEPEST_HOLE, pieces.nearest / STEEPEST_PIT)
    plausible = np.where(
        pieces.above, rests | (pieces.nearest < tallest), deepest < np.minimum(span, pieces.length)
    )

    footing = _Footing.of(pieces, voxels)
    dense = pieces.count >= footing.usual * np.maximum(0.5, 0.2 * footing.columns)
    afloat = ~rests & dense & (pieces.count >= FEWEST_POINTS - 1) & (pieces.above | plausible)
    see_through, coherent = _see_through(pieces, afloat, footing, voxels, xyz)
    hides_bed = afloat & ~see_through
    is_deep = pieces.furthest - pieces.nearest > pieces.length / 2  # as a school of fish is
    enclosed = footing.enclosure(voxels) > LEAST_ENCLOSURE * (1 + is_deep) * voxels.fill**2
    fills_gap = hides_bed & (enclosed | (footing.columns > MANY_COLUMNS))
    open_frame = ~rests & many & (pieces.count > footing.usual) & (pieces.furthest < pieces.length)
    prominence = _prominence(pieces, many & rests & pieces.above, footing, voxels, xyz)
    proud = prominence > np.maximum(LEAST_PROMINENCE * min(ground.scale, 1), band / 2)
    return np.select(
        [
            many & plausible & pieces.above & (proud | fills_gap),
            many & plausible & (rests | (hides_bed & ~pieces.above)),
            pieces.above & (hides_bed | coherent | open_frame),
        ],
        [PieceKind.SOLID, PieceKind.BED, PieceKind.DOUBTFUL],
        PieceKind.NOISE,
    )


@dataclass(frozen=True, eq=False)
class _Footing:
    """How the pieces lie in plan.

    Attributes:
        columns: how many each covers.
        usual, seen: the soundings of the bed that a column round it holds, and one under it.
        ring: (2, n) pairs of a piece and a column just outside it.
    """

    columns: Array
    usual: Array
    seen: Array
    ring: Array

    @classmethod
    def of(cls, pieces: Pieces, voxels: Voxels) -> "_Footing":
        number, size = np.empty(len(voxels.keys), int), voxels.grid.size
        number[voxels.index] = pieces.number
        pairs = np.unique((number * size + voxels.column)[number >= 0])
        piece, column = np.divmod(pairs, size)
        columns = np.bincount(piece)
        usual, seen = (
            np.bincount(piece, v[column]) / columns for v in (voxels.density, voxels.on_bed)
        )
        ring = np.setdiff1d(piece[:, None] * size + voxels.beside(column), pairs)
        return cls(columns, usual, seen, np.array(np.divmod(ring, size)))

    def enclosure(self, voxels: Voxels) -> Array:
        """The share of each ring in which the bed or another surface was sounded."""
        sounded = voxels.on_bed > 0
        sounded[voxels.column[voxels.dense]] = True
        return np.bincount(self.ring[0], sounded[self.ring[1]]) / np.bincount(self.ring[0])


def _see_through(
    pieces: Pieces, asked: Array, footing: _Footing, voxels: Voxels, xyz: Array
) -> tuple[Array, Array]:
    """Whether the bed was sounded within each piece's hull, and whether the piece is a surface."""
    see_through, coherent = np.zeros((2, len(asked)), bool)
    number = np.where(np.append(asked, False)[pieces.number], pieces.number, -1)
    if not (members := groups(number)):
        return see_through, coherent
    wanted = np.zeros(voxels.grid.size, bool)
    wanted[voxels.beside(np.unique(voxels.column[voxels.index[number >= 0]]))] = True
    near = wanted[voxels.cells]
    near[voxels.rows] = False
    bed = xyz[near, :2]
    tree = KDTree(bed, balanced_tree=False)
    for own in members:
        piece, points = number[own[0]], xyz[voxels.rows[own]]
        centre = points.mean(axis=0)
        points, usual = points - centre, footing.usual[piece]
        spreads = np.linalg.eigvalsh(points.T @ points)
        coherent[piece] = len(own) >= COHERENT_POINTS and spreads[0] < 0.01 * spreads[2]
        if footing.columns[piece] > MANY_COLUMNS:
            see_through[piece] = footing.seen[piece] > 0.6 * usual
        elif pieces.width[piece] > 1e-3 * voxels.grid.cell:
            hull = ConvexHull(points[:, :2])
            around = bed[tree.query_ball_point(centre[:2], np.hypot(*points[:, :2].T).max())]
            outside = (around - centre[:2]) @ hull.equations[:, :2].T + hull.equations[:, 2]
            seen = np.count_nonzero(outside.max(axis=1) < 0)
            see_through[piece] = seen >= max(2, 0.5 * usual * hull.volume / voxels.grid.cell**2)
    return see_through, coherent


def _prominence(
    pieces: Pieces, asked: Array, footing: _Footing, voxels: Voxels, xyz: Array
) -> Array:
    """How far each piece stands above the higher soundings round it, with their slope taken out.

    The edge of a bank and the rim of a hole, which a smooth bed cuts through, have none.
    """
    size, prominence = len(asked), np.where(asked, np.inf, 0)
    own = np.flatnonzero(np.append(asked, False)[pieces.number])
    piece, column = footing.ring[:, asked[footing.ring[0]] & (voxels.on_bed[footing.ring[1]] > 0)]
    if not len(piece):
        return prominence
    row, across = np.divmod(column, voxels.grid.columns)
    around = np.column_stack([voxels.grid.x[across], voxels.grid.y[row], voxels.highest[column]])

    count = np.bincount(piece, minlength=size)
    middle = (
        np.column_stack([np.bincount(piece, v, size) for v in around.T]) / count.clip(1)[:, None]
    )
    offsets = around - middle[piece]
    moments = np.zeros((size, 2, 3))
    np.add.at(moments, piece, offsets[:, :2, None] * offsets[:, None])
    slope = np.linalg.solve(moments[..., :2] + voxels.grid.cell**2 * np.eye(2), moments[..., 2:])

    def high(number: Array, points: Array, share: float) -> Array:
        x, y, z = (points - middle[number]).T
        z = z - slope[number, 0, 0] * x - slope[number, 1, 0] * y
        return group_quantiles(number, size, z, np.ones(len(z)), (share,))[0]

    rise = high(pieces.number[own], xyz[voxels.rows[own]], 0.95) - high(piece, around, 0.92)
    return np.where(count > 0, rise, prominence)
