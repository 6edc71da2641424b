"""How survey lines differ in height where they overlap, which shows errors of tide and draft."""

from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array, groups
from leadline.core.cloud import PointCloud
from leadline.core.grid import Grid
from leadline.io.points.tides import CLOCKS

LINE_NAMES = ("line", "line_id", "line_no", "line_number", "survey_line", "track")
LINE_FIELDS = (*LINE_NAMES, "point_source_id", *CLOCKS)
PAUSE = 20  # steps of the clock; a longer pause ends a line
FEWEST_PLACES = 10  # for an offset to be trusted
DATUM_SIGMA = 0.05  # metres: what a well-run tide gauge and draft leave
LINES_DISAGREE = 0.1
_MOST_LINES, _MOST_OVERLAPS = 2000, 6


class LineOffset(NamedTuple):
    """The median metres by which one line is shoaler than another, over so many places."""

    line: str
    other: str
    offset: float
    sigma: float
    places: int


def compare_lines(cloud: PointCloud, cell: float) -> list[LineOffset]:
    """Compare each two lines' mean heights in the cells that they share, worst first."""
    line, names = _lines(cloud)
    if not 1 < len(names) <= _MOST_LINES:
        return []
    key = Grid.covering(cloud.xyz, cell).index(cloud.xyz) * len(names) + line
    keys, which, counts = np.unique(key, return_inverse=True, return_counts=True)
    z, (place, line) = np.bincount(which, cloud.xyz[:, 2]) / counts, np.divmod(keys, len(names))
    shared = [np.flatnonzero(place[by:] == place[:-by]) for by in range(1, _MOST_OVERLAPS)]
    first = np.concatenate(shared)
    second = np.concatenate([rows + by for by, rows in enumerate(shared, 1)])
    offsets = []
    for rows in groups(line[first] * len(names) + line[second]):
        difference = z[second[rows]] - z[first[rows]]
        offset = float(np.median(difference))
        sigma = 1.4826 * float(np.median(np.abs(difference - offset)))
        pair = (names[line[each[rows[0]]]] for each in (second, first))
        offsets.append(LineOffset(next(pair), next(pair), offset, sigma, len(rows)))
    return sorted(offsets, key=lambda each: (each.places < FEWEST_PLACES, -abs(each.offset)))


def judge_offsets(offsets: list[LineOffset], stated: float | None) -> tuple[float, list[str]]:
    """One sigma of the datum, unless it is `stated`, and a warning if the lines disagree."""
    sizes = np.abs([each.offset for each in offsets if each.places >= FEWEST_PLACES] or [0.0])
    sigma = max(DATUM_SIGMA, float(np.sqrt(np.mean(sizes**2) / 2))) if stated is None else stated
    warning = (
        f"Overlapping lines differ by up to {sizes.max():.2f} m; check the tide, its time zone "
        "and the draft."
    )
    return sigma, [warning] if sizes.max() > LINES_DISAGREE else []


def _lines(cloud: PointCloud) -> tuple[Array, list[str]]:
    """Each sounding's line: by a field that numbers them, by its file, or by pauses in time."""
    for name in (name for name in LINE_FIELDS if name in cloud.fields):
        values, line = np.unique(np.nan_to_num(cloud.fields[name]), return_inverse=True)
        if len(values) < 2:
            continue
        if name in CLOCKS:
            steps = np.diff(values)
            number = np.r_[0, np.cumsum(steps > PAUSE * np.quantile(steps, 0.9))]
            return number[line], [f"pass {n + 1}" for n in range(number[-1] + 1)]
        files = [origin.path.name for origin in cloud.origins if origin.path]
        if name == "point_source_id" and len(set(files)) == len(values):
            return line, files
        return line, [f"line {value:g}" for value in values]
    return np.zeros(len(cloud), int), []
