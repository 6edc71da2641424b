"""Surfaces on grids."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.dataset import to_xarray
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.progress import Progress, silent
from leadline.io.rasters.blocks import MAX_GRID_CELLS, Blocks
from leadline.surfaces.cells import MAX_CELLS, Cells, check_area
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.local import LocalSurface
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.soundings import describe_set_aside
from leadline.surfaces.tiled import Core, TiledBed, busiest_area, each_tile

if TYPE_CHECKING:
    from xarray import Dataset

_USUAL_CELLS = 8_000_000  # in one tile or array; past about this, the default cell grows
_FEWEST_CELLS = 5_000  # so that a map of few soundings is still smooth
_RINGING = 8  # spacings
_ROUND_NUMBERS = np.array([1, 2, 2.5, 5, 10])


@dataclass(frozen=True, eq=False)
class BedMap:
    """Elevation and sigma in metres, with NaN where the bed was not measured.

    `shoalest` is the highest accepted sounding in each cell, and NaN in a cell that has none.
    """

    grid: Grid
    elevation: Array
    sigma: Array
    shoalest: Array
    frame: Frame

    def to_xarray(self) -> "Dataset":
        """The three bands on the dimensions `y` and `x`. It needs the `interop` extra."""
        bands = {"elevation": self.elevation, "sigma": self.sigma, "shoalest": self.shoalest}
        return to_xarray(self.grid, self.frame, **bands)


def map_bed(bed: FittedBed, cell: float | None = None) -> BedMap:
    """Grid the measured bed, as `leadline surface` does.

    Args:
        bed: from `leadline.fit_surface`.
        cell: in metres; by default a round number near the soundings' spacing.

    Returns:
        The grid, and an array for each band with row 0 in the south.

    Examples:
        >>> import leadline
        >>> bed = leadline.fit_surface([(x, y, -8) for x in range(20) for y in range(20)])
        >>> map_bed(bed, cell=2).elevation.shape
        (10, 10)
    """
    grid = grid_for(bed, cell, _USUAL_CELLS if cell is None else MAX_CELLS)
    bands = np.full((3, grid.size), np.nan)
    index, values = _heights(grid, bed, Core())
    bands[:, index] = values
    elevation, sigma, shoalest = bands.reshape(3, *grid.shape)
    return BedMap(grid, elevation, sigma, shoalest, bed.frame)


def grid_bed(
    bed: FittedBed | TiledBed,
    cell: float | None = None,
    scratch: Path | None = None,
    progress: Progress = silent,
) -> tuple[Blocks, tuple[str, ...]]:
    """As `map_bed`, at any size: the bands of the measured cells alone.

    Also gives notes on what tiles set aside, which is not known until they are fitted.
    """
    grid = grid_for(bed, cell)
    if isinstance(bed, TiledBed):
        check_area(busiest_area(bed), grid.cell)
    blocks, set_aside = Blocks(grid, scratch), np.zeros(3, int)
    for index, values, counts in each_tile(bed, grid, partial(_stored_heights, grid), progress):
        blocks.add(index, values)
        set_aside += counts
    return blocks, describe_set_aside(bed.count, *set_aside) if isinstance(bed, TiledBed) else ()


def grid_for(bed: FittedBed | TiledBed, cell: float | None, most: int = MAX_GRID_CELLS) -> Grid:
    """The grid of a bed's map. The default cell keeps it to about `most` cells, if need be."""
    if cell is None and bed.grid:
        return bed.grid
    if cell is None:
        # Rounding can make a cell 1.42 times smaller.
        smallest = np.sqrt(np.ptp(bed.bounds, axis=0).prod() / min(most, MAX_GRID_CELLS / 3))
        cell = _default_cell(bed, max(natural_cell(bed), smallest))
    grid, most = aligned_grid(bed.bounds, cell), max(most, MAX_CELLS)
    if grid.size > most:
        raise LeadlineError(
            f"{bed.source}: a cell of {cell:g} m makes a grid of {grid.columns:,} × {grid.rows:,}, "
            f"past the limit of {most:,} cells; use a larger cell, or map distant sites apart."
        )
    return grid


def _default_cell(bed: FittedBed | TiledBed, natural: float) -> float:
    """A round number near `natural`, unless that would give one tile too many measured cells."""
    area = float(np.ptp(bed.bounds, axis=0).prod())
    if area / natural**2 > _USUAL_CELLS:
        area = min(area, busiest_area(bed))
    return round_cell(max(natural, np.sqrt(area / _USUAL_CELLS)), bed.frame.metres_per_unit)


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


def _heights(grid: Grid, bed: FittedBed, core: Core) -> tuple[Array, Array]:
    """The cells that hold any value, and their elevation, sigma and shoalest sounding."""
    # Extra reach, so that a large cell with soundings in it is not left empty.
    overhang = max(0.0, 0.7 * grid.cell - bed.measured.reach)
    objects = np.vstack([np.empty((0, 3)), *bed.objects])
    measured = bed.measured.including(objects) if bed.bare else bed.measured
    cells = Cells.where(grid, core.limit(lambda xy, slack: measured(xy, slack + overhang)))
    walls = Cells(grid, np.unique(grid.index(bed.structure)))
    index = (
        np.union1d(cells.index, walls.index[core.holds(walls.xy)]) if len(walls) else cells.index
    )
    z, sigma, shoalest = bands = np.full((3, len(index)), np.nan)
    surface = bed.surface
    predicted = np.array(
        surface.predict_cells(cells) if isinstance(surface, LocalSurface) else bed.predict(cells.xy)
    )
    if len(objects) and not bed.bare:
        predicted[0] = _without_ringing(predicted[0], cells.xy, bed, objects)
    bands[:2, np.searchsorted(index, cells.index)] = predicted

    def highest(xyz: Array) -> Array:
        top, own = np.full(len(index) + 1, -np.inf), grid.index(xyz)
        place = np.searchsorted(index, own)
        np.maximum.at(top, np.where(np.append(index, -1)[place] == own, place, -1), xyz[:, 2])
        return np.where(top > -np.inf, top, np.nan)[:-1]

    on_objects, on_walls = highest(objects), highest(bed.structure)
    shoalest[:] = np.fmax(highest(bed.soundings), np.fmax(on_objects, on_walls))
    if not bed.bare:
        z[:] = np.where(on_objects > z, on_objects, z)
        sigma[:] = np.fmax(sigma, (highest(bed.doubtful) - z) / 2)
        bands[:2, np.isfinite(on_walls)] = np.nan
    return index, bands


def _without_ringing(z: Array, xy: Array, bed: FittedBed, objects: Array) -> Array:
    """Kriging digs a moat beside a solid's edge, so there it keeps within the nearest soundings."""
    away = plan_tree(objects).query(xy, distance_upper_bound=_RINGING * bed.spacing)[0]
    near = np.flatnonzero(np.isfinite(away))
    around = bed.soundings[bed.measured.nearest(xy[near], 5), 2]
    z[near] = z[near].clip(around.min(axis=1), around.max(axis=1))
    return z


def _stored_heights(grid: Grid, bed: FittedBed, core: Core) -> tuple[Array, Array, list[int]]:
    index, values = _heights(grid, bed, core)
    return index, values.astype(np.float32), core.count(bed.structure, bed.noise, bed.doubtful)
