"""`targets.csv`: the list that people review, correct in a spreadsheet and keep."""

import csv
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import Resurvey, Review, Target, Targets
from leadline.io.staging import staged_file
from leadline.io.target_frames import describe_frame, in_frame, longitude_latitude, parse_frame

FORMAT = "leadline-targets-1"
RADIUS_95_PER_SIGMA = 2.45  # of a circular normal distribution, as in IHO S-44

MEASURED = ("score", "x", "y", "z_top", "z_bed", "length", "width", "height", "heading_deg")
_TEXT = ("id", "label", "review", "note", "resurvey", "detected_label", "source", "run")
_FIRST = ("id", "label", *MEASURED, "points", "review", "note")
_LAST = ("position_sigma", "detected_label", "source", "crs", "units", "run", "format")
_DERIVED = ("least_depth", "depth_datum", "position_uncertainty", "mark_range", "mark_bearing_deg")
_OURS = frozenset((*_FIRST, "resurvey", *_DERIVED, *_LAST))
_GEOGRAPHIC = frozenset(("latitude", "longitude"))

_REVIEW_WORDS = {
    **dict.fromkeys(("", "unreviewed"), Review.UNREVIEWED),
    **dict.fromkeys(("accepted", "accept", "a", "yes", "y", "ok"), Review.ACCEPTED),
    **dict.fromkeys(("rejected", "reject", "r", "no", "n"), Review.REJECTED),
}
_RESURVEY_WORDS = {status.value: status for status in Resurvey}

# A spreadsheet runs a cell that starts with one of these signs, unless it is a plain number.
_FORMULA = re.compile(r"(?!-\d+([.,]\d+)?\Z)'*\s*[=+\-@]")


@dataclass(frozen=True)
class Reference:
    """What a diver measures from.

    Attributes:
        water_level: the z, in metres, that depths count from. None is the survey's own zero.
        mark: x and y, in metres, of a point such as a bollard, for ranges and bearings.
    """

    water_level: float | None = None
    mark: tuple[float, float] | None = None

    def datum(self, frame: Frame) -> str:
        """The name of the level that depths count from."""
        if self.water_level is not None:
            return f"z = {self.water_level:g} m"
        parts = frame.crs.sub_crs_list if frame.crs else []
        return next((part.name for part in parts if part.is_vertical), "the survey's z = 0")


def describe(targets: Targets, reference: Reference | None = None) -> list[dict[str, str]]:
    """Every target's cells by heading, as each deliverable gives them."""
    reference = reference or Reference()
    frame = targets.frame
    shared = {**describe_frame(frame), "depth_datum": reference.datum(frame), "format": FORMAT}
    rows = [
        {**target.extras, **_own_cells(target, frame), **_diver_cells(target, reference), **shared}
        for target in targets
    ]
    for row, (longitude, latitude) in zip(rows, longitude_latitude(targets), strict=False):
        row.update(latitude=_fixed(latitude, 8), longitude=_fixed(longitude, 8))
    return rows


def tabulate(targets: Targets, rows: list[dict[str, str]]) -> list[list[str]]:
    """The header and the lines of the file, from `describe`'s rows, safe for a spreadsheet."""
    first = rows[0] if rows else {}
    header = [
        *_FIRST,
        *(["resurvey"] if any(target.resurvey for target in targets) else []),
        *(name for name in ("latitude", "longitude") if targets.frame.crs),
        *(name for name in _DERIVED if name in first),
        *_LAST,
    ]
    header = list(dict.fromkeys([*header, *(name for row in targets for name in row.extras)]))
    lines = [header, *([row.get(name, "") for name in header] for row in rows)]
    return [["'" + cell if _FORMULA.match(cell) else cell for cell in line] for line in lines]


def write_targets(targets: Targets, path: Path | str, reference: Reference | None = None) -> None:
    """Write a list, with x and y in its frame's units and all else in metres."""
    lines = tabulate(targets, describe(targets, reference))
    with (
        staged_file(Path(path)) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file).writerows(lines)


def read_targets(path: Path | str, frame: Frame | None = None) -> Targets:
    """Read a list, as written or as a spreadsheet saved it, in metres.

    Only `label`, `x` and `y` are needed. Rejected and removed targets are read too:
    `Targets.standing` leaves them out.

    Args:
        frame: the frame to bring the positions into. A list that names none is taken to be in it.
    """
    path = Path(path)
    records = _read_records(path)
    own_frame = _frame_of(path, [cells for _, cells in records], frame or Frame())
    ours = _OURS | _GEOGRAPHIC if own_frame.crs else _OURS
    rows = (_parse_target(f"{path}, line {n}", cells, ours, own_frame) for n, cells in records)
    targets = Targets(tuple(rows), own_frame)
    return targets if frame is None else in_frame(targets, frame)


