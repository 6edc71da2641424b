"""The scour table and report."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from leadline.change.hole import Hole
from leadline.change.piles import Pile, distance_to_piles
from leadline.change.scour import Scour
from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.io.staging import staged_folder
from leadline.io.targets import FORMULA
from leadline.reporting import survey
from leadline.reporting.figures import figure_uri, new_figure, surface_3d
from leadline.reporting.page import write_page

OUTPUTS = ("scour.csv", "pile-checks.csv", "report.html")
_MOST_SHEETS = 24
_HOLE_COLUMNS = (
    *("hole", "x", "y", "depth", "depth_low", "depth_high", "volume", "volume_low", "volume_high"),
    *("area", "z", "slope_deg", "steepest_deg", "gentlest_deg", "unseen", "truncated"),
    *("pile", "pile_diameter", "depth_over_diameter"),
)
_PILE_COLUMNS = (
    *("pile", "x", "y", "width", "found", "lowest", "lowest_low", "lowest_high"),
    *("footing", "footing_status", "trigger", "trigger_status"),
)


def write_scour(scour: Scour, folder: Path | str, *, simulated: bool = False) -> None:
    """Write `OUTPUTS` into a folder: all of them or, on failure, none."""
    frame = scour.bed.frame
    with staged_folder(Path(folder)) as scratch:
        survey.write_table(scratch / "scour.csv", _HOLE_COLUMNS, _hole_rows(scour))
        survey.write_table(scratch / "pile-checks.csv", _PILE_COLUMNS, _pile_rows(scour))
        write_page(
            scratch / "report.html",
            "scour.html",
            title=f"Scour in {scour.bed.source}",
            scour=scour,
            simulated=simulated,
            frame=survey.frame_text(frame),
            interval=survey.interval_text,
            position=lambda x, y: ", ".join(_position(frame, x, y, decimals=2)),
            overview=_overview(scour),
            sheets=[_sheet(scour, hole) for hole in scour.holes[:_MOST_SHEETS]],
            view=_view(scour),
        )


def summary(scour: Scour) -> list[str]:
    """A line for each hole."""
    return [
        f"Hole {number}: depth {survey.interval_text(hole.depth)} m, "
        f"volume {survey.interval_text(hole.volume)} m³."
        for number, hole in enumerate(scour.holes, start=1)
    ] or ["Found no hole deeper than the bed's own ripples and dunes."]


def _position(frame: Frame, x: float, y: float, decimals: int = 4) -> list[str]:
    return [f"{value / frame.metres_per_unit:z.{decimals}f}" for value in (x, y)]


def _hole_rows(scour: Scour) -> list[list[object]]:
    return [
        [
            *(number, *_position(scour.bed.frame, hole.x, hole.y), *hole.depth, *hole.volume),
            *(hole.area, hole.z, *(round(slope, 1) for slope in hole.slopes_deg)),
            *(round(hole.unseen, 3), int(hole.truncated)),
            *((_name(hole.pile), hole.pile.diameter) if hole.pile else (None, None)),
            hole.depth_over_diameter,
        ]
        for number, hole in enumerate(scour.holes, start=1)
    ]


def _pile_rows(scour: Scour) -> list[list[object]]:
    return [
        [
            *(_name(pile := check.pile), *_position(scour.bed.frame, *pile.centre), pile.diameter),
            *(pile.found, *check.lowest),
            *(pile.footing, check.status(pile.footing), pile.trigger, check.status(pile.trigger)),
        ]
        for check in scour.piles
    ]


def _name(pile: Pile) -> str:
    """So that a spreadsheet shows it as text."""
    return f"'{pile.name}" if FORMULA.match(pile.name) else pile.name


def _overview(scour: Scour) -> str:
    figure, frame = new_figure(10, 6), scour.bed.frame
    axes = figure.subplots()
    grid, elevation = scour.cells.raster(scour.elevation, survey.MAP_CELLS)
    survey.draw_survey_map(axes, frame, grid, elevation, "Elevation (m)")
    _draw_piles(axes, frame, [check.pile for check in scour.piles])
    for number, hole in enumerate(scour.holes, start=1):
        x, y = (values / frame.metres_per_unit for values in (hole.grid.x, hole.grid.y))
        axes.contour(x, y, hole.within_rim, [0.5], colors="w", linewidths=0.8)
        place = hole.x / frame.metres_per_unit, hole.y / frame.metres_per_unit
        axes.plot(*place, "x", color="#ff5a3c")
        box = {"facecolor": "w", "edgecolor": "none", "pad": 1.5}
        axes.annotate(str(number), place, (-14, 8), textcoords="offset points", bbox=box)
    return figure_uri(figure)


def _draw_piles(axes: Axes, frame: Frame, piles: list[Pile]) -> None:
    for pile in piles:
        axes.fill(*(pile.outline() / frame.metres_per_unit).T, facecolor="0.4", edgecolor="k")


def _sheet(scour: Scour, hole: Hole) -> str:
    """A plan of one hole, and two sections at right angles."""
    figure, frame = new_figure(10.5, 5), scour.bed.frame
    panels = figure.subplot_mosaic("PA;PB")
    plan, grid = panels["P"], hole.grid
    limits = (0, hole.depth.value)
    survey.draw_survey_map(plan, frame, grid, hole.below, "Depth (m)", "viridis_r", limits)
    unseen = np.isfinite(hole.below) & ~scour.bed.measured(grid.centres()).reshape(grid.shape)
    if unseen.any():
        x, y = grid.x / frame.metres_per_unit, grid.y / frame.metres_per_unit
        plan.contourf(x, y, unseen, [0.5, 1.5], colors="none", hatches=["////"])
    _draw_piles(plan, frame, list(hole.piles))
    plan.plot(hole.x / frame.metres_per_unit, hole.y / frame.metres_per_unit, "x", color="#ff5a3c")
    for name, (along, xy) in zip("AB", _section_lines(hole), strict=True):
        survey.mark_section(plan, frame, xy, name)
        _draw_section(panels[name], scour, hole, along, xy)
        panels[name].set_title(f"Section {name}", loc="left", fontsize=10)
    panels["A"].legend(
        fontsize=8,
        ncols=4,
        frameon=False,
        loc="lower right",
        bbox_to_anchor=(1, 0.98),
        columnspacing=1,
    )
    return figure_uri(figure)


def _section_lines(hole: Hole) -> list[tuple[Array, Array]]:
    """Through the deepest point and the pile's centre, and across that line."""
    deepest = np.array([hole.x, hole.y])
    through = hole.pile.centre if hole.pile else deepest
    heading = np.arctan2(*(through - deepest)[::-1])
    xy = hole.grid.centres()[np.isfinite(hole.below).ravel()]
    lines = []
    for angle in (heading, heading + np.pi / 2):
        unit = np.array([np.cos(angle), np.sin(angle)])
        along, across = ((xy - through) @ np.c_[unit, unit[::-1] * (-1, 1)]).T
        along = along[np.abs(across) <= np.abs(across).min() + hole.grid.cell]
        lines.append(
            survey.section_line(through + along.min() * unit, through + along.max() * unit)
        )
    return lines


