"""`leadline surface`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli.options import OutputFile, Scheduler, reads_points
from leadline.cli.terminal import progress_bar, say

Rig = Annotated[
    Path | None, typer.Option(metavar="RIG.toml", help="Apply this calibration to a ping log.")
]
Cell = Annotated[
    float | None,
    typer.Option(metavar="M", help="In metres. [default: near the soundings' spacing]"),
]


@reads_points
def surface(
    files: Annotated[list[Path], typer.Argument(help="Point files, or one ping log.")],
    output: OutputFile,
    cell: Cell = None,
    max_gap: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="Leave bed empty that is further from a sounding. [default: 1.5 spacings]",
        ),
    ] = None,
    bare: Annotated[bool, typer.Option("--bare", help="Pass under objects on the bed.")] = False,
    rig: Rig = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Grid the bed as a GeoTIFF, with bands of elevation, sigma and the shoalest sounding."""
    from leadline import workflows

    with progress_bar() as progress:
        written = workflows.surface(
            files,
            output,
            cell=cell,
            max_gap=max_gap,
            bare=bare,
            rig=rig,
            scheduler=scheduler,
            progress=progress,
            **reading,
        )
    say(*written.notes, written.summary)
