"""From a model and labelled data to scores and their report."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from leadline.core.origin import Origin
from leadline.core.progress import Progress, silent
from leadline.detection.evaluation import COUNTED_POINTS, Evaluation
from leadline.detection.model import SHIPPED
from leadline.io.points.options import ReadOptions
from leadline.io.staging import output_folder
from leadline.reporting.evaluation import write_evaluation
from leadline.training import evaluation
from leadline.training.sources import Sources


def evaluate(
    folders: Sequence[Path | str],
    output: Path | str = "leadline-evaluation",
    *,
    model: Path | str | None = None,
    classifier: Path | str | None = None,
    min_points: int = COUNTED_POINTS,
    only: Collection[str] = (),
    field: str | None = None,
    names: Mapping[float, str] | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Evaluation:
    """Score a model on labelled data, and write `evaluation.html`, its plots and `scores.json`.

    Args:
        model, classifier, min_points, only: as for `leadline.training.evaluate`.
        field, names, reading: as for `Sources`.

    Returns:
        The scores by label and the confusions, with notes on what was read and scored.

    >>> from leadline.workflows import simulate
    >>> files = simulate("scans", sensor="multibeam")
    >>> evaluate(["scans"], "scores").scores["tire"].recall > 0.7
    True
    """
    sources = Sources(folders, field, names or {}, reading)
    with output_folder(output) as folder:
        result = evaluation.evaluate(
            sources.read("test", progress),
            model,
            classifier=classifier,
            only=only,
            min_points=min_points,
        )
        result = replace(result, notes=(*sources.notes, *result.notes))
        inputs = {
            "Model": [Origin.of(file) for file in (model or SHIPPED, classifier) if file],
            "Labelled data": [Origin.of(entry.path) for entry in sources.entries("test")],
        }
        write_evaluation(result, folder, inputs)
    return result
