"""`leadline convert`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli.options import reads_points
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
    **reading: Any,
) -> None:
    """Rewrite points in another format, keeping precision, fields and CRS."""
    from leadline.io.points import files as points

    with progress_bar() as progress:
        count, notes = points.convert(source, target, **reading, progress=progress)
    say(*notes, f"Wrote {count:,} points to {target}.")
