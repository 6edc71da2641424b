"""Whether a traced hollow is scour, or only a trough among the bed's own forms."""

import numpy as np
from scipy import ndimage

from leadline.change.piles import Pile
from leadline.change.scour.tracing import Trace
from leadline.change.scour.trend import Trend
from leadline.change.scour.window import Window, blur, grid_across
from leadline.core.arrays import Array
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.planes import robust_sigma

# A hole is deeper than either multiple of the bed forms' crests, or of their sigma.
_CRESTS, _SIGMAS = 2.3, 7.0
_AT_PILE = 0.6  # scour is expected at a pile, so less evidence will do
_CERTAINTY = 5.0  # of the surface's sigma
_WITNESSES = 3  # soundings in the lower half of a hole; one or two may be fliers
_SHALLOWEST = 0.01  # depth over width; anything flatter is the lie of the land
_CONTEXT = 9  # radii: far enough to hold dozens of bed forms of the hollow's size


def is_scour(trace: Trace, bed: FittedBed, piles: list[Pile], at_pile: bool) -> bool:
    """Whether a hollow is closed, and deeper than ripples, dunes and noise can explain."""
    places, share = _openings(trace)
    if trace.radius < bed.spacing or not (share < 0.6 if at_pile else places <= 1 and share < 0.4):
        return False
    deep = trace.core & (trace.below > trace.depth / 2) & trace.window.seen
    sigma = np.median(bed.predict(trace.window.xy[deep])[1])
    natural = _natural_depth(-trace.below[trace.surroundings]) * (_AT_PILE if at_pile else 1)
    if trace.depth <= max(natural, _CERTAINTY * sigma, _SHALLOWEST * 2 * trace.radius):
        return False
    inside = bed.soundings[trace.holds(trace.core, bed.soundings)]
    if np.count_nonzero(trace.trend(inside[:, :2]) - inside[:, 2] > trace.depth / 2) < _WITNESSES:
        return False
    # The few bed forms next to a hollow may be low by chance.
    return at_pile or trace.depth > _natural_depth(_wider_relief(trace, bed, piles))


def _openings(trace: Trace) -> tuple[int, float]:
    """In how many places, and along what share, the half-depth contour runs off the survey."""
    window, eight = trace.window, np.ones((3, 3), bool)
    deep = trace.core & (trace.below > trace.depth / 2)
    off = window.at_edge(deep)
    rim = deep & ~ndimage.binary_erosion(deep | (window.clearance <= 0))
    return ndimage.label(off, eight)[1], off.sum() / max(rim.sum(), 1)


def _natural_depth(relief: Array) -> float:
    """Bed forms' troughs are about as deep as their crests are high, and other holes add none."""
    if len(relief) < 20:
        return 0.0
    return float(min(_CRESTS * np.quantile(relief, 0.99), _SIGMAS * robust_sigma(relief)))


def _wider_relief(trace: Trace, bed: FittedBed, piles: list[Pile]) -> Array:
    """Heights of the bed well beyond a hollow, less all that is much broader than it."""
    reach = _CONTEXT * trace.radius
    window = Window.over(bed, grid_across(trace.middle - reach, trace.middle + reach, 64), piles)
    outside = ~trace.holds(trace.ground, window.xy.reshape(-1, 2)).reshape(window.grid.shape)
    around = window.seen & outside
    if around.sum() < 20:
        return np.empty(0)
    trend = Trend.through(window.points(around), trace.middle)
    relief = window.z - trend(window.xy)
    usual = relief.clip(-4 * trend.scatter, 4 * trend.scatter)
    return (relief - blur(usual, around, 3 * trace.radius / window.grid.cell))[around]
