"""Ping logs: CSV files with a header, then a row a ping.

Every row repeats the scan's settings, so rows can be sorted or deleted in a spreadsheet, and only a
rescan needs another file. The last cell names the format, which also shows that the row is whole.
"""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.origin import Origin, date_in
from leadline.core.ping import Ping, Reading, direction
from leadline.io.pinglogs.site import Site

# The second marks a log with piles or an earlier map, which a reader of the first would overlook.
FORMATS = ("leadline-pings-1", "leadline-pings-2")
LOG = "pings.csv"  # in a scan's folder
OPTIONAL_COLUMNS = ("beam_sigma_deg", "piles", "earlier")
COLUMNS = (
    *("ping", "pan_deg", "tilt_deg", "range_m", "seconds", "time_utc"),
    *("origin_x_m", "origin_y_m", "origin_z_m", "asked_pan_deg", "asked_tilt_deg"),
    "error_before_m",
    *("pan_servo_deg", "tilt_servo_deg", "raw_range_m", "sound_speed_m_s"),
    *("source", "radius_m", "beam_deg", "strategy", "seed", "total_pings", "tolerance_m"),
    *("head_x", "head_y", "head_z_m", "heading_deg", "crs", *OPTIONAL_COLUMNS, "format"),
)
# Far finer than any sounder, and few enough digits for a spreadsheet to save them all.
DECIMALS = 6
HEADER_WITHIN_BYTES = 8192  # leaves room for a title above the header
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class ScanSettings:
    """What was scanned, and how. `total_pings` and `tolerance` say when the scan is to stop.

    Attributes:
        piles: in the scanner frame, each as a radius and then the x and y of each corner.
        earlier: the name of the file that holds a rescan's `EarlierMap`.
    """

    source: str
    radius: float
    beam_deg: float
    strategy: str = "adaptive"
    seed: int = 0
    total_pings: int | None = None
    tolerance: float | None = None
    sound_speed: float | None = None
    site: Site = field(default_factory=Site)
    beam_sigma_deg: float | None = None
    piles: tuple[tuple[float, ...], ...] = ()
    earlier: str = ""


@dataclass(frozen=True)
class LoggedPing:
    """One row of a log. `asked` is the pan and tilt that the planner wanted.

    `error_before` is the map's estimated RMS error before this ping, if that was known.
    """

    number: int
    ping: Ping
    asked: tuple[float, float]
    time_utc: str
    settings: ScanSettings
    error_before: float | None = None


@dataclass(frozen=True)
class PingLog:
    """A log's whole rows, by ping number. `torn` says that a half-written row followed them."""

    path: Path
    entries: tuple[LoggedPing, ...]
    torn: bool = False

    @property
    def pings(self) -> list[Ping]:
        return [entry.ping for entry in self.entries]

    @property
    def readings(self) -> list[Reading]:
        """What the devices reported for each ping."""
        readings = [ping.reading for ping in self.pings if ping.reading]
        if len(readings) < len(self.entries):
            raise LeadlineError(
                f"{self.path}: has no servo readings to calibrate, as it did not come from a rig; "
                "give the log of a scan made with a rig file."
            )
        return readings

    @property
    def settings(self) -> ScanSettings:
        """The settings of the latest ping."""
        if not self.entries:
            raise LeadlineError(f"{self.path}: holds no pings; continue with `resume=True`.")
        return self.entries[-1].settings

    @property
    def origin(self) -> Origin:
        """The file, dated by its first ping."""
        simulated = self.settings.source.startswith("simulated ")
        return Origin.of(self.path, date_in(self.entries[0].time_utc), simulated)

    @property
    def notes(self) -> tuple[str, ...]:
        return ("Left out the last row, which was cut short.",) if self.torn else ()


def is_ping_log(path: str | Path) -> bool:
    """Whether a file starts with a ping log's header, whatever its name."""
    with Path(path).open("rb") as file:
        start = file.read(HEADER_WITHIN_BYTES).decode("utf-8-sig", errors="replace")
    return _find_header(start.splitlines()) is not None


