"""`leadline evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from leadline.cli import options
from leadline.cli.terminal import progress_bar


def evaluate(
    folder: Annotated[Path, typer.Argument(help="Labelled scans.")],
    model: Annotated[Path | None, typer.Option(help="A model from `leadline train`.")] = None,
    z_down: options.ZDown = None,
    units: options.Units = None,
    crs: options.Crs = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Score a detector on labelled scans: precision, recall, F1 and AP at IoU 0.5."""
    from leadline.detection.evaluation import score, tabulate
    from leadline.detection.model import load_model
    from leadline.detection.pipeline import detect
    from leadline.io.labelled import find_labelled, read_labelled

    pairs, detector, lists = find_labelled(folder), load_model(model), []
    with progress_bar() as progress:
        for scan in read_labelled(pairs, z_down=z_down, units=units, crs=crs, columns=columns):
            lists.append((detect(scan.cloud, model=detector), scan.targets))
            progress(len(lists) / len(pairs), "detecting")
    scores = score(lists)
    print(
        json.dumps({name: asdict(s) for name, s in scores.items()}) if as_json else tabulate(scores)
    )
