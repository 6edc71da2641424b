"""The little that is kept of each survey's scour. It is plain data, so it can be stored."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from pyproj import CRS

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile
from leadline.change.scour.checks import PileCheck, Status, check_open_bed
from leadline.change.scour.reference import AsBuilt
from leadline.change.scour.result import Scour
from leadline.change.sections import Profile, Section, SectionLine
from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.io.datums import vertical_datum

OPEN_BED = "Lowest bed"


class PlainFrame(NamedTuple):
    """A `Frame` as text and numbers."""

    wkt: str
    metres_per_unit: float
    datum: str

    @classmethod
    def of(cls, frame: Frame) -> PlainFrame:
        wkt = frame.crs.to_wkt() if frame.crs else ""
        return cls(wkt, float(frame.metres_per_unit), vertical_datum(frame))

    def within(self, site: PlainFrame | None) -> PlainFrame:
        """The frame to measure in: the site's, on the first datum that any survey names."""
        return site._replace(datum=site.datum or self.datum) if site else self

    def restored(self) -> Frame:
        return Frame(CRS(self.wkt) if self.wkt else None, self.metres_per_unit, self.datum)


class BedCut(NamedTuple):
    """The bed along a line, at positions in metres that mean the same in every survey."""

    name: str
    along: Array
    bed: Profile

    @classmethod
    def of(cls, section: Section, start: float = 0.0) -> BedCut:
        return cls(section.line.name, start + section.along, section.profiles[-1])


@dataclass(frozen=True, eq=False)
class PileRecord:
    """One pile in one survey, as in its `PileCheck`. `lowest` is None if it was not measured.

    Attributes:
        cuts: through its centre, along x and along y.
        watched: whether a fixed head sounded all of it that the head can ever see.
    """

    pile: Pile
    footing_status: Status
    trigger_status: Status
    unseen: str
    lowest: Estimate | None = None
    depth: Estimate | None = None
    volume: Estimate | None = None
    total_scour: Estimate | None = None
    cuts: tuple[BedCut, ...] = ()
    watched: bool = False

    @classmethod
    def of(cls, check: PileCheck, scour: Scour) -> PileRecord:
        pile, statuses = (
            replace(check.pile, origin=None),
            (check.footing_status, check.trigger_status),
        )
        found = check.lowest, check.depth, check.volume, check.total_scour
        cuts, watched = _cuts_through(check, scour), check.watched_low is not None
        return cls(pile, *statuses, check.unseen, *found, cuts, watched)

    @classmethod
    def missing(cls, pile: Pile, why: str) -> PileRecord:
        def status(level: float | None) -> Status:
            return "" if level is None else "not surveyed"

        return cls(pile, status(pile.footing), status(pile.trigger), why)


@dataclass(frozen=True, eq=False)
class SurveyRecord:
    """One survey's piles or, if it has none, its lowest bed.

    Attributes:
        cuts: along the lines that were asked for.
        own_frame, frame: that of the file, and that in which it was measured.
        warnings, notes: sentences on what limits the results, and on how the file was read.
    """

    piles: tuple[PileRecord, ...]
    cuts: tuple[BedCut, ...]
    own_frame: PlainFrame
    frame: PlainFrame
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, scour: Scour, own_frame: PlainFrame, frame: PlainFrame) -> SurveyRecord:
        checks = [check for check in scour.piles if check.pile.found != "none"]
        piles = tuple(PileRecord.of(check, scour) for check in checks or [_open_bed(scour)])
        cuts = tuple(map(BedCut.of, scour.sections))
        return cls(piles, cuts, own_frame, frame, scour.warnings, scour.bed.notes)


def _open_bed(scour: Scour) -> PileCheck:
    """The lowest place, with the doubts of every hole. Holes come and go, so none is followed."""
    place = Pile(scour.cells.xy[[scour.elevation.argmin()]], found="none")
    checks = scour.piles or check_open_bed(scour.bed, [*scour.holes], place, AsBuilt(None), False)
    deepest = min(checks, key=lambda check: check.lowest.value)
    return replace(
        deepest,
        pile=replace(deepest.pile, name=OPEN_BED),
        lowest=deepest.lowest._replace(low=min(check.lowest.low for check in checks)),
        unseen=next((check.unseen for check in checks if check.unseen), ""),
    )


def _cuts_through(check: PileCheck, scour: Scour) -> tuple[BedCut, ...]:
    centre, reach = check.pile.centre, max(4 * check.pile.reach, 10 * scour.bed.spacing)
    if hole := check.hole:
        reach = max(reach, 0.65 * hole.grid.cell * max(hole.grid.shape))
    lines = tuple(
        SectionLine(name, centre + np.outer([-reach, reach], axis))
        for name, axis in zip("xy", np.eye(2), strict=True)
    )
    return tuple(map(BedCut.of, replace(scour, lines=lines).sections, centre - reach))
