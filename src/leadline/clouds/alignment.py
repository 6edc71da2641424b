"""Aligning one scan with another: by relief in plan, then in height and tilt, then by GICP."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy.spatial import KDTree

from leadline.clouds.ground import fit_ground
from leadline.clouds.matching import match_relief, overlap_cells
from leadline.clouds.poses import UP, move, tilt_about
from leadline.core.arrays import Array, chunks
from leadline.core.errors import require
from leadline.core.threads import THREADS

RADIUS = 50.0  # of a scan, only this much about its middle is used; a BV5000 reaches 30 m
VOXEL = 0.1
RELIEF_BAND = (-0.25, 0.8)  # about the bed: objects, without the multipath below them
SURFACE_BAND = (-0.3, 1.5)  # also the feet of walls and piles, but not the water surface
SMOOTHING_NEIGHBOURS = 10
PLANE_NEIGHBOURS = 20
ICP_REACHES = (2.5, 1.0)  # in point spacings; short, so that a pile's two sides do not attract
MIN_LEAD = 2.0  # featureless beds lead by under 0.5, and sparse debris on mud by about 4
PATCH = 0.4  # beds are compared in patches of this size for height and tilt
SAME_BED = 0.05  # beds that differ by more after levelling are not in the same place
LIKELY_TILT = 0.05  # a small overlap may not argue for much more than this, in radians
RESIDUAL_POINTS = 3000
_AT_ONCE = 65_536  # points, which sort within the cache

NO_OVERLAP = "it does not overlap the other stations"
FEATURELESS = "the shared bed is featureless, or its pattern repeats"
NO_MATCH = "its relief matches the other stations' nowhere within reach"


@dataclass(frozen=True, eq=False)
class Outline:
    """A scan, thinned for alignment.

    Attributes:
        relief: points on and just above the bed.
        surface: smoothed points for ICP, about `spacing` apart.
        bed: points on the fitted bed.
    """

    relief: Array
    surface: Array
    bed: Array
    spacing: float

    @cached_property
    def planes(self) -> tuple[Any, Any]:
        """The surface with its local planes, and its tree, as ICP takes them."""
        small_gicp = require("small_gicp", "register")
        cloud = small_gicp.PointCloud(self.surface)
        tree = small_gicp.KdTree(cloud)
        small_gicp.estimate_normals_covariances(cloud, tree, PLANE_NEIGHBOURS, THREADS)
        return cloud, tree

    @cached_property
    def footprint(self) -> Array:
        """A point in each patch of the surface, for measuring overlap."""
        return _voxel_means(self.surface, np.ones(len(self.surface)), PATCH)[0]


@dataclass(frozen=True, eq=False)
class Alignment:
    """The motion found and, if position and heading could not be fixed, why not."""

    pose: Array
    problem: str = ""


Placed: TypeAlias = tuple[Outline, Array]
"""An outline and its pose."""


def outline(parts: Iterable[Array], middle: Array) -> Outline | None:
    """Thin a scan that lies near the origin, whatever its order; None if it shows no bed."""
    voxels = np.empty(0, np.int64), np.empty((4, 0))
    for xyz in parts:
        near = np.maximum(np.abs(xyz[:, 0] - middle[0]), np.abs(xyz[:, 1] - middle[1])) < RADIUS
        xyz = xyz if near.all() else xyz[near]
        more = [_voxel_sums(xyz[rows], 1.0, VOXEL / 2) for rows in chunks(len(xyz), _AT_ONCE)]
        voxels = _summed(*map(np.hstack, zip(voxels, *more, strict=True)))
    points, counts = _means(voxels[1])
    if len(points) < PLANE_NEIGHBOURS:
        return None
    height = fit_ground(points).height(points)
    low, high = RELIEF_BAND
    on_bed = (height > low) & (height < high)
    low, high = SURFACE_BAND
    solid = (height > low) & (height < high)
    surface, spacing = _smoothed(*_voxel_means(points[solid], counts[solid], VOXEL))
    bed = points[on_bed] - height[on_bed, None] * UP
    bed = _voxel_means(bed, np.ones(len(bed)), VOXEL)[0]
    found = Outline(points[on_bed], surface, bed, spacing)
    return found if len(surface) >= PLANE_NEIGHBOURS else None


def overlap(one: Placed, others: Sequence[Placed]) -> float:
    """The area, in m², that a scan shares with any of the others."""
    theirs = [move(pose, each.footprint) for each, pose in others] or [np.empty((0, 3))]
    return float(len(overlap_cells(move(one[1], one[0].footprint), np.concatenate(theirs), 1.0)))


def place(moving: Placed, fixed: Sequence[Placed], reach: float, reach_deg: float) -> Alignment:
    """A pose good to a decimetre or, where the bed cannot fix the plan, height and tilt alone."""
    scan, start = moving
    if not (fixed := [each for each in fixed if overlap(moving, [each])]):
        return Alignment(start, NO_OVERLAP)
    relief = np.concatenate([move(pose, each.relief) for each, pose in fixed])
    match = match_relief(relief, move(start, scan.relief), reach, reach_deg)
    if match is None:
        return Alignment(start, NO_OVERLAP)
    rough = match.pose @ start if match.lead >= MIN_LEAD else start
    bed = np.concatenate([move(pose, each.bed) for each, pose in fixed])
    levelling, misfit = _match_beds(bed, move(rough, scan.bed))
    if match.lead >= MIN_LEAD:
        return Alignment(levelling @ rough)
    if misfit > SAME_BED:
        return Alignment(start, NO_MATCH)
    return Alignment(levelling @ start, FEATURELESS)


def refine(moving: Placed, fixed: Placed) -> tuple[Array, Array]:
    """Generalized ICP (Segal, Haehnel and Thrun 2009), from poses good to about a spacing.

    Gives the motion from the moving scan's own frame to the fixed one's, and its information.
    """
    (source, _), (target, tree) = moving[0].planes, fixed[0].planes
    relative = np.linalg.inv(fixed[1]) @ moving[1]
    for reach in ICP_REACHES:
        result = require("small_gicp", "register").align(
            target,
            source,
            tree,
            relative,
            max_correspondence_distance=reach * max(fixed[0].spacing, moving[0].spacing),
            rotation_epsilon=1e-4,
            translation_epsilon=5e-4,
        )
        relative = np.array(result.T_target_source)
    return relative, np.array(result.H)


def residual(one: Placed, others: Sequence[Placed]) -> float | None:
    """The median distance between a scan's surface and the others', where they saw the same."""
    scan, pose = one
    gaps = [np.empty(0)]
    for other, other_pose in (each for each in others if overlap(one, [each])):
        sample = scan.surface[:: len(scan.surface) // RESIDUAL_POINTS + 1]
        sample = move(np.linalg.inv(other_pose) @ pose, sample)
        cloud, tree = other.planes
        nearest, squared = map(np.array, tree.batch_nearest_neighbor_search(sample))
        gap = np.sum((sample - other.surface[nearest]) * cloud.normals()[nearest, :3], axis=1)
        gaps.append(gap[squared < (ICP_REACHES[0] * max(scan.spacing, other.spacing)) ** 2])
    found = np.abs(np.concatenate(gaps))
    return float(np.median(found)) if len(found) else None


def fit_slope(xy: Array, z: Array) -> tuple[Array, Array, float]:
    """A robust plane: a point on it, its upward normal, and the median distance from it."""
    centre = xy.mean(axis=0)
    design = np.column_stack([xy - centre, np.ones(len(xy))])
    misfit = z - np.median(z)
    for _ in range(8):
        scatter = 1.48 * np.median(np.abs(misfit)) + 0.002
        weighted = design.T / (1 + (misfit / (2 * scatter)) ** 2)
        prior = np.diag([1, 1, 0]) * (3 * scatter / LIKELY_TILT) ** 2  # neighbours err together
        plane = np.linalg.solve(weighted @ design + prior, weighted @ z)
        misfit = z - design @ plane
    return np.append(centre, plane[2]), np.append(-plane[:2], 1), float(np.median(np.abs(misfit)))


def _match_beds(fixed: Array, moving: Array) -> tuple[Array, float]:
    """The tilt and rise that lay one bed on another, and the median gap that is left."""
    flat = np.array([1, 1, 0])
    patches = _voxel_means(moving, np.ones(len(moving)), PATCH)[0]
    distance, nearest = KDTree(fixed[:, :2]).query(patches[:, :2], distance_upper_bound=PATCH / 2)
    if (seen := np.isfinite(distance)).sum() < 3:
        return np.eye(4), np.inf
    below = fixed[nearest[seen], 2]
    point, normal, misfit = fit_slope(patches[seen, :2], patches[seen, 2] - below)
    centre = point * flat + [0, 0, np.median(patches[seen, 2])]
    return tilt_about(centre, normal, [0, 0, -point[2]]), misfit


def _voxel_means(xyz: Array, weights: Array, size: float) -> tuple[Array, Array]:
    return _means(_voxel_sums(xyz, weights, size)[1])


def _voxel_sums(xyz: Array, weights: Array | float, size: float) -> tuple[Array, Array]:
    """Each voxel's key, and (4, n) sums of x, y, z and 1. Whole numbers sum alike in any order."""
    x, y, z = (np.floor(axis / size).astype(np.int64) & 0x1FFFFF for axis in xyz.T)
    columns = (*(np.rint(axis * 1e4) for axis in xyz.T), np.ones(len(xyz)))
    return _summed(x << 42 | y << 21 | z, (column * weights for column in columns))


def _summed(keys: Array, columns: Iterable[Array]) -> tuple[Array, Array]:
    keys, voxel = np.unique(keys, return_inverse=True)
    return keys, np.array([np.bincount(voxel, column) for column in columns], float)


def _means(sums: Array) -> tuple[Array, Array]:
    """Each voxel's mean point and total weight."""
    return np.ascontiguousarray((sums[:3] / (1e4 * sums[3])).T), sums[3]


def _smoothed(points: Array, counts: Array) -> tuple[Array, float]:
    """Average away the saw-tooth arcs, which differ between stations, and drop lone echoes."""
    if len(points) < SMOOTHING_NEIGHBOURS:
        return points, VOXEL
    distance, near = KDTree(points).query(points, SMOOTHING_NEIGHBOURS)
    spacing = max(VOXEL, float(np.median(distance[:, 2])))
    weight = np.sqrt(counts[near]) * (distance < 4 * spacing)
    means = np.einsum("nk,nkd->nd", weight, points[near]) / weight.sum(axis=1)[:, None]
    return means[distance[:, 5] < 3 * spacing], spacing
