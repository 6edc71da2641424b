"""Cells that stand for a number without being one: angles, hemispheres, times and verdicts.

Each reader gives NaN for a cell without a value, and None for one that it cannot read.
"""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

import lat_lon_parser

from leadline.io.text.layout import is_angle, to_number

_SIDES = {"lat": {"n": 1, "north": 1, "s": -1, "south": -1}}
_SIDES["lon"] = {"e": 1, "east": 1, "w": -1, "west": -1}
_PACKED = re.compile(r"(\d{2,3})([0-5]\d[.,]\d+)(\s*[NSEW]?)")  # NMEA's ddmm.mmmm
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y"), 1),
    **dict.fromkeys(("false", "f", "no", "n"), 0),
}
_REJECTED = re.compile(
    r"[rx*]|[1-9]\d*|(rej|del|invalid|bad|fail|noise|outlier|spike|filtered|no.?bottom).*"
)


def angle(cell: str) -> float | None:
    """Degrees, from any usual form, such as 4.1W, 50° 00' 10.2" N or 5000.170N."""
    cell = re.sub(r"(\d)m([ \d.]*)s?", r"\1'\2", cell.strip())  # in 10m20s, s is not south
    cell = re.sub(r"(?<=\d)[D:]", "°", cell.upper(), count=1)
    if packed := _PACKED.fullmatch(cell):
        cell = f"{packed[1]}° {packed[2]}'{packed[3]}"
    if not is_angle(cell):
        return to_number(cell)
    with suppress(ValueError, TypeError):
        return lat_lon_parser.parse(cell)
    return None


def needs_angle(cells: list[str]) -> bool:
    """Whether a column of latitudes or longitudes holds something other than decimal degrees."""
    written = [cell for cell in cells if to_number(cell) not in (0, None) and cell]
    return None in map(to_number, cells) or bool(written and all(map(_PACKED.fullmatch, written)))


def axis_of_sides(cells: list[str]) -> str | None:
    """Whether these are the hemispheres of "lat" or of "lon", alone or within angles."""
    letters = {re.sub(r"[^NSEW]", "", cell) if is_angle(cell) else cell for cell in cells}
    found = {letter.lower() for letter in letters} - {""}
    return next((axis for axis, sides in _SIDES.items() if found and found <= set(sides)), None)


def side(cell: str) -> float | None:
    """-1 for south and west, and 1 for north and east."""
    return {"": math.nan, **_SIDES["lat"], **_SIDES["lon"]}.get(cell.strip().lower())


def posix_time(cell: str) -> float:
    """From ISO 8601, which is UTC unless it says otherwise."""
    try:
        moment = datetime.fromisoformat(cell.strip())
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def time_of_day(cell: str) -> float:
    found = re.search(r"(\d\d?):(\d\d):(\d\d(\.\d+)?)", cell)
    return 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3]) if found else math.nan


def truth(cell: str) -> float:
    value = _TRUTHS.get(cell.strip().lower(), to_number(cell.strip()))
    return math.nan if value is None else value


def rejection(cell: str) -> float:
    """1 for "Rejected", "R", "bad" or a mark in a mostly empty column, and 0 for any other."""
    return float(bool(_REJECTED.fullmatch(cell.strip().lower())))
