"""Undoing the arcs in a scan from one tripod station.

One bright spot wins several neighbouring beams, which all report its range, each along its own
direction. A flat bed becomes a saw-tooth, and a tire a row of combs. The spot lies where its arc
is loudest or, without intensity, near the arc's middle.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leadline.clouds.covers import Cover
from leadline.clouds.orientation import SONAR_RANGE
from leadline.clouds.segmentation import FEWEST_POINTS, Segmentation, segment
from leadline.clouds.solids import RESTING
from leadline.core.arrays import Array
from leadline.core.stream import Stream
from leadline.core.targets import PointClass

FANS = 2500  # sectors in a turn, each about as wide as the step between two fans
RANGE_GAP = 0.007  # of the range; a longer step parts two arcs
BEAM_GAP = np.radians(0.8)  # and so does a wider gap between their beams
LONGEST_ARC = np.radians(3.0)  # a longer run is a face that looks at the sonar
FEWEST_BEAMS = 3  # in an arc
FEWEST_ARCS, FEWEST_LONE = 5, 16  # in a low solid; and soundings on no arc, in any
MOSTLY = 0.8
MERGED = 0.06  # metres of an arc whose soundings become one echo
LEAST_SHARE = 0.3  # of the soundings that graze the bed, which must lie on arcs
FEWEST_GRAZING, MOST_POINTS = 50, 30_000_000  # to judge by; and more than one station gives
_TICK = 2**-13  # radians, and steps in the logarithm of range; whole ticks sum alike in any order
_WEDGES = 24  # of a turn, one of which in every so many is enough to judge a scan by


@dataclass(frozen=True, eq=False)
class ArcEchoes:
    """Where soundings came from.

    Attributes:
        order: the soundings' rows, echo by echo.
        counts: how many soundings each echo stands for.
        arc: the number of each one's run of beams.
        is_lone: whether that was too short for an arc.
    """

    xyz: Array
    order: Array
    counts: Array
    arc: Array
    is_lone: Array

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def index(self) -> Array:
        """Each sounding's echo."""
        index = np.empty_like(self.order)
        index[self.order] = np.repeat(np.arange(len(self.counts)), self.counts)
        return index

    def segment(self, xyz: Array, covers: Sequence[Cover]) -> Segmentation:
        """Class the echoes, at `xyz` in any frame. Anything solid would have drawn arcs.

        Echoes that share an arc are one measurement, so a low solid of a few arcs is bed. Lone
        soundings were not thinned as the bed was, so a few are noise, and many afloat are doubtful.
        """
        found, solids = segment(xyz, covers), []
        fish: list[Array] = []
        for rows in found.solids:
            height, is_lone = found.height[rows], self.is_lone[rows].mean() > MOSTLY
            if is_lone and (len(rows) < FEWEST_LONE or np.quantile(height, 0.2) > RESTING):
                found.classes[rows] = PointClass.HIGH_NOISE
                fish += [rows] * (len(rows) >= FEWEST_LONE)
            elif height.max() < RESTING and len(np.unique(self.arc[rows])) < FEWEST_ARCS:
                found.classes[rows] = PointClass.BED
            else:
                solids.append(rows)
        doubtful = [rows for rows in found.doubtful if self.is_lone[rows].mean() <= MOSTLY]
        return replace(found, solids=solids, doubtful=doubtful + fish)

    def soundings(self, rows: Array) -> Array:
        """The rows of the soundings that some echoes stand for."""
        counts = self.counts[rows]
        skips = self.starts[rows] - (np.cumsum(counts) - counts)
        return self.order[np.arange(counts.sum()) + np.repeat(skips, counts)]


@dataclass(frozen=True, eq=False)
class Arcs:
    """Of a scan with the sonar at its origin.

    Attributes:
        length: of a usual one, in radians.
        intensity: of each of the scan's soundings, if it has any.
    """

    length: float
    intensity: Array | None = None

    def undo(self, xyz: Array, rows: Array | slice = slice(None)) -> ArcEchoes | None:
        """The echoes of some `rows` of the scan, at `xyz`; or None if too few to show a bed."""
        runs = _Runs.of(xyz)
        low, high = runs.ends
        middle = (low + high) / 2
        if self.intensity is not None:
            middle = runs.loudest(self.intensity[rows][runs.order])
        # A face only sheds the half arcs at its ends, and nothing above the sonar is moved.
        is_arc, is_down = high - low <= LONGEST_ARC / _TICK, high < np.pi / 2 / _TICK
        half = np.minimum(self.length / _TICK, high - low) / 2 * is_down
        low = np.where(is_arc & is_down, middle, low + half)
        high = np.where(is_arc & is_down, middle, high - half)

        distance = np.exp(np.add.reduceat(runs.range, runs.starts) / runs.counts * _TICK) / 1000
        run = np.repeat(np.arange(len(distance)), runs.counts)
        along = (runs.tilt - runs.ends[0][run]) * (distance * _TICK / MERGED)[run]
        is_first = np.r_[True, (np.diff(run) != 0) | (np.diff(along.astype(np.int32)) != 0)]
        starts = np.flatnonzero(is_first)
        if len(starts) < FEWEST_POINTS:
            return None
        counts, run = np.diff(starts, append=len(xyz)), run[starts]
        pan, tilt, far = (
            np.add.reduceat(each, starts) / counts for each in (runs.pan, runs.tilt, runs.range)
        )
        moved = _positions(pan, tilt.clip(low[run], high[run]), far)
        return ArcEchoes(moved, runs.order, counts, run, runs.counts[run] < FEWEST_BEAMS)


