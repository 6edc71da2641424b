"""Reducing measured depths to chart datum, by a tide table and the transducer's draft."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.stream import Part, Stream
from leadline.io.datums import vertical_datum
from leadline.io.points.options import ReadOptions
from leadline.io.text.cells import posix_time
from leadline.io.text.table import Table, read_table
from leadline.io.units import split_unit, unit_name

DAY, WEEK = 86_400, 604_800
GPS_EPOCH, GPS_ADJUSTMENT = 315_964_800, 1e9
# The POSIX times from which GPS time ran 14, 15 ... seconds ahead of UTC.
LEAP_SECONDS = 1_136_073_600, 1_230_768_000, 1_341_100_800, 1_435_708_800, 1_483_228_800
CLOCKS = (  # best first
    *("time", "timestamp", "datetime", "date_time", "unix_time", "time_utc", "utc", "utc_time"),
    *("time_s", "time_ms", "ping_time", "gps_time", "gpstime", "time_of_day"),
)

HARMLESS_STEP = 1800  # seconds; a straight line is then within 1% of the tide's amplitude
LONGEST_STEP, STILL_WATER = 4 * 3600, 0.3  # over a longer step the water may move this many metres
GREATEST_RANGE = 20  # metres from the usual level; beyond it a height is a fill value

_HEIGHTS = ("height", "tide", "level", "verified", "observed", "predicted", "prediction", "stage")
_TIMES = ("time", "timestamp", "datetime", "utc", "date")
_OTHER_ZONE = re.compile(r"(?i:\blocal\b|(UTC|GMT) ?[+-] ?0?[1-9])|\b([A-Z]{1,2}[SD]T|[CEW]ET)\b")


@dataclass(frozen=True, eq=False)
class TideTable:
    """The water's height above chart datum in metres, at rising POSIX times."""

    source: str
    times: Array
    heights: Array
    notes: tuple[str, ...] = ()

    def at(self, times: Array) -> Array:
        """The height at each time, none of which may lie in a gap or beyond the table."""
        first, last = self.times[[0, -1]]
        if (outside := (times < first) | (times > last)).any():
            raise LeadlineError(
                f"{self.source}: runs from {_utc(first)} to {_utc(last)}, which leaves out the "
                f"soundings of {_utc(times[outside][0])}; extend it, or check the time zones."
            )
        step = (np.searchsorted(self.times, times) - 1).clip(0)
        between = (times > self.times[step]) & (times < self.times[step + 1])
        if len(lost := step[self._gaps()[step] & between]):
            start, end = map(_utc, self.times[lost[0] : lost[0] + 2])
            raise LeadlineError(
                f"{self.source}: has a gap from {start} to {end}, while soundings were taken; "
                "give heights for that time, at least hourly."
            )
        return np.interp(times, self.times, self.heights)

    def _gaps(self) -> Array:
        """Steps in which a reading is missing, or which are too long for a straight line."""
        steps = np.diff(self.times)
        usual = np.quantile(steps, 0.5, method="lower")
        moves = np.abs(np.diff(self.heights)) > STILL_WATER
        return (steps > max(1.9 * usual, HARMLESS_STEP)) | ((steps > LONGEST_STEP) & moves)


def read_tide_table(path: Path | str) -> TideTable:
    """Read the columns `time` and `height`. A row without a height is a missing reading."""
    table = read_table(path, {*_TIMES, *_HEIGHTS, "water level"} - {"date", "level"})
    column = _column(table, _HEIGHTS, "height")
    unit, _ = split_unit(_words(table.names[column]))
    notes = [] if unit else [f"Assumed that the heights in {Path(path).name} are metres."]
    if not unit and re.search(r"(?i)\b(feet|ft)\b", " ".join(table.layout.preamble)):
        raise LeadlineError(f'{path}: its title speaks of feet; name the column "height (ft)".')
    notes += [f"Read the tide in {unit_name(unit)}."] if unit and unit != 1 else []
    rows = np.c_[_times(table, notes), table.numbers(column, allow_empty=True) * (unit or 1)]
    rows = np.unique(rows[np.isfinite(rows[:, 1])], axis=0)
    if len(rows) > 1:
        rows = rows[
            np.abs(rows[:, 1] - np.quantile(rows[:, 1], 0.5, method="lower")) < GREATEST_RANGE
        ]
    if len(rows) < 2:
        raise LeadlineError(f"{path}: has under two heights; give some from before and after.")
    if len(twice := rows[1:, 0][np.diff(rows[:, 0]) == 0]):
        raise LeadlineError(f"{path}: has two heights for {_utc(twice[0])}; keep one.")
    return TideTable(str(path), rows[:, 0], rows[:, 1], tuple(notes))


