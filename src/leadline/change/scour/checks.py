"""Checking the bed at each pile against its footing and trigger levels."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile
from leadline.change.scour.depth import bottom_at_face
from leadline.change.scour.face import REPOSE, Face
from leadline.change.scour.hole import Hole
from leadline.change.scour.reference import AsBuilt
from leadline.change.scour.window import Window, grid_across
from leadline.surfaces.fit import FittedBed

Status = Literal["above", "below", "uncertain", "not surveyed", ""]


@dataclass(frozen=True, eq=False)
class PileCheck:
    """The bed at one pile's face, in metres. Each estimate has a 95% interval.

    Attributes:
        x, y, lowest: the lowest bed that was sounded there. The interval's lower end also allows
            for the bed falling away wherever it was not.
        unseen: what was not surveyed, in words; empty if the face was sounded all round.
        hole: the one that the pile stands in, if any.
        depth: of that hole at this pile's face, below the ambient bed.
        total_scour: the lowest bed's depth below the reference bed, if one was given.
        bed_inside: whether bed was sounded within the outline. It then counts too.
        watched_low: as for `Face`. What is then unseen is only what the head can never see.
    """

    pile: Pile
    x: float
    y: float
    lowest: Estimate
    unseen: str = ""
    hole: Hole | None = None
    depth: Estimate | None = None
    total_scour: Estimate | None = None
    bed_inside: bool = False
    watched_low: float | None = None

    def status(self, level: float | None) -> Status:
        """Whether the bed is "above" a level, "below" it, or too near to say: "uncertain".

        Unless what was seen reaches the level, a face with an unseen part is "not surveyed".
        """
        if level is None:
            return ""
        if self.lowest.high < level:
            return "below"
        seen = self.lowest.value if self.watched_low is None else self.watched_low
        if self.unseen and seen > level:
            return "not surveyed"
        return "above" if self.lowest.low > level else "uncertain"

    @property
    def footing_status(self) -> Status:
        return self.status(self.pile.footing)

    @property
    def trigger_status(self) -> Status:
        return self.status(self.pile.trigger)

    @property
    def volume(self) -> Estimate | None:
        """Of the whole hole, which other piles may share."""
        return self.hole.volume if self.hole else None

    @property
    def embedment(self) -> Estimate | None:
        """The bed that remains above the footing level; negative if it is undermined."""
        footing = self.pile.footing
        return None if footing is None else Estimate(*(end - footing for end in self.lowest))


def check_face(face: Face, holes: list[Hole], as_built: AsBuilt) -> PileCheck:
    hole = next((hole for hole in holes if face.pile in hole.piles), None)
    depth = bottom_at_face(face, hole.ambient).depth if hole else None
    xy = face.xy[face.lowest_row()]
    x, y = xy.tolist()
    total = as_built.total_scour(xy, face.lowest, [face.pile])
    found = face.lowest, _unseen_part(face), hole, depth, total
    return PileCheck(face.pile, x, y, *found, face.has_bed_inside, face.watched_low)


def check_open_bed(
    bed: FittedBed, holes: list[Hole], lowest: Pile, as_built: AsBuilt, expected_pile: bool
) -> list[PileCheck]:
    """With no pile to check, check the bottom of each hole or else the `lowest` place of all."""
    window = Window.over(bed, grid_across(bed.bounds[0], bed.bounds[1], 150), [])
    has_gaps = not bed.measured(window.xy[window.inside], bed.spacing).all()
    gaps = "the survey has gaps, which may hide a pile or deeper bed" if has_gaps else ""
    checks = []
    for number, hole in enumerate(holes, start=1):
        place = replace(lowest, corners=np.array([[hole.x, hole.y]]), name=f"Hole {number}")
        unseen = "the hole reaches the survey's edge" if hole.truncated else gaps
        found = hole.lowest, unseen, hole, hole.depth, hole.total_scour
        checks.append(PileCheck(place, hole.x, hole.y, *found))
    if checks:
        return checks
    (z,), (sigma,) = bed.predict(lowest.corners)
    level = Estimate.of(max(z, bed.soundings[:, 2].min()), sigma)
    level = level._replace(low=level.low - REPOSE * (bed.beam_radius + bed.spacing / 2))
    unseen = "no pile or hole was found" if expected_pile else gaps
    total, (x, y) = as_built.total_scour(lowest.centre, level, []), lowest.centre.tolist()
    return [PileCheck(lowest, x, y, level, unseen, total_scour=total)]


def _unseen_part(face: Face) -> str:
    if face.pile.found == "gap":
        return "its outline is only a gap in the soundings, which may hide deeper bed"
    if not face.sounded.any():
        return f"no side was sounded, and the nearest soundings are {face.gap.min():,.2f} m off"
    if not face.blind_sides:
        return ""
    *others, last = face.blind_sides
    if others:
        return f"its {', '.join(others)} and {last} sides were not sounded all along"
    return f"its {last} side was not sounded all along"
