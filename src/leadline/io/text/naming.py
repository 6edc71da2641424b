"""Naming a text file's columns: as the user says, as its header says, or by their order."""

import re
from collections.abc import Sequence
from pathlib import Path

from leadline.core.errors import LeadlineError
from leadline.io.text.columns import describe, find_axes
from leadline.io.text.layout import Layout, split

PTS_FIELDS = ("intensity", "red", "green", "blue")


def name_columns(given: str | Sequence[str] | None, layout: Layout, path: Path) -> list[str]:
    """A name for every column, among which are the three coordinates."""
    if given is not None:
        return _given_names(given, layout, path)
    return _header_names(layout, path) or _default_names(layout, path)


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
