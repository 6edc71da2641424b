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
from leadline.change.scour.window import Window, blur, cells_from, grid_across
from leadline.core.arrays import Array
from leadline.surfaces.fit import FittedBed

_CELLS = 72
_ROUNDS = 10
_CORE = 0.15  # of the depth: the contour that is a hole's core
_RAISED = 3.5  # of the scatter: a mound or rock armour, which must not offset the hole
_BAND = 1.0  # of the core's radius: the width of the surrounding bed


@dataclass(frozen=True, eq=False)
class Trace:
    """A hole on a window.

    Attributes:
        below: each cell's depth below the `trend` of the surrounding bed, lightly smoothed.
        core: cells that are plainly in the hole.
        footprint: the core and its skirt, out to where the bed has levelled off.
        surroundings: seen cells of undisturbed bed.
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
        grid = self.window.grid
        on_grid = np.abs(xy[:, :2] - (grid.x.mean(), grid.y.mean())) * 2 / grid.cell
        return (on_grid <= (grid.columns, grid.rows)).all(axis=1) & part.ravel()[grid.index(xy)]

    def touches(self, pile: Pile) -> bool:
        return bool(pile.distance(self.window.xy[self.core]).min() < 3 * self.window.grid.cell)

    def at_pile(self) -> bool:
        deep = self.core & (self.below > self.depth / 2)
        return bool((self.window.clearance[deep] < 3 * self.window.grid.cell).any())


def trace_hole(bed: FittedBed, seed: Seed, piles: list[Pile], known: list[Trace]) -> Trace | None:
    """The hollow at a seed, or None if there is none. `known` holes keep their ground."""
    middle, radius, trace, bounds = seed.xy, seed.radius, None, bed.bounds
    for round_ in range(_ROUNDS):
        low, high = np.maximum(middle - radius, bounds[0]), np.minimum(middle + radius, bounds[1])
        if (high <= low).any():
            return None
        window = Window.over(bed, grid_across(low, high, _CELLS), piles)
        trace = _trace_on(window, seed, trace, known)
        if trace is None or trace.depth < (2 if trace.at_pile() else 3) * trace.trend.scatter:
            return None
        extent = window.distance_from(trace.middle)[trace.footprint].max() + _BAND * trace.radius
        if round_ and 0.75 < extent / radius < 1.05:
            break
        middle, radius = trace.middle, max(extent, 4 * bed.spacing)
    return trace


def _trace_on(window: Window, seed: Seed, last: Trace | None, known: list[Trace]) -> Trace | None:
    xy = window.xy.reshape(-1, 2)
    taken = np.any([np.zeros(len(xy)), *(hole.holds(hole.ground, xy) for hole in known)], axis=0)
    taken = taken.reshape(window.grid.shape)
    free = window.seen & ~taken
    if free.sum() < 100:
        return None
    anchor = seed.xy if last is None else last.window.xy[last.deepest]
    from_anchor = window.distance_from(anchor)
    near = free & (from_anchor < (0.5 * seed.radius if last is None else 0.6 * last.radius))
    surroundings = _outermost(
        from_anchor if last is None else window.distance_from(last.middle), free, 0.4
    )
    trace = None
    for _ in range(3):
        trend = Trend.through(window.points(surroundings))
        below = blur(trend(window.xy) - window.z, window.inside, 0.7)
        if not near.any() or below[near].max() <= 0:
            return None
        deepest = np.unravel_index(np.where(near, below, 0).argmax(), below.shape)
        trace = _delineate(window, below, deepest, trend, taken)
        surroundings = trace.surroundings
    return trace


def _delineate(window: Window, below: Array, deepest: tuple, trend: Trend, taken: Array) -> Trace:
    scatter = trend.scatter
    core, rivals = _core_and_rivals(window, np.where(taken, 0, below), deepest, scatter)
    from_core, from_rivals = cells_from(core), cells_from(rivals)
    own = window.inside & ~taken & (from_core <= from_rivals)
    radius = np.sqrt(core.sum() / np.pi)
    step = skirt = max(1.0, 0.08 * radius)
    while skirt < radius:
        band = own & window.seen & (from_core > skirt - step) & (from_core <= skirt)
        lowered = below[band].clip(min=-2 * scatter)  # a mound on one side must not hide a tail
        if not band.any() or lowered.mean() < 0.003 * below[deepest] + 0.15 * scatter:
            break
        skirt += step
    skirt += step
    clear = window.seen & ~taken & (from_rivals > skirt) & ~core
    surroundings = clear & (from_core > skirt) & (from_core <= skirt + max(_BAND * radius, 6))
    confined = surroundings.sum() < 0.15 * core.sum() + 20
    if confined:
        surroundings = _outermost(from_core, window.seen & ~taken, 0.15)
    raised = below < -max(_RAISED * scatter, 0.02 * below[deepest])
    footprint = own & (from_core <= skirt) & ~raised
    return Trace(window, below, deepest, core, footprint, surroundings, trend, bool(confined))


def _core_and_rivals(
    window: Window, below: Array, deepest: tuple, scatter: float
) -> tuple[Array, Array]:
    """The hole's own core, and the cores of other holes, even ones that overlap it."""
    depth = below[deepest]
    base = np.clip(2 * scatter, _CORE * depth, depth / 2)
    pile = window.clearance <= 0  # lobes on either side of a pile are one hole
    rivals, core, own = np.zeros(below.shape, bool), None, None
    for level in np.geomspace(base, depth / 2, 6):
        label, count = ndimage.label((below > level) & window.inside | pile)
        peaks = ndimage.maximum(np.where(pile, 0, below), label, np.arange(count + 1))
        distinct = peaks > max(1.8 * level, level + 4 * scatter)
        distinct[[0, label[deepest]]] = False
        rivals |= distinct[label]
        part = label == label[deepest]
        if core is None:
            core = own = part
        elif (distinct[label] & own).any():
            core &= cells_from(part) < cells_from(distinct[label])
            own = part
    assert core is not None
    core = core & ~pile
    core[deepest] = True
    return core, rivals


def _outermost(distance: Array, among: Array, share: float) -> Array:
    return among & (distance >= np.quantile(distance[among], 1 - share))