def with_clocks(fields: Collection[str] | None, options: ReadOptions) -> Collection[str] | None:
    """The fields to read, so that the tide can be applied."""
    return fields if fields is None or options.get("tide") is None else (*fields, *CLOCKS)


def reduce_depths(points: Stream, options: ReadOptions, fields: Collection[str] | None) -> Stream:
    """Add the draft to each depth and take the tide from it, keeping only the `fields`."""
    tide, draft = options.get("tide"), options.get("draft")
    if tide is None and draft is None:
        return points
    if draft is not None and not 0 <= draft < math.inf:
        raise LeadlineError(f"`draft=`: is {draft:g}; give the transducer's depth in metres.")
    if points.extent()[0, 2] > 0:
        raise LeadlineError(
            f"{points.source}: lies wholly above zero, so it holds no depths to reduce; give "
            "`z_down=True`, or leave out `tide=` and `draft=`."
        )
    notes = [f"Added a draft of {draft:g} m to each depth."] if draft else []
    if datum := vertical_datum(points.frame):
        notes.append(f"The file is already on {datum}; check that it needs reducing.")
    if draft:
        lowered = np.array([0, 0, draft])
        points = points.moved(lambda xyz: xyz - lowered)
    if tide is not None:
        points = _less_tide(points, read_tide_table(tide), fields)
    return replace(points, notes=(*points.notes, *notes))


def survey_days(cloud: PointCloud) -> tuple[date, ...]:
    """The first and the last day in UTC, from the soundings' times or else from the files."""
    days = {origin.surveyed for origin in cloud.origins if origin.surveyed}
    times = cloud.fields.get("time", np.empty(0))
    if len(times := times[np.isfinite(times) & (times > GPS_EPOCH)]):
        seconds = np.array([times.min(), times.max()]) * _seconds_in_tick(times.max())
        days = set(seconds.astype("datetime64[s]").astype("datetime64[D]").tolist())
    return tuple(sorted({min(days), max(days)})) if days else ()


