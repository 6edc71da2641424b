"""What a detection run finds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError, require
from leadline.core.shifts import transform, wgs84

if TYPE_CHECKING:
    import pandas
    import polars

LABELS = ("tire", "drum", "pipe", "block", "boulder", "anchor", "bicycle", "unknown")
GEOMETRIC_LABELS = ("obstruction", "structure")  # given by size and shape, not by the network
NOT_MAN_MADE = ("boulder", "unknown")
MAY_BE_NOISE = "may be noise"  # the remark on shoal soundings that were rejected but could be solid
MAY_BE_ARTEFACT = "may be an artefact"  # and on a stripe, a rib or the edge of a step


def label_rank(label: str) -> int:
    """Lists give obstructions first, then other debris, unknown things, boulders and structures."""
    return {"obstruction": -1, "unknown": 1, "boulder": 2, "structure": 3}.get(label, 0)


class PointClass(IntEnum):
    """LAS 1.4 class codes; 40 and 43 come from the topo-bathy profile."""

    UNCLASSIFIED = 1  # outside the region of interest, or too far from other points
    LOW_NOISE = 7
    HIGH_NOISE = 18
    BED = 40
    OBJECT = 43
    STRUCTURE = 64


class Review(StrEnum):
    """What a person decided about a target."""

    UNREVIEWED = "unreviewed"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Resurvey(StrEnum):
    """How a target compares with an earlier survey's list."""

    NOT_COMPARED = ""
    NEW = "new"
    REMAINING = "remaining"
    REMOVED = "removed"
    NOT_SEEN = "not seen"


@dataclass(frozen=True)
class Target:
    """One object on the bed, in metres, z up.

    Attributes:
        score: the probability that the label is right; for `unknown`, `obstruction` and
            `structure`, that something is there.
        x, y: the object's centre, not the centroid of its lit side.
        z_top: the elevation of its shoalest accepted sounding.
        top_x, top_y: where that sounding lies, or None in a list from before they were recorded.
        height: the best estimate of its size above the bed, which noise does not inflate.
        heading_deg: of the long axis, clockwise from +y (grid north), from 0 to 180.
        points: how many soundings lie on it.
        position_sigma: one standard deviation of x and of y within the cloud's own frame.
        remark: why the detector gave it no name, such as "too sparse to name".
        boulder_field: the name of the field of rocks that it is one of, such as "F1".
        detected_label: what the detector called it, and what `score` refers to, in a list that
            people may relabel. Empty if the detector did not report it in this run.
        source: the survey files in which it was measured.
        run: a fingerprint of the detection run that listed it.
        extras: the columns that a person added to the list, by heading.
        doubtful_points, doubtful_z: how many soundings over it and above its measured top were
            classed as noise, and the elevation of the shoalest.
        doubtful_review: what a person decided about those. Accepting them raises `z_top`.
        as_issued: the cells that people had set when its list was written, as text by name.

    Examples:
        >>> tire = Target("T1", "tire", 0.9, 4, 7, -7.8, -8, 0.7, 0.7, 0.2, 0, points=240)
        >>> tire.stands, replace(tire, review=Review.REJECTED).stands
        (True, False)
    """

    id: str
    label: str
    score: float
    x: float
    y: float
    z_top: float
    z_bed: float
    length: float
    width: float
    height: float
    heading_deg: float
    points: int
    position_sigma: float = 0.0
    review: Review = Review.UNREVIEWED
    note: str = ""
    resurvey: Resurvey = Resurvey.NOT_COMPARED
    remark: str = ""
    detected_label: str = ""
    source: str = ""
    run: str = ""
    extras: Mapping[str, str] = field(default_factory=dict, hash=False)
    boulder_field: str = ""
    top_x: float | None = None
    top_y: float | None = None
    doubtful_points: int = 0
    doubtful_z: float | None = None
    doubtful_review: Review = Review.UNREVIEWED
    as_issued: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)

    @property
    def has_depth(self) -> bool:
        """False for a row that a person added with no depth, where nothing was sounded."""
        return bool(self.z_top or self.points)

    @property
    def is_in_doubt(self) -> bool:
        """Whether soundings that nobody has judged may make it shoaler than it is listed.

        A wreck's mast may return one echo, but one or two over a tire are strays.
        """
        fewest = 1 if self.label in ("obstruction", "unknown") else 3
        return self.doubtful_points >= fewest and self.doubtful_review == Review.UNREVIEWED

    @property
    def stands(self) -> bool:
        """Whether it may be on the bed: no reviewer rejected it and no resurvey found it gone."""
        return self.review != Review.REJECTED and self.resurvey != Resurvey.REMOVED

    @property
    def top_xy(self) -> tuple[float, float] | None:
        """Where its least depth lies, if that is recorded."""
        return None if self.top_x is None or self.top_y is None else (self.top_x, self.top_y)

    def placed(self, centre: Sequence[float], top: Sequence[float]) -> Target:
        """With its centre elsewhere, and its least depth too if that has a position."""
        top_x, top_y = top if self.top_xy else (None, None)
        shift = {"x": centre[0] - self.x, "y": centre[1] - self.y}
        issued = {
            n: str(float(at) + shift[n]) if n in shift else at for n, at in self.as_issued.items()
        }
        return replace(self, x=centre[0], y=centre[1], top_x=top_x, top_y=top_y, as_issued=issued)

    @property
    def why_unnamed(self) -> str:
        """The detector's remark, unless someone has since named it."""
        return self.remark if self.label == "unknown" else ""

    @property
    def is_folded(self) -> bool:
        """Whether its field stands for it, as it does until a person singles it out."""
        is_judged = self.review != Review.UNREVIEWED or self.doubtful_review != Review.UNREVIEWED
        is_singled_out = is_judged or self.note or any(self.extras.values())
        return bool(self.boulder_field) and not is_singled_out


