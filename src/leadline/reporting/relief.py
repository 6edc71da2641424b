"""The shaded plan of a surveyed area, as pictures that the report lays over each other."""

from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.targets import PointClass
from leadline.detection.areas import Area
from leadline.detection.coverage import Sight
from leadline.reporting.page import data_uri

MOST_PIXELS = 1_300_000
FINEST_PIXEL = 0.02  # metres
PIXELS_PER_SOUNDING = 12  # More would only blur.
LONGEST_SIDE = 16_000  # pixels; browsers refuse much larger pictures
DEEP_TO_SHALLOW = ("#27527a", "#3b7ea1", "#62aab4", "#a3cfbd", "#e6e7c3")
OBJECT_COLOUR, STRUCTURE_COLOUR = "#f2a541", "#4a4a52"
LEAST_COLOUR_SPAN = 0.5  # metres, so that a flat bed's noise does not look like relief
COLOUR_STEPS, SHADE_STEPS = 126, 64


def draw_plan(area: Area) -> dict[str, Any]:
    """The relief, the masks of unseen and sparse bed, and where they lie, for the page's script."""
    xyz, classes, coverage = area.xyz, area.classes, area.coverage
    cells = coverage.grid
    grid = _picture_grid(cells, len(xyz))
    pixel = grid.index(xyz)
    is_object, is_structure = classes == PointClass.OBJECT, classes == PointClass.STRUCTURE
    ground = ~is_structure
    level = float(np.round(xyz[:, 2].mean()))  # Keeps float32 heights fine.
    count, total = (
        np.bincount(pixel, weights, grid.size).reshape(grid.shape).astype(np.float32)
        for weights in (ground, (xyz[:, 2] - level) * ground)
    )
    z = _fill(total, count)
    low, high = _colour_range(z[count > 0])

    colour = ((z - low) * (COLOUR_STEPS / (high - low))).clip(0, COLOUR_STEPS - 1).astype(np.int32)
    on_objects = np.bincount(pixel[is_object], minlength=grid.size).reshape(grid.shape)
    colour[_fill(on_objects.astype(np.float32), count) > 0.4] = COLOUR_STEPS
    colour.ravel()[pixel[is_structure]] = COLOUR_STEPS + 1
    picture = _palette().take(colour * SHADE_STEPS + _shade(z, grid.cell), axis=0)

    unseen = coverage.sight == Sight.UNSEEN
    unseen.ravel()[cells.index(xyz[is_structure])] = False
    return {
        "west": cells.west,
        "south": cells.south,
        "width": cells.columns * cells.cell,
        "height": cells.rows * cells.cell,
        "reliefWidth": grid.columns * grid.cell,
        "reliefHeight": grid.rows * grid.cell,
        "low": low + level,
        "high": high + level,
        "relief": _encode(Image.fromarray(picture[::-1]), "jpeg", quality=88),
        "unseen": _mask(unseen),
        "sparse": _mask(coverage.sight == Sight.SPARSE),
    }


def _picture_grid(cells: Grid, soundings: int) -> Grid:
    pixels = min(MOST_PIXELS, max(PIXELS_PER_SOUNDING * soundings, 10_000))
    zoom = min(
        np.sqrt(pixels / cells.size), LONGEST_SIDE / max(cells.shape), cells.cell / FINEST_PIXEL
    )
    rows, columns = (max(2, int(np.ceil(side * zoom))) for side in cells.shape)
    return replace(cells, cell=float(cells.cell / zoom), rows=rows, columns=columns)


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
    low, high = np.quantile(z[:: len(z) // 50_000 + 1], [0.01, 0.99]) if len(z) else (0, 0)
    spare = max(0.0, LEAST_COLOUR_SPAN - (high - low)) / 2
    return float(low - spare), float(high + spare)


def _shade(z: Array, cell: float) -> Array:
    """How brightly a light in the north-west falls on each pixel, in steps; flat is the middle."""
    north, east = np.gradient(ndimage.uniform_filter(z, 3) / np.float32(cell))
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
