"""Altimeters that print lines: Impact Subsea ISA500, Tritech PA500, and NMEA 0183 DBT and DPT."""

from __future__ import annotations

import math
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import xor

from leadline.core.errors import LeadlineError
from leadline.devices.config import SounderConfig
from leadline.devices.link import Link, drain, listen
from leadline.devices.sounders.triggered import Reply, TriggeredSounder, median_range

MAX_LINE_BYTES = 256
FOOT_M, FATHOM_M = 0.3048, 1.8288
# Either model can report "no echo" as the end of its range, which may be short of max_range_m.
FULL_SCALES_M = {"pa500": (10.0, 50.0, 99.999, 999.99, 999.999), "isa500": (120.0,)}
BURST_S = 0.02  # lines closer together than this come from one ping, or from a buffer
SILENT_TIMEOUTS = 5  # time for three pings of a boat's sounder, at one a second
SAME_RANGE_M = 0.003

_SENTENCE = re.compile(r"\$([^$*]+)\*([0-9A-Fa-f]{2})$")
_BARE_RANGE = re.compile(r"(?<![\d.])(\d{2}\.\d{3}|\d{3}\.\d{2,3})m$")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")


@dataclass(frozen=True)
class Line:
    """A line's form, and its echoes in metres. `checked` says that it had a checksum.

    `coarseness` is a DBT's or DPT's last digit in metres: a boat's sounder may send both.
    """

    kind: str
    ranges: tuple[float, ...]
    confidence: float = 1.0
    checked: bool = True
    coarseness: float = 0.0


def checksum(body: str) -> str:
    return f"{reduce(xor, body.encode('latin-1'), 0):02X}"


def parse_line(text: str) -> Line | None:
    """Read a line that gives a range; None for any other sentence. Raises ValueError if damaged."""
    if sentence := _SENTENCE.search(text):
        if checksum(sentence[1]) != sentence[2].upper():
            raise ValueError(text)
        try:
            return _parse_sentence(*sentence[1].split(","))
        except IndexError as error:
            raise ValueError(text) from error
    if bare := _BARE_RANGE.search(text):
        return Line(re.sub(r"\d", "0", bare[1]), (float(bare[1]),), checked=False)
    raise ValueError(text)


def _parse_sentence(name: str, *fields: str) -> Line | None:
    if name == "ISADS":
        return Line(name, _numbers(fields[0]))
    if name == "ISADI":
        return Line(name, _numbers(fields[0]), min(_numbers(fields[3]), default=0.0))
    if name == "ISAMD":
        return Line(name, _numbers(*fields[2:]))
    if name[2:] == "DBT":
        return _finest(name, fields[2], fields[0], fields[4] if len(fields) > 4 else "")
    if name[2:] == "DPT":  # its offset, to the keel or the waterline, is no part of the range
        return _finest(name, fields[0])
    return None


def _numbers(*fields: str) -> tuple[float, ...]:
    given = [field.strip() for field in fields if field.strip()]
    if not all(_NUMBER.fullmatch(field) for field in given):
        raise ValueError(fields)
    return tuple(map(float, given))


def _finest(name: str, metres: str, feet: str = "", fathoms: str = "") -> Line:
    """The depth from the finest field, if the coarser one agrees: metres may be in tenths."""
    depths = [
        (value * unit, unit * 10.0 ** -len(text.strip().partition(".")[2]))
        for text, unit in ((metres, 1.0), (feet, FOOT_M), (fathoms, FATHOM_M))
        for value in _numbers(text)
    ]
    if not depths:
        return Line(name, ())
    depth, step = depths[0]
    depth, step = min((d for d in depths if abs(d[0] - depth) <= step), key=lambda d: d[1])
    return Line(name, (depth,), coarseness=step)


