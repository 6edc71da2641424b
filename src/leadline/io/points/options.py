"""What a user may say about a point file, wherever one is read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from pyproj import CRS


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `leadline.read`. Each overrides the file, unless it is None.

    Attributes:
        z_down: whether z is depth.
        units: "m", "ft" or "us-ft", or a pair such as "m,ft" for positions and heights.
        crs: the CRS that the file's positions are in.
        columns: a text file's columns in order, such as "lat,lon,depth"; "-" skips one.
        where: the points to read, by any field, such as "confidence>=90 and line=3,4".
        keep_rejected: also read the points that the file marks as not bed.
        tide: a table of `time` and `height`, by which to reduce measured depths to chart datum.
        draft: the transducer's depth below the surface, in metres, to add to each depth.
    """

    z_down: bool | None
    units: str | None
    crs: CRS | str | int | None
    columns: str | Sequence[str] | None
    where: str | None
    keep_rejected: bool | None
    tide: Path | str | None
    draft: float | None


def check_options(options: ReadOptions) -> None:
    """Refuse a misspelt option, as Python refuses any other unknown keyword."""
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        known = ", ".join(ReadOptions.__annotations__)
        raise TypeError(f"{min(unknown)}: is not a reading option; use {known}.")
