"""The difference between two surveys, on few enough cells to be held and searched as one."""

from dataclasses import dataclass

import numpy as np

from leadline.change.differences.interpolation import Differences
from leadline.core.arrays import Array
from leadline.core.surface import Z95
from leadline.io.rasters.blocks import Blocks
from leadline.surfaces.cells import Cells, coarser

MOST_CELLS = 3_000_000  # with more, squares of cells are merged


@dataclass(frozen=True, eq=False)
class Overlap:
    """The bare bed that both surveys enclose and at least one measured.

    Attributes:
        cells: the grid's own, or squares of `merged` × `merged` of them.
        areas: the part of each that is compared, in m².
        slope: (2, n), of the bed.
        cancelled: the m³ of erosion, and as much deposition, that merging hides.
        noise: the typical sigma of one pair's difference.

    The others are as in `Differences`.
    """

    merged: int
    cells: Cells
    areas: Array
    rise: Array
    sigma: Array
    nearest: Array
    variance: Array
    spread: Array
    gap: Array
    slope: Array
    seen: Array
    cancelled: float
    noise: float

    def rows_of(self, blocks: Blocks, index: Array) -> Array:
        """Which of `cells` holds each of some of the cells that they were merged from."""
        return np.searchsorted(self.cells.index, coarser(blocks.grid, index, self.merged)[1])


def overlay(blocks: Blocks) -> Overlap:
    """Gather the blocks of `Differences` that the tiles gave."""
    merged = max(int(np.ceil(np.sqrt(blocks.count / MOST_CELLS))), 1)
    cells, (count, falls, rises, *sums) = _merged_sums(blocks, merged)
    mean, areas = (
        Differences(*(np.divide(total, count, out=total) for total in sums)),
        count * blocks.grid.cell**2,
    )
    averaged = np.sqrt((mean.spread / (areas * mean.variance)).clip(max=1))
    return Overlap(
        merged,
        cells,
        areas,
        mean.rise,
        mean.sigma,
        mean.nearest,
        mean.variance * averaged**2,
        mean.spread,
        mean.gap,
        np.array([mean.east, mean.north], np.float32),
        mean.seen >= 0.5,
        float(np.minimum(falls, rises).sum() * blocks.grid.cell**2),
        float(np.sqrt(np.median(mean.variance))),
    )


def _merged_sums(blocks: Blocks, size: int) -> tuple[Cells, Array]:
    """The squares of `size` × `size` cells, and sums over each: of cells, of significant falls and
    rises, and of the fields of `Differences`."""
    parts = []
    for index, values in blocks:
        squares, square = Cells(blocks.grid, index).blocks(size)
        rise, sigma, *_ = values
        clear = np.where(np.abs(rise) > Z95 * sigma, rise, 0)
        terms = (None, (-clear).clip(min=0), clear.clip(min=0), *values)
        parts.append((squares, np.array([np.bincount(square, term) for term in terms])))
    # A square may lie across the edge of a block.
    index = np.sort(np.concatenate([some.index for some, _ in parts]))
    cells = Cells(parts[0][0].grid, index[np.diff(index, prepend=-1) > 0])
    sums = np.zeros((len(parts[0][1]), len(cells)))
    while parts:
        some, values = parts.pop()
        sums[:, np.searchsorted(cells.index, some.index)] += values
    return cells, sums
