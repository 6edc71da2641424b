"""The change tables, grid and report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from leadline.change.differences.result import BANDS, Change
from leadline.change.differences.volumes import Region
from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.stream import extent_of
from leadline.io.rasters.blocks import MAX_GRID_CELLS, Blocks
from leadline.io.rasters.geotiff import write_blocks
from leadline.io.staging import staged_folder
from leadline.io.text.writing import write_csv
from leadline.reporting.digits import interval, number
from leadline.reporting.figures import Picture
from leadline.reporting.maps import FALL_AND_RISE, Plan, colour_limits
from leadline.reporting.page import Verdict, distinct_names, write_page
from leadline.reporting.sectionfiles import SECTION_FILES, write_sections
from leadline.reporting.sections import section_picture
from leadline.surfaces.cells import Cells

OUTPUTS = ("change.csv", "regions.csv", "objects.csv", "change.tif", *SECTION_FILES, "report.html")
_TAGS = {"change": "after less before, metres", "level_of_detection": "95%, metres"}
_REGION_COLUMNS = ("region", "kind", "x", "y", "greatest", "area", "volume", "low", "high")
_OBJECT_COLUMNS = ("object", "status", "x", "y", "z_top", "height", "area", "volume")
_MOST_LISTED, _MOST_CLOSE_UPS, _MOST_SECTIONS = 20, 4, 24
_OUTLINE_CELLS = 300_000


def write_change(change: Change, folder: Path | str) -> None:
    """Write `OUTPUTS` into a folder: all of them or, on failure, none."""
    surveys = {"Before": change.before.points, "After": change.after.points}
    origins = {when: survey.origins for when, survey in surveys.items()}
    names = distinct_names([each.source for each in surveys.values()], list(origins.values()))
    with staged_folder(Path(folder)) as scratch:
        _write_tables(change, scratch)
        _write_grid(change, scratch / "change.tif")
        write_sections(scratch, change.sections, change.frame)
        write_page(
            scratch / "report.html",
            "change.html",
            title="Change from {} to {}".format(*names),
            verdict=verdict(change),
            inputs=origins,
            change=change,
            frame=change.frame,
            most=_MOST_LISTED,
            detectable=float(np.median(change.detectable[change.overlap.seen])),
            maps=list(_maps(change)),
            sections=[section_picture(each) for each in change.sections[:_MOST_SECTIONS]],
        )


def verdict(change: Change) -> Verdict:
    """The finding in a sentence, and what to do next."""
    found = [
        f"{'' if volume.low > 0 else 'possible '}{name} of {interval(volume)} m³"
        for name, volume in (("erosion", change.erosion), ("deposition", change.deposition))
        if volume.value > 0
    ] or [f"a net change of {interval(change.net)} m³"] * (not change.net.holds(0))
    came, went = (sum(each.status == way for each in change.objects) for way in ("came", "went"))
    found += [
        f"{count:,} object{'s' * (count > 1)} that {way}"
        for count, way in ((came, "came"), (went, "went"))
        if count
    ]
    finding = "The surveys show " + (" and ".join(found) or "no significant change")
    actions = ["inspect what came"] * (came > 0)
    if change.regions and found:
        actions.append("check the regions below against structures and design depths")
    if change.has_gaps:
        finding += f", but {number(change.unmeasured)} m² was not measured by both"
        actions.append("sound the cross-hatched bed")
    if change.warnings and not actions:
        actions.append("settle the doubts below before relying on this")
    if not actions:
        actions.append("check both surveys' datums" if found else "keep to the survey schedule")
    level: Literal["clear", "caution"] = "caution" if found or change.warnings else "clear"
    return Verdict("danger" if came else level, f"{finding}.", f"{'; '.join(actions)}.")


def summary(change: Change) -> list[str]:
    """A line for each volume, and the verdict."""
    lines = [f"{name.capitalize()}: {interval(each)} m³." for name, each in change.volumes.items()]
    return [*lines, verdict(change).finding]


def _write_tables(change: Change, folder: Path) -> None:
    def place(x: float, y: float) -> list[str]:
        return [f"{value / change.frame.metres_per_unit:z.3f}" for value in (x, y)]

    volumes = [[name, *volume] for name, volume in change.volumes.items()]
    write_csv(folder / "change.csv", ("quantity", "volume", "low", "high"), volumes)
    regions = [
        [f"R{count}", each.kind, *place(each.x, each.y), each.greatest, each.area, *each.volume]
        for count, each in enumerate(change.regions, start=1)
    ]
    write_csv(folder / "regions.csv", _REGION_COLUMNS, regions)
    objects = [
        [f"O{count}", o.status, *place(o.x, o.y), o.z_top, o.height, o.area, o.volume]
        for count, o in enumerate(change.objects, start=1)
    ]
    write_csv(folder / "objects.csv", _OBJECT_COLUMNS, objects)


def _write_grid(change: Change, path: Path) -> None:
    overlap, grid, blocks = change.overlap, change.grid, change.blocks()
    if grid.size > MAX_GRID_CELLS:  # such as two sites that lie far apart
        bands = [band[overlap.seen] for band in (overlap.rise, change.detectable, change.sign)]
        seen = Cells(overlap.cells.grid, overlap.cells.index[overlap.seen])
        cells, means = seen.averaged(bands, MAX_GRID_CELLS // 100)
        coarse = Blocks(cells.grid)
        coarse.add(cells.index, means)
        grid, blocks = cells.grid, iter(coarse)
    write_blocks(path, grid, BANDS, blocks, change.frame, _TAGS)


def _maps(change: Change) -> Iterator[Picture]:
    """The change, its level of detection, and close-ups of large regions that look small."""
    overlap, cells = change.overlap, change.overlap.cells
    rise, levels = np.where(overlap.seen, [overlap.rise, change.detectable], np.nan)
    # Noise alone stays pale, and the largest regions stay on the scale.
    peaks = [abs(each.greatest) for each in change.regions[:_MOST_CLOSE_UPS]]
    reach = max(colour_limits(rise, signed=True)[1], 3 * np.nanmedian(levels), *peaks)
    plan = Plan(
        change.frame,
        cells.grid,
        rise,
        "After less before (m)",
        index=cells.index,
        colours=FALL_AND_RISE,
        limits=(-reach, reach),
    )
    _annotate(plan, change)
    yield from plan.overview("Change")
    doubt = Plan(change.frame, cells.grid, levels, "Level of detection (m)", index=cells.index)
    yield doubt.close_up("Level of detection", corners := extent_of(cells.xy), cells.grid.cell)
    size = np.ptp(corners, axis=0).max()
    for count, region in enumerate(change.regions[:_MOST_CLOSE_UPS], start=1):
        box = np.reshape(region.box, (2, 2))
        if (width := np.ptp(box, axis=0).max()) < size / 5:
            yield plan.close_up(f"Region R{count}", box, width / 4)


def _annotate(plan: Plan, change: Change) -> None:
    listed = change.regions[:_MOST_LISTED]
    for count, region in enumerate(listed, start=1):
        plan.outline(*_cells_of(change, region), "white" if region.greatest < 0 else "black")
        plan.mark(region.x, region.y, f"R{count}", marker=".")
    for count, each in enumerate(change.objects[:_MOST_LISTED], start=1):
        plan.mark(each.x, each.y, f"O{count}", marker="P" if each.status == "came" else "X")
    for line in (section.line for section in change.sections):
        plan.section(line.corners[0], line.corners[1], line.name)
        plan.lines([line.corners[1:]], style="--")


def _cells_of(change: Change, region: Region) -> tuple[Grid, Array]:
    """A grid round a region, and which of its cells the region holds."""
    grid, (west, south, east, north) = change.overlap.cells.grid, region.box
    cell = max(grid.cell, np.sqrt((east - west) * (north - south) / _OUTLINE_CELLS))
    xy = change.overlap.cells.xy[region.cells]
    local = Grid(west, south, cell, int((north - south) / cell) + 1, int((east - west) / cell) + 1)
    return local, np.bincount(local.index(xy), minlength=local.size).reshape(local.shape) > 0
