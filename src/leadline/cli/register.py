"""`leadline register`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leadline import workflows
from leadline.cli.options import Json, OutputFile, Overwrite, reads_points
from leadline.cli.terminal import as_flags, progress_bar, say

if TYPE_CHECKING:
    from leadline.clouds.registration import Placement


@reads_points
def register(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="A scan a station.")],
    output: OutputFile,
    stations: Annotated[
        Path | None,
        typer.Option(
            help="A table of file, x, y, z and heading, and optionally pitch and roll; --crs is "
            "then the table's. Without it, the files must share a rough frame."
        ),
    ] = None,
    hold_first: Annotated[
        bool, typer.Option("--hold-first", help="Trust the first file's station over the rest.")
    ] = False,
    level_bed: Annotated[
        bool, typer.Option("--level-bed", help="Tilt the result so that the bed is level.")
    ] = False,
    reach: Annotated[float, typer.Option(help="How many metres from its place to search.")] = 2.5,
    reach_deg: Annotated[float, typer.Option(help="How far from its heading to search.")] = 14.0,
    overwrite: Overwrite = False,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Align the scans of several stations, and merge them into one file."""
    with progress_bar() as progress:
        result = workflows.register(
            files,
            output,
            stations=stations,
            hold_first=hold_first,
            level_bed=level_bed,
            reach=reach,
            reach_deg=reach_deg,
            overwrite=overwrite,
            progress=progress,
            **reading,
        )
    notes = [as_flags(note) for note in result.points.notes]
    say(*notes, *result.warnings)
    if as_json:
        rows = [{**asdict(each), "pose": each.pose.tolist()} for each in result.placements]
        print(json.dumps({"aligned": result.aligned, "stations": rows, "notes": notes}, indent=2))
    else:
        print(_table(result.placements))
    say(f"Wrote {len(result.points):,} points to {output}.")


def _table(placements: tuple[Placement, ...]) -> str:
    width = max(len("file"), *(len(each.name) for each in placements))
    lines = [f"{'file':{width}}    east   north      up    turn    tilt  overlap  residual  status"]
    for each in placements:
        shift = "".join(f"{metres:+z6.2f} m" for metres in each.shift)
        residual = "-" if each.residual is None else f"{1000 * each.residual:.0f} mm"
        status = "reference" if each.reference == each.name else f"aligned with {each.reference}"
        lines.append(
            f"{each.name:{width}}{shift}{each.turn_deg:+z7.2f}°{each.tilt_deg:7.2f}°"
            f"{each.overlap_m2:6.0f} m²{residual:>10}  {'NOT ALIGNED' if each.problem else status}"
        )
    return "\n".join(lines)
