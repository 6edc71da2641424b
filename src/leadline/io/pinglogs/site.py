"""Where a scanner's head stands, as rig files and ping logs record it."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.shifts import horizontal_part, transform
from leadline.io import crs as systems

if TYPE_CHECKING:
    from pyproj import CRS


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
        crs = _parse(self.crs)
        if not crs.is_projected:
            raise LeadlineError(f"crs: {crs.name} is not projected; give eastings and northings.")
        return Frame(crs, systems.horizontal_unit(crs))

    @property
    def head(self) -> Array:
        """The head's position in metres."""
        unit = self.frame.metres_per_unit
        return np.array([self.x * unit, self.y * unit, self.z])

    def matches(self, other: Site) -> bool:
        """Whether this is the same place and heading, to the precision of a log."""
        gaps = np.subtract(astuple(self)[:4], astuple(other)[:4])
        return bool(np.abs(gaps).max() < 0.005) and self.frame == other.frame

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


def locate(x: float, y: float, z: float, heading_deg: float, crs_name: str) -> Site:
    """A site from a position in any CRS.

    Longitude and latitude, whose heading is from true north, go to their UTM zone.
    """
    if not crs_name:
        return Site(x, y, z, heading_deg)
    crs, xy = _parse(crs_name), np.array([[x, y]])
    if not (crs.is_projected or crs.is_geographic):
        raise LeadlineError(f"crs: {crs.name} has no east and north; give one that has.")
    if (crs.is_geographic and (abs(x) > 180 or abs(y) > 84)) or not systems.covers(crs, xy[0]):
        raise LeadlineError(
            f"x: {x}, with y {y}, is outside the area of {crs.name}; check the crs, and that x is "
            "the easting or longitude."
        )
    if crs.is_geographic or systems.distorts_sizes(crs):
        degrees = horizontal_part(crs).geodetic_crs
        assert degrees is not None
        longitude, latitude = transform(xy, crs, degrees)[0]
        crs = systems.utm_for(longitude, latitude, crs)
        meridian = np.array([[longitude, latitude], [longitude, latitude + 1e-4]])
        here, northward = transform(meridian, degrees, crs)
        heading_deg += float(np.degrees(np.arctan2(*(northward - here))))
        x, y = here.round(4).tolist()
    return Site(x, y, z, heading_deg, systems.crs_label(crs))


def _parse(name: str) -> CRS:
    try:
        return systems.parse_crs(name, "crs")
    except LeadlineError as error:
        raise LeadlineError(
            f"crs: {name[:40]!r} is not a known CRS; give a code such as EPSG:32630."
        ) from error
