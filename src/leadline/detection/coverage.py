"""Where the bed was searched, where it was too sparse or noisy, and where it was not seen."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from leadline.core.arrays import Array
from leadline.core.grid import Grid, box_mean

TIRE_RADIUS = 0.3  # metres, of a car tire
SOUNDINGS_ON_A_TIRE = 20  # with fewer, the detector misses many
LEAST_DENSITY = SOUNDINGS_ON_A_TIRE / (np.pi * TIRE_RADIUS**2)
NOISIEST_BED = 0.08  # metres RMS; in more, as in the arcs at long range, a flat tire is lost

# A gap is an empty disc this many times wider than the usual space between soundings nearby.
# Soundings scattered at random then leave under 0.3% of the bed in gaps, and regular ones none.
GAP_RATIO = 2.8
SMALLEST_GAP_RADIUS = 0.2  # metres; nothing on the list fits in a narrower strip
SPARSEST_SPACING = 0.3  # metres; wider spacing is ordinary only if the whole survey has it
SPACING_WINDOW = 2.0  # metres
DENSITY_WINDOW = 1.0
FARTHEST = 2.4  # metres from a sounding, beyond which nothing is seen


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


def assess_coverage(xy: Array, grid: Grid) -> Coverage:
    """Judge each cell from where the soundings of the bed, and of what lies on it, are."""
    return judge_cells(grid, np.bincount(grid.index(xy), minlength=grid.size).reshape(grid.shape))


def judge_cells(grid: Grid, counts: Array, squares: Array | None = None) -> Coverage:
    """The same from each cell's count, and its sum of the bed's soundings' squared heights."""
    if not counts.any():
        return Coverage(grid, np.zeros(grid.shape, np.uint8), np.zeros(grid.shape, np.float32))
    clearance, nearest = _distance_to(counts > 0, grid.cell, FARTHEST)
    gap_radius = _gap_radius(clearance, nearest, counts > 0, grid.cell)
    distance, nearest = _distance_to(clearance >= gap_radius, grid.cell, float(gap_radius.max()))
    seen = distance >= clearance.ravel()[nearest] - grid.cell / 2  # outside the nearest gap's disc

    density = _local_mean(counts, seen, DENSITY_WINDOW, grid.cell) / grid.cell**2 * seen
    could_hide_a_tire = seen & (clearance >= max(TIRE_RADIUS, 1.5 * grid.cell))
    across = 2 * int(TIRE_RADIUS / grid.cell) + 1
    sparse = (density < LEAST_DENSITY) | (box_mean(could_hide_a_tire, across) > 0.5 / across**2)
    if squares is not None:
        sparse |= _local_mean(squares, counts, SPACING_WINDOW, grid.cell) > NOISIEST_BED**2
    sight = np.where(sparse, Sight.SPARSE, Sight.SEARCHED) * seen
    return Coverage(grid, sight.astype(np.uint8), density)


def _distance_to(mask: Array, cell: float, farthest: float) -> tuple[Array, Array]:
    """Each cell's distance to the nearest cell of `mask`, and that cell's flat index.

    Beyond `farthest` they are infinity and its own index. SciPy's transform, which has no limit,
    takes ten times as long to import as this does to run.
    """
    most = int(np.ceil(farthest / cell))
    columns = np.arange(mask.shape[1], dtype=np.int32)
    before = np.maximum.accumulate(np.where(mask, columns, -most - 1), axis=1) - columns
    after = np.where(mask, columns, len(columns) + most)[:, ::-1]
    after = np.minimum.accumulate(after, axis=1)[:, ::-1] - columns
    along = np.where(after < -before, after, before).clip(-most - 1, most + 1)
    # The least key holds the squared distance and, in its low byte, the step between the rows.
    in_row = along * along << 8 | 128
    keys = in_row.copy()
    for step in range(1, most + 1):
        np.minimum(keys[:-step], in_row[step:] + ((step**2 << 8) + step), out=keys[:-step])
        np.minimum(keys[step:], in_row[:-step] + ((step**2 << 8) - step), out=keys[step:])
    is_near = keys >> 8 <= most**2
    own = np.arange(mask.size).reshape(mask.shape)
    in_line = own + ((keys & 255) - 128) * len(columns)
    distance = np.sqrt(keys >> 8, dtype=np.float32) * np.float32(cell)
    nearest = np.where(is_near, in_line + along.ravel()[in_line], own)
    return np.where(is_near, distance, np.float32(np.inf)), nearest


def _gap_radius(clearance: Array, nearest: Array, sounded: Array, cell: float) -> Array:
    """The radius from which an empty disc is a gap, and not ordinary sampling, at each cell."""
    reach = np.full(clearance.shape, cell / 2, np.float32)
    np.maximum.at(reach.ravel(), nearest.ravel(), clearance.ravel())
    # A harmonic mean hardly feels the soundings on a shadow's edge, whose reach is long.
    closeness = _local_mean(sounded / reach, sounded, SPACING_WINDOW, cell).ravel()[nearest]
    usual = 1 / np.maximum(closeness, 1 / FARTHEST)
    widest = min(FARTHEST, GAP_RATIO * max(SPARSEST_SPACING, float(np.median(reach[sounded]))))
    return np.clip(GAP_RATIO * usual, max(SMALLEST_GAP_RADIUS, 1.5 * cell) - 1e-4, widest)


def _local_mean(values: Array, where: Array, window: float, cell: float) -> Array:
    """The mean over the cells of `where` in a square window. `values` is zero elsewhere."""
    size = max(3, round(window / cell) | 1)
    total, share = (box_mean(np.pad(part, 1), size)[1:-1, 1:-1] for part in (values, where))
    return total / np.maximum(share, 0.5 / size**2)


def _between(mask: Array) -> Array:
    """The cells from each row's first true cell to its last."""
    spread = np.logical_or.accumulate
    return spread(mask, axis=1) & spread(mask[:, ::-1], axis=1)[:, ::-1]
