"""Comparing two surveys of any size, in tiles that hold the soundings of both."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leadline.change.differences.bare import BareBed
from leadline.change.differences.epochs import Epoch, too_little
from leadline.change.differences.interpolation import interpolate
from leadline.change.differences.objects import ChangedObject, came_or_went
from leadline.change.differences.pairs import cell_keys, pair
from leadline.change.differences.planes import NEIGHBOURS
from leadline.clouds.classification import find_covers
from leadline.clouds.covers import Cover
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.progress import Progress, part_of
from leadline.core.stream import Part, Stream
from leadline.io.rasters.blocks import Blocks
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gridding import aligned_grid, round_cell
from leadline.tiles import Job, Shape, Tile
from leadline.tiles.tile import within

TILE_POINTS = 1_100_000  # of both surveys together; up to twice as many in all are one tile
_TILE_SIDE = 4_000  # cells
_CELL_PITCHES = 1.6  # so that most cells hold soundings of both surveys
# A smaller survey gets the cells that so many soundings would. Lines are sounded closely.
_FINE_ENOUGH, _FINE_FOR_LINES = 50_000, 400_000
_BRIDGED = 25  # spacings: how far into a gap the bed is still accounted for
_FEWEST_CELLS = 25
_MARGIN = 40  # pitches


@dataclass(frozen=True, eq=False)
class Comparison:
    """What the tiles found.

    Attributes:
        blocks: the fields of `Differences`, on the cells that either survey measured.
        unseen, under_solids: square metres inside both surveys' outlines, which were not measured
            by both, or lie under an object or structure of either.
        counts: (2, 3): each survey's soundings on solids, in noise, and in the other's outline.
    """

    blocks: Blocks
    objects: tuple[ChangedObject, ...]
    unseen: float
    under_solids: float
    counts: Array


class _TileResult(NamedTuple):
    cells: Array
    values: Array
    objects: list[ChangedObject]
    areas: Array
    counts: Array


def grid_for(before: Epoch, after: Epoch, bounds: Array, cell: float | None) -> Grid:
    """By default the cell follows the sparser survey."""
    if cell is None:
        pitch = max(before.pitch, after.pitch)
        enough = _FINE_FOR_LINES if before.on_lines or after.on_lines else _FINE_ENOUGH
        finest = np.sqrt(min(before.area, after.area) / enough)
        unit = before.points.frame.metres_per_unit
        cell = round_cell(_CELL_PITCHES * min(pitch, finest), unit)
    return aligned_grid(bounds, cell)


def compare(
    before: Epoch, after: Epoch, grid: Grid, job: Job, scratch: Path | None, progress: Progress
) -> Comparison:
    epochs = before, after
    margin = max(_MARGIN * max(grid.cell, e.pitch) + 4 * e.sample_spacing for e in epochs)
    side = max(_TILE_SIDE * grid.cell, 4 * margin)
    both = _both(epochs)
    most = TILE_POINTS * (2 if len(both) <= 2 * TILE_POINTS else 1)
    shape = Shape(margin, side, margin, most, reach=margin, compact=False)
    tiling = job.split(both, shape, progress=part_of(progress, 0, 0.1))
    known = [(each.scan, find_covers(each.points, tiling, margin)) for each in epochs]
    work = partial(_compare_tile, grid, len(before.points), known)
    blocks, objects = Blocks(grid, scratch), []
    areas, counts = np.zeros(2), np.zeros((2, 3), int)
    for found in tiling.map(work, progress=part_of(progress, 0.1, 1), step="comparing"):
        if found:
            blocks.add(found.cells, found.values)
            objects += found.objects
            areas, counts = areas + found.areas, counts + found.counts
    if blocks.count < _FEWEST_CELLS:
        finding = f"only {blocks.count} cells of {grid.cell:g} m lie among soundings of both"
        raise too_little(before.points, after.points, finding=finding)
    objects.sort(key=lambda each: (-each.volume, each.x, each.y))
    return Comparison(blocks, tuple(objects), float(areas[0]), float(areas[1]), counts)


def _both(epochs: tuple[Epoch, Epoch]) -> Stream:
    def parts() -> Iterator[Part]:
        for epoch in epochs:
            yield from epoch.points.parts()

    return replace(epochs[0].points, parts=parts, count=sum(len(each.points) for each in epochs))


def _compare_tile(
    grid: Grid, earlier: int, known: list[tuple[FittedBed | None, tuple[Cover, ...]]], tile: Tile
) -> _TileResult | None:
    """Class both surveys, leave out the solids of either, and difference the bed that remains.

    The first `earlier` rows are the earlier survey's. Each has its scan and its covers in `known`.
    """
    parts = tile.rows < earlier, tile.rows >= earlier
    if min(part.sum() for part in parts) < NEIGHBOURS:
        return None
    before, after = (BareBed.of(tile.xyz[parts[n]], grid, *known[n]) for n in (0, 1))
    if min(len(before.nodes), len(after.nodes)) < NEIGHBOURS:
        return None

    def clear(places: Array, grains: float) -> Array:
        return ~(before.by_solids(places, grains) | after.by_solids(places, grains))

    first, second = (each.nodes.select(clear(each.nodes.xyz, 1)) for each in (before, after))
    if (pairs := pair(first, second, max(before.spacing, after.spacing))) is None:
        return None
    cells = _enclosed(grid, before, after, tile)
    earlier_saw, later_saw = before.measures(cells), after.measures(cells)
    bare, own = clear(cells.xy, 0.5), tile.holds(cells.xy)
    if not bare.all():  # what solids wall off from all compared bed is the inside of a pile
        patch = cells.patches(bare)
        compared = np.isin(cell_keys(cells.xy, grid.cell), np.r_[first.keys, second.keys])
        bare &= np.isin(patch, patch[compared])
    seen, kept = earlier_saw & later_saw, (earlier_saw | later_saw) & bare
    alike = max(np.pi * scan.spacing**2 if scan else 0.0 for scan, _ in known)
    found = interpolate(pairs, cells.xy[kept], seen[kept], grid.cell, alike)
    return _TileResult(
        cells.index[kept & own],
        np.array(found, np.float32).compress(own[kept], axis=1),
        [each for each in came_or_went(before, after) if tile.holds(np.array([[each.x, each.y]]))],
        np.array([(own & bare & ~seen).sum(), (own & ~bare).sum()]) * grid.cell**2,
        np.array(
            [before.count(tile.core[parts[0]], after), after.count(tile.core[parts[1]], before)]
        ),
    )


def _enclosed(grid: Grid, before: BareBed, after: BareBed, tile: Tile) -> Cells:
    """The cells in and round a tile that are inside both outlines, and not far from both beds."""
    bridged = _BRIDGED * max(before.spacing, after.spacing)
    low, high = tile.low - bridged / 5, tile.high + bridged / 5

    def near(xy: Array, slack: float) -> Array:
        inside = within(xy, low - slack, high + slack)
        found = np.zeros(len(xy), bool)
        for survey in (before, after):
            asked = inside & ~found
            reach = max(slack + bridged, 0)
            distance, _ = survey.nodes.tree.query(xy[asked], distance_upper_bound=reach)
            found[asked] = np.isfinite(distance)
        return found

    cells = Cells.where(grid, near)
    return Cells(grid, cells.index[before.encloses(cells.xy) & after.encloses(cells.xy)])
