"""From a point cloud to a target list."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from leadline import tiles
from leadline.clouds.bed import PLANE_BAND, PLANE_TILT_DEG, fit_plane
from leadline.clouds.orientation import check_upright, upside_down
from leadline.clouds.region import inside_region
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud, as_cloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.targets import NOT_MAN_MADE, Findings, PointClass, Target, Targets
from leadline.detection.model import LISTED_FROM, Model, as_classifier, as_detector
from leadline.detection.samples import classify
from leadline.detection.scores import UNCALIBRATED, judge
from leadline.detection.sightings import Sighting, sight

TILE_SIDE, TILE_MARGIN = 64.0, 4.0
FEWEST_POINTS = 30  # in a tile, for a bed and anything on it


def detect(
    cloud: PointCloud | ArrayLike,
    *,
    seabed: str = "curved",
    roi: float | Sequence[float] | None = None,
    model: Path | str | Model | None = None,
    classifier: Path | str | Model | None = None,
) -> Targets:
    """List what lies on the bed. See `examine` for the arguments."""
    return examine(cloud, seabed=seabed, roi=roi, model=model, classifier=classifier).targets


def examine(
    cloud: PointCloud | ArrayLike,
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
    """
    cloud = as_cloud(cloud)
    if seabed not in ("curved", "plane"):
        raise LeadlineError(f"seabed: {seabed!r} is not known; choose curved or plane.")
    check_upright(cloud)
    detector, namer = as_detector(model), None if classifier is None else as_classifier(classifier)
    on_plane = "plane" in (seabed, detector.encoder.get("seabed"))
    examined = inside_region(cloud, roi)
    rows = np.flatnonzero(examined)
    xyz = cloud.xyz if roi is None else cloud.xyz[rows]
    plane = level_plane(xyz, cloud.source) if on_plane and len(xyz) >= FEWEST_POINTS else None

    classes = np.full(len(cloud), PointClass.UNCLASSIFIED, dtype=np.uint8)
    owner, height = np.full(len(cloud), -1, dtype=np.int32), np.zeros(len(cloud))
    found: list[Target] = []
    done = 0
    for tile in tiles.split(xyz, TILE_SIDE, TILE_MARGIN):
        progress(done / len(xyz), "finding objects")
        at, core = rows[tile.rows], tile.core
        done += int(np.count_nonzero(core))
        if _too_sparse(xyz, tile.rows):
            continue
        objects, tile_classes, tile_height = _examine_tile(xyz, tile.rows, detector, namer, plane)
        classes[at[core]], height[at[core]] = tile_classes[core], tile_height[core]
        for target, members in objects:
            # Both tiles see an object on their border; the first to hold much of it lists it.
            if core[members].mean() > 0.2 and np.mean(owner[at[members]] >= 0) < 0.5:
                owner[at[members]] = len(found)
                found.append(target)
    classes[owner >= 0] = PointClass.OBJECT
    targets, owner = _numbered(found, owner)
    unjudged = np.sum(classes[rows] == PointClass.UNCLASSIFIED)
    method = (*_method(on_plane, detector, namer), *_cautions(cloud, unjudged))
    return Findings(cloud, Targets(targets, cloud.frame), classes, owner, height, examined, method)


def level_plane(xyz: Array, source: str) -> Array:
    """The tire paper's bed, or a refusal if the scan has none."""
    plane = fit_plane(xyz)
    if plane is None:
        raise LeadlineError(
            f"{source}: no plane within {PLANE_TILT_DEG:g}° of level fits it; use --seabed curved."
        )
    return plane


def _too_sparse(xyz: Array, rows: Array) -> bool:
    """Whether a tile's soundings are a handful, or about a metre apart or more."""
    if len(rows) > 2 * (TILE_SIDE + 2 * TILE_MARGIN) ** 2:
        return False
    square_metres = len(np.unique(np.floor(xyz[rows, :2]), axis=0))
    return len(rows) < max(FEWEST_POINTS, 1.5 * square_metres)


