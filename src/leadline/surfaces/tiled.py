"""Fitting a survey that may be larger than memory, in overlapping tiles.

The tiles share the survey's squares, spacing and bounds. Each learns its own roughness.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from leadline.clouds.classification import find_covers
from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.grid import Grid
from leadline.core.origin import Origin
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream, extent_of
from leadline.surfaces.cells import Reaches, area_where
from leadline.surfaces.coverage import check_reach
from leadline.surfaces.fit import (
    FitOptions,
    FittedBed,
    Whole,
    check_soundings,
    fit_soundings,
)
from leadline.surfaces.soundings import describe_set_aside
from leadline.surfaces.strays import outermost, without_strays
from leadline.surfaces.zorder import LEVELS, ZOrder, quantum_of, spacing_of
from leadline.tiles import Job, Shape, Tile, Tiling
from leadline.tiles.tile import within

WHOLE_POINTS = 2_000_000  # a survey of no more is one tile
TILE_POINTS = 1_000_000
_WEIGHT = 3  # a fit needs as much memory as this many times its points do in other jobs
_MARGIN = 40  # spacings
_SAMPLED = 64  # one point in so many gives the scale of the margin
_FEWEST = 16  # soundings in and round a tile; fewer cannot show their roughness or their reach
_ENDLESS = 1e12  # metres

Result = TypeVar("Result")


@dataclass(frozen=True)
class Core:
    """The ground that one fit answers for: a tile's or, without one, all of it."""

    tile: Tile | None = None

    def limit(self, reaches: Reaches) -> Reaches:
        """The part of an area that lies in the box."""
        if self.tile is None:
            return reaches
        low, high = self.tile.low, self.tile.high

        def limited(xy: Array, slack: float) -> Array:
            held = within(xy, low - slack, high + slack)
            held[held] = reaches(xy[held], slack)
            return held

        return limited

    def holds(self, xy: Array) -> Array:
        return np.ones(len(xy), bool) if self.tile is None else self.tile.holds(xy)

    def count(self, *parts: Array) -> list[int]:
        """How many points of each part it holds."""
        return [int(self.holds(xyz).sum()) for xyz in parts]


@dataclass(frozen=True, eq=False)
class TiledBed:
    """A survey fitted a tile at a time, while its job is open. Attributes are as a `FittedBed`'s.

    `occupied` is as `ZOrder.occupied`, for each tile.
    """

    tiling: Tiling
    whole: Whole
    options: FitOptions
    occupied: Array
    frame: Frame
    source: str
    notes: tuple[str, ...]
    origins: tuple[Origin, ...]
    grid: None = None

    @property
    def bounds(self) -> Array:
        return self.whole.bounds

    @property
    def spacing(self) -> float:
        return self.whole.spacing

    @property
    def count(self) -> int:
        return self.whole.count


def fit_survey(
    points: Stream,
    job: Job,
    *,
    max_gap: float | None = None,
    bare: bool = False,
    progress: Progress = silent,
) -> FittedBed | TiledBed:
    """What `fit_surface` gives or, for a large survey, its tiles, ready for `each_tile`."""
    check_reach(max_gap)
    check_soundings(points.source, len(points))
    fit = in_tiles if len(points) > WHOLE_POINTS else _in_one_tile
    return fit(points, job, FitOptions(max_gap, bare), progress)


def each_tile(
    bed: FittedBed | TiledBed,
    grid: Grid,
    work: Callable[[FittedBed, Core], Result],
    progress: Progress,
) -> Iterator[Result]:
    """Yield `work` of each tile that reaches a grid. It and its results must pickle."""
    step = f"gridding {bed.source}"
    if isinstance(bed, FittedBed):
        progress(0.0, step)
        yield work(bed, Core())
        return
    fitting = partial(_fit_and_work, bed.whole, bed.options, grid, work)
    for results in bed.tiling.map(fitting, progress=progress, step=step):
        yield from results


