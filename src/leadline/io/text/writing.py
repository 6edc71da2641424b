"""Writing tables that spreadsheets open as they were meant."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from leadline.io.staging import staged_file

# A spreadsheet runs a cell that starts with one of these signs, unless it is a plain number.
FORMULA = re.compile(r"^(?!-\d+([.,]\d+)?$)'*\s*[=+\-@]")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table. Floats keep seven significant digits, and None and NaN are left empty.

    Text that would run as a formula gains a leading apostrophe. A table that is not plain ASCII
    gains a byte-order mark, without which Excel misreads UTF-8.
    """
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows(map(_cell, row) for row in (header, *rows))
    text = table.getvalue()
    with staged_file(path) as scratch:
        scratch.write_text(text, "ascii" if text.isascii() else "utf-8-sig", "replace", newline="")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.7g}"
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
