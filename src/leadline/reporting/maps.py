"""Plans of a bed, north up. Positions are given in metres, and shown in the survey's unit."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.image import AxesImage
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.core.stream import extent_of
from leadline.io.units import unit_name
from leadline.reporting.figures import Picture, picture
from leadline.reporting.mapaxes import PlaceName, colour_bar, edged_lines, map_axes, write_names

FALL_AND_RISE = LinearSegmentedColormap.from_list(
    "fall and rise", ["#4d0013", "#c4402b", "#a9a9a9", "#79c7f5", "#dcf6ff"]
)
"""For signed values. It lightens from end to end, so the sign survives in black and white."""

_PIXELS = 400  # along a picture's longer side
_LONGEST = 4.0  # a view's length over its width
_MOST_PARTS = 6


class Plan:
    """Values on a grid, and what is drawn over them. Cells without a value are cross-hatched.

    Add the overlays first; they appear in every picture that is taken afterwards.

    Args:
        values: one for each cell of the grid or, with `index`, for the cells at those flat indices.
        label: the quantity and its unit, for the colour bar.
        limits: the ends of the colour bar. By default they are `colour_limits`.
    """

    def __init__(
        self,
        frame: Frame,
        grid: Grid,
        values: Array,
        label: str,
        *,
        index: Array | None = None,
        colours: str | Colormap = "viridis",
        limits: tuple[float, float] | None = None,
    ) -> None:
        known = np.flatnonzero(np.isfinite(values))
        self._rows, self._columns = np.divmod(
            known if index is None else index[known], grid.columns
        )
        self._grid, self._values, self._unit = grid, values.ravel()[known], frame.metres_per_unit
        self._label, self._colours, self._limits = label, colours, limits
        self._overlays: list[Callable[[Axes], object]] = []
        self._names: list[PlaceName] = []

    def lines(self, lines: Iterable[ArrayLike], colour: str = "black", style: str = "-") -> None:
        """Draw (n, 2) lines, edged so that they show on any colour."""
        placed = [np.asarray(line) / self._unit for line in lines]
        self._overlays.append(lambda axes: edged_lines(axes, placed, colour, style))

    def solids(self, outlines: Iterable[ArrayLike]) -> None:
        """Fill (n, 2) outlines, such as those of piers."""
        placed = [np.asarray(outline) / self._unit for outline in outlines]
        style: Any = {"facecolors": "0.35", "edgecolors": "black", "zorder": 3}
        self._overlays.append(lambda axes: axes.add_collection(PolyCollection(placed, **style)))

    def outline(self, grid: Grid, chosen: Array, colour: str = "black", style: str = "-") -> None:
        """Draw the very edges of the chosen cells, so that the line holds their area."""

        def draw(axes: Axes) -> None:
            shown, cells = _in_view(grid, chosen, self._view(axes))
            level, upright = (
                _runs(np.diff(each, axis=0, prepend=False, append=False))[:, [1, 0, 2, 0]]
                for each in (cells, cells.T)
            )
            ends = _placed(shown, np.r_[level, upright[:, ::-1]]) / self._unit
            broken = np.insert(ends, 2, np.nan, axis=1).reshape(-1, 2)
            edged_lines(axes, [broken] if len(broken) else [], colour, style)

        self._overlays.append(draw)

    def stipple(self, grid: Grid, chosen: Array) -> None:
        """Dot the chosen cells, such as those whose values are interpolated."""

        def draw(axes: Axes) -> None:
            shown, cells = _in_view(grid, chosen, self._view(axes))
            corners = _runs(cells)[:, [1, 0, 2, 0, 2, 0, 1, 0]] + [0, 0, 0, 0, 0, 1, 0, 1]
            boxes = Path.make_compound_path_from_polys(_placed(shown, corners) / self._unit)
            if cells.any():  # the pattern alone takes 100 kB
                axes.add_artist(PathPatch(boxes, facecolor=(1, 1, 1, 0.35), lw=0, hatch=".."))

        self._overlays.append(draw)

    def mark(self, x: float, y: float, name: str = "", marker: str = "X") -> None:
        """Mark a place, and name it nearby. With `marker=""` there is only the name."""
        at = (x / self._unit, y / self._unit)
        style: Any = {"marker": marker, "color": "white", "markeredgecolor": "black", "zorder": 4}
        self._overlays.append(lambda axes: axes.plot(*at, **style))
        if name:
            self._names.append(PlaceName(name, at, is_marked=bool(marker)))

    def section(self, start: Array, end: Array, name: str) -> None:
        """Draw a section's line, with its name at the start."""
        self.lines([[start, end]], style="--")
        x, y = start + 0.04 * (end - start)
        self.mark(x, y, name, marker="")

    def overview(self, title: str) -> list[Picture]:
        """The whole plan and, if it is a long reach, its numbered parts at a larger scale."""
        limits, parts = self._limits or colour_limits(self._values), self._parts()
        names = [
            PlaceName(f"Part {number}", (box[:, 0].mean() / self._unit, box[0, 1] / self._unit))
            for number, box in enumerate(parts, 1)
        ]
        whole = self._draw(title, self._box(slice(None)), limits, names)
        pictures = []
        for name, box in zip(names, parts, strict=True):
            x, y = box.T / self._unit
            whole.plot(x[[0, 1, 1, 0, 0]], y[[0, 0, 1, 1, 0]], color="black", linewidth=0.6)
            pictures.append(picture(self._draw(f"{title}, {name.text.lower()}", box, limits)))
        return [picture(whole), *pictures]

    def close_up(self, title: str, xy: ArrayLike, margin: float = 0.0) -> Picture:
        """The ground round one or more positions, with `margin` metres to spare."""
        box = extent_of(np.atleast_2d(np.asarray(xy, float))) + np.array([[-margin], [margin]])
        return picture(self._draw(title, box, self._limits))

    def _view(self, axes: Axes) -> Array:
        """(2, 2): the corners of what the axes show, in metres."""
        return axes.viewLim.get_points() * self._unit

    def _box(self, cells: slice | Array) -> Array:
        """(2, 2): the south-west and north-east corners of some cells, or else of the grid."""
        grid, columns, rows = self._grid, self._columns[cells], self._rows[cells]
        ends = [0, 0, grid.columns, grid.rows]
        if len(rows):
            ends = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        return _placed(grid, np.array([ends]))[0]

    def _parts(self) -> list[Array]:
        """Boxes along the principal axis, if the cells lie in a strip too thin to see whole."""
        step = len(self._rows) // 20_000 + 1
        places = np.c_[self._columns[::step], self._rows[::step]]
        if len(places) < _PIXELS:
            return []
        variances, axes = np.linalg.eigh(np.cov(places.T))
        elongation = np.sqrt(variances[1] / max(variances[0], 1.0))
        if elongation <= 1.5 * _LONGEST:
            return []
        count = min(int(np.ceil(elongation / _LONGEST)), _MOST_PARTS)
        way = axes[:, 1] * np.sign(axes[np.abs(axes[:, 1]).argmax(), 1])
        along = self._columns * way[0] + self._rows * way[1]
        part = ((along - along.min()) * (count / (np.ptp(along) + 1))).astype(int)
        return [self._box(part == number) for number in np.flatnonzero(np.bincount(part))]

    def _draw(
        self,
        title: str,
        box: Array,
        limits: tuple[float, float] | None,
        parts: Iterable[PlaceName] = (),
    ) -> Axes:
        size = np.maximum(box[1] - box[0], self._grid.cell)
        size = 1.04 * np.maximum(size, size[::-1] / _LONGEST)
        box = box.mean(axis=0) + np.outer([-0.5, 0.5], size)
        axes = map_axes(title, box / self._unit, unit_name(self._unit))
        grid, means, values = self._raster(box)
        corners = _placed(grid, np.array([[0, 0, grid.columns, grid.rows]]))[0] / self._unit
        low, high = limits or colour_limits(values)
        image = AxesImage(axes, cmap=self._colours, origin="lower", interpolation="none")
        image.set(data=means, clim=(low, max(high, low + 1e-4)), extent=corners.T.ravel())
        axes.add_image(image).set_clip_path(axes.patch)
        for overlay in self._overlays:
            overlay(axes)
        write_names(axes, [*self._names, *parts])
        colour_bar(axes, image, self._label, values)
        return axes

    def _raster(self, box: Array) -> tuple[Grid, Array, Array]:
        """A grid over a box, coarse enough to draw; its means; and every value in the box."""
        coarse, first, size = _coarse_grid(self._grid, box)
        column, row = (self._columns - first[0]) // size, (self._rows - first[1]) // size
        inside = (column >= 0) & (column < coarse.columns) & (row >= 0) & (row < coarse.rows)
        pixel, values = row[inside] * coarse.columns + column[inside], self._values[inside]
        with np.errstate(invalid="ignore"):
            means = np.bincount(pixel, values, coarse.size) / np.bincount(pixel, None, coarse.size)
        return coarse, means.reshape(coarse.shape), values