def find_arcs(points: Stream) -> Arcs | None:
    """A scan's arcs, or None if it has none about its origin.

    Where beams graze the bed, neighbours' ranges differ widely unless they share an arc. The
    arcs of another station lie across the fans, and a wall has no teeth.
    """
    if not 0 < len(points) <= MOST_POINTS:
        return None
    low, high = points.extent()[:, :2]
    if np.maximum(low, -high).max() > SONAR_RANGE:
        return None
    if len(xyz := np.vstack([_grazing(chunk.xyz) for chunk in points])) < FEWEST_GRAZING:
        return None
    runs = _Runs.of(xyz)
    span, depth, width = map(runs.spread, (runs.tilt, runs.range, runs.pan))
    is_square = (runs.counts >= FEWEST_BEAMS) & (depth < 0.8 * span)  # to its beams
    is_face = is_square & (span > LONGEST_ARC / _TICK)
    arcs = np.flatnonzero(is_square & ~is_face & (width < 0.08 * span))  # and along a fan
    first, then = runs.starts[arcs[:-1]], runs.starts[arcs[1:]]
    size, rise = span[arcs[:-1]], runs.tilt[then] - runs.tilt[first]
    is_tooth = (runs.range[then] - runs.range[first] > size / 2) & (rise > size / 2)
    teeth = arcs[:-1][is_tooth & (rise < 3 * size)]  # the next arc is just above, and behind
    if runs.counts[teeth].sum() <= LEAST_SHARE * runs.counts[~is_face].sum():
        return None
    intensity = None
    if "intensity" in points.blank and points.blank["intensity"].dtype.kind in "iuf":
        intensity = np.concatenate([chunk.fields["intensity"] for chunk in points])
    return Arcs(float(np.median(span[teeth])) * _TICK, intensity)


def _grazing(xyz: Array) -> Array:
    """Those that lie 3° to 35° below the sonar, in a share of its fans if there are many."""
    x, y, z = xyz.astype(np.float32).T
    if len(xyz) > 50_000:
        rows = np.flatnonzero((np.arctan2(y, x) * (FANS / 2 / np.pi) + FANS) % _WEDGES < 2)
        xyz, x, y, z = xyz[rows], x[rows], y[rows], z[rows]
    across = np.hypot(x, y)
    return xyz[(z < -0.05 * across) & (z > -0.7 * across)]


@dataclass(frozen=True, eq=False)
class _Runs:
    """Soundings in runs of neighbouring beams of one fan with much the same range.

    Attributes:
        order: the rows, run by run and upwards in each.
        pan, tilt, range: in that order, in ticks. Tilt counts from straight down.
        starts, counts: of the runs.
    """

    order: Array
    pan: Array
    tilt: Array
    range: Array
    starts: Array
    counts: Array

    @classmethod
    def of(cls, xyz: Array) -> "_Runs":
        x, y, z = np.rint(xyz.T * 1000).astype(np.float32, order="C")
        squared = x * x + y * y
        pan, tilt, far = (
            np.rint(angle / np.float32(_TICK)).astype(np.int64)
            for angle in (
                np.arctan2(y, x),
                np.arctan2(np.sqrt(squared), -z),
                np.log(squared + z * z + 1) / 2,
            )
        )
        fan = ((pan * _TICK + 7) * (FANS / 2 / np.pi)).astype(np.int64)
        order, is_first = _parted(fan, far, RANGE_GAP)
        within, is_first = _parted(np.cumsum(is_first), tilt[order], BEAM_GAP)
        order, starts = order[within], np.flatnonzero(is_first)
        counts = np.diff(starts, append=len(order))
        return cls(order, pan[order], tilt[order], far[order], starts, counts)

    @property
    def ends(self) -> tuple[Array, Array]:
        return self.tilt[self.starts], self.tilt[self.starts + self.counts - 1]

    def spread(self, ticks: Array) -> Array:
        return np.maximum.reduceat(ticks, self.starts) - np.minimum.reduceat(ticks, self.starts)

    def loudest(self, intensity: Array) -> Array:
        """The tilt of each run's peak, whatever the scale of the intensity."""
        intensity = np.nan_to_num(intensity.astype(np.float32))
        least = np.minimum.reduceat(intensity, self.starts)
        rise = np.maximum.reduceat(intensity, self.starts) - least
        share = intensity - np.repeat(least, self.counts)
        share /= np.repeat(np.where(rise > 0, rise, 1), self.counts)
        weight = (1000 * share).astype(np.int64) + 1
        total = np.add.reduceat(weight, self.starts)
        return np.add.reduceat(weight * self.tilt, self.starts) / total


def _parted(group: Array, ticks: Array, gap: float) -> tuple[Array, Array]:
    """The order by group and ticks, and whether each in that order follows a gap."""
    keys = (group << 18) + ticks
    order = np.argsort(keys)
    return order, np.diff(keys[order], prepend=-(2**18)) > gap / _TICK


def _positions(pan: Array, tilt: Array, far: Array) -> Array:
    pan, tilt, far = ((each * _TICK).astype(np.float32) for each in (pan, tilt, far))
    distance = np.exp(far)
    across = distance * np.sin(tilt)
    xyz = np.stack([across * np.cos(pan), across * np.sin(pan), -distance * np.cos(tilt)])
    return np.rint(xyz, dtype=float).T / 1000
