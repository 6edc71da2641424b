"""The result of detection: targets, with the evidence for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from leadline.clouds.classification import tile_shape
from leadline.core.arrays import Array, groups
from leadline.core.cloud import PointCloud
from leadline.core.stream import Stream, as_stream
from leadline.core.targets import Targets
from leadline.detection.areas import Panel, cover_tile, coverage_cell
from leadline.detection.nearby import soundings_near
from leadline.tiles import Job, Tile, Tiling


@dataclass(frozen=True, eq=False)
class Findings:
    """Targets with the evidence for them. The arrays follow the survey's points.

    Attributes:
        points: the survey, which need not fit in memory.
        tiling: of the points in the region of interest. It lasts as long as its job.
        targets: obstructions first, then named debris, unknown things, boulders and structures.
        members: the rows of each target's points.
        classes: a `PointClass` code for each point.
        height: of each point above the bed. A survey that stays on disk has none.
        panels: each tile's coverage, or None where it saw no bed.
        method: sentences on how the result was made, and on its limits for this data.
        warnings: those of them that tell of a fault in the survey.
    """

    points: Stream
    tiling: Tiling
    targets: Targets
    members: Sequence[Array]
    classes: Array
    height: Array
    panels: Sequence[Panel | None]
    method: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, cloud: PointCloud, targets: Targets, classes: Array, owner: Array, height: Array
    ) -> Self:
        """From a cloud that was classed and labelled in some other way, to be written alike."""
        points, classes = as_stream(cloud), classes.astype(np.uint8)
        tiling = Job().split(points, shape := tile_shape(points))
        cell = coverage_cell(points, tiling, shape)
        panels = tiling.map(lambda t: cover_tile(t, classes[t.rows], height[t.rows], cell))
        rows = {int(owner[own[0]]): own for own in groups(owner)}
        members = [rows.get(number, np.empty(0, int)) for number in range(len(targets))]
        return cls(points, tiling, targets, members, classes, height, [*panels])

    @cached_property
    def cloud(self) -> PointCloud:
        """The points, in memory."""
        return self.points.whole()

    @cached_property
    def owner(self) -> Array:
        """The index in `targets` of the target that each point lies on, or -1."""
        owner = np.full(len(self.points), -1, dtype=np.int32)
        for number, rows in enumerate(self.members):
            owner[rows] = number
        return owner

    @cached_property
    def examined(self) -> Array:
        """Whether each point lay inside the region of interest."""
        examined = np.zeros(len(self.points), bool)
        for tile in self.tiling:
            examined[tile.rows] = True
        return examined


def reaching(box: Array, centres: Array, reaches: Array) -> Array:
    """The indices of the centres within their reach of a low and high corner, in both x and y."""
    return np.flatnonzero(np.maximum(box[0] - centres, centres - box[1]).max(axis=1) <= reaches)


def core_near(tile: Tile, centres: Array, reaches: Array) -> Iterator[tuple[int, Array]]:
    """The index of each centre that reaches a tile, and those of its core's points within reach."""
    numbers = reaching(np.array([tile.low, tile.high]), centres, reaches)
    found = soundings_near(tile.xyz, centres[numbers], reaches[numbers])
    return zip(numbers.tolist(), (near[tile.core[near]] for near in found), strict=True)