def _fixed(value: float, decimals: int = 3) -> str:
    return f"{value:z.{decimals}f}"


def _own_cells(target: Target, frame: Frame) -> dict[str, str]:
    return {
        **{name: str(getattr(target, name)) for name in (*_TEXT, "points")},
        **{name: _fixed(getattr(target, name)) for name in (*MEASURED, "position_sigma")},
        "x": _fixed(target.x / frame.metres_per_unit),
        "y": _fixed(target.y / frame.metres_per_unit),
        "heading_deg": _fixed(target.heading_deg, 1),
    }


def _diver_cells(target: Target, reference: Reference) -> dict[str, str]:
    depth = (reference.water_level or 0.0) - target.z_top
    cells = {
        "least_depth": _fixed(depth) if depth > 0 else "",
        "position_uncertainty": _fixed(RADIUS_95_PER_SIGMA * target.position_sigma),
    }
    if reference.mark is not None:
        east, north = target.x - reference.mark[0], target.y - reference.mark[1]
        cells["mark_range"] = _fixed(math.hypot(east, north), 2)
        cells["mark_bearing_deg"] = _fixed(math.degrees(math.atan2(east, north)) % 360, 1)
    return cells


def _read_records(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and cells. Our headings come back in lower case."""
    text = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    for separator in ",;\t":
        reader = csv.reader(text, delimiter=separator)
        lines = [(reader.line_num, [_unguard(cell) for cell in line]) for line in reader]
        for at, (_, line) in enumerate(lines):
            header = [_heading(cell) for cell in line]
            if {"label", "x", "y"} <= set(header):
                rest = lines[at + 1 :]
                return [(n, dict(zip(header, row, strict=False))) for n, row in rest if any(row)]
    raise LeadlineError(f"{path}: has no header with label, x and y; give a target list.")


def _unguard(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _heading(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.lower())
    return name if name in _OURS | _GEOGRAPHIC else cell


def _frame_of(path: Path, rows: list[dict[str, str]], default: Frame) -> Frame:
    stated = {}
    for name in ("format", "crs", "units"):
        values = sorted({row.get(name, "") for row in rows} - {""})
        if len(values) > 1:
            raise LeadlineError(
                f"{path}: column {name} holds both {values[0]!r} and {values[1]!r}; "
                "give every row the same."
            )
        stated[name] = values[0] if values else ""
    if stated["format"].lower() not in ("", FORMAT):
        raise LeadlineError(
            f"{path}: its format is {stated['format']!r}, not {FORMAT}; upgrade Leadline."
        )
    return parse_frame(str(path), stated["crs"], stated["units"], default)


def _parse_target(where: str, cells: dict[str, str], ours: frozenset[str], frame: Frame) -> Target:
    numbers = {name: _number(where, cells, name) for name in (*MEASURED, "position_sigma")}
    target = Target(
        id=cells.get("id", ""),
        label=cells.get("label", "").lower() or "unknown",
        points=round(_number(where, cells, "points")),
        review=_word(where, cells, "review", _REVIEW_WORDS),
        resurvey=_word(where, cells, "resurvey", _RESURVEY_WORDS),
        detected_label=cells.get("detected_label", "").lower(),
        note=cells.get("note", ""),
        source=cells.get("source", ""),
        run=cells.get("run", ""),
        extras={name: value for name, value in cells.items() if name not in ours},
        **numbers,
    )
    return replace(target, x=target.x * frame.metres_per_unit, y=target.y * frame.metres_per_unit)


def _number(where: str, cells: dict[str, str], name: str) -> float:
    text = cells.get(name, "")
    if not text and name not in ("x", "y"):
        return 1.0 if name == "score" else 0.0
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise LeadlineError(f"{where}: {name} is {text!r}; give a plain number.")
    return value


def _word(where: str, cells: dict[str, str], name: str, words: Mapping) -> Review:
    text = cells.get(name, "")
    if text.lower() not in words:
        choices = ", ".join(dict.fromkeys(filter(None, words.values())))
        raise LeadlineError(f"{where}: {name} is {text!r}; leave it empty or use {choices}.")
    return words[text.lower()]
