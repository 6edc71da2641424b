"""The change table, grid and report."""

from pathlib import Path

import numpy as np

from leadline.change.differences.measure import BANDS, Change
from leadline.core.arrays import Array
from leadline.io.rasters.blocks import MAX_GRID_CELLS, Blocks
from leadline.io.rasters.geotiff import write_blocks
from leadline.io.staging import staged_folder
from leadline.reporting import survey
from leadline.reporting.drawing import picture
from leadline.reporting.page import write_page
from leadline.reporting.plans import EARLIER, LATER, MAP_CELLS, Plan, Profile, draw_section
from leadline.surfaces.cells import Cells

OUTPUTS = ("change.csv", "change.tif", "report.html")
_TAGS = {"change": "after less before, metres", "level_of_detection": "95%, metres"}
_SECTION_POINTS = 1_000


def write_change(change: Change, folder: Path | str, *, simulated: bool = False) -> None:
    """Write `OUTPUTS` into a folder: all of them or, on failure, none."""
    overlap, frame = change.overlap, change.overlap.before.frame
    rows = [[name, *volume] for name, volume in change.volumes.items()]
    lines = _section_lines(change)
    with staged_folder(Path(folder)) as scratch:
        survey.write_table(scratch / "change.csv", ("quantity", "volume", "low", "high"), rows)
        _write_grid(change, scratch / "change.tif")
        write_page(
            scratch / "report.html",
            "change.html",
            title=f"Change from {overlap.before.source} to {overlap.after.source}",
            change=change,
            simulated=simulated,
            frame=survey.frame_text(frame),
            interval=survey.interval_text,
            detectable=float(np.median(change.detectable[overlap.seen])),
            maps=_maps(change, lines),
            sections=_sections(change, lines),
        )


def summary(change: Change) -> list[str]:
    """A line for each volume."""
    return [
        f"{name.capitalize()}: {survey.interval_text(volume)} m³."
        for name, volume in change.volumes.items()
    ]


def _where_seen(change: Change, values: Array) -> Array:
    return np.where(change.overlap.seen, values, np.nan)


def _write_grid(change: Change, path: Path) -> None:
    overlap = change.overlap
    grid, blocks = overlap.epochs.grid, change.blocks()
    if grid.size > MAX_GRID_CELLS:  # such as two sites that lie far apart
        bands = [band[overlap.seen] for band in (overlap.rise, change.detectable, change.sign)]
        seen = Cells(overlap.cells.grid, overlap.cells.index[overlap.seen])
        cells, means = seen.averaged(bands, MAX_GRID_CELLS // 100)
        coarse = Blocks(cells.grid)
        coarse.add(cells.index, means)
        grid, blocks = cells.grid, iter(coarse)
    write_blocks(path, grid, BANDS, blocks, overlap.before.frame, _TAGS)


def _section_lines(change: Change) -> list[Array]:
    """The cells west to east and south to north, through the greatest change or else the middle."""
    cells, size = change.overlap.cells, np.abs(change.overlap.rise * change.sign)
    through = size.argmax() if size.any() else len(cells) // 2
    places = np.divmod(cells.index, cells.grid.columns)
    return [np.flatnonzero(place == place[through]) for place in places]


def _maps(change: Change, lines: list[Array]) -> str:
    overlap, detectable = change.overlap, change.detectable
    cells, frame, seen = overlap.cells, overlap.before.frame, overlap.seen
    grid, rise = cells.raster(_where_seen(change, overlap.rise), MAP_CELLS)
    most = max(np.quantile(np.abs(overlap.rise[seen]), 0.999), 2 * np.median(detectable))
    label, colours = "After less before (m)", "RdBu"
    left = Plan((0, 0, 550, 420), frame, grid, rise, label, colours, (-most, most))
    left.outline(grid, cells.raster(np.abs(change.sign), MAP_CELLS)[1] >= 0.5, "#4d4d4d")
    for name, line, way in zip("AB", lines, np.eye(2) * cells.grid.cell / 2, strict=True):
        left.section(cells.xy[line[0]] - way, cells.xy[line[-1]] + way, name)
    _, levels = cells.raster(_where_seen(change, detectable), MAP_CELLS)
    label, limits = "Level of detection (m)", (0, 1.2 * np.quantile(detectable[seen], 0.98))
    right = Plan((550, 0, 550, 420), frame, grid, levels, label, "magma", limits)
    return picture(1100, 420, left.panels + right.panels)


def _sections(change: Change, lines: list[Array]) -> str:
    overlap, panels = change.overlap, []
    for axis, (name, line) in enumerate(zip("AB", lines, strict=True)):
        cell, places = overlap.cells.grid.cell, overlap.cells.xy[line, axis]
        numbers = np.rint((places - places[0]) / cell)
        # Cells that were not compared leave a gap, and the greatest change is never skipped.
        step, peak = int(numbers[-1]) // _SECTION_POINTS + 1, np.abs(overlap.rise[line]).argmax()
        kept = np.flatnonzero((numbers - numbers[peak]) % step == 0)
        gaps = np.flatnonzero(np.diff(numbers[kept]) > step) + 1
        kept = np.insert(kept, gaps, kept[gaps])
        z, rows = overlap.z[:, line[kept]], line[kept]
        z[:, gaps + np.arange(len(gaps))] = np.nan
        beds = (
            ("Before", "After"),
            (EARLIER, LATER),
            z,
            overlap.sigmas[:, rows],
            overlap.measured[:, rows],
        )
        profiles = [Profile(*bed) for bed in zip(*beds, strict=True)]
        panels.append(
            draw_section((550 * axis, 0, 550, 320), name, (numbers[kept] + 0.5) * cell, profiles)
        )
    return picture(1100, 320, panels)
