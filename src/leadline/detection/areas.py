"""The parts of a survey that each get a plan and a coverage grid."""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Findings, PointClass
from leadline.detection.coverage import Coverage, assess_coverage, coverage_grid

BLOCK = 5.0  # metres; the resolution at which areas are told apart
GAP_BLOCKS = 4
STRAY_SHARE = 0.001  # a part with less of the survey than this, and few points, is strays
MOST_STRAYS = 200
MOST_AREAS = 8


@dataclass(frozen=True, eq=False)
class Area:
    """The soundings of bed, objects and structures in one part of a survey, and its coverage."""

    xyz: Array
    classes: Array
    coverage: Coverage


def survey_areas(findings: Findings) -> list[Area]:
    """Each well separated part, largest first.

    One grid over far-apart stations, or out to a stray point, would be too coarse to show a gap.
    """
    classes = findings.classes
    points = np.flatnonzero(is_solid(findings))
    if not len(points):
        return []
    xyz = findings.cloud.xyz
    least = max(2, min(MOST_STRAYS, STRAY_SHARE * len(points)))
    parts = [part for part in _split(xyz, points) if len(part) > least] or [points]
    if len(parts) > MOST_AREAS:
        parts = [np.concatenate(parts)]
    parts.sort(key=len, reverse=True)
    return [_assess(xyz.take(part, axis=0), classes[part], findings.height[part]) for part in parts]


def is_solid(findings: Findings) -> Array:
    """Which points were examined, and found to be bed, object or structure."""
    kinds = np.zeros(256, bool)
    kinds[[PointClass.BED, PointClass.OBJECT, PointClass.STRUCTURE]] = True
    return findings.examined & kinds.take(findings.classes)


def _assess(xyz: Array, classes: Array, height: Array) -> Area:
    ground = classes != PointClass.STRUCTURE
    misfit = (height * (classes == PointClass.BED))[ground]
    coverage = assess_coverage(xyz.compress(ground, axis=0), coverage_grid(xyz), misfit)
    return Area(xyz, classes, coverage)


def _split(xyz: Array, points: Array) -> list[Array]:
    """Cut along each wide empty band that runs north or east, and again within each part."""
    for axis in (0, 1):
        places = xyz[:, axis][points]
        if np.ptp(places) < GAP_BLOCKS * BLOCK:
            continue
        blocks = np.floor(places / BLOCK)
        used = np.unique(blocks)
        cuts = used[1:][np.diff(used) > GAP_BLOCKS]
        if 0 < len(cuts) <= MOST_STRAYS:
            side = np.searchsorted(cuts, blocks, side="right")
            parts = (points[side == number] for number in range(len(cuts) + 1))
            return [area for part in parts for area in _split(xyz, part)]
    return [points]
