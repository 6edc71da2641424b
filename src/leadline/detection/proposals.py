"""Running the network over a levelled cloud, and gathering its votes into proposals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.detection import encoding, layout
from leadline.detection.model import Model

WINDOW = 448  # pixels a side, at most
CONTEXT = 48  # more pixels that the network sees on each side
BORDER = 20  # empty pixels round the cloud, or its edge would look like the edge of a crop
FEWEST_POINTS = 5
LEAST_PRESENCE = 0.12


@dataclass(frozen=True, eq=False)
class Proposal:
    """The network's opinion of one object.

    Attributes:
        presence: how sure it is that something is there.
        odds: the probability of each label, if so.
        error: the mean error that it expects in x and y, in metres.
        support: the votes for it, as a share of those that an object of its size should get.
    """

    box: Footprint
    presence: float
    odds: Array
    error: float
    support: float = 1.0


def propose(model: Model, xy: Array, height: Array, relief: Array) -> tuple[list[Proposal], Array]:
    """Proposals, the surest first, and the probability that each point lies on an object."""
    grid = Grid.covering(xy, encoding.PIXEL, margin=BORDER * encoding.PIXEL)
    drawn = np.flatnonzero(encoding.drawable(height))
    row, column = np.divmod(grid.index(xy)[drawn].astype(np.int32), grid.columns)
    logits, votes = np.full(len(xy), -20, dtype=np.float32), []
    for rows, top, left, shape, core in _windows(row, column, grid):
        at, down, across = drawn[rows], row[rows] - top, column[rows] - left
        mine = core[0][down] & core[1][across]
        if np.count_nonzero(mine) < FEWEST_POINTS:
            continue
        picture = encoding.encode(down * shape[1] + across, height[at], relief[at], shape)
        cells, voxels = _look_twice(model, picture.image)
        logits[at[mine]] = voxels.ravel()[picture.voxel[mine]]
        voting = np.outer(*(side[:: layout.STRIDE] for side in core))
        voting &= sigmoid(cells[layout.PRESENCE]) > LEAST_PRESENCE
        corner = np.array([grid.west, grid.south]) + np.array([left, top]) * encoding.PIXEL
        cast = cells[:, voting].astype(float)
        cast[layout.OFFSET] += (corner + (np.argwhere(voting)[:, ::-1] + 0.5) * layout.CELL).T
        votes.append(cast)
    return _gather(np.hstack(votes)) if votes else [], sigmoid(logits)


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _look_twice(model: Model, image: Array) -> tuple[Array, Array]:
    """The mean of the outputs for an image upright and turned half round, which err differently."""
    half_turn = np.s_[:, ::-1, ::-1]
    cells, voxels = model.run(image)
    turned_cells, turned_voxels = model.run(np.ascontiguousarray(image[half_turn]))
    turned_cells[layout.OFFSET] *= -1
    return (cells + turned_cells[half_turn]) / 2, (voxels + turned_voxels[half_turn]) / 2


def _windows(
    row: Array, column: Array, grid: Grid
) -> Iterator[tuple[Array, int, int, tuple[int, int], tuple[Array, Array]]]:
    """Each window's points, first row and column, shape, and the rows and columns that it owns."""
    for top, tall, own_rows in _spans(grid.rows):
        strip = np.flatnonzero((row >= top) & (row < top + len(own_rows)))
        columns = column[strip]
        for left, wide, own_columns in _spans(grid.columns):
            rows = strip[(columns >= left) & (columns < left + wide)]
            yield rows, top, left, (tall, wide), (own_rows, own_columns)


def _spans(pixels: int) -> Iterator[tuple[int, int, Array]]:
    parts = -(-pixels // WINDOW)
    step = -(-pixels // (parts * layout.MULTIPLE)) * layout.MULTIPLE
    for part in range(parts):
        before, after = CONTEXT * (part > 0), CONTEXT * (part < parts - 1)
        own = np.repeat([False, True, False], [before, step, after])
        yield part * step - before, len(own), own


def _gather(votes: Array) -> list[Proposal]:
    """Average the votes that agree on a centre, starting from the surest."""
    presence, centres = sigmoid(votes[layout.PRESENCE]), votes[layout.OFFSET].T
    error = np.exp(votes[layout.LOG_ERROR] + layout.LOG_ERROR_START)
    odds = np.exp(votes[layout.FIRST_LABEL :] - votes[layout.FIRST_LABEL :].max(axis=0))
    odds /= odds.sum(axis=0)
    weight = presence**2 / error
    by_x = np.argsort(centres[:, 0], kind="stable")
    east, free, proposals = centres[by_x, 0], np.ones(len(weight), dtype=bool), []
    for leader in np.argsort(-weight, kind="stable"):
        if not free[leader]:
            continue
        box = _box(centres[leader], votes[layout.SHAPE, leader])
        near = by_x[slice(*np.searchsorted(east, (box.x - box.length, box.x + box.length)))]
        near = near[free[near]]
        apart = np.hypot(*(box.local(centres[near]) / np.maximum((box.length, box.width), 0.45)).T)
        free[near[apart < 0.42]] = False
        agreed = near[apart < 0.3]
        share = weight[agreed] ** 2 / np.sum(weight[agreed] ** 2)
        box = _box(share @ centres[agreed], votes[layout.SHAPE, agreed] @ share)
        expected = float(error[agreed] @ share * np.sqrt(box.length * box.width))
        cells = max(box.length, 0.48) * max(box.width, 0.48) / 2 / layout.CELL**2
        sure, support = float(presence[agreed] @ share), float(presence[agreed].sum() / cells)
        proposals.append(Proposal(box, sure, odds[:, agreed] @ share, expected, support))
    return proposals


def _box(centre: Array, code: Array) -> Footprint:
    return Footprint(*map(float, (*centre, *layout.shape_of(code.clip(-4, 3)))))
