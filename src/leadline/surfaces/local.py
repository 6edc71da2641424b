"""A surface for surveys of any size: kriging from the nearest nodes, without seams.

A node's weight fades to nothing before it leaves the neighbourhood, so the surface is continuous.
In a gap, the nearest nodes would all lie on one side. There the surface passes smoothly to
coarser layers of nodes, whose neighbourhoods span the gap.

On the grid of a large survey, small squares of cells share one neighbourhood and its factorisation.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.surfaces.cells import Cells
from leadline.surfaces.errorfield import correlated_normals
from leadline.surfaces.gp import as_positions
from leadline.surfaces.kriging import solve
from leadline.surfaces.neighbours import in_batches
from leadline.surfaces.nodes import Nodes, lossless_levels
from leadline.surfaces.planes import plane_heights, robust_planes
from leadline.surfaces.roughness import Texture, learn_texture, local_variances
from leadline.surfaces.zorder import LEVELS, ZOrder

FEWEST_NODES = 32
_THOROUGH = 60_000  # soundings; smaller surveys can afford the last few percent of accuracy
_FADE = 0.02
_ALIKE = 0.7  # of a neighbourhood's radius: how far errors are correlated
_ONE_SIDED = 0.45, 0.7  # nearest over furthest neighbour: a coarser layer starts, and takes over
_OFF_THE_LINE = 2.5, 4.5  # the same, in leverage
_LINE_WIDTH = 0.03  # of a neighbourhood's radius
_SHARED = 20  # nodes in a neighbourhood that cells share
_OFF_CENTRE = 0.5, 0.6  # of its radius: how far from its centre they usually lie, and at most
_CENTRE = np.empty((0, 2), np.float32)


class _Layer:
    """Nodes at one resolution, with the roughness and noise that they show."""

    def __init__(self, nodes: Nodes, texture: Texture, thorough: bool, share: float) -> None:
        self.nodes, self.texture = nodes, texture
        self.neighbours = 24 if thorough else 14
        self.variances = local_variances(nodes, texture, thorough, share)

    def krige(self, xy: Array, beside: Array = _CENTRE) -> Array:
        """Rows of height, its variance, a sounding's noise, and the neighbours' radius and
        one-sidedness; then the height and its variance at each of some offsets `beside` it."""
        distance, rows = self.nodes.nearest(xy, (_SHARED if len(beside) else self.neighbours) + 1)
        radius, rows, unit = distance[-1], rows[:-1], self.texture.unit
        outward = np.clip(distance[:-1] / radius, 1e-2, 1 - 1e-4)
        weight = (1 - outward) ** 2
        weight /= weight.sum(axis=0)
        variances = self.variances.take(rows, axis=1)
        sounding, roughness, rough, stretch, shear = np.einsum("vkm,km->vm", variances, weight)

        x, y, z = self.nodes.around(xy, rows, unit)
        variogram = replace(self.texture.variogram, rough=rough, stretch=stretch, shear=shear)
        east, north = np.repeat(beside.T[..., None] / unit, len(xy), axis=2)
        covariance = variogram.covariance(np.r_[x, east], np.r_[y, north], len(beside))
        own = variances[0] / (self.nodes.counts[rows] * roughness)
        diagonal = own + np.array([column[0] for column in covariance[: len(z)]])
        fading = (np.square(outward * outward * outward) / (1 - outward)) ** 2
        fit = solve(covariance, own + _FADE * diagonal * fading, z)
        across = _leverage(x, y, weight, radius / unit)
        one_sided = np.maximum(outward[0], np.interp(across, _OFF_THE_LINE, _ONE_SIDED, left=0))
        height, variance = fit.height + self.nodes.xyz[rows[0], 2], fit.variance * roughness
        centre = height[0], variance[0], sounding, radius, one_sided
        return np.vstack([*centre, height[1:], variance[1:]]).T


def _leverage(x: Array, y: Array, weight: Array, radius: Array) -> Array:
    """Each place's Mahalanobis distance from its neighbours, which lie at (k, m) offsets.

    It is large beside a single survey line, which says nothing of the slope across it.
    """
    east, north = (np.einsum("km,km->m", weight, v) for v in (x, y))
    xx, xy, yy = (np.einsum("km,km,km->m", weight, a, b) for a, b in ((x, x), (x, y), (y, y)))
    ridge = (_LINE_WIDTH * radius) ** 2
    xx, xy, yy = xx - east**2 + ridge, xy - east * north, yy - north**2 + ridge
    squared = (yy * east**2 - 2 * xy * east * north + xx * north**2) / (xx * yy - xy**2)
    return np.sqrt(squared.clip(0))


class LocalSurface:
    """A `Surface` whose cost grows in step with the soundings and with the positions asked for.

    The points may be some `among` a larger number, which decides how thorough it is.
    """

    def __init__(self, points: ZOrder, scatter: float, among: int) -> None:
        self._origin = points.xyz[len(points.xyz) // 2].copy()
        xyz = points.xyz - self._origin
        self._plane, _ = robust_planes(xyz[:: len(xyz) // 2000 + 1])
        xyz[:, 2] -= plane_heights(self._plane, xyz)
        self._points = replace(points, xyz=xyz)
        self._levels = lossless_levels(self._points, scatter)
        nodes = Nodes.of(self._points, self._levels)
        if len(nodes) < FEWEST_NODES:
            self._levels[:] = 0
            nodes = Nodes.of(self._points, self._levels)
        self._thorough = among <= _THOROUGH
        self._new_layer = partial(
            _Layer,
            texture=learn_texture(nodes),
            thorough=self._thorough,
            share=len(xyz) / among,
        )
        self._layers = [self._new_layer(nodes)]
        self._coarser_levels = list(self._plan_layers(nodes))

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma of the bed or, with `noise`, of a new sounding of it."""
        height, variance, sounding, _ = self._estimate(xy)
        return height, np.sqrt(variance + sounding if noise else variance)

    def predict_cells(self, cells: Cells) -> tuple[Array, Array]:
        """As `predict` at their centres, but in squares wherever one neighbourhood will serve."""
        layer, cell = self._layers[0], cells.grid.cell
        usual = layer.texture.unit * np.sqrt(_SHARED / 4)
        size = int(min(1 + np.sqrt(2) * _OFF_CENTRE[0] * usual / cell, 4))
        if self._thorough or size == 1 or not len(cells):
            return self.predict(cells.xy)
        squares, square = cells.blocks(size)
        steps = (cell * (np.arange(size) - (size - 1) / 2)).astype(np.float32)
        offsets = np.c_[np.tile(steps, size), np.repeat(steps, size)]
        found = in_batches(partial(layer.krige, beside=offsets), squares.xy - self._origin[:2])
        row, column = np.divmod(cells.index, cells.grid.columns)
        place = 5 + row % size * size + column % size
        height, sigma = found[square, place], np.sqrt(found[square, place + size**2])
        height += plane_heights(self._plane, cells.xy - self._origin[:2]) + self._origin[2]
        radius, one_sided = found[:, 3:5].T
        serves = (one_sided <= _ONE_SIDED[0]) & (_OFF_CENTRE[1] * radius >= np.hypot(*offsets[0]))
        alone = np.flatnonzero(~serves[square])
        if len(alone):
            height[alone], sigma[alone] = self.predict(cells.xy[alone])
        return height, sigma

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """(count, m) joint draws, correlated over the neighbourhood behind each estimate."""
        height, variance, _, radius = self._estimate(xy)
        xy = np.reshape(xy, (-1, 2)) - self._origin[:2]
        return height + np.sqrt(variance) * correlated_normals(xy, _ALIKE * radius, count, seed)

    def _estimate(self, xy: ArrayLike) -> Array:
        xy = as_positions(xy) - self._origin[:2]
        estimate = self._blend(xy, 0).T
        estimate[0] += plane_heights(self._plane, xy) + self._origin[2]
        return estimate

    def _blend(self, xy: Array, depth: int) -> Array:
        """(m, 4) estimates from one layer, and from coarser ones where it is one-sided."""
        fine = in_batches(self._layer(depth).krige, xy)
        share = np.interp(fine[:, 4], _ONE_SIDED, (0, 1))
        rows = np.flatnonzero(share)
        if len(rows) and depth < len(self._coarser_levels):
            change = self._blend(xy[rows], depth + 1) - fine[rows, :4]
            change[:, 2] = 0  # only the finest layer sees single soundings
            fine[rows, :4] += share[rows, None] * change
        return fine[:, :4]

    def _layer(self, depth: int) -> _Layer:
        if depth == len(self._layers):
            level = np.maximum(self._levels, self._coarser_levels[depth - 1])
            self._layers.append(self._new_layer(Nodes.of(self._points, level)))
        return self._layers[depth]

    def _plan_layers(self, nodes: Nodes) -> Iterator[int]:
        """Levels that each leave at most 40% of the nodes of the layer before."""
        count = len(nodes)
        for level in range(LEVELS):
            left = int(np.count_nonzero(nodes.parting > level))
            if FEWEST_NODES <= left <= 0.4 * count:
                count = left
                yield level
