"""Random crops of examples, with what the network should say of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.detection import encoding, layout
from leadline.training.examples import Example

PIXELS = 128
SIDE = PIXELS * encoding.PIXEL
VISIBLE = 10  # objects with fewer points are neither taught nor held against the network
VOXEL_SAMPLES = 2048
_CELLS = Grid(0, 0, layout.CELL, PIXELS // layout.STRIDE, PIXELS // layout.STRIDE).centres()


class Crop(NamedTuple):
    """An image and its ground truth. The weights say how much each cell counts in each loss."""

    image: Array
    present: Array
    presence_weight: Array
    label: Array
    box: Array  # offset, then shape code
    box_weight: Array
    voxel: Array
    on_object: Array


def draw_middle(rng: Rng, example: Example, boxes: Array) -> Array:
    """Where to centre a crop: most often near one of `boxes`, and otherwise anywhere."""
    if len(boxes) and rng.random() < 0.8:
        return rng.choice(boxes)[:2] + rng.uniform(-0.3, 0.3, 2) * SIDE
    some = example.points[:2, :300]
    return rng.uniform(some.min(axis=1), some.max(axis=1)) / 1000


def draw_crop(
    rng: Rng, example: Example, labels: Sequence[str], focus: Array | None = None
) -> Crop:
    """Turn, mirror, stretch and thin a random square, most often one that holds an object.

    Args:
        focus: the boxes of the objects to prefer, if not all.
    """
    x, y = example.points[:2]
    middle = draw_middle(rng, example, example.boxes if focus is None else focus)
    angle, mirror, zoom = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1]), rng.uniform(0.92, 1.08)
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    turn = np.array([[cos, -sin * mirror], [sin, cos * mirror]])

    kept = len(x) if rng.random() < 0.7 else int(len(x) * rng.uniform(0.25, 1))
    to_pixels = (turn / 1000 / encoding.PIXEL).astype(np.float32)
    shift = ((SIDE / 2 - turn @ middle) / encoding.PIXEL).astype(np.float32)
    u, v = (a * x[:kept] + b * y[:kept] + c for (a, b), c in zip(to_pixels, shift, strict=True))
    rows = np.flatnonzero((np.minimum(u, v) >= 0) & (np.maximum(u, v) < PIXELS))
    pixel = v[rows].astype(np.intp) * PIXELS + u[rows].astype(np.intp)
    rise = np.float32(zoom * rng.uniform(0.92, 1.08) / 1000)
    height, relief = example.points[2:].take(rows, axis=1) * rise
    relief_at = np.zeros(PIXELS**2, dtype=np.float32)
    relief_at[pixel] = relief
    picture = encoding.encode(pixel, height, relief_at.take, (PIXELS, PIXELS))

    target = example.target[rows]
    hits = np.bincount(target, minlength=len(example.boxes) + 1)[1:]
    objects = []
    for index in np.flatnonzero(hits):
        *centre, length, width, heading = example.boxes[index]
        east, north = turn @ (centre - middle) + SIDE / 2
        box = Footprint(east, north, length * zoom, width * zoom, angle + mirror * heading)
        objects.append((box, labels.index(example.labels[index]), hits[index]))
    return Crop(picture.image, *_cell_truth(objects), *_voxel_truth(rng, picture, target))


def _cell_truth(
    objects: list[tuple[Footprint, int, int]],
) -> tuple[Array, Array, Array, Array, Array]:
    """Cells near an object's middle vote for it. Those towards its edge may say what they like."""
    present, box_weight = np.zeros((2, len(_CELLS)), dtype=np.float32)
    presence_weight, label = np.ones_like(present), np.zeros(len(_CELLS), dtype=np.int64)
    boxes, nearest = np.zeros((len(_CELLS), 5), dtype=np.float32), np.full(len(_CELLS), 1.0)
    for box, name, hits in objects:
        half = np.maximum([box.length / 2, box.width / 2], 0.24)
        reach = np.hypot(*(box.local(_CELLS) / half).T)
        mine, core = reach < nearest, reach < np.minimum(nearest, 0.6)
        nearest[mine], label[mine] = reach[mine], name
        boxes[mine, :2], boxes[mine, 2:] = (box.x, box.y) - _CELLS[mine], layout.shape_code(box)
        present[mine] = presence_weight[mine] = box_weight[mine] = 0
        if hits >= VISIBLE:
            cells = np.pi * half.prod() * (0.6 / layout.CELL) ** 2
            present[core], presence_weight[core] = 1, (6 / cells) ** 0.7
            box_weight[mine] = np.where(core[mine], 1, 0.2) / cells
    return present, presence_weight, label, boxes, box_weight


def _voxel_truth(rng: Rng, picture: encoding.EncodedImage, target: Array) -> tuple[Array, Array]:
    """The voxels of some points, and whether those points lie on objects."""
    if not len(target):
        return np.zeros(VOXEL_SAMPLES, dtype=np.intp), np.zeros(VOXEL_SAMPLES, dtype=np.float32)
    rows = rng.integers(len(target), size=VOXEL_SAMPLES)
    voxel = picture.voxel[rows]
    index = picture.bands[voxel] * PIXELS**2 + picture.pixels[voxel]
    return index, (target[rows] > 0).astype(np.float32)
