"""Scoring target lists against the truth, by the tire paper's measures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.targets import Target

MATCH_IOU = 0.5
COUNTED_POINTS = 50


@dataclass(frozen=True)
class Score:
    """For one label. `ap` is COCO's 101-point average precision."""

    truths: int
    precision: float
    recall: float
    f1: float
    ap: float


def overlaps(found: Sequence[Target], truth: Sequence[Target]) -> Array:
    """Intersection over union of north-aligned boxes in plan, a row for each target found."""
    a, b = (np.reshape([Footprint.of(t).bounds() for t in ts], (-1, 4)) for ts in (found, truth))
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=2)
    area_a, area_b = ((box[:, 2:] - box[:, :2]).prod(axis=1) for box in (a, b))
    return shared / (area_a[:, None] + area_b - shared)


def match(found: Sequence[Target], truth: Sequence[Target]) -> Array:
    """The true target of the same label that each one found answers to, or -1; surest first."""
    iou, matched = overlaps(found, truth), np.full(len(found), -1)
    for row in sorted(range(len(found)), key=lambda row: -found[row].score):
        iou[row, [target.label != found[row].label for target in truth]] = 0
        if iou[row].max(initial=0) >= MATCH_IOU:
            matched[row] = iou[row].argmax()
            iou[:, matched[row]] = 0
    return matched


def score(
    scans: Iterable[tuple[Iterable[Target], Iterable[Target]]], counted_points: int = COUNTED_POINTS
) -> dict[str, Score]:
    """Score pairs of found and true lists, by label.

    A true target hit by fewer than `counted_points` counts neither when missed nor when found.
    """
    verdicts: dict[str, list[tuple[float, bool]]] = {}
    truths: dict[str, int] = {}
    for found, truth in ((list(a), list(b)) for a, b in scans):
        for target in truth:
            truths[target.label] = truths.get(target.label, 0) + (target.points >= counted_points)
        for target, row in zip(found, match(found, truth), strict=True):
            if row < 0 or truth[row].points >= counted_points:
                verdicts.setdefault(target.label, []).append((target.score, row >= 0))
    return {
        label: _score(verdicts.get(label, []), truths.get(label, 0))
        for label in sorted({*verdicts, *(label for label in truths if truths[label])})
    }


def tabulate(scores: dict[str, Score]) -> str:
    """A Markdown table, aligned for the terminal."""
    rows = [("Label", "Objects", "Precision", "Recall", "F1", "AP"), ("---", *["---:"] * 5)]
    for label, s in scores.items():
        rows.append(
            (label, str(s.truths), *(f"{v:.3f}" for v in (s.precision, s.recall, s.f1, s.ap)))
        )
    return "\n".join(f"| {r[0]:<9} | " + " | ".join(f"{c:>9}" for c in r[1:]) + " |" for r in rows)


def _score(verdicts: list[tuple[float, bool]], truths: int) -> Score:
    if not verdicts or not truths:
        return Score(truths, 0.0, 0.0, 0.0, 0.0)
    right = np.cumsum([hit for _, hit in sorted(verdicts, key=lambda verdict: -verdict[0])])
    precision, recall = right / np.arange(1, len(right) + 1), right / truths
    best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    ap = best_from_here[np.searchsorted(recall, np.linspace(0, 1, 101))].mean()
    f1 = 2 * right[-1] / (len(right) + truths)
    return Score(truths, float(precision[-1]), float(recall[-1]), float(f1), float(ap))
