"""A plan's furniture: its axes, colour bar, lines and names, in the survey's own unit."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from leadline.core.arrays import Array
from leadline.reporting.digits import interval_ends
from leadline.reporting.figures import WIDTH, new_axes

_LETTER, _LINE = 5.6, 14  # points: about the size of a name's letters
_NAME_STYLE: Any = {
    "textcoords": "offset points",
    "ha": "center",
    "va": "center",
    "size": 9,
    "parse_math": False,
    "zorder": 5,
    "bbox": {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0.4, "alpha": 0.9},
}
_LEADER = {"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0}


class PlaceName(NamedTuple):
    """Text for a position. It stands clear of the position if a marker is there."""

    text: str
    at: tuple[float, float]
    is_marked: bool = False


def write_names(axes: Axes, names: Iterable[PlaceName]) -> None:
    """Put each name that is in view on the nearest free line above or below its place."""
    axes.apply_aspect()
    points = 72 / axes.figure.dpi
    left, right = axes.bbox.intervalx * points
    taken: list[Bbox] = []
    for text, at, is_marked in names:
        if not axes.viewLim.contains(*at):
            continue
        (x, y), half = axes.transData.transform(at) * points, _LETTER * len(text) / 2 + 2
        middle = max(min(x, right - half), left + half)
        rises = _LINE * np.array([0, 1, -1, 2, -2, 3, -3][is_marked:])
        boxes = [Bbox.from_bounds(middle - half, y + rise, 2 * half, _LINE - 1) for rise in rises]
        best = int(np.argmin([box.count_overlaps(taken) for box in boxes]))
        taken.append(boxes[best])
        leader = _LEADER if abs(rises[best]) > _LINE * is_marked else None
        axes.annotate(text, at, (middle - x, rises[best]), arrowprops=leader, **_NAME_STYLE)


def edged_lines(axes: Axes, lines: list[Array], colour: str, style: str) -> None:
    edge = "black" if colour == "white" else "white"
    axes.add_collection(LineCollection(lines, colors=edge, linewidths=1.9, alpha=0.6))
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=1, linestyles=style))


def map_axes(title: str, box: Array, unit: str) -> Axes:
    """Axes to true scale, with room for the coordinates and, below them, for a colour bar."""
    size = box[1] - box[0]
    letters = len(f"{np.abs(box).max():.0f}") + 1 + max(0, 2 - int(np.log10(size.min() * 2) // 1))
    left = 0.4 + 0.085 * letters
    width, height = size * min((WIDTH - left - 0.25) / size[0], 3.8 / size[1])
    axes = new_axes(title, height, left, below=1.35)
    axes.set(xlim=box[:, 0], ylim=box[:, 1], xlabel=f"x ({unit})", ylabel=f"y ({unit})")
    axes.set_aspect("equal", anchor="W")
    axes.ticklabel_format(useOffset=False, style="plain")
    for axis, ticks in ((axes.xaxis, width / (0.35 + 0.085 * letters)), (axes.yaxis, height / 0.6)):
        axis.set_major_locator(MaxNLocator(max(int(ticks), 1), steps=[1, 2, 5], min_n_ticks=1))
    axes.patch.set(hatch="xxx", facecolor="white", edgecolor="0.72")
    return axes


def colour_bar(axes: Axes, image: AxesImage, label: str, values: Array) -> None:
    """A bar that is pointed at an end which values pass, over a line that states the extremes."""
    figure, (low, high), extend = axes.figure, image.get_clim(), "neither"
    extremes = "Nothing here was measured"
    if len(values):
        least, most = float(values.min()), float(values.max())
        extend = ("neither", "min", "max", "both")[int(least < low) + 2 * int(most > high)]
        extremes = "Least {}, greatest {}".format(*interval_ends(least, most))
        extremes += "" if extend == "neither" else " (off the scale)"
    inch = figure.dpi / figure.bbox.height
    bar = figure.add_axes((0.08, 0.68 * inch, 0.62, 0.12 * inch))
    figure.colorbar(image, bar, orientation="horizontal", extend=extend, ticks=MaxNLocator(4))
    bar.ticklabel_format(useOffset=False, style="plain")
    figure.text(0.39, 0.05 * inch, f"{label}\n{extremes}", ha="center", va="bottom", size=9.5)
    key = Rectangle((0.8, 0.62 * inch), 0.12, 0.18 * inch, transform=figure.transFigure)
    key.set(hatch="xxx", facecolor="white", edgecolor="0.6")
    figure.add_artist(key)
    figure.text(0.86, 0.56 * inch, "Not measured", ha="center", va="top", size=9.5)