def busiest_area(bed: FittedBed | TiledBed) -> float:
    """About how many square metres are measured in the tile that has most."""
    if isinstance(bed, TiledBed):
        quantum = quantum_of(bed.bounds)
        level = min(int(np.ceil(np.log2(2 * bed.spacing / quantum))), LEVELS)
        return float(bed.occupied[:, level].max() * (quantum * 2**level) ** 2)
    return area_where(Grid.covering(bed.bounds, bed.spacing), bed.measured)


def _in_one_tile(points: Stream, job: Job, options: FitOptions, progress: Progress) -> FittedBed:
    tiling = job.split(points, Shape(_ENDLESS, side=4 * _ENDLESS, margin=0, most=len(points)))
    (bed,) = tiling.map(partial(_fit_all, options), progress=progress, step="fitting the bed")
    return bed.of_survey(points)


def in_tiles(points: Stream, job: Job, options: FitOptions, progress: Progress) -> TiledBed:
    """Cut a survey into tiles, and find what they must share. Nothing is classed or fitted yet."""
    ends = np.empty((0, 3))
    for chunk in points.reporting(part_of(progress, 0, 0.1), "finding the extent"):
        ends = outermost(np.r_[ends, outermost(chunk.xyz)])
    bounds = extent_of(without_strays(ends))[:, :2]
    keep = partial(inside, bounds)
    margin = max(_margin(points, keep, bounds), 2 * (options.max_gap or 0))
    shape = Shape(margin, _ENDLESS, margin, TILE_POINTS, reach=margin, compact=False)
    tiling = job.split(points, shape, keep=keep, progress=part_of(progress, 0.1, 0.5))
    tiling = replace(tiling, sizes=[_WEIGHT * size for size in tiling.sizes])
    options = replace(options, covers=find_covers(points, tiling, margin))
    counting, step = part_of(progress, 0.5, 1), "finding the spacing"
    occupied = np.array(list(tiling.map(partial(_occupied, bounds), progress=counting, step=step)))
    strays = len(points) - int(tiling.counts.sum())
    return TiledBed(
        tiling,
        Whole(bounds, spacing_of(occupied.sum(axis=0), quantum_of(bounds)), len(points)),
        options,
        occupied,
        points.frame,
        points.source,
        points.notes + describe_set_aside(len(points), strays=strays),
        points.origins,
    )


def inside(bounds: Array, chunk: PointCloud) -> Array:
    (west, south), (east, north) = bounds
    x, y, _ = chunk.xyz.T
    return (x >= west) & (x <= east) & (y >= south) & (y <= north)


def _margin(points: Stream, keep: Callable[[PointCloud], Array], bounds: Array) -> float:
    """Thinning spreads scattered soundings apart, but not survey lines: allow for either."""
    sample = points.sample(int(np.clip(len(points) // _SAMPLED, 100_000, 4_000_000)))
    xyz = sample.xyz[keep(sample)]
    spacing = ZOrder.of(xyz, bounds).spacing()
    return float(_MARGIN * spacing * np.sqrt(max(len(xyz) / len(points), 1 / _SAMPLED)))


def _occupied(bounds: Array, tile: Tile) -> Array:
    if not tile.core.any():
        return np.zeros(LEVELS + 2, int)
    points = ZOrder.of(tile.xyz, bounds)
    return points.occupied(tile.holds(points.xyz))


def _fit_all(options: FitOptions, tile: Tile) -> FittedBed:
    return fit_soundings(tile.xyz, options)


def _fit_and_work(
    whole: Whole,
    options: FitOptions,
    grid: Grid,
    work: Callable[[FittedBed, Core], Result],
    tile: Tile,
) -> list[Result]:
    """No result comes from a tile that is off the grid, or has too few soundings to fit."""
    low = np.array([grid.west, grid.south])
    high = low + grid.cell * np.array([grid.columns, grid.rows])
    if len(tile.xyz) < _FEWEST or (tile.high < low).any() or (tile.low > high).any():
        return []
    with threadpool_limits(1):
        return [work(fit_soundings(tile.xyz, options, whole), Core(tile))]
