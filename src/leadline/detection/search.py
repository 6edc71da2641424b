"""A survey that has been searched, in a form that need not fit in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from leadline.clouds.classification import tile_shape
from leadline.core.arrays import Array
from leadline.core.stream import Stream, as_stream
from leadline.core.targets import Findings, Targets
from leadline.detection.areas import Panel, cover_tile, coverage_cell
from leadline.detection.nearby import soundings_near
from leadline.tiles import Job, Tile, Tiling


@dataclass(frozen=True, eq=False)
class Search:
    """What `Findings` holds, with the points left in their tiles. It lasts as long as their job.

    Attributes:
        tiling: of the points in the region of interest.
        members: the rows of each target's points.
        classes: a `PointClass` code for each point.
        panels: each tile's coverage, or None where it saw no bed.
    """

    points: Stream
    tiling: Tiling
    targets: Targets
    members: Sequence[Array]
    classes: Array
    panels: Sequence[Panel | None]
    method: tuple[str, ...]

    @classmethod
    def of(cls, findings: Findings) -> Self:
        points, classes = as_stream(findings.cloud), findings.classes.astype(np.uint8)
        shape = tile_shape(points)
        tiling = Job().split(points, shape, keep=lambda _: findings.examined)
        cell = coverage_cell(points, tiling, shape)
        panels = tiling.map(lambda t: cover_tile(t, classes[t.rows], findings.height[t.rows], cell))
        rows = np.flatnonzero(findings.owner >= 0)
        rows = rows[np.argsort(findings.owner[rows], kind="stable")]
        ends = np.searchsorted(findings.owner[rows], np.arange(len(findings.targets)), "right")
        members = np.split(rows, ends)[:-1]
        return cls(points, tiling, findings.targets, members, classes, [*panels], findings.method)


def reaching(box: Array, centres: Array, reaches: Array) -> Array:
    """The indices of the centres within their reach of a low and high corner, in both x and y."""
    return np.flatnonzero(np.maximum(box[0] - centres, centres - box[1]).max(axis=1) <= reaches)


def core_near(tile: Tile, centres: Array, reaches: Array) -> Iterator[tuple[int, Array]]:
    """The index of each centre that reaches a tile, and those of its core's points within reach."""
    numbers = reaching(np.array([tile.low, tile.high]), centres, reaches)
    found = soundings_near(tile.xyz, centres[numbers], reaches[numbers])
    return zip(numbers.tolist(), (near[tile.core[near]] for near in found), strict=True)
