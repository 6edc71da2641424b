"""Scoring target lists and classifiers against the truth, by the tire paper's measures."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import TypeAlias

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.targets import GEOMETRIC_LABELS, Target
from leadline.detection.boxes import box_overlaps

MATCH_IOU = 0.5
COUNTED_POINTS = 50
RECALLS = np.linspace(0, 1, 101)
NOTHING = "(nothing)"

Lists: TypeAlias = Iterable[tuple[Iterable[Target], Iterable[Target]]]
"""For each scan, what was found and what is true."""
Confusion: TypeAlias = Counter[tuple[str, str]]
"""How often each true label was given each label."""


@dataclass(frozen=True)
class Score:
    """For one label.

    Attributes:
        ap: COCO's average precision, the mean of `curve`.
        accuracy: (TP + TN) / (TP + TN + FP + FN), with TN = 0 for a detector, as in the paper.
        specificity: None for a detector, since empty bed cannot be counted.
        errors: FP + FN.
        curve: the best precision at or beyond each of `RECALLS`.
    """

    truths: int
    precision: float
    recall: float
    f1: float
    ap: float
    accuracy: float
    specificity: float | None
    errors: int
    curve: tuple[float, ...]


@dataclass(frozen=True)
class Evaluation:
    """A model's scores by label and its confusions, with sentences on what was scored."""

    scores: dict[str, Score]
    confusion: Confusion
    notes: tuple[str, ...] = ()

    @property
    def accuracy(self) -> float:
        """The share of all cases that lie on the confusion matrix's diagonal."""
        right = sum(count for (true, given), count in self.confusion.items() if true == given)
        return right / max(self.confusion.total(), 1)

    def matrix(self) -> tuple[list[str], Array]:
        """Labels, and counts with a row for each true label and a column for each given."""
        names = sorted({name for pair in self.confusion for name in pair})
        names.sort(key=lambda name: name == NOTHING)
        counts = [[self.confusion[true, given] for given in names] for true in names]
        return names, np.reshape(counts, (len(names), len(names)))


def overlaps(found: Sequence[Target], truth: Sequence[Target]) -> Array:
    """Intersection over union of north-aligned boxes in plan, a row for each target found.

    A true target without a size counts as overlapping each box that holds its centre.
    """
    a, b = (np.reshape([Footprint.of(t).bounds() for t in ts], (-1, 4)) for ts in (found, truth))
    iou = box_overlaps(a, b)
    for column, target in enumerate(truth):
        if min(target.length, target.width) <= 0:
            away = np.abs(a[:, :2] + a[:, 2:] - (2 * target.x, 2 * target.y))
            reach = (away / np.maximum(a[:, 2:] - a[:, :2], 1e-9)).max(axis=1)
            iou[:, column] = np.where(reach <= 1, 1 - (1 - MATCH_IOU) * reach, 0)
    return iou


def match(found: Sequence[Target], truth: Sequence[Target]) -> Array:
    """The true target of the same label that each one found answers to, or -1; surest first."""
    iou, matched = overlaps(found, truth), np.full(len(found), -1)
    labels = np.array([target.label for target in truth], dtype=str)
    for row in sorted(range(len(found)), key=lambda row: -found[row].score):
        iou[row, labels != found[row].label] = 0
        if iou[row].max(initial=0) >= MATCH_IOU:
            matched[row] = iou[row].argmax()
            iou[:, matched[row]] = 0
    return matched


def counts(target: Target, counted_points: int = COUNTED_POINTS) -> bool:
    """Whether enough points hit a true target to expect it to be found, or no one counted them."""
    return target.points >= counted_points or target.points < 0


def _comparable(
    found: Iterable[Target], truth: Iterable[Target]
) -> tuple[list[Target], list[Target]]:
    """Truth that lists only debris has no structures, and calls an obstruction unknown."""
    truth = list(truth)
    unused = set(GEOMETRIC_LABELS) - {target.label for target in truth}
    debris = (t for t in found if t.label not in unused or t.label == "obstruction")
    return [replace(t, label="unknown") if t.label in unused else t for t in debris], truth


