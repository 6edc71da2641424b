"""Finding how a text table is laid out: its separator, decimal mark, header and first row."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError

SPACES = " "  # stands for any run of spaces and tabs
SEPARATORS = ("\t", ";", "|", ",", SPACES)  # in order of preference
COMMENT_MARKS = "#/%!*>"
REMARK = re.compile(r'(?i)^\s*([#%!*>]|//|"?(grand |sub)?totals?:?"?([,;|\s]|$))')
SAMPLE_ROWS = 150
SEPARATOR_ROWS = 25  # the last of the sample, which are furthest from any title

_NO_VALUE = {"", "-", "--", "?", "na", "n/a", "#n/a", "null", "none", "-nan(ind)", "1.#qnan"}
_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf|infinity)", re.I)
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<group>[., '])\d{3}((?P=group)\d{3})*(?P<rest>[.,]\d+)?"
)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a thousand, or a bit over one
_UNIT_CELL = re.compile(
    r"[(\[]?(|-|[mc]?m|met(er|re)s?|(us.?)?(survey.?)?(ft|feet|foot)|deg(rees?)?|°.?|s|db|units?)[)\]]?",
    re.I,
)
_ANGLE = re.compile(
    r"[NSEW]\s*\d[^A-Za-z]*|[-+]?\d[^A-Za-z]*[NSEW]"  # with a hemisphere
    r"|[-+]?\d{1,3}[°º�d]\s*\d([^A-Za-z]|[ms])*[NSEW]?"  # with minutes
    r"|[-+]?\d{1,3}( +\d\d?){1,2}\.\d+"
    r"|[-+]?\d{1,3}[.,]\d{4,}\s*[°º�]"
)
_PROSE = re.compile(r"\s(in|are|below|above)\s", re.I)
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_TYPOGRAPHY = str.maketrans("−–’", "--'")

CellReader = Callable[[str], float | None]


@dataclass(frozen=True)
class Layout:
    """How to read a table's rows.

    Attributes:
        preamble: the lines above the first row, header included.
        names: the header's cells, with any row of units joined on; empty without a header.
        header_end: how many lines there are up to the end of the header.
        width: the usual number of cells in a row.
        numeric: the columns that hold numbers.
        decimal: the decimal mark, or "" if the first rows hold only whole numbers.
        sample: the first rows, as they stand in the file.
        titles: the preamble without the header.
        spread: some rows from across all the lines that were seen.
        readers: how to read those of the `numeric` columns whose cells are not plain numbers.
    """

    separator: str
    preamble: tuple[str, ...]
    names: tuple[str, ...]
    header_end: int
    width: int
    numeric: tuple[int, ...]
    decimal: str
    sample: tuple[str, ...]
    titles: tuple[str, ...] = ()
    spread: tuple[str, ...] = ()
    readers: Mapping[int, CellReader] = field(default_factory=dict)

    def cells(self, column: int) -> list[str]:
        """One column of the `spread` rows."""
        return [row[column] for row in self._rows]

    @cached_property
    def values(self) -> dict[int, Array]:
        """The values, other than empty ones, of each numeric column in the `spread` rows."""
        columns = {at: [to_number(c, self.decimal) for c in self.cells(at)] for at in self.numeric}
        arrays = {at: np.array(column, dtype=float) for at, column in columns.items()}
        return {at: values[np.isfinite(values)] for at, values in arrays.items()}

    @cached_property
    def _rows(self) -> list[list[str]]:
        rows = (split(line, self.separator) for line in self.spread if line not in self.preamble)
        return [cells for cells in rows if len(cells) >= self.width]


def find_layout(lines: Sequence[str], is_name: Callable[[str], bool], source: str) -> Layout:
    """Work out the layout from a file's first lines. `is_name` knows the expected column names."""
    numbered = list(islice((row for row in enumerate(lines) if not is_remark(row[1])), SAMPLE_ROWS))
    separator = _find_separator([line for _, line in numbered[-SEPARATOR_ROWS:]])
    rows = {at: split(line, separator) for at, line in numbered}
    start = _first_row(rows)
    if start is None:
        return _layout_without_numbers(lines, is_name)
    body = [cells for at, cells in rows.items() if at >= start and any(cells)]
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = [[cells[at] for cells in body if at < len(cells)] for at in range(width)]
    numeric = tuple(at for at, cells in enumerate(columns) if _holds_numbers(cells))
    names, header = _find_header(lines[:start], separator, width, is_name)
    hidden = header if any(map(is_name, names)) else ()  # other words may yet be a title
    spread = lines[start :: (len(lines) - start) // SAMPLE_ROWS + 1]
    return Layout(
        separator=separator,
        preamble=tuple(lines[:start]),
        names=names,
        header_end=header.stop,
        width=width,
        numeric=numeric,
        decimal=_find_decimal([cell for at in numeric for cell in columns[at]], source),
        sample=tuple(line for at, line in numbered if at >= start),
        titles=tuple(lines[at] for at in range(start) if at not in hidden),
        spread=tuple(line for line in spread if not is_remark(line)),
    )


def is_remark(line: str) -> bool:
    """Whether a line is blank, a comment or a spreadsheet's total."""
    return not line.strip() or bool(REMARK.match(line) and not _SHEET_ERROR.match(line))


def split(line: str, separator: str) -> list[str]:
    """A line's cells, unquoted and trimmed."""
    if '"' in line:
        line = line.strip().replace("\t", " ") if separator == SPACES else line
        cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == SPACES else separator)
    return [cell.strip() for cell in cells]


