"""The soundings round each target, packed small enough for a web page."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import PointClass, Target
from leadline.detection.findings import Findings, core_near
from leadline.review.depths import Reviewed
from leadline.tiles import Tile

# A point is one 32-bit word: its kind, then x, y and z in ten bits each across a cube.
BED, OWN, OTHER, NOISE = range(4)
STEPS = 1023
_SHIFTS = np.array([20, 10, 0], np.uint32)

POINTS_IN_REPORT = 500_000  # about 2.7 MB
FEWEST_POINTS, MOST_POINTS = 200, 9000  # for one target
REACHES_THAT_COUNT = 1, 10  # metres between which a larger target gets more of them
LEAST_SURROUNDINGS = 0.5  # metres
POINTS_FOR_FIELDS = 200_000
MOST_FOLDED = POINTS_FOR_FIELDS // FEWEST_POINTS  # only the tallest rocks of fields get a patch

_KIND_OF_CLASS = np.full(256, NOISE, np.uint32)
_KIND_OF_CLASS[PointClass.BED] = BED
_KIND_OF_CLASS[[PointClass.OBJECT, PointClass.STRUCTURE]] = OTHER


class Patches:
    """Gathers a cube of soundings for each target, from the tiles that it reaches."""

    def __init__(self, findings: Findings, reviewed: Sequence[Reviewed]) -> None:
        # Accepted soundings may lie far above a target, and the page has those already.
        targets = [
            replace(each.target, z_top=each.measured.z_top or each.target.z_top)
            for each in reviewed
        ]
        self._members = findings.members
        self._middles = np.array([(t.x, t.y, (t.z_top + t.z_bed) / 2) for t in targets]).round(3)
        self._reaches = np.array([_reach(target) for target in targets])
        single = [n for n, target in enumerate(targets) if not target.is_folded]
        folded = [n for n, target in enumerate(targets) if target.is_folded]
        folded = sorted(folded, key=lambda n: -targets[n].height)[:MOST_FOLDED]
        self._limits: dict[int, int] = {}
        for numbers, points in ((single, POINTS_IN_REPORT), (folded, POINTS_FOR_FIELDS)):
            shares = self._reaches[numbers].clip(*REACHES_THAT_COUNT) ** 2
            limits = (points * shares / shares.sum()).clip(FEWEST_POINTS, MOST_POINTS).astype(int)
            self._limits |= dict(zip(numbers, limits.tolist(), strict=True))
        self._drawn = np.array([*self._limits], int)
        self._centres = self._middles.reshape(-1, 3)[self._drawn, :2]
        self._words = dict.fromkeys(self._limits, np.empty(0, np.uint32))

    def cut(self, tile: Tile, classes: Array) -> dict[int, Array]:
        """One tile's part of each patch. Threads may call this at once."""
        parts = {}
        for place, near in core_near(tile, self._centres, self._reaches[self._drawn]):
            number = int(self._drawn[place])
            kinds = _KIND_OF_CLASS[classes[near]]
            if number < len(self._members):
                others = np.flatnonzero(kinds != BED)
                kinds[others[np.isin(tile.rows[near[others]], self._members[number])]] = OWN
            offsets = tile.xyz.take(near, axis=0) - self._middles[number]
            words = _pack(offsets / self._reaches[number], kinds)
            parts[number] = _limited(words, self._limits[number])
        return parts

    def add(self, parts: dict[int, Array]) -> None:
        for number, words in parts.items():
            self._words[number] = _limited(
                np.append(self._words[number], words), self._limits[number]
            )

    def for_page(self) -> list[dict[str, Any]]:
        packed = {number: words.astype("<u4").tobytes() for number, words in self._words.items()}
        texts = {number: base64.b64encode(content).decode() for number, content in packed.items()}
        cubes = enumerate(zip(self._middles.tolist(), self._reaches.tolist(), strict=True))
        return [{"middle": at, "reach": reach, "points": texts.get(n)} for n, (at, reach) in cubes]


def _reach(target: Target) -> float:
    size = max(np.hypot(target.length, target.width), target.z_top - target.z_bed)
    return round(float(size / 2 + max(LEAST_SURROUNDINGS, size / 5)), 2)


def _pack(offsets: Array, kinds: Array) -> Array:
    """Sorted words, so that the order of the input leaves no trace."""
    inside = abs(offsets[:, 2]) <= 1
    steps = np.rint((offsets[inside] + 1) * (STEPS / 2)).astype(np.uint32)
    x, y, z = (steps << _SHIFTS).T
    return np.sort(kinds[inside].astype(np.uint32) << 30 | x | y | z)


def _limited(words: Array, limit: int) -> Array:
    """At most `limit` words, of which the target's own take up to half."""
    is_own = words >> 30 == OWN
    own = _thin(words[is_own], limit // 2)
    return np.concatenate([own, _thin(words[~is_own], limit - len(own))])


def _thin(words: Array, limit: int) -> Array:
    """Keep one point in each voxel, so that only crowded places lose any."""
    voxel = 4.0
    while len(words) > limit:
        x, y, z = ((words >> _SHIFTS[:, None] & STEPS) / voxel).astype(np.uint32)
        words = words[np.unique(words >> 30 << 30 | x << 20 | y << 10 | z, return_index=True)[1]]
        voxel *= max(1.2, np.sqrt(len(words) / limit))
    return words
