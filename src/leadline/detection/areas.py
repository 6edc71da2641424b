"""Each tile's coverage, and the parts of a survey that each get a plan and a coverage file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.stream import Stream, extent_of
from leadline.core.targets import PointClass
from leadline.detection.coverage import CoverageMap, Visibility, judge_cells
from leadline.detection.nearby import close_boxes, linked_groups
from leadline.tiles import Shape, Tile, Tiling

CELL_SIZES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.2)  # each divides the tiles' lattice
CUBES = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128)  # metres; IHO S-44's orders use 0.5, 1 and 2
CELLS_IN_TILE, MOST_CELLS = 300_000, 30_000_000  # that any tile may have, and a whole survey
BLOCK, LEAST_IN_BLOCK = 4.8, 5  # fewer soundings in a square of this many metres are strays
STRAY_SHARE = 0.001  # a part with less of the survey than this, and few points, is strays too
MOST_STRAYS = 200
GAPS = (20, 80, 320, 1280)  # metres between areas: the first that leaves few enough
MOST_AREAS = 8


@dataclass(frozen=True, eq=False)
class Panel:
    """The coverage of one tile's core, and the number of soundings that it rests on."""

    coverage: CoverageMap
    soundings: int


@dataclass(frozen=True, eq=False)
class Area:
    """The panels, by their tiles' numbers, of one well separated part of a survey."""

    panels: dict[int, Panel]

    @property
    def soundings(self) -> int:
        return sum(panel.soundings for panel in self.panels.values())

    @property
    def grid(self) -> Grid:
        """The grid that holds the cells of them all. It may be mostly empty."""
        grids = [panel.coverage.grid for panel in self.panels.values()]
        return Grid.anchored(np.vstack([grid.corners for grid in grids]), grids[0].cell)


def square_metres(areas: Sequence[Area]) -> Counter[Visibility]:
    total: Counter[Visibility] = Counter()
    for panel in (panel for area in areas for panel in area.panels.values()):
        total.update(panel.coverage.square_metres())
    return total


def searched_for(areas: Sequence[Area]) -> dict[float, float]:
    """The square metres in which a cube would have been found, for the sides that add to them."""
    maps = [panel.coverage for area in areas for panel in area.panels.values()]
    seen, found = sum(each.searched_for(np.inf) for each in maps), {}
    for side in CUBES:
        if (area := sum(each.searched_for(side) for each in maps)) > 0.01 * seen:
            found[side] = area
        if area >= 0.97 * seen:
            break
    return found


def coverage_cell(points: Stream, tiling: Tiling, shape: Shape) -> float:
    """The finest cell with which the coverage costs about as much as reading the points."""
    boxes = tiling.boxes[tiling.counts >= LEAST_IN_BLOCK]
    sizes = [size * shape.lattice / BLOCK for size in CELL_SIZES]
    if not len(boxes):
        return sizes[-1]
    area = np.ptp(boxes.clip(*points.extent()[:, :2]), axis=1).prod(axis=1).sum()
    budget = min(max(tiling.counts.sum() // 3, CELLS_IN_TILE * len(boxes)), MOST_CELLS)
    return next((size for size in sizes if area <= budget * size**2), sizes[-1])


def cover_tile(tile: Tile, classes: Array, height: Array, cell: float) -> Panel | None:
    """Judge a tile from its bed and objects. The panel spans its walls too, but no strays."""
    block = max(round(BLOCK / cell), 12)
    grid = Grid.anchored(extent_of(tile.xyz), cell, period=block)
    cells, on_bed = grid.index(tile.xyz), classes == PointClass.BED

    def total(where: Array | slice, weights: Array | None = None) -> Array:
        return np.bincount(cells[where], weights, grid.size).reshape(grid.shape)

    ground = total(np.s_[:]) - total(~on_bed & (classes != PointClass.OBJECT))
    solid = ground + total(classes == PointClass.STRUCTURE)
    if (seen := _without_strays(solid, block)) is None:
        return None
    misfit = height * on_bed
    squares = total(np.s_[:], np.square(misfit, out=misfit))
    coverage = judge_cells(_part(grid, *seen), ground[seen], squares[seen])

    inner = coverage.grid
    south, north = np.searchsorted(inner.y, (tile.low[1], tile.high[1])).tolist()
    west, east = np.searchsorted(inner.x, (tile.low[0], tile.high[0])).tolist()
    core = slice(south, north), slice(west, east)
    if not (soundings := int(solid[seen][core].sum())):
        return None
    visibility, density = (
        coverage.visibility[core].copy(),
        coverage.density[core].astype(np.float32),
    )
    cube = coverage.cube[core].astype(np.float16)
    return Panel(CoverageMap(_part(inner, *core), visibility, density, cube), soundings)


def survey_areas(panels: Sequence[Panel | None]) -> list[Area]:
    """Each well separated part, largest first.

    One plan over far-apart stations, or out to a few stray points, would be too small to read.
    """
    numbered = [(number, panel) for number, panel in enumerate(panels) if panel]
    least = min(MOST_STRAYS, STRAY_SHARE * sum(panel.soundings for _, panel in numbered))
    for gap in GAPS:
        boxes = np.reshape([panel.coverage.grid.corners for _, panel in numbered], (-1, 2, 2))
        groups = linked_groups(len(boxes), close_boxes(boxes, gap))
        areas = [Area(dict(numbered[n] for n in group)) for group in groups]
        areas = [area for area in areas if area.soundings > least] or areas
        numbered = [pair for area in areas for pair in area.panels.items()]
        if len(areas) <= MOST_AREAS:
            break
    return sorted(areas, key=lambda area: -area.soundings)


def _part(grid: Grid, rows: slice, columns: slice) -> Grid:
    west, south = grid.west + columns.start * grid.cell, grid.south + rows.start * grid.cell
    return Grid(west, south, grid.cell, rows.stop - rows.start, columns.stop - columns.start)


def _without_strays(counts: Array, step: int) -> tuple[slice, slice] | None:
    """The rows and columns that span the soundings of the blocks that hold more than a few."""
    blocks = counts
    for axis, size in enumerate(counts.shape):
        blocks = np.add.reduceat(blocks, np.arange(0, size, step), axis)
    full = (blocks >= LEAST_IN_BLOCK).repeat(step, 0).repeat(step, 1)
    kept = full[: counts.shape[0], : counts.shape[1]] & (counts > 0)
    rows, columns = (np.flatnonzero(kept.any(axis)).tolist() for axis in (1, 0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if rows else None
