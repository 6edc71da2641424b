"""Finding roughly where one scan lies on another, and whether the bed can tell at all."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from leadline.clouds.poses import turn_about
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.threads import in_threads

CELL = 0.12
WINDOW = 24.0  # of the overlap, this square is compared; the rest is too far to be sharp
RELIEF_SCALE = 0.5  # broader shapes are removed, and with them any tilt or height error
RELIEF_CAP = 0.15  # so that a wall counts for no more than a tire
SMOOTHEST = 0.003  # relief below this is the rounding of positions, not the bed
TURN_STEP_DEG = 1.0
MIN_OVERLAP_M2 = 4.0
RIVAL_DISTANCE = 0.5  # a placing that moves the overlap this far is another answer


@dataclass(frozen=True)
class Match:
    """The turn and shift that lay one scan's relief best on another's.

    Attributes:
        pose: (4, 4), in plan only.
        lead: how far the best placing beats any other, in standard deviations of chance.
    """

    pose: Array
    lead: float


def overlap_cells(fixed: Array, moving: Array, cell: float) -> Array:
    """The centres of the cells that hold points of both scans."""
    keys = [np.unique(np.floor(xyz[:, :2] / cell) @ np.array([1, 1j])) for xyz in (fixed, moving)]
    shared = np.intersect1d(keys[0], keys[1], assume_unique=True)
    return (np.column_stack([shared.real, shared.imag]) + 0.5) * cell


def match_relief(fixed: Array, moving: Array, reach: float, reach_deg: float) -> Match | None:
    """Try every shift and turn within reach, by correlation. None if the scans hardly overlap."""
    shared = overlap_cells(fixed, moving, 1.0)
    if len(shared) < MIN_OVERLAP_M2:
        return None
    centre = shared[np.argmin(np.linalg.norm(shared - shared.mean(axis=0), axis=1))]
    half = min(WINDOW / 2, np.abs(shared - centre).max()) + reach
    turns_deg = np.arange(-round(reach_deg), min(round(reach_deg) + 1, 180), TURN_STEP_DEG)
    steps = int(np.ceil(reach / CELL))
    offsets = np.arange(-steps, steps + 1)
    score = _scores(fixed - [*centre, 0], moving - [*centre, 0], half, turns_deg, offsets)

    turn, row, column = np.unravel_index(score.argmax(), score.shape)
    radius = np.linalg.norm(shared - centre, axis=1).clip(max=half).mean() + 0.5
    swing = 2 * radius * np.sin(np.radians(turns_deg - turns_deg[turn]) / 2)
    north, east = (offsets - offsets[row]) * CELL, (offsets - offsets[column]) * CELL
    rivals = swing[:, None, None] ** 2 + north[:, None] ** 2 + east**2 > RIVAL_DISTANCE**2
    chance = max(1.0, 1.48 * float(np.median(np.abs(score[score != 0])))) if score.any() else 1.0
    lead = (score.max() - score[rivals].max(initial=0)) / chance
    shift = offsets[[column, row]] * CELL
    return Match(turn_about(centre, turns_deg[turn], shift), float(lead))


def _scores(fixed: Array, moving: Array, half: float, turns_deg: Array, offsets: Array) -> Array:
    """By turn, north and east: the correlation of relief, times the root of the shared cells."""
    size = fft.next_fast_len(int(2 * half / CELL) + offsets[-1], real=True)
    grid = Grid(-size * CELL / 2, -size * CELL / 2, CELL, size, size)
    first, (xy, relief, weight) = in_threads(lambda xyz: _relief(xyz, grid, half), (fixed, moving))
    still = _spectra(grid, *first)

    def turned_by(turn: float) -> Array:
        at = xy @ turn_about(np.zeros(2), turn)[:2, :2].T
        return _sums(still, _spectra(grid, at, relief, weight), offsets)

    sums = np.array(list(in_threads(turned_by, turns_deg)))
    product, energy, other_energy, cells = sums.transpose(1, 0, 2, 3)
    floor = np.abs(cells) * SMOOTHEST**2 + 1e-9
    correlation = product / np.sqrt((np.abs(energy) + floor) * (np.abs(other_energy) + floor))
    return np.where(cells > max(0.2 * cells.max(), 1), correlation * np.sqrt(np.abs(cells)), 0)


def _relief(xyz: Array, grid: Grid, half: float) -> tuple[Array, Array, Array]:
    """Points inside the window: position, height above their surroundings, and weight."""
    xyz = xyz[np.hypot(xyz[:, 0], xyz[:, 1]) < half]
    index, residual = grid.index(xyz), xyz[:, 2].copy()
    weight = 1 / np.bincount(index)[index].clip(min=2)

    def smooth(values: Array) -> Array:
        sums = np.bincount(index, values, grid.size).reshape(grid.shape)
        return grid.sample(ndimage.gaussian_filter(sums, RELIEF_SCALE / CELL), xyz)

    slope = np.linalg.lstsq(np.column_stack([xyz[:, :2], np.ones(len(xyz))]), residual)[0]
    residual -= xyz[:, :2] @ slope[:2] + slope[2]
    trust = weight
    for _ in range(3):  # again, since slopes leave a rim at every gap and objects leave a moat
        residual -= smooth(trust * residual) / (smooth(trust) + 1e-9)
        trust = weight / (1 + (residual / RELIEF_CAP) ** 2)
    return xyz[:, :2], residual.clip(-RELIEF_CAP, RELIEF_CAP), weight


def _spectra(grid: Grid, xy: Array, relief: Array, weight: Array) -> list[Array]:
    """The transforms of three images: weight, weighted relief, and weighted relief squared."""
    index = grid.index(xy)
    total, summed = (np.bincount(index, each, grid.size) for each in (weight, weight * relief))
    images = np.array([total, summed, summed**2 / (total + 1e-9)], dtype=np.float32)
    return list(fft.rfft2(images.reshape(3, *grid.shape), grid.shape))


def _sums(still: list[Array], moved: list[Array], offsets: Array) -> Array:
    """For each shift, over the shared cells: the product, each side's energy, and the count."""
    products = np.array([still[a] * moved[b].conj() for a, b in ((1, 1), (2, 0), (0, 2), (0, 0))])
    size = products.shape[1]
    rows = fft.ifft(products, axis=1)[:, offsets]
    return fft.irfft(rows, size, axis=2)[:, :, offsets]
