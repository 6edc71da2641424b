"""Surfaces on grids."""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.surface import Surface
from leadline.surfaces.cells import MAX_CELLS, Cells
from leadline.surfaces.fit import Bed

DEFAULT_RASTER_CELLS = 8_000_000  # past about this, the default cell grows
_FEWEST_CELLS = 5_000  # so that a map of few soundings is still smooth
_ROUND_NUMBERS = np.array([1, 2, 2.5, 5, 10])


@dataclass(frozen=True, eq=False)
class BedMap:
    """Elevation and sigma in metres, with NaN where the bed was not measured."""

    grid: Grid
    elevation: Array
    sigma: Array


def map_bed(bed: Bed, cell: float | None = None) -> BedMap:
    """Grid the measured bed. By default the cell is a round number near the sounding spacing."""
    low, high = extent(bed)
    own = bed.grid if cell is None else None
    if cell is None:
        smallest = np.sqrt(np.prod(high - low) / DEFAULT_RASTER_CELLS)
        cell = round_cell(max(natural_cell(bed), smallest), bed.frame.metres_per_unit)
    grid = own or aligned_grid(low, high, cell)
    if grid.size > MAX_CELLS:
        raise LeadlineError(
            f"{bed.source}: a cell of {cell:g} m makes a grid of {grid.columns:,} × {grid.rows:,}, "
            f"past the limit of {MAX_CELLS:,} cells; use a larger cell."
        )
    cells = Cells.where(grid, lambda xy, slack: bed.measured(xy, slack + _overhang(bed, grid.cell)))
    return BedMap(grid, *_rasters(bed, cells))


def extent(bed: Bed) -> tuple[Array, Array]:
    """The south-west and north-east corners of the soundings."""
    x, y, _ = bed.soundings.T
    return np.array([x.min(), y.min()]), np.array([x.max(), y.max()])


def natural_cell(bed: Bed) -> float:
    return bed.spacing * min(1.0, float(np.sqrt(len(bed.soundings) / _FEWEST_CELLS)))


def round_cell(cell: float, metres_per_unit: float = 1.0) -> float:
    """The nearest size in metres that is a round number in the file's own unit."""
    sizes = _ROUND_NUMBERS * 10 ** np.floor(np.log10(cell / metres_per_unit)) * metres_per_unit
    return float(sizes[np.abs(np.log(sizes / cell)).argmin()])


def aligned_grid(low: Array, high: Array, cell: float) -> Grid:
    """A grid over a box, with edges on multiples of the cell, so that surveys' grids overlay."""
    if not 0 < cell < np.inf or (high - low).max() / cell > 2**30:
        raise LeadlineError(f"cell: is {cell:g}; give a size in metres that suits the survey.")
    first = np.floor(low / cell + 1e-6)
    columns, rows = np.maximum(np.ceil(high / cell - 1e-6) - first, 1).astype(int).tolist()
    return Grid(float(first[0] * cell), float(first[1] * cell), cell, rows, columns)


def _overhang(bed: Bed, cell: float) -> float:
    """Extra reach, so that a large cell with soundings in it is not left empty."""
    return max(0.0, 0.7 * cell - bed.measured.reach)


def _rasters(surface: Surface, cells: Cells) -> tuple[Array, Array]:
    elevation, sigma = np.full((2, *cells.grid.shape), np.nan)
    elevation.flat[cells.index], sigma.flat[cells.index] = surface.predict(cells.xy)
    return elevation, sigma
