"""Labelled scans, levelled on their bed and thinned, ready to be cropped for training."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from leadline import tiles
from leadline.clouds.arcs import find_arcs
from leadline.clouds.ground import Ground, fit_ground, plane_bed
from leadline.clouds.orientation import check_upright
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.core.stream import as_stream
from leadline.core.targets import Target, Targets
from leadline.detection import encoding
from leadline.detection.pipeline import level_plane
from leadline.io.points.shapes import LabelledShape
from leadline.io.staging import staged_file
from leadline.simulation.piles import simulate_pile
from leadline.simulation.varied import simulate_varied

FEWEST_POINTS = 300
PILE_EVERY = 25  # one simulated scan in so many is a crop round bridge piles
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
        sonar: its x and y in metres if the points are echoes whose arcs were undone, or NaN.
    """

    points: Array
    target: Array
    boxes: Array
    labels: Array
    sonar: Array = field(default_factory=lambda: np.full(2, np.nan))


def without_arcs(scan: LabelledScan) -> LabelledScan | None:
    """A scan's echoes, as the default detector sees them, or None if it has no arcs."""
    arcs = find_arcs(as_stream(scan.cloud))
    if not (echoes := arcs and arcs.undo(scan.cloud.xyz)):
        return None
    return replace(
        scan, cloud=replace(scan.cloud.select(echoes.order[echoes.starts]), xyz=echoes.xyz)
    )


def make_example(scan: LabelledScan, seabed: str = "curved", undone: bool = False) -> Example:
    """For a scan at most 60 m across, whose arcs may have been `undone`."""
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
        sonar=-middle if undone else np.full(2, np.nan),
    )


def listed_examples(
    scan: LabelledScan, seabed: str = "curved", undo: bool = False
) -> Iterator[Example]:
    """Examples from a survey of any size. Without a `target` field, the list labels the points."""
    check_upright(scan.cloud)
    echoes = without_arcs(scan) if undo else None
    scan = echoes or scan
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
        yield make_example(LabelledScan(cloud, targets), seabed, echoes is not None)


def is_varied(seed: int) -> bool:
    return seed % PILE_EVERY != PILE_EVERY - 1


def simulated_example(seed: int, cache: Path, seabed: str = "curved") -> Example:
    """For the paper's networks, which see soundings as they were recorded."""
    path = cache / (f"scene-{seed}.npz" if seabed == "curved" else f"scene-{seed}-{seabed}.npz")
    simulate = simulate_varied if is_varied(seed) else simulate_pile
    return cached_example(path, lambda: make_example(simulate(seed), seabed))


def cached_example(path: Path, make: Callable[[], Example]) -> Example:
    if not path.exists():
        with staged_file(path) as scratch:
            np.savez(scratch, **asdict(make()))
    with np.load(path) as arrays:
        return Example(**arrays)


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