def _draw_section(axes: Axes, scour: Scour, hole: Hole, along: Array, xy: Array) -> None:
    clear, everywhere = distance_to_piles(list(hole.piles), xy) > 0, np.ones(len(xy), bool)
    seen = clear & scour.bed.measured(xy)
    survey.draw_section(
        axes, along, xy, hole.ambient, everywhere, everywhere, colour="#b5762a", label="Ambient bed"
    )
    survey.draw_section(axes, along, xy, hole.bed, clear, seen, colour="#0b6a8a", label="Bed")
    axes.fill_between(along, 0, 1, where=~clear, color="0.6", transform=axes.get_xaxis_transform())
    if pile := hole.pile:
        for name, level, style in (("Footing", pile.footing, "-"), ("Trigger", pile.trigger, "--")):
            if level is not None:
                axes.axhline(level, color="#c0392b", linestyle=style, linewidth=1, label=name)


def _view(scour: Scour) -> str:
    """The deepest hole in three dimensions or, with none, the whole bed."""
    if not scour.holes:
        return surface_3d(*scour.cells.raster(scour.elevation, survey.MAP_CELLS))
    hole = scour.holes[0]
    ambient = hole.ambient.height(hole.grid.centres()).reshape(hole.grid.shape)
    return surface_3d(hole.grid, ambient - hole.below)
