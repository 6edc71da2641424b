"""`leadline convert`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline import workflows
from leadline.cli.options import Overwrite, reads_points
from leadline.cli.terminal import progress_bar, say


@reads_points
def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A point file, grid or ping log.")],
    target: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="Ends in .laz, .las, .csv, .tsv, .xyz, .pts, .ply, .pcd or .e57."
        ),
    ],
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Rewrite points in another format, keeping precision, fields and CRS."""
    with progress_bar() as progress:
        done = workflows.convert(source, target, overwrite=overwrite, progress=progress, **reading)
    say(*done.notes, f"Wrote {done.points:,} points to {done.file}.")
