"""The scour table and report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leadline.change.piles import Pile, distance_to_piles
from leadline.change.scour.hole import Hole
from leadline.change.scour.measure import Scour
from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.io.staging import staged_folder
from leadline.io.targets.lists import FORMULA
from leadline.reporting import survey
from leadline.reporting.drawing import Box, Panel, picture
from leadline.reporting.page import write_page
from leadline.reporting.plans import (
    EARLIER,
    LATER,
    MAP_CELLS,
    Plan,
    Profile,
    block_out,
    draw_section,
)

OUTPUTS = ("scour.csv", "pile-checks.csv", "report.html")
_MOST_SHEETS = 24
_SECTION_POINTS = 240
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
    grid, z = scour.cells.raster(scour.elevation, MAP_CELLS)
    limits, frame = (np.nanmin(z), np.nanmax(z)), scour.bed.frame
    plan = Plan((0, 0, 1000, 600), frame, grid, z, "Elevation (m)", "viridis", limits)
    _draw_piles(plan, [check.pile for check in scour.piles])
    for number, hole in enumerate(scour.holes, start=1):
        plan.outline(hole.grid, hole.within_rim, "#fff")
        plan.cross(hole.x, hole.y, str(number))
    return picture(1000, 600, plan.panels)


def _draw_piles(plan: Plan, piles: Sequence[Pile]) -> None:
    rings = (np.r_[edge, edge[:1]] for edge in map(Pile.outline, piles))
    plan.lines(rings, fill="#666", stroke="#000")


def _sheet(scour: Scour, hole: Hole) -> str:
    """A plan of one hole, and two sections at right angles."""
    grid, colours, limits = hole.grid, "viridis_r", (0, hole.depth.value)
    plan = Plan((0, 25, 580, 450), scour.bed.frame, grid, hole.below, "Depth (m)", colours, limits)
    plan.hatch(
        grid, np.isfinite(hole.below) & ~scour.bed.measured(grid.centres()).reshape(grid.shape)
    )
    _draw_piles(plan, hole.piles)
    plan.cross(hole.x, hole.y)
    sections = []
    for name, top, (start, end) in zip("AB", (0, 250), _section_lines(hole), strict=True):
        plan.section(start, end, name)
        sections.append(_section((570, top, 530, 250), name, scour, hole, start, end))
    return picture(1100, 500, plan.panels + sections)


def _section_lines(hole: Hole) -> list[tuple[Array, Array]]:
    """Ends of lines through the deepest point and the pile's centre, and across that one."""
    deepest = np.array([hole.x, hole.y])
    through = hole.pile.centre if hole.pile else deepest
    heading = np.arctan2(*(through - deepest)[::-1])
    xy = hole.grid.centres()[np.isfinite(hole.below).ravel()]
    lines = []
    for angle in (heading, heading + np.pi / 2):
        unit = np.array([np.cos(angle), np.sin(angle)])
        along, across = ((xy - through) @ np.c_[unit, unit[::-1] * (-1, 1)]).T
        along = along[np.abs(across) <= np.abs(across).min() + hole.grid.cell]
        lines.append((through + along.min() * unit, through + along.max() * unit))
    return lines


def _section(box: Box, name: str, scour: Scour, hole: Hole, start: Array, end: Array) -> Panel:
    xy = np.linspace(start, end, _SECTION_POINTS)
    along = np.linspace(0, max(np.hypot(*(end - start)), hole.grid.cell), _SECTION_POINTS)
    (z, sigma), in_pile = hole.bed.predict(xy), distance_to_piles(list(hole.piles), xy) <= 0
    profiles = (
        Profile("Ambient", EARLIER, *hole.ambient.predict(xy), np.ones(len(xy), bool)),
        Profile("Bed", LATER, np.where(in_pile, np.nan, z), sigma, scour.bed.measured(xy)),
    )
    pile = hole.pile
    given = (("Footing", pile.footing, "none"), ("Trigger", pile.trigger, "5 3")) if pile else ()
    levels = [(label, level, dashes) for label, level, dashes in given if level is not None]
    panel = draw_section(box, name, along, profiles, levels)
    block_out(panel, along, in_pile)
    return panel
