"""Finding, by their step edges, what is too wide for the bed's own fit to pass by.

A coarse surface model is cut into smooth segments, as in Sithole and Vosselman's ground filter.
A segment that overlooks a larger one is a solid, and one far below it a sheet of blunders. A wreck
with one end buried is no segment of its own, so steps are also summed along rays from each cell.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from leadline.clouds.layers import Layers
from leadline.core.arrays import Array, group_quantiles
from leadline.core.grid import Grid

LEAST_STEP = 0.2  # metres
LEAST_AREA = 3.0  # square metres; the fit passes under anything smaller by itself
STEP_ROUGHNESSES = 3.5
STEEPEST_BED = 1.0  # rise over run, past any sediment's angle of repose
UNSEEN_SLOPE = 0.4  # that the bed may have across a gap in the soundings
STEEPEST_PIT = 0.4  # depth over width, of a real one with cliffs all round
RAY = 100  # cells, which is wider than any solid
_WAYS = ((0, 1), (1, 0), (1, 1), (1, -1))


@dataclass(frozen=True, eq=False)
class Steps:
    """For each cell of a grid, the levels between which a sounding may be bed."""

    grid: Grid
    floor: Array
    ceiling: Array

    def may_be_bed(self, xy: Array, z: Array) -> Array:
        cell = self.grid.index(xy)
        return (z > self.floor.ravel()[cell]) & (z < self.ceiling.ravel()[cell])


def find_steps(layers: Layers, fine: Grid, scale: float) -> Steps:
    grid = Grid.anchored(fine.corners, max(0.4 * min(scale, 1), 0.2 * scale))
    cell = grid.index(layers.xy)
    sounded = np.bincount(cell, minlength=grid.size).reshape(grid.shape) > 0
    low = group_quantiles(cell, grid.size, layers.z / scale, layers.support, (0.3,))[0] * scale
    level = np.median(layers.z)
    z = (low - level).astype(np.float32).reshape(grid.shape)
    model = _Model.of(z, sounded, grid.cell, scale)
    raised, sunken = model.islands(sounded)
    if (sunken & sounded).any():
        sounded = sounded & ~sunken
        model = _Model.of(z, sounded, grid.cell, scale)
        raised, _ = model.islands(sounded)
    solid, _ = ndimage.label(raised | model.enclosed())
    is_wide = np.bincount(solid.ravel()) * grid.cell**2 > LEAST_AREA * min(scale, 1) ** 2
    raised = ndimage.maximum_filter(is_wide[solid] & (solid > 0), 3)
    beside = ndimage.maximum_filter(np.where(raised, -np.inf, model.z), 5)  # the bed at its foot
    ceiling = np.where(raised, beside + LEAST_STEP * min(scale, 1) / 2, np.inf)
    slack = np.where(ndimage.maximum_filter(sunken, 3), model.least, 3 * grid.cell)
    floor = ndimage.minimum_filter(model.z, 3) - slack
    return Steps(grid, floor + level, ceiling + level)


@dataclass(frozen=True, eq=False)
class _Model:
    """Heights in every cell, and for each of `_WAYS` the step to the next cell, which is mostly 0.

    A step is what is left of a change in height once the slope on either side is taken out.
    """

    z: Array
    cell: float
    least: Array
    steps: list[Array]

    @classmethod
    def of(cls, z: Array, sounded: Array, cell: float, scale: float) -> "_Model":
        source = ndimage.distance_transform_edt(~sounded, None, False, True)
        z = _despeckled(z[tuple(source)])
        row, column = source.astype(np.float32)
        rises = [_ahead(z, way) - z for way in _WAYS]
        bends = [
            rise - _minmod(_ahead(rise, way, -2), _ahead(rise, way, 2))
            for rise, way in zip(rises, _WAYS, strict=True)
        ]
        least = _least_step((np.abs(bends[0]) + np.abs(bends[1])) / 2, sounded, scale)
        steps = []
        for way, rise, bend in zip(_WAYS, rises, bends, strict=True):
            run = cell * np.sqrt(
                (_ahead(row, way) - row) ** 2 + (_ahead(column, way) - column) ** 2
            )
            length = cell * np.hypot(*way)
            is_break = np.abs(bend) > least + UNSEEN_SLOPE * (run - 2 * length).clip(0)
            is_steep = np.abs(rise) > least / 2 + STEEPEST_BED * run.clip(length)
            steps.append(np.where(is_steep, rise, bend * is_break))
        return cls(z, cell, least, steps)

    def islands(self, sounded: Array) -> tuple[Array, Array]:
        """The segments that stand above a much larger one, and those that lie too far below one."""
        east, north = self.steps[:2]
        joints = np.zeros(2 * np.array(self.z.shape), bool)
        joints[::2, ::2], joints[::2, 1::2], joints[1::2, ::2] = True, east == 0, north == 0
        segment, count = ndimage.label(joints)
        segment = segment[::2, ::2]
        size = np.bincount(segment[sounded], minlength=count + 1)
        own, other, rise = [], [], []
        for way, step in zip(_WAYS[:2], self.steps, strict=False):
            here, there = segment[step != 0], _ahead(segment, way)[step != 0]
            own += [here, there]
            other += [there, here]
            rise += [-step[step != 0], step[step != 0]]
        small, large, above = map(np.concatenate, (own, other, rise))
        edges = 3 * size[small] < size[large]
        total = np.bincount(small[edges], above[edges], count + 1)
        height = total / np.bincount(small[edges], minlength=count + 1).clip(1)
        inner = np.bincount(segment[ndimage.minimum_filter(sounded, 3)], minlength=count + 1)
        width = self.cell * (1 + np.sqrt(inner))
        return (height > 0)[segment], (-height > STEEPEST_PIT * width)[segment]

    def enclosed(self) -> Array:
        """The cells from which the steps lead down, in all, along most rays."""
        rays, lines = np.zeros((2, *self.z.shape), np.uint8)
        for way, step in zip(_WAYS, self.steps, strict=True):
            if step.any():
                ahead, behind = _ray_sums(step, way)
                falls = -ahead > self.least, behind > self.least
                rays += np.add(*falls, dtype=np.uint8)
                lines += falls[0] & falls[1]
        return ndimage.binary_opening((rays >= 5) & (lines >= 2), np.ones((2, 2)))


def _least_step(bend: Array, sounded: Array, scale: float) -> Array:
    """It is larger where the bed is rough."""
    typical = float(np.median(bend[sounded]))
    least = max(LEAST_STEP * min(scale, 1), STEP_ROUGHNESSES * typical)
    total, share = (
        ndimage.uniform_filter(values.astype(np.float32), 15)
        for values in (np.minimum(bend, least) * sounded, sounded)
    )
    return np.maximum(STEP_ROUGHNESSES * total / share.clip(0.01), least)


def _despeckled(z: Array) -> Array:
    """A separable median filter, which removes single cells and lines of them."""
    for way in _WAYS[:2]:
        before, after = _ahead(z, way, -1), _ahead(z, way)
        z = np.clip(z, np.minimum(before, after), np.maximum(before, after))
    return z


def _minmod(one: Array, other: Array) -> Array:
    """The gentler of two slopes, or zero if they are opposed."""
    return np.minimum(one, other).clip(0) + np.maximum(one, other).clip(max=0)


def _ahead(values: Array, way: tuple[int, int], cells: int = 1) -> Array:
    """The values so many cells along a way, holding the edge's value beyond it."""
    reach, (rows, columns) = abs(cells), values.shape
    south, west = reach + cells * way[0], reach + cells * way[1]
    return np.pad(values, reach, "edge")[south : south + rows, west : west + columns]


def _ray_sums(step: Array, way: tuple[int, int]) -> tuple[Array, Array]:
    """The sums of the steps over `RAY` cells ahead of each cell, and over as many behind it."""
    rows, columns = step.shape
    stride = way[0] * (columns + RAY) + way[1]  # in a flat array, whose rows lie a ray apart
    flat = np.pad(step, ((1, 1), (0, RAY))).ravel()
    sums = np.pad(flat, (0, -len(flat) % stride)).reshape(-1, stride).cumsum(axis=0, dtype=float)
    sums = np.pad(sums, ((RAY + 1, RAY), (0, 0)), "edge")
    behind, here, ahead = sums[: -2 * RAY - 1], sums[RAY : -RAY - 1], sums[2 * RAY : -1]
    found = ((ahead - here).ravel()[: len(flat)], (here - behind).ravel()[: len(flat)])
    first, second = (each.reshape(rows + 2, -1)[1:-1, :columns] for each in found)
    return first, second
