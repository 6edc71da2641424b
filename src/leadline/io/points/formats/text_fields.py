"""From a text file's columns to positions and fields."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from leadline.core.arrays import Array
from leadline.io.points.conditions import comparable
from leadline.io.points.marks import has_own_codes, is_mark
from leadline.io.points.recorded import Wanted, field_name
from leadline.io.points.tracks import CLOCK
from leadline.io.text import cells
from leadline.io.text.columns import Column, describe_all
from leadline.io.text.guessing import is_clock
from leadline.io.text.layout import CellReader, Layout

SKIPPED = ("", "-", "_", "skip")
_TIME = re.compile(r"((gps|gnss|utc|unix|ping|date)_?)*(time(_?stamp)?|utc)(_utc|_s|_ms)?")


@dataclass
class ColumnRoles:
    """Which columns make each coordinate and each field.

    Attributes:
        terms: for x, y and z, the columns to add up; a second is minutes, or the water's level.
        sides: for x and y, any column of hemispheres.
        readers: for each column that does not hold plain numbers, how to read a cell.
        filters: the fields that only serve `where`: columns of words, and coordinates.
    """

    terms: list[list[Column]]
    sides: dict[int, int] = field(default_factory=dict)
    fields: dict[str, int] = field(default_factory=dict)
    readers: dict[int, CellReader] = field(default_factory=dict)
    filters: set[str] = field(default_factory=set)

    @property
    def needed(self) -> list[int]:
        """The columns without which a row has no position."""
        return [*(column.at for axis in self.terms for column in axis), *self.sides.values()]

    def positions(self, numbers: Mapping[int, Array]) -> Array:
        x, y = (self._position(axis, numbers) for axis in (0, 1))
        vertical, *waterline = self.terms[2]
        z = numbers[vertical.at]
        if waterline:
            z = numbers[waterline[0].at] - np.where(z > 0, z, np.nan)  # 0 means no bottom
        return np.column_stack([x, y, z])

    def _position(self, axis: int, numbers: Mapping[int, Array]) -> Array:
        whole, *parts = self.terms[axis]
        values = numbers[whole.at]
        for part in parts:
            values = values + np.copysign(numbers[part.at], values) / part.per_degree
        if axis in self.sides:
            return np.abs(values) * numbers[self.sides[axis]]
        return -np.abs(values) if whole.negative else values


def find_soundings(
    layout: Layout,
    names: Sequence[str],
    axes: Sequence[Column],
    wanted: Wanted,
    filtered: Collection[str],
) -> ColumnRoles:
    """`filtered` are the fields that `where` names."""
    found = ColumnRoles([[axis] for axis in axes])
    if axes[0].role == "lon":
        _add_angles(found, layout, names)
    if axes[2].role == "depth":
        found.terms[2] += [Column(at, name) for at, name in enumerate(names) if name == "waterline"]
    others = [at for at in range(layout.width) if at not in found.needed]
    for at in others:
        if names[at].lower() not in SKIPPED:
            _add_field(found, layout, at, field_name(names[at], found.fields), wanted, filtered)
    for axis in axes:
        for name in {axis.role, field_name(names[axis.at], ())} & {*filtered} - {*found.fields}:
            found.fields[name] = axis.at
            found.filters.add(name)
    clocks = [at for name, at in found.fields.items() if _TIME.match(name)]
    clocks += [at for at in others if at in layout.values and is_clock(layout.values[at])]
    if clocks:
        found.fields[CLOCK] = clocks[0]
    return found


def _add_field(
    found: ColumnRoles,
    layout: Layout,
    at: int,
    name: str,
    wanted: Wanted,
    filtered: Collection[str],
) -> None:
    reader: CellReader | None = None
    if at not in layout.numeric:
        name, reader = (name, comparable) if name in filtered else _words(name, layout.cells(at))
        if reader is None:
            return
    if wanted(name) or _TIME.match(name):
        found.fields[field_name(name, found.fields)] = at
        if reader:
            found.readers[at] = lru_cache(1000)(reader)
        if reader is comparable:
            found.filters.add(name)


def _add_angles(found: ColumnRoles, layout: Layout, names: Sequence[str]) -> None:
    for axis, terms in enumerate(found.terms[:2]):
        whole = terms[0]
        if cells.needs_angle(layout.cells(whole.at)):
            found.readers[whole.at] = cells.angle
        terms += [c for c in describe_all(names) if c.role == whole.role and c.per_degree > 1]
        words = (at for at in range(layout.width) if at not in layout.numeric and at != whole.at)
        for at in sorted(words, key=lambda at: (abs(at - whole.at), at < whole.at)):
            column = layout.cells(at)
            if cells.axis_of_sides(column) == whole.role and None not in map(cells.side, column):
                found.sides[axis], found.readers[at] = at, cells.side
                break


def _words(name: str, column: list[str]) -> tuple[str, CellReader | None]:
    """The field that a column of words makes, if it makes one."""
    if has_own_codes(name):
        return "rejected", cells.rejection
    if is_mark(name):
        return name, cells.truth
    if _TIME.match(name):
        for made, reader in ("time", cells.posix_time), ("time_of_day", cells.time_of_day):
            if np.isfinite([reader(cell) for cell in column[:10]]).any():
                return made, reader
    return name, None
