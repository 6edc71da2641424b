"""From one tile's classified soundings to measured candidates: the network's part of detection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leadline.clouds.covers import BROAD, Cover
from leadline.clouds.ground import PLANE_BAND, Ground, fit_ground
from leadline.clouds.layers import Columns
from leadline.clouds.segmentation import Segmentation
from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.targets import PointClass, Target
from leadline.detection.boxes import propose_boxes
from leadline.detection.candidates import (
    Candidate,
    add_clumps,
    claim_points,
    held_by,
    join_pipes,
    without_fliers,
)
from leadline.detection.layout import NEVER
from leadline.detection.measure import measure
from leadline.detection.model import Model
from leadline.detection.obstructions import LOWEST_DECK, join_obstructions
from leadline.detection.proposals import Proposal, propose
from leadline.detection.scores import evidence

ON_OBJECT_FROM = -0.85  # a logit


@dataclass(frozen=True, eq=False)
class Detection:
    """A measured candidate, and the evidence from which its score comes."""

    candidate: Candidate
    target: Target
    evidence: Array


def find_detections(
    xyz: Array,
    found: Segmentation,
    model: Model,
    covers: Sequence[Cover] = (),
    sonar: Array | None = None,
) -> tuple[list[Detection], Ground]:
    """A candidate for each of the network's proposals and for each solid that they leave out.

    Also gives the ground, fitted again now that low objects cannot lift it.

    Args:
        sonar: its x and y, if the points are echoes whose arcs were undone.
    """
    decks = [rows for rows in found.solids if _is_broad(xyz[rows])]
    proposals, on_object = _run_network(model, xyz, found, decks, sonar)
    candidates = claim_points(
        proposals, model.labels, xyz, np.flatnonzero(on_object > ON_OBJECT_FROM)
    )
    candidates = [
        without_fliers(c, found.height) for c in candidates if not _on_structure(c, found)
    ]
    candidates = join_pipes(add_clumps(candidates, _unclaimed(found, candidates), xyz), xyz)
    candidates = join_obstructions(candidates, found, decks, xyz)

    ground, held = found.ground, held_by(candidates, len(xyz))
    on_bed = (found.classes == np.uint8(PointClass.BED)) & ~held
    if found.is_fitted and held.any() and np.count_nonzero(on_bed) > 0.05 * len(xyz):
        ground = fit_ground(found.columns.only(on_bed), covers)
    return [_measured(each, xyz, ground, on_object) for each in candidates], ground


def _run_network(
    model: Model, xyz: Array, found: Segmentation, decks: list[Array], sonar: Array | None
) -> tuple[list[Proposal], Array]:
    """It sees a broad solid's deck as bed, and so finds what lies on that."""
    if found.ground.scale > 1:  # the soundings are everywhere too sparse to show it a shape
        return [], np.full(len(xyz), NEVER, np.float32)
    height = found.height.copy() if decks else found.height
    for rows in decks:
        above = fit_ground(Columns.of(xyz[rows])).height(xyz[rows])
        on_deck = (height[rows] - above > LOWEST_DECK) & (above > -LOWEST_DECK)
        height[rows[on_deck]] = above[on_deck]
    if model.architecture == "default":
        proposals, on_object = propose(model, xyz, height, found.ground, sonar)
    else:
        proposals, on_object = propose_boxes(model, xyz, height)
        on_object[found.classes == np.uint8(PointClass.STRUCTURE)] = NEVER  # a flat box has no top
    if not found.is_fitted:
        on_object[height < model.encoder.get("band", PLANE_BAND)] = NEVER
    return proposals, on_object


def _is_broad(xyz: Array) -> bool:
    """Whether a solid fills most of a rectangle that is wider than any of the network's objects."""
    if np.ptp(xyz[:, :2], axis=0).min() < BROAD:
        return False
    box = Footprint.around(xyz, trim=0.002)
    return box.width >= BROAD and box.filled_by(xyz) > 0.6


def _unclaimed(found: Segmentation, candidates: list[Candidate]) -> list[Array]:
    """Each solid that no candidate has a part of, and the pieces that are left of the others."""
    held, left = held_by(candidates, len(found.classes)), np.zeros(len(found.classes), bool)
    whole = []
    for rows in found.solids:
        if held[rows].any():
            left[rows] = ~held[rows]
        else:
            whole.append(rows)
    return whole + [rows for rows in found.connected(left) if len(rows) >= 5]


def _measured(candidate: Candidate, xyz: Array, ground: Ground, on_object: Array) -> Detection:
    target = measure(candidate, xyz, ground)
    _, thickness = ground.at(target.x, target.y)
    return Detection(candidate, target, evidence(candidate, target, on_object, thickness))


def _on_structure(candidate: Candidate, found: Segmentation) -> bool:
    """A tire can lean on a wall, so only a doubtful proposal gives way to one."""
    share = np.mean(found.classes[candidate.rows] == PointClass.STRUCTURE)
    return bool(candidate.sureness < 0.7 and share > 0.5)
