"""The two surveys, brought into one frame and cut down to the ground that they share."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from leadline.clouds.frames import to_frame
from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.stream import Part, Stream, as_stream
from leadline.surfaces.fit import FittedBed, check_soundings
from leadline.surfaces.spacing import areal_spacing
from leadline.tiles.tile import within

_SAMPLE = 40_000
_CONTEXT = 0.25  # of the overlap's size: soundings this far outside it still help to class others

Survey: TypeAlias = FittedBed | Stream | PointCloud | ArrayLike


@dataclass(frozen=True, eq=False)
class Epoch:
    """One of the two surveys.

    Attributes:
        points: its soundings in and round the overlap.
        total: how many it has in all.
        scan: a scanner's own surface, which stands in for its few, wide-beamed echoes.
    """

    points: Stream
    total: int
    scan: FittedBed | None = None

    @cached_property
    def sample(self) -> Array:
        """All the soundings of a small survey, or an even share of a large one's."""
        return self.points.sample(_SAMPLE).xyz

    @cached_property
    def sample_spacing(self) -> float:
        return areal_spacing(self.sample)

    @cached_property
    def area(self) -> float:
        """About how many square metres the soundings cover, with the bed between survey lines."""
        side = 2 * self.sample_spacing
        squares = np.floor((self.sample[:, :2] - self.sample[:, :2].min(axis=0)) / side) @ (1, 1j)
        return min(len(np.unique(squares)) * side**2, float(np.ptp(self.sample, axis=0)[:2].prod()))

    @cached_property
    def on_lines(self) -> bool:
        """Whether the soundings crowd along survey lines, with none between them."""
        return bool(self.sample_spacing > 2.5 * np.sqrt(self.area / len(self.sample)))

    @property
    def pitch(self) -> float:
        """How far apart the soundings would lie if they were spread evenly."""
        return float(np.sqrt(self.area / len(self.points)))

    def moved_back(self, east: float, north: float) -> Epoch:
        return replace(self, points=self.points.moved(lambda xyz: xyz - (east, north, 0)))


def shared_ground(before: Survey, after: Survey) -> tuple[Epoch, Epoch, Array]:
    """Both surveys, and the corners of the box that they share.

    They are in a scan's frame, or else in the earlier survey's.
    """
    scans = [s if isinstance(s, FittedBed) and s.scanned else None for s in (before, after)]
    streams = [_as_points(survey) for survey in (before, after)]
    frame = next((scan.frame for scan in scans if scan), streams[0].frame)
    for scan in filter(None, scans):
        _check_frame(scan, frame)
    streams = [to_frame(stream, frame) for stream in streams]
    for stream in streams:
        check_soundings(stream.source, len(stream))
    corners = np.array([stream.extent()[:, :2] for stream in streams])
    low, high = corners[:, 0].max(axis=0), corners[:, 1].min(axis=0)
    if (high <= low).any():
        apart = np.hypot(*(low - high).clip(0))
        finding = f"they lie {apart:,.1f} m apart" if apart else "they share no area"
        raise too_little(*streams, finding=finding)
    spare = _CONTEXT * (high - low).max()
    first, second = (
        Epoch(_inside(stream, low - spare, high + spare), len(stream), scan)
        for stream, scan in zip(streams, scans, strict=True)
    )
    if min(len(first.points), len(second.points)) < 3:
        raise too_little(*streams, finding="one has no soundings where the other lies")
    return first, second, np.array([low, high])


def too_little(*surveys: Stream, finding: str) -> LeadlineError:
    return LeadlineError(
        f"{' and '.join(survey.source for survey in surveys)}: do not overlap ({finding}); "
        "check that both cover the same bed, in the same CRS and units."
    )


def _as_points(survey: Survey) -> Stream:
    if not isinstance(survey, FittedBed):
        return as_stream(survey)
    xyz = np.unique(np.vstack([survey.soundings, survey.structure, *survey.objects]), axis=0)
    cloud = PointCloud(xyz, survey.frame, {}, survey.source, survey.notes, origins=survey.origins)
    return as_stream(cloud)


def _check_frame(scan: FittedBed, frame: Frame) -> None:
    moved = to_frame(PointCloud(scan.soundings[:1], scan.frame, source=scan.source), frame)
    if not np.allclose(moved.xyz, scan.soundings[:1], rtol=0, atol=1e-4):
        raise LeadlineError(
            f"{scan.source}: is in another CRS than the other scan; "
            "record both in one, or convert one to points first."
        )


def _inside(points: Stream, low: Array, high: Array) -> Stream:
    """The positions, without fields, of the soundings in a box."""
    whole = within(points.extent(), low, high).all()

    def parts() -> Iterator[Part]:
        for xyz, _ in points.parts():
            yield xyz if whole else xyz[within(xyz, low, high)], {}

    count = len(points) if whole else sum(len(xyz) for xyz, _ in parts())
    return replace(points, parts=parts, count=count, blank={}, corners=None)
