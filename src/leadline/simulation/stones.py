"""Beds of rock, made or measured, with each boulder's outline."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from leadline.core.arrays import Array, Rng
from leadline.core.footprint import Footprint
from leadline.simulation import debris
from leadline.simulation.beds import Terrain, hummocks
from leadline.simulation.debris import log_uniform
from leadline.simulation.solids import rotation

SHORTEST, LONGEST = 0.3, 3.2  # metres; a smaller stone counts as bed, and so does an outcrop
MOST_ROCKS = 900
CREASES = ((0.16, 0.7), (0.09, 1.6), (0.05, 3.5))  # metres of blur, and the curvature of a crease


def rock_field(rng: Rng, terrain: Terrain) -> Terrain:
    """The bed under rocks of all sizes: scattered, packed or heaped, and often half buried."""
    grid, usual, spread = terrain.grid, log_uniform(rng, 0.3, 1.3), rng.uniform(0.2, 0.6)
    count = min(int(grid.size * (grid.cell / usual) ** 2 * log_uniform(rng, 0.15, 2.5)), MOST_ROCKS)
    chances = np.exp(hummocks(rng, grid, 3).ravel() * rng.uniform(0, 2.5)).astype(float)
    spots = grid.centres()[rng.choice(grid.size, count, p=chances / chances.sum())]
    z, stone = terrain.z.ravel().copy(), np.zeros(grid.size, np.int32)
    angular, heaped = rng.random(), rng.uniform(0, 0.45)
    lengths = np.sort(usual * rng.lognormal(0, spread, count)).clip(max=2.8)[::-1]
    for number, (spot, length) in enumerate(zip(spots, lengths, strict=True), 1):
        rock = (debris.quarried if rng.random() < angular else debris.rock)(rng, length)
        turn = rotation(rng.uniform(0, 2 * np.pi), *rng.normal(0, 0.3, 2))
        points = rock.surface(int(11 * (length / grid.cell) ** 2) + 30) @ turn.T
        cells = grid.index(points[:, :2] + spot)
        level = heaped * z[cells].mean() + (1 - heaped) * terrain.z.ravel()[cells].mean()
        top = (points[:, 2] + level + rock.radii[2] * rng.uniform(-0.35, 0.6)).astype(z.dtype)
        stone[cells[top > z[cells]]] = number
        np.maximum.at(z, cells, top)
    z = ndimage.grey_closing(z.reshape(grid.shape), 2)
    z += hummocks(rng, grid, 0.1) * rng.uniform(0, 0.02)
    return _with_boulders(
        Terrain(grid, z), [ndimage.median_filter(stone.reshape(grid.shape), 3)], 0.1
    )


def outline_stones(terrain: Terrain) -> Terrain:
    """A measured bed, with its boulders: the humps that creases enclose, the largest first."""
    parts = []
    for blur, crease in CREASES:
        down, across = np.gradient(ndimage.gaussian_filter(terrain.z, blur / terrain.grid.cell))
        (yy, xy), xx = np.gradient(down), np.gradient(across, axis=1)
        curvature = ((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)) / terrain.grid.cell**2
        cores = ndimage.label(ndimage.binary_opening(curvature < crease))[0]
        away, nearest = ndimage.distance_transform_edt(cores == 0, return_indices=True)
        parts.append(cores[tuple(nearest)] * (away * terrain.grid.cell <= 0.9 * blur))
    return _with_boulders(terrain, parts, 0.17)


def _with_boulders(terrain: Terrain, parts: list[Array], steepness: float) -> Terrain:
    """Keep the numbered parts of a boulder's size that stand above their rims by such a share."""
    grid, stones, count = terrain.grid, np.zeros(terrain.grid.shape, np.uint16), 0
    for part in parts:
        for number, box in enumerate(ndimage.find_objects(part), 1):
            if box is None or not SHORTEST <= max(part[box].shape) * grid.cell <= LONGEST:
                continue
            box = tuple(slice(max(side.start - 2, 0), side.stop + 2) for side in box)
            own, z = part[box] == number, terrain.z[box]
            rim = ndimage.binary_dilation(own, iterations=2) & ~own
            if not rim.any() or np.mean(stones[box][own] > 0) > 0.3:
                continue
            shape = Footprint.around(np.argwhere(own) * grid.cell)
            rise = z[own].max() - np.quantile(z[rim], 0.6)
            is_compact = shape.length < 3 * shape.width
            if is_compact and rise > max(steepness * shape.width, 0.1):
                count += 1
                stones[box][own & (stones[box] == 0)] = count
    return replace(terrain, stones=stones)