def to_number(cell: str, decimal: str = "") -> float | None:
    """A cell's value: NaN if it is empty or says that it has none, and None if it is other text."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)
    if _PLAIN.fullmatch(cell):
        if decimal and decimal not in cell and _EITHER_WAY.fullmatch(cell):
            return float(cell[:-4] + cell[-3:])
        return float(cell.replace(",", "."))
    grouped = _GROUPED.fullmatch(cell)
    if grouped and (grouped["rest"] or grouped["group"] != " " or decimal):
        return float(cell.replace(grouped["group"], "").replace(",", "."))
    return math.nan if cell.lower() in _NO_VALUE else None


def is_angle(cell: str) -> bool:
    """Whether a cell is a latitude or longitude with a hemisphere, minutes or a degree sign."""
    return bool(_ANGLE.fullmatch(cell) and re.search(r"\d[\W_]+\d", cell))


def _is_number(cell: str) -> bool:
    return cell.lower() not in _NO_VALUE and to_number(cell) is not None


def _is_value(cell: str) -> bool:
    return _is_number(cell) or is_angle(cell)


def _holds_numbers(cells: list[str]) -> bool:
    values = [to_number(cell, ".") for cell in cells if cell.lower() not in _NO_VALUE]
    return 2 * values.count(None) < len(values)


def _find_separator(lines: list[str]) -> str:
    """The first separator that leaves nearly as many digits in whole numbers as any does."""

    def digits(separator: str) -> int:
        rows = (split(line, separator) for line in lines)
        cells = (cell for row in rows if len(row) > 1 for cell in row if _is_value(cell))
        return sum(len(re.sub(r"\W", "", cell)) for cell in cells)

    scores = {separator: digits(separator) for separator in SEPARATORS}
    return next(each for each in SEPARATORS if scores[each] >= 0.75 * max(scores.values()))


def _first_row(rows: dict[int, list[str]]) -> int | None:
    """The first line with numbers in most of the columns where the table's rows have them."""
    places = {
        at: frozenset(column for column, cell in enumerate(cells) if _is_value(cell))
        for at, cells in rows.items()
        if len(cells) > 1
    }
    counts = Counter(filter(None, places.values()))
    if not counts:
        return None
    # Full rows outweigh a longer run of "name, value" lines above them.
    usual = max(counts, key=lambda columns: counts[columns] * len(columns) ** 3)
    leading = sorted(usual)[:3]

    def is_row(at: int) -> bool:
        cells = rows[at]
        readable = all(c < len(cells) and to_number(cells[c]) is not None for c in leading)
        found = len(places[at] & usual)
        return found > 0.7 * len(usual) or (readable and found > 0)

    start = next(at for at in places if is_row(at))
    above = start - 1  # a first row with one bad cell is still a row, to be counted
    spoilt = len(places.get(above, ())) >= max(2, len(usual) - 1)
    return above if spoilt and len(rows[above]) == len(rows[start]) else start


