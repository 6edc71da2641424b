"""Measuring one traced hole: its depth, volume, rim and slopes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile, distance_to_piles
from leadline.change.scour.ambient import AmbientBed
from leadline.change.scour.depth import deepest_point
from leadline.change.scour.face import REPOSE, Face
from leadline.change.scour.reference import AsBuilt
from leadline.change.scour.tracing import Trace
from leadline.change.scour.window import blur, cells_from, grid_across, on_grid
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.surfaces.fit import FittedBed

_DRAWS = 100
_FEWEST_CELLS, _MOST_CELLS = 48, 100  # across a hole
_SECTORS = 8
_ALONG_CONTOURS = 6  # how much more alike depths are round a hole than down its wall


class Slopes(NamedTuple):
    """Degrees, between 20% and 80% of the depth: of all the walls, and of the extreme sectors."""

    median: float
    steepest: float
    gentlest: float


@dataclass(frozen=True, eq=False)
class Hole:
    """One scour hole, in metres. Depth and volume are below the ambient bed, without piles.

    Attributes:
        x, y, lowest: the deepest point and its elevation.
        area: of the cells `within_rim`.
        unseen: the share of the area that was not measured, but interpolated.
        truncated: whether the hole may go on past the survey's edge.
        below: the depth on `grid`, with NaN outside the hole.
        total_scour: the deepest point's depth below the reference bed, if one was given.
    """

    x: float
    y: float
    lowest: Estimate
    depth: Estimate
    volume: Estimate
    area: float
    slopes_deg: Slopes
    unseen: float
    truncated: bool
    piles: tuple[Pile, ...]
    grid: Grid
    below: Array
    within_rim: Array
    ambient: AmbientBed
    total_scour: Estimate | None = None

    @property
    def z(self) -> float:
        return self.lowest.value

    def depth_at(self, xy: Array) -> Array:
        """Below the ambient bed at (m, 2) positions; NaN outside the hole."""
        return np.where(on_grid(self.grid, xy), self.below.ravel()[self.grid.index(xy)], np.nan)

    @property
    def pile(self) -> Pile | None:
        """The one nearest the deepest point."""
        place = np.array([[self.x, self.y]])
        return min(self.piles, key=lambda pile: pile.distance(place)[0], default=None)

    @property
    def depth_over_diameter(self) -> float | None:
        return self.depth.value / self.pile.diameter if self.pile and self.pile.diameter else None


def measure_hole(bed: FittedBed, trace: Trace, faces: list[Face], as_built: AsBuilt) -> Hole:
    faces = [face for face in faces if trace.touches(face.pile)]
    piles, ambient = [face.pile for face in faces], AmbientBed(bed, trace)
    grid, share = _cells_of(trace, piles, bed.spacing)
    inside = share > 0
    xy, areas = grid.centres()[inside.ravel()], share[inside] * grid.cell**2
    seen, level = bed.measured(xy), ambient.height(xy)

    z, below = np.zeros((2, *grid.shape))
    kriged = level - bed.predict(xy)[0]
    known = seen & _clear_of_faces(xy, faces, min(bed.spacing, trace.radius / 5))
    around = distance_to_piles(piles, xy) if piles else np.hypot(*(xy - trace.bottom).T)
    below[inside] = kriged if bed.scanned else _filled(kriged, xy, around, known)
    z[inside] = level - below[inside]
    slopes = _slopes(z, below / trace.depth, share == 1, grid)

    places = xy[seen & _clear_of_faces(xy, faces, 0)]
    if not piles and bed.measured(trace.bottom[None])[0]:
        places = np.r_[places, trace.bottom[None]]
    wall = np.tan(np.radians(min(slopes.median, 45)))
    bottom, lowest, depth = deepest_point(bed, ambient, places, faces, wall)
    within_rim = _within_rim(below, inside, depth.value, trace.trend.scatter)

    doubts = (
        ambient.volume_sigma(xy, areas),
        (bed.sample(xy[::2], _DRAWS) @ areas[::2]).std() * 2,
        (below[inside] - kriged) @ areas / 2,  # either way of filling gaps may be the nearer
        _rim_sigma(below, share) * grid.cell**2,
        sum(np.pi * pile.diameter * pile.sigma for pile in piles) * depth.value,
    )
    # Depths are summed with their signs, so that noise and ripples cancel.
    volume = Estimate.of(float(below[inside] @ areas), np.hypot.reduce(doubts), least=0)
    out_of_reach = np.pi / 3 * REPOSE * bed.beam_radius**3  # a cone as wide as the beam
    return Hole(
        x=float(bottom[0]),
        y=float(bottom[1]),
        lowest=lowest,
        depth=depth,
        volume=volume._replace(high=volume.high + out_of_reach),
        area=float(share[within_rim].sum() * grid.cell**2),
        slopes_deg=slopes,
        unseen=float(np.average(~seen, weights=areas * within_rim[inside] + 1e-30)),
        truncated=trace.truncated,
        piles=tuple(piles),
        grid=grid,
        below=np.where(inside, below, np.nan),
        within_rim=within_rim,
        ambient=ambient,
        total_scour=as_built.total_scour(bottom, lowest, piles),
    )


def _cells_of(trace: Trace, piles: list[Pile], spacing: float) -> tuple[Grid, Array]:
    """A grid over the footprint, and the share of each cell that is in it and outside piles."""
    window = trace.window
    corners, cell = window.xy[trace.footprint], window.grid.cell
    cells = int(np.clip(3 * trace.radius / spacing, _FEWEST_CELLS, _MOST_CELLS))
    grid = grid_across(corners.min(axis=0) - cell / 2, corners.max(axis=0) + cell / 2, cells)
    xy = grid.centres()
    up_to_piles = (window.clearance <= 0) & ndimage.binary_dilation(trace.footprint, iterations=2)
    share = (distance_to_piles(piles, xy) / grid.cell + 0.5).clip(0, 1)
    return grid, (share * trace.holds(trace.footprint | up_to_piles, xy)).reshape(grid.shape)


def _clear_of_faces(xy: Array, faces: list[Face], margin: float) -> Array:
    """The surface bends up towards any of a face's own echoes that were classed as bed."""
    clear = (face.pile.distance(xy) > face.band + margin for face in faces)
    return np.all([np.ones(len(xy), bool), *clear], axis=0)


