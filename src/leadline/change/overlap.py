"""Two surveys on one grid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from leadline.clouds.frames import to_frame
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud, as_cloud
from leadline.core.errors import LeadlineError
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import Bed, fit_surface
from leadline.surfaces.gridding import aligned_grid, extent, natural_cell, round_cell
from leadline.surfaces.polygons import convex_outline, signed_distance

_FEWEST_CELLS = 25
_BRIDGED = 25  # spacings: how far into a gap of one survey the other's bed is still compared
_REPOSE = 0.8  # rise over run
_CELL_SPACINGS = 1.6  # finer cells repeat each other


@dataclass(frozen=True, eq=False)
class Overlap:
    """The bed that both surveys enclose and at least one measured.

    Attributes:
        seen: cells that both measured. In the others, one survey is interpolated across a gap.
        rise: after less before.
        sigma: of `rise`, from the two surfaces alone.
        noise: the typical sigma of the difference between two single soundings.
    """

    before: Bed
    after: Bed
    cells: Cells
    seen: Array
    elevation: Array
    rise: Array
    sigma: Array
    noise: float

    @property
    def cell_area(self) -> float:
        return self.cells.grid.cell**2

    @property
    def spacing(self) -> float:
        return max(self.before.spacing, self.after.spacing)


def fit_both(
    before: Bed | PointCloud | ArrayLike, after: Bed | PointCloud | ArrayLike
) -> tuple[Bed, Bed]:
    """Both beds in one frame: that of a bed already fitted, or else the earlier survey's."""
    surveys = [s if isinstance(s, Bed) else as_cloud(s) for s in (before, after)]
    frame = next((s for s in surveys if isinstance(s, Bed)), surveys[0]).frame
    for index, survey in enumerate(surveys):
        if not isinstance(survey, Bed):
            surveys[index] = to_frame(survey, frame)
            continue
        moved = to_frame(
            PointCloud(survey.soundings[:1], survey.frame, source=survey.source), frame
        )
        if not np.allclose(moved.xyz, survey.soundings[:1], rtol=0, atol=1e-4):
            raise LeadlineError(
                f"{survey.source}: is in another CRS than the other scan; "
                "record both in one, or convert one to points first."
            )
    first, second = (s if isinstance(s, Bed) else fit_surface(s) for s in surveys)
    return first, second


def overlay(before: Bed, after: Bed, cell: float | None) -> Overlap:
    cells, seen = _common_cells(before, after, cell)
    (z0, sigma0), (z1, sigma1) = before.predict(cells.xy), after.predict(cells.xy)
    some = cells.xy[seen][:: seen.sum() // 500 + 1]
    noise = np.median(np.hypot(*(bed.predict(some, noise=True)[1] for bed in (before, after))))
    # On a rock face, which side of the edge a sounding fell decides the height.
    faces = np.minimum(_cliff_height(cells, z0), _cliff_height(cells, z1))
    sigma = np.sqrt(sigma0**2 + sigma1**2 + (faces / 3) ** 2)
    return Overlap(before, after, cells, seen, z1, z1 - z0, sigma, float(noise))


def _cliff_height(cells: Cells, z: Array) -> Array:
    """By how much a step at or beside each cell is higher than sediment can stand."""
    step = np.abs(z[cells.neighbours] - z).max(axis=0) - _REPOSE * cells.grid.cell
    return np.maximum(step, step[cells.neighbours].max(axis=0)).clip(min=0)


def _common_cells(before: Bed, after: Bed, cell: float | None) -> tuple[Cells, Array]:
    (low0, high0), (low1, high1) = extent(before), extent(after)
    low, high = np.maximum(low0, low1), np.minimum(high0, high1)
    if (high <= low).any():
        apart = np.hypot(*(low - high).clip(0))
        finding = f"they lie {apart:,.1f} m apart" if apart else "they share no area"
        raise _too_little(before, after, finding)
    if cell is None:
        natural = _CELL_SPACINGS * max(natural_cell(before), natural_cell(after))
        cell = round_cell(min(natural, (high - low).max() / 40), before.frame.metres_per_unit)

    def wanted(xy: Array, slack: float) -> Array:
        first, second = before.measured(xy, slack), after.measured(xy, slack)
        for bed, own, other in ((before, first, second), (after, second, first)):
            gap = np.flatnonzero(other & ~own)
            own[gap] = bed.measured(xy[gap], slack + _BRIDGED * bed.spacing)
        return first & second

    cells = Cells.where(aligned_grid(low, high, cell), wanted)
    seen = before.measured(cells.xy) & after.measured(cells.xy)
    if seen.sum() >= _FEWEST_CELLS:
        enclosed = _enclosed(cells, seen, before) & _enclosed(cells, seen, after)
        cells, seen = Cells(cells.grid, cells.index[enclosed]), seen[enclosed]
    if seen.sum() < _FEWEST_CELLS:
        raise _too_little(before, after, f"they share only {seen.sum()} cells of {cell:g} m")
    return cells, seen


def _enclosed(cells: Cells, seen: Array, bed: Bed) -> Array:
    """Whether each cell is within the survey's convex outline; only doubtful ones are tested."""
    doubtful = ~seen | (cells.neighbours == np.arange(len(cells))).any(axis=0)
    for _ in range(int(bed.measured.reach / cells.grid.cell) + 1):
        doubtful |= doubtful[cells.neighbours].any(axis=0)
    enclosed = ~doubtful
    if len(bed.soundings) > 3:
        outline = convex_outline(bed.soundings[:, :2])
        enclosed[doubtful] = signed_distance(outline, cells.xy[doubtful]) < 0
    return enclosed


def _too_little(before: Bed, after: Bed, finding: str) -> LeadlineError:
    return LeadlineError(
        f"{before.source} and {after.source}: do not overlap ({finding}); "
        "check that both cover the same bed, in the same CRS and units."
    )
