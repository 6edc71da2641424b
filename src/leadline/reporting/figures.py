"""Matplotlib figures, each held in the page itself.

A picture has one panel and is narrow enough to read on a phone; the page sets them side by side.
"""

import warnings
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leadline.reporting.page import data_uri

WIDTH = 5.0  # inches
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "leadline", "svg.image_inline": True}


class Picture(NamedTuple):
    """An image for the `show` macro of `pictures.html`, and what it shows in words."""

    uri: str
    alt: str


def new_axes(title: str, height: float = 2.2, left: float = 0.8, below: float = 0.55) -> Axes:
    """A titled panel on a figure of its own, with its height and margins in inches.

    The margins are given because Matplotlib's own layout takes longer than the drawing.
    """
    total = below + height + 0.35
    box = (left / WIDTH, below / total, (WIDTH - left - 0.25) / WIDTH, height / total)
    axes = Figure(figsize=(WIDTH, total)).add_axes(box)
    axes.set_title(title, loc="left", y=1, fontsize=11, weight="bold", parse_math=False)
    return axes


def legend_below(axes: Axes, columns: int = 3) -> None:
    """Name the labelled lines along the bottom of the figure."""
    legend = axes.figure.legend(loc="lower center", ncols=columns, frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)


def picture(axes: Axes, alt: str = "") -> Picture:
    """The axes' figure as SVG, which is sharp in print. `alt` is its title by default."""
    figure, content = axes.get_figure(root=True), BytesIO()
    assert figure is not None
    with matplotlib.rc_context(_SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return Picture(data_uri(content.getvalue(), "image/svg+xml"), alt or axes.get_title("left"))


def new_figure(width: float = 7.0, height: float = 4.5) -> Figure:
    """For an image file of its own: it is sized in inches, and lays itself out."""
    return Figure(figsize=(width, height), dpi=100, layout="constrained")
