"""Beds of known shape to scan: the test tank's three targets, a pier, or any GeoTIFF."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid

TANK_RADIUS = 0.4
TANK_DEPTH = 0.5
PIER_PILE = (2.25, 0.0, 1.5)  # x, y and diameter: its face is 1.5 m from the head
PIER_RADIUS, PIER_DEPTH = 6.0, 5.0


@dataclass(frozen=True)
class KnownBed:
    """The true bed in the scanner frame.

    Attributes:
        height: from (n, 2) positions to heights, which are negative. It goes on past the disc.
        radius: of the disc below the head that is to be mapped.
    """

    name: str
    height: Callable[[Array], Array]
    radius: float = TANK_RADIUS

    @cached_property
    def span(self) -> tuple[float, float]:
        """Heights that the bed stays between, on the disc and well beyond it."""
        corners = np.array([[-2.0, -2.0], [2.0, 2.0]]) * self.radius
        heights = self.height(Grid.covering(corners, self.radius / 50).centres())
        margin = 0.1 * np.ptp(heights) + 0.01 * self.radius
        return float(heights.min() - margin), float(heights.max() + margin)


def _flat(xy: Array) -> Array:
    return np.full(len(xy), -TANK_DEPTH)


def _hole(xy: Array) -> Array:
    """A cone 0.4 m wide and 0.1 m deep."""
    return -TANK_DEPTH - 0.1 * (1 - np.hypot(xy[:, 0], xy[:, 1]) / 0.2).clip(min=0)


def _wave(xy: Array) -> Array:
    """Gently curved ripples, 0.35 m long and 6 cm from trough to crest."""
    return -TANK_DEPTH + 0.03 * np.sin(2 * np.pi * (xy[:, 0] + 0.4 * xy[:, 1] ** 2) / 0.35)


def pier_bed(depth: float = 1.5) -> KnownBed:
    """A pile in a hole with 30° walls, `depth` metres deep towards the head and less behind."""

    def height(xy: Array) -> Array:
        away = (xy - PIER_PILE[:2]) @ [1, 1j]
        out = np.abs(away) - PIER_PILE[2] / 2
        below = depth * (0.85 - 0.15 * np.cos(np.angle(away))) - np.tan(np.radians(30)) * out
        return np.where(out < 0, 1.0, -PIER_DEPTH - below.clip(min=0))

    return KnownBed("pier", height, PIER_RADIUS)


TARGETS = {
    "flat": KnownBed("flat", _flat),
    "hole": KnownBed("hole", _hole),
    "wave": KnownBed("wave", _wave),
    "pier": pier_bed(),
}


def load_bed(name: str | Path) -> KnownBed:
    """A tank target ("flat", "hole" or "wave"), a scoured "pier", or the bed in a GeoTIFF.

    >>> load_bed("hole").height(np.array([[0.0, 0.0], [0.3, 0.0]]))
    array([-0.6, -0.5])
    """
    if str(name) in TARGETS:
        return TARGETS[str(name)]
    path = Path(name)
    if not path.is_file():
        raise LeadlineError(f"{name}: is no file or bed; name {', '.join(TARGETS)} or a GeoTIFF.")
    from leadline.io.rasters.reading import read_grid

    grid, elevation, _ = read_grid(path, assume_up=True)
    return bed_from_grid(path.name, grid, elevation)


def bed_from_grid(name: str, grid: Grid, elevation: Array) -> KnownBed:
    """Hang the head over the middle of a grid, in the tank's proportions.

    The disc is 90% of the widest that fits. Empty cells take the nearest height.
    """
    from scipy.ndimage import distance_transform_edt, map_coordinates

    empty = np.isnan(elevation)
    if empty.all():
        raise LeadlineError(f"{name}: has no heights; give a grid of the bed's elevation.")
    nearest = distance_transform_edt(empty, return_distances=False, return_indices=True)
    filled = elevation[tuple(nearest)].astype(float)
    radius = 0.45 * min(grid.shape) * grid.cell
    depth = radius * TANK_DEPTH / TANK_RADIUS
    filled -= max(np.median(filled) + depth, filled.max() + depth / 2)
    west, south = -grid.columns * grid.cell / 2, -grid.rows * grid.cell / 2

    def height(xy: Array) -> Array:
        cells = (xy[:, ::-1] - (south, west)) / grid.cell - 0.5
        return map_coordinates(filled, cells.T, order=1, mode="nearest")

    return KnownBed(name, height, radius)
