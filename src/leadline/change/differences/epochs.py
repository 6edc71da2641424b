"""Two surveys on one grid, at any size. Each is gridded on its own, a tile at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from leadline.clouds.frames import to_frame
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.progress import Progress, part_of
from leadline.core.stream import Stream, as_stream
from leadline.io.rasters.blocks import Blocks
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gridding import aligned_grid, default_cell, gather, natural_cell
from leadline.surfaces.local import LocalSurface
from leadline.surfaces.polygons import inside_convex
from leadline.surfaces.tiled import Core, TiledBed, fit_survey
from leadline.tiles import Job

_BRIDGED = 25  # spacings: how far into a gap of one survey the other's bed is still compared
_REPOSE = 0.8  # rise over run
_CELL_SPACINGS = 1.6  # finer cells repeat each other
_FEWEST_ACROSS = 40  # default cells along the overlap

Survey: TypeAlias = FittedBed | Stream | PointCloud | ArrayLike


class Pairs(NamedTuple):
    """Cells that both surveys enclose and at least one measured. Other fields are (2, n).

    Attributes:
        noise: the sigma of a new sounding.
        alike: the area over which the surface's errors are correlated.
        cliff: by how much a step at or beside the cell is higher than sediment can stand.
    """

    cells: Array
    z: Array
    sigma: Array
    noise: Array
    alike: Array
    cliff: Array
    measured: Array

    @property
    def variance(self) -> Array:
        """Of the difference. At a rock face, the side on which a sounding fell decides z."""
        return (self.sigma**2).sum(axis=0) + (self.cliff.min(axis=0) / 3) ** 2


@dataclass(frozen=True, eq=False)
class Epochs:
    """The beds before and after, and their gridded values. Iterating gives a block at a time."""

    before: FittedBed | TiledBed
    after: FittedBed | TiledBed
    gridded: tuple[Blocks, Blocks]

    @property
    def grid(self) -> Grid:
        return self.gridded[0].grid

    def __iter__(self) -> Iterator[Pairs]:
        first, second = self.gridded
        for key in sorted({*first.filled} & {*second.filled}):
            (ours, values), (theirs, others) = first[key], second[key]
            index, left, right = np.intersect1d(ours, theirs, True, return_indices=True)
            kept = values[-1, left] + others[-1, right] > 0
            both = values.take(left[kept], axis=1), others.take(right[kept], axis=1)
            yield Pairs(index[kept], *np.stack(both, axis=1))


def grid_both(
    before: Survey,
    after: Survey,
    cell: float | None,
    job: Job,
    scratch: Path | None,
    progress: Progress,
) -> Epochs:
    beds = [
        survey if isinstance(survey, FittedBed) else fit_survey(survey, job, progress=step)
        for survey, step in zip(
            _in_one_frame(before, after), _halves(progress, 0, 0.2), strict=True
        )
    ]
    grid = _common_grid(beds, cell)
    work = partial(_assess, grid, [bed.outline for bed in beds])
    first, second = (
        gather(bed, grid, work, scratch, step)
        for bed, step in zip(beds, _halves(progress, 0.2, 1), strict=True)
    )
    return Epochs(beds[0], beds[1], (first, second))


def too_little(
    before: FittedBed | TiledBed, after: FittedBed | TiledBed, finding: str
) -> LeadlineError:
    return LeadlineError(
        f"{before.source} and {after.source}: do not overlap ({finding}); "
        "check that both cover the same bed, in the same CRS and units."
    )


def _halves(progress: Progress, start: float, end: float) -> tuple[Progress, Progress]:
    middle = (start + end) / 2
    return part_of(progress, start, middle), part_of(progress, middle, end)


def _in_one_frame(before: Survey, after: Survey) -> list[FittedBed | Stream]:
    """That of a bed already fitted, or else the earlier survey's."""
    surveys = [s if isinstance(s, FittedBed) else as_stream(s) for s in (before, after)]
    frame = next((s for s in surveys if isinstance(s, FittedBed)), surveys[0]).frame
    for bed in (s for s in surveys if isinstance(s, FittedBed)):
        moved = to_frame(PointCloud(bed.soundings[:1], bed.frame, source=bed.source), frame)
        if not np.allclose(moved.xyz, bed.soundings[:1], rtol=0, atol=1e-4):
            raise LeadlineError(
                f"{bed.source}: is in another CRS than the other scan; "
                "record both in one, or convert one to points first."
            )
    return [s if isinstance(s, FittedBed) else to_frame(s, frame) for s in surveys]


def _common_grid(beds: list[FittedBed | TiledBed], cell: float | None) -> Grid:
    before, after = beds
    low = np.maximum(before.bounds[0], after.bounds[0])
    high = np.minimum(before.bounds[1], after.bounds[1])
    if (high <= low).any():
        apart = np.hypot(*(low - high).clip(0))
        finding = f"they lie {apart:,.1f} m apart" if apart else "they share no area"
        raise too_little(before, after, finding)
    bounds = np.array([low, high])
    if cell is None:
        natural = _CELL_SPACINGS * max(map(natural_cell, beds))
        natural = min(natural, (high - low).max() / _FEWEST_ACROSS)
        cell = default_cell(beds, bounds, natural)
    return aligned_grid(bounds, cell)


def _assess(grid: Grid, outlines: list[Array], bed: FittedBed, box: Core) -> tuple[Array, Array]:
    """One survey's part of `Pairs`, on the cells that are within both outlines and near it."""

    def near(xy: Array, slack: float) -> Array:
        return bed.measured(xy, slack + _BRIDGED * bed.spacing)

    cells = Cells.where(grid, box.limit(near, border=2 * grid.cell))  # cliffs need neighbours
    enclosed = inside_convex(outlines[0], cells.xy) & inside_convex(outlines[1], cells.xy)
    cells = Cells(grid, cells.index[enclosed])
    if isinstance(bed.surface, LocalSurface):
        z, sigma, noise, alike = bed.surface.assess(cells.xy)
    else:  # with so few soundings, errors may be alike over all of them
        (z, sigma), (_, noise) = bed.predict(cells.xy), bed.predict(cells.xy, noise=True)
        alike = np.full(len(z), bed.count * bed.spacing**2)
    step = np.abs(z[cells.neighbours] - z).max(axis=0) - _REPOSE * grid.cell
    cliff = np.maximum(step, step[cells.neighbours].max(axis=0)).clip(min=0)
    values, own = (
        np.array([z, sigma, noise, alike, cliff, bed.measured(cells.xy)]),
        box.holds(cells.xy),
    )
    return cells.index[own], values.compress(own, axis=1)
