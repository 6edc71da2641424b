"""Piles and piers in plan, and finding them among the soundings that stand above the bed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.io.text.table import read_table
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.planes import robust_sigma
from leadline.surfaces.polygons import convex_outline, signed_distance

_FEWEST_POINTS = 30
_SHORTEST_ARC_DEG = 100
_OUT_OF_ROUND = 0.06  # of the radius; a square's sides stray by about 0.13


@dataclass(frozen=True, eq=False)
class Pile:
    """Everything within `radius` metres of the polygon `corners`, which may be one point.

    Attributes:
        found: how the outline is known: "given", "points" or "gap".
        footing, trigger: elevations in metres against which the bed is checked.
        sigma: how far the outline may be from the true one.
    """

    corners: Array
    radius: float = 0.0
    found: str = "given"
    name: str = ""
    footing: float | None = None
    trigger: float | None = None
    sigma: float = 0.0

    @classmethod
    def round(cls, x: float, y: float, diameter: float) -> "Pile":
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

    def outline(self) -> Array:
        """Points in order round the edge, at least 64 of them."""
        corners = self.corners - self.centre
        if self.radius:
            turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
            ring = self.radius * np.c_[np.cos(turn), np.sin(turn)]
            corners = convex_outline((corners[:, None] + ring).reshape(-1, 2))
        shares = np.linspace(0, 1, -(-64 // len(corners)), endpoint=False)[:, None]
        sides = np.roll(corners, -1, axis=0) - corners
        return (corners[:, None] + shares * sides[:, None]).reshape(-1, 2) + self.centre


def distance_to_piles(piles: list[Pile], xy: Array) -> Array:
    """From the nearest outline; negative inside, and infinite when there is none."""
    return np.min([np.full(len(xy), np.inf), *(pile.distance(xy) for pile in piles)], axis=0)


def read_piles(path: Path, frame: Frame) -> list[Pile]:
    """Read a table of round piles (x, y, diameter) and of outlines (rows that share a name).

    Positions are in the survey's own unit; `diameter`, `footing` and `trigger` are in metres.
    """
    table = read_table(path, ("x", "y", "easting", "northing"))
    if not len(table):
        raise LeadlineError(f"{path}: lists no piles; add a row for each.")
    x, y = table.numbers(table.column("x", "easting")), table.numbers(table.column("y", "northing"))
    xy, blank = np.c_[x, y] * frame.metres_per_unit, np.full(len(table), np.nan)
    diameter, *levels = (
        blank if (column := table.find(name)) is None else table.numbers(column, allow_empty=True)
        for name in ("diameter", "footing", "trigger")
    )
    column = table.find("name", "pile", "pier", "id")
    names = [""] * len(table) if column is None else table.texts(column)
    groups: dict[tuple[str, int], list[int]] = {}
    for row, name in enumerate(names):
        key = " ".join(name.split()), row if diameter[row] > 0 else -1
        groups.setdefault(key, []).append(row)
    piles = []
    for (name, row), rows in groups.items():
        if row < 0 and len(rows) < 3:
            raise LeadlineError(
                f"{path}: pile {name or rows[0] + 1!r} has no size; give it a diameter above 0, "
                "or three or more corners."
            )
        footing, trigger = (next((v for v in c[rows].tolist() if v == v), None) for c in levels)
        radius = diameter[row] / 2 if row >= 0 else 0.0
        piles.append(Pile(xy[rows], radius, "given", name, footing, trigger))
    return piles


def piles_from_points(bed: FittedBed) -> list[Pile]:
    """An outline for each group of structure points that is a cylinder or displaces the bed."""
    if len(bed.structure) < _FEWEST_POINTS:
        return []
    grid = Grid.covering(bed.structure, 3 * bed.spacing)
    index, cell = np.unique(grid.index(bed.structure), return_inverse=True)
    touching = (index[:, None] + [0, 1, grid.columns, grid.columns + 1]).ravel()
    cells = Cells(grid, np.unique(touching))
    group = cells.patches(np.ones(len(cells), bool))[np.searchsorted(cells.index, index)][cell]
    large = np.flatnonzero(np.bincount(group) >= _FEWEST_POINTS)
    piles = (_outline_of(bed.structure[group == number], bed) for number in large)
    return [
        pile
        for pile in piles
        if pile.diameter > bed.spacing and (pile.radius or _displaces_bed(pile, bed))
    ]


def _outline_of(points: Array, bed: FittedBed) -> Pile:
    """A circle at the foot of a cylinder, which may lean and be seen from one side; else a hull."""
    origin = np.r_[points[:, :2].mean(axis=0), points[:, 2].min()]
    local = (points - origin)[:: len(points) // 3000 + 1]
    size = np.ptp(local[:, :2], axis=0).max() + bed.spacing
    local /= size
    shaft = local[local[:, 2] <= 0.9 * local[:, 2].max()]  # leaves out a cap

    def offsets(fit: Array) -> Array:
        return shaft[:, :2] - fit[:2] - shaft[:, 2:] * fit[3:]

    def misfit(fit: Array) -> Array:
        return np.hypot(*offsets(fit).T) - fit[2]

    if len(shaft) >= _FEWEST_POINTS / 2 and np.ptp(shaft[:, 2]) > 0.25:
        centre, radius = fit_circle(shaft[:, :2])
        fit = least_squares(misfit, [*centre, radius, 0, 0], loss="cauchy", f_scale=0.02).x
        noise = bed.predict(points[:1, :2], noise=True)[1][0] / size
        is_round = robust_sigma(misfit(fit)) < max(_OUT_OF_ROUND * fit[2], min(noise, fit[2] / 3))
        if is_round and arc_share(offsets(fit), 0.3) > _SHORTEST_ARC_DEG / 360:
            return Pile(fit[None, :2] * size + origin[:2], float(fit[2] * size), "points")
    return Pile(convex_outline(points[:, :2]), found="points", sigma=bed.spacing / 2 + bed.scatter)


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


def _displaces_bed(pile: Pile, bed: FittedBed) -> bool:
    """False of a deck, a shoal of fish, or the corner between two walls."""
    near = bed.soundings[(np.abs(bed.soundings[:, :2] - pile.centre) < pile.reach).all(axis=1)]
    beneath = np.count_nonzero(pile.distance(near) < -bed.spacing)
    return bool(beneath * bed.spacing**2 < 0.15 * pile.diameter * 2 * pile.reach)
