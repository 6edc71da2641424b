"""A target's position, size and heading, from its own points."""

from dataclasses import replace

import numpy as np

from leadline.clouds.ground import Ground
from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.targets import Target
from leadline.detection.candidates import Candidate
from leadline.detection.plausibility import is_possible

TRIM = 0.01  # of the points at each side, as strays
ROUND = 1.12  # a tire less elongated than this lies flat, and has no heading
LARGE, TALL = (2.2, 1.2), 2.0  # longer and wider, or taller, than what the network was taught
MEAN_ERROR_TO_SIGMA = 1.4


def measure(candidate: Candidate, xyz: Array, ground: Ground) -> Target:
    """The target that a candidate would be, still without an ID and a score."""
    points = xyz[candidate.rows]
    box = Footprint.around(points, TRIM)
    spacing = np.sqrt(box.length * box.width / len(points))
    sigma = float(min(max(box.width, 0.2) / 3, 0.4 + spacing))
    if candidate.proposal and not candidate.joined:
        box = _completed(box, candidate.proposal.box, points, candidate.label)
        sigma = MEAN_ERROR_TO_SIGMA * candidate.proposal.error
    if candidate.label == "tire" and box.length < ROUND * box.width:
        diameter = (box.length + box.width) / 2
        box = Footprint(box.x, box.y, diameter, diameter, np.pi / 2)
    bed, thickness = ground.at(box.x, box.y)
    if candidate.on_deck:
        bed = float(points[:, 2].min() - 2 * thickness)
    # Noise and arcs lift the highest soundings above the object, as they do above the bed.
    top = max(float(_quantiles(points[:, 2], 0.985)[0]) - 0.9 * thickness, bed + 0.01)
    target = Target(
        id="",
        label=candidate.label,
        score=0.0,
        x=box.x,
        y=box.y,
        z_top=top,
        z_bed=bed,
        length=max(box.length, 0.02),
        width=max(box.width, 0.02),
        height=top - bed,
        heading_deg=box.heading_deg,
        points=len(points),
        position_sigma=sigma,
    )
    label = target.label if is_possible(target.label, target) else "unknown"
    return with_top(replace(target, label=label), points)


def with_top(target: Target, points: Array) -> Target:
    """With the shoalest of its soundings, which gives its least depth."""
    x, y, z = max(map(tuple, points[points[:, 2] == points[:, 2].max()].tolist()))
    return replace(target, top_x=x, top_y=y, z_top=z)


def unnamed_label(target: Target) -> str:
    is_large = target.length > LARGE[0] and target.width > LARGE[1]
    return "obstruction" if is_large or target.height > TALL else "unknown"


def _completed(lit: Footprint, proposed: Footprint, points: Array, label: str) -> Footprint:
    """The points' own rectangle, carried on into the shadow where they show only one side.

    Along an axis on which the points span the proposed size, they and the proposal count alike.
    The less they span, the more the proposal, which knows whole shapes, supplies.
    """
    frame = proposed
    if label in ("block", "pipe") and lit.width > 0.75 * proposed.width:
        quarters = round((proposed.angle - lit.angle) / (np.pi / 2))
        frame = replace(proposed, angle=lit.angle + quarters * np.pi / 2)
    low, high = np.transpose([_quantiles(way, TRIM, 1 - TRIM) for way in frame.local(points).T])
    size = np.array([proposed.length, proposed.width])
    trust = 0.5 * np.clip(((high - low) / size - 0.8) / 0.15, 0, 1)
    if label == "pipe" and high[0] - low[0] > min(0.7 * size[0], 2.5):
        trust[0] = 1  # a pipe can be any length, so only its points can tell
    x, y = (frame.x, frame.y) + (trust * (low + high) / 2) @ frame.axes
    length, width = map(float, size + trust * (high - low - size))
    turn = np.pi / 2 * (width > length)
    return Footprint(float(x), float(y), max(length, width), min(length, width), frame.angle + turn)


def _quantiles(values: Array, *shares: float) -> Array:
    """As `np.quantile`, which takes several times as long over one object's points."""
    return np.interp(np.multiply(shares, len(values) - 1), np.arange(len(values)), np.sort(values))
