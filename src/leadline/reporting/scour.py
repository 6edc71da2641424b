"""The scour tables and report."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile
from leadline.change.scour.checks import PileCheck
from leadline.change.scour.hole import Hole
from leadline.change.scour.result import Scour
from leadline.change.sections import Section
from leadline.core.arrays import groups
from leadline.core.cloud import PointCloud
from leadline.io.staging import staged_folder
from leadline.io.text.writing import write_csv
from leadline.reporting.figures import Picture
from leadline.reporting.maps import Plan
from leadline.reporting.page import write_page
from leadline.reporting.scour_verdict import NO_HOLE, verdict
from leadline.reporting.sectionfiles import SECTION_FILES, write_sections
from leadline.reporting.sections import CutPier, section_picture

OUTPUTS = ("scour.csv", "pile-checks.csv", "report.html")
_MOST_SHEETS, _MOST_SECTIONS = 24, 6  # on each sheet


def _with_ends(*names: str) -> Iterator[str]:
    return (name + end for name in names for end in ("", "_low", "_high"))


_HOLE_COLUMNS = (
    *("hole", "x", "y", *_with_ends("depth", "volume"), "area", "z"),
    *("slope_deg", "steepest_deg", "gentlest_deg", "unseen", "truncated"),
    *("pile", "pile_diameter", "depth_over_diameter", *_with_ends("total_scour")),
)
_PILE_COLUMNS = (
    *("pile", "x", "y", "width", "found", *_with_ends("lowest")),
    *("footing", "footing_status", "trigger", "trigger_status", "not_surveyed"),
    *("lowest_x", "lowest_y", "hole", *_with_ends("depth", "total_scour", "embedment")),
)


class _Sheet(NamedTuple):
    heading: str
    pictures: list[Picture]


def files_of(scour: Scour) -> tuple[str, ...]:
    """The names that `write_scour` writes."""
    return OUTPUTS + (SECTION_FILES if scour.sections else ())


def write_scour(scour: Scour, folder: Path | str) -> None:
    """Write the tables, the report and any sections into a folder: all or, on failure, none."""
    folder, bed = Path(folder), scour.bed
    earlier = [folder / name for name in SECTION_FILES]  # one alone may be a user's own drawing
    stale = earlier if not scour.sections and all(map(Path.is_file, earlier)) else []
    inputs = {"Survey": bed.origins}
    if tables := dict.fromkeys(check.pile.origin for check in scour.piles if check.pile.origin):
        inputs["Piles"] = tuple(tables)
    if isinstance(scour.reference, PointCloud):
        inputs["Reference"] = scour.reference.origins
    plan, sites = _plan(scour), _sites(scour)
    with staged_folder(folder, stale) as scratch:
        write_csv(scratch / OUTPUTS[0], _HOLE_COLUMNS, _hole_rows(scour))
        write_csv(scratch / OUTPUTS[1], _PILE_COLUMNS, _pile_rows(scour))
        if scour.sections:
            write_sections(scratch, scour.sections, bed.frame)
        write_page(
            scratch / OUTPUTS[2],
            "scour.html",
            title=f"Scour in {bed.source}",
            verdict=verdict(scour),
            inputs=inputs,
            scour=scour,
            no_hole=NO_HOLE,
            overview=plan.overview("The bed"),
            sheets=[_sheet(scour, hole, checks) for hole, checks in sites[:_MOST_SHEETS]],
            undrawn=len(sites[_MOST_SHEETS:]),
            sections=[_section(scour, section) for section in scour.sections[:_MOST_SHEETS]],
        )


def _position(scour: Scour, x: float, y: float) -> list[str]:
    return [f"{value / scour.bed.frame.metres_per_unit:z.4f}" for value in (x, y)]


def _cells(*estimates: Estimate | None) -> list[float | None]:
    return [end for estimate in estimates for end in estimate or (None,) * 3]


def _hole_rows(scour: Scour) -> Iterator[list[object]]:
    for number, hole in enumerate(scour.holes, start=1):
        yield [
            *(number, *_position(scour, hole.x, hole.y), *hole.depth, *hole.volume),
            *(hole.area, hole.z, *(round(slope, 1) for slope in hole.slopes_deg)),
            *(round(hole.unseen, 3), int(hole.truncated)),
            *((hole.pile.name, hole.pile.diameter) if hole.pile else (None, None)),
            *(hole.depth_over_diameter, *_cells(hole.total_scour)),
        ]


def _pile_rows(scour: Scour) -> Iterator[list[object]]:
    for check in scour.piles:
        pile, hole = check.pile, scour.holes.index(check.hole) + 1 if check.hole else None
        yield [
            *(pile.name, *_position(scour, *pile.centre), pile.diameter or None, pile.found),
            *(
                *check.lowest,
                pile.footing,
                check.footing_status,
                pile.trigger,
                check.trigger_status,
            ),
            *(check.unseen, *_position(scour, check.x, check.y), hole),
            *_cells(check.depth, check.total_scour, check.embedment),
        ]


def _sites(scour: Scour) -> list[tuple[Hole | None, list[PileCheck]]]:
    """Each hole with its piles, and each other pile. Those at or below a level come first."""

    def is_calm(check: PileCheck) -> bool:
        return not {check.footing_status, check.trigger_status} & {"below", "uncertain"}

    checks = sorted(scour.piles, key=is_calm)
    sites: list[tuple[Hole | None, list[PileCheck]]]
    sites = [(hole, [check for check in checks if check.hole is hole]) for hole in scour.holes]
    sites += [(None, [check]) for check in checks if check.hole is None]
    return sorted(sites, key=lambda site: all(map(is_calm, site[1])))


def _plan(scour: Scour) -> Plan:
    plan = _elevation_plan(scour)
    for number, hole in enumerate(scour.holes, start=1):
        plan.outline(hole.grid, hole.within_rim, "white")
        plan.mark(hole.x, hole.y, "" if hole.piles else f"Hole {number}")
    for section in scour.sections:
        plan.lines([section.line.corners], style="--")
        x, y = section.line.corners[0]
        plan.mark(x, y, section.line.name, marker="")
    _draw_piles(plan, [check.pile for check in scour.piles])
    return plan


def _elevation_plan(scour: Scour) -> Plan:
    cells = scour.cells
    return Plan(scour.bed.frame, cells.grid, scour.elevation, "Elevation (m)", index=cells.index)


def _draw_piles(plan: Plan, piles: list[Pile]) -> None:
    piles = [pile for pile in piles if pile.found != "none"]
    plan.solids(pile.outline() for pile in piles)
    for pile in piles:
        x, y = pile.centre
        plan.mark(x, y, pile.name, marker="")


def _sheet(scour: Scour, hole: Hole | None, checks: list[PileCheck]) -> _Sheet:
    """A plan of one hole or lone pile, and sections through its lowest places."""
    sections = scour.sections_through(hole, checks[:_MOST_SECTIONS])
    names = ", ".join(check.pile.name for check in checks if check.pile.found != "none")
    heading, plan = names or "Lowest bed", _elevation_plan(scour)
    if hole:
        heading = f"Hole {scour.holes.index(hole) + 1}" + (f", at {names}" if names else "")
        plan.outline(hole.grid, hole.within_rim, "white")
    lowest = hole or checks[0]
    plan.mark(lowest.x, lowest.y)
    _draw_piles(plan, [check.pile for check in scour.piles])
    for section in sections:
        plan.section(section.line.corners[0], section.line.corners[1], section.line.name)
    view = plan.close_up(heading, np.concatenate([section.line.corners for section in sections]))
    return _Sheet(heading, [view, *(_section(scour, section) for section in sections)])


def _section(scour: Scour, section: Section) -> Picture:
    """With each pier that it cuts, and that pier's own levels."""
    along, piers = section.along, []
    for pile in (check.pile for check in scour.piles):
        cut = pile.distance(section.line.at(along)) <= along[1] / 2
        for rows in groups(np.where(cut, np.cumsum(~cut), -1)):
            start, end = along[rows[[0, -1]]]
            piers.append(CutPier(pile.name, start, end, pile.footing, pile.trigger))
    return section_picture(section, piers)
