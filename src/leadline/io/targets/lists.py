"""`targets.csv`: the list that people review, correct in a spreadsheet and keep."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import GEOMETRIC_LABELS, LABELS, Resurvey, Review, Target, Targets
from leadline.io.targets.cells import (
    FIRST,
    FORMAT,
    GEOGRAPHIC,
    MEASURED,
    OURS,
    TEXT,
    TOP,
    Reference,
    describe,
    tabulate,
)
from leadline.io.targets.frames import in_frame, parse_frame
from leadline.io.text.table import Table, read_table
from leadline.io.text.writing import FORMULA, write_csv

_NEEDED = {"label": ("class", "type"), "x": ("easting",), "y": ("northing",)}  # with synonyms
_OPTIONAL = (*TOP, "doubtful_z")  # None where their cells are empty
_REVIEW_WORDS = {
    **dict.fromkeys(("", "unreviewed"), Review.UNREVIEWED),
    **dict.fromkeys(("accepted", "accept", "a", "yes", "y", "ok"), Review.ACCEPTED),
    **dict.fromkeys(("rejected", "reject", "r", "no", "n"), Review.REJECTED),
}
_RESURVEY_WORDS = {status.value: status for status in Resurvey}

_NUMBER = r"-?\d+(?:\.\d*)?(?:e[-+]\d+)?"
_LEVEL = re.compile(f"z = ({_NUMBER}) m")  # as `Reference.datum` writes it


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
    table = read_table(path, expected=(*FIRST, "easting", "northing"))
    columns = _find_columns(table, OURS)
    texts = {name: [_unguard(cell) for cell in table.texts(at)] for name, at in columns.items()}
    own_frame = _frame_of(table.source, texts, frame or Frame())
    if own_frame.crs:
        columns |= _find_columns(table, GEOGRAPHIC)

    blank = [""] * len(table)
    fields: dict[str, Sequence[Any]] = {TEXT[name]: texts.get(name, blank) for name in TEXT}
    fields["label"] = [label or "unknown" for label in _spelled_alike(fields["label"])]
    fields["detected_label"] = _spelled_alike(fields["detected_label"])
    for name in ("review", "doubtful_review"):
        fields[name] = _words(table, name, fields[name], _REVIEW_WORDS)
    fields["as_issued"] = _issued(table, texts.get("as_issued", blank))
    fields["resurvey"] = _words(table, "resurvey", fields["resurvey"], _RESURVEY_WORDS)
    fields["extras"] = _extras(table, set(columns.values()))
    fields |= _numbers(table, columns, own_frame)
    fields["z_top"] = _tops(table, columns, fields)
    rows = (
        Target(**dict(zip(fields, row, strict=True))) for row in zip(*fields.values(), strict=True)
    )
    targets = Targets(tuple(rows), own_frame)
    return targets if frame is None else in_frame(targets, frame)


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
    for name in (*MEASURED, *_OPTIONAL, "points", "doubtful_points", "position_sigma"):
        values = np.full(len(table), np.nan)
        if name in columns:
            values = table.numbers(columns[name], allow_empty=name not in _NEEDED)
        if name in (*_NEEDED, *TOP):
            values = values * frame.metres_per_unit
        blank = None if name in _OPTIONAL else float(name == "score")
        fields[name] = [value if math.isfinite(value) else blank for value in values.tolist()]
    for name in ("points", "doubtful_points"):
        fields[name] = [int(count) for count in fields[name]]
    return fields


def _tops(
    table: Table, columns: dict[str, int], fields: Mapping[str, Sequence[Any]]
) -> Sequence[float]:
    """A typed row may give a least depth for its `z_top`, below the level that the list names."""
    is_blank = ~np.logical_or(fields["z_top"], fields["points"])
    if "least_depth" not in columns or not is_blank.any():
        return fields["z_top"]
    datums = table.texts(columns["depth_datum"]) if "depth_datum" in columns else []
    level = next((float(match[1]) for match in map(_LEVEL.fullmatch, datums) if match), 0.0)
    depths = table.numbers(columns["least_depth"], allow_empty=True)
    return np.where(is_blank & np.isfinite(depths), level - depths, fields["z_top"]).tolist()


def _spelled_alike(labels: Sequence[str]) -> list[str]:
    """Labels as typed, but those that differ only in case all take our spelling, or the first."""
    spellings = {label: label for label in (*LABELS, *GEOMETRIC_LABELS)}
    return [spellings.setdefault(label.lower(), label) for label in labels]


def _issued(table: Table, cells: Sequence[str]) -> list[dict[str, str]]:
    rows = [dict(parse_qsl(cell, keep_blank_values=True)) for cell in cells]
    for row, line in zip(rows, table.lines, strict=True):
        if not all(re.fullmatch(_NUMBER, row.get(name, "0")) for name in ("x", "y")):
            raise LeadlineError(f"{table.source}: line {line} has a damaged as_issued; empty it.")
    return rows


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
            is_free = name and name not in columns and name not in OURS
            columns[name if is_free else f"{name or 'column'} {at + 1}"] = cells
    return [
        {name: _unguard(cells[i]) for name, cells in columns.items()} for i in range(len(table))
    ]
