"""A model's scores as a page, two plots and JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from leadline.core.origin import Origin
from leadline.detection.evaluation import NOTHING, RECALLS, Evaluation, Score, table_cells
from leadline.io.staging import staged_folder
from leadline.reporting.figures import WIDTH, new_figure
from leadline.reporting.page import Verdict, data_uri, write_page

LINE_STYLES = ("-", "--", ":", "-.")  # one for each round of Matplotlib's ten colours
MARKERS = "os^vD<>pP"  # which tell the curves apart in black and white
GOOD_F1 = 0.9
ENOUGH_OBJECTS = 20  # with fewer, one mistake moves a label's recall by over 5%


def summarise(result: Evaluation) -> dict[str, Any]:
    """Everything, ready for JSON. The matrix has a row for each true label."""
    names, counts = result.matrix()
    return {
        "labels": {label: _for_json(score) for label, score in result.scores.items()},
        "accuracy": result.accuracy,
        "confusion": {"labels": names, "counts": counts.tolist()},
        "notes": list(result.notes),
    }


def write_evaluation(
    result: Evaluation, folder: Path | str, inputs: Mapping[str, Sequence[Origin]] | None = None
) -> list[str]:
    """Write the page, the plots and the scores, and return the files' names.

    Args:
        inputs: the model's file and the labelled ones, as for `write_page`.
    """
    with staged_folder(Path(folder)) as scratch:
        plots: dict[str, Any] = {}
        for name, figure in (("curves", _curves(result)), ("confusion", _confusion(result))):
            path = scratch / f"{name}.png"
            figure.savefig(path, dpi=150, metadata={"Software": None})
            plots[name] = data_uri(path.read_bytes())
        (scratch / "scores.json").write_text(json.dumps(summarise(result), indent=1))
        write_page(
            scratch / "evaluation.html",
            "evaluation.html",
            title="Evaluation",
            verdict=_verdict(result),
            inputs=inputs,
            notes=result.notes,
            absent={label: each.errors for label, each in result.scores.items() if not each.truths},
            rows=table_cells(result.scores),
            **plots,
        )
        return sorted(path.name for path in scratch.iterdir())


def _for_json(score: Score) -> dict[str, Any]:
    """A label with no objects keeps its counts, and has null for each score."""
    counts = ("truths", "errors")
    return {k: v if score.truths or k in counts else None for k, v in asdict(score).items()}


def _verdict(result: Evaluation) -> Verdict:
    scores = {label: score for label, score in result.scores.items() if score.truths}
    right = sum(result.confusion[label, label] for label in scores)
    false = sum(count for (true, _), count in result.confusion.items() if true == NOTHING)
    total, weakest = result.confusion.total() - false, min(scores, key=lambda name: scores[name].f1)
    finding = f"The model gave the right label to {right:,} of {total:,} objects"
    finding += f", and reported {false:,} more where none is listed." if false else "."
    if (f1 := scores[weakest].f1) < GOOD_F1:
        action = f"Train it on more examples of {weakest}, its weakest label (F1 {f1:.2f})."
        return Verdict("caution", finding, action)
    if rare := [label for label, score in scores.items() if score.truths < ENOUGH_OBJECTS]:
        action = f"Label more examples before relying on the scores of {', '.join(rare)}."
        return Verdict("caution", finding, action)
    return Verdict("clear", finding, "Use it on like surveys, and still check each target.")


def _curves(result: Evaluation) -> Figure:
    scores = {label: score for label, score in result.scores.items() if score.truths}
    figure = new_figure(WIDTH, 3.6 + 0.11 * len(scores))
    axes = figure.subplots()
    lines = []
    for number, score in enumerate(scores.values()):
        style = LINE_STYLES[number // 10 % 4] + MARKERS[number % len(MARKERS)]
        lines += axes.step(RECALLS, score.curve, style, markevery=(3 * number % 20, 20), ms=4)
    names = [f"{label} (AP {score.ap:.3f})" for label, score in scores.items()]
    legend = figure.legend(lines, names, loc="outside lower center", ncols=2, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    return figure


def _confusion(result: Evaluation) -> Figure:
    names, counts = result.matrix()
    side = float(np.clip(2 + 0.35 * len(names), 4, 16))
    figure = new_figure(side, side)
    axes, shares = figure.subplots(), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, counts[row, column], color=ink, ha="center", va="center", size=9)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlabel="Given label", ylabel="True label")
    return figure
