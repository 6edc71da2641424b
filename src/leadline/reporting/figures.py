"""Matplotlib figures, each held in the page itself.

A picture has one panel and is narrow enough to read on a phone; the page sets them side by side.
"""

import warnings
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.reporting.page import data_uri

WIDTH = 5.0  # inches
MAX_3D_CELLS = 160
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
    """A figure, sized in inches, that needs no display and leaves no global state."""
    return Figure(figsize=(width, height), dpi=100, layout="constrained")


def surface_3d(grid: Grid, elevation: Array, points: Array | None = None) -> Markup:
    """A view of the bed that can be turned, with (n, 3) `points` on it.

    It holds the whole of Plotly (5 MB), so put one on a page. Positions far from the origin are
    shown from the grid's south-west corner, since WebGL has only single precision.
    """
    import plotly.io

    step = -(-max(grid.shape) // MAX_3D_CELLS)
    heights = elevation.reshape(grid.shape)[::step, ::step]
    far = max(abs(grid.west), abs(grid.south)) > 1e4
    west, south = (round(grid.west), round(grid.south)) if far else (0, 0)
    traces = [
        {
            "type": "surface",
            "x": (grid.x[::step] - west).tolist(),
            "y": (grid.y[::step] - south).tolist(),
            "z": np.where(np.isnan(heights), None, heights.astype(float).round(5)).tolist(),  # type: ignore[call-overload]
            "colorscale": "Viridis",
            "colorbar": {"title": {"text": "z (m)"}, "len": 0.7},
        }
    ]
    if points is not None:
        x, y, z = (points - (west, south, 0)).round(5).T.tolist()
        marker = {"size": 2, "color": "#d1495b"}
        dots = {"type": "scatter3d", "mode": "markers", "name": "echo", "marker": marker}
        traces.append(dots | {"x": x, "y": y, "z": z})
    longest = max(grid.shape)
    scene = {
        "xaxis": {"title": {"text": f"x − {west} (m)" if far else "x (m)"}},
        "yaxis": {"title": {"text": f"y − {south} (m)" if far else "y (m)"}},
        "zaxis": {"title": {"text": "z (m)"}} | _height_range(heights, longest * grid.cell),
        "aspectratio": {"x": grid.columns / longest, "y": grid.rows / longest, "z": 0.3},
        "camera": {"eye": {"x": 0.6, "y": -1.05, "z": 0.85}, "center": {"z": -0.2}},
    }
    layout = {"scene": scene, "margin": dict.fromkeys("lrtb", 0), "showlegend": False}
    return Markup(
        plotly.io.to_html(
            {"data": traces, "layout": layout},
            config={"displaylogo": False},
            full_html=False,
            validate=False,
            default_height="480px",
            div_id="surface-3d",
        )
    )


def _height_range(heights: Array, width: float) -> dict:
    """At least 5% of the width, so that the noise on a flat bed does not look like hills."""
    known = heights[np.isfinite(heights)]
    if known.size == 0:
        return {}
    middle, half = (known.max() + known.min()) / 2, max(0.55 * np.ptp(known), 0.025 * width)
    return {"range": [float(middle - half), float(middle + half)]}
