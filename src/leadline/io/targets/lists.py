"""`targets.csv`: the list that people review, correct in a spreadsheet and keep."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import Resurvey, Review, Target, Targets
from leadline.io.crs import vertical_part
from leadline.io.targets.frames import describe_frame, in_frame, longitude_latitude, parse_frame
from leadline.io.text.table import Table, read_table
from leadline.io.text.writing import FORMULA, write_csv

FORMAT = "leadline-targets-1"
RADIUS_95_PER_SIGMA = 2.45  # of a circular normal distribution, as in IHO S-44

MEASURED = ("score", "x", "y", "z_top", "z_bed", "length", "width", "height", "heading_deg")
# The headings of text columns, and their fields. People's own lists often have a "Remark".
_TEXT = {
    **{name: name for name in ("id", "label", "review", "note", "resurvey", "boulder_field")},
    **{name: name for name in ("detected_label", "source", "run")},
    "detector_remark": "remark",
}
_FIRST = ("id", "label", *MEASURED, "points", "review", "note")
_DETECTED = ("position_sigma", "detected_label", "detector_remark", "boulder_field")
_LAST = (*_DETECTED, "source", "crs", "units", "run", "format")
_TOP = ("top_x", "top_y")
_DERIVED = ("least_depth", "depth_datum", "position_uncertainty", "mark_range", "mark_bearing_deg")
_OURS = frozenset((*_FIRST, "resurvey", *_DERIVED, *_TOP, *_LAST))
_NEEDED = {"label": ("class", "type"), "x": ("easting",), "y": ("northing",)}  # with synonyms
_GEOGRAPHIC = frozenset(("latitude", "longitude", "top_latitude", "top_longitude"))
_NUMERIC = (_OURS | _GEOGRAPHIC) - {*_TEXT, "depth_datum", "crs", "units", "format"}

_REVIEW_WORDS = {
    **dict.fromkeys(("", "unreviewed"), Review.UNREVIEWED),
    **dict.fromkeys(("accepted", "accept", "a", "yes", "y", "ok"), Review.ACCEPTED),
    **dict.fromkeys(("rejected", "reject", "r", "no", "n"), Review.REJECTED),
}
_RESURVEY_WORDS = {status.value: status for status in Resurvey}


@dataclass(frozen=True)
class Reference:
    """What a diver measures from.

    Attributes:
        water_level: the z, in metres, that depths count from. None is the survey's own zero.
        mark: x and y, in the file's units, of a point such as a bollard, for ranges and bearings.
    """

    water_level: float | None = None
    mark: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if not math.isfinite(self.water_level or 0):
            raise LeadlineError(f"`water_level=`: is {self.water_level}; give a z in metres.")
        if self.mark is not None and (len(self.mark) != 2 or not np.isfinite(self.mark).all()):
            raise LeadlineError(f"`mark=`: is {self.mark}; give an x and a y.")

    def datum(self, frame: Frame) -> str:
        """The name of the level that depths count from."""
        if self.water_level is not None:
            return f"z = {self.water_level:g} m"
        vertical = vertical_part(frame.crs)
        return vertical.datum.name if vertical and vertical.datum else "the survey's z = 0"


def describe(targets: Targets, reference: Reference | None = None) -> list[dict[str, str]]:
    """Every target's cells by heading, as each deliverable gives them."""
    reference = reference or Reference()
    frame = targets.frame
    shared = {**describe_frame(frame), "depth_datum": reference.datum(frame), "format": FORMAT}
    rows = [
        {
            **target.extras,
            **_own_cells(target, frame),
            **_diver_cells(target, reference, frame),
            **shared,
        }
        for target in targets
    ]
    for prefix, xy in (("", targets.xy), ("top_", targets.top_xy)):
        for row, degrees in zip(rows, longitude_latitude(xy, frame).tolist(), strict=False):
            for name, value in zip(("longitude", "latitude"), degrees, strict=True):
                row[prefix + name] = row[prefix + "x"] and _fixed(value, 8)
    return rows


