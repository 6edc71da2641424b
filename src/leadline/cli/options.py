"""Options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated

import typer

OutputFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
OutputFile = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Sections = Annotated[
    list[str] | None,
    typer.Option(
        "--section",
        metavar="X1,Y1,X2,Y2|DXF",
        help="Cut a section through two or more corners, or along each line of a drawing. "
        "May be repeated.",
    ),
]

ZDown = Annotated[
    bool | None,
    typer.Option("--z-down/--z-up", help="Which way z points. [default: as the file says]"),
]
Units = Annotated[
    str | None, typer.Option(metavar="m|ft|us-ft", help="[default: as the file says, or m]")
]
Crs = Annotated[str | None, typer.Option(help="The file's CRS, such as EPSG:32651.")]
Columns = Annotated[
    str | None, typer.Option(help="A text file's columns in order, such as lat,lon,depth.")
]
Where = Annotated[
    str | None,
    typer.Option(metavar="CONDITION", help="Read only some points, such as 'confidence>=90'."),
]
KeepRejected = Annotated[
    bool | None,
    typer.Option(
        "--keep-rejected/--no-keep-rejected",
        help="Also read the points that the file marks as not bed. [default: only in convert]",
    ),
]
Tide = Annotated[
    Path | None,
    typer.Option(metavar="CSV", help="Reduce depths to chart datum by a table of time and height."),
]
Draft = Annotated[
    float | None, typer.Option(metavar="M", help="The transducer's depth, to add to each depth.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the tiles on the Dask cluster at this address."),
]

_READING = {
    "z_down": ZDown,
    "units": Units,
    "crs": Crs,
    "columns": Columns,
    "where": Where,
    "keep_rejected": KeepRejected,
    "tide": Tide,
    "draft": Draft,
}


def reads_points(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `leadline.read`, in place of its `**reading`."""
    *own, _ = signature(command, eval_str=True).parameters.values()
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _READING.items()
    ]
    command.__signature__ = signature(command).replace(parameters=own + shared)  # type: ignore[attr-defined]
    command.__annotations__ |= _READING
    return command
