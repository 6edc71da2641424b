"""Piles that show only as a gap in the soundings, at the bottom of a hole.

A pile's gap differs from a shadow in that soundings hug it: all the way round, or along one
unbroken half circle, which the straight edges of a shadow do not give.
"""

import numpy as np
from scipy import ndimage

from leadline.change.piles import Pile, arc_share, fit_circle
from leadline.change.scour.tracing import Trace
from leadline.change.scour.window import grid_across
from leadline.core.arrays import Array
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.polygons import convex_outline, signed_distance

_EMPTY = 2.0  # spacings; scattered soundings leave such a circle empty once in 300,000
_HUG = 1.4  # spacings within which a sounding counts as touching a circle
_CURVED = 0.5  # the least share of a turn that they touch
_DEEPEST = 3.0  # diameters: the most that a pile scours, by HEC-18
_MOST_TRIED = 600


def piles_from_gaps(bed: FittedBed, trace: Trace) -> list[Pile]:
    """Outlines of the gaps that the deepest part of a hole leans on."""
    deep = trace.window.xy[trace.core & (trace.below > trace.depth / 2)]
    margin = 0.3 * trace.radius
    low, high = deep.min(axis=0) - margin, deep.max(axis=0) + margin
    points = bed.soundings[:, :2]
    points = points[((points > low - margin) & (points < high + margin)).all(axis=1)]
    if len(points) < 100:
        return []
    tree, grid = plan_tree(points), grid_across(low, high, 150)
    spacing = _spacing(points)
    xy = grid.centres()
    room = tree.query(xy)[0]
    label, count = ndimage.label(room.reshape(grid.shape) > _EMPTY * spacing, np.ones((3, 3)))
    open_ended = np.r_[label[0], label[-1], label[:, 0], label[:, -1]]
    piles = []
    for number in range(1, count + 1):
        empty = label.ravel() == number
        central = empty & trace.holds(_filled(trace), xy)
        if not central.any():
            continue
        circle = _hugged_circle(points, xy[central], room[central], spacing)
        whole = None if number in open_ended else _whole_gap(xy[empty], points, spacing)
        if whole and circle and whole.reach < 1.15 * circle.radius + spacing:
            whole = None
        if circle and number in open_ended and not _is_central(circle, trace):
            circle = None
        choices = ((whole, 0.5), (circle, 0.35))
        piles += [pile for pile, rim in choices if pile and _at_bottom(pile, trace, rim)][:1]
    return piles


def _spacing(points: Array) -> float:
    """Of these points alone, which may be denser or sparser than the survey's."""
    distance, _ = plan_tree(points).query(points[:: len(points) // 500 + 1], [13])
    return float(np.median(distance) * np.sqrt(np.pi / 12))


def _filled(trace: Trace) -> Array:
    return ndimage.binary_fill_holes(trace.core & (trace.below > 0.4 * trace.depth))


def _whole_gap(empty: Array, points: Array, spacing: float) -> Pile | None:
    """The gap's hull, sized so that the soundings just round it have their usual density."""
    if len(empty) < 4:
        return None
    corners, width = convex_outline(empty), (_EMPTY + 2) * spacing
    perimeter = np.hypot(*(corners - np.roll(corners, 1, axis=0)).T).sum()
    sounded = np.count_nonzero(signed_distance(corners, points) < width) * spacing**2
    bare = max(perimeter * width + np.pi * width**2 - sounded, 0)
    radius = (np.sqrt(perimeter**2 + 4 * np.pi * bare) - perimeter) / (2 * np.pi)
    return Pile(corners, float(radius), "gap", sigma=spacing / 3)


def _hugged_circle(points: Array, centres: Array, radii: Array, spacing: float) -> Pile | None:
    """The empty circle that soundings touch along most of its length, for its size."""
    step = len(centres) // _MOST_TRIED + 1
    centres, radii, hug = centres[::step], radii[::step], _HUG * spacing
    touching = plan_tree(points).query_ball_point(centres, radii + hug)
    shares = np.array(
        [
            arc_share(points[rows] - centre, min(6 * spacing / radius, 1.0))
            for centre, radius, rows in zip(centres, radii, touching, strict=True)
        ]
    )
    # Any edge touches a small circle for some way on each side of where they meet.
    best = int(np.argmax(shares - np.arccos(radii / (radii + hug)) / np.pi))
    if shares[best] < _CURVED:
        return None
    centre, radius = centres[best], radii[best]
    for _ in range(3):
        rim = points[np.hypot(*(points - centre).T) < radius + hug]
        fitted, _ = fit_circle(rim)
        distance = np.sort(np.hypot(*(rim - fitted).T))
        if distance[0] < radius - spacing / 2:
            break
        centre, radius = fitted, distance[len(distance) // 25]
    return Pile(
        centre[None], float(radius), "gap", sigma=spacing * (0.07 + 0.9 * (1 - shares[best]))
    )


def _is_central(pile: Pile, trace: Trace) -> bool:
    """False of the rounded end of a shadow that something on the hole's wall casts."""
    middle = trace.window.xy[_filled(trace)].mean(axis=0)
    return bool(np.hypot(*(pile.centre - middle)) < 0.33 * trace.radius)


def _at_bottom(pile: Pile, trace: Trace, shallowest: float) -> bool:
    """Whether such a pile could have dug the hole: it is deep all round, and deepest there."""
    depth = trace.window.grid.sample(trace.below, pile.outline()) / trace.depth
    wide_enough = pile.diameter > trace.depth / _DEEPEST
    return bool(wide_enough and depth.max() > 0.85 and depth.min() > shallowest)
