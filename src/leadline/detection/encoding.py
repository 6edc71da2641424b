"""Bird's-eye images that keep height above the bed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array, chunks

PIXEL = 0.04
BANDS = (-0.45, -0.12, -0.04, 0.03, 0.09, 0.16, 0.25, 0.37, 0.55, 0.8, 1.15, 1.6, 2.4)
"""Edges of the height bands. Points outside them are not drawn."""
FULL = 8
"""More points than this in one band of one pixel look the same, whatever the sonar's density."""
BAND_COUNT = len(BANDS) - 1
CHANNELS = BAND_COUNT + 6
VIEW = slice(-2, None)
"""The channels that point away from the sonar. A model of format 1 or 2 lacks them."""
SETTINGS = {"pixel": PIXEL, "bands": list(BANDS), "full": FULL, "view": True}

_SHADES = (np.log1p(np.arange(FULL + 1)) / np.log1p(FULL)).astype(np.float32)
_BAND_AT_CM = np.searchsorted(BANDS, np.arange(BANDS[0] + 0.005, BANDS[-1], 0.01)) - 1


@dataclass(frozen=True, eq=False)
class EncodedImage:
    """An image (channels, rows, columns).

    Attributes:
        bands, pixels: of the voxels that hold points.
        voxel: each point's place among those.
    """

    image: Array
    bands: Array
    pixels: Array
    voxel: Array


def drawable(height: Array) -> Array:
    return (height >= BANDS[0]) & (height < BANDS[-1])


def band_of(height: Array) -> Array:
    return _BAND_AT_CM.take(((height - BANDS[0]) * 100).astype(np.intp), mode="clip")


def encode(
    pixel: Array,
    height: Array,
    relief: Callable[[Array], Array],
    shape: tuple[int, int],
    sonar: Array | None = None,
) -> EncodedImage:
    """Draw points, given by flat pixel index, as counts in height bands and four summaries.

    The summaries are whether a pixel was hit, its mean and greatest height, and the bed's own
    `relief` at those pixels, which shows what the bed model has absorbed.

    Args:
        sonar: its column and row, if it stood still and its arcs were undone. Each pixel then
            points away from it, the more strongly the further off it is.
    """
    size = shape[0] * shape[1]
    total = np.bincount(pixel, minlength=size)
    hit = np.flatnonzero(total)
    total, places = total[hit], total
    places[hit] = np.arange(len(hit))
    key, sums = np.empty_like(pixel), np.zeros(len(hit))
    top = np.full(len(hit), BANDS[0], dtype=height.dtype)
    for part in chunks(len(pixel)):
        place = places[pixel[part]]
        key[part] = band_of(height[part]) * len(hit) + place
        np.maximum.at(top, place, height[part])
        # Sums of whole millimetres are exact, so the order of the points cannot matter.
        np.add.at(sums, place, np.rint(height[part] * 1000, dtype=float))
    counts = np.bincount(key, minlength=BAND_COUNT * len(hit))
    mean = sums / (1000 * total)

    image, filled = np.zeros((CHANNELS, size), dtype=np.float32), np.flatnonzero(counts > 0)
    bands, places = np.divmod(filled, max(len(hit), 1))
    pixels = hit[places]
    image.ravel()[bands * size + pixels] = _SHADES.take(counts[filled], mode="clip")
    counts[filled] = np.arange(len(filled))
    image[BAND_COUNT, hit] = 1
    for channel, values in zip(
        image[BAND_COUNT + 1 : VIEW.start], (mean, top, relief(hit)), strict=True
    ):
        channel[hit] = np.arcsinh(values.astype(np.float32) / 0.1) * 0.7
    if sonar is not None:
        east, north = (
            ((np.arange(count) + 0.5 - at) * PIXEL).astype(np.float32)
            for count, at in zip(shape[::-1], sonar, strict=True)
        )
        north, is_hit = north[:, None], image[BAND_COUNT].reshape(shape)
        scale = is_hit / (3 * np.sqrt(np.sqrt(east * east + north * north + 0.1)))
        image[VIEW] = (east * scale).ravel(), (north * scale).ravel()
    return EncodedImage(image.reshape(CHANNELS, *shape), bands, pixels, counts[key])
