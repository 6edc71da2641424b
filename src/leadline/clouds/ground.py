"""The bed under a sonar cloud: a robust curved surface, or one plane."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from leadline.clouds.covers import Cover
from leadline.clouds.layers import COLUMN, Columns, Layers, find_layers
from leadline.clouds.steps import find_steps
from leadline.core.arrays import Array, group_quantiles
from leadline.core.grid import Grid

FIRST_SCALE = 2.4
SCALES = (1.6, 1.6, 1.6, 0.8, 0.8, 0.8, 0.4, 0.4, 0.4, 0.2, 0.2)
RISE = 0.11  # what stands this share of the scale above the surface is not taken for bed
RISE_ON_SLOPES = 0.3  # and this much more for each unit of slope, so that banks are climbed
THICK_FROM, THICKEST = 0.16, 1.2  # the spread of a column's soundings, where passes disagree
CLEAR_SIGMAS, CLEAR_HEIGHT = 3.5, 0.12  # a point both this far from the bed is not on it
FAR = 1000.0  # metres; anything further from the bed counts as this far
PLANE_BAND = 0.2
PLANE_TILT_DEG = 10.0


@dataclass(frozen=True, eq=False)
class Ground:
    """The bed's height on a grid.

    Attributes:
        thickness: the local sigma of soundings about it.
        ceiling: the height above it that few of its own soundings pass.
        scale: the survey's, as `clouds.scale` gives it.
    """

    grid: Grid
    z: Array
    thickness: Array
    ceiling: Array
    scale: float = 1.0

    @property
    def band(self) -> Array:
        """How far from it a point must be to be clear of it."""
        most = np.maximum(1.6 * self.ceiling, 0.3 * self.scale)  # two layers end sharply
        return np.clip(CLEAR_SIGMAS * self.thickness, CLEAR_HEIGHT * min(self.scale, 1), most)

    def height(self, xyz: Array) -> Array:
        """Of points above the bed."""
        ground = self.grid.sample(self.z, xyz)
        return np.subtract(xyz[:, 2], ground, out=ground)

    def at(self, x: float, y: float) -> tuple[float, float]:
        """Its z and thickness in the cell that holds one position."""
        cell = self.grid.index(np.array([[x, y]]))[0]
        return float(self.z.flat[cell]), float(self.thickness.flat[cell])

    def relief(self, xy: Array) -> Array:
        """How far the bed itself stands above the metre or two round each point."""
        return self.grid.sample(self._relief, xy)

    @cached_property
    def _relief(self) -> Array:
        return self.z - ndimage.uniform_filter(self.z, 15, mode="nearest")


def fit_ground(points: Array | Columns, covers: Sequence[Cover] = ()) -> Ground:
    """Leave out what step edges show to be solids or blunders, and fit the rest."""
    columns = points if isinstance(points, Columns) else Columns.of(points)
    grid, scale, layers = columns.grid, columns.scale, find_layers(columns)
    for cover in filter(None, (*covers, Cover.of_fringe(layers.xy, layers.z, scale))):
        layers = cover.removed_from(layers)
    if (kept := find_steps(layers, grid, scale).may_be_bed(layers.xy, layers.z)).any():
        layers = layers.only(kept)
    shrunk = Grid.anchored(grid.corners / scale, COLUMN)
    z, thickness, ceiling = _interpolate(layers.shrunk(scale), shrunk, THICKEST / max(scale, 1))
    return Ground(grid, z * scale, thickness * scale, ceiling * scale, scale)


def _interpolate(layers: Layers, grid: Grid, thickest: float) -> tuple[Array, Array, Array]:
    """Hierarchical robust interpolation: start low and stiff, then bend at ever finer scales.

    Each pass adds a smoothed mean of the residuals, ignoring layers that stand too far from the
    surface for that scale and for the bed's local thickness. Where soundings are sparse, hidden
    or all ignored, a pass adds nothing, so the coarser surface carries the bed across.
    """
    support, centres = layers.support.astype(np.float32), grid.index(layers.xy)
    blocks = {scale: _Blocks(grid, layers.xy, scale) for scale in {FIRST_SCALE, *SCALES}}
    wide, level = blocks[SCALES[0]], float(np.floor(np.median(layers.z)))
    own = (layers.z - level).astype(np.float32)  # single precision halves the time
    z = _low_start(blocks[FIRST_SCALE], own, support)
    residual = own - z.ravel().take(centres)
    weight = support / np.square(1 + np.square(np.square(residual.clip(-FAR, FAR) / THICKEST)))
    band = _band(layers, residual, blocks[0.2], wide, thickest)
    spread = wide.at_layers(band)
    stiffness = {
        scale: blocks[scale].total(support * (0.08 + np.square(3 * spread / scale))) + 2.5
        for scale in set(SCALES)
    }
    for scale in SCALES:
        residual = (own - z.ravel().take(centres)).clip(-FAR, FAR)
        rise = RISE + RISE_ON_SLOPES * wide.slope(z)
        above = rise * scale + 1.3 * wide.mean(np.abs(residual), weight) + 0.01
        tolerances = np.maximum([above, 2 * above], 1.3 * band).astype(np.float32)
        misfit = residual / tolerances.ravel().take(wide.index + wide.grid.size * (residual <= 0))
        weight = support / (1 + np.square(np.square(misfit)))
        total = blocks[scale].total
        z += blocks[scale].on_grid(total(weight * residual) / (total(weight) + stiffness[scale]))
    residual, near = own - z.ravel().take(centres), blocks[0.8]
    thickness = np.abs(near.on_grid(np.sqrt(near.mean(residual**2 + layers.sigma**2, weight))))
    thickness = np.maximum(thickness, 0.4 * wide.on_grid(band))
    tops = group_quantiles(wide.index, wide.grid.size, residual + layers.sigma, weight, (0.93,))[0]
    return z + np.float64(level), thickness, wide.on_grid(wide.mean(tops[wide.index], weight))


class _Blocks:
    """Smoothed sums of the layers' values over square blocks of one size."""

    def __init__(self, fine: Grid, xy: Array, scale: float) -> None:
        self.fine, self.grid = fine, Grid.anchored(fine.corners, scale)
        self.index = self.grid.index(xy)
        edges = (fine.south - self.grid.south, fine.west - self.grid.west)
        self.lead = [round(edge / fine.cell) for edge in edges]  # fine cells before the first

    def total(self, values: Array) -> Array:
        sums = np.bincount(self.index, values, self.grid.size).reshape(self.grid.shape)
        return _spread(sums)

    def mean(self, values: Array, weight: Array) -> Array:
        return self.total(values * weight) / (self.total(weight) + 1e-12)

    def at_layers(self, values: Array) -> Array:
        return values.astype(np.float32).ravel().take(self.index)

    def slope(self, z: Array) -> Array:
        """Of a surface on the fine grid, across each block."""
        step = round(self.grid.cell / self.fine.cell)
        rows, columns = (
            (np.arange(blocks + 1) * step - lead).clip(0, cells - 1)
            for blocks, cells, lead in zip(self.grid.shape, self.fine.shape, self.lead, strict=True)
        )
        corners = z[np.ix_(rows, columns)]
        rising, falling = corners[1:, 1:] - corners[:-1, :-1], corners[1:, :-1] - corners[:-1, 1:]
        return np.hypot(rising, falling) / (np.sqrt(2) * self.grid.cell)

    def on_grid(self, values: Array) -> Array:
        """Interpolate linearly to the fine grid, one axis at a time."""
        values = values.astype(np.float32)
        for axis, count in reversed(list(enumerate(self.fine.shape))):
            last = values.shape[axis] - 1
            at = (np.arange(count) + self.lead[axis] + 0.5) * self.fine.cell / self.grid.cell - 0.5
            below = at.astype(np.intp).clip(0, max(last - 1, 0))
            low, high = values.take(below, axis), values.take(np.minimum(below + 1, last), axis)
            high -= low
            high *= np.expand_dims(at - below, 1 - axis).astype(np.float32)
            values = np.add(low, high, out=low)
        return values


