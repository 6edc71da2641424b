"""What a table's columns seem to be from their values. A guess may stop a read, never steer one."""

from itertools import pairwise

import numpy as np

from leadline.core.arrays import Array
from leadline.io.text.cells import axis_of_sides
from leadline.io.text.columns import MAP_SIZED
from leadline.io.text.layout import Layout, is_angle

FEWEST_ROWS = 5  # to show a trend
LONGEST_SLOPE = 50  # a column that only rises, and by more, is a clock or a count


def likely_columns(layout: Layout) -> list[str]:
    """A value for the option `columns`: the first pair that reads as a position, and a height."""
    values = {at: each for at, each in layout.values.items() if len(each)}
    names = _spelt_out_degrees(layout) or _position(values)
    in_degrees, last = "lat" in names.values(), max(names, default=0)

    def doubts(at: int) -> tuple[bool, ...]:
        """A constant may be a level bed after plain x and y, but hardly in a boat's log."""
        is_time = is_clock(values[at]) and np.ptp(values[at]) > LONGEST_SLOPE
        return is_time, not (np.ptp(values[at]) if in_degrees else values[at].any()), at < last

    if spare := [at for at in values if at not in names]:
        height = min(spare, key=doubts)
        names[height] = "depth" if in_degrees and values[height].mean() > 0 else "z"
    if len(names) < 3:
        return ["x", "y", "z"]
    return [names.get(at, "-") for at in range(max(names) + 1)]


def is_clock(values: Array) -> bool:
    """Whether a column never falls, and rises often."""
    steps = np.diff(values)
    return bool((steps >= 0).all() and np.count_nonzero(steps) >= FEWEST_ROWS - 1)


def _position(values: dict[int, Array]) -> dict[int, str]:
    """The first neighbours that look like map positions or degrees, or else the first two."""
    places, columns = (
        list(values),
        [each[each != 0] if each.any() else each for each in values.values()],
    )
    for number, pair in enumerate(pairwise(places)):
        if names := _as_position(columns, number):
            return dict(zip(pair, names, strict=True))
    labelled = len(places) > 3 and _leads_with_a_label(*(values[at] for at in places[:4]))
    return dict(zip(places[1:] if labelled else places, "xy", strict=False))


def _as_position(columns: list[Array], at: int) -> tuple[str, str] | None:
    """Names for a column and the next, if their values crowd far from zero as positions do."""
    pair = columns[at : at + 2]
    first, second, *following = (float(np.abs(np.median(each))) for each in columns[at : at + 3])
    nearer, further = sorted([first, second])
    spread = max(np.subtract(*np.percentile(each, (90, 10))) for each in pair)
    if spread > further / 10 or _counts(pair[0]):
        return None
    if nearer > MAP_SIZED and further < 1e8 and at < 3:
        if at == 0 and len(columns) > 3 and following[0] > MAP_SIZED and is_clock(pair[0]):
            return None  # a time, before the easting and northing
        return ("y", "x") if first > 1e6 > second else ("x", "y")
    if nearer > 90 or not 1.5 < further <= 360 or any(_is_rounded(each, 3) for each in pair):
        return None
    # After the first column, degrees must stand out from a height and its uncertainty.
    if at and not (_is_rounded(columns[0], 3) and spread < (0.25 if nearer > 1.5 else 0.02)):
        return None
    return ("lon", "lat") if first > 90 else ("lat", "lon")


def _spelt_out_degrees(layout: Layout) -> dict[int, str]:
    """Angles with their signs, or degrees, minutes and seconds in cells before a hemisphere."""
    names: dict[int, str] = {}
    for at in sorted(set(range(layout.width)) - set(layout.numeric)):
        cells = layout.cells(at)
        axis = axis_of_sides(cells)
        if any(map(is_angle, cells)):
            names[at] = axis or ("lon" if "lat" in names.values() else "lat")
        elif axis:
            start = at - 1
            while (
                at - start < 3
                and start - 1 in layout.numeric
                and _is_rounded(layout.values[start - 1], 0)
            ):
                start -= 1
            names |= zip(range(start, at), (axis, f"{axis}_min", f"{axis}_sec"), strict=False)
    return names if {"lat", "lon"} <= {*names.values()} else {}


def _leads_with_a_label(first: Array, x: Array, y: Array, z: Array) -> bool:
    """Whether the first column is point numbers or times, before three that could be a bed."""
    numbered = _is_rounded(first, 0) and not _is_rounded(x, 0)
    distinct = len(first) >= FEWEST_ROWS and len(np.unique(first)) == len(first)
    is_share = z.min() >= 0 and z.max() <= 1  # an intensity or an uncertainty
    flatter = not is_share and 0 < np.ptp(z) < np.ptp(y) and np.ptp(y) > 0.2 * np.ptp(x)
    return bool(_counts(first) or (numbered and distinct) or (is_clock(first) and flatter))


def _counts(values: Array) -> bool:
    """Whether a column rises at every row, by whole numbers or by equal steps."""
    steps = np.diff(values)
    if len(values) < FEWEST_ROWS or (steps <= 0).any():
        return False
    return _is_rounded(values, 0) or bool(np.ptp(steps) < 0.01 * steps[0])


def _is_rounded(values: Array, decimals: int) -> bool:
    return bool(np.abs(values - values.round(decimals)).max(initial=0) < 1e-7)
