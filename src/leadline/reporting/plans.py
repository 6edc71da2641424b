"""Maps and sections of a bed. Positions are given in metres, and shown in the survey's unit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.core.surface import Z95
from leadline.io.units import unit_name
from leadline.reporting.drawing import Box, Panel, runs

MAP_CELLS = 400_000
EARLIER, LATER = "#b5762a", "#0b6a8a"
_LEFT, _RIGHT, _BELOW = 95, 100, 50  # pixels for the axes and the colour bar


class Plan:
    """A map of values on a grid, north up, that fits a box together with its colour bar."""

    def __init__(
        self,
        box: Box,
        frame: Frame,
        grid: Grid,
        values: Array,
        label: str,
        colours: str,
        limits: tuple[float, float],
    ) -> None:
        self._unit, name = frame.metres_per_unit, unit_name(frame.metres_per_unit)
        left, top, width, height = box
        room = np.array([width - _LEFT - _RIGHT, height - _BELOW - 10])
        cells = np.array([grid.columns, grid.rows])
        size = np.rint(cells * (room / cells).min()).clip(min=12)
        x, y = np.array([left + _LEFT, top + 10]) + (room - size) / 2
        corners = np.array([grid.west, grid.south]) + np.outer([0, grid.cell], cells)
        self.map = Panel((x, y, *size), corners / self._unit, "#e0e0e0")
        low, high = limits[0], max(limits[1], limits[0] + 1e-4)
        self.map.image(values, colours, low, high)
        self.map.axes(f"x ({name})", f"y ({name})")
        bar = Panel(
            (x + size[0] + 14, top + 10 + 0.1 * room[1], 14, 0.8 * room[1]), [[0, low], [1, high]]
        )
        bar.image(np.linspace(low, high, 255)[:, None], colours, low, high)
        bar.side(label, right=True)
        self.panels = [self.map, bar]

    def lines(self, lines: Iterable[Array], **style: object) -> None:
        self.map.lines((line / self._unit for line in lines), **style)

    def outline(self, grid: Grid, chosen: Array, colour: str) -> None:
        """Draw the edges between chosen cells and others."""
        level, upright = (
            runs(np.diff(cells, axis=0, prepend=False, append=False))[:, [1, 0, 2, 0]]
            for cells in (chosen, chosen.T)
        )
        self.lines(_placed(grid, np.r_[level, upright[:, ::-1]]), stroke=colour, stroke_width=0.9)

    def hatch(self, grid: Grid, chosen: Array) -> None:
        corners = runs(chosen)[:, [1, 0, 2, 0, 2, 0, 1, 0]] + [0, 0, 0, 0, 0, 1, 0, 1]
        self.lines(_placed(grid, corners), fill="url(#hatch)")

    def cross(self, x: float, y: float, text: str = "") -> None:
        self.map.cross((x / self._unit, y / self._unit), "#ff5a3c")
        if text:
            self.map.tag((x / self._unit, y / self._unit), text, aside=14)

    def section(self, start: Array, end: Array, name: str) -> None:
        """Draw a section's line, with its name at the start."""
        self.lines([np.array([start, end])], stroke="#000", stroke_dasharray="5 3")
        self.map.tag((start + 0.04 * (end - start)) / self._unit, name)


class Profile(NamedTuple):
    """A bed along a section. It is left out where `z` is NaN, and dotted where not `seen`."""

    name: str
    colour: str
    z: Array
    sigma: Array
    seen: Array


def draw_section(
    box: Box,
    name: str,
    along: Array,
    profiles: Sequence[Profile],
    levels: Sequence[tuple[str, float, str]] = (),
) -> Panel:
    """Beds with their 95% bands, and levels as a name, an elevation and SVG dashes."""
    bands = [(each.z - Z95 * each.sigma, each.z + Z95 * each.sigma) for each in profiles]
    heights = np.r_[np.ravel(bands), [level for _, level, _ in levels]]
    low, high = np.nanmin(heights), np.nanmax(heights)
    spare, (left, top, width, height) = 0.05 * (high - low) + 1e-4, box
    limits = [[0, low - spare], [along[-1] + along[0], high + spare]]
    panel = Panel((left + 75, top + 26, width - 90, height - 26 - _BELOW), limits)
    legend: list[tuple[str, dict[str, object]]] = []
    for (label, colour, z, _, seen), (below, above) in zip(profiles, bands, strict=True):
        shown, line = np.isfinite(z), np.c_[along, z]
        edges = (_stretches(np.c_[along, edge], shown) for edge in (below, above))
        rings = (np.r_[one, other[::-1]] for one, other in zip(*edges, strict=True))
        panel.lines(rings, fill=colour, fill_opacity="0.25")
        panel.lines(_stretches(line, shown), stroke=colour, stroke_dasharray="1.5 2.5")
        legend.append((label, {"stroke": colour, "stroke_width": 1.6}))
        panel.lines(_stretches(line, shown & seen), **legend[-1][1])
    for label, level, dashes in levels:
        legend.append((label, {"stroke": "#c0392b", "stroke_dasharray": dashes}))
        panel.lines([np.c_[panel.limits[:, 0], [level, level]]], **legend[-1][1])
    panel.axes("Distance (m)", "Elevation (m)")
    panel.caption(0, -12, f"Section {name}", "start")
    panel.legend(legend)
    return panel


def block_out(panel: Panel, along: Array, where: Array) -> None:
    """Grey the whole height of a section at some distances."""
    low, high = panel.limits[:, 1]
    walls = (np.c_[x[[0, -1, -1, 0]], [low, low, high, high]] for x in _stretches(along, where))
    panel.lines(walls, fill="#999")


def _stretches(values: Array, where: Array) -> list[Array]:
    return [values[first:past] for _, first, past in runs(where)]


def _placed(grid: Grid, corners: Array) -> Array:
    """Rows of alternating columns and rows, as lines in metres."""
    pairs = corners.reshape(len(corners), corners.shape[1] // 2, 2)
    return pairs * grid.cell + (grid.west, grid.south)
