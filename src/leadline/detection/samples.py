"""Objects as fixed-size samples of points, and naming them with PointNet or PointConv.

Such a network takes `points`, (samples, n, 3), and answers with `odds`, (samples, labels).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.detection.model import Model

PAPER_POINTS = 2048
CENTRE_SHARE = 4  # PointConv's first layer gathers round one point in this many
JITTER = 0.01  # of an object's radius, given to repeated points so that they have neighbours
POINTS_AT_ONCE = 8192  # bounds the memory that PointConv's distances take


@dataclass(frozen=True)
class SampleEncoder:
    """How an object becomes a sample.

    Attributes:
        points: in a sample.
        keeps_size: whether it stays in metres. If not it fills the unit sphere, as in ModelNet.
    """

    points: int = PAPER_POINTS
    keeps_size: bool = False

    def draw(self, rng: Rng, xyz: Array) -> Array:
        """A centred random sample. An object with too few points repeats them."""
        xyz = xyz - xyz.mean(axis=0)
        radius = max(float(np.sqrt(np.einsum("ij,ij->i", xyz, xyz).max())), 1e-9)
        sample = xyz[rng.choice(len(xyz), min(len(xyz), self.points), replace=False)]
        if (lacking := self.points - len(sample)) > 0:
            repeats = np.resize(sample, (lacking, 3)) + rng.normal(0, JITTER * radius, (lacking, 3))
            sample = np.vstack([sample, repeats])
        return (sample if self.keeps_size else sample / radius).astype(np.float32)


def farthest_first(samples: Array) -> Array:
    """Reorder each sample to start with PointConv's centres, each farthest from those before."""
    each, count = np.arange(len(samples)), samples.shape[1]
    axes = np.ascontiguousarray(samples.transpose(2, 0, 1))
    gaps = np.full(samples.shape[:2], np.inf, dtype=np.float32)
    rank = np.tile(np.arange(count, 2 * count), (len(samples), 1))
    for step in range(count // CENTRE_SHARE):
        chosen = gaps.argmax(axis=1)
        np.minimum(gaps, np.square(axes - axes[:, each, chosen, None]).sum(axis=0), out=gaps)
        rank[each, chosen], gaps[each, chosen] = step, -1
    return np.take_along_axis(samples, np.argsort(rank, axis=1)[..., None], axis=1)


def classify(model: Model, objects: Sequence[Array]) -> Array:
    """The probability of each of the model's labels, a row for each object of any size.

    A network that takes fewer than 2,048 points is shown several samples, and their mean is given.
    """
    encoder = SampleEncoder(**model.encoder)
    draws = max(PAPER_POINTS // encoder.points, 1)
    at_once = max(POINTS_AT_ONCE // (draws * encoder.points), 1)
    odds = [np.empty((0, len(model.labels)))]
    for first in range(0, len(objects), at_once):
        group = objects[first : first + at_once]
        samples = np.concatenate([_repeatable_samples(encoder, xyz, draws) for xyz in group])
        if model.architecture == "pointconv":
            samples = farthest_first(samples)
        odds.append(model.outputs(samples)[0].reshape(len(group), draws, -1).mean(axis=1))
    return np.vstack(odds)


def _repeatable_samples(encoder: SampleEncoder, xyz: Array, draws: int) -> Array:
    """The same samples whatever the order of the points, and wherever the object lies."""
    xyz = np.round(xyz - xyz.min(axis=0), 5)
    xyz, rng = xyz[np.lexsort(xyz.T[::-1])], np.random.default_rng(0)
    return np.stack([encoder.draw(rng, xyz) for _ in range(draws)])
