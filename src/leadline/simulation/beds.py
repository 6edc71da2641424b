"""Beds from flat mud to rugged ground, as height grids."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.spatial import KDTree

from leadline.core.arrays import Array, Rng
from leadline.core.grid import Grid
from leadline.simulation.debris import log_uniform

CELL = 0.04
BED_KINDS = ("flat", "rippled", "dunes", "rugged", "bank", "rocky", "stony", "reef", "ledges")


@dataclass(frozen=True, eq=False)
class Terrain:
    """`stones` numbers the cells of each boulder that is part of the bed, from 1."""

    grid: Grid
    z: Array
    stones: Array | None = None

    def height(self, xy: Array) -> Array:
        return self.grid.sample(self.z, xy)


def square(side: float) -> Grid:
    """A grid about the origin, at least so many metres across."""
    cells = fft.next_fast_len(int(side / CELL) + 1, real=True)
    return Grid(-cells * CELL / 2, -cells * CELL / 2, CELL, cells, cells)


def make_terrain(rng: Rng, kind: str, side: float) -> Terrain:
    """A square bed about the origin, of one of `BED_KINDS`."""
    grid = square(side)
    z = _along(rng, grid) * abs(rng.normal(0, 0.02 if kind == "flat" else 0.07))
    z += hummocks(rng, grid, rng.uniform(2, 6)) * rng.uniform(0, 0.03 if kind == "flat" else 0.12)
    if kind == "rippled" or (kind != "flat" and rng.random() < 0.5):
        wavelength = log_uniform(rng, 0.2, 1.2)
        z += _waves(rng, grid, wavelength) * wavelength * rng.uniform(0.03, 0.12)
    if kind == "dunes" or (kind in ("rugged", "bank") and rng.random() < 0.4):
        wavelength = log_uniform(rng, 1.8, 8)
        z += _waves(rng, grid, wavelength) * wavelength * rng.uniform(0.04, 0.11)
    if kind == "rugged" or (kind != "flat" and rng.random() < 0.3):
        for scale in (0.12, 0.35, 1.0):
            z += hummocks(rng, grid, scale) * scale * rng.uniform(0.025, 0.085)
    if kind == "bank":
        across = _along(rng, grid) + hummocks(rng, grid, 2.5) * 0.5 - rng.uniform(1, side / 3)
        z += np.clip(across * rng.uniform(0.25, 0.9), 0, log_uniform(rng, 0.4, 4))
    if kind == "rocky" or (kind == "bank" and rng.random() < 0.4):
        outcrop = np.clip(2 * hummocks(rng, grid, 2.5) + rng.uniform(-1, 1.5), 0, 1)
        for scale in (0.12, 0.25, 0.55):
            z += outcrop * np.abs(hummocks(rng, grid, scale)) * scale * rng.uniform(0.1, 0.4)
    if kind in _COVERS:
        z += _COVERS[kind](rng, grid)
    if kind != "flat":
        z += _hollows(rng, grid)
    return Terrain(grid, z.astype(np.float32))


def scarred(rng: Rng, terrain: Terrain) -> Terrain:
    """The same bed, perhaps with trawl marks, and craters whose raised rims pass for tires."""
    grid, z = terrain.grid, terrain.z.copy()
    for _ in range(rng.poisson(0.3)):
        across = _along(rng, grid) + hummocks(rng, grid, 5) * 0.15 - rng.normal(0, 3)
        for offset in np.cumsum(rng.uniform(0.4, 2, rng.integers(2, 5))):
            z += _furrow((across - offset) / rng.uniform(0.08, 0.3)) * rng.uniform(0.03, 0.16)
    for _ in range(rng.poisson(rng.choice([0, 0, 4]))):
        radius, (x, y) = log_uniform(rng, 0.2, 0.9), rng.uniform(grid.west, -grid.west, 2)
        out = np.hypot(grid.x - x, grid.y[:, None] - y).astype(np.float32) / radius
        z += _furrow(out) * radius * rng.uniform(0.2, 0.5)
    return Terrain(grid, z)


def _furrow(across: Array) -> Array:
    """A hollow of unit depth and half-width, with the spoil heaped beside it."""
    return (1.5 * across**2 - 1) * np.exp(-np.minimum(across**2, 30))


def _stones(rng: Rng, grid: Grid) -> Array:
    """Patches of packed stones, each too small to be a target."""
    size = rng.uniform(0.14, 0.3)
    middles = rng.uniform(grid.west, -grid.west, (int((2 * grid.west / size) ** 2), 2))
    distance, stone = KDTree(middles).query(grid.centres())
    domes = np.sqrt(np.clip(1 - (distance / (0.7 * size)) ** 2, 0, 1))
    patches = np.clip(3 * hummocks(rng, grid, 3) + rng.uniform(0, 4), 0, 1)
    heights = rng.uniform(0.2, 0.75, len(middles)) * size
    return (domes * heights[stone]).reshape(grid.shape) * patches


def _coral(rng: Rng, grid: Grid) -> Array:
    """Steep-sided heads on one another, with knobbly tops and pits."""
    z = np.zeros(grid.shape, dtype=np.float32)
    for scale in (0.9, 0.4, 0.18):
        field = hummocks(rng, grid, scale) + 0.25 * hummocks(rng, grid, scale / 3)
        heads = np.clip((field - rng.uniform(0.3, 1.2)) * rng.uniform(1, 4), 0, 1)
        knobs = 1 + hummocks(rng, grid, 0.12) * rng.uniform(0.05, 0.3)
        z += np.sqrt(heads) * knobs * scale * rng.uniform(0.2, 0.5)
    return z


def _ledges(rng: Rng, grid: Grid) -> Array:
    """Steps in layered rock or stiff clay."""
    level = hummocks(rng, grid, rng.uniform(1.5, 4)) * 1.5 + hummocks(rng, grid, 0.3) * 0.08
    return (np.floor(level) + np.clip(level % 1 * 10, 0, 1)) * rng.uniform(0.08, 0.25)


_COVERS = {"stony": _stones, "reef": _coral, "ledges": _ledges}


def _along(rng: Rng, grid: Grid) -> Array:
    """Distance from the origin in a random direction."""
    angle = rng.uniform(0, 2 * np.pi)
    return (np.cos(angle) * grid.x + np.sin(angle) * grid.y[:, None]).astype(np.float32)


def hummocks(rng: Rng, grid: Grid, scale: float) -> Array:
    """Smooth noise of unit variance, correlated over about `scale` metres."""
    modes = min(grid.rows // 2, int(0.8 * grid.rows * CELL / scale) + 2)
    rows, columns = np.arange(-modes + 1, modes), np.arange(modes)
    frequency2 = (rows[:, None] ** 2 + columns**2) / (grid.rows * CELL) ** 2
    noise = rng.normal(size=(*frequency2.shape, 2)) @ np.array([1, 1j])
    spectrum = np.zeros((grid.rows, modes), dtype=np.complex64)
    scale = min(scale, grid.rows * CELL)  # or nothing would be left of a small bed's spectrum
    spectrum[rows] = noise * np.exp(-frequency2 * (np.pi * scale) ** 2) * (frequency2 > 0)
    field = fft.irfft2(spectrum, s=grid.shape)
    return field / field.std()


def _waves(rng: Rng, grid: Grid, wavelength: float) -> Array:
    """Wandering crests of about unit height, rounded or with a steep lee side."""
    wander = hummocks(rng, grid, wavelength * rng.uniform(0.7, 3)) * rng.uniform(0, 0.35)
    phase, crest = (_along(rng, grid) / wavelength + wander) % 1, rng.uniform(0.5, 0.85)
    saw = np.minimum(phase / crest, (1 - phase) / (1 - crest))
    profile = saw if rng.random() < 0.5 else (1 - np.cos(np.pi * saw)) / 2
    return (profile - 0.5) * (1 + hummocks(rng, grid, wavelength * 1.5) * rng.uniform(0, 0.35))


def _hollows(rng: Rng, grid: Grid) -> Array:
    """Scour pits, gentle mounds and trawl furrows."""
    z = np.zeros(grid.shape, dtype=np.float32)
    for _ in range(rng.poisson(2)):
        radius, (x, y) = log_uniform(rng, 0.3, 2.5), rng.uniform(grid.west, -grid.west, 2)
        rise = radius * rng.uniform(-0.5, 0.15)
        z += rise * np.outer(*(np.exp(-((d / radius) ** 2)) for d in (grid.y - y, grid.x - x)))
    for _ in range(rng.poisson(0.4)):
        across = (_along(rng, grid) - rng.normal(0, 4)) / rng.uniform(0.12, 0.4)
        z += rng.uniform(0.04, 0.15) * _furrow(across)
    return z