def _filled(depths: Array, xy: Array, around: Array, known: Array) -> Array:
    """Carry the walls round across shadows, where kriging would level off."""
    if known.all() or known.sum() < 8:
        return depths
    places = np.c_[xy, _ALONG_CONTOURS * around]
    distance, rows = KDTree(places[known]).query(places[~known], 8)
    filled = depths.copy()
    filled[~known] = np.average(depths[known][rows], axis=1, weights=distance**-2)
    # Inside the innermost contour that was seen, only kriging carries the walls on down.
    inmost = around < around[known].min()
    return np.where(inmost, np.maximum(filled, depths.clip(max=depths[known].max())), filled)


def _rim_sigma(below: Array, share: Array) -> float:
    """In metre-cells: the depth left at the footprint's edge may run on past it."""
    inside = share > 0
    edge = inside & ~ndimage.binary_erosion(ndimage.binary_fill_holes(inside), iterations=4)
    return float(np.hypot(0.15 * below[edge].mean() * share.sum(), 0.005 * (below * share).sum()))


def _within_rim(below: Array, inside: Array, depth: float, scatter: float) -> Array:
    """Ripples hide the rim itself, so it is extrapolated from two contours below it."""
    level = np.clip(1.5 * scatter, 0.06 * depth, 0.25 * depth)
    smooth = np.where(inside, blur(below, inside, 1.0), -np.inf)
    upper, lower = (np.sqrt((smooth > at).sum()) for at in (level, 2 * level))
    outwards = blur(cells_from(smooth > level), inside, 1.5)
    share = min((2 * upper - lower) ** 2 / inside.sum(), 1)
    return inside & (outwards <= np.quantile(outwards[inside], share))


def _slopes(z: Array, way_down: Array, whole: Array, grid: Grid) -> Slopes:
    sound = ndimage.binary_erosion(whole)
    north, east = (blur(part, sound, 1.5) for part in np.gradient(z, grid.cell))
    wall = sound & (way_down > 0.2) & (way_down < 0.8)
    if not wall.any():  # sheer sides
        return Slopes(90.0, 90.0, 90.0)
    slope = np.degrees(np.arctan(np.hypot(east, north)[wall]))
    row, column = np.nonzero(wall)
    bearing = np.arctan2(row - row.mean(), column - column.mean())
    sector = np.floor(bearing / (2 * np.pi) * _SECTORS) % _SECTORS
    sides = [float(np.median(slope[sector == number])) for number in np.unique(sector)]
    return Slopes(float(np.median(slope)), max(sides), min(sides))
