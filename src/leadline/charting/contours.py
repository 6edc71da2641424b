"""Contours that err on the shoal side, and the area and volume of the water below each."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import contourpy
import numpy as np
import shapely
from scipy import ndimage

from leadline.charting.seabed import Seabed, nearest_filled
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError

USUAL_LEVELS, MOST_LEVELS, FINEST_INTERVAL = 16, 200, 0.1
_SMOOTHINGS = 2


@dataclass(frozen=True, eq=False)
class Contours:
    """A smooth surface of depths at the nodes `x` by `y`, and its (n, 2) lines for each depth."""

    x: Array
    y: Array
    depth: Array
    interval: float
    lines: dict[float, list[Array]]


class WaterBelow(NamedTuple):
    """The area and the volume of the charted water below a depth."""

    depth: float
    area: float
    volume: float


def draw_contours(seabed: Seabed, level: float, interval: float | None, finest: float) -> Contours:
    """Contour the charted bed, leaving out hollows but no shoals narrower than `finest` metres.

    Each node takes the highest of the cells that it touches, and smoothing may only raise it.
    """
    grid, step = seabed.grid, max(1, round(finest / seabed.grid.cell))
    blocks = np.pad(
        seabed.charted, [(step, step + -side % step) for side in grid.shape], constant_values=np.nan
    )
    blocks = np.fmax.reduce(blocks.reshape(len(blocks) // step, step, -1, step), axis=(1, 3))
    nodes = np.fmax.reduce([blocks[1:, 1:], blocks[1:, :-1], blocks[:-1, 1:], blocks[:-1, :-1]])
    least = nearest_filled(nodes)
    smooth = most = ndimage.uniform_filter(ndimage.maximum_filter(least, 3), 3)
    for _ in range(_SMOOTHINGS):
        smooth = np.maximum(least, np.minimum(ndimage.uniform_filter(smooth, 3), most))
    depth = np.where(np.isnan(nodes), np.nan, level - smooth)
    x = grid.west + grid.cell * step * np.arange(depth.shape[1])
    y = grid.south + grid.cell * step * np.arange(depth.shape[0])
    interval, levels = _levels(level - seabed.fitted[np.isfinite(seabed.fitted)], interval)
    tracer = contourpy.contour_generator(x, y, depth, line_type="Separate")
    lines = {each: _thinned(tracer.lines(each), grid.cell / 100) for each in levels}
    return Contours(x, y, depth, interval, lines)


def water_by_level(seabed: Seabed, level: float, contours: Contours) -> list[WaterBelow]:
    """From the best estimate of the bed, at the datum and at each contour."""
    depths, area = level - seabed.fitted[np.isfinite(seabed.fitted)], seabed.grid.cell**2
    levels = sorted({*contours.lines, *([0.0] if depths.max() > 0 else [])})
    return [
        WaterBelow(
            each, float((depths > each).sum() * area), float((depths - each).clip(0).sum() * area)
        )
        for each in levels
    ]


def _levels(depths: Array, interval: float | None) -> tuple[float, list[float]]:
    """Multiples of a round interval, from just shoaler than the bed to just deeper."""
    low, high = depths.min(), depths.max()
    if interval is None:
        usual = 2 * np.ptp(np.quantile(depths, (0.25, 0.75)))
        least = max(usual / USUAL_LEVELS, (high - low) / (2 * USUAL_LEVELS), FINEST_INTERVAL)
        sizes = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
        interval = float(sizes[sizes >= least * (1 - 1e-9)][0])
    if not (0 < interval < np.inf and (high - low) / interval <= MOST_LEVELS):
        raise LeadlineError(
            f"`interval=`: is {interval:g}; give metres that cut {high - low:.3g} m of relief "
            f"into {MOST_LEVELS} contours at most."
        )
    steps = np.arange(np.floor(low / interval), np.floor(high / interval) + 2)
    return interval, ((steps * interval).round(6) + 0.0).tolist()


def _thinned(lines: Any, tolerance: float) -> list[Array]:
    """Without the corners that lie along straight runs."""
    shapes = (shapely.LineString(line).simplify(tolerance) for line in lines if len(line) > 1)
    return [shapely.get_coordinates(shape) for shape in shapes if shape.length]
