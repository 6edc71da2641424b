"""What sounders' logs do: ping between fixes, stick, log fill values, and use two frequencies."""

from collections.abc import Iterable, Iterator

import numpy as np

from leadline.core.arrays import Array
from leadline.core.stream import Part
from leadline.io.points.marks import DEEPER_CHANNEL, NO_BOTTOM
from leadline.io.points.validity import FILLS, NO_DATA_HEIGHTS, NO_FIX_DISTANCE

CLOCK = "(clock)"  # a field, if there is one, of times in any unit; it goes no further
LEAP = 5  # times the usual step, of position or of depth
FEWEST_STUCK, FEWEST_PAIRS = 3, 10
_SAMPLE = 2000  # rows that show a log's habits


class Track:
    """Shown a log's parts in order, it places soundings between fixes and marks doubtful ones.

    Attributes:
        marks: the fields that it added, which are 1 for each marked sounding.
        placed: how many soundings it gave a position.
    """

    def __init__(self, geographic: bool, z_down: bool) -> None:
        self._geographic, self._z_down = geographic, z_down
        self.marks: list[str] = []
        self.placed = 0

    @property
    def notes(self) -> list[str]:
        note = f"Placed {self.placed:,} soundings between the fixes before and after them."
        return [note] * bool(self.placed)

    def follow(self, parts: Iterable[Part]) -> Iterator[tuple[Array, dict[str, Array]]]:
        for xyz, own in self._between_fixes(parts):
            fields = {name: values for name, values in own.items() if name != CLOCK}
            deeper = _deeper_channel(xyz, fields, self._z_down)
            marks = {DEEPER_CHANNEL: deeper, NO_BOTTOM: self._without_bottom(xyz, deeper)}
            for name in (name for name, marked in marks.items() if marked.any()):
                fields.setdefault(name, marks[name].astype(np.int64))
                self.marks += [name] * (name not in self.marks)
            yield xyz, fields

    def _between_fixes(self, parts: Iterable[Part]) -> Iterator[Part]:
        """A part's last fix and what follows, or half a pair, waits for the next part."""
        waiting: Part | None = None
        for xyz, fields in parts:
            if waiting:
                xyz = np.concatenate([waiting[0], xyz])
                fields = {name: np.concatenate([waiting[1][name], fields[name]]) for name in fields}
            lost, end = self._without_fix(xyz), len(xyz)
            if lost.any() and not lost.all() and (CLOCK in fields or lost.mean() > 0.5):
                self.placed += _interpolate(xyz, lost, fields.get(CLOCK, np.arange(len(xyz))))
                end = int(np.flatnonzero(~lost)[-1])
            elif _pairs(xyz[-3:]).tolist() == [0] and end >= 3:
                end -= 1
            yield xyz[:end], {name: each[:end] for name, each in fields.items()}
            rest = xyz[end:], {name: each[end:] for name, each in fields.items()}
            waiting = rest if end < len(xyz) else None
        if waiting:
            yield waiting

    def _without_fix(self, xyz: Array) -> Array:
        x, y = xyz[:, 0], xyz[:, 1]
        lost = ~(np.abs(x) > 0)
        lost[lost] = ~(np.abs(y[lost]) > 0)
        if lost.any() and not self._geographic and (np.hypot(x, y)[~lost] < NO_FIX_DISTANCE).any():
            lost &= np.isnan(x)  # 0,0 is a place on a local grid
        return lost

    def _without_bottom(self, xyz: Array, deeper: Array) -> Array:
        """Each channel is judged by itself."""
        is_log, marked = self._z_down or self._geographic, np.zeros(len(xyz), bool)
        for rows in (~deeper, deeper) if deeper.any() else [slice(None)]:
            marked[rows] = _false_depths(xyz[rows], self._z_down, is_log)
        return marked


def _interpolate(xyz: Array, lost: Array, clock: Array) -> int:
    """Place rows by time between fixes that are not a leap apart. Gives how many were placed."""
    fixes = np.flatnonzero(~lost)
    steps = np.hypot(*np.diff(xyz[fixes, :2], axis=0).T)
    rows = fixes[0] + np.flatnonzero(lost[fixes[0] : fixes[-1]])
    gap = np.searchsorted(fixes, rows) - 1
    before, after = fixes[gap], fixes[gap + 1]
    elapsed, whole = clock[rows] - clock[before], clock[after] - clock[before]
    share = elapsed / np.where(whole > 0, whole, 1)
    sure = (elapsed >= 0) & (elapsed <= whole) & (steps[gap] <= LEAP * _usual(steps))
    between = xyz[before, :2] + share[:, None] * (xyz[after, :2] - xyz[before, :2])
    xyz[rows[sure], :2] = between[sure]
    return int(np.count_nonzero(sure & np.isfinite(xyz[rows, 2])))


