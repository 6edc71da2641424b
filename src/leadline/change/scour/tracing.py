"""Tracing a hole from a seed: its extent, and the undisturbed bed round it.

The surrounding bed gives a trend, the trend gives the hole's extent, and the extent says where the
surrounding bed is. The window grows or shrinks until these agree. No shape is assumed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from leadline.change.piles import Pile
from leadline.change.scour.seeds import Seed
from leadline.change.scour.trend import Trend
from leadline.change.scour.window import Window, blur, cells_from, grid_across, on_grid
from leadline.core.arrays import Array
from leadline.surfaces.fit import FittedBed

_CELLS = 64
_ROUNDS = 8
_CLEAR = 3.0  # of the bed's scatter: what is plainly below it, or plainly heaped on it
_SPILL = 1.5  # times the rate at which a cone's contours widen
_FAINT = 0.08  # of the depth, or of the wall's slope: as good as level


@dataclass(frozen=True, eq=False)
class Trace:
    """A hole on a window.

    Attributes:
        below: each cell's depth below the `trend` of the surrounding bed, lightly smoothed.
        core: cells that are plainly in the hole.
        footprint: the core and its skirt, out to where the bed has levelled off.
        surroundings: seen cells of undisturbed bed, in a band as wide as the core's radius.
        confined: whether the survey ends before the bed has levelled off.
    """

    window: Window
    below: Array
    deepest: tuple[int, ...]
    core: Array
    footprint: Array
    surroundings: Array
    trend: Trend
    confined: bool

    @property
    def depth(self) -> float:
        return float(self.below[self.deepest])

    @property
    def radius(self) -> float:
        """Of a circle with the core's area."""
        return float(self.window.grid.cell * np.sqrt(self.core.sum() / np.pi))

    @property
    def middle(self) -> Array:
        return self.window.xy[self.core].mean(axis=0)

    @cached_property
    def bottom(self) -> Array:
        """The centroid of the deepest part."""
        weights = np.where(self.core, self.below - 0.85 * self.depth, 0).clip(min=0)
        return np.average(self.window.xy.reshape(-1, 2), axis=0, weights=weights.ravel())

    @cached_property
    def ground(self) -> Array:
        """The footprint with the piles in it."""
        return ndimage.binary_fill_holes(self.footprint)

    def holds(self, part: Array, xy: Array) -> Array:
        """Whether each position lies on one of the window's masks."""
        held = on_grid(self.window.grid, xy)
        held[held] = part.ravel()[self.window.grid.index(xy[held])]
        return held

    @property
    def truncated(self) -> bool:
        """Whether the hole may go on past the survey's edge."""
        return self.confined or bool(self.window.at_edge(self.core).any())

    def touches(self, pile: Pile) -> bool:
        return bool(pile.distance(self.window.xy[self.core]).min() < 3 * self.window.grid.cell)

    def at_pile(self) -> bool:
        """Whether it is deep at a pile, or near enough to be at the edge of its armour."""
        deep = self.core & (self.below > self.depth / 2)
        return bool((self.window.clearance[deep] < 1.5 * self.radius).any())


def trace_hole(bed: FittedBed, seed: Seed, piles: list[Pile]) -> Trace | None:
    """The hollow at a seed, or None if there is none."""
    middle, radius, trace, bounds = seed.xy, seed.radius, None, bed.bounds
    for round_ in range(_ROUNDS):
        low, high = np.maximum(middle - radius, bounds[0]), np.minimum(middle + radius, bounds[1])
        if (high <= low).any():
            return None
        window = Window.over(bed, grid_across(low, high, _CELLS), piles)
        trace = _trace_on(window, seed, trace)
        if trace is None:
            return None
        extent = window.distance_from(trace.middle)[trace.footprint].max() + trace.radius
        if round_ and 0.75 < extent / radius < 1.05:
            break
        middle, radius = trace.middle, max(extent, 4 * bed.spacing)
    return trace


def _trace_on(window: Window, seed: Seed, last: Trace | None) -> Trace | None:
    if window.seen.sum() < 100:
        return None
    # A channel or a bank runs on through the outer ring, whatever was taken for the hole.
    middle = last.middle if last else seed.xy
    around = _outermost(window.distance_from(middle), window.seen, 0.4)
    if last:
        near = window.distance_from(last.window.xy[last.deepest]) < 0.6 * last.radius
        band = last.holds(last.surroundings, window.xy.reshape(-1, 2)).reshape(near.shape)
        around |= band & window.seen
    else:
        near = window.distance_from(seed.xy) < 0.4 * seed.radius
    trend = Trend.through(window.points(around), middle)
    below = blur(trend(window.xy) - window.z, window.inside, 0.7)
    candidates = np.where(near & window.seen, below, 0)
    deepest = np.unravel_index(candidates.argmax(), below.shape)
    if (
        candidates[deepest]
        <= (_CLEAR - 1 if (window.clearance[near] <= 0).any() else _CLEAR) * trend.scatter
    ):
        return None
    return _delineate(window, below, deepest, trend)


