"""Naming a text file's columns: as the user says, as its header says, or by their order."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.io.text.cells import axis_of_sides
from leadline.io.text.columns import UNKNOWN, VERTICAL, Column, describe_all, find_axes, rivals
from leadline.io.text.guessing import likely_columns
from leadline.io.text.layout import SPACES, Layout, is_angle, split

PTS_FIELDS = ("intensity", "red", "green", "blue")


def name_columns(
    given: str | Sequence[str] | None, layout: Layout, prefer_degrees: bool, path: Path
) -> tuple[list[str], list[Column]]:
    """A name for every column, and the three that hold the coordinates."""
    if given is not None:
        names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
        return _padded(names, layout), _given_axes(names, layout, prefer_degrees, path)
    if describe_all(layout.names):
        return _padded(layout.names, layout), _header_axes(layout, prefer_degrees, path)
    names = _names_by_hemisphere(layout) or _names_by_order(layout, path)
    return names, _given_axes(names, layout, prefer_degrees, path)


def advice(layout: Layout) -> str:
    """The end of a message: the first rows, and the option that seems to fit them."""
    rows = " and ".join(repr(line.strip()[:70]) for line in layout.sample[:2])
    names = ",".join(likely_columns(layout))
    order = " (or lon,lat)" if "lat,lon" in names else ""
    return f'its rows start {rows}; name the columns, as in `columns="{names}"`{order}'


def _given_axes(names: list[str], layout: Layout, prefer_degrees: bool, path: Path) -> list[Column]:
    axes = find_axes(names, prefer_degrees)
    if axes is None:
        raise LeadlineError(
            f"`columns=`: {','.join(names)!r} does not name three coordinates; give x,y or lat,lon "
            "and z or depth, in the file's order, with - for a column to skip."
        )
    if max(column.at for column in describe_all(names)) >= layout.width:
        raise LeadlineError(
            f"{path}: has {layout.width} columns, but `columns=` names {len(names)}; name fewer."
        )
    return axes


def _padded(names: Sequence[str], layout: Layout) -> list[str]:
    return [*names, *(f"column_{at + 1}" for at in range(len(names), layout.width))]


def _header_axes(layout: Layout, prefer_degrees: bool, path: Path) -> list[Column]:
    names, header = layout.names, f"the header ({', '.join(layout.names)[:100]})"
    sizes = {at: float(np.abs(each).max(initial=0)) for at, each in layout.values.items()}
    axes = find_axes(names, prefer_degrees, sizes)
    if axes is None:
        raise LeadlineError(
            f"{path}: {header} does not name the bed's x, y and z; {advice(layout)}."
        )
    last = max(axis.at for axis in axes)
    # Between spaces, a name or a cell of two words shifts all that follow it.
    is_plain = last == 2 and len(layout.numeric) == layout.width and axes[0].role == "x"
    shifted = len(names) != layout.width and not is_plain
    if last >= layout.width or (layout.separator == SPACES and shifted):
        raise LeadlineError(
            f"{path}: {header} has {len(names)} names for {layout.width} cells; {advice(layout)}."
        )
    if len(names) < layout.width:
        _refuse_split_decimals(layout, path)
    if others := rivals(axes[2], names):
        raise LeadlineError(f"{path}: {_which_vertical([axes[2], *others], names)}.")
    return axes


def _which_vertical(candidates: list[Column], names: Sequence[str]) -> str:
    """A finding, and the exact option for each way to read the columns."""
    short = [re.sub(r"\W+", "_", name).strip("_").lower() or "-" for name in names]
    skipped = {c.at: "-" for c in describe_all(names) if c.role in (*VERTICAL, "waterline")}

    def option(chosen: Column, waterline: Column | None = None) -> str:
        spelt = (
            dict(enumerate(short))
            | skipped
            | {chosen.at: short[chosen.at] if chosen.rank != UNKNOWN else "depth"}
        )
        meaning = repr(names[chosen.at])
        if waterline:
            spelt[waterline.at], meaning = "waterline", f"{names[waterline.at]!r} less {meaning}"
        return f'`columns="{",".join(spelt.values())}"` for {meaning}'

    ways = [option(column) for column in candidates if column.role in VERTICAL]
    depth, level, *more = sorted(candidates, key=lambda column: column.role != "depth")
    if not more and depth.role == "depth" != level.role and level.unit == depth.unit:
        ways.append(option(depth, level))
    listed = " and ".join(repr(names[column.at]) for column in candidates)
    return f"has {listed}, and does not say which gives the bed; give {', or '.join(ways)}"


def _names_by_hemisphere(layout: Layout) -> list[str] | None:
    """For rows such as "50.1,N,4.2,W,3.5" or "50.1N,4.2W,3.5", with one other number."""
    names = _padded(layout.names, layout)
    places = {
        axis: at if any(map(is_angle, layout.cells(at))) else at - 1
        for at in range(layout.width)
        if at not in layout.numeric and (axis := axis_of_sides(layout.cells(at)))
    }
    rest = [at for at in layout.numeric if at not in places.values()]
    if len(places) != 2 or len(rest) != 1 or min(places.values()) < 0:
        return None
    for name, at in {**places, "z": rest[0]}.items():
        names[at] = name
    return names


def _names_by_order(layout: Layout, path: Path) -> list[str]:
    """The first three numeric columns are x, y and z, unless the values say otherwise."""
    if len(layout.numeric) < 3:
        raise LeadlineError(f"{path}: has under three columns of plain numbers; {advice(layout)}.")
    _refuse_split_decimals(layout, path)
    likely = [name for name in likely_columns(layout)[layout.numeric[0] :][:3] if name != "-"]
    in_order = len(likely) == 3 and likely[2] in ("z", "depth")
    if not in_order or _starts_with_odd_number(layout):
        raise LeadlineError(
            f"{path}: it is not plain which cells are x, y and z; {advice(layout)}."
        )
    names = _padded(layout.names, layout)
    standard = ["x", "y", "z"]
    if len(layout.numeric) == 4 or (path.suffix.lower() == ".pts" and len(layout.numeric) == 7):
        standard += () if layout.names else PTS_FIELDS
    for at, name in zip(layout.numeric, standard, strict=False):
        names[at] = name
    return names


def _starts_with_odd_number(layout: Layout) -> bool:
    """Whether a skipped first column may be a coordinate, as "12.5 m" or "(3.2)" would be."""
    cells = split(layout.sample[0], layout.separator)[: layout.numeric[0]]
    return any(is_angle(cell) or re.fullmatch(r"\W?\d+[.,]\d+\s?\D{1,4}", cell) for cell in cells)


def _refuse_split_decimals(layout: Layout, path: Path) -> None:
    pairs = r"(-?\d+,\d+,){2}-?\d+,\d+(,-?\d+)*\s*"
    if layout.separator == "," and all(re.fullmatch(pairs, line) for line in layout.sample):
        raise LeadlineError(
            f"{path}: in rows such as {layout.sample[0].strip()[:60]!r} commas may mark both "
            "decimals and columns; save it with semicolons, or give `columns=` if they are whole."
        )
