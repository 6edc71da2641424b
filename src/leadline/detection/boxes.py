"""The tire paper's flat bird's-eye image, and proposals from the boxes that a network draws on it.

Such a network answers with `boxes`, each west, south, east and north in pixels, and `confidences`,
one for each box and label.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.detection.layout import NEVER
from leadline.detection.model import Model
from leadline.detection.proposals import FEWEST_POINTS, Proposal

CEILING = 2.4  # metres above the bed; higher echoes are fish, decks and the surface
OVERLAP = 96  # pixels that neighbouring windows share, so that each object is whole in one
LEAST_CONFIDENCE = 0.02
SAME_OBJECT_IOU = 0.4
CENTRE_ERROR = 0.06  # of an object's size; these networks give no error of their own


@dataclass(frozen=True)
class FlatEncoder:
    """How a scan becomes a flat image.

    Attributes:
        seabed: `curved`, or the paper's `plane`.
        band: metres above that bed within which points are removed with it.
        pixel: metres.
        window: the side in pixels of the images that the exported network takes.
    """

    seabed: str = "curved"
    band: float = 0.06
    pixel: float = 0.04
    window: int = 416

    def standing(self, height: Array) -> Array:
        """The rows that are left when the bed is removed."""
        return np.flatnonzero((height > self.band) & (height < CEILING))


def flatten(uv: Array, side: int) -> Array:
    """A square image, south row first, that is 1 wherever a point (in pixels) falls and else 0."""
    (u, v), image = uv.T, np.zeros((1, side, side), dtype=np.float32)
    inside = np.flatnonzero((np.minimum(u, v) >= 0) & (np.maximum(u, v) < side))
    image[0, v[inside].astype(np.intp), u[inside].astype(np.intp)] = 1
    return image


def box_overlaps(a: Array, b: Array) -> Array:
    """Intersection over union of rows of west, south, east and north; a row for each of `a`."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=2)
    area_a, area_b = ((box[:, 2:] - box[:, :2]).prod(axis=1) for box in (a, b))
    return shared / np.maximum(area_a[:, None] + area_b - shared, 1e-12)


def propose_boxes(model: Model, xy: Array, height: Array) -> tuple[list[Proposal], Array]:
    """As `proposals.propose`, for YOLOv3 and Faster R-CNN."""
    encoder = FlatEncoder(**model.encoder)
    rows = encoder.standing(height)
    points = xy[rows, :2]
    boxes, confidences = _draw_boxes(model, encoder, points / encoder.pixel, xy / encoder.pixel)
    proposals, on_object = [], np.full(len(xy), NEVER, dtype=np.float32)
    by_x = np.argsort(points[:, 0], kind="stable")
    east, north = np.ascontiguousarray(points[by_x].T)
    for number in _surest_of_each_object(boxes, confidences.max(axis=1, initial=0)):
        bounds, odds = boxes[number] * encoder.pixel, confidences[number]
        strip = slice(*np.searchsorted(east, bounds[::2]))
        inside = by_x[strip][(north[strip] >= bounds[1]) & (north[strip] <= bounds[3])]
        if len(inside) >= FEWEST_POINTS:
            on_object[rows[inside]] = -NEVER
            box = _footprint(bounds, points[inside])
            error = CENTRE_ERROR * float(np.sqrt(box.length * box.width))
            proposals.append(Proposal(box, float(odds.max()), odds / odds.sum(), error))
    return proposals, on_object


def _draw_boxes(model: Model, encoder: FlatEncoder, uv: Array, scan: Array) -> tuple[Array, Array]:
    """Run the network on each window over the scan, keeping the boxes that it answers for."""
    found = [np.empty((0, 4 + len(model.labels)))]
    for south, low_v, high_v in _spans(scan[:, 1], encoder.window):
        strip = uv[(uv[:, 1] >= south) & (uv[:, 1] < south + encoder.window)]
        for west, low_u, high_u in _spans(scan[:, 0], encoder.window):
            image = flatten(strip - (west, south), encoder.window)
            if not image.any():
                continue
            boxes, confidences = model.run(image)
            boxes = boxes + np.tile((west, south), 2)
            centres = (boxes[:, :2] + boxes[:, 2:]) / 2
            kept = ((centres >= (low_u, low_v)) & (centres < (high_u, high_v))).all(axis=1)
            kept &= confidences.max(axis=1) >= LEAST_CONFIDENCE
            found.append(np.hstack([boxes, confidences])[kept])
    rows = np.vstack(found)
    return rows[:, :4], rows[:, 4:]


def _spans(along: Array, window: int) -> Iterator[tuple[float, float, float]]:
    """Each window's start, and the limits of the part that it answers for, along one axis."""
    low, high, step = float(along.min()), float(along.max()), window - OVERLAP
    count = max(int(np.ceil((high - low - window) / step)), 0) + 1
    first = (low + high - window - (count - 1) * step) / 2
    for number in range(count):
        start = first + number * step
        begins = start + OVERLAP / 2 if number else -np.inf
        yield start, begins, start + window - OVERLAP / 2 if number < count - 1 else np.inf


def _surest_of_each_object(boxes: Array, confidence: Array) -> Iterator[int]:
    """Non-maximum suppression, whatever the label."""
    left = np.argsort(-confidence, kind="stable")
    while len(left):
        yield int(left[0])
        left = left[1:][box_overlaps(boxes[left[:1]], boxes[left[1:]])[0] < SAME_OBJECT_IOU]


def _footprint(bounds: Array, points: Array) -> Footprint:
    """The box as drawn or, where the points show a long object across it, along that object."""
    (x, y), (wide, tall) = (bounds[:2] + bounds[2:]) / 2, bounds[2:] - bounds[:2]
    lit = Footprint.around(points, trim=0.03)
    if lit.length > 2 * lit.width > 0:
        scale = float(np.hypot(wide, tall) / np.hypot(lit.length, lit.width))
        along = replace(lit, x=x, y=y, length=lit.length * scale, width=lit.width * scale)
        if box_overlaps(np.array([along.bounds()]), bounds[None])[0, 0] > 0.75:
            return along
    return Footprint(x, y, max(wide, tall), min(wide, tall), np.pi / 2 * (tall > wide))
