"""The bed on the chart's grid: what is drawn, how shoal it may be, and where it was searched."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.stream import extent_of
from leadline.surfaces.coverage import Coverage, check_reach
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gridding import aligned_grid, map_bed, natural_cell, round_cell
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.polygons import convex_outline

# A gap could hide a cube. These are half the sides of S-44's smallest, and of its largest, which
# grows with depth.
NARROWEST_GAP, WIDEST_GAP, GAP_PER_DEPTH = 0.25, 1.0, 0.05
GAP_SPACINGS = 3  # soundings scattered at random leave no wider space
USUAL_CELLS, MOST_CELLS, FINE_CELL = 300_000, 16_000_000, 0.5
_LINE_NEIGHBOURS = 5  # sounded squares round a sounded one: 2 or 3 on a line, and 8 in a swath


@dataclass(frozen=True, eq=False)
class Seabed:
    """Arrays on a grid, with NaN where nothing is charted.

    Attributes:
        fitted, sigma: the best estimate of the bed and its objects, for volumes.
        shoalest: the highest accepted sounding in each cell that has one.
        distance: from each cell to the nearest that has a sounding.
        searched: where no gap between soundings could hide a hazard.
        widest_gap: the width of the greatest that may lie there.
        on_lines: whether the soundings lie so far apart that the chart is mostly interpolated.
        soundings: every accepted one, (n, 3). Those on the tops of objects come twice.
    """

    grid: Grid
    fitted: Array
    sigma: Array
    shoalest: Array
    distance: Array
    searched: Array
    widest_gap: float
    on_lines: bool
    soundings: Array

    @cached_property
    def charted(self) -> Array:
        """The elevation that the chart shows, which no accepted sounding exceeds."""
        return np.fmax(self.fitted, self.shoalest)

    @cached_property
    def continued(self) -> Array:
        """`fitted`, with the nearest value wherever it has none."""
        return nearest_filled(self.fitted)

    def at(self, values: Array, xy: Array) -> Array:
        """The value in each position's cell."""
        return values.ravel()[self.grid.index(xy)]

    def misfit(self, xyz: Array) -> Array:
        """Each point's height above the fitted bed."""
        return xyz[:, 2] - self.grid.sample(self.continued, xyz)

    def holding(self, xy: Array) -> Array:
        """Whether each cell holds any of the positions."""
        cells = np.zeros(self.grid.shape, bool)
        cells.flat[self.grid.index(xy)] = True
        return cells

    def inside(self, area: shapely.Geometry) -> Array:
        return _inside(self.grid, area)


def grid_seabed(
    bed: FittedBed,
    level: float,
    shore: shapely.Geometry | None,
    cell: float | None,
    max_gap: float | None,
) -> Seabed:
    """Grid the bed where it was searched or, for soundings on lines, between them too."""
    check_reach(max_gap)
    soundings = np.vstack([bed.soundings, bed.structure, *bed.objects])
    widest = max(WIDEST_GAP, GAP_PER_DEPTH * (level - float(np.median(soundings[:, 2]))))
    on_lines = _is_on_lines(soundings, widest)
    grid = _choose_grid(bed, shore, cell, on_lines, widest)
    shoalest = np.full(grid.shape, np.nan)
    np.fmax.at(shoalest.ravel(), grid.index(soundings), soundings[:, 2])
    sounded = np.isfinite(shoalest)
    distance = _distance_to(sounded, grid.cell)
    widest = min(widest, max_gap or widest)
    searched = _searched(bed, soundings, grid, distance, widest)
    drawn, reach = sounded | searched, max_gap or 2 * bed.spacing
    if on_lines or max_gap:
        drawn |= _between(distance, grid.cell, reach)
    if on_lines:
        drawn |= distance <= min(0.01 * np.hypot(*np.ptp(bed.bounds, axis=0)), max_gap or np.inf)
    if shore is not None:
        water = _inside(grid, shore)
        drawn = sounded | (water if on_lines else water & drawn)
    if on_lines:
        edge = np.empty((0, 2)) if shore is None else _along(shore, grid.cell)
        edge = np.c_[edge, np.full(len(edge), level)]
        bands = _line_bands(bed, grid, drawn, edge, np.inf if len(edge) else 2.5 * reach)
    else:
        bands = _swath_bands(bed, grid, float(distance[drawn].max()) + grid.cell)
    fitted, sigma = np.where(drawn, bands, np.nan)
    return Seabed(
        grid, fitted, sigma, shoalest, distance, searched, 2 * widest, on_lines, soundings
    )


def hull_of(xyz: Array) -> shapely.Geometry:
    return shapely.MultiPoint(convex_outline(xyz[:, :2])).convex_hull


def nearest_filled(values: Array) -> Array:
    """A grid in which each NaN has taken the nearest value."""
    nearest = ndimage.distance_transform_edt(
        np.isnan(values), return_distances=False, return_indices=True
    )
    return values[tuple(nearest)]


def _is_on_lines(soundings: Array, side: float) -> bool:
    squares = np.unique(np.floor(soundings[:, :2] / side) @ (1, 1j))
    steps = (1, 1j, 1 + 1j, 1 - 1j)
    neighbours = 2 * sum(np.isin(squares + step, squares).mean() for step in steps)
    return bool(
        neighbours < _LINE_NEIGHBOURS
        and np.ptp(extent_of(soundings)[:, :2], axis=0).max() > 10 * side
    )


