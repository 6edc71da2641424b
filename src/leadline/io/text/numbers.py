"""The numbers of a long text table: quickly where it is clean, and row by row where it is not."""

from __future__ import annotations

import codecs
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from leadline.core.arrays import Array
from leadline.core.progress import Progress
from leadline.io.text.columns import describe_all, find_axes
from leadline.io.text.layout import REMARK, SPACES, CellReader, Layout, is_remark, split, to_number
from leadline.io.text.table import open_text

POLARS_BYTES = 6_000_000  # NumPy reads a smaller file in less time than importing Polars takes
PART_BYTES = 8_000_000  # larger parts are slower, as their memory is not reused
LONGEST_ROW = 1_000_000
BLOCK_ROWS = 2_000  # one odd row sends only this many down the slow path
EVEN_ROWS = 10  # this many rows with equal decimals show that a shorter last one was cut


@dataclass
class LeftOut:
    """The rows of a table that could not be read.

    Attributes:
        unreadable: how many lines were left out; `example` is the first, with its line number.
        cut: whether the file ends in the middle of a row, which was left out.
        new_header: a line, with its number, that names the columns otherwise than the header.
    """

    unreadable: int = 0
    example: tuple[int, str] = (0, "")
    cut: bool = False
    new_header: tuple[int, str] | None = None


def read_numbers(
    path: Path, layout: Layout, needed: Sequence[int], left_out: LeftOut, progress: Progress
) -> Iterator[dict[int, Array]]:
    """The numeric columns by position, in parts. A row with text in a `needed` one is left out."""
    left_out.cut = _ends_mid_row(path, layout)
    size, line, before = path.stat().st_size, len(layout.preamble), b""
    for text, position in _parts(path, layout):
        line += int(np.count_nonzero(np.frombuffer(before, np.uint8) == ord("\n")))
        before = text
        if left_out.cut:
            text = text[: text.rfind(b"\n") + 1]
        columns = _read_with_polars(text, layout) if size > POLARS_BYTES else None
        if columns is None:
            columns = list(_read_in_blocks(text, line, layout, needed, left_out).T)
        progress(position / size, f"reading {path.name}")
        yield dict(zip(layout.numeric, columns, strict=True))


