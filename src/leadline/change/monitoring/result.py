"""What a series of surveys shows, and whether it calls for an alarm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np

from leadline.change.monitoring.history import PileHistory, Visit, follow_piles
from leadline.core.origin import Origin

_SHORTEST_WAIT = 2.0  # days
_FINDINGS = {
    "below": "is below its {} level",
    "uncertain": "may be below its {} level",
    "not surveyed": "cannot be shown to be above its {} level",
}


@dataclass(frozen=True, eq=False)
class Monitoring:
    """Dated surveys of one site. `leadline.write` writes it.

    Attributes:
        visits: oldest first.
        today: the day from which the latest survey's age is counted.
        max_age: the days after which it is stale, which is an alarm.
        inputs: the files that served every survey, by their part, such as "Piles".
        fitted: how many surveys had no stored result to use.
    """

    visits: tuple[Visit, ...]
    today: date
    max_age: float | None = None
    inputs: Mapping[str, Sequence[Origin]] = field(default_factory=dict)
    fitted: int = 0

    @cached_property
    def piles(self) -> tuple[PileHistory, ...]:
        """Every pile that any survey had, in the order in which they were first seen."""
        return tuple(follow_piles(self.visits))

    @property
    def age(self) -> int:
        """Of the latest survey, in days."""
        return (self.today - self.visits[-1].date).days

    @cached_property
    def alarms(self) -> tuple[str, ...]:
        """A sentence for each cause, gravest first. With any, `leadline monitor` exits with 3."""
        return (*self._on_levels("below", "uncertain"), *self._on_latest(), *self._on_unseen())

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Sentences on what limits these results, short of an alarm."""
        latest = self.visits[-1]
        own = latest.record.warnings if latest.record else ()
        return (*self._on_series(), *latest.notes, *own)

    def _on_levels(self, *statuses: str) -> Iterator[str]:
        for status in statuses:
            for kind in ("footing", "trigger"):
                for history in self.piles:
                    record, pile = history.records[-1], history.pile
                    lasting = record.watched and status == "not surveyed"  # so only a warning
                    if getattr(record, f"{kind}_status") == status and not lasting:
                        bed = (
                            "The lowest bed" if pile.found == "none" else f"The bed at {pile.name}"
                        )
                        why = f": {record.unseen}" if status == "not surveyed" else ""
                        yield f"{bed} {_FINDINGS[status].format(kind)}{why}."

    def _on_unseen(self) -> Iterator[str]:
        if self.visits[-1].record:
            yield from self._on_levels("not surveyed")

    def _on_latest(self) -> Iterator[str]:
        latest = self.visits[-1]
        subject = f"The latest survey, of {latest.date},"
        if latest.problem:
            finding = "is unfinished" if latest.record else "could not be measured"
            yield f"{subject} {finding}. {latest.problem}"
        if self.max_age is not None and self.age > self.max_age:
            yield f"{subject} is stale: it is {self.age:,} days old, past {self.max_age:g}."
        if self.max_age is not None and self.age < -1:  # a day allows for time zones
            yield f"{subject} is dated after today, so it may hide newer ones."

    def _on_series(self) -> Iterator[str]:
        *earlier, latest = self.visits
        if gaps := [visit.date for visit in earlier if visit.problem]:
            yield f"{len(gaps):,} earlier survey(s) failed or stopped short, last on {gaps[-1]}."
        dates = [visit.date for visit in self.visits]
        if self.max_age is None and dates[0] < latest.date and self.age > longest_wait(dates):
            yield f"The latest survey is {self.age:,} days old, over twice the usual interval."
        if self.max_age is None and self.age < -1:
            yield f"The latest survey is dated {latest.date}, which is after today."
        for history in self.piles:
            name = history.pile.name
            *before, now = ({each.footing_status, each.trigger_status} for each in history.records)
            passed = [day for day, found in zip(dates, before, strict=False) if "below" in found]
            if passed and "below" not in now:
                yield f"{name} was below a level on {passed[-1]}; what refills a hole is loose."
            record = history.records[-1]
            if record.unseen and record.watched:
                yield f"{name} is watched only where the head can see it: {record.unseen}."
            elif record.unseen and now == {""} and latest.record:
                yield f"{name} was not surveyed all round: {record.unseen}."


def longest_wait(dates: Sequence[date]) -> float:
    """The days after which the next survey is overdue: twice their median interval."""
    intervals = np.diff(sorted({day.toordinal() for day in dates}))
    return 2 * float(np.median(intervals)) if len(intervals) else _SHORTEST_WAIT
