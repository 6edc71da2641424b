"""Calibrated scores: logistic regressions on the evidence for each candidate.

`named` is the probability that the label and the box are right, and `present` that there is an
object at all. A clump that the network did not propose has only `clump`, the second of these.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Target
from leadline.detection.candidates import Candidate
from leadline.detection.coverage import NOISIEST_BED
from leadline.detection.proposals import sigmoid

NAMED_FROM = 0.45
NAMED_FROM_BY_LABEL = {
    "boulder": 0.3,  # this name sends no diver, and packed rocks have no sure outline
    "block": 0.6,  # real rocks pass for these two more often than simulated ones do
    "drum": 0.6,
}
PRESENT_FROM = 0.5
FAINT_FROM = 0.75  # for what is no taller than the noise, of which a long-range scan has a lot
# So much is listed whatever the network thinks of it.
PROUD_HEIGHT, PROUD_SIGMAS, PROUD_POINTS = 0.18, 6, 40
NAMING_POINTS = 12  # fewer show no shape, however sure the network is
SPARSE_POINTS, SPARSE_DENSITY = 50, 100  # on a target, and in a square metre of its footprint
NOISY_SIGMAS = 4


class Evidence(NamedTuple):
    """Logits, logarithms and shares. The first four are of the proposal, if there is one."""

    presence: float = 0.0
    label: float = 0.0
    error: float = 0.0
    support: float = 0.0
    shared: float = 0.0
    contested: float = 0.0
    on_object: float = 0.0
    points: float = 0.0
    height: float = 0.0
    prominence: float = 0.0  # height over PROUD_SIGMAS of the bed
    constant: float = 1.0


UNCALIBRATED = {
    "named": list(Evidence(presence=0.6, label=0.7, shared=-1, contested=-1, constant=-2)),
    "present": list(Evidence(presence=1, shared=-2, constant=0)),
    "clump": list(Evidence(on_object=0.3, points=0.5, prominence=1.5, constant=-1)),
}


def evidence(candidate: Candidate, target: Target, on_object: Array, thickness: float) -> Array:
    height = max(target.height, 0.05)
    facts = Evidence(
        shared=candidate.shared,
        contested=candidate.contested,
        on_object=_logit(sigmoid(on_object[candidate.rows]).mean(dtype=float)),
        points=np.log(target.points / 100),
        height=np.log(height / 0.25),
        prominence=np.log(height / (PROUD_SIGMAS * max(thickness, 0.01))),
    )
    if proposal := candidate.proposal:
        facts = facts._replace(
            presence=_logit(proposal.presence),
            label=_logit(proposal.odds.max()),
            error=np.log(proposal.error / np.sqrt(proposal.box.length * proposal.box.width) / 0.06),
            support=np.log(min(proposal.support, 1.5)),
        )
    return np.array(facts)


def judge(
    target: Target, facts: Array, proposed: bool, weights: Mapping[str, list[float]]
) -> Target | None:
    """The target with its score, as `unknown` if its name is doubtful, or None if it is nothing."""
    named, present = (
        float(sigmoid(facts @ np.array(weights[kind])))
        for kind in ("named", "present" if proposed else "clump")
    )
    least = NAMED_FROM_BY_LABEL.get(target.label, NAMED_FROM)
    if target.label != "unknown" and named >= least and target.points >= NAMING_POINTS:
        return replace(target, score=named)
    known = Evidence(*facts)
    proud = target.height >= PROUD_HEIGHT and target.points >= PROUD_POINTS and known.prominence > 0
    likely = present >= (PRESENT_FROM if known.prominence > 0 else FAINT_FROM)
    if (likely or proud) and known.shared < 0.6:
        return replace(target, label="unknown", score=present, remark=_remark(target, known))
    return None


def _remark(target: Target, known: Evidence) -> str:
    """Whether the survey, and not the thing's own shape, may be why it has no name."""
    if target.points < max(SPARSE_POINTS, SPARSE_DENSITY * target.length * target.width):
        return "too sparse to name"
    sigmas = PROUD_SIGMAS * np.exp(known.prominence)
    noisy = sigmas < NOISY_SIGMAS or target.height / sigmas > NOISIEST_BED
    return "too noisy to name" if noisy else ""


def _logit(probability: float) -> float:
    return float(np.log((probability + 1e-3) / (1 - probability + 1e-3)))
