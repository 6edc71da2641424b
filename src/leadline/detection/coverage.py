"""Where the bed was searched, where it was too sparse or noisy, and where it was not seen."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import ndimage

from leadline.core.arrays import Array
from leadline.core.grid import Grid

TIRE_RADIUS = 0.3  # metres, of a car tire
SOUNDINGS_ON_A_TIRE = 20  # with fewer, the detector misses many
LEAST_DENSITY = SOUNDINGS_ON_A_TIRE / (np.pi * TIRE_RADIUS**2)
NOISIEST_BED = (
    0.08  # metres RMS; in more scatter, as in the arcs at long range, a flat tire is lost
)

# A gap is an empty disc this many times wider than the usual space between soundings nearby.
# Soundings scattered at random then leave under 0.3% of the bed in gaps, and regular ones none.
GAP_RATIO = 2.8
SMALLEST_GAP_RADIUS = 0.2  # metres; nothing on the list fits in a narrower strip
SPARSEST_SPACING = 0.3  # metres; wider spacing is ordinary only if the whole survey has it
SPACING_WINDOW = 2.0  # metres
DENSITY_WINDOW = 1.0

CELL_SIZES = (0.05, 0.1, 0.2, 0.25, 0.5, 1.0, 2.0, 5.0)
LEAST_CELL_BUDGET = 300_000


class Sight(IntEnum):
    """How well a cell of bed was seen. These are the values in `coverage.tif`."""

    UNSEEN = 0
    SPARSE = 1
    SEARCHED = 2


@dataclass(frozen=True, eq=False)
class Coverage:
    """A `Sight` for each cell of a grid, and the soundings per square metre of seen bed."""

    grid: Grid
    sight: Array
    density: Array

    def square_metres(self) -> dict[Sight, float]:
        """The area of each kind. Unseen bed counts only where it lies between seen bed."""
        seen = self.sight != Sight.UNSEEN
        inside = _between(seen) | _between(seen.T).T
        cells = np.bincount(self.sight[inside], minlength=len(Sight))
        return {kind: float(cells[kind] * self.grid.cell**2) for kind in Sight}


def assess_coverage(xy: Array, grid: Grid, misfit: Array | None = None) -> Coverage:
    """Judge each cell from the soundings of the bed and of what lies on it.

    `misfit` is each sounding's height above the bed, or 0 for one on an object.
    """
    cells = grid.index(xy)
    counts = np.bincount(cells, minlength=grid.size).reshape(grid.shape)
    if not counts.any():
        return Coverage(grid, np.zeros(grid.shape, np.uint8), np.zeros(grid.shape, np.float32))
    clearance, nearest = _distance_to(counts > 0, grid.cell)
    is_gap_centre = clearance >= _gap_radius(clearance, nearest, counts > 0, grid.cell)
    seen = ~_discs(is_gap_centre, clearance, grid.cell)

    density = _local_mean(counts, seen, DENSITY_WINDOW, grid.cell) / grid.cell**2 * seen
    could_hide_a_tire = seen & (clearance >= max(TIRE_RADIUS, 1.5 * grid.cell))
    across = 2 * int(TIRE_RADIUS / grid.cell) + 1
    sparse = (density < LEAST_DENSITY) | ndimage.maximum_filter(could_hide_a_tire, across)
    if misfit is not None:
        squares = np.bincount(cells, misfit**2, grid.size).reshape(grid.shape)
        sparse |= _local_mean(squares, counts, SPACING_WINDOW, grid.cell) > NOISIEST_BED**2
    sight = np.where(sparse, Sight.SPARSE, Sight.SEARCHED) * seen
    return Coverage(grid, sight.astype(np.uint8), density)


def coverage_grid(xy: Array) -> Grid:
    """The finest grid over the points that costs about as much to judge as they do to read."""
    width, height = np.ptp(xy[:, 0]), np.ptp(xy[:, 1])
    budget = max(LEAST_CELL_BUDGET, len(xy) // 3)
    needed = float(max(np.sqrt(width * height / budget), max(width, height) / budget * 10))
    cell = next((size for size in CELL_SIZES if size >= needed), needed)
    return Grid.covering(xy, cell, margin=cell / 4)  # Keeps gridded input off the cells' edges.


def _distance_to(mask: Array, cell: float) -> tuple[Array, Array]:
    """Each cell's distance to the nearest cell of `mask`, and that cell's flat index."""
    rows, columns = ndimage.distance_transform_edt(
        ~mask, return_distances=False, return_indices=True
    )
    own_row, own_column = np.ogrid[: mask.shape[0], : mask.shape[1]]
    down, along = (rows - own_row).astype(np.float32), (columns - own_column).astype(np.float32)
    return np.sqrt(down**2 + along**2) * np.float32(cell), rows * mask.shape[1] + columns


def _gap_radius(clearance: Array, nearest: Array, sounded: Array, cell: float) -> Array:
    """The radius from which an empty disc is a gap, and not ordinary sampling, at each cell."""
    reach = np.full(clearance.shape, cell / 2, np.float32)
    np.maximum.at(reach.ravel(), nearest.ravel(), clearance.ravel())
    # A harmonic mean hardly feels the soundings on a shadow's edge, whose reach is long.
    usual = 1 / _local_mean(sounded / reach, sounded, SPACING_WINDOW, cell).ravel()[nearest]
    widest = GAP_RATIO * max(SPARSEST_SPACING, float(np.median(reach[sounded])))
    return np.clip(GAP_RATIO * usual, max(SMALLEST_GAP_RADIUS, 1.5 * cell) - 1e-4, widest)


def _discs(centres: Array, radius: Array, cell: float) -> Array:
    """The cells inside the disc round the nearest of `centres`."""
    if not centres.any():
        return centres
    distance, nearest = _distance_to(centres, cell)
    return distance < radius.ravel()[nearest] - cell / 2


def _local_mean(values: Array, where: Array, window: float, cell: float) -> Array:
    """The mean over the cells of `where` in a square window. `values` is zero elsewhere."""
    size = max(3, round(window / cell) | 1)
    total, share = (
        ndimage.uniform_filter(part.astype(np.float32), size, mode="constant")
        for part in (values, where)
    )
    return total / np.maximum(share, 0.5 / size**2)


def _between(mask: Array) -> Array:
    """The cells from each row's first true cell to its last."""
    spread = np.logical_or.accumulate
    return spread(mask, axis=1) & spread(mask[:, ::-1], axis=1)[:, ::-1]
