"""The monitoring series and report."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

from leadline.change.estimate import Estimate
from leadline.change.monitoring.history import PileHistory
from leadline.change.monitoring.records import BedCut, PileRecord
from leadline.change.monitoring.result import Monitoring
from leadline.change.piles import Pile
from leadline.change.sections import Profile
from leadline.io.staging import staged_folder
from leadline.io.text.writing import write_csv
from leadline.reporting.digits import interval
from leadline.reporting.figures import Picture, legend_below, new_axes, picture
from leadline.reporting.page import Verdict, write_page
from leadline.reporting.sections import LEVEL_STYLES, CutPier, draw_section

OUTPUTS = ("series.csv", "report.html")
_ESTIMATES = ("lowest", "depth", "volume", "total_scour")
_COLUMNS = (
    *("date", "pile"),
    *(name + end for name in (*_ESTIMATES, "rate") for end in ("", "_low", "_high")),
    *("trigger", "trigger_status", "footing", "footing_status"),
    *("not_surveyed", "survey", "problem"),
)
_GRAPHS = {
    "lowest": ("Lowest bed", "Elevation (m)"),
    "depth": ("Depth of the hole", "Depth (m)"),
    "volume": ("Volume of the hole", "Volume (m³)"),
}
_MOST_SHEETS, _MOST_DATES, _MOST_ALARMS = 12, 5, 3
_YEAR = 365.25


def write_monitoring(monitoring: Monitoring, folder: Path | str) -> None:
    """Write the series and the report into a folder: both or, on failure, neither."""
    visits = monitoring.visits
    records = [(visit.date, visit.record) for visit in visits if visit.record]
    piles = sorted(monitoring.piles, key=lambda history: not _is_alarming(history.records[-1]))
    asked = zip(*([(day, cut) for cut in record.cuts] for day, record in records), strict=True)
    origins = [visit.origin for visit in visits if visit.origin]
    with staged_folder(Path(folder)) as scratch:
        write_csv(scratch / OUTPUTS[0], _COLUMNS, _rows(monitoring))
        write_page(
            scratch / OUTPUTS[1],
            "monitor.html",
            title=f"Scour monitoring to {visits[-1].date}",
            verdict=verdict(monitoring),
            inputs={**({"Surveys": origins} if origins else {}), **monitoring.inputs},
            monitoring=monitoring,
            unsaid=monitoring.alarms[_MOST_ALARMS:],
            piles=piles,
            rate=lambda estimate: _rate_text(monitoring, estimate),
            frame=records[-1][1].frame.restored() if records else None,
            sheets=[(each.pile.name, _sheet(each)) for each in piles[:_MOST_SHEETS]],
            sections=[
                _overlay(f"Section {cuts[0][1].name}", _spread(cuts))
                for cuts in [*asked][:_MOST_SHEETS]
            ],
        )


def verdict(monitoring: Monitoring) -> Verdict:
    """The gravest alarms or, with none, how far the latest survey can be called safe."""
    latest = [history.records[-1] for history in monitoring.piles]
    statuses = [{record.footing_status, record.trigger_status} for record in latest]
    if monitoring.alarms:
        action = "survey again now, and until then do not take the foundation to be safe."
        if any(each & {"below", "uncertain"} for each in statuses):
            action = "have an engineer assess the foundation now."
        return Verdict("danger", " ".join(monitoring.alarms[:_MOST_ALARMS]), action)
    unchecked = sum(
        found == {""} for found, record in zip(statuses, latest, strict=True) if record.lowest
    )
    if unchecked:
        finding = f"{unchecked} place(s) have no footing or trigger level, so raise no alarm."
        return Verdict("caution", finding, "give each pile's footing and trigger levels.")
    day = monitoring.visits[-1].date
    finding = f"On {day} the bed was above every footing and trigger level that was given."
    if any("not surveyed" in each for each in statuses):
        finding = f"On {day} the bed that the head can see was above its levels. Some is hidden."
        return Verdict("caution", finding, "survey the hidden sides too, and after any flood.")
    if monitoring.warnings:
        return Verdict("caution", finding, "weigh the warnings below.")
    return Verdict("clear", finding, "survey again as planned, and after any flood.")


def summary(monitoring: Monitoring) -> Iterator[str]:
    """For the terminal: the gaps, a line for each pile, and then every alarm or the verdict."""
    yield from (f"Gap on {v.date}: {v.problem}" for v in monitoring.visits[:-1] if v.problem)
    for history in monitoring.piles:
        if lowest := history.records[-1].lowest:
            trend = f" Trend {_rate_text(monitoring, history.trend)}." if history.trend else ""
            yield f"{history.pile.name}: lowest bed {interval(lowest)} m.{trend}"
    yield from [f"ALARM: {each}" for each in monitoring.alarms] or [verdict(monitoring).finding]


def _rate_text(monitoring: Monitoring, daily: Estimate | None) -> str:
    """By the year for a series that spans one."""
    if daily is None:
        return "not known"
    days = (monitoring.visits[-1].date - monitoring.visits[0].date).days
    scale, unit = (_YEAR, "m a year") if days > _YEAR else (1000, "mm a day")
    return f"{interval(Estimate(*(scale * end for end in daily)))} {unit}"


def _is_alarming(record: PileRecord) -> bool:
    return bool({record.footing_status, record.trigger_status} - {"above", ""})


def _rows(monitoring: Monitoring) -> Iterator[list[object]]:
    for number, visit in enumerate(monitoring.visits):
        for history in monitoring.piles:
            record, pile = history.records[number], history.pile
            estimates = *(getattr(record, name) for name in _ESTIMATES), history.rates[number]
            yield [
                *(visit.date, pile.name),
                *(end for estimate in estimates for end in estimate or (None,) * 3),
                *(pile.trigger, record.trigger_status, pile.footing, record.footing_status),
                *(record.unseen, visit.name, visit.problem),
            ]
        if not monitoring.piles:  # no survey was measured
            known = {"date": visit.date, "survey": visit.name, "problem": visit.problem}
            known |= dict.fromkeys(("trigger_status", "footing_status"), "not surveyed")
            yield [known.get(column) for column in _COLUMNS]


def _sheet(history: PileHistory) -> list[Picture]:
    """A pile's graphs, and its sections on the dates that tell most."""
    pairs = zip(history.dates, history.records, strict=True)
    measured = [(day, record) for day, record in pairs if record.lowest]
    deepest = int(np.argmin([record.lowest.value for _, record in measured if record.lowest]))
    shown = _spread(measured, deepest)
    graphs = [name for name in _GRAPHS if any(getattr(record, name) for _, record in measured)]
    pictures = [_graph(history, name) for name in graphs]
    for axis, name in enumerate("xy"):
        cuts = [(day, record.cuts[axis]) for day, record in shown]
        start = history.pile.centre[axis]
        pictures.append(_overlay(f"Section along {name}", cuts, start, _cut(history.pile, axis)))
    return pictures


