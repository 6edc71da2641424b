"""The disc of bed to be mapped, and aiming at it within a rig's reach."""

import numpy as np

from leadline.core.arrays import Array
from leadline.core.ping import Reach, aim

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def sunflower(count: int, radius: float, turn: float = 0.0) -> Array:
    """(count, 2) positions that each stand for an equal area of a disc."""
    index = np.arange(count)
    distance, angle = radius * np.sqrt((index + 0.5) / count), turn + GOLDEN_ANGLE * index
    return distance[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def aim_within(vector: Array, reach: Reach) -> tuple[Array, Array, Array]:
    """The nearest pan and tilt that the rig allows, and whether they point along `vector`."""
    pan, tilt = aim(vector)
    middle = (reach.pan_min_deg + reach.pan_max_deg) / 2
    pan = middle + (pan - middle + 180) % 360 - 180
    allowed_pan = pan.clip(reach.pan_min_deg, reach.pan_max_deg)
    allowed_tilt = np.minimum(tilt, reach.tilt_max_deg)
    return allowed_pan, allowed_tilt, (allowed_pan == pan) & (allowed_tilt == tilt)
