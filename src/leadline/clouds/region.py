"""Regions of interest."""

from collections.abc import Sequence

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError


def inside_region(cloud: PointCloud, roi: float | Sequence[float] | None) -> Array:
    """Which points lie in a square of side `roi` metres about the origin, or in a box.

    A box is `xmin, ymin, xmax, ymax[, zmin, zmax]`: x and y in the file's units, z in metres, up.
    """
    if roi is None:
        return np.ones(len(cloud), dtype=bool)
    numbers = np.ravel(roi).astype(float)
    if len(numbers) == 1:
        low, high = np.full(2, -numbers[0] / 2), np.full(2, numbers[0] / 2)
    elif len(numbers) in (4, 6):
        plan = numbers[:4] * cloud.frame.metres_per_unit
        low, high = np.append(plan[:2], numbers[4:5]), np.append(plan[2:], numbers[5:])
    else:
        raise LeadlineError(
            f"roi: has {len(numbers)} numbers; give a side, or xmin,ymin,xmax,ymax[,zmin,zmax]."
        )
    if not (low < high).all():
        raise LeadlineError(
            "roi: is empty; give a positive side, or each minimum below its maximum."
        )
    positions = cloud.xyz[:, : len(low)]
    inside = np.asarray(((positions >= low) & (positions <= high)).all(axis=1))
    if len(cloud) and not inside.any():
        raise LeadlineError(
            f"{cloud.source}: no point lies in the region of interest; "
            "compare it with the extent that `leadline info` gives."
        )
    return inside
