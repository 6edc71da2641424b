"""The soundings on and round listed targets, gathered from a survey's tiles."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.targets import PointClass, Target, Targets
from leadline.detection.findings import Findings, core_near, reaching
from leadline.tiles import Tile

ACCEPTED = (PointClass.BED, PointClass.OBJECT, PointClass.STRUCTURE)
UNSTATED_SIZE = 1.0  # metres; the side of a target whose size a person left blank
EDGE = 0.05  # metres beyond a footprint within which a sounding is still on it


@dataclass(frozen=True, eq=False)
class Soundings:
    """Some of a survey's points: their row numbers in it, and their (n, 3) positions."""

    rows: Array
    xyz: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> "Soundings":
        return Soundings(self.rows[chosen], self.xyz[chosen])

    def shoalest_first(self) -> "Soundings":
        """Sorted, with ties settled by position so that the order of the input cannot matter."""
        return self[np.lexsort(self.xyz.T)[::-1]]


NO_SOUNDINGS = Soundings(np.empty(0, int), np.empty((0, 3)))


def footprint_of(target: Target) -> Footprint:
    length = target.length or target.width or UNSTATED_SIZE
    return Footprint.of(
        replace(target, length=length, width=target.width or min(length, UNSTATED_SIZE))
    )


def soundings_round(
    findings: Findings, targets: Sequence[Target], margin: float, classes: Collection[int]
) -> Iterator[tuple[int, Soundings]]:
    """Each target's index, and the soundings of some classes within `margin` of its footprint.

    A target is yielded as soon as its tiles are in, and not at all if it has no such soundings.
    """
    boxes, centres = [footprint_of(target) for target in targets], Targets(tuple(targets)).xy
    reaches = np.array([np.hypot(box.length / 2 + margin, box.width / 2 + margin) for box in boxes])
    is_wanted = np.isin(np.arange(256), list(classes))

    def gather(_: int, tile: Tile) -> dict[int, Soundings]:
        kept = np.flatnonzero(is_wanted[findings.classes[tile.rows]])
        tile = replace(tile, xyz=tile.xyz[kept], rows=tile.rows[kept], core=tile.core[kept])
        points = Soundings(tile.rows, tile.xyz)
        return {
            n: points[near[boxes[n].reach(tile.xyz[near], margin) <= 1]]
            for n, near in core_near(tile, centres, reaches)
            if len(near)
        }

    reached = [reaching(box, centres, reaches).tolist() for box in findings.tiling.boxes]
    tiles = [number for number, near in enumerate(reached) if near]
    awaited = Counter(n for near in reached for n in near)
    parts: defaultdict[int, list[Soundings]] = defaultdict(list)
    for number, found in zip(tiles, findings.tiling.visit(gather, tiles), strict=True):
        for n in reached[number]:
            awaited[n] -= 1
            parts[n] += [found[n]] if found.get(n) else []
            if not awaited[n] and (whole := parts.pop(n)):
                rows, xyz = zip(*((part.rows, part.xyz) for part in whole), strict=True)
                yield n, Soundings(np.concatenate(rows), np.vstack(xyz))
