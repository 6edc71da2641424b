"""From a point cloud to a target list."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from leadline.clouds.arcs import find_arcs
from leadline.clouds.classification import find_covers, tile_shape
from leadline.clouds.ground import PLANE_BAND, PLANE_TILT_DEG, fit_plane
from leadline.clouds.lines import LINE_FIELDS, compare_lines, judge_offsets
from leadline.clouds.orientation import check_upright, upside_down
from leadline.clouds.region import region_test
from leadline.clouds.segmentation import FEWEST_POINTS
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud, as_cloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Part, Stream, as_stream
from leadline.core.targets import PointClass, Targets, label_rank
from leadline.detection.areas import coverage_cell
from leadline.detection.findings import Findings
from leadline.detection.model import Model, as_classifier, as_detector
from leadline.detection.seams import settle
from leadline.detection.tile_detector import TileDetector, find_origins
from leadline.tiles import Job

PLANE_SAMPLE = 2_000_000  # points of a larger survey that the plane is fitted to
_NOISE = PointClass.LOW_NOISE, PointClass.HIGH_NOISE
LINE_SAMPLE, LINE_CELL = 300_000, 1.0  # soundings, and metres, by which lines are compared
FIELDS = ("intensity", *LINE_FIELDS)  # of a cloud, those that detection uses
_ARCS_UNDONE = (
    "The arcs that a tripod sonar draws were undone first. Pictures and least depths keep the "
    "soundings as recorded."
)
_SORTING_SHARE = 0.1  # of the progress bar


def detect(
    cloud: PointCloud | Stream | ArrayLike,
    *,
    seabed: str = "curved",
    roi: float | Sequence[float] | None = None,
    model: Path | str | Model | None = None,
    classifier: Path | str | Model | None = None,
) -> Targets:
    """List what lies on the bed.

    Args:
        cloud, seabed, roi, model, classifier: as for `examine`.

    Returns:
        Obstructions first, then named debris, unknown things, boulders and structures.

    Examples:
        >>> xyz = np.random.default_rng(0).uniform((0, 0, -9), (30, 30, -8.95), (5000, 3))
        >>> xyz[(abs(xyz[:, :2] - 15) < (3, 1.2)).all(axis=1), 2] += 2.6  # a container
        >>> [(target.label, round(target.height, 1)) for target in detect(xyz)]
        [('obstruction', 2.6)]
    """
    return search(_in_memory(cloud), Job(), seabed, roi, model, classifier, coverage=False).targets


def examine(
    cloud: PointCloud | Stream | ArrayLike,
    *,
    seabed: str = "curved",
    roi: float | Sequence[float] | None = None,
    model: Path | str | Model | None = None,
    classifier: Path | str | Model | None = None,
    progress: Progress = silent,
) -> Findings:
    """List what lies on the bed, and class every point as bed, object, structure or noise.

    Args:
        cloud: a cloud, or an (n, 3) array in metres with z up.
        seabed: `curved`, or `plane` for the 20 cm band round a RANSAC plane of "Multi-Dimensional
            Underwater Point Cloud Detection Based on Deep Learning".
        roi: the side in metres of a square about the origin, as in that paper, or
            `xmin, ymin, xmax, ymax[, zmin, zmax]` with x and y in the file's units.
        model: a file from `leadline train`, in place of the shipped detector. One that was
            trained on a plane bed always uses a plane.
        classifier: a PointNet or PointConv from `leadline train`, to name what the detector finds.

    Returns:
        The targets, with each point's class, height and target, and what bed was searched.

    Examples:
        >>> bed = np.random.default_rng(0).uniform((0, 0, -9), (30, 30, -8.95), (5000, 3))
        >>> np.unique(examine(bed).classes).tolist()
        [40]
    """
    return search(_in_memory(cloud), Job(), seabed, roi, model, classifier, progress, heights=True)


def search(
    points: Stream,
    job: Job,
    seabed: str = "curved",
    roi: float | Sequence[float] | None = None,
    model: Path | str | Model | None = None,
    classifier: Path | str | Model | None = None,
    progress: Progress = silent,
    *,
    coverage: bool = True,
    heights: bool = False,
) -> Findings:
    """As `examine`, for a survey of any size, on the job's threads or its cluster."""
    if seabed not in ("curved", "plane"):
        raise LeadlineError(f"seabed: {seabed!r} is not known; choose curved or plane.")
    check_upright(points)
    detector, shape = as_detector(model), tile_shape(points)
    second = None if classifier is None else as_classifier(classifier)
    keep = None if roi is None else region_test(roi, points.frame)
    tiling = job.split(points, shape, keep=keep, progress=part_of(progress, 0, _SORTING_SHARE))
    if len(points) and not len(tiling):
        raise LeadlineError(
            f"{points.source}: no point lies in the region of interest; "
            "compare it with the extent that `leadline info` gives."
        )
    examined, plane = int(tiling.counts.sum()), None
    on_plane = "plane" in (seabed, detector.encoder.get("seabed"))
    if on_plane and examined >= FEWEST_POINTS:
        plane = level_plane(_kept(points, keep, examined).sample(PLANE_SAMPLE).xyz, points.source)
    origins = find_origins(tiling, points, shape.margin)
    cell = coverage_cell(points, tiling, shape) if coverage else None
    covers = () if on_plane else find_covers(_kept(points, keep, examined), tiling, shape.margin)
    arcs = find_arcs(points) if detector.undoes_arcs and not on_plane else None
    in_tile = TileDetector(
        detector, second, plane, origins, covers, shape.margin, cell, heights, arcs
    )

    classes = np.full(len(points), PointClass.UNCLASSIFIED, dtype=np.uint8)
    height, pieces, panels, unjudged = np.zeros(len(points) * heights), [], [], examined
    progress = part_of(progress, _SORTING_SHARE, 1)
    for tile in tiling.map(in_tile, progress=progress, step="finding objects"):
        panels.append(tile.panel if tile else None)
        if tile:
            classes[tile.rows] = tile.classes
            if tile.height is not None:
                height[tile.rows] = tile.height
            pieces += tile.pieces
            unjudged -= len(tile.rows)
    found = settle(pieces, classes)
    found.sort(key=lambda pair: (label_rank(pair[0].label), -pair[0].y, pair[0].x))
    rows = tuple(replace(target, id=f"T{n:03}") for n, (target, _) in enumerate(found, 1))
    members = [members for _, members in found]
    method = (*_method(on_plane, detector, second), *_cautions(points, classes, unjudged))
    targets = Targets(rows, points.frame)
    if arcs:
        method += (_ARCS_UNDONE,)
    warnings = _line_warnings(points, classes)
    return Findings(
        points, tiling, targets, members, classes, height, panels, (*method, *warnings), warnings
    )


