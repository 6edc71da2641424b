"""Joining the files of one survey, unless they are stations that have not been registered."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from leadline.clouds.frames import join
from leadline.clouds.orientation import SONAR_RANGE, check_upright
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.stream import Stream

LEAST_POINTS, SAMPLE = 100, 2_000_000
MOST_NEAR_SPREAD = 0.5  # area per sounding in the nearest third, against the rest
MOST_UNEVENNESS = 3.0  # of the fullest bearing's steep soundings, against a usual bearing's
LEAST_ECHOES = 3  # in a direction, for its ranges to count
SECTOR_DEG = 1.5
RANGE_AGREEMENT = 0.1  # metres, and as much again for every 2 m of range
# Scans from one spot clash in a few directions, by fish and edges.
MOST_CLASHES, MOST_CLASHING_SHARE = 15, 0.004


def join_stations(files: Sequence[Stream]) -> Stream:
    """One stream, so that an object seen in several files is listed once.

    Tripod scans that all have the sonar at the origin are joined only if they show the same
    scene from there, as the tilts of one station do.
    """
    if len(files) == 1:
        return files[0]
    views = []
    for file in filter(_passes_origin, files):
        check_upright(file)
        if _is_scanned_from_origin(cloud := file.sample(SAMPLE)):
            views.append((file.source, _ranges(cloud.xyz)))
    for (first, one), (second, other) in combinations(views, 2):
        if _clash(one, other):
            raise LeadlineError(
                f"{first} and {second}: both have the sonar at the origin but show different "
                "scenes; place the stations with `leadline register`, and detect in its output."
            )
    joined = join(files)
    if len(views) < 2:
        return joined
    note = (
        "Took the files that have the sonar at the origin as scans from one station. "
        "If it was moved or turned between them, use `leadline register` first."
    )
    return replace(joined, notes=(*joined.notes, note))


def _passes_origin(file: Stream) -> bool:
    low, high = file.extent()[:, :2]
    return bool(np.maximum(low, -high).max() < SONAR_RANGE)


def _is_scanned_from_origin(cloud: PointCloud) -> bool:
    """Whether the soundings crowd round the origin, evenly by bearing, as a tripod sonar's do."""
    if len(cloud) < LEAST_POINTS:
        return False
    x, y, z = cloud.xyz.T
    squared = x**2 + y**2
    first, third, last = np.quantile(squared, [0.02, 0.34, 0.98])
    is_crowded = 2 * (third - first) < MOST_NEAR_SPREAD * (last - third)
    slant = np.arctan2(squared, z**2)
    steep = slant <= np.quantile(slant, 0.34)  # Unlike nearness, this is the same on any slope.
    counts = np.histogram(np.arctan2(y[steep], x[steep]), 36, (-np.pi, np.pi))[0]
    is_even = counts.max() < MOST_UNEVENNESS * np.median(counts[counts > 0])
    return bool(is_crowded and is_even and first < SONAR_RANGE**2)


def _ranges(xyz: Array) -> Array:
    """The least and greatest range in each direction from the origin, or NaN."""
    across = np.hypot(xyz[:, 0], xyz[:, 1])
    pan, tilt = np.degrees(
        [np.arctan2(xyz[:, 1], xyz[:, 0]) + np.pi, np.arctan2(across, xyz[:, 2])]
    )
    side = int(360 / SECTOR_DEG) + 1
    sector = (tilt / SECTOR_DEG).astype(int) * side + (pan / SECTOR_DEG).astype(int)
    distance = np.hypot(across, xyz[:, 2])
    ranges = np.full((2, side**2), [[np.inf], [0.0]])
    np.minimum.at(ranges[0], sector, distance)
    np.maximum.at(ranges[1], sector, distance)
    return np.where(np.bincount(sector, minlength=side**2) >= LEAST_ECHOES, ranges, np.nan)


def _clash(one: Array, other: Array) -> bool:
    nearer_end = np.minimum(one[1], other[1])
    apart = np.maximum(one[0], other[0]) - nearer_end
    clashes = np.sum(apart > RANGE_AGREEMENT * (1 + nearer_end / 2))
    return bool(clashes > max(MOST_CLASHES, MOST_CLASHING_SHARE * np.isfinite(apart).sum()))
