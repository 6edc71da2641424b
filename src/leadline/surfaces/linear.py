"""Linear interpolation on triangles: the conventional surface, kept as a baseline."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree, QhullError

from leadline.core.arrays import Array
from leadline.surfaces.gp import as_positions


def interpolate_linearly(xyz: Array, xy: ArrayLike) -> Array:
    """Heights at `xy`, with no uncertainty. Outside the soundings' hull, the nearest one's."""
    centre = xyz[:, :2].mean(axis=0)
    known, wanted = xyz[:, :2] - centre, as_positions(xy) - centre
    try:
        height = LinearNDInterpolator(known, xyz[:, 2])(wanted)
    except QhullError:  # the soundings span no triangle
        height = np.full(len(wanted), np.nan)
    outside = np.isnan(height)
    height[outside] = xyz[KDTree(known).query(wanted[outside])[1], 2]
    return height
