"""The difference between two surveys, on few enough cells to be held and searched as one."""

from dataclasses import dataclass

import numpy as np

from leadline.change.differences.epochs import Epochs, Pairs, too_little
from leadline.core.arrays import Array
from leadline.surfaces.cells import Cells, coarser
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.tiled import TiledBed

MOST_CELLS = 3_000_000  # with more, squares of cells are merged
_FEWEST_CELLS = 25
_INDEPENDENT = 3  # squared spacings: cells further apart than this area's side err separately


@dataclass(frozen=True, eq=False)
class Overlap:
    """The bed that both surveys enclose and at least one measured.

    Attributes:
        cells: those of the `epochs`, or squares of `merged` × `merged` of them.
        areas: the part of each that is compared, in m².
        seen: cells that both measured. In the others, one survey is interpolated across a gap.
        rise: after less before.
        sigma: of `rise`, from the two surfaces alone.
        noise: the typical sigma of the difference between two single soundings.
        z, sigmas, measured, alike: (2, n), for each survey, as in `Pairs`.
    """

    epochs: Epochs
    merged: int
    cells: Cells
    areas: Array
    seen: Array
    rise: Array
    sigma: Array
    noise: float
    z: Array
    sigmas: Array
    measured: Array
    alike: Array

    @property
    def before(self) -> FittedBed | TiledBed:
        return self.epochs.before

    @property
    def after(self) -> FittedBed | TiledBed:
        return self.epochs.after

    @property
    def cell_area(self) -> float:
        return self.cells.grid.cell**2

    @property
    def spacing(self) -> float:
        return max(self.before.spacing, self.after.spacing)

    def per_area(self) -> Array:
        """The variance of a mean over a wide area like each cell, times that area."""
        # Errors average out as soundings do, which is more slowly than cells do.
        patch = max(self.cell_area, _INDEPENDENT * self.spacing**2)
        return (self.noise * self.spacing) ** 2 + self.sigma**2 * patch

    def rows_of(self, index: Array) -> Array:
        """Which of `cells` holds each of some of the epochs' cells."""
        return np.searchsorted(self.cells.index, coarser(self.epochs.grid, index, self.merged)[1])


def overlay(epochs: Epochs) -> Overlap:
    fine, spacing = epochs.grid, max(epochs.before.spacing, epochs.after.spacing)
    merged = max(int(np.ceil(np.sqrt(min(b.count for b in epochs.gridded) / MOST_CELLS))), 1)
    cells, sums = _merged_sums(epochs, merged)
    count, seen, variance, noise = sums[:4]
    if seen.sum() < _FEWEST_CELLS:
        finding = f"they share only {seen.sum():.0f} cells of {fine.cell:g} m"
        raise too_little(epochs.before, epochs.after, finding)
    z, variances, spreads, measured = sums[4:].reshape(4, 2, -1)
    areas, seen = count * fine.cell**2, seen >= count / 2
    averaged = (max(fine.cell**2, _INDEPENDENT * spacing**2) / areas).clip(max=1)
    return Overlap(
        epochs,
        merged,
        cells,
        areas,
        seen,
        (z[1] - z[0]) / count,
        np.sqrt(variance / count * np.where(seen, averaged, 1)),
        float(np.median((noise / count)[seen])),
        z / count,
        np.sqrt(variances / count).astype(np.float32),
        measured >= count / 2,
        (spreads / (variances + 1e-30)).clip(min=fine.cell**2).astype(np.float32),
    )


def _merged_sums(epochs: Epochs, size: int) -> tuple[Cells, Array]:
    """The squares of `size` × `size` cells, and the sums of `_terms` over each."""
    parts = [(np.empty(0, np.int64), np.empty((12, 0)))]
    for pairs in epochs:
        squares, square = Cells(epochs.grid, pairs.cells).blocks(size)
        parts.append((squares.index, np.array([np.bincount(square, v) for v in _terms(pairs)])))
    # A square may lie across the edge of a block.
    index = np.unique(np.concatenate([index for index, _ in parts]))
    sums = np.zeros((12, len(index)))
    while parts:
        some, values = parts.pop()
        sums[:, np.searchsorted(index, some)] += values
    return Cells(coarser(epochs.grid, index[:0], size)[0], index), sums


def _terms(pairs: Pairs) -> list[Array]:
    variances = pairs.sigma**2
    return [
        *(np.ones(len(pairs.cells)), pairs.measured.prod(axis=0)),
        *(pairs.variance, np.hypot(*pairs.noise)),
        *(*pairs.z, *variances, *variances * pairs.alike, *pairs.measured),
    ]