def _parts(path: Path, layout: Layout) -> Iterator[tuple[bytes, int]]:
    """Whole lines below the preamble as UTF-8, each time with the position reached in the file."""
    with open_text(path) as decoded, path.open("rb") as file:
        for _ in layout.preamble:
            decoded.readline()
        decoded.readline()
        if decoded.encoding.startswith("utf-8") and decoded.newlines in (
            "\n",
            "\r\n",
            ("\n", "\r\n"),
        ):
            file.seek(len(codecs.BOM_UTF8) * (decoded.encoding == "utf-8-sig"))
            for _ in layout.preamble:
                file.readline()
            while text := file.read(_through_line(file)):
                yield text, file.tell()
            return
        decoded.seek(0)
        for _ in layout.preamble:
            decoded.readline()
        while words := decoded.read(PART_BYTES // 4):
            yield (words + decoded.readline(LONGEST_ROW)).encode(), decoded.buffer.tell()


def _through_line(file: BinaryIO) -> int:
    """The bytes in the next part, which ends with a line."""
    start = file.tell()
    file.seek(start + PART_BYTES)
    rest = len(file.readline(LONGEST_ROW))
    file.seek(start)
    return PART_BYTES + rest


def _ends_mid_row(path: Path, layout: Layout) -> bool:
    """Whether the last line has no line end, and fewer cells or decimals than the others."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4096))
        last = re.split(r"[\r\n]", file.read().decode(errors="replace"))[-1]
    if is_remark(last) or "\0" in last:
        return False
    cells = split(last, layout.separator)
    if len(cells) != layout.width:
        return len(cells) <= layout.numeric[-1]
    rows = [split(line, layout.separator) for line in layout.sample[:-1]]
    decimals = {_decimals(row[-1]) for row in rows}
    even = len(rows) >= EVEN_ROWS and len(decimals) == 1
    return even and _decimals(cells[-1]) < decimals.pop()


def _decimals(cell: str) -> int:
    return len(found[1]) if (found := re.search(r"[.,](\d*)$", cell)) else 0


def _read_with_polars(text: bytes, layout: Layout) -> list[Array] | None:
    """The columns, or None unless every row is regular."""
    if any(len(line.split(layout.separator)) != layout.width for line in layout.sample[:3]):
        return None  # aligned with runs of spaces
    import polars as pl

    plain = set(layout.numeric) - set(layout.readers)
    types = {str(at): pl.Float64 if at in plain else pl.String for at in range(layout.width)}
    try:
        frame = pl.read_csv(
            text,
            has_header=False,
            separator=layout.separator,
            schema=types,
            decimal_comma=layout.decimal == ",",
        )
    except pl.exceptions.PolarsError:
        return None
    if 0 not in plain:  # a remark would pass for a row with a name
        frame = frame.filter(~pl.col("0").fill_null("").str.contains(REMARK.pattern))
    for at, reader in layout.readers.items():
        column = frame[str(at)].fill_null("")
        known = {cell: reader(cell) for cell in column.unique()}
        if None in known.values():
            return None
        read = column.replace_strict(list(known), pl.Series(known.values(), dtype=pl.Float64))
        frame = frame.with_columns(read)
    frame = frame.select(map(str, layout.numeric))
    if any(frame.null_count().row(0)):
        frame = frame.filter(~pl.all_horizontal(pl.col(map(str, plain)).is_null()))
        if layout.separator in (SPACES, "\t") and any(frame.null_count().row(0)):
            return None  # a doubled space may have shifted the cells
    return [column.to_numpy() for column in frame] if len(frame) else None


def _read_in_blocks(
    text: bytes, line: int, layout: Layout, needed: Sequence[int], left_out: LeftOut
) -> Array:
    blocks = [np.empty((0, len(layout.numeric)))]
    file = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", errors="replace")
    while lines := list(islice(file, BLOCK_ROWS)):
        block = _clean_block(lines, layout)
        if block is None:
            block = _odd_block(lines, line + 1, layout, needed, left_out)
        blocks.append(block)
        line += len(lines)
    return np.concatenate(blocks)


def _clean_block(lines: list[str], layout: Layout) -> Array | None:
    if 0 not in layout.numeric or 0 in layout.readers:
        lines = [line for line in lines if not is_remark(line)]
    if layout.decimal == ",":
        if layout.separator == "," or "." in (text := "".join(lines)):
            return None
        lines = text.replace(",", ".").split("\n")
    try:
        with warnings.catch_warnings(action="ignore"):  # of a block that is all comments
            block = np.loadtxt(
                lines,
                delimiter=None if layout.separator == SPACES else layout.separator,
                usecols=None if len(layout.numeric) == layout.width else layout.numeric,
                converters={at: _strictly(reader) for at, reader in layout.readers.items()},
                quotechar='"',
                comments=None,
                ndmin=2,
            )
    except ValueError:
        return None
    return block if block.shape[1] == len(layout.numeric) else None


def _strictly(reader: CellReader) -> Callable[[str], float]:
    def read(cell: str) -> float:
        if (value := reader(cell)) is None:
            raise ValueError(cell)
        return value

    return read


def _odd_block(
    lines: list[str], first: int, layout: Layout, needed: Sequence[int], left_out: LeftOut
) -> Array:
    rows = []
    for number, line in enumerate(lines, first):
        if is_remark(line) or line in layout.preamble or not re.search(r"\w", line):
            continue
        cells = split(re.split(r"\s(#|//)(?!N/A)", line)[0], layout.separator)
        if len(cells) == 1 and cells[0].isdigit():
            continue  # the count above the next scan of a PTS file
        if (row := _read_row(cells, layout, needed)) is not None:
            rows.append(row)
            continue
        if find_axes(cells, False) and describe_all(cells) != describe_all(layout.names):
            left_out.new_header = left_out.new_header or (number, line.strip()[:60])
        if not left_out.unreadable:
            left_out.example = (number, line.strip()[:60])
        left_out.unreadable += 1
    return np.array(rows, dtype=float).reshape(-1, len(layout.numeric))


def _read_row(cells: list[str], layout: Layout, needed: Sequence[int]) -> list[float] | None:
    """A row's numbers, or None if it has text in a needed cell or its cells may have shifted."""
    values = [
        layout.readers[at](cell) if at in layout.readers else to_number(cell, layout.decimal)
        for at, cell in enumerate(cells)
    ]
    missing = layout.numeric[-1] + 1 - len(cells)
    surplus = any(value is not None and math.isfinite(value) for value in values[layout.width :])
    if (missing > 0 and layout.separator == SPACES) or (
        surplus and layout.numeric[-1] == layout.width - 1
    ):
        return None
    values += [math.nan] * missing
    if any(values[at] is None for at in needed):
        return None
    return [math.nan if (value := values[at]) is None else value for at in layout.numeric]
