"""The tire paper's augmentation: flat images and samples of points, turned in 5° steps."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.footprint import Footprint
from leadline.detection.boxes import FlatEncoder, flatten
from leadline.detection.samples import SampleEncoder
from leadline.io.points.shapes import LabelledShape
from leadline.training.crops import VISIBLE, draw_middle
from leadline.training.examples import FEWEST_SHAPE_POINTS, Example

TURNS = 72
FEWEST_DRAWN = 3  # points; an object that went with the bed cannot be taught


class FlatImage(NamedTuple):
    """An image, its boxes as west, south, east and north in pixels, and their labels' numbers."""

    image: Array
    boxes: Array
    labels: Array


def rotation(steps: int, turns: int = TURNS) -> Array:
    """Anticlockwise in plan, for columns of x and y."""
    angle = 2 * np.pi * steps / turns
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def without_bed(example: Example, encoder: FlatEncoder, only: Collection[str] = ()) -> Example:
    """The points that flat images show, and the objects that they show.

    Only one point is kept in each square centimetre.
    """
    rows = encoder.standing(example.points[2] / 1000)
    hits, drawn = (
        np.bincount(target, minlength=len(example.boxes) + 1)[1:]
        for target in (example.target, example.target[rows])
    )
    shown = (hits >= VISIBLE) & (drawn >= FEWEST_DRAWN)
    if only:
        shown &= np.isin(example.labels, list(only))
    x, y = example.points[:2, rows].astype(np.int64) // 10
    rows = rows[np.sort(np.unique(x * 2**16 + y, return_index=True)[1])]
    points, target = example.points.take(rows, axis=1), np.zeros(len(rows), dtype=np.uint16)
    return Example(points, target, example.boxes[shown], example.labels[shown])


def flat_image(
    example: Example, labels: Sequence[str], pixel: float, side: int, middle: Array, turn: Array
) -> FlatImage:
    """The square about `middle` of an example `without_bed`, and the boxes centred in it."""
    to_pixels, shift = turn / pixel, side / 2 - turn @ middle / pixel
    uv = (to_pixels / 1000).astype(np.float32) @ example.points[:2].astype(np.float32)
    uv += shift[:, None].astype(np.float32)
    centres = example.boxes[:, :2] @ to_pixels.T + shift
    inside = np.flatnonzero(((centres >= 0.01) & (centres < side - 0.01)).all(axis=1))
    boxes = []
    for number in inside:
        box = Footprint(*centres[number], *example.boxes[number, 2:])
        along, across = to_pixels @ box.axes[0], np.linalg.norm(to_pixels[0])
        sizes = {"length": box.length * across, "width": box.width * across}
        boxes.append(replace(box, angle=np.arctan2(along[1], along[0]), **sizes).bounds())
    numbers = np.array([labels.index(name) for name in example.labels[inside]], dtype=np.int64)
    return FlatImage(flatten(uv.T, side), np.reshape(boxes, (-1, 4)).astype(np.float32), numbers)


def draw_flat(
    rng: Rng, example: Example, labels: Sequence[str], pixel: float, side: int
) -> FlatImage:
    """A random square, turned by a whole number of steps, perhaps mirrored, and a little zoomed."""
    middle = draw_middle(rng, example, example.boxes)
    turn = rotation(int(rng.integers(TURNS))) * (1, rng.choice([-1, 1])) * rng.uniform(0.92, 1.08)
    return flat_image(example, labels, pixel, side, middle, turn)


def turned(sample: Array, turn: Array) -> Array:
    return np.column_stack([sample[:, :2] @ turn.T, sample[:, 2]]).astype(np.float32)


def draw_sample(rng: Rng, shape: LabelledShape, encoder: SampleEncoder) -> Array:
    """A scanned object is turned, mirrored and sometimes thinned; a CAD model is only stretched."""
    points = shape.points
    if not shape.scanned:
        return encoder.draw(rng, points * rng.uniform(0.85, 1.15, 3).astype(np.float32))
    if rng.random() < 0.3:
        count = max(int(len(points) * rng.uniform(0.1, 1)), FEWEST_SHAPE_POINTS)
        points = points[rng.permutation(len(points))[:count]]
    turn = rotation(int(rng.integers(TURNS))) * (1, rng.choice([-1, 1]))
    return turned(encoder.draw(rng, points * np.float32(rng.uniform(0.92, 1.08))), turn)
