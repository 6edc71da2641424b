"""What the scour and change reports share: maps in the survey's own units, sections, numbers."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from leadline.change.estimate import Estimate
from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.core.surface import Z95, Surface
from leadline.io.units import unit_name
from leadline.reporting.figures import draw_map

MAP_CELLS = 500_000
SECTION_POINTS = 240


def draw_survey_map(
    axes: Axes,
    frame: Frame,
    grid: Grid,
    values: Array,
    label: str,
    colours: str = "viridis",
    limits: tuple[float, float] | tuple[None, None] = (None, None),
) -> None:
    """As `draw_map`, but with positions in the survey's own unit, as the tables give them."""
    unit = frame.metres_per_unit
    scaled = replace(grid, west=grid.west / unit, south=grid.south / unit, cell=grid.cell / unit)
    draw_map(axes, scaled, values, label, colours, limits)
    axes.set(xlabel=f"x ({unit_name(unit)})", ylabel=f"y ({unit_name(unit)})", facecolor="0.88")
    axes.locator_params(axis="x", nbins=3)
    axes.set_autoscale_on(False)


def section_line(start: Array, end: Array) -> tuple[Array, Array]:
    """Distances along a line, and their positions."""
    share = np.linspace(0, 1, SECTION_POINTS)
    return share * np.hypot(*(end - start)), start + share[:, None] * (end - start)


def mark_section(axes: Axes, frame: Frame, xy: Array, name: str) -> None:
    """Draw a section's line on a map, with its name at the start."""
    ends = xy[[0, -1]] / frame.metres_per_unit
    axes.plot(*ends.T, color="k", linewidth=0.8, linestyle="--")
    box = {"facecolor": "w", "edgecolor": "none", "pad": 1}
    x, y = ends[0] + 0.04 * (ends[1] - ends[0])
    axes.text(x, y, name, ha="center", va="center", bbox=box)


def draw_section(
    axes: Axes,
    along: Array,
    xy: Array,
    surface: Surface,
    shown: Array,
    seen: Array,
    colour: str,
    label: str,
) -> None:
    """A surface's 95% band where `shown`; its line is solid where `seen`, and else dotted."""
    z, sigma = surface.predict(xy)
    z = np.where(shown, z, np.nan)
    axes.fill_between(along, z - Z95 * sigma, z + Z95 * sigma, color=colour, alpha=0.25, lw=0)
    axes.plot(along, z, linestyle=":", linewidth=1, color=colour)
    axes.plot(along, np.where(seen, z, np.nan), linewidth=1.2, color=colour, label=label)
    axes.set(xlabel="Distance (m)", ylabel="Elevation (m)", xlim=along[[0, -1]])
    axes.ticklabel_format(useOffset=False)


def interval_text(estimate: Estimate) -> str:
    """Such as "1.52 (1.47 to 1.58)", with the decimals that the interval's width deserves."""
    width = max(estimate.high - estimate.low, 1e-4 * abs(estimate.value), 1e-9)
    decimals = int(np.clip(1 - np.floor(np.log10(width)), 0, 7))
    return "{} ({} to {})".format(*(f"{value:z,.{decimals}f}" for value in estimate))


def frame_text(frame: Frame) -> str:
    crs = frame.crs.name if frame.crs else "the survey's own coordinates"
    unit = unit_name(frame.metres_per_unit)
    return f"Positions are in {crs} ({unit}). Elevations, sizes and volumes are in metres, z up."


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV file. Numbers keep seven significant digits; missing ones are left empty."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:z.7g}"
    return value
