"""Fitting a survey that may be larger than memory, in overlapping tiles.

The tiles share the survey's squares, spacing and outline. Each learns its own roughness.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.grid import Grid
from leadline.core.origin import Origin
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream, extent_of
from leadline.surfaces.cells import Reaches, area_where
from leadline.surfaces.coverage import Coverage, check_reach
from leadline.surfaces.fit import (
    FittedBed,
    Whole,
    check_soundings,
    fit_soundings,
    not_noise,
)
from leadline.surfaces.polygons import convex_outline
from leadline.surfaces.screening import outermost, screen, set_aside, without_strays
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
class Box:
    """The ground that one fit answers for: a tile's or, without one, all of it."""

    tile: Tile | None = None

    def limit(self, reaches: Reaches, border: float = 0.0) -> Reaches:
        """The part of an area that lies in the box, or within a `border` round it."""
        if self.tile is None:
            return reaches
        low, high = self.tile.low - border, self.tile.high + border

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
    max_gap: float | None
    outline: Array
    busiest: float
    frame: Frame
    source: str
    notes: tuple[str, ...]
    bare: bool
    origins: tuple[Origin, ...]
    grid: None = None

    @property
    def bounds(self) -> Array:
        return extent_of(self.outline)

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
    if len(points) > WHOLE_POINTS:
        return _tiled(points, job, max_gap, bare, progress)
    return _in_one_tile(points, job, max_gap, bare, progress)


def each_tile(
    bed: FittedBed | TiledBed,
    grid: Grid,
    work: Callable[[FittedBed, Box], Result],
    progress: Progress,
) -> Iterator[Result]:
    """Yield `work` of each tile that reaches a grid. It and its results must pickle."""
    step = f"gridding {bed.source}"
    if isinstance(bed, FittedBed):
        progress(0.0, step)
        yield work(bed, Box())
        return
    fitting = partial(_fit_and_work, bed.whole, bed.max_gap, bed.bare, grid, work)
    for results in bed.tiling.map(fitting, progress=progress, step=step):
        yield from results


def busiest_area(bed: FittedBed | TiledBed) -> float:
    """About how many square metres are measured in the tile that has most."""
    if isinstance(bed, TiledBed):
        return bed.busiest
    return area_where(Grid.covering(bed.bounds, bed.spacing), bed.measured)


def _in_one_tile(
    points: Stream, job: Job, max_gap: float | None, bare: bool, progress: Progress
) -> FittedBed:
    shape = Shape(lattice=_ENDLESS, side=4 * _ENDLESS, margin=0, most=len(points))
    tiling = job.split(points, shape, keep=not_noise)
    notes = points.notes + check_soundings(points.source, len(points), tiling.counts.sum())
    (bed,) = tiling.map(partial(_fit_all, max_gap, bare), progress=progress, step="fitting the bed")
    return replace(
        bed,
        frame=points.frame,
        source=points.source,
        notes=notes + bed.notes,
        origins=points.origins,
    )


def _tiled(
    points: Stream, job: Job, max_gap: float | None, bare: bool, progress: Progress
) -> FittedBed | TiledBed:
    soundings, ends = 0, np.empty((0, 3))
    for chunk in points.reporting(part_of(progress, 0, 0.1), "finding the extent"):
        xyz = chunk.xyz.compress(not_noise(chunk), axis=0)
        soundings, ends = soundings + len(xyz), outermost(np.r_[ends, outermost(xyz)])
    if soundings <= TILE_POINTS:
        return _in_one_tile(points, job, max_gap, bare, progress)
    bounds = extent_of(without_strays(ends))[:, :2]
    keep = partial(_usable, bounds)
    margin = max(_margin(points, keep, bounds, soundings), 2 * (max_gap or 0))
    shape = Shape(margin, _ENDLESS, margin, TILE_POINTS, reach=margin, compact=False)
    tiling = job.split(points, shape, keep=keep, progress=part_of(progress, 0.1, 0.3))
    taking = partial(_take_census, bounds, max_gap)
    found = tiling.map(taking, progress=part_of(progress, 0.3, 1), step="screening")
    bed, structure, occupied, outlines, areas = zip(*filter(None, found), strict=True)
    notes = check_soundings(points.source, len(points), soundings)
    notes += set_aside(soundings, tiling.counts.sum(), sum(structure), sum(bed))
    return TiledBed(
        tiling,
        Whole(bounds, spacing_of(np.sum(occupied, axis=0), quantum_of(bounds)), sum(bed)),
        max_gap,
        convex_outline(np.concatenate(outlines)),
        max(areas),
        points.frame,
        points.source,
        points.notes + notes,
        bare,
        points.origins,
    )


def _usable(bounds: Array, chunk: PointCloud) -> Array:
    (west, south), (east, north) = bounds
    x, y, _ = chunk.xyz.T
    return not_noise(chunk) & (x >= west) & (x <= east) & (y >= south) & (y <= north)


def _margin(
    points: Stream, keep: Callable[[PointCloud], Array], bounds: Array, total: int
) -> float:
    """Thinning spreads scattered soundings apart, but not survey lines: allow for either."""
    sample = points.sample(int(np.clip(len(points) // _SAMPLED, 100_000, 4_000_000)))
    xyz = sample.xyz[keep(sample)]
    spacing = ZOrder.of(xyz, bounds).spacing()
    return float(_MARGIN * spacing * np.sqrt(max(len(xyz) / total, 1 / _SAMPLED)))


class _Census(NamedTuple):
    """Of a tile's core: its soundings on the bed and on structures, and how the former lie."""

    bed: int
    structure: int
    occupied: Array
    outline: Array
    area: float


def _take_census(bounds: Array, max_gap: float | None, tile: Tile) -> _Census | None:
    if not tile.core.any():
        return None
    screened = screen(tile.xyz, bounds)
    points, spacing = screened.bed, screened.bed.spacing()
    core = tile.holds(points.xyz)
    grid = Grid.covering(extent_of(points.xyz), spacing)
    measured = Box(tile).limit(Coverage(points.xyz, spacing, max_gap))
    return _Census(
        int(core.sum()),
        int(tile.holds(screened.structure).sum()),
        points.occupied(core),
        convex_outline(points.xyz[core, :2]),
        area_where(grid, measured) if len(tile.xyz) >= _FEWEST else 0.0,
    )


def _fit_all(max_gap: float | None, bare: bool, tile: Tile) -> FittedBed:
    return fit_soundings(tile.xyz, max_gap, bare=bare)


def _fit_and_work(
    whole: Whole,
    max_gap: float | None,
    bare: bool,
    grid: Grid,
    work: Callable[[FittedBed, Box], Result],
    tile: Tile,
) -> list[Result]:
    """No result comes from a tile that is off the grid, or has too few soundings to fit."""
    low = np.array([grid.west, grid.south])
    high = low + grid.cell * np.array([grid.columns, grid.rows])
    if len(tile.xyz) < _FEWEST or (tile.high < low).any() or (tile.low > high).any():
        return []
    with threadpool_limits(1):
        return [work(fit_soundings(tile.xyz, max_gap, whole, bare), Box(tile))]
