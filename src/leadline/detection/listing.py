"""Which of a tile's detections become rows, and the rows that geometry adds to them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from leadline.clouds.ground import Ground
from leadline.clouds.segmentation import Segmentation
from leadline.core.arrays import Array, components, groups
from leadline.core.targets import MAY_BE_NOISE, PointClass, Target
from leadline.detection.candidates import Candidate, held_by
from leadline.detection.detections import Detection
from leadline.detection.measure import measure, with_top
from leadline.detection.model import LISTED_FROM, Model
from leadline.detection.nearby import pairs_within
from leadline.detection.plausibility import is_possible, marked_if_artefact
from leadline.detection.samples import classify
from leadline.detection.scores import UNCALIBRATED, by_geometry, is_proud, judge

ATTACHED = 0.5  # metres in plan from a target, within which the rest of its solid is part of it
FRAGMENT_GAP = 1.0  # metres; unnamed things closer together are one place to visit
WRECK_LENGTH = 8.0  # metres, from which they are an obstruction
DOUBT = 0.3  # of a solid's score, for soundings that are more likely noise
FEWEST_ON_STRUCTURE = 12
_UNNAMED = ("unknown", "obstruction")


@dataclass(frozen=True, eq=False)
class Listed:
    """A target, the rows of its soundings, and the class that they are to have."""

    target: Target
    rows: Array
    kind: PointClass = PointClass.OBJECT


def list_targets(
    detections: list[Detection], found: Segmentation, xyz: Array, ground: Ground, model: Model
) -> list[Listed]:
    """The likely detections, with the rest of their solids; then every solid that is still left."""
    judged = ((_judged(each, model), each.candidate.rows) for each in detections)
    listed = _with_their_solids(
        [Listed(target, rows) for target, rows in judged if target], found, xyz
    )
    free = ~held_by(listed, len(xyz))

    def row(rows: Array) -> Target:
        target = measure(Candidate(rows), xyz, ground)
        return by_geometry(target, ground.at(target.x, target.y)[1])

    for solid in found.solids:
        if len(rows := solid[free[solid]]) and free[solid[xyz[solid, 2].argmax()]]:
            target = row(rows)
            if is_proud(target, ground.at(target.x, target.y)[1]):
                listed.append(Listed(target, rows))
    listed = _join_fragments(listed, xyz, row)
    listed = [replace(each, target=marked_if_artefact(each.target)) for each in listed]
    for rows in found.connected(free & (found.classes == np.uint8(PointClass.STRUCTURE))):
        if len(rows) >= FEWEST_ON_STRUCTURE or found.ground.scale > 1:
            target = replace(row(rows), label="structure", remark="")
            listed.append(Listed(target, rows, PointClass.STRUCTURE))
    for rows in (rows for rows in found.doubtful if free[rows].all()):
        target = row(rows)
        target = replace(target, label="unknown", score=DOUBT * target.score, remark=MAY_BE_NOISE)
        listed.append(Listed(target, rows, PointClass.HIGH_NOISE))
    return listed


def renamed(listed: Listed, classifier: Model, xyz: Array, height: Array) -> Listed:
    """A small object under a classifier's label, or as unknown if no label is likely."""
    target, rows = listed.target, listed.rows
    if listed.kind != PointClass.OBJECT or target.label == "obstruction":
        return listed
    odds = classify(classifier, [np.column_stack([xyz[rows, :2], height[rows]])])[0]
    label = classifier.labels[odds.argmax()]
    label = label if odds.max() >= LISTED_FROM and is_possible(label, target) else "unknown"
    chance = 1.0 if label == "unknown" else float(odds.max())
    return replace(listed, target=replace(target, label=label, score=target.score * chance))


def _join_fragments(
    listed: list[Listed], xyz: Array, row: Callable[[Array], Target]
) -> list[Listed]:
    """The ribs of a wreck, or the tufts of a clump of weed, as one row. Obstructions stay apart."""
    parts = [each for each in listed if each.target.label in _UNNAMED]
    if len(parts) < 2:
        return listed
    cells = [np.unique(xyz[each.rows, :2] // (FRAGMENT_GAP / 4) @ (1, 1j)) for each in parts]
    part, places = np.repeat(np.arange(len(parts)), list(map(len, cells))), np.concatenate(cells)
    is_large = np.array([each.target.label == "obstruction" for each in parts])
    small = np.flatnonzero(~is_large[part])
    xy = np.column_stack([places.real, places.imag])
    links = pairs_within(xy[small], xy, 4).T
    joined = [each for each in listed if each.target.label not in _UNNAMED]
    for group in groups(components(len(parts), np.stack([part[small[links[0]]], part[links[1]]]))):
        if len(group) == 1:
            joined.append(parts[group[0]])
            continue
        rows = np.concatenate([parts[number].rows for number in group])
        top = max((parts[number].target for number in group), key=lambda target: target.z_top)
        target = replace(row(rows), top_x=top.top_x, top_y=top.top_y, z_top=top.z_top)
        if not is_large[group].any() and target.length < WRECK_LENGTH:
            target = replace(target, label="unknown")
        joined.append(Listed(target, rows))
    return joined


def _judged(seen: Detection, model: Model) -> Target | None:
    """A network without calibration is taken at its word."""
    target, proposal = seen.target, seen.candidate.proposal
    if model.calibration:
        return judge(target, seen.evidence, proposal is not None, model.calibration)
    if proposal and proposal.presence >= model.named_from:
        return replace(target, score=proposal.presence)
    return judge(replace(target, label="unknown"), seen.evidence, bool(proposal), UNCALIBRATED)


def _with_their_solids(listed: list[Listed], found: Segmentation, xyz: Array) -> list[Listed]:
    """Each target takes the unclaimed soundings of its solid that lie over or beside it.

    An obstruction's least depth also counts whatever lies on it.
    """
    owner = np.full(len(xyz), -1, np.int32)
    for number, each in enumerate(listed):
        owner[each.rows] = number
    members, borne = [[each.rows] for each in listed], [[np.empty(0, int)] for _ in listed]
    for rows in found.solids:
        held, rest = rows[owner[rows] >= 0], rows[owner[rows] < 0]
        if (
            len(held)
            and listed[chief := np.bincount(owner[held]).argmax()].target.label == "obstruction"
        ):
            borne[chief].append(rows[[xyz[rows, 2].argmax()]])
        if len(held) and len(rest):
            held = held[np.lexsort(xyz[held].T)]  # so that ties do not follow the input's order
            distance, nearest = KDTree(xyz[held, :2]).query(xyz[rest, :2])
            heir = np.where(distance < ATTACHED, owner[held[nearest]], -1)
            for number in np.unique(heir[heir >= 0]):
                members[number].append(rest[heir == number])
    completed = []
    for each, own, tops in zip(listed, map(np.concatenate, members), borne, strict=True):
        target = with_top(each.target, xyz[np.concatenate([own, *tops])])
        completed.append(Listed(replace(target, points=len(own)), own))
    return completed
