"""Calibrated scores: logistic regressions on the evidence for each candidate.

`named` is the probability that the label and the box are right, and `present` that there is an
object at all. A clump that the network did not propose has only `clump`, the second of these.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Target
from leadline.detection.candidates import Candidate
from leadline.detection.proposals import sigmoid

NAMED_FROM = 0.4
PRESENT_FROM = 0.5
PROUD_HEIGHT, PROUD_POINTS = 0.2, 40  # so much is listed whatever the network thinks of it
UNCALIBRATED = {
    "named": [-1.5, 0.4, 0.6, 0.0, 0.0, 0.0, 0.0],
    "present": [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    "clump": [0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0],
}


def evidence(candidate: Candidate, target: Target, on_object: Array) -> Array:
    opinion = [0.0, 0.0, 0.0]
    if proposal := candidate.proposal:
        error = proposal.error / np.sqrt(proposal.box.length * proposal.box.width)
        opinion = [_logit(proposal.presence), _logit(proposal.odds.max()), np.log(error / 0.06)]
    shape = [np.log(target.points / 100), np.log(max(target.height, 0.05) / 0.25)]
    return np.array([1, *opinion, _logit(on_object[candidate.rows].mean(dtype=float)), *shape])


def judge(
    target: Target, facts: Array, proposed: bool, weights: Mapping[str, list[float]]
) -> Target | None:
    """The target with its score, as `unknown` if its name is doubtful, or None if it is nothing."""
    named, present = (
        float(sigmoid(facts @ np.array(weights[kind])))
        for kind in ("named", "present" if proposed else "clump")
    )
    if target.label != "unknown" and named >= NAMED_FROM:
        return replace(target, score=named)
    if present >= PRESENT_FROM or (target.height >= PROUD_HEIGHT and target.points >= PROUD_POINTS):
        return replace(target, label="unknown", score=present)
    return None


def _logit(probability: float) -> float:
    return float(np.log((probability + 1e-3) / (1 - probability + 1e-3)))
