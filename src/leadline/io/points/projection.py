"""Bringing degrees, geocentric and Web Mercator positions onto a map that is true to size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.shifts import horizontal_part, shift_note, transform
from leadline.core.stream import Stream
from leadline.io import crs as systems

if TYPE_CHECKING:
    from pyproj import CRS

MAX_SPAN_DEG = 12.0  # two UTM zones: wider than this, one zone distorts by over 0.5%


def from_geocentric(points: Stream, crs: CRS) -> tuple[Stream, CRS]:
    from pyproj import CRS, Transformer

    target = CRS.from_epsg(4979)  # WGS 84 with ellipsoidal heights
    step = Transformer.from_crs(crs, target, always_xy=True)
    return points.moved(lambda xyz: np.column_stack(step.transform(*xyz.T))), target


def project(
    points: Stream, crs: CRS, wish: CRS, source: str, notes: list[str]
) -> tuple[Stream, CRS]:
    """To `wish` if that is a projection which is true to size, or else to the points' UTM zone."""
    middle, target = _middle(_degrees(points, crs, source), source), wish
    if not target.is_projected or systems.distorts_sizes(target):
        target = systems.utm_for(*middle, crs)
    origin = "longitude and latitude" if crs.is_geographic else f"{crs.name}, which distorts sizes,"
    code = "" if "[" in (label := systems.crs_label(target)) else f" ({label})"
    shift = shift_note(points.extent().mean(axis=0), crs, target) if target is wish else ""
    notes.append(f"Projected {origin} to {target.name}{code}{shift}.")
    return points.moved(lambda xyz: np.c_[transform(xyz, crs, target), xyz[:, 2]]), target


def _degrees(points: Stream, crs: CRS, source: str) -> Iterator[Array]:
    """Each chunk's longitudes and latitudes."""
    base = horizontal_part(crs).geodetic_crs
    assert base is not None
    for xyz, _ in points.parts():
        degrees = xyz[:, :2] if crs.is_geographic else transform(xyz, crs, base)
        if (beyond := np.abs(degrees) > (360, 90)).any():
            longitude, latitude = degrees[beyond.any(axis=1).argmax()]
            raise LeadlineError(
                f"{source}: longitude {longitude:.9g}, latitude {latitude:.9g} is not on "
                "Earth; check `crs=`, and the order of the columns (`columns=`)."
            )
        if len(degrees):
            yield degrees


def _middle(chunks: Iterable[Array], source: str) -> tuple[float, float]:
    """The whole degrees of longitude and latitude that hold the medians."""
    counts: tuple[Counter[float], Counter[float]] = Counter(), Counter()
    start, ends = None, []
    for degrees in chunks:
        start = degrees[0, 0] if start is None else start
        # Counted from the first, longitudes do not jump at the date line or at Greenwich.
        longitude = degrees[:, 0] - 360 * np.rint((degrees[:, 0] - start) / 360)
        ends += [longitude.min(), longitude.max()]
        for count, values in zip(counts, (longitude, degrees[:, 1]), strict=True):
            count.update(dict(zip(*np.unique(np.floor(values), return_counts=True), strict=True)))
    if max(ends) - min(ends) > MAX_SPAN_DEG:
        raise LeadlineError(
            f"{source}: longitudes run from {min(ends):.4f} to {max(ends):.4f}, too "
            "wide for one UTM zone; remove stray fixes, or split the file by site."
        )
    east, north = (
        float(np.quantile(list(count), 0.5, weights=list(count.values()), method="inverted_cdf"))
        for count in counts
    )
    return east, north