def _spread(sums: Array) -> Array:
    """Add to each block a share of its neighbours."""
    wide = np.zeros(np.add(sums.shape, 4))
    wide[2:-2, 2:-2] = sums
    for _ in range(2):
        wide = (wide[2:-2] + 0.45 * (wide[1:-3] + wide[3:-1]) + 0.04 * (wide[:-4] + wide[4:])).T
    return wide


def _band(
    layers: Layers, residual: Array, columns: _Blocks, wide: _Blocks, thickest: float
) -> Array:
    """How far apart passes that disagree have left the bed, in each wide block; mostly zero.

    An object hides the bed or covers little of it, while a second pass lies over the first in
    most columns for metres round.
    """
    if thickest <= THICK_FROM * 2:  # soundings so sparse cannot show two layers
        return np.zeros(wide.grid.shape)
    size, count = columns.grid.size, layers.count * (np.abs(residual) < THICKEST)
    points = np.bincount(columns.index, count, size)[columns.index]
    if not len(voting := np.flatnonzero(points >= 4)):
        return np.zeros(wide.grid.shape)
    column, middle, sigma = columns.index[voting], residual[voting], layers.sigma[voting]
    halves, weight = np.r_[middle - sigma, middle + sigma], np.tile(np.sqrt(count[voting]), 2)
    used, column = np.unique(column, return_inverse=True)
    low, high = group_quantiles(np.tile(column, 2), len(used), halves, weight, (0.15, 0.85))
    spread, votes = np.zeros((2, len(count)))
    spread[voting], votes[voting] = (high - low)[column], count[voting] / points[voting]
    doubled = votes * (spread > THICK_FROM) * (spread < thickest)
    share = wide.total(doubled) / (wide.total(votes) + 1)
    return wide.mean(spread, doubled) * np.clip((share - 0.3) / 0.2, 0, 1)


