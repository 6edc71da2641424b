"""Giving each proposal its points, and making candidates of whatever else stands proud."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.detection.proposals import FEWEST_POINTS, Proposal

MARGIN = 0.1  # round a proposal's box, for noise in the points
PIPE_GAP = 0.8
FLIER_GAP = 0.25
TOWERING = 0.8  # a clump that rises this far above a candidate is no part of it


class HasRows(Protocol):
    @property
    def rows(self) -> Array: ...


@dataclass(frozen=True, eq=False)
class Candidate:
    """Rows of points that may be one object, and the network's proposal for them, if any."""

    rows: Array
    proposal: Proposal | None = None
    label: str = "unknown"
    joined: bool = False  # grown beyond its proposal
    shared: float = 0.0  # the share of its points that surer proposals hold too
    contested: float = 0.0  # the same, for surer proposals of another label
    on_deck: bool = False  # of a larger solid, and not on the bed

    @property
    def sureness(self) -> float:
        return self.proposal.presence * self.proposal.odds.max() if self.proposal else 0.0


def claim_points(
    proposals: list[Proposal], labels: tuple[str, ...], xy: Array, rows: Array
) -> list[Candidate]:
    """Share out the object points in `rows`, each to the proposal that holds it most centrally.

    A doubtful proposal whose points mostly lie in surer ones' boxes is a second sight of those.
    """
    rows = rows[np.argsort(xy[:, 0][rows])]
    points = xy[rows, :2]
    kept: list[Candidate] = []
    owner, nearest = np.full(len(rows), -1), np.full(len(rows), np.inf)
    east, north = np.ascontiguousarray(points.T)
    for proposal in proposals:
        box, margin = proposal.box, MARGIN + proposal.error
        span = (box.length + box.width) / 2 + 2 * margin
        first, last = np.searchsorted(east, (box.x - span, box.x + span))
        near = first + np.flatnonzero(np.abs(north[first:last] - box.y) < span)
        scaled = box.local(points[near]) / (box.length / 2 + margin, box.width / 2 + margin)
        reach = np.sqrt(np.sqrt(np.add(*np.square(np.square(scaled)).T)))
        near, reach = near[reach < 1.1], reach[reach < 1.1]
        rivals, label = owner[near[nearest[near] < 0.95]], labels[proposal.odds.argmax()]
        if len(near) < FEWEST_POINTS or len(rivals) > (0.3 + proposal.presence) * len(near):
            continue
        contested = sum(
            n for r, n in zip(*np.unique_counts(rivals), strict=True) if kept[r].label != label
        )
        won = reach < nearest[near]
        owner[near[won]], nearest[near[won]] = len(kept), reach[won]
        shares = len(rivals) / len(near), contested / len(near)
        kept.append(Candidate(near, proposal, label, False, *shares))
    found = [replace(c, rows=rows[c.rows[owner[c.rows] == n]]) for n, c in enumerate(kept)]
    return [candidate for candidate in found if len(candidate.rows) >= FEWEST_POINTS]


def without_fliers(candidate: Candidate, z: Array) -> Candidate:
    """Leave out a minority of points that hang well above the rest, as a fish over a tire does."""
    upper = np.sort(z[candidate.rows])[int(0.6 * len(candidate.rows)) :]
    gaps = np.flatnonzero(np.diff(upper) > FLIER_GAP)
    if not len(gaps):
        return candidate
    return replace(candidate, rows=candidate.rows[z[candidate.rows] <= upper[gaps[0]]])


def add_clumps(candidates: list[Candidate], clumps: list[Array], xy: Array) -> list[Candidate]:
    """A clump at a candidate's edge is part of it. Any other is a candidate itself."""
    candidates, loose = list(candidates), []
    boxes = [c.proposal.box for c in candidates if c.proposal]
    centres = np.reshape([(box.x, box.y) for box in boxes], (-1, 2))
    lengths = np.array([box.length for box in boxes])
    for rows in clumps:
        points = xy[rows]
        for number in np.flatnonzero(np.hypot(*(centres - points[:, :2].min(0)).T) < lengths + 1):
            host = candidates[number]
            towers = points[:, 2].max() > xy[host.rows, 2].max() + TOWERING
            if not towers and np.mean(boxes[number].reach(points, margin=0.3) < 1) > 0.7:
                candidates[number] = replace(host, rows=np.concatenate([host.rows, rows]))
                break
        else:
            loose.append(Candidate(rows))
    return candidates + loose


def held_by(holders: Iterable[HasRows], count: int) -> Array:
    """Which of so many points are among the rows of any."""
    held = np.zeros(count, dtype=bool)
    for holder in holders:
        held[holder.rows] = True
    return held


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
    for number in np.flatnonzero(np.abs(line.local(starts)[:, 1]) < line.width + 3):
        along, across = np.abs(line.local(xy[others[number].rows])).T
        drift = 0.08 + 0.03 * np.maximum(along - line.length / 2, 0)
        if (
            along.min() < line.length / 2 + PIPE_GAP
            and np.mean(across < line.width * 0.7 + drift) > 0.85
        ):
            return others[number]
    return None
