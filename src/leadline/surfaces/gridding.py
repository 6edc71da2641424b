"""Surfaces on grids."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.progress import Progress, silent
from leadline.io.rasters.blocks import MAX_GRID_CELLS, Blocks
from leadline.surfaces.cells import MAX_CELLS, Cells, check_area
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.tiled import Box, TiledBed, busiest_area, each_tile

_USUAL_CELLS = 8_000_000  # in one tile or array; past about this, the default cell grows
_FEWEST_CELLS = 5_000  # so that a map of few soundings is still smooth
_ROUND_NUMBERS = np.array([1, 2, 2.5, 5, 10])


@dataclass(frozen=True, eq=False)
class BedMap:
    """Elevation and sigma in metres, with NaN where the bed was not measured."""

    grid: Grid
    elevation: Array
    sigma: Array


def map_bed(bed: FittedBed, cell: float | None = None) -> BedMap:
    """Grid the measured bed. By default the cell is a round number near the sounding spacing."""
    grid = grid_for(bed, cell, _USUAL_CELLS if cell is None else MAX_CELLS)
    bands = np.full((2, grid.size), np.nan)
    index, values = _heights(grid, bed, Box())
    bands[:, index] = values
    return BedMap(grid, *bands.reshape(2, *grid.shape))


def grid_bed(
    bed: FittedBed | TiledBed,
    cell: float | None = None,
    scratch: Path | None = None,
    progress: Progress = silent,
) -> Blocks:
    """As `map_bed`, at any size: the elevation and sigma of the measured cells alone."""
    grid = grid_for(bed, cell)
    return gather(bed, grid, partial(_stored_heights, grid), scratch, progress)


def gather(
    bed: FittedBed | TiledBed,
    grid: Grid,
    work: Callable[[FittedBed, Box], tuple[Array, Array]],
    scratch: Path | None,
    progress: Progress,
) -> Blocks:
    """Keep the flat indices and values that `work` gives for each tile."""
    if isinstance(bed, TiledBed):
        check_area(bed.busiest, grid.cell)
    blocks = Blocks(grid, scratch)
    for index, values in each_tile(bed, grid, work, progress):
        blocks.add(index, values)
    return blocks


def grid_for(bed: FittedBed | TiledBed, cell: float | None, most: int = MAX_GRID_CELLS) -> Grid:
    """The grid of a bed's map. The default cell keeps it to about `most` cells, if need be."""
    if cell is None and bed.grid:
        return bed.grid
    if cell is None:
        # Rounding can make a cell 1.42 times smaller.
        smallest = np.sqrt(np.ptp(bed.bounds, axis=0).prod() / min(most, MAX_GRID_CELLS / 3))
        cell = default_cell([bed], bed.bounds, max(natural_cell(bed), smallest))
    grid, most = aligned_grid(bed.bounds, cell), max(most, MAX_CELLS)
    if grid.size > most:
        raise LeadlineError(
            f"{bed.source}: a cell of {cell:g} m makes a grid of {grid.columns:,} × {grid.rows:,}, "
            f"past the limit of {most:,} cells; use a larger cell, or map distant sites apart."
        )
    return grid


def default_cell(beds: list[FittedBed | TiledBed], bounds: Array, natural: float) -> float:
    """A round number near `natural`, unless that would give one tile too many measured cells."""
    area = float(np.ptp(bounds, axis=0).prod())
    if area / natural**2 > _USUAL_CELLS:
        area = min(area, max(map(busiest_area, beds)))
    return round_cell(max(natural, np.sqrt(area / _USUAL_CELLS)), beds[0].frame.metres_per_unit)


def natural_cell(bed: FittedBed | TiledBed) -> float:
    return bed.spacing * min(1.0, float(np.sqrt(bed.count / _FEWEST_CELLS)))


def round_cell(cell: float, metres_per_unit: float = 1.0) -> float:
    """The nearest size in metres that is a round number in the file's own unit."""
    sizes = _ROUND_NUMBERS * 10 ** np.floor(np.log10(cell / metres_per_unit)) * metres_per_unit
    return float(sizes[np.abs(np.log(sizes / cell)).argmin()])


def aligned_grid(bounds: Array, cell: float) -> Grid:
    """A grid over a box, with edges on multiples of the cell, so that surveys' grids overlay."""
    low, high = bounds
    if not 0 < cell < np.inf or (high - low).max() / cell > 2**30:
        raise LeadlineError(f"cell: is {cell:g}; give a size in metres that suits the survey.")
    first = np.floor(low / cell + 1e-6)
    columns, rows = np.maximum(np.ceil(high / cell - 1e-6) - first, 1).astype(int).tolist()
    return Grid(float(first[0] * cell), float(first[1] * cell), cell, rows, columns)


def _heights(grid: Grid, bed: FittedBed, box: Box) -> tuple[Array, Array]:
    # Extra reach, so that a large cell with soundings in it is not left empty.
    overhang = max(0.0, 0.7 * grid.cell - bed.measured.reach)
    cells = Cells.where(grid, box.limit(lambda xy, slack: bed.measured(xy, slack + overhang)))
    return cells.index, np.array(bed.predict(cells.xy))


def _stored_heights(grid: Grid, bed: FittedBed, box: Box) -> tuple[Array, Array]:
    index, values = _heights(grid, bed, box)
    return index, values.astype(np.float32)
