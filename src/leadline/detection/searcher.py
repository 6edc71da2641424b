"""The work on one tile. It is the same in memory, from a spool and on a cluster's worker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.stream import Stream
from leadline.core.targets import PointClass, Target
from leadline.detection.areas import Panel, cover_tile
from leadline.detection.model import LISTED_FROM, Model
from leadline.detection.nearby import close_boxes, linked_groups
from leadline.detection.samples import classify
from leadline.detection.scores import UNCALIBRATED, judge
from leadline.detection.seams import Piece, piece_of
from leadline.detection.sightings import LATTICE, Sighting, sight
from leadline.tiles import Tile, Tiling

FEWEST_POINTS = 30  # in a tile, for a bed and anything on it
_LATTICE_MM = round(LATTICE * 1000)


@dataclass(frozen=True, eq=False)
class Searched:
    """One tile's result. The arrays follow its core's points, and class them as if bare."""

    rows: Array
    classes: Array
    height: Array | None
    pieces: list[Piece]
    panel: Panel | None


@dataclass(frozen=True, eq=False)
class Searcher:
    """Finds and names the objects in a tile.

    Attributes:
        origins: by each tile's low corner, the place from which its lattice is counted.
        cell: of the coverage to judge. With None, each point's height is given instead.
    """

    model: Model
    namer: Model | None
    plane: Array | None
    origins: Mapping[tuple[float, ...], Array]
    margin: float
    cell: float | None

    def __call__(self, tile: Tile) -> Searched | None:
        if _too_sparse(tile):
            return None
        local, corner = _in_millimetres(tile, self.origins[tuple(tile.low.tolist())])
        plane = self.plane
        if plane is not None:
            plane = np.array([*plane[:2], plane @ (*corner, 1)])
        sightings, classes, height = sight(local, self.model, plane)
        pieces, on_objects = [], []
        for seen in sightings:
            members = seen.candidate.rows
            if (target := _judged(seen, self.model)) is None:
                classes[members[classes[members] == PointClass.HIGH_NOISE]] = PointClass.BED
                continue
            on_objects.append(members)
            if tile.core[members].any():
                if self.namer:
                    target = _renamed(target, seen, self.namer, local, height)
                x, y = (corner + np.array([target.x, target.y])).tolist()
                target = replace(target, x=x, y=y)
                pieces.append(piece_of(target, tile, members, height[members], self.margin))

        rows = tile.rows[tile.core].astype(np.min_scalar_type(tile.rows[-1]))
        bare = classes[tile.core]
        if self.cell is None:
            return Searched(rows, bare, height[tile.core], pieces, None)
        for members in on_objects:
            classes[members] = PointClass.OBJECT
        return Searched(rows, bare, None, pieces, cover_tile(tile, classes, height, self.cell))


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


def _in_millimetres(tile: Tile, origin: Array) -> tuple[Array, Array]:
    """The points, from a corner of the lattice near them, and that corner.

    Whole millimetres are the same in every frame, unit and format.
    """
    start = np.rint(origin * 1000)
    start += np.floor((tile.low * 1000 - start) / _LATTICE_MM).clip(0) * _LATTICE_MM
    local = np.multiply(tile.xyz.T, 1000, order="C")
    np.rint(local, out=local)
    local[:2] -= start[:, None]
    local /= 1000
    return local.T, start / 1000


def _too_sparse(tile: Tile) -> bool:
    """Whether a tile's soundings are a handful, or about a metre apart or more."""
    if len(tile.xyz) > 2 * np.prod(tile.high - tile.low + 2 * LATTICE):
        return False
    square_metres = len(np.unique(np.floor(tile.xyz[:, :2]), axis=0))
    return len(tile.xyz) < max(FEWEST_POINTS, 1.5 * square_metres)


def _judged(seen: Sighting, model: Model) -> Target | None:
    """A network without calibration is taken at its word."""
    target, proposal = seen.target, seen.candidate.proposal
    if model.calibration:
        return judge(target, seen.evidence, proposal is not None, model.calibration)
    if proposal and proposal.presence >= model.named_from:
        return replace(target, score=proposal.presence)
    return judge(replace(target, label="unknown"), seen.evidence, bool(proposal), UNCALIBRATED)


def _renamed(target: Target, seen: Sighting, namer: Model, xyz: Array, height: Array) -> Target:
    """The target under the classifier's label, or as unknown if no label is likely."""
    rows, proposal = seen.candidate.rows, seen.candidate.proposal
    odds = classify(namer, [np.column_stack([xyz[rows, :2], height[rows]])])[0]
    present = max(target.score, proposal.presence if proposal else 0)
    label = namer.labels[odds.argmax()] if odds.max() >= LISTED_FROM else "unknown"
    chance = 1.0 if label == "unknown" else float(odds.max())
    return replace(target, label=label, score=present * chance)
