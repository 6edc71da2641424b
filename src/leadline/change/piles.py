"""Piles and piers in plan."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.origin import Origin
from leadline.io.text.table import Table, read_table
from leadline.io.units import metres_in, same_unit
from leadline.surfaces.polygons import convex_outline, signed_distance

_LEVEL = "(level|elevation|elev|z)?"
_HEADERS = {
    "name": "(pile|pier)?(name|id|no|number)?",
    "x": "x|e|east(ing)?",
    "y": "y|n|north(ing)?",
    "diameter": "(pile|pier)?(diam(eter)?|dia|d)",
    "radius": "(pile|pier)?radius",
    "footing": f"footing{_LEVEL}",
    "trigger": f"trigger{_LEVEL}",
}


@dataclass(frozen=True, eq=False)
class Pile:
    """Everything within `radius` metres of the polygon `corners`, which may be one point.

    Attributes:
        found: how the outline is known: "given", "points" or "gap". "none" marks a place that was
            checked in the absence of any pile.
        footing, trigger: elevations in metres against which the bed is checked.
        sigma: how far the outline may be from the true one.
        origin, notes: the table that it was read from, and sentences on that.
    """

    corners: Array
    radius: float = 0.0
    found: str = "given"
    name: str = ""
    footing: float | None = None
    trigger: float | None = None
    sigma: float = 0.0
    origin: Origin | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def round(cls, x: float, y: float, diameter: float) -> "Pile":
        """A round pile, from its centre and diameter in metres.

        >>> Pile.round(10, 20, 1.5).distance(np.array([[12, 20]])).tolist()
        [1.25]
        """
        if not (np.isfinite([x, y, diameter]).all() and diameter > 0):
            raise LeadlineError(f"pile: is {x}, {y}, {diameter}; give x, y and a diameter above 0.")
        return cls(np.array([[x, y]], float), diameter / 2)

    @property
    def centre(self) -> Array:
        return (self.corners.min(axis=0) + self.corners.max(axis=0)) / 2

    @property
    def diameter(self) -> float:
        """The least width."""
        return float(2 * self.radius + Footprint.around(self.corners - self.centre).width)

    @property
    def reach(self) -> float:
        """From the centre to the furthest part."""
        return self.radius + float(np.hypot(*(self.corners - self.centre).T).max())

    def distance(self, xy: Array) -> Array:
        """From the outline; negative inside."""
        return signed_distance(self.corners, xy) - self.radius

    def outwards(self, xy: Array) -> Array:
        """(m, 2) unit normals of the outline, at or near it."""
        steps = 1e-3 * self.reach * np.eye(2)
        rise = np.column_stack([self.distance(xy + s) - self.distance(xy - s) for s in steps])
        return rise / np.hypot(*rise.T).clip(min=1e-12)[:, None]

    def outline(self, step: float = np.inf) -> Array:
        """Even points in order round the edge: at least 64, and no more than `step` apart."""
        corners = self.corners - self.centre
        if self.radius:
            turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
            ring = self.radius * np.c_[np.cos(turn), np.sin(turn)]
            corners = convex_outline((corners[:, None] + ring).reshape(-1, 2))
        ring = np.r_[corners, corners[:1]]
        way = np.r_[0, np.hypot(*np.diff(ring, axis=0).T).cumsum()]
        even = np.linspace(0, way[-1], int(np.clip(way[-1] / step, 64, 4096)), endpoint=False)
        along = np.union1d(even, way[: -1 if not self.radius else 0])
        return np.column_stack([np.interp(along, way, axis) for axis in ring.T]) + self.centre


def distance_to_piles(piles: list[Pile], xy: Array) -> Array:
    """From the nearest outline; negative inside, and infinite when there is none."""
    return np.min([np.full(len(xy), np.inf), *(pile.distance(xy) for pile in piles)], axis=0)


def read_piles(path: Path | str, frame: Frame) -> list[Pile]:
    """Read a table of round piles (x, y, diameter) and of outlines (rows that share a name).

    Args:
        path: the table. A header may give its column's unit, as in "diameter (mm)". Otherwise
            positions are in the survey's own unit, and sizes and levels in metres.
        frame: the survey's.

    Returns:
        The piles, in metres. Their `notes` name any column that was not used.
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
    for column, header in enumerate(table.names):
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


def fit_circle(xy: Array) -> tuple[Array, float]:
    """The centre and radius by linear least squares."""
    mean = xy.mean(axis=0)
    local = xy - mean
    centre = np.linalg.lstsq(np.c_[2 * local, np.ones(len(xy))], (local**2).sum(axis=1))[0][:2]
    return centre + mean, float(np.hypot(*(local - centre).T).mean())


def arc_share(offsets: Array, widest_step: float) -> float:
    """The share of a turn that the longest arc fills, bridging steps of so many radians."""
    angles = np.sort(np.arctan2(offsets[:, 1], offsets[:, 0]))
    steps = np.diff(angles, append=angles[:1] + 2 * np.pi)
    breaks = np.flatnonzero(steps > widest_step)
    if not len(breaks):
        return float(len(angles) > 0)
    arcs = (np.roll(angles[breaks], -1) - angles[(breaks + 1) % len(angles)]) % (2 * np.pi)
    return float(arcs.max() / (2 * np.pi))
