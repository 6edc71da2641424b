"""The soundings round each target, packed small enough for a web page."""

import base64
from typing import Any

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Findings, PointClass, Target, Targets
from leadline.detection.nearby import soundings_near

# A point is one 32-bit word: its kind, then x, y and z in ten bits each across a cube.
BED, OWN, OTHER, NOISE = range(4)
STEPS = 1023
_SHIFTS = np.array([20, 10, 0], np.uint32)

POINTS_IN_REPORT = 500_000  # about 2.7 MB
FEWEST_POINTS, MOST_POINTS = 200, 9000  # for one target
LEAST_SURROUNDINGS = 0.5  # metres


def cut_patches(findings: Findings, targets: Targets) -> list[dict[str, Any]]:
    """A cube of soundings for each of `targets`, which starts with the findings' own, in order."""
    limit = int(np.clip(POINTS_IN_REPORT / max(len(targets), 1), FEWEST_POINTS, MOST_POINTS))
    kind_of_class = np.full(256, NOISE, np.uint32)
    kind_of_class[PointClass.BED] = BED
    kind_of_class[[PointClass.OBJECT, PointClass.STRUCTURE]] = OTHER
    reaches = np.array([_reach(target) for target in targets])
    patches = []
    for number, near in enumerate(soundings_near(findings.cloud.xyz, targets.xy, reaches)):
        target, reach = targets[number], float(reaches[number])
        near = near[findings.examined[near]]
        centre = (target.x, target.y, (target.z_top + target.z_bed) / 2)
        kinds = np.where(findings.owner[near] == number, OWN, kind_of_class[findings.classes[near]])
        words = _pack((findings.cloud.xyz.take(near, axis=0) - centre) / reach, kinds)
        is_own = words >> 30 == OWN
        own = _thin(words[is_own], limit // 2)
        words = np.concatenate([own, _thin(words[~is_own], limit - len(own))])
        text = base64.b64encode(words.astype("<u4").tobytes()).decode()
        patches.append({"reach": reach, "points": text})
    return patches


def _reach(target: Target) -> float:
    size = max(np.hypot(target.length, target.width), target.z_top - target.z_bed)
    return round(float(size / 2 + max(LEAST_SURROUNDINGS, size / 5)), 2)


def _pack(offsets: Array, kinds: Array) -> Array:
    """Sorted words, so that the order of the input leaves no trace."""
    inside = abs(offsets[:, 2]) <= 1
    steps = np.rint((offsets[inside] + 1) * (STEPS / 2)).astype(np.uint32)
    x, y, z = (steps << _SHIFTS).T
    return np.sort(kinds[inside].astype(np.uint32) << 30 | x | y | z)


def _thin(words: Array, limit: int) -> Array:
    """Keep one point in each voxel, so that only crowded places lose any."""
    voxel = 4.0
    while len(words) > limit:
        x, y, z = ((words >> _SHIFTS[:, None] & STEPS) / voxel).astype(np.uint32)
        words = words[np.unique(words >> 30 << 30 | x << 20 | y << 10 | z, return_index=True)[1]]
        voxel *= max(1.2, np.sqrt(len(words) / limit))
    return words
