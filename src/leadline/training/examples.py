"""Labelled scans, levelled on their bed and thinned, ready to be cropped for training."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from leadline import tiles
from leadline.clouds.ground import Ground, fit_ground, plane_bed
from leadline.clouds.orientation import check_upright
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.core.targets import Target, Targets
from leadline.detection import encoding
from leadline.detection.pipeline import examine, level_plane
from leadline.io.points.shapes import LabelledShape
from leadline.io.staging import staged_file
from leadline.simulation.backgrounds import lay_into
from leadline.simulation.families import draw_setting
from leadline.simulation.piles import simulate_pile
from leadline.simulation.varied import simulate_varied, varied_stock

FEWEST_POINTS = 300
PILE_EVERY = 25  # one simulated scan in so many is a crop round bridge piles
BACKGROUND_SIDE, BACKGROUND_EVERY, FEWEST_BACKGROUNDS = 24.0, 30, 20
FEWEST_SHAPE_POINTS, MOST_SHAPE_POINTS = 30, 8192
UNSIZED_LENGTH, UNSIZED_HEIGHT = 0.8, 1.0  # for a row that gives only x and y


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


def make_example(scan: LabelledScan, seabed: str = "curved") -> Example:
    """For a scan at most 60 m across."""
    xyz, boxes = scan.cloud.xyz, [Footprint.of(target) for target in scan.targets]
    source = scan.cloud.source
    bed = fit_ground(xyz) if seabed == "curved" else plane_bed(xyz, level_plane(xyz, source))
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


def listed_examples(scan: LabelledScan, seabed: str = "curved") -> Iterator[Example]:
    """Examples from a survey of any size. Without a `target` field, the list labels the points."""
    check_upright(scan.cloud)
    xyz, centres, numbers = scan.cloud.xyz, scan.targets.xy, scan.cloud.fields.get("target")
    sized = [_sized(target) for target in scan.targets]
    for tile in tiles.Job().split(xyz, tiles.Shape(lattice=2, side=52, margin=3, most=len(xyz))):
        points = tile.xyz
        if len(points) < FEWEST_POINTS:
            continue
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        inside = np.flatnonzero(((centres > low - 1) & (centres < high + 1)).all(axis=1))
        renumbered = np.zeros(len(sized) + 1, dtype=np.uint16)
        renumbered[inside + 1] = np.arange(len(inside)) + 1
        fields = {} if numbers is None else {"target": renumbered[numbers[tile.rows]]}
        cloud = PointCloud(points, fields=fields, source=scan.cloud.source)
        targets = Targets(tuple(sized[row] for row in inside))
        yield make_example(LabelledScan(cloud, targets), seabed)


def is_varied(seed: int) -> bool:
    return seed % PILE_EVERY != PILE_EVERY - 1


def simulated_example(seed: int, cache: Path, seabed: str = "curved") -> Example:
    path = cache / (f"scene-{seed}.npz" if seabed == "curved" else f"scene-{seed}-{seabed}.npz")
    if not path.exists():
        scan = simulate_varied(seed) if is_varied(seed) else simulate_pile(seed)
        with staged_file(path) as scratch:
            np.savez(scratch, **asdict(make_example(scan, seabed)))
    with np.load(path) as arrays:
        return Example(**arrays)


def background_examples(cloud: PointCloud, scenes: int) -> list[Example]:
    """Simulated objects in random parts of a measured bed, to go with so many simulated scenes.

    Its own boulders are model-labelled, by the shipped detector, and all else is taught as bed.
    """
    findings, examples = examine(cloud), []
    for seed in range(max(scenes // BACKGROUND_EVERY, min(scenes, FEWEST_BACKGROUNDS))):
        rng = np.random.default_rng([seed, 4])
        inside = np.abs(cloud.xyz - rng.choice(cloud.xyz))[:, :2].max(axis=1) < BACKGROUND_SIDE / 2
        owner = findings.owner[inside]
        boulders = [
            n for n in np.unique(owner[owner >= 0]) if findings.targets[n].label == "boulder"
        ]
        numbers = np.zeros(len(findings.targets) + 1, dtype=np.uint16)
        numbers[boulders] = np.arange(len(boulders)) + 1
        part = PointCloud(cloud.xyz[inside], fields={"target": numbers[owner]}, source=cloud.source)
        bed = LabelledScan(part, Targets(tuple(findings.targets[n] for n in boulders)))
        stock = varied_stock(draw_setting(seed).tires)
        examples.append(make_example(lay_into(rng, bed, rng.choice([0.05, 0.2, 0.3]), stock)))
    return examples


def cut_out(example: Example, only: Collection[str] = ()) -> Iterator[LabelledShape]:
    """The objects that have enough points to show a shape, with heights from the bed."""
    on_object = np.flatnonzero(example.target)
    for number, label in enumerate(example.labels, start=1):
        rows = on_object[example.target[on_object] == number][:MOST_SHAPE_POINTS]
        if len(rows) >= FEWEST_SHAPE_POINTS and (not only or label in only):
            yield LabelledShape(example.points[:3, rows].T / np.float32(1000), str(label))


def shapes_in(
    data: Iterable[LabelledScan | LabelledShape], only: Collection[str] = ()
) -> Iterator[LabelledShape]:
    """Every shape, and the objects in every scan; with `only`, just those of these labels."""
    for item in data:
        if isinstance(item, LabelledShape):
            yield item
        else:
            yield from (shape for each in listed_examples(item) for shape in cut_out(each, only))


def _sized(target: Target) -> Target:
    """A row may give no sizes, or a diameter alone."""
    length = target.length if target.length > 0 else UNSIZED_LENGTH
    width = target.width if target.width > 0 else length
    height = target.height if target.height > 0 else UNSIZED_HEIGHT
    return replace(target, length=length, width=width, height=height)


def _thinned(xyz: Array, height: Array) -> Array:
    """A shuffled choice of points that still fills every voxel that was full."""
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(encoding.drawable(height))
    pixel = Grid.covering(xyz, encoding.PIXEL).index(xyz)[rows]
    voxel = pixel * encoding.BAND_COUNT + encoding.band_of(height[rows])
    crowd = np.bincount(voxel)[voxel]
    return rng.permutation(rows[rng.random(len(rows)) * crowd < 1.75 * encoding.FULL])


def _inside_boxes(xyz: Array, height: Array, bed: Ground, scan: LabelledScan) -> Array:
    """Point labels for a scan that has only a list: what stands clear of the bed in each box."""
    target = np.zeros(len(xyz), dtype=np.uint16)
    proud = np.flatnonzero(height > np.maximum(1.5 * bed.grid.sample(bed.thickness, xyz), 0.03))
    for number, row in enumerate(scan.targets, start=1):
        inside = Footprint.of(row).reach(xyz[proud], margin=0.05) < 1
        target[proud[inside & (height[proud] < row.height + 0.2)]] = number
    return target