def _examine_tile(
    xyz: Array, rows: Array, model: Model, namer: Model | None, plane: Array | None
) -> tuple[list[tuple[Target, Array]], Array, Array]:
    """Targets with their rows in the tile, and each point's class and height."""
    # Whole millimetres from the tile's corner are the same in every frame, unit and format.
    millimetres = np.rint([xyz[:, axis].take(rows) * 1000 for axis in range(3)])
    corner = np.append(millimetres[:2].min(axis=1), 0)
    local, (west, south, _) = (millimetres.T - corner) / 1000, corner / 1000
    if plane is not None:
        plane = np.array([*plane[:2], plane @ (west, south, 1)])
    sightings, classes, height = sight(local, model, plane)
    objects = []
    for seen in sightings:
        if target := _judged(seen, model):
            if namer:
                target = _renamed(target, seen, namer, local, height)
            target = replace(target, x=float(target.x + west), y=float(target.y + south))
            objects.append((target, seen.candidate.rows))
        else:
            members = seen.candidate.rows
            classes[members[classes[members] == PointClass.HIGH_NOISE]] = PointClass.BED
    return objects, classes, height


def _judged(seen: Sighting, model: Model) -> Target | None:
    """A network without calibration is taken at its word."""
    target, proposal = seen.target, seen.candidate.proposal
    if model.calibration:
        return judge(target, seen.evidence, proposal is not None, model.calibration)
    if proposal and proposal.presence >= model.named_from:
        return replace(target, score=proposal.presence)
    return judge(replace(target, label="unknown"), seen.evidence, bool(proposal), UNCALIBRATED)


def _renamed(target: Target, seen: Sighting, namer: Model, xyz: Array, height: Array) -> Target:
    """The target under the classifier's label, or as unknown if no label is likely."""
    rows, proposal = seen.candidate.rows, seen.candidate.proposal
    odds = classify(namer, [np.column_stack([xyz[rows, :2], height[rows]])])[0]
    present = max(target.score, proposal.presence if proposal else 0)
    label = namer.labels[odds.argmax()] if odds.max() >= LISTED_FROM else "unknown"
    chance = 1.0 if label == "unknown" else float(odds.max())
    return replace(target, label=label, score=present * chance)


def _numbered(found: list[Target], owner: Array) -> tuple[tuple[Target, ...], Array]:
    """Man-made targets first, then unknown ones, then boulders; each group from north to south."""
    groups = {label: -number for number, label in enumerate(NOT_MAN_MADE)}
    order = sorted(
        range(len(found)),
        key=lambda n: (groups.get(found[n].label, -len(groups)), -found[n].y, found[n].x),
    )
    place = np.append(np.argsort(order), -1).astype(np.int32)
    return tuple(replace(found[n], id=f"T{i:03}") for i, n in enumerate(order, 1)), place[owner]


def _method(on_plane: bool, model: Model, namer: Model | None) -> list[str]:
    band = model.encoder.get("band", PLANE_BAND)
    lines = [
        f"The bed is everything within {band:g} m of one RANSAC plane, which hides "
        "objects lower than that."
        if on_plane
        else "The bed is a robust curved surface that passes under objects and across shadows.",
        f"A network proposes and names targets. {model.provenance}",
    ]
    if namer:
        lines.append(
            f"A second network then names each target as one of: {', '.join(namer.labels)}. "
            f"{namer.provenance}"
        )
    return [
        *lines,
        "A score is the probability that the label is right or, for unknown, that something is "
        "there. Scores were calibrated on simulated scans and may be too sure on real ones."
        if model.calibration and not namer
        else "A score is the network's own confidence. It is not calibrated, so use it to rank.",
    ]


def _cautions(cloud: PointCloud, unjudged: int) -> list[str]:
    lines = []
    if unjudged:
        lines.append(
            f"{unjudged:,} points lie too far from others to show a bed, and were not searched."
        )
    if cloud.z_declared and (finding := upside_down(cloud)):
        lines.append(f"Check the direction of z. As it was declared, {finding}.")
    return lines