def _spread(dated: Sequence[Any], also: int = 0) -> list[Any]:
    """The first, the last two, `also`, and others evenly between: as many as can be told apart."""
    last = len(dated) - 1
    even = np.linspace(0, last, _MOST_DATES).round().astype(int)[[2, 1, 3]].tolist()
    rows = [*dict.fromkeys([last, 0, also, max(last - 1, 0), *even])][:_MOST_DATES]
    return [dated[row] for row in sorted(rows)]


def _cut(pile: Pile, axis: int) -> list[CutPier]:
    offsets = np.linspace(-pile.reach, pile.reach, 201)
    inside = offsets[pile.distance(pile.centre + np.outer(offsets, np.eye(2)[axis])) <= 1e-6]
    start, end = inside[[0, -1]] if len(inside) else (0.0, 0.0)
    name = "" if pile.found == "none" else pile.name
    return [CutPier(name, start, end, pile.footing, pile.trigger)]


def _overlay(
    title: str,
    cuts: Sequence[tuple[date, BedCut]],
    start: float = 0.0,
    piers: Sequence[CutPier] = (),
) -> Picture:
    """Each date's bed, with distances counted from `start`."""
    known = np.concatenate([cut.along[np.isfinite(cut.bed.z)] for _, cut in cuts])
    known = known if len(known) > 1 else cuts[-1][1].along
    along = np.linspace(known.min(), known.max(), 400)
    profiles = []
    for day, cut in cuts:
        z, sigma, seen = (np.interp(along, cut.along, v, np.nan, np.nan) for v in cut.bed[1:])
        profiles.append(Profile(str(day), z, sigma, seen > 0.5))
    return draw_section(title, along - start, profiles, piers)


def _graph(history: PileHistory, name: str) -> Picture:
    """One quantity with its intervals. The line breaks wherever a survey gave none."""
    title, label = _GRAPHS[name]
    axes, days = new_axes(title, left=0.85, below=0.75), date2num(history.dates)
    rows = [getattr(record, name) or (np.nan,) * 3 for record in history.records]
    value, low, high = np.array(rows).T
    size = 4 if len(days) < 60 else 1.5
    axes.vlines(days, low, high, color="#08415c", alpha=0.35, linewidth=size / 1.5)
    axes.plot(days, value, "o-", color="#08415c", ms=size, linewidth=1, label="Survey")
    if unseen := [day for day, record in zip(days, history.records, strict=True) if record.unseen]:
        foot = [0.04] * len(unseen)
        marks: Any = {"transform": axes.get_xaxis_transform(), "label": "Not fully surveyed"}
        axes.plot(unseen, foot, "x", color="#9a6200", **marks)
    if name == "lowest":
        for kind, style in LEVEL_STYLES.items():
            if (level := getattr(history.pile, kind)) is not None:
                axes.axhline(level, **style)
                axes.update_datalim([(days[0], level)])
    else:
        axes.update_datalim([(days[0], 0)])
    margin = max(timedelta(days=2), (history.dates[-1] - history.dates[0]) / 25)
    axes.set(xlim=(history.dates[0] - margin, history.dates[-1] + margin), ylabel=label)
    axes.margins(y=0.12)
    axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=7))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    axes.ticklabel_format(axis="y", useOffset=False, style="plain")
    legend_below(axes, columns=4)
    return picture(axes, f"{title} at {history.pile.name}, by date")
