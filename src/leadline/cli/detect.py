"""`leadline detect`."""

import json
import math
from pathlib import Path
from typing import Annotated, Unpack

import typer

from leadline import workflows
from leadline.cli import options
from leadline.cli.options import reads_points
from leadline.cli.terminal import progress_bar, say
from leadline.core.errors import LeadlineError
from leadline.io.points.options import ReadOptions


@reads_points
def detect(
    files: Annotated[list[Path], typer.Argument(help="Point files of one survey, in one frame.")],
    output: options.OutputFolder,
    report: Annotated[bool, typer.Option(help="Write report.html.")] = True,
    points: Annotated[bool, typer.Option("--points", help="Write classified.laz.")] = False,
    review: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A list saved from the report.")
    ] = None,
    earlier: Annotated[
        Path | None, typer.Option(metavar="CSV", help="An earlier survey's list, to compare with.")
    ] = None,
    water_level: Annotated[
        float | None, typer.Option(metavar="Z", help="The z that depths count from, in metres.")
    ] = None,
    mark: Annotated[
        str | None, typer.Option(metavar="X,Y", help="A point to give ranges and bearings from.")
    ] = None,
    seabed: Annotated[
        str, typer.Option(metavar="curved|plane", help="The model of the bed.")
    ] = "curved",
    roi: Annotated[
        str | None,
        typer.Option(
            metavar="SIDE|BOX",
            help="Examine only a square of this side, in metres, about the origin, "
            "or the box xmin,ymin,xmax,ymax[,zmin,zmax].",
        ),
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model from `leadline train`.")] = None,
    classifier: Annotated[
        Path | None, typer.Option(help="A PointNet or PointConv to name what is found.")
    ] = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    **reading: Unpack[ReadOptions],
) -> None:
    """List what lies on the bed, with a report to review it by."""
    place = _numbers("--mark", mark, (2,), "x,y")
    region = _numbers("--roi", roi, (1, 4, 6), "one side, or xmin,ymin,xmax,ymax[,zmin,zmax]")
    with progress_bar() as progress:
        delivery = workflows.detect(
            files,
            output,
            seabed=seabed,
            roi=region,
            model=model,
            classifier=classifier,
            scheduler=scheduler,
            report=report,
            points=points,
            review=review,
            earlier=earlier,
            water_level=water_level,
            mark=place,
            progress=progress,
            **reading,
        )
    names = ", ".join(file.name for file in delivery.files)
    say(*delivery.notes)
    if as_json:
        print(json.dumps(delivery.as_dict()))
    else:
        print(f"{delivery.summary()}\n{delivery.searched}\nWrote to {output}: {names}")


def _numbers(
    option: str, text: str | None, counts: tuple[int, ...], form: str
) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        numbers = tuple(float(part) for part in text.split(","))
    except ValueError:
        numbers = ()
    if len(numbers) not in counts or not all(map(math.isfinite, numbers)):
        raise LeadlineError(f"{option}: cannot use {text!r}; give {form}.")
    return numbers
