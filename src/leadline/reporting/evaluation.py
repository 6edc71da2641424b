"""A model's scores as a page, two plots and JSON."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from leadline.detection.evaluation import RECALLS, Evaluation, table_cells
from leadline.io.staging import staged_folder
from leadline.reporting.figures import new_figure
from leadline.reporting.page import data_uri, write_page

LINE_STYLES = ("-", "--", ":", "-.")  # one for each round of Matplotlib's ten colours


def summarise(result: Evaluation) -> dict[str, Any]:
    """Everything, ready for JSON. The matrix has a row for each true label."""
    names, counts = result.matrix()
    return {
        "labels": {label: asdict(score) for label, score in result.scores.items()},
        "accuracy": result.accuracy,
        "confusion": {"labels": names, "counts": counts.tolist()},
        "notes": list(result.notes),
    }


def write_evaluation(result: Evaluation, folder: Path | str) -> list[str]:
    """Write the page, the plots and the scores, and return the files' names."""
    with staged_folder(Path(folder)) as scratch:
        plots: dict[str, Any] = {}
        for name, figure in (("curves", _curves(result)), ("confusion", _confusion(result))):
            path = scratch / f"{name}.png"
            figure.savefig(path, metadata={"Software": None})
            plots[name] = data_uri(path.read_bytes())
        (scratch / "scores.json").write_text(json.dumps(summarise(result), indent=1))
        write_page(
            scratch / "evaluation.html",
            "evaluation.html",
            title="Evaluation",
            notes=result.notes,
            rows=table_cells(result.scores),
            **plots,
        )
        return sorted(path.name for path in scratch.iterdir())


def _curves(result: Evaluation) -> Figure:
    scores = {label: score for label, score in result.scores.items() if score.truths}
    columns = 1 + len(scores) // 20
    figure = new_figure(5.5 + 2 * columns, 4.8)
    axes = figure.subplots()
    lines = [
        axes.step(RECALLS, score.curve, LINE_STYLES[number // 10 % 4], where="pre")[0]
        for number, score in enumerate(scores.values())
    ]
    names = [f"{label} (AP {score.ap:.3f})" for label, score in scores.items()]
    legend = figure.legend(lines, names, loc="outside right upper", ncols=columns, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    return figure


def _confusion(result: Evaluation) -> Figure:
    names, counts = result.matrix()
    side = float(np.clip(2 + 0.45 * len(names), 4, 16))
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
