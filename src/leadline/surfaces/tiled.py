"""Fitting a survey that may be larger than memory, in overlapping tiles.

The tiles share the survey's squares, spacing and bounds. Each learns its own roughness.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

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
from leadline.surfaces.coverage import Coverage, check_reach
from leadline.surfaces.fit import (
    FitOptions,
    FittedBed,
    Whole,
    check_soundings,
    fit_soundings,
)
from leadline.surfaces.soundings import Parted, describe_set_aside
from leadline.surfaces.strays import outermost, without_strays
from leadline.surfaces.zorder import ZOrder, quantum_of, spacing_of
from leadline.tiles import Job, Shape, Tile, Tiling
from leadline.tiles.tile import within

WHOLE_POINTS = 2_000_000  # a survey of no more is one tile
TILE_POINTS = 1_000_000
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
            inside = within(xy, low - slack, high + slack)
            inside[inside] = reaches(xy[inside], slack)
            return inside

        return limited

    def holds(self, xy: Array) -> Array:
        return np.ones(len(xy), bool) if self.tile is None else self.tile.holds(xy)


@dataclass(frozen=True, eq=False)
class TiledBed:
    """A survey fitted a tile at a time, while its job is open. Attributes are as a `FittedBed`'s.

    `busiest` is the measured area, in m², of the tile that has most.
    """

    tiling: Tiling
    whole: Whole
    options: FitOptions
    bounds: Array
    busiest: float
    frame: Frame
    source: str
    notes: tuple[str, ...]
    origins: tuple[Origin, ...]
    grid: None = None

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
    fit = _tiled if len(points) > WHOLE_POINTS else _in_one_tile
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
        return bed.busiest
    return area_where(Grid.covering(bed.bounds, bed.spacing), bed.measured)


def _in_one_tile(points: Stream, job: Job, options: FitOptions, progress: Progress) -> FittedBed:
    tiling = job.split(points, Shape(_ENDLESS, side=4 * _ENDLESS, margin=0, most=len(points)))
    (bed,) = tiling.map(partial(_fit_all, options), progress=progress, step="fitting the bed")
    return bed.of_survey(points)


def _tiled(points: Stream, job: Job, options: FitOptions, progress: Progress) -> TiledBed:
    ends = np.empty((0, 3))
    for chunk in points.reporting(part_of(progress, 0, 0.1), "finding the extent"):
        ends = outermost(np.r_[ends, outermost(chunk.xyz)])
    bounds = extent_of(without_strays(ends))[:, :2]
    keep = partial(_inside, bounds)
    margin = max(_margin(points, keep, bounds), 2 * (options.max_gap or 0))
    shape = Shape(margin, _ENDLESS, margin, TILE_POINTS, reach=margin, compact=False)
    tiling = job.split(points, shape, keep=keep, progress=part_of(progress, 0.1, 0.3))
    options = replace(options, covers=find_covers(points, tiling, margin))
    taking = partial(_take_census, bounds, options)
    found = tiling.map(taking, progress=part_of(progress, 0.3, 1), step="classifying")
    fitted, set_aside, occupied, corners, areas = zip(*filter(None, found), strict=True)
    strays = len(points) - tiling.counts.sum()
    return TiledBed(
        tiling,
        Whole(bounds, spacing_of(np.sum(occupied, axis=0), quantum_of(bounds)), sum(fitted)),
        options,
        extent_of(np.concatenate(corners))[:, :2],
        max(areas),
        points.frame,
        points.source,
        points.notes + describe_set_aside(len(points), strays, *np.sum(set_aside, axis=0)),
        points.origins,
    )


def _inside(bounds: Array, chunk: PointCloud) -> Array:
    (west, south), (east, north) = bounds
    x, y, _ = chunk.xyz.T
    return (x >= west) & (x <= east) & (y >= south) & (y <= north)


def _margin(points: Stream, keep: Callable[[PointCloud], Array], bounds: Array) -> float:
    """Thinning spreads scattered soundings apart, but not survey lines: allow for either."""
    sample = points.sample(int(np.clip(len(points) // _SAMPLED, 100_000, 4_000_000)))
    xyz = sample.xyz[keep(sample)]
    spacing = ZOrder.of(xyz, bounds).spacing()
    return float(_MARGIN * spacing * np.sqrt(max(len(xyz) / len(points), 1 / _SAMPLED)))


class _Census(NamedTuple):
    """Of a tile's core: its soundings that are fitted and set aside, and how the former lie."""

    fitted: int
    set_aside: list[int]
    occupied: Array
    corners: Array
    area: float


def _take_census(bounds: Array, options: FitOptions, tile: Tile) -> _Census | None:
    if not tile.core.any():
        return None
    parts = Parted.of(tile.xyz, options.bare, bounds, options.covers)
    points, spacing = parts.fitted, parts.fitted.spacing()
    core = tile.holds(points.xyz)
    grid = Grid.covering(extent_of(points.xyz), spacing)
    measured = Core(tile).limit(Coverage(points.xyz, spacing, options.max_gap))
    return _Census(
        int(core.sum()),
        [int(tile.holds(each).sum()) for each in parts.set_aside],
        points.occupied(core),
        outermost(np.vstack([points.xyz[core], parts.structure, *parts.objects])),
        area_where(grid, measured) if len(tile.xyz) >= _FEWEST else 0.0,
    )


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