def read_log(path: str | Path) -> PingLog:
    """Read a log as Leadline wrote it, as a crash left it, or as a spreadsheet saved it."""
    path = Path(path)
    rows = list(_rows(path))
    torn = bool(rows) and FORMATS[0][:-1].startswith(rows[-1].text("format"))
    entries = sorted((_entry(row) for row in rows[: len(rows) - torn]), key=lambda e: e.number)
    _check_one_scan(path, entries)
    return PingLog(path, tuple(entries), torn)


def read_echoes(path: str | Path) -> PointCloud:
    """A log's echoes, each on the axis of its beam, in the site's frame."""
    log = read_log(path)
    site = log.settings.site
    heard = [entry for entry in log.entries if entry.ping.range_m is not None]
    notes = (
        f"Placed the {len(heard):,} echoes of {len(log.entries):,} pings on the beam's axis.",
        *log.notes,
    )
    xyz = site.to_site(echo_positions([entry.ping for entry in heard]))
    fields = {"ping": np.array([entry.number for entry in heard], dtype=np.uint32)}
    return PointCloud(xyz, site.frame, fields, log.path.name, notes, True, (log.origin,))


def echo_positions(pings: Sequence[Ping]) -> Array:
    """(n, 3) points on the beam's axis, in the scanner frame, for the pings that had an echo."""
    rows = [(p.pan_deg, p.tilt_deg, p.range_m, *p.origin) for p in pings if p.range_m is not None]
    table = np.array(rows, dtype=float).reshape(-1, 6)
    return table[:, 3:] + table[:, 2:3] * direction(table[:, 0], table[:, 1])


def cells(entry: LoggedPing) -> list[str]:
    """An entry as text, in the order of COLUMNS."""
    ping, scan, site = entry.ping, entry.settings, entry.settings.site
    raw = ping.reading
    values = (
        *(entry.number, ping.pan_deg, ping.tilt_deg, ping.range_m, ping.seconds, entry.time_utc),
        *(*ping.origin, *entry.asked, entry.error_before),
        *((raw.pan_servo_deg, raw.tilt_servo_deg, raw.range_m) if raw else (None,) * 3),
        *(scan.sound_speed, scan.source, scan.radius, scan.beam_deg, scan.strategy, scan.seed),
        *(scan.total_pings, scan.tolerance),
        *(site.x, site.y, site.z, site.heading_deg, site.crs, scan.beam_sigma_deg),
        "".join(f"({' '.join(map(_cell, pile))})" for pile in scan.piles),
        *(scan.earlier, FORMATS[bool(scan.piles or scan.earlier)]),
    )
    return [_cell(value) for value in values]


def as_logged(entry: LoggedPing) -> LoggedPing:
    """An entry as it will read back, so that a scan and its replay see the same numbers."""
    return _entry(_Row(f"ping {entry.number}", dict(zip(COLUMNS, cells(entry), strict=True))))


