"""Scoring a model on labelled data. PyTorch is not needed."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.core.targets import NOT_MAN_MADE, Target, Targets
from leadline.detection import evaluation
from leadline.detection.boxes import LEAST_CONFIDENCE
from leadline.detection.evaluation import COUNTED_POINTS, Evaluation
from leadline.detection.model import CLASSIFIERS, Model, as_classifier, load_model
from leadline.detection.pipeline import detect
from leadline.detection.samples import classify
from leadline.training.examples import shapes_in
from leadline.training.sources import FiledScan, Labelled, only_scans


def evaluate(
    data: Iterable[Labelled],
    model: Path | str | Model | None = None,
    *,
    classifier: Path | str | Model | None = None,
    only: Collection[str] = (),
    min_points: int = COUNTED_POINTS,
) -> Evaluation:
    """Score a detector on scans, or a classifier on shapes and on the objects in scans.

    Args:
        model: a file from `leadline train`; by default the shipped detector.
        classifier: renames what the detector finds, as in `leadline.detect`.
        only: the labels to score in scans, if not all.
        min_points: a detector is not expected to find a target with fewer points.

    Returns:
        The scores by label, and the confusions.

    >>> from leadline.simulation import simulate
    >>> evaluate([simulate(1, sensor="multibeam")]).scores["tire"].recall > 0.7
    True
    """
    opened = model if isinstance(model, Model) else load_model(model)
    if opened.architecture in CLASSIFIERS and classifier is None:
        return _score_classifier(data, opened, only)
    classifier = None if classifier is None else as_classifier(classifier)
    return _score_detector(data, opened, classifier, only, min_points)


def _score_detector(
    data: Iterable[Labelled],
    model: Model,
    classifier: Model | None,
    only: Collection[str],
    fewest: int,
) -> Evaluation:
    listed_from = 0.0
    if not model.calibration and not classifier:  # its doubtful boxes complete the curve
        listed_from, model = model.named_from, replace(model, named_from=LEAST_CONFIDENCE)

    pairs, filed = [], 0
    for scan in only_scans(data):
        lists: tuple[Iterable[Target], Iterable[Target]]
        if isinstance(scan, FiledScan):
            found = detect(scan.whole, model=model, classifier=classifier)
            known = scan.label in (classifier or model).labels
            lists, filed = _by_scan(found, scan.label if known else "unknown"), filed + 1
        else:
            lists = detect(scan.cloud, model=model, classifier=classifier), scan.targets
        listed, truth = ([t for t in each if not only or t.label in only] for each in lists)
        pairs.append((listed, truth))
    counted = [evaluation.counts(target, fewest) for _, truth in pairs for target in truth]
    if not any(counted):
        raise LeadlineError(
            f"labelled scans: list no target{' of those labels' * bool(only)} with at least "
            f"{fewest} points; check the lists, or lower `min_points=`."
        )
    notes = [f"Scored {sum(counted):,} target(s) in {len(pairs):,} scan(s)."]
    if filed < len(pairs):
        notes.append("Listed targets are matched at IoU 0.5.")
    if filed:
        notes.append(
            f"{filed:,} scan(s) have only a folder's name, and are right if that label is listed "
            "anywhere in them. Any other man-made label there counts as false."
        )
    if slight := counted.count(False):
        notes.append(f"{slight:,} more, with under {fewest} points, count neither way.")
    scores = evaluation.score(pairs, fewest, listed_from)
    confusion = evaluation.confuse(pairs, fewest, listed_from)
    return Evaluation(scores, confusion, (*notes, f"The model: {model.provenance}"))


def _by_scan(found: Targets, label: str) -> tuple[list[Target], list[Target]]:
    """Lists in which only labels can differ: the surest target of each, and the true one."""
    truth = Target("", label, 1, 0, 0, 0, 0, length=1, width=1, height=1, heading_deg=0, points=-1)
    surest = {target.label: target.score for target in sorted(found, key=lambda t: t.score)}
    claims = [name for name in surest if name == label or name not in NOT_MAN_MADE]
    return [replace(truth, label=name, score=surest[name]) for name in claims], [truth]


def _score_classifier(data: Iterable[Labelled], model: Model, only: Collection[str]) -> Evaluation:
    verdicts = [(shape.label, classify(model, [shape.points])) for shape in shapes_in(data, only)]
    if not verdicts:
        raise LeadlineError("labelled data: holds no object to name; check the lists and `only=`.")
    truth, odds = zip(*verdicts, strict=True)
    result = evaluation.score_names(truth, np.vstack(odds), model.labels)
    summary = f"Named {result.accuracy:.1%} of {len(truth):,} object(s) rightly."
    return replace(result, notes=(summary, f"The model: {model.provenance}"))
