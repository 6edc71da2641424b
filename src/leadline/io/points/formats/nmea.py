"""Logs of NMEA 0183 sentences from a GNSS receiver and an echosounder, through pynmeagps."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pynmeagps

from leadline.core.errors import LeadlineError
from leadline.io.points.recorded import Recorded
from leadline.io.points.tracks import CLOCK, Track
from leadline.io.text.cells import time_of_day
from leadline.io.text.table import open_text
from leadline.io.units import FOOT

FIXES = ("GGA", "GNS", "RMC", "GLL")  # each in order of preference
DEPTHS = {
    "DBS": "the surface",
    "DPT": "the transducer, or the surface if they give its draft",
    "DBT": "the transducer",
    "DBK": "the keel",
}
_SENTENCE = re.compile(rf"\$[A-Z]{{2}}({'|'.join((*FIXES, *DEPTHS, 'ZDA'))}),[^$*\r\n]*(\*\w\w)?")
_DAMAGE = (
    pynmeagps.NMEAParseError,
    pynmeagps.NMEATypeError,
    pynmeagps.NMEAMessageError,
    ValueError,
)
_DAY = 86_400


def read(path: Path) -> Recorded:
    """One sounder's depths. The first after a fix is at that fix, and others are between fixes."""
    found: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    damaged, midnight = Counter[str](), math.nan
    for order, message in enumerate(_messages(path, damaged)):
        if message.msgID in DEPTHS:
            found[message.talker + message.msgID].append((order, _depth(message)))
        elif message.msgID in FIXES:
            found[message.talker + message.msgID].append((order, *_fix(message)))
        midnight = _midnight(message) if math.isnan(midnight) else midnight
    (_, fixes), (name, depths) = (_best(found, kinds, path) for kinds in (FIXES, tuple(DEPTHS)))
    latest = np.searchsorted(fixes[:, 0], depths[:, 0]) - 1
    xyz = np.column_stack([fixes[latest, 1:3], depths[:, 1]])
    xyz[(latest < 0) | (np.diff(latest, prepend=-1) == 0), :2] = np.nan
    seconds = fixes[:, 3] + _DAY * np.cumsum(np.diff(fixes[:, 3], prepend=0) < -_DAY / 2)
    times = {"time_of_day": seconds} if math.isnan(midnight) else {"time": seconds + midnight}
    fields = {key: each[latest.clip(0)] for key, each in times.items()}
    track = Track(geographic=True, z_down=True)
    parts = list(track.follow([(xyz, {**fields, CLOCK: np.arange(len(xyz))})]))
    notes = [f"Read the {name} sentences: depths below {DEPTHS[name[2:]]}.", *track.notes]
    notes += [f"Dropped {count:,} {what}." for what, count in damaged.items()]
    return Recorded(
        np.concatenate([xyz for xyz, _ in parts]),
        {
            key: np.concatenate([own.get(key, np.zeros(len(xyz), int)) for xyz, own in parts])
            for key in (*fields, *track.marks)
        },
        geographic=True,
        z_unit=1,
        z_down=True,
        notes=notes,
    )


def _messages(path: Path, damaged: Counter[str]) -> Iterator[Any]:
    """Loggers may put a time before a sentence. Some old talkers send no checksums at all."""
    with open_text(path) as file:
        signed = {found[0][:6] for found in _SENTENCE.finditer(file.read(100_000)) if found[2]}
        file.seek(0)
        for found in (found for line in file for found in _SENTENCE.finditer(line)):
            checked = bool(found[2]) or found[0][:6] in signed
            try:
                yield pynmeagps.NMEAReader.parse(
                    found[0] if found[2] else found[0].rstrip('" \t') + "*00",
                    validate=pynmeagps.VALCKSUM if checked else pynmeagps.VALNONE,
                )
            except _DAMAGE:
                damaged["sentences that are damaged or fail their checksums"] += 1


def _best(
    found: dict[str, list[tuple[float, ...]]], kinds: tuple[str, ...], path: Path
) -> tuple[str, np.ndarray]:
    """The preferred sentence among those that have at least half as many values as any has."""
    tables = {name: np.array(rows) for name, rows in found.items() if name[2:] in kinds}
    counts = {name: int(np.isfinite(rows[:, 1]).sum()) for name, rows in tables.items()}
    if not any(counts.values()):
        raise LeadlineError(
            f"{path}: has no valid {', '.join(kinds)} sentence; log the receiver and the sounder "
            "into one file, with the sentences as they were sent."
        )
    full = [name for name in counts if 2 * counts[name] >= max(counts.values())]
    name = min(full, key=lambda name: (kinds.index(name[2:]), -counts[name]))
    return name, tables[name]


def _fix(message: Any) -> tuple[float, float, float]:
    """Longitude, latitude and the second of the day."""
    said = vars(message)
    second = time_of_day(str(said.get("time")))
    place = said.get("lon", ""), said.get("lat", "")
    void = said.get("status") == "V" or said.get("quality") in (0, "")
    if void or "" in place or set(said.get("posMode", "")) == {"N"}:
        return math.nan, math.nan, second
    return *place, second


def _depth(message: Any) -> float:
    """In metres, or NaN for a sounder that has lost the bed and sends nothing or 0."""
    cells = [
        float(cell) if re.fullmatch(r"[-+]?\d*\.?\d+", cell) else 0.0 for cell in message.payload
    ]
    cells += [0.0] * 5
    if message.msgID == "DPT":  # a negative offset is to the keel
        return cells[0] + max(cells[1], 0) if cells[0] else math.nan
    return cells[2] or cells[0] * FOOT or cells[4] * 6 * FOOT or math.nan


def _midnight(message: Any) -> float:
    """The POSIX time at which the sentence's day began, or NaN if it gives no date."""
    day: Any = message if message.msgID == "ZDA" else getattr(message, "date", None)
    with suppress(AttributeError, TypeError, ValueError):
        return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
    return math.nan
