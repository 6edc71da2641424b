"""`leadline detect`."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli import options
from leadline.cli.options import reads_points
from leadline.cli.terminal import progress_bar, say
from leadline.core.errors import LeadlineError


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
    **reading: Any,
) -> None:
    """List what lies on the bed, with a report to review it by."""
    if water_level is not None and not math.isfinite(water_level):
        raise LeadlineError(f"--water-level: is {water_level}; give a z in metres.")
    place = _numbers("--mark", mark, (2,), "x,y")
    region = _numbers("--roi", roi, (1, 4, 6), "one side, or xmin,ymin,xmax,ymax[,zmin,zmax]")
    from leadline.io.targets.lists import describe, typed
    from leadline.workflows._detect import detect_files

    with progress_bar() as progress:
        delivery = detect_files(
            files,
            output,
            reading=reading,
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
            mark=(place[0], place[1]) if place else None,
            progress=progress,
        )
    names = ", ".join(file.name for file in delivery.files)
    say(*delivery.notes)
    if as_json:
        rows = [typed(row) for row in describe(delivery.targets, delivery.reference)]
        print(json.dumps({"targets": rows, "files": [str(file) for file in delivery.files]}))
    else:
        print(f"{delivery.summary()}\nWrote to {output}: {names}")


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
