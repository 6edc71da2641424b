"""Points as text: XYZ, CSV and PTS."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress
from leadline.core.stream import Stream
from leadline.io.crs import parse_crs, vertical_axis
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded, Wanted, field_name, flat_fields
from leadline.io.text.columns import Column, declared, describe, find_axes
from leadline.io.text.layout import Layout, find_layout, split
from leadline.io.text.naming import PTS_FIELDS, name_columns
from leadline.io.text.numbers import LeftOut, read_numbers
from leadline.io.text.table import open_text

if TYPE_CHECKING:
    from pyproj import CRS

HEAD_CHARACTERS = 200_000  # room for any title block above the rows
MAX_UNREADABLE = 0.01  # a larger share of bad rows is a misread layout, not line noise
MAX_DECIMALS = 9  # drops the dust that unit conversion leaves, and nothing that was measured
_SKIPPED = ("", "-", "_", "skip")


def read(
    path: Path,
    options: ReadOptions,
    wanted: Wanted,
    progress: Progress,
) -> Iterator[Recorded]:
    """The file in parts, with the `wanted` fields or all."""
    layout, columns, crs = _find_layout(path), options.get("columns"), options.get("crs")
    names = name_columns(columns, layout, path)
    axes = find_axes(names, bool(crs and parse_crs(crs, path.name).is_geographic))
    assert axes is not None
    needed = [axis.at for axis in axes]
    layout = replace(layout, numeric=tuple(sorted({*layout.numeric, *needed})))
    others: dict[str, int] = {}
    for at in layout.numeric:
        if at not in needed and names[at].lower() not in _SKIPPED:
            others[field_name(names[at], others)] = at
    others = {name: at for name, at in others.items() if wanted(name)}
    last, left_out = declared(np.empty((0, 3)), axes, layout.preamble), LeftOut()
    last.blank = {name: np.empty(0, np.int64) for name in others}
    signs = _Signs()
    for numbers in read_numbers(path, layout, needed, left_out, progress):
        xyz = np.column_stack([numbers[at] for at in needed])
        fields = {name: _whole_if_possible(numbers[at]) for name, at in others.items()}
        last.blank.update({name: np.empty(0) for name in fields if fields[name].dtype.kind == "f"})
        signs.add(xyz)
        yield Recorded(xyz, fields)
    last.notes += _notes_on_columns(names, axes, layout, columns is None)
    last.notes += _notes_on_rows(left_out, signs.rows, layout, path)
    if columns is None:
        _refuse_row_numbers(signs, layout, path)
    last.often_depths = True
    yield last


def write(points: Stream, crs: "CRS | None", path: Path, progress: Progress) -> list[str]:
    """CSV has a header; PTS a count; other text a header in a comment, if it needs one."""
    import polars as pl

    suffix, names, notes = path.suffix.lower(), list(flat_fields(points.blank)), []
    separator = {".csv": ",", ".tsv": "\t"}.get(suffix, " ")
    z = _vertical_name(points, crs)
    if suffix == ".pts":
        notes += ["PTS cannot say that z is up; read it with `z_down=False`."] * (z == "elevation")
        kept = PTS_FIELDS if set(PTS_FIELDS[1:]) <= set(names) else PTS_FIELDS[:1]
        if lost := [name for name in names if name not in kept]:
            notes.append(f"PTS has no place for {', '.join(lost)}.")
        names, header = list(kept), f"{len(points)}\n"
    elif suffix == ".csv":
        header = ",".join(["x", "y", z, *names]) + "\n"
    else:
        plain = z == "z" and names in ([], ["intensity"])
        header = "" if plain else f"# {' '.join(['x', 'y', z, *names])}\n"
    with path.open("wb") as file:
        file.write(header.encode("ascii" if header.isascii() else "utf-8-sig"))
        for chunk in points.reporting(progress, f"writing {path.name}"):
            columns = dict(zip("xyz", _tidy(chunk.xyz).T, strict=True))
            fields = flat_fields(chunk.fields)
            columns.update({name: fields.get(name, np.zeros(len(chunk), int)) for name in names})
            pl.DataFrame(columns).write_csv(
                file, include_header=False, separator=separator, float_scientific=False
            )
    return notes


def _vertical_name(points: Stream, crs: "CRS | None") -> str:
    """Plain z where the values, mostly below zero, already show which way it points."""
    if (axis := vertical_axis(crs)) and axis[1]:
        return "depth"
    above = sum(int(np.count_nonzero(xyz[:, 2] > 0)) for xyz, _ in points.parts())
    return "elevation" if 2 * above > len(points) else "z"


def _tidy(xyz: Array) -> Array:
    """Round to 14 significant digits at most, which a double holds exactly."""
    digits = len(str(int(np.abs(xyz).max(initial=0))))
    return xyz.round(min(MAX_DECIMALS, 14 - digits)) + 0.0


def _find_layout(path: Path) -> Layout:
    with open_text(path) as file:
        head = file.read(HEAD_CHARACTERS)
    lines = re.findall(r"[^\n]*\n|[^\n]+", head)
    if len(head) == HEAD_CHARACTERS:
        lines.pop()
    start = "".join(head[:2000].split())
    if sum(not character.isprintable() for character in start) > 0.05 * len(start):
        raise LeadlineError(
            f"{path}: is binary, in no format that Leadline reads; export it as LAS or as text."
        )
    layout = find_layout(lines, lambda name: describe(name) is not None, str(path))
    if layout.width < 3 or not layout.numeric:
        found = f"only {layout.width} columns" if layout.numeric else "no rows of numbers"
        raise LeadlineError(f"{path}: holds {found}; give a point a row, with x, y and z.")
    return layout


@dataclass
class _Signs:
    """Signs, gathered part by part, that the columns are not what they were taken for."""

    rows: int = 0
    counts_rows: bool = True
    first_x: float = 0.0

    def add(self, xyz: Array) -> None:
        if self.counts_rows and len(xyz):
            self.first_x = self.first_x if self.rows else xyz[0, 0]
            self.counts_rows = all(
                (x == self.first_x + self.rows + np.arange(len(x))).all()
                for x in (xyz[:2, 0], xyz[:, 0])
            )
        self.rows += len(xyz)


def _refuse_row_numbers(signs: _Signs, layout: Layout, path: Path) -> None:
    named = len(layout.names) >= layout.width and any(map(describe, layout.names))
    if signs.counts_rows and not named and len(layout.numeric) >= 4 and signs.rows >= 5:
        raise LeadlineError(
            f"{path}: the first column counts the rows, so it is hardly x; name the "
            "columns, as in --columns id,x,y,z or id,northing,easting,z."
        )


def _notes_on_columns(
    names: list[str], axes: list[Column], layout: Layout, guessed: bool
) -> list[str]:
    notes = []
    if guessed and layout.names and not any(map(describe, layout.names)):
        notes.append("Assumed that the first three numeric columns are x, y and z (--columns).")
    elif guessed and sum(describe(name) is not None for name in names) > 3:
        chosen = ", ".join(names[axis.at] for axis in axes)
        notes.append(f"Of several coordinate columns, read {chosen} (--columns).")
    first = split(layout.sample[0], layout.separator)[: layout.width]
    words = [names[at] for at, cell in enumerate(first) if cell and at not in layout.numeric]
    if words := [name for name in words if name.lower() not in _SKIPPED]:
        notes.append(f"Left out columns of text: {', '.join(words)}.")
    return notes


def _notes_on_rows(left_out: LeftOut, rows: int, layout: Layout, path: Path) -> list[str]:
    line, text = left_out.example
    if left_out.unreadable > max(2, MAX_UNREADABLE * rows) or left_out.unreadable > rows:
        raise LeadlineError(
            f"{path}: {left_out.unreadable:,} rows do not hold {layout.width} cells with plain "
            f"numbers for x, y and z, the first at line {line} ({text!r}); mend or remove them."
        )
    notes = []
    if left_out.unreadable:
        notes.append(
            f"Dropped {left_out.unreadable:,} unreadable row{'s' * (left_out.unreadable > 1)}, "
            f"the first at line {line} ({text!r})."
        )
    if left_out.cut:
        notes.append("The file is cut short in the middle of a row; dropped that 1 row.")
    count = layout.preamble[-1].strip() if layout.preamble else ""
    if count.isdecimal() and int(count) > rows + left_out.unreadable:
        notes.append(
            f"The file promises {int(count):,} points but holds {rows:,}: is it cut short?"
        )
    return notes


def _whole_if_possible(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if (whole == values).all() else np.ascontiguousarray(values)