def _delineate(window: Window, below: Array, deepest: tuple, trend: Trend) -> Trace:
    scatter, noticed = trend.scatter, max(trend.scatter, _FAINT * below[deepest] / 10)
    core, rivals = _core_and_rivals(window, np.where(window.inside, below, 0), deepest, scatter)
    from_core, from_rivals = cells_from(core), cells_from(rivals)
    armour = _armour(window, below < -noticed / 2)
    own = window.inside & (from_core <= from_rivals) & (below > -_CLEAR * noticed) & ~armour
    radius = np.sqrt(core.sum() / np.pi)
    skirt = _skirt(below, from_core, own & window.seen, radius, scatter)
    clear = window.seen & (from_rivals > skirt) & (cells_from(armour) > 2)
    clear &= ~ndimage.binary_fill_holes(core)
    surroundings = clear & (from_core > skirt) & (from_core <= skirt + max(radius, 6))
    confined = surroundings.sum() < 0.15 * core.sum() + 20
    if confined:
        surroundings = _outermost(from_core, window.seen, 0.15)
    footprint = own & (from_core <= skirt)
    return Trace(window, below, deepest, core, footprint, surroundings, trend, bool(confined))


def _core_and_rivals(
    window: Window, below: Array, deepest: tuple, scatter: float
) -> tuple[Array, Array]:
    """The hole's own core, and those of other holes, parted where they overlap."""
    depth, pile = below[deepest], window.clearance <= 0  # lobes on either side of a pile are one
    base = np.clip(_CLEAR * scatter, _FAINT * depth, depth / 2)
    # The h-maxima transform: a bottom is distinct if it lies well below its saddle to any deeper.
    marker = flooded = below - np.maximum(below / 2, _CLEAR * scatter)
    ceiling, before = np.where(pile, np.inf, below), below
    while (flooded != before).any():
        before, flooded = flooded, np.minimum(ndimage.maximum_filter(flooded, 3), ceiling)
    bottoms = (flooded == marker) & (marker > base / 2)
    own = _connected(deepest, ceiling > np.minimum(flooded, 0.999 * depth))
    others = ndimage.binary_propagation(bottoms & ~own, mask=ceiling > flooded) & ~own
    nearer = cells_from(own) < cells_from(others)
    core = _stable_region(np.where(pile, np.inf, below * nearer), deepest, base) & ~pile
    return core, ndimage.binary_propagation(others, mask=(below > base) & ~nearer)


def _stable_region(below: Array, deepest: tuple, base: float) -> Array:
    """The widest contour from half depth up to `base`, short of where it spills into a trough."""
    depth = below[deepest]
    region = _connected(deepest, below > depth / 2)
    levels, step = np.linspace(depth / 2, base, 7, retstep=True)
    widening = _SPILL * np.sqrt(region.sum()) * -step / (depth / 2)
    for level in levels[1:]:
        wider = _connected(deepest, below > level)
        if level < 0.4 * depth and np.sqrt(wider.sum()) - np.sqrt(region.sum()) > widening:
            break
        region = wider
    return region


def _connected(cell: tuple, among: Array) -> Array:
    parts, _ = ndimage.label(among)
    return parts == parts[cell]


def _armour(window: Window, raised: Array) -> Array:
    """Raised bed that adjoins a pile was put there, and is not the ambient bed."""
    cells = window.clearance / window.grid.cell
    return ndimage.binary_propagation(raised & (cells < 2), mask=raised & (cells < _CELLS / 6))


def _skirt(below: Array, from_core: Array, among: Array, radius: float, scatter: float) -> int:
    """How many cells past the core the break of slope lies, where the wall levels off."""
    ring = np.ceil(from_core[among]).astype(int)
    depths = np.bincount(ring, below[among], 4) / np.bincount(ring, minlength=4).clip(min=1)
    flat = -np.diff(depths[1:]) * radius < _FAINT * depths[0] + 2 * scatter
    level = np.flatnonzero(flat | (depths[1:-1] < -scatter / 4))
    return int(min(level[0] if len(level) else np.inf, radius)) + 1


def _outermost(distance: Array, among: Array, share: float) -> Array:
    return among & (distance >= np.quantile(distance[among], 1 - share))
