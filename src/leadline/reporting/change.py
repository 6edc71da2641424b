"""The change table, grid and report."""

from pathlib import Path

import numpy as np

from leadline.change.difference import Change
from leadline.core.arrays import Array
from leadline.io.geotiff import write_geotiff
from leadline.io.staging import staged_folder
from leadline.reporting import survey
from leadline.reporting.figures import figure_uri, new_figure, surface_3d
from leadline.reporting.page import write_page
from leadline.surfaces.gridding import DEFAULT_RASTER_CELLS

OUTPUTS = ("change.csv", "change.tif", "report.html")


def write_change(change: Change, folder: Path | str, *, simulated: bool = False) -> None:
    """Write `OUTPUTS` into a folder: all of them or, on failure, none."""
    overlap = change.overlap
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
            frame=survey.frame_text(overlap.before.frame),
            interval=survey.interval_text,
            detectable=float(np.median(change.detectable[overlap.seen])),
            maps=_maps(change, lines),
            sections=_sections(change, lines),
            view=surface_3d(*overlap.cells.raster(_where_seen(change, overlap.rise), 25_000)),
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
    overlap, bands = change.overlap, {}
    layers = {
        "change": overlap.rise,
        "level_of_detection": change.detectable,
        "region": change.sign,
    }
    for name, values in layers.items():
        grid, bands[name] = overlap.cells.raster(_where_seen(change, values), DEFAULT_RASTER_CELLS)
    tags = {"change": "after less before, metres", "level_of_detection": "95%, metres"}
    write_geotiff(path, grid, bands, overlap.before.frame, **tags)


def _section_lines(change: Change) -> list[tuple[Array, Array]]:
    """West to east and south to north, through the greatest change or else the middle."""
    xy, size = change.overlap.cells.xy, np.abs(change.overlap.rise * change.sign)
    through = xy[size.argmax()] if size.any() else xy[len(xy) // 2]
    lines = []
    for axis in (1, 0):
        row = xy[xy[:, axis] == through[axis]]
        half_cell = np.eye(2)[1 - axis] * change.overlap.cells.grid.cell / 2
        lines.append(survey.section_line(row[0] - half_cell, row[-1] + half_cell))
    return lines


def _maps(change: Change, lines: list[tuple[Array, Array]]) -> str:
    overlap, figure = change.overlap, new_figure(11, 4.6)
    left, right = figure.subplots(1, 2)
    frame, seen = overlap.before.frame, overlap.seen
    grid, rise = overlap.cells.raster(_where_seen(change, overlap.rise), survey.MAP_CELLS)
    most = max(np.quantile(np.abs(overlap.rise[seen]), 0.999), 2 * np.median(change.detectable))
    survey.draw_survey_map(left, frame, grid, rise, "After less before (m)", "RdBu", (-most, most))
    if change.sign.any() and min(grid.shape) > 1:
        _, changed = overlap.cells.raster(np.abs(change.sign), survey.MAP_CELLS)
        x, y = grid.x / frame.metres_per_unit, grid.y / frame.metres_per_unit
        left.contour(x, y, np.nan_to_num(changed), [0.5], colors="0.3", linewidths=0.6)
    for name, (_, xy) in zip("AB", lines, strict=True):
        survey.mark_section(left, frame, xy, name)
    _, detectable = overlap.cells.raster(_where_seen(change, change.detectable), survey.MAP_CELLS)
    limits = (0, 1.2 * np.quantile(change.detectable[seen], 0.98))
    survey.draw_survey_map(
        right, frame, grid, detectable, "Level of detection (m)", "magma", limits
    )
    return figure_uri(figure)


def _sections(change: Change, lines: list[tuple[Array, Array]]) -> str:
    overlap, figure = change.overlap, new_figure(11, 3.2)
    surveys = (("Before", overlap.before, "#b5762a"), ("After", overlap.after, "#0b6a8a"))
    for name, axes, (along, xy) in zip("AB", figure.subplots(1, 2), lines, strict=True):
        compared = np.isin(overlap.cells.grid.index(xy), overlap.cells.index)
        for label, bed, colour in surveys:
            seen = compared & bed.measured(xy)
            survey.draw_section(axes, along, xy, bed, compared, seen, colour=colour, label=label)
        axes.set_title(f"Section {name}", loc="left", fontsize=10)
    axes.legend(fontsize=8)
    return figure_uri(figure)
