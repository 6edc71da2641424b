"""How a chart's features look, on the map and in its key."""

from typing import Any

from matplotlib.colors import LinearSegmentedColormap

INK, FAINT, DANGER, LIMIT = "#16232e", "#5b6b77", "#c01818", "#b0188f"
WATER = LinearSegmentedColormap.from_list("depth", ["#62b4e3", "#a5d5f0", "#d2ebf8", "#f4fbff"])
"""Shoal water is the darkest, as on a nautical chart."""
DRYING, LAND = "#b9cf9b", "#f3e6bd"

_HAIRLINES = {"linewidth": 0, "hatch_linewidth": 0.3}
UNSURVEYED: Any = {"facecolor": "#efeeec", "edgecolor": "#c4c2bd", "hatch": "xx", **_HAIRLINES}
GAP: Any = {"facecolor": "none", "edgecolor": "#d98b00", "hatch": "///", "linewidth": 0.4}
ABOVE: Any = {"facecolor": "#ff9c85c0", "edgecolor": DANGER, "linewidth": 0.6}
STRUCTURE: Any = {"facecolor": "#8d8a80", "edgecolor": INK, "linewidth": 0.3}
CONTOUR: Any = {"edgecolor": "#2b6688", "linewidth": 0.4}
BOUNDARY: Any = {"color": LIMIT, "linewidth": 1.1, "linestyle": (0, (6, 2))}
TRACK: Any = {
    "color": "#7a4a12",
    "marker": ".",
    "markersize": 1.3,
    "markeredgewidth": 0,
    "linestyle": "",
}
HIGH_SPOT: Any = {"edgecolor": DANGER, "facecolor": "#ffffffd0", "linewidth": 0.9}
OBSTRUCTION: Any = {"edgecolor": INK, "facecolor": "#ffffffb0", "linewidth": 0.7, "linestyle": ":"}
HALO = {"boxstyle": "round,pad=0.1", "linewidth": 0, "facecolor": "#ffffffc8"}
CROWDED: Any = {"marker": "+", "markersize": 3.5, "markeredgewidth": 0.6, "linestyle": ""}
