"""Point clouds that may be larger than memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array, chunks
from leadline.core.cloud import Frame, PointCloud, as_cloud
from leadline.core.errors import LeadlineError
from leadline.core.origin import Origin
from leadline.core.progress import Progress

CHUNK_POINTS = 2_000_000
MAX_POINTS = 300_000_000  # in memory: 7 GB of positions alone
Part: TypeAlias = tuple[Array, Mapping[str, Array]]
"""Some points' (n, 3) positions, and their fields."""

_SCRAMBLERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


@dataclass(frozen=True, eq=False)
class Stream:
    """A cloud that yields its points in order, as `PointCloud` chunks, as often as it is asked.

    Attributes:
        parts: starts a pass. It yields at least one part, and all have the same fields.
        count: how many points a pass yields.
        blank: an empty array of each field's type.
        corners: what `extent` gives, if that is known without a pass.

    Examples:
        >>> stream = as_stream([[0, 0, -5], [1, 0, -9]])
        >>> [len(chunk) for chunk in stream], stream.extent()[:, 2].tolist()
        ([2], [-9.0, -5.0])
    """

    parts: Callable[[], Iterable[Part]]
    count: int
    frame: Frame = field(default_factory=Frame)
    blank: Mapping[str, Array] = field(default_factory=dict)
    source: str = "points"
    notes: tuple[str, ...] = ()
    z_declared: bool = False
    corners: Array | None = None
    origins: tuple[Origin, ...] = ()

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[PointCloud]:
        return (self._cloud(part) for part in self._short_parts())

    def reporting(self, progress: Progress, step: str) -> Iterator[PointCloud]:
        """The chunks, telling `progress` of each."""
        done = 0
        for chunk in self:
            progress(done / self.count, step)
            done += len(chunk)
            yield chunk

    def whole(self) -> PointCloud:
        """All the points in memory."""
        if self.count > MAX_POINTS:
            raise LeadlineError(
                f"{self.source}: has {self.count:,} points, over the limit of {MAX_POINTS:,} for "
                "work in memory; cut out the part that you need."
            )
        parts = iter(self.parts())
        xyz, fields = next(parts)
        if len(xyz) == self.count:
            return self._cloud((xyz, fields))
        start, columns = len(xyz), [self._lengthened(each) for each in (xyz, *fields.values())]
        for xyz, more in parts:
            for column, values in zip(columns, (xyz, *map(more.get, fields)), strict=True):
                column[start : start + len(xyz)] = values
            start += len(xyz)
        return self._cloud((columns[0], dict(zip(fields, columns[1:], strict=True))))

    def sample(self, count: int) -> PointCloud:
        """All the points, or about `count` chosen by position so that their order cannot matter."""
        if self.count <= count:
            return self.whole()
        below = np.uint64(2**64 * count // self.count)
        chosen = [chunk.select(np.flatnonzero(_scrambled(chunk.xyz) < below)) for chunk in self]
        parts = [(chunk.xyz, chunk.fields) for chunk in chosen]
        return replace(self, parts=lambda: parts, count=sum(map(len, chosen))).whole()

    def extent(self) -> Array:
        """(2, 3): the least and the greatest x, y and z."""
        if self.corners is not None:
            return self.corners
        return extent_of(np.vstack([extent_of(xyz) for xyz, _ in self.parts() if len(xyz)]))

    def moved(self, move: Callable[[Array], Array]) -> Stream:
        """The same points at the positions that `move` gives for each (n, 3) array."""
        return replace(
            self, parts=lambda: ((move(xyz), fields) for xyz, fields in self.parts()), corners=None
        )

    def with_fields(self, **fields: Array) -> Stream:
        """The same points with more fields, or other values for them. Each has a value a point."""

        def parts() -> Iterator[Part]:
            start = 0
            for xyz, own in self.parts():
                rows = slice(start, start := start + len(xyz))
                yield xyz, {**own, **{name: values[rows] for name, values in fields.items()}}

        blank = {name: values[:0] for name, values in fields.items()}
        return replace(self, parts=parts, blank={**self.blank, **blank})

    def _short_parts(self) -> Iterator[Part]:
        for xyz, fields in self.parts():
            for start in range(0, len(xyz), CHUNK_POINTS):
                rows = slice(start, start + CHUNK_POINTS)
                yield xyz[rows], {name: values[rows] for name, values in fields.items()}

    def _lengthened(self, first: Array) -> Array:
        column = np.empty((self.count, *first.shape[1:]), first.dtype)
        column[: len(first)] = first
        return column

    def _cloud(self, part: Part) -> PointCloud:
        xyz, fields = part
        return PointCloud(
            xyz, self.frame, fields, self.source, self.notes, self.z_declared, self.origins
        )


def as_stream(points: Stream | PointCloud | ArrayLike) -> Stream:
    """Take a stream, or whatever `as_cloud` takes, without copying."""
    if isinstance(points, Stream):
        return points
    cloud = as_cloud(points)
    return Stream(
        lambda: [(cloud.xyz, cloud.fields)],
        len(cloud),
        cloud.frame,
        {name: values[:0] for name, values in cloud.fields.items()},
        cloud.source,
        cloud.notes,
        cloud.z_declared,
        origins=cloud.origins,
    )


def extent_of(points: Array) -> Array:
    """(2, k): the least and the greatest value in each of k columns."""
    # Reducing a narrow array along its length is slow, so fold it into a wide one first.
    folded = len(points) // 512 * 512
    if folded and points.flags.c_contiguous:
        wide, width = points[:folded].reshape(folded // 512, -1), points.shape[1]
        ends = wide.min(axis=0).reshape(-1, width), wide.max(axis=0).reshape(-1, width)
        points = np.vstack([*ends, points[folded:]])
    return np.array([(column.min(), column.max()) for column in points.T]).T


def _scrambled(xyz: Array) -> Array:
    """An evenly spread 64-bit number for each position, which is taken to the millimetre."""
    mixed = np.empty(len(xyz), np.uint64)
    for part in chunks(len(xyz)):
        sums = np.rint(xyz[part] * 1000).astype(np.int64).view(np.uint64) @ _SCRAMBLERS
        mixed[part] = (sums ^ sums >> np.uint64(32)) * _SCRAMBLERS[0]
    return mixed
