"""Which cells of a grid were searched, and which lie between soundings that are far apart."""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy import ndimage

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.surfaces.coverage import Coverage
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.overview import Overview
from leadline.surfaces.polygons import convex_outline
from leadline.surfaces.tiled import Core

# A gap could hide a cube. These are half the sides of S-44's smallest, and of its largest, which
# grows with depth.
NARROWEST_GAP, WIDEST_GAP, GAP_PER_DEPTH = 0.25, 1.0, 0.05
GAP_SPACINGS = 3  # soundings scattered at random leave no wider space
_LINE_NEIGHBOURS = 5  # sounded squares round a sounded one: 2 or 3 on a line, and 8 in a swath
_SHORTEST_LINE = 10  # squares


def is_on_lines(soundings: Array, side: float) -> bool:
    """Whether, seen in squares of this side, soundings follow tracks or lie scattered."""
    squares = np.unique(np.floor(soundings[:, :2] / side) @ (1, 1j))
    steps = (1, 1j, 1 + 1j, 1 - 1j)
    neighbours = 2 * sum(np.isin(squares + step, squares).mean() for step in steps)
    length = max(np.ptp(squares.real), np.ptp(squares.imag))
    return bool(neighbours < _LINE_NEIGHBOURS and length > _SHORTEST_LINE)


def find_searched(
    bed: FittedBed, soundings: Array, grid: Grid, distance: Array, widest: float
) -> Array:
    """All but the gaps: the places too far from any sounding, and the empty cells round them."""
    spacing = bed.tiled.spacing if isinstance(bed, Overview) else bed.spacing
    usual = min(max(GAP_SPACINGS * spacing, NARROWEST_GAP), widest)
    # Distances between cells will do, but for those within half a diagonal of either limit.
    slack = 0.71 * grid.cell
    close = np.abs(distance - (usual + widest) / 2) <= (widest - usual) / 2 + slack
    gap, near = close | (distance > usual), distance_to(close, grid.cell) <= widest + 3 * slack
    rows, columns = np.nonzero(close)
    places = np.c_[grid.x[columns], grid.y[rows]]
    for xyz, measured, core in _in_full(bed, soundings):
        xy = places[own := core.holds(places)]
        away = plan_tree(xyz[near.ravel()[grid.index(xyz)]]).query(xy)[0]
        is_gap = away > usual
        # The outer beams of a swath lie further apart than the survey's usual spacing.
        if (unsure := is_gap & (away <= widest)).any():
            is_gap[unsure] = ~measured(xy[unsure], usual / 2)
        gap[rows[own], columns[own]] = is_gap
    within = cells_inside(grid, hull_of(soundings).buffer(usual / GAP_SPACINGS + grid.cell / 2))
    clear_of_gaps = within & (distance_to(gap & within, grid.cell) > usual)
    return ~gap & ((distance == 0) | clear_of_gaps)


def _in_full(bed: FittedBed, soundings: Array) -> Iterator[tuple[Array, Coverage, Core]]:
    """Every accepted sounding and the bed that they measure, a tile at a time."""
    if isinstance(bed, Overview):
        return ((xyz, Coverage(xyz, bed.tiled.spacing), core) for xyz, core in bed.tiles())
    return iter([(soundings, bed.measured, Core())])


def between_soundings(distance: Array, cell: float, reach: float) -> Array:
    """The cells that a disc of this radius cannot get to past the soundings: their closing."""
    step = max(1, int(reach / cell / 50))
    pad = int(reach / cell / step) + 2
    sounded = ndimage.minimum_filter(distance, step)[::step, ::step] == 0
    free = distance_to(np.pad(sounded, pad), cell * step) > reach
    closed = (distance_to(free, cell * step) > reach)[pad:-pad, pad:-pad]
    return closed.repeat(step, 0).repeat(step, 1)[: len(distance), : distance.shape[1]]


def hull_of(xyz: Array) -> shapely.Geometry:
    return shapely.MultiPoint(convex_outline(xyz[:, :2])).convex_hull


def cells_inside(grid: Grid, area: shapely.Geometry) -> Array:
    """Whether each cell's centre lies in an area."""
    return shapely.contains_xy(area, grid.x, grid.y[:, None])


def distance_to(mask: Array, cell: float) -> Array:
    if not mask.any():
        return np.full(mask.shape, np.inf)
    return ndimage.distance_transform_edt(~mask) * cell
