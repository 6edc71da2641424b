"""Point clouds and the coordinate frame that they came in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.origin import Origin

if TYPE_CHECKING:
    from pyproj import CRS


@dataclass(frozen=True)
class Frame:
    """Where positions are on Earth, if that is known, and the unit in which files give them.

    `crs` is projected, never geographic. Inside Leadline positions are metres: divide by
    `metres_per_unit` to write them. `vertical_datum` names the level that heights count from,
    where a file gives one outside its CRS.

    Examples:
        >>> feet = Frame(metres_per_unit=0.3048)
        >>> round(30.48 / feet.metres_per_unit)
        100
    """

    crs: CRS | None = None
    metres_per_unit: float = 1.0
    vertical_datum: str = field(default="", compare=False)


@dataclass(frozen=True, eq=False)
class PointCloud:
    """Soundings in metres, z up.

    Attributes:
        xyz: (n, 3) finite float64 positions.
        fields: other per-point values, by lower-case name.
        source: the name of the file, for messages and reports.
        notes: sentences on what was assumed or dropped in reading.
        z_declared: whether the user or the file said which way z points.
        origins: the files that the points came from, for reports.

    Examples:
        >>> cloud = PointCloud(np.array([[0, 0, -5], [1, 0, -9]]))
        >>> cloud.select(cloud.xyz[:, 2] > -6).xyz.tolist()
        [[0.0, 0.0, -5.0]]
    """

    xyz: Array
    frame: Frame = Frame()
    fields: Mapping[str, Array] = field(default_factory=dict)
    source: str = "points"
    notes: tuple[str, ...] = ()
    z_declared: bool = False
    origins: tuple[Origin, ...] = ()

    def __post_init__(self) -> None:
        xyz = np.asarray(self.xyz, dtype=np.float64)
        if xyz.ndim != 2 or xyz.shape[1] != 3:
            raise LeadlineError(f"{self.source}: shape is {xyz.shape}; give an (n, 3) array.")
        if not np.isfinite(xyz).all():
            raise LeadlineError(f"{self.source}: holds NaN or infinite positions; drop those rows.")
        for name, values in self.fields.items():
            if len(values) != len(xyz):
                raise LeadlineError(
                    f"{self.source}: field {name!r} has {len(values)} values for "
                    f"{len(xyz)} points; give one a point."
                )
        object.__setattr__(self, "xyz", xyz)

    def __len__(self) -> int:
        return len(self.xyz)

    def select(self, rows: Array) -> PointCloud:
        """The points that a mask or an index array picks, with their fields."""
        fields = {name: values[rows] for name, values in self.fields.items()}
        return replace(self, xyz=self.xyz[rows], fields=fields)


def as_cloud(points: PointCloud | ArrayLike) -> PointCloud:
    """Take a cloud, or an (n, 3) array in metres whose NaN rows are dropped and counted."""
    if isinstance(points, PointCloud):
        return points
    xyz = np.asarray(points, dtype=np.float64)
    if xyz.ndim != 2 or (finite := np.isfinite(xyz).all(axis=1)).all():
        return PointCloud(xyz)
    return PointCloud(
        xyz[finite], notes=(f"Dropped {(~finite).sum():,} row(s) that are not finite.",)
    )
