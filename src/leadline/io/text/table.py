"""Small text tables, as people save them: any usual separator, title rows, decimal commas.

table = read_table(path, expected=("file", "x", "easting", "y", "northing"))
x = table.numbers(table.column("x", "easting"))
"""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.io.text.layout import SPACES, Layout, find_layout, is_remark, split, to_number

MAX_TABLE_BYTES = 100_000_000  # far above any list that a person keeps


@dataclass(frozen=True)
class Table:
    """Rows of text cells, with the line of the file on which each stands."""

    source: str
    layout: Layout
    rows: list[list[str]]
    lines: list[int]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> tuple[str, ...]:
        """The header's cells; empty if there is no header."""
        return self.layout.names

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the header has, in any spelling."""
        keys = [name_key(name) for name in self.names]
        return next((keys.index(key) for key in map(name_key, names) if key in keys), None)

    def column(self, *names: str) -> int:
        """As `find`, for a column that must be there."""
        if (at := self.find(*names)) is None:
            raise LeadlineError(f"{self.source}: has no column named {names[0]!r}; add one.")
        return at

    def texts(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for cells in self.rows]

    def numbers(self, column: int, *, allow_empty: bool = False) -> Array:
        """A column's values. An empty cell is refused, or with `allow_empty` becomes NaN."""
        values = []
        for cell, line in zip(self.texts(column), self.lines, strict=True):
            value = to_number(cell, self.layout.decimal)
            if value is None or not (allow_empty or np.isfinite(value)):
                name = self.names[column] if column < len(self.names) else column + 1
                raise LeadlineError(
                    f"{self.source}: line {line} has {cell!r} in column {name!r}; give a number."
                )
            values.append(value)
        return np.array(values, dtype=float)


def read_table(
    path: Path | str, expected: Collection[str] = (), *, marked_rows: bool = False
) -> Table:
    """Read a table. The `expected` column names tell its header from title rows.

    With `marked_rows`, a line that starts like a comment but holds numbers ("#1,5,7") is a row.
    """
    path = Path(path)
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise LeadlineError(f"{path}: is over 100 MB, too large for a table; check the file name.")
    with open_text(path) as file:
        lines = file.readlines()
    keys = set(map(name_key, expected))
    layout = find_layout(lines, lambda name: name_key(name) in keys, str(path))
    try:
        rows = _rows_by_line(lines, layout.header_end, layout.separator)
    except csv.Error as error:
        raise LeadlineError(f"{path}: is not a text table ({error}); save it as CSV.") from error

    def is_row(line: int, cells: list[str]) -> bool:
        if not is_remark(lines[line - 1]):
            return bool(re.search(r"\w", "".join(cells)))
        numbers = (to_number(cell, layout.decimal) for cell in cells if cell)
        is_total = bool(cells) and cells[0][:1].isalpha()
        return marked_rows and not is_total and sum(each is not None for each in numbers) >= 2

    rows = {line: cells for line, cells in rows.items() if is_row(line, cells)}
    return Table(str(path), layout, list(rows.values()), list(rows))


def open_text(path: Path) -> TextIO:
    """Open a text file in whichever Unicode encoding it was saved."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return path.open(encoding=encoding, errors="replace")


def name_key(name: str) -> str:
    """A column's name without case, punctuation or a unit of metres or degrees."""
    name = re.sub(r"[\W_]+(in[\W_]+)?(m|met(er|re)s|deg|degrees)[\W_]*$", "", name.lower())
    return re.sub(r"[\W_]+", "", name)


def _rows_by_line(lines: list[str], start: int, separator: str) -> dict[int, list[str]]:
    if separator == SPACES:
        numbered = enumerate(lines[start:], start + 1)
        return {at: split(line, SPACES) for at, line in numbered}
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    rows, at = {}, start
    for cells in reader:  # a quoted cell may run over several lines
        rows[at + 1] = [cell.strip() for cell in cells]
        at = start + reader.line_num
    return rows
