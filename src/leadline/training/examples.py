"""Labelled scans, levelled on their bed and thinned, ready to be cropped for training."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from leadline import tiles
from leadline.clouds.bed import Bed, fit_bed
from leadline.clouds.orientation import check_upright
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.core.targets import Targets
from leadline.detection import encoding
from leadline.io.staging import staged_file
from leadline.simulation.surveys import simulate_varied

FEWEST_POINTS = 300
UNSIZED: dict[str, Any] = {
    "length": 0.8,
    "width": 0.8,
    "height": 1.0,
}  # for a row with only x and y


@dataclass(frozen=True, eq=False)
class Example:
    """Points in random order, and boxes.

    Attributes:
        points: (4, n) int16 millimetres of x, y, height above the bed, and the bed's relief.
        target: each point's box, counted from 1, or 0.
        boxes: (k, 5) fields of a `Footprint`.
        labels: of the boxes.
    """

    points: Array
    target: Array
    boxes: Array
    labels: Array


def make_example(scan: LabelledScan) -> Example:
    """For a scan at most 60 m across."""
    xyz, boxes = scan.cloud.xyz, [Footprint.of(target) for target in scan.targets]
    bed = fit_bed(xyz)
    height = bed.height(xyz)
    kept = _thinned(xyz, height)
    xyz, height = xyz[kept], height[kept]
    if "target" in scan.cloud.fields:
        target = scan.cloud.fields["target"][kept]
    else:
        target = _inside_boxes(xyz, height, bed, scan)
    middle = np.array([bed.grid.x.mean(), bed.grid.y.mean()])
    points = np.vstack([(xyz[:, :2] - middle).T, height, bed.relief(xyz)])
    rows = [(b.x - middle[0], b.y - middle[1], b.length, b.width, b.angle) for b in boxes]
    return Example(
        points=np.rint(points * 1000).astype(np.int16),
        target=target.astype(np.uint16),
        boxes=np.reshape(rows, (-1, 5)),
        labels=np.array([target.label for target in scan.targets], dtype=str),
    )


def listed_examples(scan: LabelledScan) -> Iterator[Example]:
    """Examples from a survey of any size, going by its list alone, which people may have edited."""
    check_upright(scan.cloud)
    xyz, centres = scan.cloud.xyz, scan.targets.xy
    sized = [
        t if min(t.length, t.width, t.height) > 0 else replace(t, **UNSIZED) for t in scan.targets
    ]
    for tile in tiles.split(xyz, side=50, margin=3):
        points = xyz[tile.rows]
        if len(points) >= FEWEST_POINTS:
            low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
            inside = np.flatnonzero(((centres > low - 1) & (centres < high + 1)).all(axis=1))
            targets = Targets(tuple(sized[row] for row in inside))
            yield make_example(LabelledScan(PointCloud(points), targets))


def simulated_example(seed: int, cache: Path) -> Example:
    path = cache / f"scene-{seed}.npz"
    if not path.exists():
        with staged_file(path) as scratch:
            np.savez(scratch, **asdict(make_example(simulate_varied(seed))))
    with np.load(path) as arrays:
        return Example(**arrays)


def _thinned(xyz: Array, height: Array) -> Array:
    """A shuffled choice of points that still fills every voxel that was full."""
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(encoding.drawable(height))
    pixel = Grid.covering(xyz, encoding.PIXEL).index(xyz)[rows]
    voxel = pixel * encoding.BAND_COUNT + encoding.band_of(height[rows])
    crowd = np.bincount(voxel)[voxel]
    return rng.permutation(rows[rng.random(len(rows)) * crowd < 1.75 * encoding.FULL])


def _inside_boxes(xyz: Array, height: Array, bed: Bed, scan: LabelledScan) -> Array:
    """Point labels for a scan that has only a list: what stands clear of the bed in each box."""
    target = np.zeros(len(xyz), dtype=np.uint16)
    proud = np.flatnonzero(height > np.maximum(1.5 * bed.grid.sample(bed.thickness, xyz), 0.03))
    for number, row in enumerate(scan.targets, start=1):
        inside = Footprint.of(row).reach(xyz[proud], margin=0.05) < 1
        target[proud[inside & (height[proud] < row.height + 0.2)]] = number
    return target