def colour_limits(values: Array, signed: bool = False) -> tuple[float, float]:
    """Ends for a colour bar: the values' own, unless a rare few would flatten all the rest.

    With `signed` they lie equally far from zero, as `FALL_AND_RISE` needs.
    """
    values = values[np.isfinite(values)]
    if not len(values):
        return (-1.0 if signed else 0.0), 1.0
    least, low, high, most = np.quantile(values, [0, 0.01, 0.99, 1])
    spare = (high - low) / 2 or np.inf
    low, high = float(max(least, low - spare)), float(min(most, high + spare))
    reach = max(-low, high, 1e-4)
    return (-reach, reach) if signed else (low, high)


def _coarse_grid(grid: Grid, box: Array) -> tuple[Grid, Array, int]:
    """Squares of whole cells over a box, few enough to draw.

    Also gives the column and row of the first cell, and the cells along a square's side.
    """
    corner = np.array([grid.west, grid.south])
    first = np.floor((box[0] - corner) / grid.cell).astype(int)
    counts = np.ceil((box[1] - corner) / grid.cell).astype(int) - first
    size = int(-(-counts.max() // _PIXELS))
    (west, south), (columns, rows) = corner + first * grid.cell, -(-counts // size)
    return Grid(west, south, grid.cell * size, rows, columns), first, size


def _in_view(grid: Grid, chosen: Array, box: Array) -> tuple[Grid, Array]:
    """The squares of `_coarse_grid` that hold any chosen cell, out to a little past a box."""
    coarse, first, size = _coarse_grid(grid, box + np.array([[-1], [1]]) * grid.cell)
    start, past = first.clip(min=0), (first + size * np.array(coarse.shape[::-1])).clip(min=0)
    row, column = np.nonzero(chosen[start[1] : past[1], start[0] : past[0]])
    cells, (east, north) = np.zeros(coarse.shape, bool), start - first
    cells[(row + north) // size, (column + east) // size] = True
    return coarse, cells


def _runs(chosen: Array) -> Array:
    """(m, 3): the row, the first column and the column past the last of each run along rows."""
    row, column = np.nonzero(np.diff(chosen, axis=1, prepend=False, append=False))
    return np.c_[row[::2], column[::2], column[1::2]]


def _placed(grid: Grid, corners: Array) -> Array:
    """Rows of alternating columns and rows, as lines in metres."""
    pairs = corners.reshape(len(corners), corners.shape[1] // 2, 2)
    return pairs * grid.cell + (grid.west, grid.south)