@dataclass(frozen=True)
class Targets:
    """A list of targets, and the frame in which to write their positions.

    An integer picks one `Target`. A slice, a mask or an array of indices picks a shorter list.

    Examples:
        >>> tire = Target("T1", "tire", 0.9, 4, 7, -7.8, -8, 0.7, 0.7, 0.2, 0, points=240)
        >>> targets = Targets((tire, replace(tire, id="T2", x=30, score=0.5)))
        >>> [target.id for target in targets[targets.xy[:, 0] > 10]]
        ['T2']
        >>> targets[:1].to_polars()["score"].to_list()
        [0.9]
    """

    rows: tuple[Target, ...] = ()
    frame: Frame = field(default_factory=Frame)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Target]:
        return iter(self.rows)

    @overload
    def __getitem__(self, index: int | np.integer) -> Target: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array | polars.Series) -> Targets: ...
    def __getitem__(self, index: Any) -> Target | Targets:
        if isinstance(index, int | np.integer):
            return self.rows[index]
        if isinstance(index, slice):
            return replace(self, rows=self.rows[index])
        chosen = np.asarray(index)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "biu"):
            raise LeadlineError(
                "targets: can be picked by an integer, a slice, a mask or a list of indices; "
                "for a column, use `to_polars()` or `to_pandas()`."
            )
        picked = np.arange(len(self))[chosen if chosen.dtype == bool else chosen.astype(int)]
        return replace(self, rows=tuple(self.rows[row] for row in picked))

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """Every target as a GeoJSON point, for GeoPandas and the like.

        Positions are longitude and latitude in WGS 84 or, with no CRS, the survey's own x and y.
        """
        xy = self.xy / self.frame.metres_per_unit
        x, y = (transform(xy, self.frame.crs, wgs84()) if self.frame.crs else xy).T
        columns = self._columns()
        features = [
            {
                "type": "Feature",
                "geometry": {"type": "Point", "coordinates": place},
                "properties": {name: values[row] for name, values in columns.items()},
            }
            for row, place in enumerate(zip(x.tolist(), y.tolist(), strict=True))
        ]
        return {"type": "FeatureCollection", "features": features}

    def to_polars(self) -> polars.DataFrame:
        """The list as a data frame.

        Returns:
            A row for each target, in metres: the fields of `Target`, then people's own columns.
        """
        import polars

        return polars.DataFrame(self._columns(), strict=False)

    def to_pandas(self) -> pandas.DataFrame:
        """The same table as `to_polars` gives. It needs the `interop` extra."""
        return require("pandas", "interop").DataFrame(self._columns())

    @property
    def xy(self) -> Array:
        """(n, 2) centres."""
        return np.array([(target.x, target.y) for target in self.rows]).reshape(-1, 2)

    @property
    def top_xy(self) -> Array:
        """(n, 2) positions of the least depths. The centre stands in where none is recorded."""
        return np.array([t.top_xy or (t.x, t.y) for t in self.rows]).reshape(-1, 2)

    def moved(self, move: Callable[[Array], Array]) -> Targets:
        """The same targets after a function of (n, 2) positions has moved each place on them."""
        places = zip(self.rows, move(self.xy).tolist(), move(self.top_xy).tolist(), strict=True)
        return replace(self, rows=tuple(row.placed(centre, top) for row, centre, top in places))

    def standing(self) -> Targets:
        """Those that a diver should visit, and that a model should learn from."""
        return replace(self, rows=tuple(target for target in self.rows if target.stands))

    def _columns(self) -> dict[str, list[Any]]:
        """Plain Python values. An added column that has a field's name is told apart."""
        own = [each.name for each in fields(Target) if each.name != "extras"]
        columns = {name: np.array([getattr(t, name) for t in self]).tolist() for name in own}
        for name in dict.fromkeys(name for target in self for name in target.extras):
            heading = f"{name} (added)" if name in own else name
            columns[heading] = [target.extras.get(name, "") for target in self]
        return columns
