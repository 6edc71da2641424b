"""Points as text: XYZ, CSV and PTS."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress
from leadline.core.stream import Stream
from leadline.io.crs import parse_crs, vertical_axis
from leadline.io.points.conditions import parse_conditions
from leadline.io.points.formats.text_fields import SKIPPED, ColumnRoles, find_soundings
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded, Wanted, flat_fields
from leadline.io.points.titles import declared, hint_of_feet
from leadline.io.points.tracks import CLOCK, Track
from leadline.io.text.columns import CORRECTED, Column, describe, describe_all, rivals
from leadline.io.text.layout import Layout, find_layout, split
from leadline.io.text.naming import PTS_FIELDS, advice, name_columns
from leadline.io.text.numbers import LeftOut, read_numbers
from leadline.io.text.table import open_text

if TYPE_CHECKING:
    from pyproj import CRS

HEAD_CHARACTERS = 200_000  # room for any title block above the rows
MAX_UNREADABLE = 0.01  # a larger share of bad rows is a misread layout, not line noise
MAX_DECIMALS = 9  # drops the dust that unit conversion leaves, and nothing that was measured


def read(
    path: Path, options: ReadOptions, wanted: Wanted, progress: Progress
) -> Iterator[Recorded]:
    """The file in parts, with the `wanted` fields. The last part has what the file declares."""
    layout, given, crs = _find_layout(path), options.get("columns"), options.get("crs")
    in_degrees = bool(crs and parse_crs(crs, path.name).is_geographic)
    names, axes = name_columns(given, layout, in_degrees, path)
    filtered = [condition.field for condition in parse_conditions(options.get("where"))]
    found = find_soundings(layout, names, axes, wanted, filtered)
    last = _declarations(layout, axes, found, options, path)
    numeric = {*layout.numeric, *found.needed, *found.fields.values()}
    layout = replace(layout, numeric=tuple(sorted(numeric)), readers=found.readers)
    z_down = last.z_down if options.get("z_down") is None else options.get("z_down")
    track, left_out, rows = Track(last.geographic or in_degrees, bool(z_down)), LeftOut(), 0
    parts = (
        (found.positions(numbers), {name: numbers[at] for name, at in found.fields.items()})
        for numbers in read_numbers(path, layout, found.needed, left_out, progress)
    )
    blank: dict[str, Array] = {
        name: np.empty(0, np.int64) for name in found.fields if name != CLOCK
    }
    for xyz, fields in track.follow(parts):
        fields = {name: _whole_if_possible(values) for name, values in fields.items()}
        blank |= {name: np.empty(0) for name in fields if fields[name].dtype.kind == "f"}
        rows += len(xyz)
        yield Recorded(xyz, fields)
    blank = dict.fromkeys(track.marks, np.empty(0, np.int64)) | blank
    last.blank = {name: each for name, each in blank.items() if name not in found.filters}
    last.notes += _notes_on_columns(names, axes, layout, given is None)
    last.notes += [*_notes_on_rows(left_out, rows, layout, path), *track.notes]
    yield last


def write(points: Stream, crs: CRS | None, path: Path, progress: Progress) -> list[str]:
    """CSV has a header; PTS a count; other text a header in a comment, if it needs one."""
    import polars as pl

    suffix, names, notes = path.suffix.lower(), list(flat_fields(points.blank)), []
    separator = {".csv": ",", ".tsv": "\t"}.get(suffix, " ")
    z = _vertical_name(points, crs)
    if suffix == ".pts":
        notes += ["PTS cannot say that z is up; read it with `z_down=False`."] * ("elevation" in z)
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


def _vertical_name(points: Stream, crs: CRS | None) -> str:
    """Plain z where the values, mostly below zero, already show which way it points."""
    down = (axis := vertical_axis(crs)) and axis[1]
    name, fields = "depth" if down else "elevation", ["z", *points.blank]
    if rivals(Column(0, "z"), fields):
        return f"bed_{name}"
    above = sum(int(np.count_nonzero(xyz[:, 2] > 0)) for xyz, _ in points.parts())
    return name if down or 2 * above > len(points) else "z"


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


def _declarations(
    layout: Layout, axes: list[Column], found: ColumnRoles, options: ReadOptions, path: Path
) -> Recorded:
    said = declared(np.empty((0, 3)), axes, layout)
    if not (said.unit or said.z_unit or options.get("units")) and (line := hint_of_feet(layout)):
        raise LeadlineError(
            f"{path}: its title says {line[:70]!r}, but not of which columns; give `units=`, "
            "as one unit or a pair such as m,ft for positions and heights."
        )
    if len(found.terms[2]) > 1:
        said.z_down = False
        said.notes.append("Took the bed as the waterline less the depth.")
    said.often_depths, said.advice = True, advice(layout)
    return said


def _notes_on_columns(
    names: list[str], axes: list[Column], layout: Layout, guessed: bool
) -> list[str]:
    notes = []
    if guessed and layout.names and not any(map(describe, layout.names)):
        notes.append("Assumed that the first three numeric columns are x, y and z (`columns=`).")
    elif guessed and sum(column.per_degree == 1 for column in describe_all(names)) > 3:
        chosen = ", ".join(names[axis.at] for axis in axes)
        notes.append(f"Of several coordinate columns, read {chosen} (`columns=`).")
    if axes[2].role == "depth" and axes[2].rank < CORRECTED:
        tides = [name for name in names if re.match(r"(?i)tide", name)]
        notes += [f"Read {names[axes[2].at]!r} as it stands, without {name!r}." for name in tides]
    first = split(layout.sample[0], layout.separator)[: layout.width]
    words = [names[at] for at, cell in enumerate(first) if cell and at not in layout.numeric]
    if words := [name for name in words if name.lower() not in SKIPPED]:
        notes.append(f"Left out columns of text: {', '.join(words)}.")
    return notes


def _notes_on_rows(left_out: LeftOut, rows: int, layout: Layout, path: Path) -> list[str]:
    if left_out.new_header:
        line, text = left_out.new_header
        raise LeadlineError(
            f"{path}: line {line} ({text!r}) starts a table with other columns; "
            "save each table as its own file."
        )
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
