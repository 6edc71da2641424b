"""A scan's map, with the doubts that its beam adds: about its width, and in hollows.

Around a place that is further from the head than all its surroundings, the cone always touches
the sides first. A flat bottom and a pointed one give the same echoes, and the fit prefers the
flat one, so its own sigma would understate the depth of a scour hole.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter, map_coordinates, maximum_filter
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.surface import Surface
from leadline.io.pinglogs.earlier import EarlierMap
from leadline.scanning.bedmodel import BedModel
from leadline.scanning.disc import sunflower
from leadline.surfaces.gp import as_positions

CELLS_ACROSS = 61
MAX_HOLLOWS = 20
LEAST_INFLATION = 1.1  # for the doubt about the kernel's own parameters
WIDTH = 1.25  # beam radii, since the fit only roughly knows where the point is
_COMPASS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(12) * np.pi / 6])


class ScanSurface:
    """A model's surface, plus errors of known shape and unknown size.

    Two come of the beam's width. The rest are a cone as wide as the beam in each hollow, whose
    depth's sigma is what the sides, measured just outside it, would add by running on to a point.
    """

    def __init__(self, model: BedModel, inflation: float) -> None:
        self.model, self.bed = model, model.bed.widened(inflation)
        half_width = model.half_width
        centres = (
            self._furthest_places(model.radius, half_width) if half_width else np.empty((0, 2))
        )
        widths = WIDTH * self._ranges(centres) * np.tan(half_width)
        ring = widths[:, None, None] * _COMPASS
        inner, outer = (self._ranges(centres[:, None] + k * ring).mean(axis=1) for k in (1, 2))
        beyond = inner - outer
        kept = np.argsort(-beyond)[: min(MAX_HOLLOWS, np.sum(beyond > 0))]
        self._centres, self._widths, self._sigmas = centres[kept], widths[kept], beyond[kept]

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma of the bed or, with `noise`, of a new sounding of it."""
        height, sigma = self.bed.predict(xy, noise)
        return height, np.sqrt(sigma**2 + np.square(self._errors(as_positions(xy))).sum(axis=0))

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """(count, m) joint draws of the bed."""
        errors = self._errors(as_positions(xy))
        sizes = np.random.default_rng([seed, 1]).standard_normal((count, len(errors)))
        return self.bed.sample(xy, count, seed) + sizes @ errors

    def _errors(self, xy: Array) -> Array:
        """(k, m): a sigma of each."""
        model, out = self.model, cdist(self._centres, xy) / self._widths[:, None]
        cones = self._sigmas[:, None] * (1 - out).clip(min=0)
        if not model.beam_root.any():
            return cones
        points = np.column_stack([xy, self.bed.height(xy)])
        return np.vstack([cones, model.width_errors(points, model.normals(xy)).T])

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


def earlier_map(surface: Surface, radius: float) -> EarlierMap:
    """What a rescan of a disc keeps of a surface in the scanner frame."""
    grid, beam, floor = EarlierMap.over(radius), (0.0, np.zeros(2), np.zeros((2, 2))), None
    if isinstance(surface, ScanSurface):
        # The beam's errors will be the same again, so they are handed on apart from the rest.
        model, setup = surface.model, surface.model.setup
        if radius > setup.radius:
            raise LeadlineError(
                f"`earlier=`: covers a radius of {setup.radius:g} m, not {radius:g}; scan afresh."
            )
        if setup.earlier and setup.piles:
            # No ping corrects the bed next to a face, where each day's guess would add to the last.
            return setup.earlier
        beam = setup.half_width, model.beam, model.beam_root
        floor = setup.earlier.floor if setup.earlier else None
        surface = surface.bed.widened(surface.bed.inflation / LEAST_INFLATION)
    height, sigma = (each.reshape(grid.shape) for each in surface.predict(grid.centres()))
    if not np.isfinite([height, sigma]).all() or np.median(height) >= 0:
        raise LeadlineError("`earlier=`: is no bed below the head; give it in the scanner frame.")
    # Pings share errors from day to day, so no number of rescans may claim to know the bed exactly.
    floor = floor or float(np.quantile(surface.predict(sunflower(400, radius))[1], 0.1))
    return EarlierMap(radius, height, np.maximum(sigma, floor), floor, *beam)