def score(
    scans: Lists, counted_points: int = COUNTED_POINTS, listed_from: float = 0.0
) -> dict[str, Score]:
    """Score pairs of found and true lists, by label.

    A true target hit by fewer than `counted_points` counts neither when missed nor when found.
    What is found with a score below `listed_from` counts only for the curve and AP.
    """
    verdicts: dict[str, list[tuple[float, bool]]] = {}
    truths: Counter[str] = Counter()
    for found, truth in starmap(_comparable, scans):
        truths.update(target.label for target in truth if counts(target, counted_points))
        for target, row in zip(found, match(found, truth), strict=True):
            if row < 0 or counts(truth[row], counted_points):
                verdicts.setdefault(target.label, []).append((target.score, row >= 0))
    scores = {}
    for label in sorted({*verdicts, *truths}):
        confidence, right = np.reshape(verdicts.get(label, []), (-1, 2)).T
        scores[label] = _score(confidence, right > 0, confidence >= listed_from, truths[label])
    return scores


def confuse(
    scans: Lists, counted_points: int = COUNTED_POINTS, listed_from: float = 0.0
) -> Confusion:
    """What `score` matches, and then what is left, matched whatever its label."""
    confusion: Confusion = Counter()
    for everything, truth in starmap(_comparable, scans):
        found = [target for target in everything if target.score >= listed_from]
        matched = match(found, truth)
        spare, missed = np.flatnonzero(matched < 0), np.setdiff1d(range(len(truth)), matched)
        again = match(
            [replace(found[row], label="") for row in spare],
            [replace(truth[row], label="") for row in missed],
        )
        matched[spare] = np.append(missed, -1)[again]
        given = {row: target.label for target, row in zip(found, matched, strict=True)}
        confusion.update((NOTHING, found[row].label) for row in np.flatnonzero(matched < 0))
        confusion.update(
            (target.label, given.get(row, NOTHING))
            for row, target in enumerate(truth)
            if counts(target, counted_points)
        )
    return confusion


def score_names(truth: Sequence[str], odds: Array, labels: Sequence[str]) -> Evaluation:
    """Score a classifier, each label against the rest. `odds` has a column for each of `labels`."""
    true, given = np.array(truth), np.array(labels)[odds.argmax(axis=1)]
    scores = {}
    for label in sorted({*truth, *given.tolist()}):
        confidence = odds[:, labels.index(label)] if label in labels else np.zeros(len(true))
        right = true == label
        truths = int(right.sum())
        scores[label] = _score(confidence, right, given == label, truths, len(true) - truths)
    return Evaluation(scores, Counter(zip(truth, given.tolist(), strict=True)))


def tabulate(scores: dict[str, Score], in_full: bool = False) -> str:
    """A Markdown table, aligned for the terminal."""
    rows = table_cells(scores, in_full)
    rows.insert(1, ["---", *["---:"] * (len(rows[0]) - 1)])
    widths = [max(9, *map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in rows
    )


def table_cells(scores: dict[str, Score], in_full: bool = True) -> list[list[str]]:
    """A header and a row for each label. One with no objects has no scores.

    In full, there is also accuracy, and specificity where it is defined.
    """
    headings = ["Precision", "Recall", "F1", "AP", *["Accuracy"] * in_full]
    if in_full and any(each.specificity is not None for each in scores.values()):
        headings.append("Specificity")
    rows = [["Label", "Objects", *headings]]
    for label, each in scores.items():
        values = (getattr(each, heading.lower()) for heading in headings)
        cells = (f"{v:.3f}" if each.truths and v is not None else "n/a" for v in values)
        rows.append([label, str(each.truths), *cells])
    return rows


def _score(confidence: Array, right: Array, listed: Array, truths: int, others: int = 0) -> Score:
    """From each claim's confidence and truth, and how many things are not of the label."""
    hits, claims = int(np.sum(right & listed)), int(listed.sum())
    false, missed = claims - hits, truths - hits
    passed_over = others - false if others else 0
    curve = _curve(right[np.argsort(-confidence, kind="stable")], truths)
    return Score(
        truths=truths,
        precision=hits / max(claims, 1),
        recall=hits / max(truths, 1),
        f1=2 * hits / max(claims + truths, 1),
        ap=float(curve.mean()),
        accuracy=(hits + passed_over) / max(hits + passed_over + false + missed, 1),
        specificity=passed_over / others if others else None,
        errors=false + missed,
        curve=tuple(curve.tolist()),
    )


def _curve(right: Array, truths: int) -> Array:
    hits = np.cumsum(right)
    precision, recall = hits / np.arange(1, len(hits) + 1), hits / max(truths, 1)
    best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    return best_from_here[np.searchsorted(recall, RECALLS)]
