"""The columns of a target list, and each target's cells as every deliverable gives them."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np

from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import Review, Target, Targets
from leadline.io.datums import vertical_datum
from leadline.io.targets.frames import degrees_accuracy, describe_frame, longitude_latitude

FORMAT = "leadline-targets-1"
RADIUS_95_PER_SIGMA = 2.45  # of a circular normal distribution, as in IHO S-44

MEASURED = ("score", "x", "y", "z_top", "z_bed", "length", "width", "height", "heading_deg")
# The headings of text columns, and their fields. People's own lists often have a "Remark".
TEXT = {
    **{name: name for name in ("id", "label", "review", "note", "resurvey", "boulder_field")},
    **{name: name for name in ("doubtful_review", "detected_label", "source", "run")},
    "detector_remark": "remark",
}
FIRST = ("id", "label", *MEASURED, "points", "review", "note")
_DETECTED = ("position_sigma", "detected_label", "detector_remark", "boulder_field")
_DOUBTFUL = ("doubtful_points", "doubtful_z", "doubtful_review")
_LAST = (*_DOUBTFUL, *_DETECTED, "source", "crs", "units", "run", "as_issued", "format")
TOP = ("top_x", "top_y")
_DERIVED = ("least_depth", "depth_datum", "position_uncertainty", "mark_range", "mark_bearing_deg")
OURS = frozenset((*FIRST, "resurvey", *_DERIVED, *TOP, *_LAST))
GEOGRAPHIC = frozenset(("latitude", "longitude", "top_latitude", "top_longitude"))
_NUMERIC = (OURS | GEOGRAPHIC) - {*TEXT, "depth_datum", "crs", "units", "as_issued", "format"}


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
        return vertical_datum(frame) or "the survey's z = 0"


def shared_cells(frame: Frame, reference: Reference) -> dict[str, str]:
    """The cells that are the same in every row."""
    return {**describe_frame(frame), "depth_datum": reference.datum(frame), "format": FORMAT}


def describe(targets: Targets, reference: Reference | None = None) -> list[dict[str, str]]:
    """Every target's cells by heading, as each deliverable gives them."""
    reference = reference or Reference()
    frame = targets.frame
    shared = shared_cells(frame, reference)
    shift_error = degrees_accuracy(targets.xy, frame) or 0.0
    rows = [
        {
            **target.extras,
            **_own_cells(target, frame),
            **_diver_cells(target, reference, frame, shift_error),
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
    numeric = _NUMERIC if row["crs"] else _NUMERIC - GEOGRAPHIC
    return {
        name: json.loads(cell or "null") if name in numeric else cell for name, cell in row.items()
    }


def tabulate(targets: Targets, rows: list[dict[str, str]]) -> list[list[str]]:
    """The header and the lines of the file, from `describe`'s rows."""
    first = rows[0] if rows else {}
    header = [
        *FIRST,
        *(["resurvey"] if any(target.resurvey for target in targets) else []),
        *(name for name in ("latitude", "longitude") if targets.frame.crs),
        *(name for name in _DERIVED if name in first),
        *TOP,
        *(name for name in ("top_latitude", "top_longitude") if targets.frame.crs),
        *_LAST,
    ]
    header = list(dict.fromkeys([*header, *(name for row in targets for name in row.extras)]))
    return [header, *([row.get(name, "") for name in header] for row in rows)]


def _fixed(value: float, decimals: int = 3) -> str:
    return f"{value:z.{decimals}f}"


def _own_cells(target: Target, frame: Frame) -> dict[str, str]:
    places = {name: getattr(target, name) for name in ("x", "y", *TOP)}
    unit = frame.metres_per_unit
    return {
        **{name: str(getattr(target, field)) for name, field in TEXT.items()},
        "points": str(target.points),
        **{name: _fixed(getattr(target, name)) for name in (*MEASURED, "position_sigma")},
        **{name: "" if at is None else _fixed(at / unit) for name, at in places.items()},
        **({} if target.has_depth else {"z_top": "", "z_bed": ""}),
        "heading_deg": _fixed(target.heading_deg, 1),
        "doubtful_points": str(target.doubtful_points),
        "doubtful_z": "" if target.doubtful_z is None else _fixed(target.doubtful_z),
        **({"doubtful_review": ""} if target.doubtful_review == Review.UNREVIEWED else {}),
        "as_issued": urlencode(target.as_issued),
    }


def _diver_cells(
    target: Target, reference: Reference, frame: Frame, shift_error: float
) -> dict[str, str]:
    depth = (reference.water_level or 0.0) - target.z_top
    radius = RADIUS_95_PER_SIGMA * target.position_sigma
    cells = {
        "least_depth": _fixed(depth) if target.has_depth and depth > 0 else "",
        "position_uncertainty": _fixed(radius + shift_error) if radius else "",
    }
    if reference.mark is not None:
        east, north = (target.x, target.y) - np.multiply(reference.mark, frame.metres_per_unit)
        cells["mark_range"] = _fixed(math.hypot(east, north), 2)
        cells["mark_bearing_deg"] = _fixed(math.degrees(math.atan2(east, north)) % 360, 1)
    return cells
