"""`leadline change`."""

from pathlib import Path
from typing import Annotated

import typer

from leadline.cli.options import Columns, Crs, OutputFolder, Units, ZDown
from leadline.cli.surface import Cell, Rig
from leadline.cli.terminal import progress_bar, say


def change(
    before: Annotated[Path, typer.Argument(help="The earlier point file or ping log.")],
    after: Annotated[Path, typer.Argument(help="The later one.")],
    output: OutputFolder,
    cell: Cell = None,
    datum_sigma: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="One sigma of the difference between the surveys' vertical datums. "
            "[default: the offset seen on stable ground, up to 0.05]",
        ),
    ] = None,
    remove_offset: Annotated[
        bool, typer.Option("--remove-offset", help="Subtract the offset seen on stable ground.")
    ] = False,
    rig: Rig = None,
    z_down: ZDown = None,
    units: Units = None,
    crs: Crs = None,
    columns: Columns = None,
) -> None:
    """Compare two surveys: change.csv, change.tif and report.html."""
    from leadline.change.difference import measure_change
    from leadline.change.survey import open_survey
    from leadline.io.points import refuse_overwriting
    from leadline.reporting.change import OUTPUTS, summary, write_change

    for name in OUTPUTS:
        refuse_overwriting(output / name, [before, after])
    with progress_bar() as progress:
        first, second = (
            open_survey([path], rig=rig, z_down=z_down, units=units, crs=crs, columns=columns)
            for path in (before, after)
        )
        found = measure_change(
            first,
            second,
            cell=cell,
            datum_sigma=datum_sigma,
            remove_offset=remove_offset,
            progress=progress,
        )
        write_change(found, output)
    say(*found.notes, *found.warnings, *summary(found), f"Wrote {', '.join(OUTPUTS)} in {output}")