def _choose_grid(
    bed: FittedBed, shore: shapely.Geometry | None, cell: float | None, on_lines: bool, gap: float
) -> Grid:
    """With a margin, so that the water just beyond the survey shows as unsurveyed."""
    box = bed.bounds
    if shore is not None and on_lines:
        box = extent_of(np.vstack([box, np.reshape(shore.bounds, (2, 2))]))
    sides = np.ptp(box, axis=0)
    margin = max(0.02 * sides.max() * on_lines, min(2 * gap, max(sides.max(), NARROWEST_GAP) / 2))
    area = float((sides + 2 * margin).prod())
    if cell is None:
        usual, least = np.sqrt(area / USUAL_CELLS), np.sqrt(2 * area / MOST_CELLS)
        fine = max(min(natural_cell(bed), gap), min(usual, FINE_CELL * gap), least, usual / 2)
        cell = round_cell(1.5 * usual if on_lines else fine, bed.frame.metres_per_unit)
    grid = aligned_grid(box + np.array([[-1], [1]]) * (margin + 2 * abs(cell)), cell)
    if grid.size > MOST_CELLS:
        raise LeadlineError(
            f"`cell=`: {cell:g} m makes {grid.size:,} cells, past the limit of {MOST_CELLS:,}; "
            "give a larger one."
        )
    return grid


def _searched(
    bed: FittedBed, soundings: Array, grid: Grid, distance: Array, widest: float
) -> Array:
    """All but the gaps: the places too far from any sounding, and the empty cells round them."""
    usual = min(max(GAP_SPACINGS * bed.spacing, NARROWEST_GAP), widest)
    away, slack = distance.copy(), 0.71 * grid.cell
    rows, columns = np.nonzero(
        np.abs(distance - (usual + widest) / 2) <= (widest - usual) / 2 + slack
    )
    xy = np.c_[grid.x[columns], grid.y[rows]]
    away[rows, columns] = plan_tree(soundings).query(xy)[0]
    gap = away > usual
    # The outer beams of a swath lie further apart than the survey's usual spacing.
    unsure = gap[rows, columns] & (away[rows, columns] <= widest)
    if unsure.any():
        gap[rows[unsure], columns[unsure]] = ~bed.measured(xy[unsure], usual / 2)
    within = _inside(grid, hull_of(soundings).buffer(usual / GAP_SPACINGS + grid.cell / 2))
    clear_of_gaps = within & (_distance_to(gap & within, grid.cell) > usual)
    return ~gap & ((distance == 0) | clear_of_gaps)


def _between(distance: Array, cell: float, reach: float) -> Array:
    """The cells that a disc of this radius cannot get to past the soundings: their closing."""
    step = max(1, int(reach / cell / 50))
    pad = int(reach / cell / step) + 2
    sounded = ndimage.minimum_filter(distance, step)[::step, ::step] == 0
    free = _distance_to(np.pad(sounded, pad), cell * step) > reach
    closed = (_distance_to(free, cell * step) > reach)[pad:-pad, pad:-pad]
    return closed.repeat(step, 0).repeat(step, 1)[: len(distance), : distance.shape[1]]


def _swath_bands(bed: FittedBed, grid: Grid, reach: float) -> tuple[Array, Array]:
    """The bed's map, but not raised to the top of each cell of a solid, which inflates volumes."""
    mapped = map_bed(replace(bed, grid=grid, measured=Coverage(bed.soundings, bed.spacing, reach)))
    if len(solid := np.unique(grid.index(np.vstack([bed.structure, *bed.objects])))):
        xy = np.c_[grid.x[solid % grid.columns], grid.y[solid // grid.columns]]
        mapped.elevation.flat[solid], mapped.sigma.flat[solid] = bed.predict(xy)
    return mapped.elevation.clip(*extent_of(bed.soundings)[:, 2]), mapped.sigma


def _line_bands(
    bed: FittedBed, grid: Grid, drawn: Array, shore: Array, longest: float
) -> tuple[Array, Array]:
    """A triangulation of the cells' means and the shore, since kriging invents relief here.

    Outside it, and in triangles with a side over the `longest`, the nearest value holds.
    """
    sounded, which = np.unique(grid.index(bed.soundings), return_inverse=True)
    means = np.column_stack([np.bincount(which, v) for v in bed.soundings.T])
    nodes = np.vstack([means / np.bincount(which)[:, None], shore])
    # Far corners without a height keep the triangles sound, even along one straight line.
    far = 10 * grid.cell * max(grid.shape) * np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
    mesh, xy = (
        Delaunay(np.vstack([nodes[:, :2] - nodes[0, :2], far])),
        grid.centres()[drawn.ravel()],
    )
    z = LinearNDInterpolator(mesh, np.r_[nodes[:, 2], [np.nan] * 4])(xy - nodes[0, :2])
    sides = np.abs(np.diff((mesh.points @ (1, 1j))[mesh.simplices[:, [0, 1, 2, 0]]])).max(axis=1)
    z[sides[mesh.find_simplex(xy - nodes[0, :2])] > longest] = np.nan
    fitted, sigma = np.full((2, *grid.shape), np.nan)
    fitted[drawn], sigma[drawn] = z, bed.predict(xy)[1]
    own = fitted.flat[sounded]
    fitted.flat[sounded] = np.where(np.isnan(own), nodes[: len(sounded), 2], own)
    return nearest_filled(fitted), sigma


def _inside(grid: Grid, area: shapely.Geometry) -> Array:
    """Whether each cell's centre lies in an area."""
    return shapely.contains_xy(area, grid.x, grid.y[:, None])


def _along(area: shapely.Geometry, step: float) -> Array:
    return shapely.get_coordinates(shapely.segmentize(area.boundary, step))


def _distance_to(mask: Array, cell: float) -> Array:
    if not mask.any():
        return np.full(mask.shape, np.inf)
    return ndimage.distance_transform_edt(~mask) * cell
