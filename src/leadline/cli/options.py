"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

OutputFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
OutputFile = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]

ZDown = Annotated[
    bool | None,
    typer.Option("--z-down/--z-up", help="Which way z points. [default: as the file says, or up]"),
]
Units = Annotated[
    str | None, typer.Option(metavar="m|ft|us-ft", help="[default: as the file says, or m]")
]
Crs = Annotated[str | None, typer.Option(help="The file's CRS, such as EPSG:32651.")]
Columns = Annotated[
    str | None, typer.Option(help="A text file's columns in order, such as lat,lon,depth.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the tiles on the Dask cluster at this address."),
]
