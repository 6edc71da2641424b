"""`leadline convert`."""

from pathlib import Path
from typing import Annotated

import typer

from leadline.cli.options import Columns, Crs, Units, ZDown
from leadline.cli.terminal import progress_bar, say


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A point file, grid or ping log.")],
    target: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="Ends in .laz, .las, .csv, .tsv, .xyz, .pts, .ply, .pcd or .e57."
        ),
    ],
    z_down: ZDown = None,
    units: Units = None,
    crs: Crs = None,
    columns: Columns = None,
) -> None:
    """Rewrite points in another format, keeping precision, fields and CRS."""
    from leadline.io import points

    with progress_bar() as progress:
        count, notes = points.convert(
            source, target, z_down=z_down, units=units, crs=crs, columns=columns, progress=progress
        )
    say(*notes, f"Wrote {count:,} points to {target}.")
