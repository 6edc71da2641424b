"""What a user may say about a point file, wherever one is read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from pyproj import CRS


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `leadline.read`, which override what a file declares."""

    z_down: bool | None
    units: str | None
    crs: CRS | str | int | None
    columns: str | Sequence[str] | None
