"""Random crops of examples, with what the network should say of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.grid import Grid
from leadline.detection import encoding, layout
from leadline.training.examples import Example

PIXELS = 128
SIDE = PIXELS * encoding.PIXEL
VISIBLE = 10  # objects with fewer points are neither taught nor held against the network
LONGEST, PIECE = 6.5, 3.0  # metres; a crop does not show the middle of a longer thing
VOXEL_SAMPLES = 2048
SHADES = 46  # to a unit of an image, which goes in bytes, or a GPU would wait for it
FULL_WEIGHT_BOULDERS = 3  # in a crop; more share their weight, or rock would drown the debris
_CELLS = Grid(0, 0, layout.CELL, PIXELS // layout.STRIDE, PIXELS // layout.STRIDE).centres()
_CELLS = (_CELLS @ (1, 1j)).astype(np.complex64)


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
    if focus is None:
        focus = example.boxes[(example.labels != "boulder") | (rng.random() < 0.25)]
    middle = draw_middle(rng, example, focus)
    angle, mirror, zoom = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1]), rng.uniform(0.92, 1.08)
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    turn = np.array([[cos, -sin * mirror], [sin, cos * mirror]])

    kept = len(x) if rng.random() < 0.7 else int(len(x) * rng.uniform(0.25, 1))
    to_pixels = (turn / 1000 / encoding.PIXEL).astype(np.float32)
    shift = ((SIDE / 2 - turn @ middle) / encoding.PIXEL).astype(np.float32)
    reach = int(1000 * SIDE / 2 * (abs(cos) + abs(sin)) / zoom**2) + 1
    (west, east), (south, north) = np.add.outer(1000 * middle, (-reach, reach)).astype(int).tolist()
    x, y = x[:kept], y[:kept]
    rows = np.flatnonzero((x > west) & (x < east) & (y > south) & (y < north))
    x, y = x.take(rows).astype(np.float32), y.take(rows).astype(np.float32)
    u, v = (a * x + b * y + c for (a, b), c in zip(to_pixels, shift, strict=True))
    inside = np.flatnonzero((np.minimum(u, v) >= 0) & (np.maximum(u, v) < PIXELS))
    rows, pixel = rows[inside], v[inside].astype(np.intp) * PIXELS + u[inside].astype(np.intp)
    rise = np.float32(zoom * rng.uniform(0.92, 1.08) / 1000)
    height, relief = example.points[2:].take(rows, axis=1) * rise
    relief_at = np.zeros(PIXELS**2, dtype=np.float32)
    relief_at[pixel] = relief
    sonar = turn @ example.sonar / encoding.PIXEL + shift
    picture = encoding.encode(
        pixel, height, relief_at.take, (PIXELS, PIXELS), None if np.isnan(sonar[0]) else sonar
    )

    target = example.target[rows]
    hits = np.bincount(target, minlength=len(example.boxes) + 1)[1:]
    seen = np.flatnonzero(hits)
    boxes, names = example.boxes[seen], example.labels[seen]
    boxes[:, :2] = (boxes[:, :2] - middle) @ turn.T + SIDE / 2
    boxes[:, 2:4] *= zoom
    boxes[:, 4] = angle + mirror * boxes[:, 4]
    cells = _cell_truth(boxes, names, hits[seen], labels)
    image = np.multiply(picture.image, SHADES, out=picture.image)
    image = np.rint(image, out=image).clip(-127, 127, out=image).astype(np.int8)
    return Crop(image, *cells, *_voxel_truth(rng, picture, target))


def _cell_truth(
    boxes: Array, names: Array, hits: Array, labels: Sequence[str]
) -> tuple[Array, Array, Array, Array, Array]:
    """Cells near an object's middle vote for it. Those towards its edge may say what they like."""
    present, box_weight = np.zeros((2, len(_CELLS)), dtype=np.float32)
    presence_weight, label = np.ones_like(present), np.zeros(len(_CELLS), dtype=np.int64)
    votes = np.zeros((len(_CELLS), 5), dtype=np.float32)
    if not len(boxes):
        return present, presence_weight, label, votes, box_weight

    x, y, length, width, angle = boxes.T.astype(np.float32)[..., None]
    spare = (length - PIECE) / 2 * (length > LONGEST)  # each cell votes for the piece that it is on
    length, heading = length - 2 * spare, np.exp(1j * angle)
    local = (_CELLS - (x + 1j * y)) * heading.conj()
    local.real -= local.real.clip(-spare, spare)
    half = np.maximum([length / 2, width / 2], 0.24)
    reach = np.square(local.real / half[0]) + np.square(local.imag / half[1])
    mine = np.flatnonzero(reach.min(axis=0) < 1)
    own = reach[:, mine].argmin(axis=0)

    offset = -local[own, mine] * heading[own, 0]
    codes = layout.shape_code(length, width, angle)[:, own, 0]
    votes[mine] = np.vstack([offset.real, offset.imag, codes]).T
    label[mine] = np.array([labels.index(name) for name in names])[own]
    is_rock = names == "boulder"
    worth = np.where(is_rock, min(1, FULL_WEIGHT_BOULDERS / max(is_rock.sum(), 1)), 1)[own]
    is_core, is_taught = reach[own, mine] < 0.6**2, hits[own] >= VISIBLE
    cells = np.pi * half.prod(axis=0)[own, 0] * (0.6 / layout.CELL) ** 2
    present[mine] = is_core & is_taught
    presence_weight[mine] = present[mine] * (6 / cells) ** 0.7
    box_weight[mine] = is_taught * np.where(is_core, 1, 0.2) * worth / cells
    return present, presence_weight, label, votes, box_weight


def _voxel_truth(rng: Rng, picture: encoding.EncodedImage, target: Array) -> tuple[Array, Array]:
    """The voxels of some points, and whether those points lie on objects."""
    if not len(target):
        return np.zeros(VOXEL_SAMPLES, dtype=np.intp), np.zeros(VOXEL_SAMPLES, dtype=np.float32)
    rows = rng.integers(len(target), size=VOXEL_SAMPLES)
    voxel = picture.voxel[rows]
    index = picture.bands[voxel] * PIXELS**2 + picture.pixels[voxel]
    return index, (target[rows] > 0).astype(np.float32)
