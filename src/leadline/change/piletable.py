"""A user's table of piles. Every row and column is used, named in a note, or refused."""

import re
from pathlib import Path

import numpy as np

from leadline.change.piles import Pile
from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.origin import Origin
from leadline.io.text.table import Table, read_table
from leadline.io.units import metres_in, same_unit

_LEVEL = "(level|elevation|elev|z)?"
_HEADERS = {
    "name": "(pile|pier)?(name|id|no|number)|pile|pier",
    "x": "x|e|east(ing)?",
    "y": "y|n|north(ing)?",
    "diameter": "(pile|pier)?(diam(eter)?|dia)",
    "radius": "(pile|pier)?radius",
    "footing": f"footing{_LEVEL}",
    "trigger": f"trigger{_LEVEL}",
}


def read_piles(path: Path | str, frame: Frame) -> list[Pile]:
    """Read a table of round piles (x, y, diameter) and of outlines (rows that share a name).

    Args:
        path: the table. A header may give its column's unit, as in "diameter (mm)". Otherwise
            positions are in the survey's own unit, and sizes and levels in metres.
        frame: the survey's.

    Returns:
        The piles, in metres. Their `notes` name any column that was not used.

    Examples:
        >>> _ = Path("piles.csv").write_text("name,x,y,diameter (mm)\\nP1,10,20,1500")
        >>> read_piles("piles.csv", Frame())[0].diameter
        1.5
    """
    table = read_table(
        path, ("x", "y", "easting", "northing", "name", "diameter"), marked_rows=True
    )
    if not len(table):
        raise LeadlineError(f"{path}: lists no piles; add a row for each.")
    (columns, notes), origin = _columns_of(table), Origin.of(path)

    def metres(quantity: str, unit: float = 1.0) -> Array:
        if quantity not in columns:
            return np.full(len(table), np.nan)
        column, stated = columns[quantity]
        scale = unit if stated is None or same_unit(stated, unit) else stated
        return scale * table.numbers(column, allow_empty=quantity not in ("x", "y"))

    xy = np.c_[metres("x", frame.metres_per_unit), metres("y", frame.metres_per_unit)]
    radius = np.fmax(metres("diameter") / 2, metres("radius"))
    levels = {quantity: metres(quantity) for quantity in ("footing", "trigger")}
    names = table.texts(columns["name"][0]) if "name" in columns else [""] * len(table)
    groups: dict[tuple[str, int], list[int]] = {}
    for row, name in enumerate(names):
        is_corner = np.isnan(radius[row]) or radius[row] == 0
        groups.setdefault((" ".join(name.split()), -1 if is_corner else row), []).append(row)
    piles = []
    for (name, row), rows in groups.items():
        subject = f"{path}: pile {name or rows[0] + 1!r}"
        if not (0 < radius[row] < np.inf if row >= 0 else len(rows) >= 3):
            raise LeadlineError(
                f"{subject} has no size; give it a diameter above 0, or three or more corners."
            )
        footing, trigger = (
            _one_level(f"{subject} has", kind, level[rows]) for kind, level in levels.items()
        )
        size = float(radius[row]) if row >= 0 else 0.0
        piles.append(
            Pile(xy[rows], size, "given", name, footing, trigger, origin=origin, notes=notes)
        )
    return piles


def _columns_of(table: Table) -> tuple[dict[str, tuple[int, float | None]], tuple[str, ...]]:
    """Each quantity's column and stated unit, and a note on the other columns."""
    columns: dict[str, tuple[int, float | None]] = {}
    unused = []
    for column, header in sorted(
        enumerate(table.names), key=lambda each: each[1].lower() != "name"
    ):
        *words, last = re.findall(r"[^\W_]+", re.sub(r"(?i)us\W?f", "usf", header).lower()) or [""]
        unit = metres_in(last) if words else None
        key = "".join(words).removesuffix("in") if unit else "".join(words) + last
        quantity = next((name for name, form in _HEADERS.items() if re.fullmatch(form, key)), None)
        if quantity and quantity not in columns:
            columns[quantity] = column, unit
        elif re.search("footing|trigger|diam|radius", key):
            raise LeadlineError(
                f"{table.source}: column {header!r} cannot be used; give one column each of "
                "'diameter', 'footing' and 'trigger', the last two as elevations, z up."
            )
        elif any(table.texts(column)):
            unused.append(repr(header))
    for axis in ("x", "y"):
        if axis not in columns:
            raise LeadlineError(f"{table.source}: has no column named {axis!r}; add one.")
    for cells, line in zip(table.rows, table.lines, strict=True):
        if any(cells[len(table.names) :]):
            raise LeadlineError(
                f"{table.source}: line {line} has more cells than the header; name every column."
            )
    note = f"Did not use these columns of {Path(table.source).name}: {', '.join(unused)}."
    return columns, (note,) if unused else ()


def _one_level(subject: str, kind: str, levels: Array) -> float | None:
    given = np.unique(levels[~np.isnan(levels)])
    if len(given) > 1 or np.isinf(given).any():
        raise LeadlineError(f"{subject} the {kind} levels {given.tolist()}; give it one elevation.")
    return float(given[0]) if len(given) else None
