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
from leadline.detection.model import Model, load_model
from leadline.detection.scores import judge
from leadline.detection.sightings import sight

TILE_SIDE, TILE_MARGIN = 64.0, 4.0
FEWEST_POINTS = 30  # in a tile, for a bed and anything on it


def detect(
    cloud: PointCloud | ArrayLike,
    *,
    seabed: str = "curved",
    roi: float | Sequence[float] | None = None,
    model: Path | str | Model | None = None,
) -> Targets:
    """List what lies on the bed. See `examine` for the arguments."""
    return examine(cloud, seabed=seabed, roi=roi, model=model).targets


def examine(
    cloud: PointCloud | ArrayLike,
    *,
    seabed: str = "curved",
    roi: float | Sequence[float] | None = None,
    model: Path | str | Model | None = None,
    progress: Progress = silent,
) -> Findings:
    """List what lies on the bed, and class every point as bed, object, structure or noise.

    Args:
        cloud: a cloud, or an (n, 3) array in metres with z up.
        seabed: `curved`, or `plane` for the 20 cm band round a RANSAC plane of "Multi-Dimensional
            Underwater Point Cloud Detection Based on Deep Learning".
        roi: the side in metres of a square about the origin, as in that paper, or
            `xmin, ymin, xmax, ymax[, zmin, zmax]` with x and y in the file's units.
        model: a file from `leadline train`, in place of the shipped detector.
    """
    cloud = as_cloud(cloud)
    if seabed not in ("curved", "plane"):
        raise LeadlineError(f"seabed: {seabed!r} is not known; choose curved or plane.")
    check_upright(cloud)
    detector = model if isinstance(model, Model) else load_model(model)
    examined = inside_region(cloud, roi)
    rows = np.flatnonzero(examined)
    xyz = cloud.xyz if roi is None else cloud.xyz[rows]
    plane = _plane(xyz, cloud.source) if seabed == "plane" and len(xyz) >= FEWEST_POINTS else None

    classes = np.full(len(cloud), PointClass.UNCLASSIFIED, dtype=np.uint8)
    owner, height = np.full(len(cloud), -1, dtype=np.int32), np.zeros(len(cloud))
    found: list[Target] = []
    done = 0
    for tile in tiles.split(xyz, TILE_SIDE, TILE_MARGIN):
        progress(done / len(xyz), "finding objects")
        at, core = rows[tile.rows], tile.core
        done += np.count_nonzero(core)
        if len(at) < FEWEST_POINTS:
            continue
        objects, tile_classes, tile_height = _examine_tile(xyz, tile.rows, detector, plane)
        classes[at[core]], height[at[core]] = tile_classes[core], tile_height[core]
        for target, members in objects:
            # Both tiles see an object on their border; the first to hold much of it lists it.
            if core[members].mean() > 0.2 and np.mean(owner[at[members]] >= 0) < 0.5:
                owner[at[members]] = len(found)
                found.append(target)
    classes[owner >= 0] = PointClass.OBJECT
    targets, owner = _numbered(found, owner)
    method = _method(
        cloud, seabed, detector, unjudged=np.sum(classes[rows] == PointClass.UNCLASSIFIED)
    )
    return Findings(cloud, Targets(targets, cloud.frame), classes, owner, height, examined, method)


def _plane(xyz: Array, source: str) -> Array:
    plane = fit_plane(xyz)
    if plane is None:
        raise LeadlineError(
            f"{source}: no plane within {PLANE_TILT_DEG:g}° of level fits it; use --seabed curved."
        )
    return plane


def _examine_tile(
    xyz: Array, rows: Array, model: Model, plane: Array | None
) -> tuple[list[tuple[Target, Array]], Array, Array]:
    """Targets with their rows in the tile, and each point's class and height."""
    axes = [xyz[:, axis].take(rows) for axis in range(3)]
    west, south = axes[0].min(), axes[1].min()
    # Positions from the tile's corner, to 0.01 mm, are the same in every frame and unit.
    local = np.round([axes[0] - west, axes[1] - south, axes[2]], 5).T
    if plane is not None:
        plane = np.array([*plane[:2], plane @ (west, south, 1)])
    sightings, classes, height = sight(local, model, plane)
    objects = []
    for seen in sightings:
        proposed = seen.candidate.proposal is not None
        if target := judge(seen.target, seen.evidence, proposed, model.calibration):
            target = replace(target, x=float(target.x + west), y=float(target.y + south))
            objects.append((target, seen.candidate.rows))
        else:
            members = seen.candidate.rows
            classes[members[classes[members] == PointClass.HIGH_NOISE]] = PointClass.BED
    return objects, classes, height


def _numbered(found: list[Target], owner: Array) -> tuple[tuple[Target, ...], Array]:
    """Man-made targets first, then unknown ones, then boulders; each group from north to south."""
    groups = {label: -number for number, label in enumerate(NOT_MAN_MADE)}
    order = sorted(
        range(len(found)),
        key=lambda n: (groups.get(found[n].label, -len(groups)), -found[n].y, found[n].x),
    )
    place = np.append(np.argsort(order), -1).astype(np.int32)
    return tuple(replace(found[n], id=f"T{i:03}") for i, n in enumerate(order, 1)), place[owner]


def _method(cloud: PointCloud, seabed: str, model: Model, unjudged: int) -> tuple[str, ...]:
    lines = [
        "The bed is a robust curved surface that passes under objects and across shadows."
        if seabed == "curved"
        else f"The bed is everything within {PLANE_BAND:g} m of one RANSAC plane, which hides "
        "objects lower than that.",
        f"A network proposes and names targets. {model.provenance}",
        "A score is the probability that the label is right or, for unknown, that something is "
        "there. Scores were calibrated on simulated scans and may be too sure on real ones.",
    ]
    if unjudged:
        lines.append(
            f"{unjudged:,} points lie too far from others to show a bed, and were not searched."
        )
    if cloud.z_declared and (finding := upside_down(cloud)):
        lines.append(f"Check the direction of z. As it was declared, {finding}.")
    return tuple(lines)