class LineReader:
    """Turns bytes into replies, each with the kind of line that it came in."""

    def __init__(self, config: SounderConfig) -> None:
        self._config = config
        self._partial = b""
        self._bare_kinds: Counter[str] = Counter()
        self._coarseness: dict[str, float] = {}

    def is_finest(self, kind: str) -> bool:
        """Whether no other kind of line has been seen to give finer ranges."""
        return self._coarseness.get(kind, 0) <= min(self._coarseness.values(), default=0)

    def feed(self, data: bytes) -> list[tuple[str, Reply]]:
        *lines, partial = re.split(rb"[\r\n]", self._partial + data)
        self._partial = partial[-MAX_LINE_BYTES:]
        replies = []
        for text in (line[-MAX_LINE_BYTES:].decode("latin-1").strip() for line in lines):
            try:
                if text and (line := parse_line(text)):
                    replies.append((line.kind, self._reply(line)))
            except ValueError:
                if re.search(r"\d\.\d", text):  # else noise or a banner, and a reply is still due
                    replies.append(("", Reply(damaged=True)))
        return replies

    def forget(self) -> None:
        self._partial = b""

    def _reply(self, line: Line) -> Reply:
        config = self._config
        if not line.checked:  # a lost digit shows only as a change in the line's form
            self._bare_kinds[line.kind] += 1
            if self._bare_kinds[line.kind] < max(self._bare_kinds.values()):
                return Reply(damaged=True)
        if line.coarseness:
            best = min(line.coarseness, self._coarseness.get(line.kind, line.coarseness))
            self._coarseness[line.kind] = best
        full_scales = FULL_SCALES_M.get(config.driver, ())
        echoes = [
            r for r in line.ranges if r not in full_scales and config.echo(r, line.confidence)
        ]
        scale = config.sound_speed / config.assumed_sound_speed
        return Reply(min(echoes) * scale if echoes else None)


class TriggeredAltimeter(TriggeredSounder):
    def __init__(self, link: Link, config: SounderConfig) -> None:
        super().__init__(link, config.timeout_s)
        self._trigger, self._reader = config.trigger.encode(), LineReader(config)
        self.measure()  # proves that it answers, and stops a PA500 from running freely

    def trigger(self) -> None:
        self._link.write(self._trigger)

    def decode(self, data: bytes) -> list[Reply]:
        return [reply for _, reply in self._reader.feed(data)]

    def forget(self) -> None:
        self._reader.forget()


class FreeRunningAltimeter:
    """Lets the sounder's lag pass, then listens to two pings, as one may have been in flight.

    If they disagree it takes the median of three, which one stale line cannot carry.
    """

    def __init__(self, link: Link, config: SounderConfig) -> None:
        self._link, self._config, self._reader = link, config, LineReader(config)
        self.measure()  # proves that it is there

    def measure(self) -> float | None:
        for _ in listen(self._link, self._config.lag_s):
            pass
        drain(self._link)
        self._reader.forget()
        ranges = self._ranges()
        first, second = next(ranges), next(ranges)
        if first and second and abs(first - second) <= SAME_RANGE_M:
            return second
        return median_range([first, second, next(ranges)])

    def _ranges(self) -> Iterator[float | None]:
        """One range for each ping from now on: the newest, if several come at once."""
        heard_at, heard = -math.inf, False
        for data in listen(self._link, SILENT_TIMEOUTS * self._config.timeout_s):
            replies = self._reader.feed(data)
            good = [r for kind, r in replies if not r.damaged and self._reader.is_finest(kind)]
            heard = True
            if good and time.monotonic() - heard_at > BURST_S:
                heard_at = time.monotonic()
                yield good[-1].range_m
        finding = "sends too few readable ranges" if heard else "is silent"
        raise LeadlineError(
            f"{self._link.name}: {finding}; check its power, cable and output format, and "
            "sounder.baud, and set sounder.trigger if it waits to be asked."
        )

    def close(self) -> None:
        self._link.close()


def open_altimeter(link: Link, config: SounderConfig) -> TriggeredAltimeter | FreeRunningAltimeter:
    return (TriggeredAltimeter if config.trigger else FreeRunningAltimeter)(link, config)