def level_plane(xyz: Array, source: str) -> Array:
    """The tire paper's bed, or a refusal if the scan has none."""
    plane = fit_plane(xyz)
    if plane is None:
        raise LeadlineError(
            f"{source}: no plane within {PLANE_TILT_DEG:g}° of level fits; give `seabed='curved'`."
        )
    return plane


def _in_memory(cloud: PointCloud | Stream | ArrayLike) -> Stream:
    return as_stream(cloud.whole() if isinstance(cloud, Stream) else as_cloud(cloud))


def _kept(points: Stream, keep: Callable[[PointCloud], Array] | None, count: int) -> Stream:
    def parts() -> Iterator[Part]:
        return ((chunk.xyz[keep(chunk)] if keep else chunk.xyz, {}) for chunk in points)

    return Stream(parts, count)


def _method(on_plane: bool, model: Model, classifier: Model | None) -> list[str]:
    band = model.encoder.get("band", PLANE_BAND)
    lines = [
        f"The bed is everything within {band:g} m of one RANSAC plane, which hides "
        "objects lower than that."
        if on_plane
        else "The bed is a robust curved surface that passes under objects and across shadows.",
        "Geometry finds every solid, and a network outlines and names the small ones. "
        + model.provenance,
    ]
    if classifier:
        lines.append(
            "A second network then names each target as one of: "
            f"{', '.join(classifier.labels)}. {classifier.provenance}"
        )
    return [
        *lines,
        "A score is the probability that the label is right or, without a name, that something is "
        "there. Names were calibrated on simulated scans and may be too sure on real ones."
        if model.calibration and not classifier
        else "A score is the network's own confidence. It is not calibrated, so use it to rank.",
    ]


def _line_warnings(points: Stream, classes: Array) -> tuple[str, ...]:
    """A step between survey lines raises false targets, and makes least depths doubtful."""
    if not any(name in points.blank for name in LINE_FIELDS):
        return ()
    sample = points.with_fields(classification=classes).sample(LINE_SAMPLE)
    bed = sample.select(sample.fields["classification"] == PointClass.BED)
    return tuple(judge_offsets(compare_lines(bed, LINE_CELL), None)[1])


def _cautions(points: Stream, classes: Array, unjudged: int) -> list[str]:
    low, high = (np.count_nonzero(classes == np.uint8(kind)) for kind in _NOISE)
    lines = [f"Set aside as noise {high:,} soundings above the bed and {low:,} below it."]
    if unjudged:
        lines.append(
            f"{unjudged:,} points lie too far from others to show a bed, and were not searched."
        )
    if points.z_declared and (finding := upside_down(points)):
        lines.append(f"Check the direction of z. As it was declared, {finding}.")
    return lines
