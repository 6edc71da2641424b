"""Sections: the beds and the raw soundings along any line."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array, groups
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.stream import Stream, as_stream
from leadline.io.drawings import read_lines

if TYPE_CHECKING:
    from leadline.surfaces.fit import FittedBed

_STATIONS = 20, 2_000  # the fewest and the most along a line

GivenLine: TypeAlias = str | Path | ArrayLike
"""Corners, as an (n, 2) array or as the text "x1,y1,x2,y2,...", or a DXF file of lines."""


@dataclass(frozen=True, eq=False)
class SectionLine:
    """A named line in plan, through (n, 2) corners in metres."""

    name: str
    corners: Array

    @cached_property
    def chainage(self) -> Array:
        """The distance along the line to each corner."""
        return np.r_[0, np.hypot(*np.diff(self.corners, axis=0).T).cumsum()]

    def stations(self, step: float) -> Array:
        """Even distances from end to end, about `step` apart."""
        length = self.chainage[-1]
        return np.linspace(0, length, int(np.clip(length / step + 1, *_STATIONS)))

    def at(self, along: Array) -> Array:
        """The (m, 2) positions at some distances."""
        return np.column_stack([np.interp(along, self.chainage, axis) for axis in self.corners.T])

    def locate(self, xy: Array) -> tuple[Array, Array]:
        """Each position's distance along the line, and its offset to the right of it."""
        places = xy[:, 0] + 1j * xy[:, 1]
        along, offset = np.zeros(len(xy)), np.full(len(xy), np.inf)
        legs = pairwise(self.corners @ (1, 1j))
        for chainage, (start, end) in zip(self.chainage, legs, strict=False):
            turned = (places - start) * (abs(end - start) / (end - start))
            foot = turned.real.clip(0, abs(end - start))
            distance = np.abs(turned - foot)
            nearer = distance < np.abs(offset)
            along[nearer] = chainage + foot[nearer]
            offset[nearer] = np.copysign(distance[nearer], -turned.imag[nearer])
        return along, offset


class Profile(NamedTuple):
    """A bed along a section. It is left out where `z` is NaN, and interpolated where not `seen`."""

    name: str
    z: Array
    sigma: Array
    seen: Array

    @classmethod
    def of(cls, name: str, bed: FittedBed, xy: Array) -> Profile:
        """A fitted bed at (m, 2) stations, between the first and the last that were measured."""
        (z, sigma), seen = bed.predict(xy), bed.measured(xy)
        between = np.maximum.accumulate(seen) & np.maximum.accumulate(seen[::-1])[::-1]
        return cls(name, np.where(between, z, np.nan), np.where(between, sigma, np.nan), seen)

    @classmethod
    def through(cls, name: str, line: SectionLine, along: Array, soundings: Array) -> Profile:
        """The median of the soundings at each station, with no fit and so no sigma."""
        unknown, step = np.full(len(along), np.nan), along[1]
        if not len(soundings):
            return cls(name, unknown, unknown, np.zeros(len(along), bool))
        placed = np.c_[line.locate(soundings)[0], soundings[:, 2]]
        stations = groups(np.rint(placed[:, 0] / step).astype(int))
        known, z = np.array([np.median(placed[rows], axis=0) for rows in stations]).T
        gaps = np.diff(known, prepend=-np.inf, append=np.inf)
        seen = gaps[np.searchsorted(known, along)] <= 4 * max(step, np.median(gaps[:-1]))
        return cls(name, np.interp(along, known, z, np.nan, np.nan), unknown, seen)


@dataclass(frozen=True, eq=False)
class Section:
    """What lies along a line.

    Attributes:
        along: the distances in metres at which the `profiles` are given.
        soundings: for each survey by name, its (n, 3) soundings within `reach` metres of the line.
    """

    line: SectionLine
    along: Array
    profiles: tuple[Profile, ...]
    soundings: Mapping[str, Array]
    reach: float


def soundings_near(
    lines: Sequence[SectionLine], points: Stream | PointCloud | ArrayLike, reach: float
) -> list[Array]:
    """For each line, every sounding within `reach` metres, in order along it. It takes one pass."""
    parts = [[_beside(line, chunk.xyz, reach) for line in lines] for chunk in as_stream(points)]
    found = [np.concatenate(each) for each in zip(*parts, strict=True)]
    return [
        xyz[np.lexsort((*xyz.T, line.locate(xyz)[0]))]
        for line, xyz in zip(lines, found, strict=True)
    ]


def section_lines(given: Iterable[GivenLine], frame: Frame, bounds: Array) -> list[SectionLine]:
    """A user's lines, which are in the survey's own coordinates, named "1", "2" and so on.

    Args:
        bounds: the survey's south-west and north-east corners in metres, which each must reach.
    """
    drawn = [corners for each in given for corners in _corners_in(each)]
    unit, (low, high), lines = frame.metres_per_unit, bounds[:, :2], []
    for number, corners in enumerate(drawn, start=1):
        corners = corners[np.diff(corners, axis=0, prepend=np.inf).any(axis=1)] * unit
        if len(corners) < 2:
            raise LeadlineError(f"section {number}: has no length; give two different ends.")
        line = SectionLine(str(number), corners)
        places = line.at(np.linspace(0, line.chainage[-1], _STATIONS[1]))
        if not ((places >= low) & (places <= high)).all(axis=1).any():
            (west, south), (east, north) = low / unit, high / unit
            raise LeadlineError(
                f"section {number}: misses the survey, which has x from {west:.1f} to {east:.1f} "
                f"and y from {south:.1f} to {north:.1f}; give its corners in those coordinates."
            )
        lines.append(line)
    return lines


def _beside(line: SectionLine, xyz: Array, reach: float) -> Array:
    (west, south), (east, north) = line.corners.min(axis=0), line.corners.max(axis=0)
    x, y, _ = xyz.T
    xyz = xyz[
        (x >= west - reach) & (x <= east + reach) & (y >= south - reach) & (y <= north + reach)
    ]
    along, offset = line.locate(xyz)
    return xyz[(np.abs(offset) <= reach) & (along > 0) & (along < line.chainage[-1])]


def _corners_in(given: GivenLine) -> list[Array]:
    if isinstance(given, str | Path) and Path(given).suffix.lower() == ".dxf":
        return read_lines(Path(given))
    refusal = LeadlineError(
        f"section: {given!r} is not a line; give its corners as x1,y1,x2,y2, or name a DXF file."
    )
    try:
        numbers = given.replace(",", " ").split() if isinstance(given, str) else given
        corners = np.array(numbers, float)
        corners = corners.reshape(-1, 2) if corners.ndim == 1 else corners
    except (TypeError, ValueError) as error:
        raise refusal from error
    if corners.shape[1:] != (2,) or len(corners) < 2 or not np.isfinite(corners).all():
        raise refusal
    return [corners]