def _cell(value: float | str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return " ".join(value.split())  # a row is one line
    return f"{value:z.{DECIMALS}f}".rstrip("0").rstrip(".")


@dataclass(frozen=True)
class _Row:
    place: str
    cells: dict[str, str]
    decimal_comma: bool = False

    def text(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def optional(self, column: str) -> float | None:
        return self.number(column) if self.text(column) else None

    def number(self, column: str) -> float:
        text = self.text(column).replace("−", "-")
        if self.decimal_comma:
            text = text.translate(str.maketrans(",.", ".,"))
        if re.fullmatch(r"-?[1-9]\d{0,2}([,\s']\d{3})+(\.\d*)?", text):
            text = re.sub(r"[,\s']", "", text)
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        raise self.fault(column, "is not a number")

    def fault(self, column: str, finding: str) -> LeadlineError:
        return LeadlineError(
            f"{self.place}: {column} {self.text(column)[:40]!r} {finding}; mend or delete the row."
        )


def _find_header(lines: Sequence[str]) -> tuple[int, str] | None:
    """The header's line index and its separator."""
    for index, line in enumerate(lines):
        if {"ping", "pan_deg", "tilt_deg", "radius_m"} <= set(re.findall(r"\w+", line.lower())):
            return index, max(_SEPARATORS, key=line.count)
    return None


def _rows(path: Path) -> Iterator[_Row]:
    # A power cut can leave zero bytes where the last rows were to go.
    lines = path.read_text("utf-8-sig", errors="replace").rstrip("\0").splitlines()
    if ",".join(COLUMNS).startswith("".join(lines)):  # cut short within the header
        return
    if (header := _find_header(lines)) is None:
        raise LeadlineError(f"{path}: has no ping log's header; give a pings.csv from a scan.")
    start, separator = header
    try:
        names, *table = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise LeadlineError(f"{path}: is not CSV ({error}); mend the file.") from error
    names = [name.strip().lower() for name in names]
    if missing := [column for column in COLUMNS if column not in (*names, *OPTIONAL_COLUMNS)]:
        raise LeadlineError(f"{path}: lacks the column {missing[0]}; use the log with all columns.")
    records = [dict(zip(names, values, strict=False)) for values in table]
    comma = any("," in row.get(key, "") for row in records for key in ("pan_deg", "range_m"))
    for line, record in enumerate(records, start=start + 2):
        if any(value.strip() for value in record.values()):
            yield _Row(f"{path}, line {line}", record, comma)


def _entry(row: _Row) -> LoggedPing:
    if (mark := row.text("format").lower()) not in FORMATS:
        if re.fullmatch(r"leadline-pings-\d+", mark):
            raise LeadlineError(f"{row.place}: is in the newer format {mark}; upgrade Leadline.")
        raise row.fault("format", f"should be {FORMATS[0]}, so cells are missing or shifted")
    if (range_m := row.optional("range_m")) is not None and range_m <= 0:
        raise row.fault("range_m", "is not positive (no echo is an empty cell)")
    reading = None
    if row.text("pan_servo_deg"):
        shafts = row.number("pan_servo_deg"), row.number("tilt_servo_deg")
        reading = Reading(*shafts, None if range_m is None else row.optional("raw_range_m"))
    origin = row.number("origin_x_m"), row.number("origin_y_m"), row.number("origin_z_m")
    aim = row.number("pan_deg"), row.number("tilt_deg")
    ping = Ping(*aim, range_m, row.number("seconds"), origin, reading)
    asked = row.number("asked_pan_deg"), row.number("asked_tilt_deg")
    number, error = int(row.number("ping")), row.optional("error_before_m")
    return LoggedPing(number, ping, asked, row.text("time_utc"), _settings(row), error)


def _settings(row: _Row) -> ScanSettings:
    head = [row.number(column) for column in ("head_x", "head_y", "head_z_m", "heading_deg")]
    total = row.optional("total_pings")
    return ScanSettings(
        source=row.text("source"),
        radius=row.number("radius_m"),
        beam_deg=row.number("beam_deg"),
        strategy=row.text("strategy").lower(),
        seed=int(row.number("seed")),
        total_pings=None if total is None else int(total),
        tolerance=row.optional("tolerance_m"),
        sound_speed=row.optional("sound_speed_m_s"),
        site=Site(head[0], head[1], head[2], head[3], row.text("crs")),
        beam_sigma_deg=row.optional("beam_sigma_deg"),
        piles=_piles(row),
        earlier=row.text("earlier").lower(),
    )


def _piles(row: _Row) -> tuple[tuple[float, ...], ...]:
    number, text = r"-?\d{1,9}(\.\d+)?", row.text("piles").replace(",", ".")
    if not re.fullmatch(rf"(\((?!-){number}( {number} {number})+\))*", text):
        raise row.fault("piles", "is not a list of (radius x y ...)")
    return tuple(tuple(map(float, pile.split())) for pile in re.findall(r"\((.*?)\)", text))


def _check_one_scan(path: Path, entries: Sequence[LoggedPing]) -> None:
    for before, after in pairwise(entries):
        if before.number == after.number:
            raise LeadlineError(
                f"{path}: has ping {after.number} twice; keep one scan in a log, each ping once."
            )
        if before.settings.site != after.settings.site:
            raise LeadlineError(
                f"{path}: the head's position changes at ping {after.number}; give every row the "
                "same head_x, head_y, head_z_m, heading_deg and crs."
            )