def _seconds_in_tick(reading: float) -> float:
    """A clock since 1970 may count seconds, milliseconds, microseconds or nanoseconds."""
    return 1000.0 ** -max(0, (math.log10(max(reading, 1)) - 8) // 3)


def _less_tide(points: Stream, table: TideTable, fields: Collection[str] | None) -> Stream:
    clock = next((name for name in CLOCKS if name in points.blank), None)
    if clock is None:
        raise LeadlineError(
            f"{points.source}: has no times, which `tide=` needs; export a `time` column in "
            "ISO 8601 or POSIX seconds, or LAS with GPS time."
        )
    scale, start, told = _setting(points, clock, table)

    def tide(own: Array) -> Array:
        return table.at(own * scale + start)

    def parts() -> Iterator[Part]:
        for xyz, own in points.parts():
            yield xyz + np.outer(tide(own[clock]), (0, 0, 1)), {name: own[name] for name in blank}

    blank = {name: each for name, each in points.blank.items() if fields is None or name in fields}
    low, high = _span(tide(chunk.fields[clock]) for chunk in points)
    note = f"Took a tide of {low:.2f} to {high:.2f} m from the depths."
    notes = (*points.notes, *table.notes, *told, note)
    return replace(points, parts=parts, blank=blank, corners=None, notes=notes)


def _setting(points: Stream, clock: str, table: TideTable) -> tuple[float, float, list[str]]:
    """The factor and the term that make a clock POSIX time, and a note if a date was assumed.

    Files often misstate which GPS time they hold, so the values decide.
    """
    first, last = _span(chunk.fields[clock] for chunk in points)
    if not math.isfinite(first + last):
        raise LeadlineError(f"{points.source}: some soundings have no {clock}; mend those rows.")
    gps_start = GPS_EPOCH - 13 - int(np.searchsorted(LEAP_SECONDS, table.times[0]))
    is_gps = clock.startswith("gps")
    if first < 0 or last > 2 * WEEK:
        scale = _seconds_in_tick(last)
        starts = (gps_start + GPS_ADJUSTMENT, gps_start, 0) if is_gps else (0,)
        return scale, min(starts, key=lambda at: abs(first * scale + at - table.times[0])), []
    if not is_gps and clock != "time_of_day":
        raise LeadlineError(
            f"{points.source}: times such as {first:g} have no date; give ISO 8601 or POSIX time."
        )
    period, zero, kind = (WEEK, gps_start, "GPS week") if is_gps else (DAY, 0, "UTC day")
    earliest = zero + math.ceil((table.times[0] - first - zero) / period) * period
    fitting = np.arange(earliest, table.times[-1] - last + 1, period)
    if day := points.origins[0].surveyed:
        fitting = fitting[np.abs(fitting + first - _noon(day)) <= period / 2]
    if len(fitting) != 1:
        raise LeadlineError(
            f"{points.source}: has only seconds of the {kind}, which fit {table.source} on "
            f"{len(fitting)} dates; cover the survey's time alone with the table, or put the "
            "survey's date in the file's name as YYYY-MM-DD."
        )
    note = f"Read times as seconds of the {kind}, with the first at {_utc(fitting[0] + first)}."
    return 1.0, float(fitting[0]), [note]


def _times(table: Table, notes: list[str]) -> Array:
    """From one column, or from a date and a time of day."""
    column, day = _column(table, _TIMES, "time"), table.find("date")
    cells = table.texts(column)
    if day not in (None, column):
        cells = [" ".join(pair) for pair in zip(table.texts(day), cells, strict=True)]
    if all(re.fullmatch(r"\d{9,10}(\.\d*)?", cell) for cell in cells):
        return np.array(cells, float)
    cells = [re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", cell) for cell in cells]
    cells = [re.sub(r" (?=\d:)", " 0", re.sub(r" ?(UTC|GMT)$", "Z", cell)) for cell in cells]
    times = np.array([posix_time(cell) for cell in cells])
    if len(bad := np.flatnonzero(np.isnan(times))):
        raise LeadlineError(
            f"{table.source}: line {table.lines[bad[0]]} has the time {cells[bad[0]]!r}; "
            "write it in ISO 8601, as 2026-03-09T14:30Z."
        )
    if not all(datetime.fromisoformat(cell).tzinfo for cell in cells):
        said = " ".join((*table.layout.preamble, table.names[column].replace("_", " ")))
        if zone := _OTHER_ZONE.search(said):
            raise LeadlineError(
                f"{table.source}: its times seem not to be UTC ({zone[0]!r}); end each with its "
                "offset, as 2026-03-09T14:30+08:00."
            )
        notes.append(f"Took the times in {Path(table.source).name} as UTC.")
    return times


def _column(table: Table, words: tuple[str, ...], name: str) -> int:
    """The column whose name holds the earliest of these words, with a time only if one is meant."""
    for word in words:
        for at, own in enumerate(map(_words, table.names)):
            if word in own and (word in _TIMES or not set(own) & set(_TIMES)):
                return at
    return table.column(name)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _span(parts: Iterator[Array]) -> tuple[float, float]:
    ends = np.array([(part.min(), part.max()) for part in parts], float)
    return float(ends.min()), float(ends.max())


def _noon(day: date) -> float:
    return datetime.combine(day, time(12), UTC).timestamp()


def _utc(seconds: float) -> str:
    return f"{np.datetime64(int(seconds), 's')}Z"
