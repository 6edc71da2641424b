"""Doubt about the bottom of hollows, which a wide beam cannot reach.

Around a place that is further from the head than all its surroundings, the cone always touches
the sides first. A flat bottom and a pointed one give the same echoes, and the fit prefers the
flat one, so its own sigma would understate the depth of a scour hole.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter, map_coordinates, maximum_filter
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.surfaces.gp import GaussianProcess, as_positions

CELLS_ACROSS = 61
MAX_HOLLOWS = 20
WIDTH = 1.25  # beam radii, since the fit only roughly knows where the point is
_COMPASS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(12) * np.pi / 6])


class HollowedSurface:
    """A surface plus, in each hollow, a cone of unknown depth as wide as the beam.

    The depth's sigma is what the sides, measured just outside the cone, would add by running on
    to a point.
    """

    def __init__(self, bed: GaussianProcess, radius: float, half_width: float) -> None:
        self.bed = bed
        centres = self._furthest_places(radius, half_width)
        widths = WIDTH * self._ranges(centres) * np.tan(half_width)
        ring = widths[:, None, None] * _COMPASS
        inner, outer = (self._ranges(centres[:, None] + k * ring).mean(axis=1) for k in (1, 2))
        beyond = inner - outer
        kept = np.argsort(-beyond)[: min(MAX_HOLLOWS, np.sum(beyond > 0))]
        self._centres, self._widths, self._sigmas = centres[kept], widths[kept], beyond[kept]

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma of the bed or, with `noise`, of a new sounding of it."""
        height, sigma = self.bed.predict(xy, noise)
        return height, np.sqrt(sigma**2 + np.square(self._cones(xy)).sum(axis=0))

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """(count, m) joint draws of the bed."""
        depths = np.random.default_rng([seed, 1]).standard_normal((count, len(self._sigmas)))
        return self.bed.sample(xy, count, seed) + depths @ self._cones(xy)

    def _cones(self, xy: ArrayLike) -> Array:
        out = cdist(self._centres, as_positions(xy)) / self._widths[:, None]
        return self._sigmas[:, None] * (1 - out).clip(min=0)

    def _ranges(self, xy: Array) -> Array:
        heights = self.bed.height(xy.reshape(-1, 2)).reshape(xy.shape[:-1])
        return np.sqrt((xy**2).sum(axis=-1) + heights**2)

    def _furthest_places(self, radius: float, half_width: float) -> Array:
        """The maxima of range within the disc, blurred by the beam, to a sixth of a cell."""
        grid = Grid(-radius, -radius, 2 * radius / CELLS_ACROSS, CELLS_ACROSS, CELLS_ACROSS)
        ranges = self._ranges(grid.centres()).reshape(grid.shape)
        blur = min(np.median(ranges) * np.tan(half_width), radius) / grid.cell
        ranges = gaussian_filter(ranges, blur)
        peaks = np.argwhere(ranges == maximum_filter(ranges, 3))
        near = peaks[:, None] + Grid(-7 / 12, -7 / 12, 1 / 6, 7, 7).centres()
        best = map_coordinates(ranges, near.T, mode="nearest").argmax(axis=0)
        xy = (near[np.arange(len(near)), best, ::-1] + 0.5) * grid.cell - radius
        return xy[np.hypot(*xy.T) < radius]
