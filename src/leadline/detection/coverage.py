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
NOISIEST_BED = 0.08  # metres RMS; in more, as in the arcs at long range, a flat tire is lost

SOUNDINGS_ON_A_CUBE = 10  # expected on its top, so that 99 in 100 get enough
CUBE_SIGMAS, SMALLEST_CUBE = 6, 0.2
COARSEST_CELL = 0.6  # metres; on a coarser grid the lengths below grow in step

# A gap is an empty disc this many times wider than the usual space between soundings nearby.
# Soundings scattered at random then leave under 0.3% of the bed in gaps, and regular ones none.
GAP_RATIO = 2.8
SMALLEST_GAP_RADIUS = 0.2  # metres; nothing on the list fits in a narrower strip
SPARSEST_SPACING = 0.3  # metres; wider spacing is ordinary only if the whole survey has it
SPACING_WINDOW = 2.0  # metres
DENSITY_WINDOW = 1.0
FARTHEST = 2.4  # metres from a sounding, beyond which nothing is seen


class Visibility(IntEnum):
    """How well a cell of bed was seen. These are the values in `coverage.tif`."""

    UNSEEN = 0
    SPARSE = 1
    SEARCHED = 2


@dataclass(frozen=True, eq=False)
class CoverageMap:
    """For each cell of a grid; where the bed was not seen they are all 0.

    Attributes:
        visibility: a `Visibility`.
        density: the soundings per square metre.
        cube: the side in metres of the smallest cube that would have been found.
    """

    grid: Grid
    visibility: Array
    density: Array
    cube: Array

    def searched_for(self, side: float) -> float:
        """The square metres in which a cube of this side would have been found."""
        return np.count_nonzero((self.cube > 0) & (self.cube <= side)) * self.grid.cell**2

    def square_metres(self) -> dict[Visibility, float]:
        """The area of each kind. Unseen bed counts only where it lies between seen bed."""
        seen = self.visibility != Visibility.UNSEEN
        inside = _between(seen) | _between(seen.T).T
        cells = np.bincount(self.visibility[inside], minlength=len(Visibility))
        return {kind: float(cells[kind] * self.grid.cell**2) for kind in Visibility}


def assess_coverage(xy: Array, grid: Grid) -> CoverageMap:
    """Judge each cell from where the soundings of the bed, and of what lies on it, are."""
    return judge_cells(grid, np.bincount(grid.index(xy), minlength=grid.size).reshape(grid.shape))


def judge_cells(grid: Grid, counts: Array, squares: Array | None = None) -> CoverageMap:
    """The same from each cell's count, and its sum of the bed's soundings' squared heights."""
    if not counts.any():
        return CoverageMap(grid, np.zeros(grid.shape, np.uint8), *np.zeros((2, *grid.shape)))
    cell = grid.cell / (scale := max(1, grid.cell / COARSEST_CELL))
    clearance, nearest = _distance_to(counts > 0, cell)
    clearance = clearance.clip(max=FARTHEST)
    gap_radius = _gap_radius(clearance, nearest, counts > 0, cell)
    distance, nearest = _distance_to(clearance >= gap_radius, cell)
    seen = distance >= clearance.ravel()[nearest] - cell / 2  # outside the nearest gap's disc

    density = _local_mean(counts, seen, DENSITY_WINDOW, cell) / grid.cell**2 * seen
    could_hide_a_tire = seen & (clearance >= max(TIRE_RADIUS, 1.5 * cell))
    across = 2 * int(TIRE_RADIUS / cell) + 1
    noise = 0.0 if squares is None else np.sqrt(_local_mean(squares, counts, SPACING_WINDOW, cell))
    sparse = (density < LEAST_DENSITY) | ndimage.maximum_filter(could_hide_a_tire, across)
    visibility = (
        np.where(sparse | (noise > NOISIEST_BED), Visibility.SPARSE, Visibility.SEARCHED) * seen
    )
    steady = _local_mean(counts, seen, 2 * SPACING_WINDOW, cell) / grid.cell**2
    steady = np.where(density < LEAST_DENSITY, steady, density)
    cube = _smallest_cube(steady, clearance * seen * scale, noise, grid.cell) * seen
    return CoverageMap(grid, visibility.astype(np.uint8), density, cube)


def _smallest_cube(density: Array, clearance: Array, noise: Array | float, cell: float) -> Array:
    """It must be hit often enough, span the gaps between soundings, and stand above the noise."""
    hit = np.sqrt(SOUNDINGS_ON_A_CUBE / density.clip(1e-6))
    spans = 2 * ndimage.maximum_filter(clearance, 3) + cell
    return np.maximum(np.maximum(hit, spans), np.maximum(CUBE_SIGMAS * noise, SMALLEST_CUBE))


def _distance_to(mask: Array, cell: float) -> tuple[Array, Array]:
    """Each cell's distance to the nearest cell of `mask`, and that cell's flat index."""
    if not mask.any():
        return np.full(mask.shape, np.inf), np.zeros(mask.shape, int)
    distance, (row, column) = ndimage.distance_transform_edt(~mask, return_indices=True)
    return (distance * cell).astype(np.float32), row * mask.shape[1] + column


def _gap_radius(clearance: Array, nearest: Array, sounded: Array, cell: float) -> Array:
    """The radius from which an empty disc is a gap, and not ordinary sampling, at each cell."""
    reach = np.full(clearance.shape, cell / 2, np.float32)
    np.maximum.at(reach.ravel(), nearest.ravel(), (clearance * (clearance < FARTHEST)).ravel())
    # A harmonic mean hardly feels the soundings on a shadow's edge, whose reach is long.
    closeness = _local_mean(sounded / reach, sounded, SPACING_WINDOW, cell).ravel()[nearest]
    usual = 1 / np.maximum(closeness, 1 / FARTHEST)
    widest = min(FARTHEST, GAP_RATIO * max(SPARSEST_SPACING, float(np.median(reach[sounded]))))
    return np.clip(GAP_RATIO * usual, max(SMALLEST_GAP_RADIUS, 1.5 * cell) - 1e-4, widest)


def _local_mean(values: Array, where: Array, window: float, cell: float) -> Array:
    """The mean over the cells of `where` in a square window. `values` is zero elsewhere."""
    size = max(3, round(window / cell) | 1)
    total, share = (
        ndimage.uniform_filter(part, size, np.float32, "constant") for part in (values, where)
    )
    return total.clip(0) / np.maximum(share, 0.5 / size**2)


def _between(mask: Array) -> Array:
    """The cells from each row's first true cell to its last."""
    spread = np.logical_or.accumulate
    return spread(mask, axis=1) & spread(mask[:, ::-1], axis=1)[:, ::-1]
