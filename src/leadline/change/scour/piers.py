"""Finding piles and piers among the soundings that are not bed."""

import numpy as np
from scipy.optimize import least_squares

from leadline.change.piles import Pile, arc_share, distance_to_piles, fit_circle
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.neighbours import nearest, plan_tree
from leadline.surfaces.planes import robust_sigma
from leadline.surfaces.polygons import convex_outline

_FEWEST_POINTS, _MOST_FITTED = 15, 1500
_SHAFT = 0.6  # of a structure's height: below any cap, flare or deck
_SHORTEST_ARC_DEG = 100
_OUT_OF_ROUND = 0.05  # of the radius; a square's sides stray by about twice as much


def piles_from_points(bed: FittedBed) -> list[Pile]:
    """An outline at bed level for each shaft that is a cylinder or displaces the bed."""
    if bed.scanned:  # what it noticed against a pile that it knew is more of the same
        return [
            pile
            for n, pile in enumerate(bed.piles)
            if distance_to_piles([*bed.piles[:n]], pile.outline()).min() > bed.beam_radius
            or pile.found == "given"
        ]
    points = upright_points(bed)
    points = points[np.lexsort(points.T)]
    shafts = []
    for structure in clusters(points, bed.spacing):
        foot, top = np.quantile(structure[:, 2], [0.01, 0.99])
        shafts += clusters(structure[structure[:, 2] <= foot + _SHAFT * (top - foot)], bed.spacing)
    piles: list[Pile] = []
    for shaft in sorted(shafts, key=len, reverse=True):
        pile = _outline_of(shaft[:: len(shaft) // _MOST_FITTED + 1], bed)
        apart = all(other.distance(pile.centre[None])[0] > other.diameter / 4 for other in piles)
        if apart and pile.reach > bed.spacing / 2 and _stands_on_bed(pile, shaft, bed):
            piles.append(pile)
    return sorted(piles, key=lambda pile: tuple(pile.centre))


def upright_points(bed: FittedBed) -> Array:
    """Those on structures, and on objects that stand taller than they are long."""

    def is_tall(xyz: Array) -> bool:
        foot = xyz[xyz[:, 2] <= np.median(xyz[:, 2]), :2]
        return bool(np.ptp(xyz[:, 2]) > max(1.2 * np.ptp(foot, axis=0).max(), 5 * bed.spacing))

    return np.concatenate([bed.structure, *filter(is_tall, bed.objects)])


def clusters(points: Array, spacing: float) -> list[Array]:
    """Groups that touch in plan. Scan lines lie further apart on a tall face than on the bed."""
    if len(points) < _FEWEST_POINTS:
        return []
    grid = Grid.covering(points, max(spacing, np.ptp(points[:, 2]) / 40), margin=spacing)
    index, cell = np.unique(grid.index(points), return_inverse=True)
    cells = Cells(grid, np.unique(index[:, None] + [0, 1, grid.columns, grid.columns + 1]))
    group = cells.patches(np.ones(len(cells), bool))[np.searchsorted(cells.index, index)][cell]
    return [points[group == n] for n in np.flatnonzero(np.bincount(group) >= _FEWEST_POINTS)]


def _outline_of(shaft: Array, bed: FittedBed) -> Pile:
    """A cylinder, which may lean and be seen from one side; or else a convex hull."""
    origin = np.r_[shaft[:, :2].mean(axis=0), np.median(bed.predict(shaft[:50, :2])[0])]
    size = np.ptp(shaft[:, :2], axis=0).max() + bed.spacing
    local = (shaft - origin) / size

    def offsets(fit: Array) -> Array:
        return local[:, :2] - fit[:2] - local[:, 2:] * fit[3:]

    def misfit(fit: Array) -> Array:
        # A pile is plumb until its points show otherwise.
        return np.r_[np.hypot(*offsets(fit).T) - fit[2], 0.1 * fit[3:]]

    centre, radius = fit_circle(local[:, :2])
    start = [*centre, radius, 0, 0]
    fit = least_squares(misfit, start, loss="soft_l1", f_scale=0.02, max_nfev=40).x
    plan, errors = offsets(fit), misfit(fit)[:-2]
    if arc_share(plan, 0.6) < _SHORTEST_ARC_DEG / 360:
        return _hull(shaft[:, :2], bed)
    # A thick face scatters about the circle; a face of another shape strays from it in stretches.
    stretches = np.array_split(errors[np.argsort(np.arctan2(*plan.T))], min(12, len(plan) // 5))
    strays = np.std([np.median(stretch) for stretch in stretches])
    chance = robust_sigma(errors) / np.sqrt(len(stretches[0]))
    if strays > _OUT_OF_ROUND * fit[2] + chance:
        return _hull((plan + fit[:2]) * size + origin[:2], bed)
    centre = fit[None, :2] * size + origin[:2]
    return Pile(centre, float(fit[2] * size), "points", sigma=float(size * (strays + chance)))


def _hull(xy: Array, bed: FittedBed) -> Pile:
    """Round the middle of a face's band of echoes."""
    _, near = nearest(plan_tree(xy), xy, len(xy) // 40 + 1)
    return Pile(convex_outline(np.median(xy[near], axis=1)), found="points", sigma=bed.spacing / 2)


def _stands_on_bed(pile: Pile, shaft: Array, bed: FittedBed) -> bool:
    """False of a deck, a shoal of fish, or the corner between two walls, which have bed beneath."""
    near = bed.soundings[(np.abs(bed.soundings[:, :2] - pile.centre) < pile.reach).all(axis=1)]
    beneath = np.count_nonzero(pile.distance(near) < -max(bed.spacing, pile.diameter / 4))
    return bool(beneath * bed.spacing**2 <= 0.1 * pile.diameter * 2 * pile.reach)
