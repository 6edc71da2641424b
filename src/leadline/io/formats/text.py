"""Points as text: XYZ, CSV and PTS."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.io.crs import parse_crs
from leadline.io.formats.columns import Column, declared, describe, find_axes
from leadline.io.georeference import Told
from leadline.io.layout import Layout, find_layout, split
from leadline.io.numbers import Numbers, read_numbers
from leadline.io.recorded import Recorded, field_name, flat_fields
from leadline.io.table import open_text

HEAD_CHARACTERS = 200_000  # room for any title block above the rows
MAX_UNREADABLE = 0.01  # a larger share of bad rows is a misread layout, not line noise
DEEPEST_SITE = 300.0  # negative "depths" beyond this are heights above a datum, negated
PTS_FIELDS = ("intensity", "red", "green", "blue")
MAX_DECIMALS = 9  # drops the dust that unit conversion leaves, and nothing that was measured
_SKIPPED = ("", "-", "_", "skip")


def read(path: Path, told: Told, columns: str | Sequence[str] | None) -> Recorded:
    layout = _find_layout(path)
    if columns is not None:
        names = _given_names(columns, layout, path)
    else:
        names = _header_names(layout, path) or _default_names(layout, path)
    axes = find_axes(names, bool(told.crs and parse_crs(told.crs, path.name).is_geographic))
    assert axes is not None
    layout = replace(layout, numeric=tuple(sorted({*layout.numeric, *(axis.at for axis in axes)})))
    numbers = read_numbers(path, layout, [axis.at for axis in axes])
    xyz = np.column_stack([numbers.columns.pop(axis.at) for axis in axes])
    recorded = declared(xyz, axes, layout.preamble)
    recorded.notes += _notes_on_columns(names, axes, layout, columns is None)
    recorded.notes += _notes_on_rows(numbers, len(xyz), layout, path)
    if columns is None:
        _refuse_row_numbers(xyz, layout, path)
        if recorded.z_down and told.z_down is None:
            _refuse_negative_depths(recorded, names[axes[2].at], path)
    for at, values in numbers.columns.items():
        if names[at].lower() not in _SKIPPED:
            recorded.fields[field_name(names[at], recorded.fields)] = _whole_if_possible(values)
    return recorded


def write(points: Recorded, path: Path) -> list[str]:
    """CSV has a header; PTS a count; other text a header in a comment, if it needs one."""
    import polars as pl

    suffix, fields, notes = path.suffix.lower(), flat_fields(points.fields), []
    if suffix == ".pts":
        kept = PTS_FIELDS if set(PTS_FIELDS[1:]) <= fields.keys() else PTS_FIELDS[:1]
        if lost := [name for name in fields if name not in kept]:
            notes.append(f"PTS has no place for {', '.join(lost)}.")
        fields = {name: fields.get(name, np.zeros(len(points.xyz), int)) for name in kept}
    frame = pl.DataFrame({**dict(zip("xyz", _tidy(points.xyz).T, strict=True)), **fields})
    with path.open("wb") as file:
        if suffix == ".pts":
            file.write(f"{len(frame)}\n".encode())
        elif suffix != ".csv" and list(fields) not in ([], ["intensity"]):
            file.write(f"# {' '.join(frame.columns)}\n".encode())
        separator = {".csv": ",", ".tsv": "\t"}.get(suffix, " ")
        frame.write_csv(
            file, include_header=suffix == ".csv", separator=separator, float_scientific=False
        )
    return notes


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


def _given_names(columns: str | Sequence[str], layout: Layout, path: Path) -> list[str]:
    names = [name.strip() for name in (columns.split(",") if isinstance(columns, str) else columns)]
    axes = find_axes(names, prefer_degrees=False)
    if axes is None:
        raise LeadlineError(
            f"--columns: {','.join(names)!r} does not name three coordinates; give x,y or lat,lon "
            "and z or depth, in the file's order, with - for a column to skip."
        )
    if max(axis.at for axis in axes) >= layout.width:
        raise LeadlineError(
            f"{path}: has {layout.width} columns, but --columns names {len(names)}; name fewer."
        )
    return _padded(names, layout)


def _padded(names: Sequence[str], layout: Layout) -> list[str]:
    return [*names, *(f"column_{at + 1}" for at in range(len(names), layout.width))]


def _header_names(layout: Layout, path: Path) -> list[str] | None:
    """The header's names, or None if it names no coordinate."""
    if not any(map(describe, layout.names)):
        return None
    header = ", ".join(layout.names)[:100]
    axes = find_axes(layout.names, prefer_degrees=False)
    if axes is None:
        raise LeadlineError(
            f"{path}: the header ({header}) does not name all three coordinates; "
            "name the columns in order, as in --columns x,y,depth."
        )
    if max(axis.at for axis in axes) >= layout.width:
        raise LeadlineError(
            f"{path}: the header ({header}) has more names than the rows have cells "
            f"({layout.width}); name the columns in order, as in --columns x,y,depth."
        )
    if len(layout.names) < layout.width:
        _refuse_split_decimals(layout, path)
    return _padded(layout.names, layout)


