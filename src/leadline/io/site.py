"""Where a scanner's head stands, as rig files and ping logs record it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError


@dataclass(frozen=True)
class Site:
    """The head's place. The default leaves positions in the scanner frame.

    Attributes:
        x, y: easting and northing, in the units of `crs`, or in metres without one.
        z: elevation in metres.
        heading_deg: the bearing of pan 0, clockwise from grid north.
        crs: a projected CRS, or "".
    """

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    heading_deg: float = 90.0
    crs: str = ""

    @cached_property
    def frame(self) -> Frame:
        if not self.crs:
            return Frame()
        import pyproj

        try:
            crs = pyproj.CRS(self.crs)
        except pyproj.exceptions.CRSError as error:
            raise LeadlineError(
                f"crs: {self.crs[:40]!r} is not known; give a code such as EPSG:32630."
            ) from error
        if not crs.is_projected:
            raise LeadlineError(f"crs: {crs.name} is not projected; give eastings and northings.")
        return Frame(crs, crs.axis_info[0].unit_conversion_factor)

    @property
    def head(self) -> Array:
        """The head's position in metres."""
        unit = self.frame.metres_per_unit
        return np.array([self.x * unit, self.y * unit, self.z])

    def to_site(self, xyz: Array) -> Array:
        """(n, 3) positions in the scanner frame, as metres in the site's."""
        return xyz @ self._rotation.T + self.head

    def to_scanner(self, xy: Array) -> Array:
        """(n, 2) positions in metres in the site's frame, in the scanner's."""
        return (xy - self.head[:2]) @ self._rotation[:2, :2]

    @property
    def _rotation(self) -> Array:
        turn = np.radians(90.0 - self.heading_deg)
        cos, sin = np.cos(turn), np.sin(turn)
        return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])
