"""The beds on which scan strategies are compared. A seed places, turns and sizes each."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

import leadline
from leadline.core.grid import Grid
from leadline.io.rasters.reading import read_grid
from leadline.scanning.disc import sunflower
from leadline.simulation.tank import TANK_DEPTH, TANK_RADIUS, KnownBed


def cone(x, y, rng):
    """A conical hole, a little off centre."""
    radius, (east, north) = rng.uniform(0.16, 0.24), rng.uniform(-0.06, 0.06, 2)
    return -0.5 * (radius - np.hypot(x - east, y - north)).clip(min=0)


def small_hole(x, y, rng):
    """A dimple about 0.14 m wide, far from the centre of a level bed."""
    distance = np.hypot(x - rng.uniform(0.2, 0.3), y) / rng.uniform(0.06, 0.08)
    return -0.035 * np.cos(np.pi / 2 * distance.clip(max=1)) ** 2


def scour(x, y, rng):
    """A lobed hole with a tail of spoil, on a slope."""
    east, phase = rng.uniform(-0.14, -0.06), rng.uniform(0, 6)
    angle = np.arctan2(y, x - east)
    reach = 0.16 * (1 + 0.25 * np.cos(angle) + 0.06 * np.cos(3 * angle + phase))
    hole = -0.07 * (1 - (np.hypot(x - east, y) / reach) ** 2).clip(min=0) ** 2
    return hole + 0.03 * np.exp(-(((x - east - 0.3) / 0.12) ** 2) - (y / 0.07) ** 2) + 0.04 * y


def bank(x, y, rng):
    """A step along a winding line."""
    line = rng.uniform(-0.1, 0.1) + 0.06 * np.sin(rng.uniform(5, 8) * y + rng.uniform(0, 6))
    return 0.035 * np.tanh((x - line) / rng.uniform(0.04, 0.06))


def waves(x, y, rng):
    """Ripples with curved crests."""
    along = x + rng.uniform(0.3, 0.7) * y**2
    return 0.025 * np.sin(2 * np.pi * along / rng.uniform(0.25, 0.35) + rng.uniform(0, 6))


def dunes(x, y, rng):
    """Steep-faced, sinuous waves whose height varies along the crest."""
    along = x + 0.03 * np.sin(9 * y + 3 * x + rng.uniform(0, 6))
    phase = 2 * np.pi * along / rng.uniform(0.3, 0.4) + rng.uniform(0, 6)
    return 0.02 * (1 + 0.3 * np.sin(5 * y + 1)) * (np.sin(phase) + 0.3 * np.sin(2 * phase))


def mounds(x, y, rng):
    """Three mounds of different sizes, which may overlap."""
    height = 0
    for width in (0.04, 0.06, 0.09):
        east, north = rng.uniform(-0.25, 0.25, 2)
        height += 0.7 * width * np.exp(-((x - east) ** 2 + (y - north) ** 2) / (2 * width**2))
    return height


def hills(x, y, rng):
    """A smooth random field, with no landform to find."""
    numbers, phases = rng.normal(0, 8, (2, 24)), rng.uniform(0, 7, 24)
    return 0.006 * np.cos(np.column_stack([x, y]) @ numbers + phases).sum(axis=1)


SHAPES = (cone, small_hole, scour, bank, waves, dunes, mounds, hills)
MADE = {shape.__name__.replace("_", "-"): shape for shape in SHAPES}
# Each survey's file, its disc's radius and its cell. Seeds below `FIRST_SEED` are for tuning, and
# keep to the southern halves of the first two, and to the bay. The rest is held out for scoring.
SURVEYS = {
    "reef": ("reef/horseshoe.tif", 1.5, 0.01),
    "river": ("river-bed/dunes-and-boulders.xyz", 4.0, 0.05),
    "sand": ("multibeam/em2040c-sand.laz", 4.0, 0.05),
    "cobbles": ("cobbles/otira.laz", 1.5, 0.02),
    "bay": ("multibeam/r2sonic-bay.laz", 4.0, 0.05),
}
FIRST_SEED = 100
REAL = ("reef", "river", "sand", "cobbles")
NAMES = (*MADE, *REAL)


def make_bed(name: str, seed: int, data: Path) -> KnownBed:
    """Made beds are the size of the tank. Real ones keep their size, in its proportions."""
    rng = np.random.default_rng([seed, [*MADE, *SURVEYS].index(name)])
    if name in SURVEYS:
        return _real_patch(name, rng, data, held_out=seed >= FIRST_SEED)
    turn = rng.uniform(0, 2 * np.pi)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    corners = np.array([[-0.6, -0.6], [0.6, 0.6]])
    grid = Grid.covering(corners, 0.002)
    heights = MADE[name](*(grid.centres() @ rotation).T, rng).reshape(grid.shape)
    return _bed(name, grid, heights - TANK_DEPTH, np.zeros(2), TANK_RADIUS)


def with_new_hole(bed: KnownBed, seed: int) -> KnownBed:
    """The bed after a lopsided hole, a fifth to a third as wide as the disc, has opened in it."""
    rng = np.random.default_rng([seed, 19])
    centre = 0.7 * np.sqrt(rng.random()) * np.exp(2j * np.pi * rng.random())
    reach, phase = rng.uniform(0.2, 0.33), rng.uniform(0, 7)

    def height(xy):
        away = xy @ [1, 1j] / bed.radius - centre
        out = np.abs(away) / (reach * (1 + 0.15 * np.cos(np.angle(away) + phase)))
        return bed.height(xy) - 0.4 * reach * bed.radius * np.cos(np.pi / 2 * out.clip(max=1)) ** 2

    return KnownBed(bed.name, height, bed.radius)


def _real_patch(name, rng, data, held_out):
    file, radius, cell = SURVEYS[name]
    grid, heights = _survey(data / file, cell)
    if name in ("reef", "river"):
        heights = np.where(((grid.y > grid.y.mean()) == held_out)[:, None], heights, np.nan)
    while True:  # until the patch, and a margin for the beam, has been surveyed throughout
        centre = np.array([rng.choice(grid.x), rng.choice(grid.y)])
        rim = centre + sunflower(500, 1.2 * radius)
        inside = np.abs(grid.centres()[grid.index(rim)] - rim).max() < grid.cell
        if inside and np.isfinite(heights.ravel()[grid.index(rim)]).all():
            break
    near = np.hypot(*(grid.centres() - centre).T) < radius
    head = heights.ravel()[near].mean() + radius * TANK_DEPTH / TANK_RADIUS
    return _bed(
        name,
        grid,
        np.nan_to_num(heights - head, nan=-radius * TANK_DEPTH / TANK_RADIUS),
        centre,
        radius,
    )


def _bed(name, grid, heights, centre, radius):
    def height(xy):
        cells = ((xy + centre)[:, ::-1] - (grid.south, grid.west)) / grid.cell - 0.5
        return map_coordinates(heights, cells.T, order=1, mode="nearest")

    return KnownBed(name, height, radius)


@cache
def _survey(path, cell):
    if path.suffix == ".tif":
        return read_grid(path, assume_up=True)[:2]
    xyz = leadline.read(path, z_down=False).xyz
    xyz = xyz - xyz.mean(axis=0)
    grid = Grid.covering(xyz, cell)
    xyz = xyz[np.unique(grid.index(xyz), return_index=True)[1]]
    heights = LinearNDInterpolator(xyz[:, :2], xyz[:, 2])(grid.centres())
    heights[KDTree(xyz[:, :2]).query(grid.centres(), distance_upper_bound=0.3)[0] > 0.3] = np.nan
    return grid, heights.reshape(grid.shape)
