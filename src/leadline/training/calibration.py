"""Fitting a detector's scores to how often it is right."""

from collections.abc import Iterable, Mapping

import numpy as np

from leadline.clouds.segmentation import segment
from leadline.core.arrays import Array
from leadline.core.labelled import LabelledScan
from leadline.detection.detections import find_detections
from leadline.detection.evaluation import match
from leadline.detection.model import Model
from leadline.detection.proposals import sigmoid
from leadline.training.examples import without_arcs

PRIOR_STRENGTH = 3.0


def cases_in(model: Model, scan: LabelledScan) -> list[tuple[str, Array]]:
    """Each detection's evidence and outcome, under the name of the weights that judge it."""
    echoes, cases = without_arcs(scan), []
    cloud, sonar = (echoes or scan).cloud, None if echoes is None else np.zeros(2)
    detections, _ = find_detections(cloud.xyz, segment(cloud.xyz), model, sonar=sonar)
    right = match([seen.target for seen in detections], scan.targets.rows) >= 0
    for seen, named in zip(detections, right, strict=True):
        present = np.mean(cloud.fields["target"][seen.candidate.rows] > 0) >= 0.5
        kind = "present" if seen.candidate.proposal else "clump"
        cases.append((kind, np.append(seen.evidence, present)))
        if seen.target.label != "unknown":
            cases.append(("named", np.append(seen.evidence, named)))
    return cases


def calibrate(
    priors: Mapping[str, list[float]], found: Iterable[tuple[str, Array]]
) -> dict[str, list[float]]:
    """Weights for `detection.scores` from simulated cases, near the priors if they are few."""
    cases: dict[str, list[Array]] = {kind: [] for kind in priors}
    for kind, case in found:
        cases[kind].append(case)
    return {
        kind: _logistic(np.reshape(cases[kind], (-1, len(prior) + 1)), np.array(prior))
        for kind, prior in priors.items()
    }


def _logistic(cases: Array, prior: Array) -> list[float]:
    """Newton's method, on rows of evidence that end with the outcome."""
    facts, outcome, weights = cases[:, :-1], cases[:, -1], prior.copy()
    for _ in range(60):
        expected = sigmoid(facts @ weights)
        slope = facts.T @ (expected - outcome) + PRIOR_STRENGTH * (weights - prior)
        curvature = facts.T * (expected * (1 - expected)) @ facts
        step = np.linalg.solve(curvature + PRIOR_STRENGTH * np.eye(len(prior)), slope)
        weights -= step / max(1, 4 * np.abs(step).max())
    return [round(float(weight), 4) for weight in weights]