def typed(row: Mapping[str, str]) -> dict[str, object]:
    """One of `describe`'s rows for JSON, with numbers as numbers."""
    numeric = _NUMERIC if row["crs"] else _NUMERIC - _GEOGRAPHIC
    return {
        name: json.loads(cell or "null") if name in numeric else cell for name, cell in row.items()
    }


def tabulate(targets: Targets, rows: list[dict[str, str]]) -> list[list[str]]:
    """The header and the lines of the file, from `describe`'s rows."""
    first = rows[0] if rows else {}
    header = [
        *_FIRST,
        *(["resurvey"] if any(target.resurvey for target in targets) else []),
        *(name for name in ("latitude", "longitude") if targets.frame.crs),
        *(name for name in _DERIVED if name in first),
        *_TOP,
        *(name for name in ("top_latitude", "top_longitude") if targets.frame.crs),
        *_LAST,
    ]
    header = list(dict.fromkeys([*header, *(name for row in targets for name in row.extras)]))
    return [header, *([row.get(name, "") for name in header] for row in rows)]


def write_targets(targets: Targets, path: Path | str, reference: Reference | None = None) -> None:
    """Write a list, with x and y in its frame's units and all else in metres."""
    header, *lines = tabulate(targets, describe(targets, reference))
    write_csv(Path(path), header, lines)


def read_targets(path: Path | str, frame: Frame | None = None) -> Targets:
    """Read a list, as written or as a spreadsheet saved it, in metres.

    Only `label`, `x` and `y` are needed. Rejected and removed targets are read too:
    `Targets.standing` leaves them out.

    Args:
        frame: the frame to bring the positions into. A list that names none is taken to be in it.
    """
    table = read_table(path, expected=(*_FIRST, "easting", "northing"))
    columns = _find_columns(table, _OURS)
    texts = {name: [_unguard(cell) for cell in table.texts(at)] for name, at in columns.items()}
    own_frame = _frame_of(table.source, texts, frame or Frame())
    if own_frame.crs:
        columns |= _find_columns(table, _GEOGRAPHIC)

    blank = [""] * len(table)
    fields: dict[str, Sequence[Any]] = {_TEXT[name]: texts.get(name, blank) for name in _TEXT}
    fields["label"] = [label.lower() or "unknown" for label in fields["label"]]
    fields["detected_label"] = [label.lower() for label in fields["detected_label"]]
    fields["review"] = _words(table, "review", fields["review"], _REVIEW_WORDS)
    fields["resurvey"] = _words(table, "resurvey", fields["resurvey"], _RESURVEY_WORDS)
    fields["extras"] = _extras(table, set(columns.values()))
    fields |= _numbers(table, columns, own_frame)
    rows = (
        Target(**dict(zip(fields, row, strict=True))) for row in zip(*fields.values(), strict=True)
    )
    targets = Targets(tuple(rows), own_frame)
    return targets if frame is None else in_frame(targets, frame)


def _fixed(value: float, decimals: int = 3) -> str:
    return f"{value:z.{decimals}f}"


def _own_cells(target: Target, frame: Frame) -> dict[str, str]:
    places = {name: getattr(target, name) for name in ("x", "y", *_TOP)}
    unit = frame.metres_per_unit
    return {
        **{name: str(getattr(target, field)) for name, field in _TEXT.items()},
        "points": str(target.points),
        **{name: _fixed(getattr(target, name)) for name in (*MEASURED, "position_sigma")},
        **{name: "" if at is None else _fixed(at / unit) for name, at in places.items()},
        "heading_deg": _fixed(target.heading_deg, 1),
    }


