"""Points as a file holds them, before units, CRS and the direction of z are settled."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.stream import MAX_POINTS

if TYPE_CHECKING:
    from pyproj import CRS

MAX_STREAMED_POINTS = 2_000_000_000  # in one file; a day of multibeam is well under this
COARSE_STEP = 0.005  # a coarser rounding of positions is worth a note
Wanted = Callable[[str], bool]
"""Whether a reader must decode the field of this name."""


@dataclass
class Recorded:
    """A file's numbers and what it declares about them. None means that it does not say.

    Attributes:
        xyz: (n, 3), east first; rows may be NaN.
        geographic: x and y are longitude and latitude, whether or not a CRS is named.
        unit, z_unit: metres in one unit.
        often_depths: files of this kind hold depths as often as elevations, so z is not guessed.
        vertical_datum: the name of the level that z counts from, where the CRS does not give it.
        advice: for text, the end of a message on columns that make no sense.
        blank: for a file read in parts, an empty array of the final type of each field worth
            keeping. A part may leave out a field that is all 0. The last part speaks for all.
    """

    xyz: Array
    fields: dict[str, Array] = field(default_factory=dict)
    crs: CRS | str | None = None
    geographic: bool = False
    unit: float | None = None
    z_unit: float | None = None
    z_down: bool | None = None
    vertical_datum: str = ""
    often_depths: bool = False
    advice: str = ""
    notes: list[str] = field(default_factory=list)
    blank: dict[str, Array] | None = None


def from_columns(columns: Mapping[str, Array], path: Path) -> Recorded:
    """Points from named columns, among which are x, y and z in any case."""
    fields: dict[str, Array] = {}
    for name, values in columns.items():
        fields[field_name(name, fields)] = values
    if not {"x", "y", "z"} <= fields.keys():
        raise LeadlineError(f"{path}: has fields {', '.join(columns)}; export x, y and z.")
    axes = [fields.pop(axis) for axis in "xyz"]
    recorded = Recorded(np.column_stack(axes).astype(np.float64, copy=False), fields)
    if axes[0].dtype.itemsize == 4 and axes[0].dtype.kind == "f":
        largest = np.abs(recorded.xyz[np.isfinite(recorded.xyz)]).max(initial=0)
        if (step := np.spacing(np.float32(largest))) > COARSE_STEP:
            recorded.notes.append(
                f"The file's 32-bit numbers round positions to steps of {step:.2g}; "
                "export it as LAS or with doubles to keep them."
            )
    return recorded


def blank_fields(recorded: Recorded) -> dict[str, Array]:
    """An empty array of the final type of each field."""
    if recorded.blank is not None:
        return recorded.blank
    return {name: values[:0].copy() for name, values in recorded.fields.items()}


def field_name(name: str, taken: Collection[str]) -> str:
    """A lower-case name of letters, digits and underscores that is not yet taken."""
    stem = re.sub(r"\W+", "_", name.lower()).strip("_") or "field"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def flat_fields(fields: Mapping[str, Array]) -> dict[str, Array]:
    """The numeric fields, with one column each, for formats that hold no arrays."""
    flat: dict[str, Array] = {}
    for name, values in fields.items():
        if values.dtype.kind not in "biuf":
            continue
        values = values.astype(np.uint8) if values.dtype.kind == "b" else values
        for at, column in enumerate([values] if values.ndim == 1 else values.T):
            stem = name if values.ndim == 1 else f"{name}_{at}"
            flat[field_name(stem, {"x", "y", "z", *flat})] = column
    return flat


def check_count(count: int, path: Path, limit: int = MAX_POINTS) -> None:
    if count > limit:
        raise LeadlineError(
            f"{path}: holds {count:,} points or more, over the limit of {limit:,}; split it."
        )


def cut_short(path: Path, found: int, promised: int) -> LeadlineError:
    return LeadlineError(
        f"{path}: is cut short, with {found:,} of its {promised:,} points; copy or export it again."
    )


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into one clear message."""
    try:
        yield
    except (LeadlineError, MemoryError, PermissionError, FileNotFoundError):
        raise
    except UnicodeEncodeError as error:
        raise LeadlineError(
            f"{path}: its name is not UTF-8, which the reader of {kind} needs; rename it."
        ) from error
    except Exception as error:
        detail = (str(error).strip().splitlines() or [type(error).__name__])[0][:120]
        raise LeadlineError(
            f"{path}: is damaged or cut short, and cannot be read as {kind} ({detail}); "
            "copy or export it again."
        ) from error
