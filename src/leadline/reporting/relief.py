"""The shaded plan of a surveyed area, as pictures that the report lays over each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.targets import PointClass
from leadline.detection.areas import Area, Panel
from leadline.detection.coverage import CoverageMap, Visibility
from leadline.reporting.page import data_uri
from leadline.reporting.readout import readout_cells
from leadline.tiles import Tile
from leadline.tiles.tile import within

MOST_PIXELS, PIXELS_IN_REPORT = 1_300_000, 6_000_000  # for one tile, and for all
FINEST_PIXEL = 0.02  # metres
PIXELS_PER_SOUNDING = 12  # More would only blur.
SAMPLE_STEP = 11  # One sounded pixel in so many sets the colour scale.
DEEP_TO_SHALLOW = ("#27527a", "#3b7ea1", "#62aab4", "#a3cfbd", "#e6e7c3")
OBJECT_COLOUR, STRUCTURE_COLOUR = "#f2a541", "#4a4a52"
LEAST_COLOUR_SPAN = 0.5  # metres, so that a flat bed's noise does not look like relief
COLOUR_STEPS, SHADE_STEPS = 126, 64


@dataclass(frozen=True, eq=False)
class Relief:
    """One tile's picture before it is coloured, and its coverage without what walls stand on.

    Attributes:
        z: each pixel's height above `level`, which keeps float32 fine.
        sample: the heights of some pixels that were sounded.
        readout: the depths that the page shows under the pointer.
    """

    grid: Grid
    level: float
    z: Array
    sample: Array
    is_object: Array
    is_structure: Array
    coverage: CoverageMap
    readout: dict[str, Any]


def picture_grids(areas: Sequence[Area]) -> dict[int, Grid]:
    """The pixels for each panel, by its tile's number. Their total is bounded."""
    panels = {number: panel for area in areas for number, panel in area.panels.items()}
    cells = sum(panel.coverage.grid.size for panel in panels.values())
    grids = {}
    for number, panel in panels.items():
        grid = panel.coverage.grid
        worth = max(PIXELS_PER_SOUNDING * panel.soundings, 10_000)
        pixels = min(MOST_PIXELS, worth, PIXELS_IN_REPORT * grid.size / cells)
        zoom = min(np.sqrt(pixels / grid.size), grid.cell / FINEST_PIXEL)
        rows, columns = (max(2, int(np.ceil(side * zoom))) for side in grid.shape)
        grids[number] = replace(grid, cell=float(grid.cell / zoom), rows=rows, columns=columns)
    return grids


def relief_of(tile: Tile, classes: Array, panel: Panel, grid: Grid) -> Relief:
    low = np.array([grid.west, grid.south])
    inside = within(tile.xyz, low, low + grid.cell * np.array([grid.columns, grid.rows]))
    is_object = inside & (classes == PointClass.OBJECT)
    is_structure = inside & (classes == PointClass.STRUCTURE)
    is_ground = is_object | (inside & (classes == PointClass.BED))
    pixel, z = grid.index(tile.xyz), tile.xyz[:, 2][is_ground]
    level = float(np.round(z.mean())) if len(z) else 0.0

    def total(where: Array, weights: Array | None = None) -> Array:
        return np.bincount(pixel[where], weights, grid.size).reshape(grid.shape).astype(np.float32)

    count = total(is_ground)
    z = _fill(total(is_ground, z - level), count)
    cells, visibility = panel.coverage.grid, panel.coverage.visibility.copy()
    walls = cells.index(tile.xyz[is_structure])
    visibility.ravel()[walls[visibility.ravel()[walls] == Visibility.UNSEEN]] = Visibility.SEARCHED
    on_objects, on_walls = _fill(total(is_object), count) > 0.4, total(is_structure) > 0
    readout = readout_cells(tile.xyz[is_ground | is_structure], grid, panel.coverage)
    sample = z[count > 0][::SAMPLE_STEP] + np.float64(level)
    return Relief(
        grid,
        level,
        z,
        sample,
        on_objects,
        on_walls,
        replace(panel.coverage, visibility=visibility),
        readout,
    )