def _diver_cells(target: Target, reference: Reference, frame: Frame) -> dict[str, str]:
    depth = (reference.water_level or 0.0) - target.z_top
    cells = {
        "least_depth": _fixed(depth) if depth > 0 else "",
        "position_uncertainty": _fixed(RADIUS_95_PER_SIGMA * target.position_sigma),
    }
    if reference.mark is not None:
        east, north = (target.x, target.y) - np.multiply(reference.mark, frame.metres_per_unit)
        cells["mark_range"] = _fixed(math.hypot(east, north), 2)
        cells["mark_bearing_deg"] = _fixed(math.degrees(math.atan2(east, north)) % 360, 1)
    return cells


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _find_columns(table: Table, names: frozenset[str]) -> dict[str, int]:
    """Where our columns are. Our own spelling comes before one that a person may have added."""
    found = {
        name: table.names.index(name)
        if name in table.names
        else table.find(name, *_NEEDED.get(name, ()))
        for name in names
    }
    for name in _NEEDED:
        if name in names and found[name] is None:
            raise LeadlineError(
                f"{table.source}: has no column named {name}; "
                "a target list needs a header with at least label, x and y."
            )
    return {name: at for name, at in found.items() if at is not None}


def _frame_of(source: str, texts: dict[str, list[str]], default: Frame) -> Frame:
    stated = {}
    for name in ("format", "crs", "units"):
        values = sorted({cell.lower(): cell for cell in texts.get(name, ()) if cell}.values())
        if len(values) > 1:
            raise LeadlineError(
                f"{source}: column {name} holds both {values[0]!r} and {values[1]!r}; "
                "give every row the same."
            )
        stated[name] = values[0] if values else ""
    if stated["format"].lower() not in ("", FORMAT):
        raise LeadlineError(
            f"{source}: its format is {stated['format']!r}, not {FORMAT}; upgrade Leadline."
        )
    return parse_frame(source, stated["crs"], stated["units"], default)


def _numbers(table: Table, columns: dict[str, int], frame: Frame) -> dict[str, list[Any]]:
    """The measured fields. A person who adds a row may leave all but x and y empty."""
    fields: dict[str, list[Any]] = {}
    for name in (*MEASURED, *_TOP, "points", "position_sigma"):
        values = np.full(len(table), np.nan)
        if name in columns:
            values = table.numbers(columns[name], allow_empty=name not in _NEEDED)
        if name in (*_NEEDED, *_TOP):
            values = values * frame.metres_per_unit
        blank = None if name in _TOP else float(name == "score")
        fields[name] = [value if math.isfinite(value) else blank for value in values.tolist()]
    fields["points"] = [int(count) for count in fields["points"]]
    return fields


def _words(table: Table, name: str, cells: Sequence[str], words: Mapping[str, str]) -> list[str]:
    for cell, line in zip(cells, table.lines, strict=True):
        if cell.lower() not in words:
            choices = ", ".join(dict.fromkeys(filter(None, words.values())))
            raise LeadlineError(
                f"{table.source}: line {line} has {cell!r} in column {name!r}; "
                f"leave it empty or use one of: {choices}."
            )
    return [words[cell.lower()] for cell in cells]


def _extras(table: Table, ours: set[int]) -> list[dict[str, str]]:
    """Each row's other cells. A column without a heading of its own is named by its number."""
    if any("\ufffd" in cell for cells in (table.names, *table.rows) for cell in cells):
        raise LeadlineError(
            f"{table.source}: has letters that are not UTF-8; save it as CSV UTF-8."
        )
    columns: dict[str, list[str]] = {}
    for at in range(max(map(len, (table.names, *table.rows)))):
        name, cells = _unguard("".join(table.names[at : at + 1])), table.texts(at)
        if at not in ours and (name or any(cells)):
            is_free = name and name not in columns and name not in _OURS
            columns[name if is_free else f"{name or 'column'} {at + 1}"] = cells
    return [
        {name: _unguard(cells[i]) for name, cells in columns.items()} for i in range(len(table))
    ]
