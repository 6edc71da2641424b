"""`leadline evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from leadline import workflows
from leadline.cli import labelling, options
from leadline.cli.options import reads_points
from leadline.cli.terminal import progress_bar, say


@reads_points
def evaluate(
    folders: labelling.Folders,
    output: options.OutputFolder = Path("leadline-evaluation"),
    model: Annotated[
        Path | None, typer.Option(help="A detector or a classifier from `leadline train`.")
    ] = None,
    classifier: Annotated[
        Path | None, typer.Option(help="Score the detector's targets as this names them.")
    ] = None,
    min_points: Annotated[
        int, typer.Option(min=0, help="Targets with fewer points count neither way.")
    ] = 50,
    only: labelling.Only = None,
    field: labelling.Field = None,
    names: labelling.Names = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Score a model on labelled data, and plot its curves and confusion matrix."""
    from leadline.detection.evaluation import tabulate
    from leadline.reporting.evaluation import summarise

    with progress_bar() as progress:
        result = workflows.evaluate(
            folders,
            output,
            model=model,
            classifier=classifier,
            min_points=min_points,
            only=labelling.labels(only),
            field=field,
            names=labelling.classes(names),
            progress=progress,
            **reading,
        )
    say(*result.notes, f"Wrote evaluation.html, its plots and scores.json in {output}")
    print(json.dumps(summarise(result)) if as_json else tabulate(result.scores, in_full=True))