def draw_plan(area: Area, reliefs: Sequence[Relief]) -> dict[str, Any]:
    """Where an area lies, its colour scale and its panels' pictures, for the page's script."""
    low, high = _colour_range(np.concatenate([relief.sample for relief in reliefs]))
    panels = [_draw_panel(relief, low, high) for relief in reliefs]
    return {**_place(area.grid), "low": low, "high": high, "panels": panels}


def _draw_panel(relief: Relief, low: float, high: float) -> dict[str, Any]:
    """The shaded relief, and the masks of unseen and sparse bed."""
    grid, visibility = relief.grid, relief.coverage.visibility
    steps = (relief.z - (low - relief.level)) * (COLOUR_STEPS / (high - low))
    colour = steps.clip(0, COLOUR_STEPS - 1).astype(np.int32)
    colour[relief.is_object], colour[relief.is_structure] = COLOUR_STEPS, COLOUR_STEPS + 1
    picture = _palette().take(colour * SHADE_STEPS + _shade(relief.z, grid.cell), axis=0)
    return {
        **_place(relief.coverage.grid),
        "reliefWidth": grid.columns * grid.cell,
        "reliefHeight": grid.rows * grid.cell,
        "relief": _encode(Image.fromarray(picture[::-1]), "jpeg", quality=88),
        "readout": relief.readout,
        "unseen": _mask(visibility == Visibility.UNSEEN),
        "sparse": _mask(visibility == Visibility.SPARSE),
    }


def _place(grid: Grid) -> dict[str, float]:
    width, height = grid.columns * grid.cell, grid.rows * grid.cell
    return {"west": grid.west, "south": grid.south, "width": width, "height": height}


def _fill(total: Array, count: Array) -> Array:
    """Mean values, with thinly sounded pixels leaning on the same picture at half the size."""
    if count.size == 1:
        return total / np.maximum(count, 1e-9)
    halves = (np.asarray(Image.fromarray(part).reduce(2)) * 4 for part in (total, count))
    coarse = Image.fromarray(_fill(*halves))
    rows, columns = count.shape
    box = (0, 0, columns / 2, rows / 2)
    prior = np.asarray(coarse.resize((columns, rows), Image.Resampling.BILINEAR, box))
    return (total + prior) / (count + 1)


def _colour_range(z: Array) -> tuple[float, float]:
    low, high = np.quantile(z, [0.01, 0.99]) if len(z) else (0, 0)
    spare = max(0.0, LEAST_COLOUR_SPAN - (high - low)) / 2
    return float(low - spare), float(high + spare)


def _shade(z: Array, cell: float) -> Array:
    """How brightly a light in the north-west falls on each pixel, in steps; flat is the middle."""
    north, east = np.gradient(
        uniform_filter(z, 3, mode="nearest").astype(np.float32) / np.float32(cell)
    )
    light = (0.7 + 0.5 * (east - north)) / np.sqrt(1 + east**2 + north**2)
    return ((light - 0.7) * SHADE_STEPS + SHADE_STEPS / 2).clip(0, SHADE_STEPS - 1).astype(np.int32)


def _palette() -> Array:
    """RGB for each colour step, then objects and structures, at each step of shade."""
    stops, extras = (
        np.array([list(bytes.fromhex(colour[1:])) for colour in colours], float)
        for colours in (DEEP_TO_SHALLOW, (OBJECT_COLOUR, STRUCTURE_COLOUR))
    )
    steps = np.linspace(0, len(stops) - 1, COLOUR_STEPS)
    ramp = np.column_stack([np.interp(steps, range(len(stops)), channel) for channel in stops.T])
    colours = np.vstack([ramp, extras])[:, None]
    light = np.linspace(-1, 1, SHADE_STEPS)[:, None]
    shaded = colours + np.where(light < 0, 0.55 * colours, 0.6 * (255 - colours)) * light
    return shaded.reshape(-1, 3).astype(np.uint8)


def _mask(cells: Array) -> str:
    """A picture that is opaque on these cells and clear elsewhere."""
    return _encode(Image.fromarray(cells[::-1]), "png", transparency=0, compress_level=3)


def _encode(image: Image.Image, kind: str, **options: int) -> str:
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return data_uri(buffer.getvalue(), f"image/{kind}")
