"""Finding each survey's file and date, and whether a scan was finished."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

from leadline.core.errors import LeadlineError
from leadline.core.origin import date_in
from leadline.io.pinglogs.reading import LOG, PingLog, is_ping_log, read_log
from leadline.workflows._scan import SURFACE


@dataclass(frozen=True)
class DatedSurvey:
    """A survey before it is measured.

    Attributes:
        file: the point file or ping log, which may be missing.
        logged: the time of its first ping, if that is what dates it.
        unfinished: a sentence, if it is a scan that stopped short.
    """

    name: str
    file: Path
    date: date
    is_scan: bool = False
    simulated: bool = False
    logged: str = ""
    unfinished: str = ""
    notes: tuple[str, ...] = ()


def in_order(paths: Sequence[Path], dates: Sequence[date | str] | None) -> list[DatedSurvey]:
    """Oldest first. Those of one day go by their logs' times if all have one, or else as given."""
    if not paths:
        raise LeadlineError("surveys: none were given; name point files or scan folders.")
    if dates is not None and len(dates) != len(paths):
        raise LeadlineError(
            f"`dates=`: has {len(dates)} for {len(paths)} survey(s); give one each, in their order."
        )
    given = [None] * len(paths) if dates is None else [_as_date(each) for each in dates]
    surveys = [_dated(path, day) for path, day in zip(paths, given, strict=True)]
    untimed = {survey.date for survey in surveys if not survey.logged}
    return sorted(surveys, key=lambda s: (s.date, "" if s.date in untimed else s.logged))


def _as_date(given: date | str) -> date:
    if day := date_in(str(given)):
        return day
    raise LeadlineError(f"`dates=`: {given!r} is not a date; write it as YYYY-MM-DD.")


def _dated(path: Path, given: date | None) -> DatedSurvey:
    file = path / LOG if path.is_dir() else path
    is_scan, log = path.is_dir() or file.name == LOG, None
    try:
        is_scan = is_scan or is_ping_log(file)
        log = read_log(file) if is_scan else None
    except (LeadlineError, OSError):
        pass  # measuring it fails in the same way, and names the cause
    named = date_in(file.name) or date_in(file.absolute().parent.name)
    time = log.entries[0].time_utc if log and log.entries and not given else ""
    pinged = date_in(time)
    day = given or pinged or named or (_last_changed(path) if is_scan else None)
    if day is None:
        finding = "has no date" if path.exists() else "does not exist"
        raise LeadlineError(
            f"{path}: {finding}; name a file with its YYYY-MM-DD, or give `dates=`."
        )
    survey = DatedSurvey(str(path), file, day, is_scan, logged=time if pinged else "")
    if pinged and named and abs((pinged - named).days) > 1:
        note = f"{path} is dated {pinged} by its ping log; if that clock was wrong, give `dates=`."
        survey = replace(survey, notes=(note,))
    if log and log.entries:
        unfinished = _unfinished(log, path.is_dir())
        survey = replace(survey, simulated=log.origin.simulated, unfinished=unfinished)
    return survey


def _last_changed(path: Path) -> date | None:
    """The only date that a scan leaves if it fails before its first ping."""
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).date() if path.exists() else None


def _unfinished(log: PingLog, is_folder: bool) -> str:
    """A scan that stops by a rule, not at a count, shows that it ended by writing its surface."""
    settings, count = log.settings, log.entries[-1].number
    if settings.total_pings and settings.tolerance is None and settings.strategy != "sweep":
        stopped = count < settings.total_pings
    else:
        stopped = log.torn or (is_folder and not log.path.with_name(SURFACE).exists())
    return f"{log.path}: stopped after {count:,} pings; resume the scan." if stopped else ""
