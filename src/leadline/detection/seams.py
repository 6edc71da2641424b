"""Listing each object once, however many tiles saw it, or saw only a part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.stream import extent_of
from leadline.core.targets import PointClass, Target, Targets
from leadline.detection.listing import Listed
from leadline.detection.measure import TRIM, unnamed_label
from leadline.detection.nearby import close_boxes, linked_groups
from leadline.tiles import Tile
from leadline.tiles.tile import within

LEAST_SHARE = 0.2  # of an object in a tile's core, for that tile's word on it to count
CUT_WITHIN = 1.0  # metres from the end of a tile's margin; an object there may go on beyond it
LONG = 2.0  # metres; a shorter thing cannot be most of what crosses a margin
KEPT = 5000  # points of a long piece, which give its outline
_TAKEN = 255  # no class


@dataclass(frozen=True, eq=False)
class Piece:
    """An object as one tile saw it.

    Attributes:
        rows: its points' rows in the survey, ascending, of which `own` lie in the tile's core.
        kind: the class of those points.
        view: the low and high corner of the tile with its margin.
        points: x, y, z and the bed's z for some of the rows, if it is long.
    """

    target: Target
    rows: Array
    own: int
    kind: int
    view: Array
    points: Array

    @property
    def is_cut(self) -> bool:
        return not within(self.points, self.view[0] + CUT_WITHIN, self.view[1] - CUT_WITHIN).all()

    def count_within(self, view: Array) -> float:
        return len(self.rows) * within(self.points, *view).mean()


def piece_of(listed: Listed, corner: Array, tile: Tile, height: Array, margin: float) -> Piece:
    """From a target that was measured from a corner, whose points stand `height` above the bed."""
    members, points = listed.rows, np.empty((0, 4))
    if listed.target.length > LONG:
        points = np.column_stack([tile.xyz[members], tile.xyz[members, 2] - height])
        points = points[np.argsort(points @ (1, np.e, np.pi, 0))[:: len(points) // KEPT + 1]]
    (target,) = Targets((listed.target,)).moved(lambda xy: xy + corner)
    view, own = np.array([tile.low - margin, tile.high + margin]), int(tile.core[members].sum())
    return Piece(target, np.sort(tile.rows[members]), own, int(listed.kind), view, points)


def settle(pieces: Sequence[Piece], classes: Array) -> list[tuple[Target, Array]]:
    """Each object with its rows, which take its class in `classes`.

    Where tiles saw the same points, the one that holds most of them has the last word.
    """
    long = [piece for piece in pieces if len(piece.points)]
    whole = [_joined([long[n] for n in group]) for group in linked_groups(len(long), _links(long))]
    whole += [piece for piece in pieces if not len(piece.points)]
    found = []
    for piece in sorted(whole, key=lambda piece: -piece.own):
        free = piece.rows[classes[piece.rows] != _TAKEN]
        if piece.own > LEAST_SHARE * len(piece.rows) and 2 * len(free) > len(piece.rows):
            classes[free] = _TAKEN
            found.append((piece, free))
    for piece, rows in found:
        classes[rows] = piece.kind
    return [(piece.target, rows) for piece, rows in found]


def _links(long: list[Piece]) -> Array:
    """The pairs of pieces of which one is cut, and that agree wherever both tiles could look."""

    def is_same(one: Piece, other: Piece) -> bool:
        seen = one.count_within(other.view), other.count_within(one.view)
        return (one.is_cut or other.is_cut) and 2 * _shared(one.rows, other.rows) > min(seen)

    boxes = np.reshape([extent_of(piece.points[:, :2]) for piece in long], (-1, 2, 2))
    links = [(i, j) for i, j in close_boxes(boxes, 0).tolist() if is_same(long[i], long[j])]
    return np.array(links, int).reshape(-1, 2)


def _shared(one: Array, other: Array) -> int:
    """How many rows two ascending lists have in common."""
    return int(np.count_nonzero(other[np.searchsorted(other, one).clip(max=len(other) - 1)] == one))


def _joined(pieces: list[Piece]) -> Piece:
    """One piece for all: that of a tile which saw it whole, or else one measured from them all."""
    best = max(pieces, key=lambda piece: len(piece.rows))
    if len(pieces) == 1:
        return best
    rows = np.sort(np.concatenate([piece.rows for piece in pieces]), kind="stable")
    rows = rows[np.diff(rows, prepend=-1) > 0]
    own = sum(piece.own for piece in pieces)
    top = max((piece.target for piece in pieces), key=lambda target: target.z_top)
    target = replace(best.target, top_x=top.top_x, top_y=top.top_y, z_top=top.z_top)
    if not best.is_cut and len(best.rows) > 0.9 * len(rows):
        return replace(best, target=target, rows=rows, own=own)
    points = np.vstack([piece.points for piece in pieces])
    points = points[np.unique(points[:, :3], axis=0, return_index=True)[1]]
    box = Footprint.around((points[:, :2] - points[:, :2].min(axis=0)).round(3), TRIM)
    x, y = (points[:, :2].min(axis=0) + np.array([box.x, box.y])).tolist()
    away = np.hypot(points[:, 0] - x, points[:, 1] - y)
    z_bed = float(np.median(points[away <= away.min() + 0.1, 3]))
    crest = max(piece.target.z_bed + piece.target.height for piece in pieces)
    target = replace(
        target,
        x=x,
        y=y,
        z_bed=z_bed,
        length=box.length,
        width=box.width,
        height=max(crest - z_bed, 0.01),
        heading_deg=box.heading_deg,
        points=len(rows),
        position_sigma=max(piece.target.position_sigma for piece in pieces),
    )
    if target.label == "unknown" and best.kind == PointClass.OBJECT:
        target = replace(target, label=unnamed_label(target))
    return replace(best, target=target, rows=rows, own=own, points=points)
