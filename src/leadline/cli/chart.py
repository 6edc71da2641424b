"""`leadline chart`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli.options import OutputFolder, Scheduler, reads_points
from leadline.cli.surface import Cell
from leadline.cli.terminal import progress_bar, say


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@reads_points
def chart(
    files: Annotated[list[Path], typer.Argument(help="The point files of one survey.")],
    output: OutputFolder,
    design_depth: Annotated[float | None, _option("M", "Required, below chart datum.")] = None,
    design: Annotated[Path | None, _option("GRID", "A design of depths or elevations.")] = None,
    boundary: Annotated[
        Path | None, _option("FILE", "Where the design applies: GeoJSON, DXF or a table.")
    ] = None,
    side_slope: Annotated[
        float | None, _option("N", "Outside the boundary, the design rises 1 in N.")
    ] = None,
    overdepth: Annotated[float | None, _option("M", "The tolerance below the design.")] = None,
    order: Annotated[
        str | None, _option("exclusive|special|1a|1b|2", "Give evidence for this IHO S-44 order.")
    ] = None,
    shoreline: Annotated[Path | None, _option("FILE", "The water's edge, at depth 0.")] = None,
    water_level: Annotated[
        float | None, _option("Z", "The z that depths count from, in metres. [default: 0]")
    ] = None,
    datum: Annotated[str | None, _option("NAME", "What to call chart datum.")] = None,
    datum_sigma: Annotated[
        float | None,
        _option("M", "One sigma of tide and draft. [default: 0.05, or more if lines disagree]"),
    ] = None,
    title: Annotated[str | None, _option("TEXT", "[default: the files' names]")] = None,
    paper: Annotated[str | None, _option("A3|A2|A1|A0|tabloid", "[default: A3]")] = None,
    interval: Annotated[float | None, _option("M", "Between contours.")] = None,
    cell: Cell = None,
    max_gap: Annotated[
        float | None, _option("M", "Interpolate no further than this from soundings.")
    ] = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Chart a survey, and judge whether it is clear to a design depth."""
    from leadline import workflows
    from leadline.reporting.chart.wording import summary

    with progress_bar() as progress:
        made = workflows.chart(
            files,
            output,
            design_depth=design_depth,
            design=design,
            boundary=boundary,
            side_slope=side_slope,
            overdepth=overdepth,
            order=order,
            shoreline=shoreline,
            water_level=water_level,
            datum=datum,
            datum_sigma=datum_sigma,
            title=title,
            paper=paper,
            interval=interval,
            cell=cell,
            max_gap=max_gap,
            scheduler=scheduler,
            progress=progress,
            **reading,
        )
    written = f"Wrote report.html, chart.pdf and their data in {output}"
    say(*made.bed.notes, *made.warnings, *summary(made), written)
