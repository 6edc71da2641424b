"""Running the network over a levelled cloud, and gathering its votes into proposals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from leadline.clouds.ground import Ground
from leadline.core.arrays import Array, chunks
from leadline.core.footprint import Footprint
from leadline.core.grid import ASIDE, Grid
from leadline.detection import encoding, layout
from leadline.detection.model import Model

WINDOW = 576  # pixels a side, at most
CONTEXT = 64  # more pixels that the network sees on each side
BORDER = 20  # empty pixels round the cloud, or its edge would look like the edge of a crop
FEWEST_POINTS = 5
LEAST_PRESENCE, WORTH_A_SECOND_LOOK = 0.12, 0.03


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


def propose(
    model: Model, xy: Array, height: Array, bed: Ground, sonar: Array | None
) -> tuple[list[Proposal], Array]:
    """Proposals, the surest first, and the logit that each point lies on an object."""
    logits, votes = np.full(len(xy), layout.NEVER, dtype=np.float32), []
    for window, rows, pixel, owned in _windows(xy, encoding.drawable(height)):
        relief = partial(_relief, bed, window)
        place = None if sonar is None else (sonar - window.corners[0]) / encoding.PIXEL
        picture = encoding.encode(pixel, height[rows], relief, window.shape, place)
        cells, voxels = _run_augmented(model, picture)
        logits[rows] = np.where(owned.ravel()[pixel], voxels, logits[rows])
        voting = owned[:: layout.STRIDE, :: layout.STRIDE]
        voting = voting & (sigmoid(cells[layout.PRESENCE]) > LEAST_PRESENCE)
        cast = cells[:, voting].astype(float)
        centres = (np.argwhere(voting)[:, ::-1] + 0.5) * layout.CELL + (window.west, window.south)
        cast[layout.OFFSET] += centres.T
        votes.append(cast)
    return _gather(np.hstack(votes)) if votes else [], logits


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _relief(bed: Ground, window: Grid, pixels: Array) -> Array:
    row, column = np.divmod(pixels, window.columns)
    return bed.relief(np.stack([window.x[column], window.y[row]]).T)


def _run_augmented(model: Model, picture: encoding.EncodedImage) -> tuple[Array, Array]:
    """The cells' and the points' outputs, averaged over a half turn: test-time augmentation."""
    half_turn, (_, rows, columns) = np.s_[:, ::-1, ::-1], picture.image.shape
    row, column = np.divmod(picture.pixels, columns)
    cells, voxels = model.run(picture.image)
    logits = layout.voxel_logits(voxels, rows, picture.bands, row, column)
    if sigmoid(cells[layout.PRESENCE].max()) > WORTH_A_SECOND_LOOK:
        image = np.ascontiguousarray(picture.image[half_turn])
        image[encoding.VIEW] *= -1
        turned_cells, voxels = model.run(image)
        turned_cells[layout.OFFSET] *= -1
        cells = (cells + turned_cells[half_turn]) / 2
        turned = picture.bands, rows - 1 - row, columns - 1 - column
        logits = (logits + layout.voxel_logits(voxels, rows, *turned)) / 2
    return cells, logits[picture.voxel]


def _windows(xy: Array, drawn: Array) -> Iterator[tuple[Grid, Array, Array, Array]]:
    """Each window, the rows and pixels of its `drawn` points, and the pixels that it owns."""
    row, column = _pixels(xy[:, 1]), _pixels(xy[:, 0])
    for strip, south, own_rows in _spans(row, drawn):
        down, across = row[strip] - south, column[strip]
        for part, west, own_columns in _spans(across, True):
            edges = np.array([west, south]) * encoding.PIXEL - ASIDE
            window = Grid(edges[0], edges[1], encoding.PIXEL, len(own_rows), len(own_columns))
            pixel = np.add(down[part] * window.columns - west, across[part], dtype=np.intp)
            yield window, strip[part], pixel, np.outer(own_rows, own_columns)


def _pixels(metres: Array) -> Array:
    pixels = np.empty(len(metres), dtype=np.int32)
    for part in chunks(len(metres)):
        pixels[part] = np.floor((metres[part] + ASIDE) / encoding.PIXEL)
    return pixels


def _spans(pixels: Array, among: Array | bool) -> Iterator[tuple[Array, int, Array]]:
    """Along one axis: each window's points, its first pixel, and the pixels that it owns."""
    if len(pixels) < FEWEST_POINTS:
        return
    first = (int(pixels.min()) - BORDER) // layout.MULTIPLE
    past = (int(pixels.max()) + BORDER) // layout.MULTIPLE + 1
    parts = -((first - past) * layout.MULTIPLE // WINDOW)
    edges = (np.linspace(first, past, parts + 1).astype(int) * layout.MULTIPLE).tolist()
    for low, high in pairwise(edges):
        start, end = max(low - CONTEXT, edges[0]), min(high + CONTEXT, edges[-1])
        inside = np.flatnonzero((pixels >= start) & (pixels < end) & among)
        if len(inside) >= FEWEST_POINTS:
            yield inside, start, np.repeat([False, True, False], np.diff([start, low, high, end]))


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
