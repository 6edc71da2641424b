"""What the network says of each cell of an image: the one place that defines its outputs.

Every cell near an object's middle votes for that object's label and box. Output `cells` holds
the votes; output `voxels` holds, for each height band of each pixel, the logit that its points
lie on an object. It packs each square of 2 × 2 pixels into four channels, since unpacking them all
would take a quarter of the network's time; a model of format 1 has squares of one pixel.
"""

import numpy as np

from leadline.core.arrays import Array
from leadline.detection.encoding import PIXEL

STRIDE = 4
CELL = STRIDE * PIXEL
MULTIPLE = 16
"""An image's sides must be multiples of this many pixels."""

PRESENCE = 0  # logit
LOG_ERROR = 1  # the centre's mean error is exp(this + LOG_ERROR_START) times the size
OFFSET = slice(2, 4)  # metres from the cell to the centre
SHAPE = slice(4, 7)
FIRST_LABEL = 7  # then a logit for each label
LOG_ERROR_START = -2.0
NEVER = -20.0  # the logit of a point that is not drawn


def voxel_logits(voxels: Array, rows: int, band: Array, row: Array, column: Array) -> Array:
    """Look up some voxels of an image that is so many `rows` tall."""
    bits = int(rows > voxels.shape[1])
    channel = (band << 2 * bits) + ((row & bits) << 1) + (column & bits)
    return voxels[channel, row >> bits, column >> bits]


def shape_code(length: Array, width: Array, angle: Array) -> Array:
    """Size and elongation in a form that stays continuous as a round object turns."""
    stretch = np.log(length / width) / 2
    size = np.log(length * width) / 2
    return np.array([size, stretch * np.cos(2 * angle), stretch * np.sin(2 * angle)])


def shape_of(code: Array) -> tuple[Array, Array, Array]:
    """Length, width and angle: the inverse of `shape_code`, along the first axis."""
    stretch = np.hypot(code[1], code[2])
    return np.exp(code[0] + stretch), np.exp(code[0] - stretch), np.arctan2(code[2], code[1]) / 2
