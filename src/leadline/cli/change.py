"""`leadline change`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli.options import OutputFolder, Scheduler, Sections, reads_points
from leadline.cli.surface import Cell, Rig
from leadline.cli.terminal import progress_bar, say


@reads_points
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
    remove_shift: Annotated[
        bool | None,
        typer.Option(
            "--remove-shift/--no-remove-shift",
            help="Move the later survey back by its horizontal shift. "
            "[default: if stable ground shows it]",
        ),
    ] = None,
    trust_heights: Annotated[
        bool,
        typer.Option(
            "--trust-heights", help="Go on although the files' units or signs seem to differ."
        ),
    ] = False,
    sections: Sections = None,
    rig: Rig = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Compare two surveys: volumes, regions, objects, sections, change.tif and report.html."""
    from leadline import workflows
    from leadline.reporting.change import OUTPUTS, summary

    with progress_bar() as progress:
        found = workflows.change(
            before,
            after,
            output,
            cell=cell,
            datum_sigma=datum_sigma,
            remove_offset=remove_offset,
            remove_shift=remove_shift,
            trust_heights=trust_heights,
            sections=sections or (),
            rig=rig,
            scheduler=scheduler,
            progress=progress,
            **reading,
        )
    say(*found.notes, *found.warnings, *summary(found), f"Wrote {', '.join(OUTPUTS)} in {output}")
