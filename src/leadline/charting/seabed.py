"""The bed on the chart's grid: what is drawn, how shoal it may be, and where it was searched."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import shapely
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay

from leadline.charting.gaps import (
    GAP_PER_DEPTH,
    NARROWEST_GAP,
    WIDEST_GAP,
    between_soundings,
    cells_inside,
    distance_to,
    find_searched,
    is_on_lines,
)
from leadline.charting.sheet import highest_of
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.stream import extent_of
from leadline.surfaces.coverage import Coverage, check_reach
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gridding import aligned_grid, map_bed, natural_cell, round_cell
from leadline.surfaces.overview import Overview

USUAL_CELLS, MOST_CELLS = 300_000, 16_000_000
_BESIDE_A_TRACK = 0.011  # of the survey's length: enough colour to see on the sheet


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
        soundings: (n, 3): every accepted one or, of a large survey, the shoalest in each cell.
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
        return cells_inside(self.grid, area)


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
    on_lines = is_on_lines(soundings, max(widest, bed.square if isinstance(bed, Overview) else 0))
    grid = _choose_grid(bed, shore, cell, on_lines, widest)
    if isinstance(bed, Overview):
        soundings = shoalest_in_cells(grid, bed.accepted())
    shoalest = np.full(grid.shape, np.nan)
    np.fmax.at(shoalest.ravel(), grid.index(soundings), soundings[:, 2])
    sounded = np.isfinite(shoalest)
    distance = distance_to(sounded, grid.cell)
    widest = min(widest, max_gap or widest)
    searched = find_searched(bed, soundings, grid, distance, widest)
    drawn = searched | between_soundings(distance, grid.cell, max_gap) if max_gap else searched
    water = True if shore is None else cells_inside(grid, shore)
    if not on_lines:
        drawn = sounded | (drawn & water)
        bands = _swath_bands(bed, grid, float(distance[drawn].max()) + grid.cell)
    elif shore is not None:
        drawn, edge = sounded | water, shapely.get_coordinates(shore.boundary.segmentize(grid.cell))
        bands = _line_bands(bed, grid, drawn, np.c_[edge, np.full(len(edge), level)], np.inf)
    else:
        reach = max_gap or 2 * bed.spacing
        beside = min(_BESIDE_A_TRACK * np.ptp(bed.bounds, axis=0).max(), max_gap or np.inf)
        drawn = between_soundings(distance, grid.cell, reach) | (distance <= beside)
        bands = _line_bands(bed, grid, drawn, np.empty((0, 3)), 2.5 * reach)
    fitted, sigma = np.where(drawn, bands, np.nan)
    return Seabed(
        grid, fitted, sigma, shoalest, distance, searched, 2 * widest, on_lines, soundings
    )


def shoalest_in_cells(grid: Grid, parts: Iterable[Array]) -> Array:
    """Of all the parts' rows, which start with x, y and z, the highest in each cell."""

    def highest(*some: Array) -> Array:
        rows = np.vstack(some)
        return rows[highest_of(grid.index(rows), rows)]

    return reduce(highest, map(highest, parts))


def nearest_filled(values: Array) -> Array:
    """A grid in which each NaN has taken the nearest value."""
    nearest = ndimage.distance_transform_edt(
        np.isnan(values), return_distances=False, return_indices=True
    )
    return values[tuple(nearest)]


def _choose_grid(
    bed: FittedBed, shore: shapely.Geometry | None, cell: float | None, on_lines: bool, gap: float
) -> Grid:
    """With a margin, so that the water just beyond the survey shows as unsurveyed."""
    box = bed.bounds
    if shore is not None and on_lines:
        box = extent_of(np.vstack([box, np.reshape(shore.bounds, (2, 2))]))
    sides = np.ptp(box, axis=0)
    margin = min(2 * gap, max(sides.max(), NARROWEST_GAP) / 2)
    if on_lines:
        margin = max(margin, 2 * _BESIDE_A_TRACK * sides.max())
    area = float((sides + 2 * margin).prod())
    if cell is None:
        usual, least = np.sqrt(area / USUAL_CELLS), np.sqrt(2 * area / MOST_CELLS)
        # About as many cells as a sheet can show, but fine enough for a gap to be seen.
        fine = max(min(natural_cell(bed), gap), min(usual, gap / 2), least, usual / 2)
        cell = round_cell(1.5 * usual if on_lines else fine, bed.frame.metres_per_unit)
    grid = aligned_grid(box + np.array([[-1], [1]]) * (margin + 2 * abs(cell)), cell)
    if grid.size > MOST_CELLS:
        raise LeadlineError(
            f"`cell=`: {cell:g} m makes {grid.size:,} cells, past the limit of {MOST_CELLS:,}; "
            "give a larger one."
        )
    return grid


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
    mesh = Delaunay(np.vstack([nodes[:, :2] - nodes[0, :2], far]))
    xy = grid.centres()[drawn.ravel()]
    z = LinearNDInterpolator(mesh, np.r_[nodes[:, 2], [np.nan] * 4])(xy - nodes[0, :2])
    sides = np.abs(np.diff((mesh.points @ (1, 1j))[mesh.simplices[:, [0, 1, 2, 0]]])).max(axis=1)
    z[sides[mesh.find_simplex(xy - nodes[0, :2])] > longest] = np.nan
    fitted, sigma = np.full((2, *grid.shape), np.nan)
    fitted[drawn], sigma[drawn] = z, bed.predict(xy)[1]
    own = fitted.flat[sounded]
    fitted.flat[sounded] = np.where(np.isnan(own), nodes[: len(sounded), 2], own)
    return nearest_filled(fitted), sigma
