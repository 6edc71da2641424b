"""The map of a chart. It is drawn in metres, and its grid is labelled in the survey's unit."""

from typing import Any

import contourpy
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from leadline.charting.chart import Chart
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.reporting.chart import styles
from leadline.reporting.chart.lettering import letter

_MOST_PIXELS = 700
_RINGS = "ChunkCombinedCode"


def draw_map(axes: Axes, chart: Chart) -> None:
    """From the bottom up: depths, what was not surveyed, limits, and figures."""
    view, seabed = chart.sheet.view, chart.seabed
    axes.set(xlim=view[:, 0], ylim=view[:, 1], autoscale_on=False)
    _shade_depths(axes, chart)
    if not seabed.on_lines:  # relief between tracks would be invented
        _shade_relief(axes, chart)
    charted = _outline(seabed.grid, np.isfinite(seabed.charted))
    sheet = shapely.box(*view.ravel())
    _fill(axes, Path.make_compound_path(_path(sheet), _reversed(charted)), styles.UNSURVEYED)
    if chart.shore is not None:
        land = {"facecolor": styles.LAND, "edgecolor": styles.INK, "linewidth": 0.8}
        _fill(axes, _path(sheet.difference(chart.shore)), land)
    if chart.clearance:
        _fill(axes, _outline(seabed.grid, chart.clearance.above), styles.ABOVE)
        if not seabed.on_lines:
            _fill(axes, _outline(seabed.grid, chart.clearance.gaps), styles.GAP)
    _fill(axes, _outline(seabed.grid, seabed.holding(chart.bed.structure)), styles.STRUCTURE)
    if seabed.on_lines:
        rows, columns = np.nonzero(seabed.distance == 0)
        axes.plot(seabed.grid.x[columns], seabed.grid.y[rows], zorder=4, **styles.TRACK)
    if chart.boundary is not None:
        for ring in shapely.get_rings(shapely.get_parts(chart.boundary)):
            axes.plot(*ring.xy, zorder=4, **styles.BOUNDARY)
    _draw_grid(axes, chart)
    letter(axes, chart)


def band_colours(chart: Chart) -> tuple[list[float], list[Any]]:
    """The contours' depths, and the colour between each two."""
    levels = list(chart.contours.lines)
    dry = 0 if chart.is_dry else sum(level < 0 for level in levels[:-1])
    # The colours change fastest over the depths that most of the chart has.
    area = -np.array([each.area for each in chart.water if each.depth in levels][dry:-1])
    shade = np.arange(len(area)) + len(area) * (area - area[:1]) / max(-area.min(initial=0), 1e-9)
    wet = styles.WATER(shade / max(shade.max(initial=0), 1))
    return levels, [*[to_rgba(styles.DRYING)] * dry, *wet]


def _shade_depths(axes: Axes, chart: Chart) -> None:
    """From the deepest up, all that is shoaler than each contour, edged by that contour."""
    contours, (levels, colours) = chart.contours, band_colours(chart)
    tracer = contourpy.contour_generator(contours.x, contours.y, contours.depth, fill_type=_RINGS)
    for level, colour in zip(levels[:0:-1], colours[::-1], strict=True):
        _fill(axes, _traced(tracer, -np.inf, level), {"facecolor": colour, **styles.CONTOUR}, 0)


def _shade_relief(axes: Axes, chart: Chart) -> None:
    """The shadows of a sun in the north-west."""
    grid = chart.seabed.grid
    step = max(grid.shape) // _MOST_PIXELS + 1
    z, cell = chart.seabed.continued[::step, ::step], grid.cell * step
    east, north = np.gradient(z, cell)[::-1]
    facing = (east - north) / np.sqrt(2)
    usual = np.quantile(np.abs(facing[np.isfinite(chart.seabed.fitted[::step, ::step])]), 0.9)
    shadow = np.zeros((*z.shape, 4))
    shadow[...] = to_rgba("#0a2a44")
    shadow[..., 3] = (0.34 * np.tanh(-facing / max(3 * usual, 0.15)).clip(0) * 32).round() / 32
    extent = (grid.west, grid.west + cell * z.shape[1], grid.south, grid.south + cell * len(z))
    axes.imshow(
        shadow, origin="lower", extent=extent, interpolation="none", aspect="auto", zorder=1
    )


def _draw_grid(axes: Axes, chart: Chart) -> None:
    unit, view = chart.bed.frame.metres_per_unit, chart.sheet.view
    span = 55 * chart.sheet.millimetre / unit
    step = np.diff(
        MaxNLocator(1, steps=[1, 2, 2.5, 5, 10], min_n_ticks=1).tick_values(0, 0.8 * span)
    )[0]
    for axis, (low, high), name in zip((axes.xaxis, axes.yaxis), view.T / unit, "EN", strict=True):
        ticks = np.arange(np.ceil(low / step), high / step) * step
        name = name if chart.bed.frame.crs else ""
        axis.set_ticks(ticks * unit, [f"{tick:z.10g} {name}".strip() for tick in ticks])
    axes.tick_params(labelsize=7, length=3, colors=styles.INK, top=True, right=True)
    for label in axes.get_yticklabels():
        label.set(rotation=90, va="center")
    axes.set_axisbelow(False)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_zorder(4)
    axes.grid(color=styles.FAINT, linewidth=0.25, alpha=0.6)


def _outline(grid: Grid, cells: Array) -> Path:
    """Of the chosen cells: anticlockwise round them, and clockwise round their holes."""
    x, y = (np.r_[axis[0] - grid.cell, axis, axis[-1] + grid.cell] for axis in (grid.x, grid.y))
    tracer = contourpy.contour_generator(x, y, np.pad(cells, 1), fill_type=_RINGS)
    return _traced(tracer, 0.5, 2)


def _traced(tracer: Any, low: float, high: float) -> Path:
    (corners,), (codes,) = tracer.filled(low, high)
    return Path(np.empty((0, 2))) if corners is None else Path(corners, codes)


def _reversed(path: Path) -> Path:
    """The same closed rings, each the other way round."""
    starts = np.flatnonzero(path.codes == Path.MOVETO)
    rings = np.split(np.asarray(path.vertices), starts[1:])
    return Path.make_compound_path(*(Path(ring[::-1], closed=True) for ring in rings))


def _path(area: shapely.Geometry) -> Path:
    rings = shapely.get_rings(shapely.get_parts(shapely.reverse(area.normalize())))
    return Path.make_compound_path(*(Path(ring.coords, closed=True) for ring in rings))


def _fill(axes: Axes, path: Path, style: Any, layer: int = 3) -> None:
    if len(path):
        axes.add_artist(PathPatch(path, zorder=layer, **style))
