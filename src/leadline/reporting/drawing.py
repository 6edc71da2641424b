"""Maps and graphs as SVG, which is sharp in print and takes milliseconds to make."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from matplotlib import colormaps
from numpy.typing import ArrayLike
from PIL import Image

from leadline.core.arrays import Array
from leadline.reporting.page import data_uri

Box = tuple[float, float, float, float]
"""Left, top, width and height, in pixels."""

_LETTER = 7.5  # pixels: the width of a digit


class Panel:
    """A box with axes. What is drawn on it is given in their units, and is clipped to the box.

    Args:
        limits: (2, 2): the least x and y, and the greatest.
    """

    def __init__(self, box: Box, limits: ArrayLike, ground: str = "#fff") -> None:
        self.box, self.limits, self.element = box, np.array(limits, float), Element("g")
        left, top, width, height = box
        self.element.set("transform", f"translate({left:.0f} {top:.0f})")
        self._inside = _add(self.element, "svg", width=width, height=height)
        _add(self._inside, "rect", width=width, height=height, fill=ground)
        _add(self.element, "rect", width=width, height=height, fill="none", stroke="#000")

    def axes(self, across: str, up: str) -> None:
        """Number and name the bottom and left edges."""
        _, _, width, height = self.box
        for x, label in self._ticks(0):
            _add(self.element, "path", d=f"M{x:.1f} {height}v4", stroke="#000")
            self.caption(x, height + 16, label)
        self.caption(width / 2, height + 36, across)
        self.side(up, right=False)

    def side(self, name: str, right: bool) -> None:
        """Number and name the left or right edge."""
        _, _, width, height = self.box
        edge, way, ticks = width * right, 1 if right else -1, self._ticks(1)
        for y, label in ticks:
            _add(self.element, "path", d=f"M{edge} {y:.1f}h{4 * way}", stroke="#000")
            self.caption(edge + 7 * way, y, label, "start" if right else "end")
        x = edge + way * (20 + _LETTER * max((len(label) for _, label in ticks), default=0))
        self.caption(x, height / 2, name).set("transform", f"rotate(-90 {x} {height / 2})")

    def caption(self, x: float, y: float, text: str, anchor: str = "middle") -> Element:
        """Text at pixels from the box's top left corner, which may lie outside it."""
        caption = _add(self.element, "text", x=x, y=y + 4.5, text_anchor=anchor)
        caption.text = text
        return caption

    def legend(self, entries: Sequence[tuple[str, dict[str, object]]]) -> None:
        """Names and their lines' styles, above the box on the right."""
        x = self.box[2]
        for name, style in reversed(entries):
            x -= _LETTER * len(name)
            self.caption(x, -12, name, "start")
            _add(self.element, "path", d=f"M{x - 4} -12h-20", **style)
            x -= 30

    def image(self, values: Array, colours: str, low: float, high: float) -> None:
        """Fill the box with an array whose first row is the lowest. NaN is clear."""
        palette = colormaps[colours](np.linspace(0, 1, 255), bytes=True)[:, :3]
        steps = np.rint(254 * ((values[::-1] - low) / (high - low)).clip(0, 1))
        image, png = Image.fromarray(np.nan_to_num(steps, nan=255).astype(np.uint8)), BytesIO()
        image.putpalette(palette.tobytes() + bytes(3))
        image.save(png, "png", transparency=255, compress_level=3)
        _, _, width, height = self.box
        crisp = "pixelated" if values.shape[0] < height else "auto"
        placed = _add(self._inside, "image", width=width, height=height, preserveAspectRatio="none")
        placed.attrib |= {"href": data_uri(png.getvalue()), "style": f"image-rendering:{crisp}"}

    def lines(self, lines: Iterable[Array], **style: object) -> None:
        """Draw or fill (n, 2) lines. Keywords are SVG's attributes, with _ for -."""
        points = (" ".join(f"{x:.1f},{y:.1f}" for x, y in self._pixels(line)) for line in lines)
        path = "".join(f"M{each}" for each in points)
        _add(self._inside, "path", d=path, **({"fill": "none"} | style))

    def cross(self, xy: ArrayLike, colour: str) -> None:
        x, y = self._pixels(xy)
        path = f"M{x - 4:.1f} {y - 4:.1f}l8 8m0 -8l-8 8"
        _add(self._inside, "path", d=path, stroke=colour, stroke_width=1.8)

    def tag(self, xy: ArrayLike, text: str, aside: float = 0.0) -> None:
        """Text on white, at a place or so many pixels up and to the left of it."""
        (x, y), width = np.subtract(self._pixels(xy), aside), _LETTER * len(text) + 7
        _add(self.element, "rect", x=x - width / 2, y=y - 8, width=width, height=16, fill="#fff")
        self.caption(x, y, text)

    def _pixels(self, xy: ArrayLike) -> list:
        (low, high), (_, _, width, height) = self.limits, self.box
        return ((np.asarray(xy) - low) / (high - low) * (width, -height) + (0, height)).tolist()

    def _ticks(self, axis: int) -> list[tuple[float, str]]:
        """Round numbers that have room for their labels, and their places in pixels."""
        low, high = self.limits[:, axis]
        room = 36 if axis else 40 + _LETTER * len(f"{max(-low, high):.0f}")
        least = (high - low) * min(room / self.box[2 + axis], 1)
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
        step = steps[steps >= least][0]
        values = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step
        decimals = max(0, -int(np.floor(np.log10(step) + 1e-9)))
        return [
            (self._pixels((value, value))[axis], f"{value:z.{decimals}f}".replace("-", "−"))
            for value in values
        ]


def picture(width: int, height: int, panels: Iterable[Panel]) -> str:
    """The panels as one image, for `<img src>`."""
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    root.attrib |= {"width": str(width), "height": str(height), "style": "font:13px sans-serif"}
    size = {"width": 6, "height": 6, "patternUnits": "userSpaceOnUse"}
    hatch = _add(root, "pattern", id="hatch", patternTransform="rotate(45)", **size)
    _add(hatch, "rect", width=1, height=6)
    root.extend(panel.element for panel in panels)
    return data_uri(tostring(root), "image/svg+xml")


def runs(chosen: Array) -> Array:
    """(m, 3): the row, the first column and the column past the last of each run along rows."""
    row, column = np.nonzero(np.diff(np.atleast_2d(chosen), axis=1, prepend=False, append=False))
    return np.c_[row[::2], column[::2], column[1::2]]


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    text = {
        name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, text)
