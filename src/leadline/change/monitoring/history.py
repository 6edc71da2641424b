"""Each pile through time: which pile is which, and how fast its bed is moving."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from math import hypot

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import stdtrit

from leadline.change.estimate import Estimate
from leadline.change.monitoring.records import PileRecord, SurveyRecord
from leadline.change.piles import Pile
from leadline.core.origin import Origin

_NO_MATCH = 1e12  # metres: further than any two piles that could be one


@dataclass(frozen=True, eq=False)
class Visit:
    """One dated survey.

    Attributes:
        record: what it shows; None if it could not be measured.
        problem: why it failed or is unfinished; empty if it is sound.
        origin: its file, if that could be read.
        notes: sentences on its date.
    """

    name: str
    date: date
    record: SurveyRecord | None = None
    problem: str = ""
    origin: Origin | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class PileHistory:
    """One pile's `records`, with one for each of the `dates`. Falls are negative.

    Attributes:
        pile: as it was last seen, under the name that it was first given.
    """

    pile: Pile
    dates: tuple[date, ...]
    records: tuple[PileRecord, ...]

    @cached_property
    def rates(self) -> tuple[Estimate | None, ...]:
        """Of the lowest bed in metres a day, at each survey since the last day it was measured."""
        rates: list[Estimate | None] = []
        measured: dict[date, Estimate] = {}
        for day, record in zip(self.dates, self.records, strict=True):
            before = next((each for each in reversed(measured) if each < day), None)
            if record.lowest and before:
                rates.append(_rate(measured[before], record.lowest, (day - before).days))
            else:
                rates.append(None)
            if record.lowest:
                measured[day] = record.lowest
        return tuple(rates)

    @cached_property
    def trend(self) -> Estimate | None:
        """The least-squares slope of the lowest bed in metres a day; None without two dates.

        Its interval is the wider of those from the surveys' own and from their scatter about it.
        """
        pairs = zip(self.dates, self.records, strict=True)
        rows = [(day.toordinal(), *record.lowest) for day, record in pairs if record.lowest]
        if len({row[0] for row in rows}) < 2:
            return None
        days, z, low, high = np.array(rows).T
        days, z, spare = days - days.mean(), z - z.mean(), len(rows) - 2
        weights = days / (days @ days)
        slope, half = float(weights @ z), float(np.linalg.norm(weights * (high - low) / 2))
        if spare:
            scatter = np.linalg.norm(z - slope * days) / np.sqrt(spare)
            half = max(half, float(stdtrit(spare, 0.975) * scatter * np.linalg.norm(weights)))
        return Estimate(slope, slope - half, slope + half)


def follow_piles(visits: Sequence[Visit]) -> list[PileHistory]:
    """Match each survey's piles, by position, with those of the surveys before it."""
    known: list[Pile] = []
    seen: list[dict[int, PileRecord]] = []
    for number, visit in enumerate(visits):
        records = visit.record.piles if visit.record else ()
        matches = _matches([record.pile for record in records], known)
        for row, record in enumerate(records):
            pile = record.pile
            if row in matches:
                known[matches[row]] = replace(pile, name=known[matches[row]].name)
                seen[matches[row]][number] = record
            else:
                name = f"P{1 + sum(each.found != 'none' for each in known)}"
                known.append(pile if pile.found in ("given", "none") else replace(pile, name=name))
                seen.append({number: record})
    return [
        PileHistory(
            pile,
            tuple(visit.date for visit in visits),
            tuple(records.get(n) or _absent(pile, visit) for n, visit in enumerate(visits)),
        )
        for pile, records in zip(known, seen, strict=True)
    ]


def _matches(piles: Sequence[Pile], known: Sequence[Pile]) -> dict[int, int]:
    """The nearest one-to-one pairing of piles that touch. The open bed pairs only with itself."""
    if not piles or not known:
        return {}
    centres = np.array([pile.centre for pile in known])
    radii = np.array([pile.diameter / 2 for pile in known])
    is_open = np.array([pile.found == "none" for pile in known])
    cost = np.empty((len(piles), len(known)))
    for row, pile in enumerate(piles):
        is_same = is_open if pile.found == "none" else ~is_open & (pile.distance(centres) <= radii)
        cost[row] = np.where(is_same, np.hypot(*(centres - pile.centre).T), _NO_MATCH)
    pairs = zip(*linear_sum_assignment(cost), strict=True)
    return {int(row): int(column) for row, column in pairs if cost[row, column] < _NO_MATCH}


def _absent(pile: Pile, visit: Visit) -> PileRecord:
    if visit.record is None:
        return PileRecord.missing(pile, "the survey could not be measured")
    if pile.found == "none":
        return PileRecord(pile, "", "", "")  # this survey's piles are checked in its place
    return PileRecord.missing(pile, "it was not found in this survey")


def _rate(before: Estimate, after: Estimate, days: int) -> Estimate:
    rise = after.value - before.value
    low = rise - hypot(after.value - after.low, before.high - before.value)
    high = rise + hypot(after.high - after.value, before.value - before.low)
    return Estimate(rise / days, low / days, high / days)
