"""Noticing a tripod scan whose z points down."""

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.stream import Stream, as_stream

SONAR_RANGE = 40.0
LOWEST_HEAD = 0.4
SAMPLE = 50_000


def check_upright(cloud: PointCloud | Stream) -> None:
    """Refuse a scan that is plainly upside down, unless someone has said which way z points."""
    if not cloud.z_declared and (finding := upside_down(cloud)):
        raise LeadlineError(
            f"{cloud.source}: {finding}; give `z_down=True`, or `z_down=False` if z does point up."
        )


def upside_down(cloud: PointCloud | Stream) -> str | None:
    """Say why a cloud looks like a tripod scan with the bed above the sonar, if it does."""
    points = as_stream(cloud)
    if len(points) < 20 or not _could_be_upside_down(points):
        return None
    xyz = points.sample(SAMPLE).xyz
    reach = np.hypot(xyz[:, 0], xyz[:, 1])
    near = reach < SONAR_RANGE
    if not near.any() or not _radiates_from_origin(xyz[near], reach[near]):
        return None
    xyz, reach = xyz[near], reach[near]
    level = float(np.median(xyz[reach <= np.quantile(reach, 0.4), 2]))
    standing, hanging = _off_the_bed(xyz)
    if level > LOWEST_HEAD and standing <= 2 * hanging + 0.002:
        return f"the bed lies {level:.2f} m above the sonar, so z seems to point down"
    if level > -LOWEST_HEAD and hanging > 5 * standing + 0.05:
        return "walls or objects hang below the bed, so z seems to point down"
    return None


def _could_be_upside_down(points: Stream) -> bool:
    """Whether most points are in a sonar's range, and enough to be its bed are near its level."""
    far = high = 0
    for chunk in points:
        xy = chunk.xyz[:, :2]
        far += int(np.count_nonzero(np.einsum("ij,ij->i", xy, xy) >= SONAR_RANGE**2))
        high += int(np.count_nonzero(chunk.xyz[:, 2] > -LOWEST_HEAD))
        if far > 0.1 * len(points):
            return False
    return high > 0.15 * len(points)  # The level is the median of the nearest two fifths.


def _radiates_from_origin(xyz: Array, reach: Array) -> bool:
    """Whether the points crowd towards the origin, or are one fan from it."""
    east, north = xyz[reach.argmax(), :2]
    aside = np.abs(xyz[:, 0] * north - xyz[:, 1] * east).max()
    if east and north and aside < 0.02 * np.ptp(reach) * reach.max():
        return True
    _, one_per_cell = np.unique(Grid.covering(xyz, 0.25).index(xyz), return_index=True)
    return bool(np.quantile(reach, 0.3) < 0.75 * np.quantile(reach[one_per_cell], 0.3))


def _off_the_bed(xyz: Array) -> tuple[float, float]:
    """The shares of points in thick clumps well above, and well below, the typical level nearby."""
    column = Grid.covering(xyz, 0.2).index(xyz)
    _, first, column, count = np.unique(
        column, return_index=True, return_inverse=True, return_counts=True
    )
    z = np.bincount(column, xyz[:, 2]) / count
    block = Grid.covering(xyz, 2.0).index(xyz[first])
    order = np.lexsort((z, block))
    start, end = (np.searchsorted(block[order], block, side) for side in ("left", "right"))
    rise = z - z[order[(start + end) // 2]]
    clump = count * (count >= 5) / len(xyz)
    return float(clump[rise > 0.25].sum()), float(clump[rise < -0.25].sum())