def _low_start(blocks: _Blocks, z: Array, support: Array) -> Array:
    """A low quantile of each block, so that the water surface and decks are passed over."""
    size, shape = blocks.grid.size, blocks.grid.shape
    lowest, lower, low = group_quantiles(blocks.index, size, z, support, (0.04, 0.12, 0.3))
    outnumbered = (low - lower > THICKEST) & (lower - lowest < 0.4)
    low = np.where(outnumbered, lower, low).reshape(shape)
    weight = np.bincount(blocks.index, support, size).reshape(shape) ** 2
    for _ in range(3):
        total = _spread(weight)
        z = _spread(weight * low) / np.maximum(total, 1e-300)
        weight = weight / (1 + (low - z) ** 2)
    while not (known := total > 0).all():
        total = _spread(known)
        z = np.where(known, z, _spread(z * known) / np.maximum(total, 1e-300))
    return blocks.on_grid(z)


def fit_plane(xyz: Array, seed: int = 0) -> Array | None:
    """The tire paper's bed, by RANSAC: (a, b, c) of z = a x + b y + c, or None if none is level.

    Planes with a near-vertical normal are ranked as in MSAC, and the best is fitted again to the
    points within `PLANE_BAND` of it. A bare count of those would tilt it to take in objects.
    """
    rng = np.random.default_rng(seed)
    canonical = np.argsort(xyz @ np.array([1, math.e, math.pi]))
    sample = xyz[canonical[rng.integers(len(xyz), size=5000)]]
    first, second, third = sample[rng.integers(len(sample), size=(3, 2000))]
    normals = np.cross(second - first, third - first)
    level = np.abs(normals[:, 2]) > np.cos(np.radians(PLANE_TILT_DEG)) * np.linalg.norm(
        normals, axis=1
    )
    if not level.any():
        return None
    slopes = (-normals[level, :2] / normals[level, 2:])[:500]
    offsets = sample[:, 2] - slopes @ sample[:, :2].T
    through = first[level][:500]
    offsets -= (through[:, 2] - np.sum(slopes * through[:, :2], axis=1))[:, None]
    best = np.minimum(offsets**2, PLANE_BAND**2).sum(axis=1).argmin()
    bed = sample[np.abs(offsets[best]) < PLANE_BAND]
    middle = bed.mean(axis=0)
    slope = np.linalg.lstsq((bed - middle)[:, :2], (bed - middle)[:, 2])[0]
    return np.append(slope, np.median(bed[:, 2] - bed[:, :2] @ slope))


def plane_bed(xyz: Array, plane: Array) -> Ground:
    """A plane from `fit_plane`, as a bed under these points."""
    grid = Grid.anchored(xyz, COLUMN, margin=COLUMN)
    z = plane[0] * grid.x + plane[1] * grid.y[:, None] + plane[2]
    return Ground(
        grid, z, np.full(grid.shape, PLANE_BAND / CLEAR_SIGMAS), np.full(grid.shape, PLANE_BAND)
    )
