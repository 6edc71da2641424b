"""Measuring one traced hole, with intervals from joint draws of the bed and the ambient bed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile, distance_to_piles
from leadline.change.scour.ambient import Ambient
from leadline.change.scour.depth import measure_depth
from leadline.change.scour.tracing import Trace
from leadline.change.scour.verdict import openings
from leadline.change.scour.walls import Walls
from leadline.change.scour.window import blur, grid_across, piles_on
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.surface import Surface
from leadline.surfaces.fit import FittedBed

_DRAWS = 300
_FEWEST_REFITTED = 100  # soundings in a hole
_FEWEST_CELLS, _MOST_CELLS = 48, 120  # across a hole
_AMBIENT_BLOCKS = 16
_SECTORS = 8
_QUADRATURE = 0.001  # of the volume: the error of summing cells
_TAIL = 0.15  # of the depth left at the footprint's edge, for a skirt that runs on past it


class Slopes(NamedTuple):
    """Degrees, between 20% and 80% of the depth: of all the walls, and of the extreme sectors."""

    median: float
    steepest: float
    gentlest: float


@dataclass(frozen=True, eq=False)
class Hole:
    """One scour hole, in metres. Depth and volume are below the ambient bed, without piles.

    Attributes:
        x, y, z: the deepest point.
        unseen: the share of the area that was not measured, but interpolated.
        truncated: whether the hole may go on past the survey's edge.
        below: the depth on `grid`, with NaN outside the hole.
    """

    x: float
    y: float
    z: float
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
    bed: Surface
    ambient: Ambient

    @property
    def pile(self) -> Pile | None:
        """The one nearest the deepest point."""
        place = np.array([[self.x, self.y]])
        return min(self.piles, key=lambda pile: pile.distance(place)[0], default=None)

    @property
    def depth_over_diameter(self) -> float | None:
        return self.depth.value / self.pile.diameter if self.pile else None


def measure_hole(bed: FittedBed, trace: Trace, piles: list[Pile]) -> Hole:
    piles = [pile for pile in piles_on(trace.window.grid, piles) if trace.touches(pile)]
    ambient, surface = Ambient(bed, trace), _bed_inside(bed, trace, piles)
    across = np.clip(3 * trace.radius / bed.spacing, _FEWEST_CELLS, _MOST_CELLS)
    grid, share = _cells_of(trace, piles, int(across))
    inside = share > 0
    xy, areas = grid.centres()[inside.ravel()], share[inside] * grid.cell**2
    z, below = np.zeros((2, *grid.shape))
    z[inside] = surface.predict(xy)[0]
    below[inside] = ambient.height(xy) - z[inside]
    unseen = ~bed.measured(xy)

    places = np.concatenate([xy[share[inside] > 0.5], *(pile.outline() for pile in piles)])
    if not piles and trace.holds(trace.core, trace.bottom[None])[0]:
        places = np.r_[places, trace.bottom[None]]
    deepest, depth = measure_depth(bed, surface, ambient, places, pointed=not piles)
    slopes = _slopes(z, below / depth.value, share == 1, grid)
    face = max((pile.sigma for pile in piles), default=0.0)
    smooth = np.where(inside, blur(below, inside, 1.0), -np.inf)
    rim = float(np.clip(1.5 * trace.trend.scatter, 0.06 * depth.value, 0.25 * depth.value))

    # Depths are summed with their signs, so that noise and ripples cancel.
    total = float(below[inside] @ areas)
    volume = Estimate.of(total, _drawn_sigma(surface, ambient, xy, areas), least=0)
    # Where two fair ways to fill unseen bed disagree, either may be the nearer.
    filling = float((z[inside][unseen] - bed.predict(xy[unseen])[0]) @ areas[unseen]) / 2
    volume = volume.widened(np.hypot(filling, _edge_sigma(below, share, grid, piles)), least=0)
    return Hole(
        *deepest,
        depth.widened(face * np.tan(np.radians(min(slopes.median, 45))), least=0),
        volume,
        _area(smooth, share, rim) * grid.cell**2,
        slopes,
        unseen=float(np.average(unseen, weights=areas * (smooth[inside] > rim) + 1e-30)),
        truncated=trace.confined or openings(trace)[0] > 0,
        piles=tuple(piles),
        grid=grid,
        below=np.where(inside, below, np.nan),
        within_rim=ndimage.binary_fill_holes(smooth > rim),
        bed=surface,
        ambient=ambient,
    )


def _bed_inside(bed: FittedBed, trace: Trace, piles: list[Pile]) -> Surface:
    wider = ndimage.binary_dilation(trace.footprint, iterations=3)
    soundings = bed.soundings[trace.holds(wider, bed.soundings)]
    for pile in piles:  # echoes from a pile's face scatter to either side of its outline
        margin = 0 if pile.found == "gap" else max(0.3 * bed.spacing, 2 * pile.sigma)
        soundings = soundings[pile.distance(soundings) > margin]
    if bed.scanned or len(soundings) < _FEWEST_REFITTED:
        return bed
    if len(piles) == 1:
        return Walls(soundings, piles[0], bed.scatter)
    return Walls(soundings, Pile(trace.bottom[None]), bed.scatter)


def _cells_of(trace: Trace, piles: list[Pile], cells: int) -> tuple[Grid, Array]:
    """A grid over the footprint, and the share of each cell that is in it and outside piles."""
    window = trace.window
    corners, cell = window.xy[trace.footprint], window.grid.cell
    grid = grid_across(corners.min(axis=0) - cell / 2, corners.max(axis=0) + cell / 2, cells)
    xy = grid.centres()
    up_to_piles = (window.clearance <= 0) & ndimage.binary_dilation(trace.footprint, iterations=2)
    share = (distance_to_piles(piles, xy) / grid.cell + 0.5).clip(0, 1)
    return grid, (share * trace.holds(trace.footprint | up_to_piles, xy)).reshape(grid.shape)


def _drawn_sigma(surface: Surface, ambient: Ambient, xy: Array, areas: Array) -> float:
    """Of the volume between the two surfaces."""
    blocks = Grid.covering(xy, np.ptp(xy, axis=0).max() / _AMBIENT_BLOCKS)
    _, block = np.unique(blocks.index(xy), return_inverse=True)
    block_areas = np.bincount(block, areas)
    middles = np.stack([np.bincount(block, areas * v) / block_areas for v in xy.T], axis=1)
    draws = ambient.sample(middles, _DRAWS, seed=2) @ block_areas
    return float((draws - surface.sample(xy, _DRAWS, seed=3) @ areas).std())


def _edge_sigma(below: Array, share: Array, grid: Grid, piles: list[Pile]) -> float:
    """Of the volume, for where the piles begin, where the hole ends, and the cells between."""
    inside = share > 0
    edge = inside & ~ndimage.binary_erosion(ndimage.binary_fill_holes(inside), iterations=5)
    doubts = (
        sum(np.pi * pile.diameter * pile.sigma for pile in piles) * below.max(),
        _TAIL * below[edge].mean() * share.sum() * grid.cell**2,
        _QUADRATURE * (below * share).sum() * grid.cell**2,
    )
    return float(np.linalg.norm(doubts))


def _area(below: Array, share: Array, level: float) -> float:
    """In cells. Ripples hide the rim itself, so it is extrapolated from two contours below it."""
    upper, lower = (np.sqrt(share[below > at].sum()) for at in (level, 2 * level))
    return float(min((2 * upper - lower) ** 2, share.sum()))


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
