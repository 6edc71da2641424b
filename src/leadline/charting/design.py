"""The level that the bed must not rise above: a depth or a grid, with its side slopes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely
from scipy import ndimage

from leadline.charting.seabed import nearest_filled
from leadline.core.arrays import Array, chunks
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.shifts import transform
from leadline.io.rasters.reading import read_grid
from leadline.io.units import unit_name
from leadline.surfaces.fit import FittedBed

_SUBCELLS = (np.arange(8) - 3.5) / 8
_FARTHEST = 0.5  # of the bed's depth; a design further from it suggests other units


@dataclass(frozen=True, eq=False)
class DesignGrid:
    """Design elevations in metres, on a grid in its own frame, for a survey in another."""

    grid: Grid
    z: Array
    frame: Frame
    survey: Frame

    def __call__(self, xy: Array) -> Array:
        """The elevation at (m, 2) positions, or NaN where the grid has none."""
        grid, xy = self.grid, _moved(xy[:, :2], self.survey, self.frame)
        known = (
            np.abs(xy - grid.corners.mean(axis=0)) <= np.array(grid.shape[::-1]) * grid.cell / 2
        ).all(axis=1)
        known[known] = np.isfinite(self.z.ravel()[grid.index(xy[known])])
        z = np.full(len(xy), np.nan)
        z[known] = grid.sample(self._filled, xy[known])
        return z

    @cached_property
    def _filled(self) -> Array:
        return nearest_filled(self.z)

    def outline(self) -> shapely.Geometry:
        """The area that has values, in the survey's frame."""
        grid = self.grid
        row, column = np.nonzero(np.diff(np.isfinite(self.z), prepend=False, append=False))
        runs = shapely.union_all(shapely.box(column[::2], row[::2], column[1::2], row[::2] + 1))
        corner = np.array([grid.west, grid.south])
        return shapely.transform(
            runs.simplify(0), lambda at: _moved(corner + at * grid.cell, self.frame, self.survey)
        )


@dataclass(frozen=True, eq=False)
class Design:
    """What is required.

    Attributes:
        floor: one elevation, or a grid of them.
        area: where that applies; None is wherever there are soundings.
        side_slope: the run, for a rise of 1, of the slopes outside the area; 0 is a box cut.
        overdepth: the thickness of the tolerance below the design.
    """

    floor: float | DesignGrid
    area: shapely.Geometry | None
    side_slope: float
    overdepth: float

    def __post_init__(self) -> None:
        if self.side_slope and self.area is None:
            raise LeadlineError("`side_slope=`: needs a toe to rise from; give `boundary=`.")
        shapely.prepare(self.area)

    def holds(self, xy: Array) -> Array:
        if self.area is None:
            return np.ones(len(xy), bool)
        return shapely.intersects_xy(self.area, xy[:, 0], xy[:, 1])

    def level(self, xy: Array, highest: float) -> Array:
        """The design at (m, 2) positions. It is NaN where none applies up to the `highest` bed."""
        inside, z = self.holds(xy), np.full(len(xy), np.nan)
        z[inside] = self.floor_at(xy[inside])
        if self.side_slope and self.area is not None:
            lowest = np.nanmin(self.floor.z) if isinstance(self.floor, DesignGrid) else self.floor
            run = max(highest - lowest + self.overdepth, 0) * self.side_slope
            beside = ~inside & shapely.contains_xy(self.area.buffer(1.01 * run), *xy[:, :2].T)
            toe = self._nearest_toe(xy[beside, :2])
            away = np.hypot(*(xy[beside, :2] - toe).T)
            z[beside] = self.floor_at(toe) + away / self.side_slope
        return z

    def excess(self, xyz: Array) -> Array:
        """Each point's height above the design, or NaN where none applies."""
        return xyz[:, 2] - self.level(xyz, float(xyz[:, 2].max(initial=-np.inf)))

    def floor_at(self, xy: Array) -> Array:
        return (
            self.floor(xy) if isinstance(self.floor, DesignGrid) else np.full(len(xy), self.floor)
        )

    def shares(self, grid: Grid) -> tuple[Array, Array]:
        """For each cell, the share of it that lies in the area, and (size, 2) a place in that."""
        xy = grid.centres()
        share = self.holds(xy).astype(float)
        if self.area is not None:
            edge = self.area.boundary.intersection(box_of(grid))
            crossed = np.zeros(grid.shape, bool)
            crossed.flat[grid.index(shapely.get_coordinates(edge.segmentize(grid.cell)))] = True
            cells = np.flatnonzero(ndimage.maximum_filter(crossed, 3))
            parts = np.stack(np.meshgrid(_SUBCELLS, _SUBCELLS), axis=-1).reshape(-1, 2) * grid.cell
            held = self.holds((xy[cells, None] + parts).reshape(-1, 2)).reshape(-1, len(parts))
            share[cells] = held.mean(axis=1)
            if not self.side_slope:
                xy[cells] += held @ parts / held.sum(axis=1, keepdims=True).clip(1)
        return share.reshape(grid.shape), xy

    def _nearest_toe(self, xy: Array) -> Array:
        """A hair inside the area, so that a grid which ends there still has a value."""
        assert self.area is not None
        edge, toe = self.area.buffer(-1e-4).boundary, np.empty_like(xy)
        shapely.prepare(edge)
        for part in chunks(len(xy)):
            ways = shapely.shortest_line(edge, shapely.points(xy[part]))
            toe[part] = shapely.get_coordinates(ways)[::2]
        return toe


def read_design(path: Path | str, bed: FittedBed, level: float) -> tuple[DesignGrid, list[str]]:
    """A grid of elevations or of depths, whichever lies nearer the bed, and warnings on it."""
    if not Path(path).is_file():
        raise LeadlineError(f"{path}: no such file; give a grid, or `design_depth=`.")
    grid, z, frame = read_grid(path, assume_up=True)
    if frame.crs is None and frame.metres_per_unit != bed.frame.metres_per_unit:
        grid, z, frame = read_grid(path, assume_up=True, units=unit_name(bed.frame.metres_per_unit))
    usual, bed_z = float(np.nanmedian(z)), float(np.median(bed.soundings[:, 2]))
    start, sign = min(
        (0, 1), (level, -1), (level, 1), key=lambda way: abs(way[0] + way[1] * usual - bed_z)
    )
    design = DesignGrid(grid, start + sign * z, frame, bed.frame)
    if not design.outline().intersects(shapely.box(*bed.bounds.ravel())):
        raise LeadlineError(f"{path}: misses the survey; check its CRS and units.")
    apart = abs(start + sign * usual - bed_z)
    warning = f"The design lies {apart:.1f} m from the bed; check its units and datum."
    return design, [warning] if apart > _FARTHEST * abs(level - bed_z) else []


def box_of(grid: Grid) -> shapely.Geometry:
    return shapely.box(*(grid.corners + np.array([[-0.5], [0.5]]) * grid.cell).ravel())


def _moved(xy: Array, source: Frame, target: Frame) -> Array:
    if not (source.crs and target.crs) or source.crs == target.crs:
        return xy
    return transform(xy / source.metres_per_unit, source.crs, target.crs) * target.metres_per_unit
