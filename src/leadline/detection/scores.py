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
from leadline.detection.measure import unnamed_label
from leadline.detection.proposals import sigmoid

NAMED_FROM = 0.45
NAMED_FROM_BY_LABEL = {
    "boulder": 0.3,  # this name sends no diver, and packed rocks have no sure outline
    "block": 0.6,  # real rocks pass for these two more often than simulated ones do
    "drum": 0.6,
}
PRESENT_FROM = 0.5
LEAST_HEIGHT = 0.14  # of a thing with no name; the ribs that a boat's motion draws are lower
FAINT_FROM = 0.75  # for what is no taller than the noise, of which a long-range scan has a lot
# So much is listed whatever the network thinks of it.
PROUD_HEIGHT, PROUD_SIGMAS, PROUD_POINTS = 0.18, 6, 40
HAZARD_HEIGHT = 0.4  # and so is any solid this tall, however few its soundings
NAMING_POINTS = 12  # fewer show no shape, however sure the network is
SPARSE_POINTS, SPARSE_DENSITY = 50, 100  # on a target, and in a square metre of its footprint
NOISY_SIGMAS = 4


class Features(NamedTuple):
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
    "named": list(Features(presence=0.6, label=0.7, shared=-1, contested=-1, constant=-2)),
    "present": list(Features(presence=1, shared=-2, constant=0)),
    "clump": list(Features(on_object=0.3, points=0.5, prominence=1.5, constant=-1)),
}


def evidence(candidate: Candidate, target: Target, on_object: Array, thickness: float) -> Array:
    height = max(target.height, 0.05)
    facts = Features(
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
    known = Features(*facts)
    if target.label == "boulder" and known.label > 0 and present >= FAINT_FROM:
        least = 0  # only its outline is in doubt, and unnamed rocks would join into an obstruction
    if target.label != "unknown" and named >= least and target.points >= NAMING_POINTS:
        return replace(target, score=named)
    thickness = max(target.height, 0.05) / (PROUD_SIGMAS * np.exp(known.prominence))
    proud = target.height >= PROUD_HEIGHT and target.points >= PROUD_POINTS and known.prominence > 0
    likely = present >= (PRESENT_FROM if known.prominence > 0 else FAINT_FROM)
    likely &= target.height >= LEAST_HEIGHT
    if not (likely or proud) or known.shared >= 0.6:
        return None
    unnamed = by_geometry(target, thickness)
    is_plain = proud or (not proposed and is_proud(target, thickness))
    if is_plain and unnamed.label == "obstruction":  # larger than anything that the network knows
        return replace(unnamed, score=max(present, unnamed.score))
    # Geometry alone is as sure of a school of fish as of a crate, so the network has half the say.
    return replace(unnamed, score=max(present, is_plain * (present + unnamed.score) / 2))


def is_proud(solid: Target, thickness: float) -> bool:
    """Whether a solid is listed whatever the network thinks of it."""
    is_clear = solid.height >= max(PROUD_HEIGHT, PROUD_SIGMAS * thickness)
    return is_clear or solid.z_top - solid.z_bed >= HAZARD_HEIGHT


def by_geometry(target: Target, thickness: float) -> Target:
    """Without a name, and scored by its count of soundings and its height over the bed's noise."""
    sigmas = target.height / max(thickness, 0.01)
    score = float(0.99 * (1 - np.exp(-target.points / 4)) * (1 - np.exp(-sigmas / 4)))
    label, remark = unnamed_label(target), ""
    if target.points < max(SPARSE_POINTS, SPARSE_DENSITY * target.length * target.width):
        remark = "too sparse to name"
    elif sigmas < NOISY_SIGMAS or thickness > NOISIEST_BED:
        remark = "too noisy to name"
    return replace(target, label=label, score=score, remark=remark * (label == "unknown"))


def _logit(probability: float) -> float:
    return float(np.log((probability + 1e-3) / (1 - probability + 1e-3)))
