"""Regions of interest."""

from collections.abc import Callable, Sequence

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError


def region_test(roi: float | Sequence[float], frame: Frame) -> Callable[[PointCloud], Array]:
    """A test for which points lie in a square of side `roi` metres about the origin, or in a box.

    A box is `xmin, ymin, xmax, ymax[, zmin, zmax]`: x and y in the file's units, z in metres, up.
    """
    numbers = np.ravel(roi).astype(float)
    if len(numbers) == 1:
        low, high = np.full(2, -numbers[0] / 2), np.full(2, numbers[0] / 2)
    elif len(numbers) in (4, 6):
        plan = numbers[:4] * frame.metres_per_unit
        low, high = np.append(plan[:2], numbers[4:5]), np.append(plan[2:], numbers[5:])
    else:
        raise LeadlineError(
            f"roi: has {len(numbers)} numbers; give a side, or xmin,ymin,xmax,ymax[,zmin,zmax]."
        )
    if not (low < high).all():
        raise LeadlineError(
            "roi: is empty; give a positive side, or each minimum below its maximum."
        )

    def inside(cloud: PointCloud) -> Array:
        sides = zip(cloud.xyz.T, low, high, strict=False)
        return np.logical_and.reduce([(at >= least) & (at <= most) for at, least, most in sides])

    return inside