def _usual(steps: Array) -> float:
    moves = steps[steps > 0][:_SAMPLE]
    return float(np.median(moves)) if len(moves) else 0.0


def _deeper_channel(xyz: Array, fields: dict[str, Array], z_down: bool) -> Array:
    """The soundings of the lower frequency, which goes further into mud, if there are two."""
    deeper, down = np.zeros(len(xyz), bool), 1 if z_down else -1
    for name in (name for name in fields if name.startswith(("freq", "chan"))):
        if len(labels := np.unique(fields[name])) != 2:
            continue
        low = fields[name] == labels[0]
        if name.startswith("freq") and labels[1] >= 2 * labels[0] > 0:  # not a multibeam's sectors
            return low
        places = xyz[:, :2] @ (1, 1j)
        if np.isin(places[low], places[~low]).mean() > 0.5:  # not transducers side by side
            return low == (np.nanmedian(down * xyz[low, 2]) > np.nanmedian(down * xyz[~low, 2]))
    if len(_pairs(xyz[:_SAMPLE])) >= max(FEWEST_PAIRS, 0.35 * len(xyz[:_SAMPLE])):
        first = _pairs(xyz)
        gaps = down * (xyz[first + 1, 2] - xyz[first, 2])
        second, ahead = int((gaps > 0).sum()), int((gaps < 0).sum())
        if max(second, ahead) > max(FEWEST_PAIRS, 5 * min(second, ahead)):
            deeper[first + (second > ahead)] = True
    return deeper


def _pairs(xyz: Array) -> Array:
    """The first row of each two, and no more, that share a position."""
    same = np.pad((xyz[1:, :2] == xyz[:-1, :2]).all(axis=1), 1)
    return np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])


def _false_depths(xyz: Array, z_down: bool, is_log: bool) -> Array:
    """Runs of one value that the track leaps into and out of, and that no bed would give.

    They are a fill value or, in a log, far deeper than either end. A shallow run may be the top
    of something, so it stays.
    """
    marked, depth = np.zeros(len(xyz), bool), xyz[:, 2] * (1.0 if z_down else -1.0)
    least, most = sorted([depth.min(), depth.max()], key=abs) if len(depth) else (1, 1)
    if least * most > 0 and abs(most) < (2 * abs(least) if is_log else min(FILLS)):
        return marked  # no value is 0, or far from the others
    rows = np.flatnonzero(xyz[:, 2] > max(NO_DATA_HEIGHTS))
    depth = depth[rows]
    steps = np.abs(np.diff(depth))
    usual = _usual(steps[: 10 * _SAMPLE])
    leaps = np.flatnonzero(steps > LEAP * usual) + 1
    if not len(leaps):
        return marked
    starts, ends = np.append(0, leaps), np.append(leaps, len(depth))
    value = np.minimum.reduceat(depth, starts)
    level = value == np.maximum.reduceat(depth, starts)
    before = depth[np.where(starts > 0, starts - 1, ends % len(depth))]
    after = depth[np.where(ends < len(depth), ends, starts - 1)]
    far = np.abs(value) > 2 * np.maximum(np.abs(before), np.abs(after))
    false = level & far & np.isin(np.abs(value), FILLS)
    if is_log:
        false |= level & far & (value > 0) & (ends - starts >= FEWEST_STUCK)
    for fill in (0, -1) if z_down else (0,):
        runs = level & (value == fill) & (is_log | (before < 0))
        if runs.any() and np.abs(depth[depth != fill] - fill).min() > 1.5 * usual:
            false |= runs & _stays_on_track(xyz[rows, :2], starts)
    marked[rows] = np.repeat(false, ends - starts)
    return marked


def _stays_on_track(xy: Array, starts: Array) -> Array:
    """Whether each run starts where the boat was, unlike a shoreline added at a depth of 0."""
    steps = np.hypot(*np.diff(xy, axis=0).T)
    return ~(np.append(0, steps)[starts] > LEAP * _usual(steps))
