"""Tracing a hole from a seed: its extent, and the undisturbed bed round it.

The surrounding bed gives a plane, the plane gives the hole's extent, and the extent says where the
surrounding bed is. The window grows or shrinks until these agree. No shape is assumed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from leadline.change.piles import Pile
from leadline.change.seeds import Seed
from leadline.change.window import Window, blur, cells_from, grid_across
from leadline.core.arrays import Array
from leadline.surfaces.fit import Bed
from leadline.surfaces.planes import plane_heights, robust_planes, robust_sigma

_CELLS = 72
_ROUNDS = 10
_CORE = 0.15  # of the depth: the contour that is a hole's core
_BAND = 1.0  # of the core's radius: the width of the surrounding bed
_TROUGHS, _SIGMAS = 2.2, 5.5  # a hole is deeper than either multiple of its surroundings' relief
_AT_PILE = 0.65  # scour is expected at a pile, so less evidence will do
_CERTAINTY = 5.0  # of the surface's sigma
_SHALLOWEST = 0.01  # depth over width; anything flatter is the lie of the land


@dataclass(frozen=True, eq=False)
class Trace:
    """A hole on a window.

    Attributes:
        below: each cell's depth below the plane of the surrounding bed, lightly smoothed.
        core: cells that are plainly in the hole.
        footprint: the core and its skirt, out to where the bed has levelled off.
        surroundings: seen cells of undisturbed bed.
        scatter: of the surroundings about their plane.
        confined: whether the survey ends before the bed has levelled off.
    """

    window: Window
    below: Array
    deepest: tuple[int, ...]
    core: Array
    footprint: Array
    surroundings: Array
    scatter: float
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
    def ground(self) -> Array:
        """The footprint with the piles in it."""
        return ndimage.binary_fill_holes(self.footprint)

    @property
    def natural_depth(self) -> float:
        """How deep a hollow the surrounding bed forms could make by themselves."""
        trough = np.quantile(self.below[self.surroundings], 0.99)
        return float(min(_TROUGHS * trough, _SIGMAS * self.scatter))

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


def trace_hole(
    bed: Bed, bounds: tuple[Array, Array], seed: Seed, piles: list[Pile], known: list[Trace]
) -> Trace | None:
    """The hollow at a seed, or None if there is none. `known` holes keep their ground."""
    middle, radius, trace = seed.xy, seed.radius, None
    for round_ in range(_ROUNDS):
        low, high = np.maximum(middle - radius, bounds[0]), np.minimum(middle + radius, bounds[1])
        if (high <= low).any():
            return None
        window = Window.over(bed, grid_across(low, high, _CELLS), piles)
        trace = _trace_on(window, seed, trace, known)
        if trace is None or trace.depth < (2 if trace.at_pile() else 3) * trace.scatter:
            return None
        extent = window.distance_from(trace.middle)[trace.footprint].max() + _BAND * trace.radius
        if round_ and 0.75 < extent / radius < 1.05:
            break
        middle, radius = trace.middle, max(extent, 4 * bed.spacing)
    return trace


def is_scour(trace: Trace, bed: Bed, at_pile: bool, known: list[Trace]) -> bool:
    """Whether a hollow is closed, and deeper than ripples, dunes and noise can explain."""
    window = trace.window
    # A small hollow sees little of the bed; a larger hole beside it knows the bed forms better.
    beside = [hole for hole in known if hole.holds(hole.window.inside, trace.middle[None])[0]]
    natural = max(t.natural_depth for t in (trace, *beside)) * (_AT_PILE if at_pile else 1)
    if trace.radius < bed.spacing:
        return False
    deep = trace.core & window.seen & (trace.below > trace.depth / 2)
    sigma = np.median(bed.predict(window.xy[deep])[1])
    least = max(natural, _CERTAINTY * sigma, _SHALLOWEST * 2 * trace.radius)
    places, share = openings(trace)
    return trace.depth > least and (share < 0.6 if at_pile else places <= 1 and share < 0.4)


def openings(trace: Trace) -> tuple[int, float]:
    """In how many places, and along what share, the half-depth contour runs off the survey."""
    window, eight = trace.window, np.ones((3, 3), bool)
    deep = trace.core & (trace.below > trace.depth / 2)
    outside = ~window.inside & (window.clearance > 0)
    off = deep & ndimage.binary_dilation(outside, border_value=1)
    rim = deep & ~ndimage.binary_erosion(deep | (window.clearance <= 0))
    return ndimage.label(off, eight)[1], off.sum() / max(rim.sum(), 1)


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
        plane, residuals = robust_planes(window.points(surroundings) - np.r_[anchor, 0], rounds=6)
        below = blur(plane_heights(plane, window.xy - anchor) - window.z, window.inside, 0.7)
        if not near.any() or below[near].max() <= 0:
            return None
        deepest = np.unravel_index(np.where(near, below, 0).argmax(), below.shape)
        trace = _delineate(window, below, deepest, float(robust_sigma(residuals)), taken)
        surroundings = trace.surroundings
    return trace


def _delineate(window: Window, below: Array, deepest: tuple, scatter: float, taken: Array) -> Trace:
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
    footprint = own & (from_core <= skirt)
    return Trace(window, below, deepest, core, footprint, surroundings, scatter, bool(confined))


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