def _default_names(layout: Layout, path: Path) -> list[str]:
    """The first three numeric columns are x, y and z."""
    if len(layout.numeric) < 3:
        raise LeadlineError(
            f"{path}: rows such as {layout.sample[0].strip()[:60]!r} hold fewer than three plain "
            "numbers; give x, y and z as numbers alone."
        )
    _refuse_split_decimals(layout, path)
    names = _padded(layout.names, layout)
    standard = ["x", "y", "z"]
    if len(layout.numeric) == 4 or (path.suffix.lower() == ".pts" and len(layout.numeric) == 7):
        standard += () if layout.names else PTS_FIELDS
    for at, name in zip(layout.numeric, standard, strict=False):
        names[at] = name
    if layout.numeric[2] - layout.numeric[0] != 2 or _starts_with_odd_number(layout):
        raise LeadlineError(
            f"{path}: in rows such as {layout.sample[0].strip()[:60]!r} it is not plain which "
            "cells are x, y and z; name the columns, as in --columns x,y,z, with - to skip one."
        )
    return names


def _starts_with_odd_number(layout: Layout) -> bool:
    """Whether a skipped first column may be a coordinate, as "12.5 m" or "(3.2)" would be."""
    cells = split(layout.sample[0], layout.separator)[: layout.numeric[0]]
    return any(re.fullmatch(r"\W?\d+[.,]\d+\s?\D{1,4}", cell) for cell in cells)


def _refuse_split_decimals(layout: Layout, path: Path) -> None:
    pairs = r"(-?\d+,\d+,){2}-?\d+,\d+(,-?\d+)*\s*"
    if layout.separator == "," and all(re.fullmatch(pairs, line) for line in layout.sample):
        raise LeadlineError(
            f"{path}: in rows such as {layout.sample[0].strip()[:60]!r} commas may mark both "
            "decimals and columns; save it with semicolons, or give --columns if they are whole."
        )


def _refuse_row_numbers(xyz: Array, layout: Layout, path: Path) -> None:
    named = len(layout.names) >= layout.width and any(map(describe, layout.names))
    if named or len(layout.numeric) < 4 or len(xyz) < 5:
        return
    if xyz[1, 0] - xyz[0, 0] == 1 and (np.diff(xyz[:, 0]) == 1).all():
        raise LeadlineError(
            f"{path}: the first column counts the rows, so it is hardly x; name the "
            "columns, as in --columns id,x,y,z or id,northing,easting,z."
        )


def _refuse_negative_depths(recorded: Recorded, name: str, path: Path) -> None:
    """Some programs write depths as negative numbers, which are then heights."""
    depth = recorded.xyz[:, 2][np.isfinite(recorded.xyz[:, 2])] * (recorded.z_unit or 1)
    if (depth < 0).sum() > 99 * (depth > 0).sum() and np.median(depth) > -DEEPEST_SITE:
        raise LeadlineError(
            f"{path}: the values under {name!r} are negative, so they may be heights; "
            "give --z-up if deeper is more negative, or --z-down if the bed is above the datum."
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


def _notes_on_rows(numbers: Numbers, rows: int, layout: Layout, path: Path) -> list[str]:
    line, text = numbers.example
    if numbers.unreadable > max(2, MAX_UNREADABLE * rows) or numbers.unreadable > rows:
        raise LeadlineError(
            f"{path}: {numbers.unreadable:,} rows do not hold {layout.width} cells with plain "
            f"numbers for x, y and z, the first at line {line} ({text!r}); mend or remove them."
        )
    notes = []
    if numbers.unreadable:
        notes.append(
            f"Dropped {numbers.unreadable:,} unreadable row{'s' * (numbers.unreadable > 1)}, "
            f"the first at line {line} ({text!r})."
        )
    if numbers.cut:
        notes.append("The file is cut short in the middle of a row; dropped that 1 row.")
    count = layout.preamble[-1].strip() if layout.preamble else ""
    if count.isdecimal() and int(count) > rows + numbers.unreadable:
        notes.append(
            f"The file promises {int(count):,} points but holds {rows:,}: is it cut short?"
        )
    return notes


def _whole_if_possible(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if (whole == values).all() else np.ascontiguousarray(values)