def _find_decimal(cells: list[str], source: str) -> str:
    marked: dict[str, list[str]] = {".": [], ",": []}
    for cell in filter(_is_number, cells):
        marks = re.sub(r"[^.,]", "", cell)
        if marks and marks.count(marks[-1]) == 1:
            marked[marks[-1]].append(cell)
    winner, loser = sorted(marked, key=lambda mark: -len(marked[mark]))
    proved = {mark: not all(map(_EITHER_WAY.fullmatch, marked[mark])) for mark in marked}
    if proved[loser] and not proved[winner]:
        raise LeadlineError(
            f"{source}: beside numbers such as {marked[loser][0]}, the {winner!r} in "
            f"{marked[winner][0]} could mark decimals or thousands; "
            "save it with one decimal mark and no thousands separators."
        )
    return winner if marked[winner] else ""


def _header_cells(line: str, separator: str) -> list[str]:
    line = line.strip(" \r\n").lstrip(COMMENT_MARKS + " ")
    line = re.sub(r"^(columns|fields|format)\s*[:=]\s*", "", line, flags=re.I)
    if separator == SPACES:  # keep "Depth (m)" and "Depth in feet" whole
        line = re.sub(r"\s*[(\[]([^)\]]*)[)\]]", lambda unit: "_" + "_".join(unit[1].split()), line)
        line = re.sub(r"\s+in\s+", "_in_", line, flags=re.I)
    return split(line, separator)


def _find_header(
    preamble: Sequence[str], separator: str, width: int, is_name: Callable[[str], bool]
) -> tuple[tuple[str, ...], range]:
    """The names, and the lines that hold them.

    The header is the line with most of the expected names, or else a full row of words.
    """
    names: list[str] = []
    best, start, end = 0.0, len(preamble), len(preamble)
    for at in reversed(range(len(preamble))[-SAMPLE_ROWS:]):  # of equals, the nearest to the data
        for each in (separator, *SEPARATORS):
            cells = _header_cells(preamble[at], each)
            known, fits = sum(map(is_name, cells)), len(cells) == width
            if known > 1 and (fits or known > min(2, len(cells) / 2) or each != SPACES):
                score = known + 0.5 * fits
            else:
                words = all(re.search(r"[^\W\d]", cell) for cell in cells[1:])
                words &= each != SPACES or not _PROSE.search(preamble[at])
                score = 0.5 * (words and fits and each == separator and not is_remark(preamble[at]))
            if score > best:
                names, best, start, end = cells, score, at, at + 1
    units = split(preamble[end].lstrip(COMMENT_MARKS), separator) if end < len(preamble) else []
    found = sum(bool(cell and _UNIT_CELL.fullmatch(cell)) for cell in units)
    if found and 2 * found >= min(len(units), 3):
        names[: len(units)] = [f"{a} {b}".strip() for a, b in zip(names, units, strict=False)]
        end += 1
    return tuple(names), range(start, end)


def _layout_without_numbers(lines: Sequence[str], is_name: Callable[[str], bool]) -> Layout:
    """A table of words, or one with no rows, can only be known by its header."""
    for end, line in enumerate(lines[:SAMPLE_ROWS], 1):
        for separator in SEPARATORS:
            names = tuple(_header_cells(line, separator))
            if sum(map(is_name, names)) > 1:
                return Layout(separator, tuple(lines[:end]), names, end, len(names), (), "", ())
    return Layout(",", tuple(lines), (), len(lines), 0, (), "", ())
