"""Giving each proposal its points, and making candidates of whatever else stands proud."""

from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.detection.proposals import Proposal

FEWEST_POINTS = 5
MARGIN = 0.1  # round a proposal's box, for noise in the points
PIPE_GAP = 0.8


@dataclass(frozen=True, eq=False)
class Candidate:
    """Rows of points that may be one object, and the network's proposal for them, if any."""

    rows: Array
    proposal: Proposal | None = None
    label: str = "unknown"
    joined: bool = False  # grown beyond its proposal


def claim_points(
    proposals: list[Proposal], labels: tuple[str, ...], xy: Array, rows: Array
) -> list[Candidate]:
    """Share out the object points in `rows`, each to the proposal that holds it most centrally.

    A proposal whose points mostly lie in surer proposals' boxes is a second sight of those.
    """
    rows = rows[np.argsort(xy[rows, 0], kind="stable")]
    points, kept = xy[rows, :2], []
    owner, nearest = np.full(len(rows), -1), np.full(len(rows), np.inf)
    east = np.ascontiguousarray(points[:, 0])
    for proposal in proposals:
        box, margin = proposal.box, MARGIN + proposal.error
        span = (box.length + box.width) / 2 + 2 * margin
        first, last = np.searchsorted(east, (box.x - span, box.x + span))
        near = first + np.flatnonzero(np.abs(points[first:last, 1] - box.y) < span)
        scaled = box.local(points[near]) / (box.length / 2 + margin, box.width / 2 + margin)
        reach = np.sum(np.square(np.square(scaled)), axis=1) ** 0.25
        near, reach = near[reach < 1.1], reach[reach < 1.1]
        own = np.count_nonzero(nearest[near] > 0.95)
        if own < max(FEWEST_POINTS, len(near) * (0.1 if proposal.presence > 0.7 else 0.45)):
            continue
        won = reach < nearest[near]
        owner[near[won]], nearest[near[won]] = len(kept), reach[won]
        kept.append((proposal, near))
    found = [
        Candidate(rows[near[owner[near] == number]], proposal, labels[proposal.odds.argmax()])
        for number, (proposal, near) in enumerate(kept)
    ]
    return [candidate for candidate in found if len(candidate.rows) >= FEWEST_POINTS]


def add_clumps(candidates: list[Candidate], clumps: list[Array], xy: Array) -> list[Candidate]:
    """A clump at a candidate's edge is part of it. Any other is a candidate itself."""
    candidates, loose = list(candidates), []
    boxes = [c.proposal.box for c in candidates if c.proposal]
    centres = np.reshape([(box.x, box.y) for box in boxes], (-1, 2))
    lengths = np.array([box.length for box in boxes])
    for rows in clumps:
        if len(rows) < FEWEST_POINTS:
            continue
        points = xy[rows]
        for number in np.flatnonzero(np.hypot(*(centres - points[0, :2]).T) < lengths + 1):
            host = candidates[number]
            if np.mean(boxes[number].reach(points, margin=0.3) < 1) > 0.7:
                candidates[number] = replace(host, rows=np.concatenate([host.rows, rows]))
                break
        else:
            loose.append(Candidate(rows))
    return candidates + loose


def join_pipes(candidates: list[Candidate], xy: Array) -> list[Candidate]:
    """The network sees a few metres at once, so a long pipe arrives as pieces in a line."""
    pending, done = list(candidates), []
    while pipe := next((c for c in pending if c.label == "pipe"), None):
        pending.remove(pipe)
        while piece := _continuation(pipe, pending, xy):
            pending.remove(piece)
            pipe = replace(pipe, rows=np.concatenate([pipe.rows, piece.rows]), joined=True)
        done.append(pipe)
    return done + pending


def _continuation(pipe: Candidate, others: list[Candidate], xy: Array) -> Candidate | None:
    line = Footprint.around(xy[pipe.rows], trim=0.01)
    others = [other for other in others if other.label in ("pipe", "unknown")]
    starts = xy[[other.rows[0] for other in others]]
    for number in np.flatnonzero(np.abs(line.local(starts)[:, 1]) < line.width + 1):
        along, across = np.abs(line.local(xy[others[number].rows])).T
        drift = 0.08 + 0.03 * np.maximum(along - line.length / 2, 0)
        if (
            along.min() < line.length / 2 + PIPE_GAP
            and np.mean(across < line.width * 0.7 + drift) > 0.85
        ):
            return others[number]
    return None
