"""From a file's numbers to a cloud in metres, z up, saying what was assumed on the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.stream import Part, Stream
from leadline.io import crs as systems
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded, blank_fields
from leadline.io.points.scales import choose_direction, choose_units
from leadline.io.points.validity import Validity
from leadline.io.units import unit_name

if TYPE_CHECKING:
    from pyproj import CRS

MAX_SPAN_DEG = 12.0  # two UTM zones: wider than this, one zone distorts by over 0.5%


def to_cloud(recorded: Recorded, options: ReadOptions, source: str) -> PointCloud:
    """As `to_stream`, for points that are all in `recorded`."""
    validity = Validity()
    validity.add(recorded.xyz)
    parts = [(recorded.xyz, recorded.fields)]
    return to_stream(recorded, lambda: parts, validity, options, source).whole()


def to_stream(
    recorded: Recorded,
    parts: Callable[[], Iterable[Part]],
    validity: Validity,
    options: ReadOptions,
    source: str,
) -> Stream:
    """Settle CRS, units and the direction of z, and drop the rows that hold no position.

    `recorded` has what the file declares, and `validity` has seen all of its `parts`.
    """
    notes = list(recorded.notes)
    crs = _choose_crs(recorded, options, source, notes)
    notes += validity.decide(crs is not None and crs.is_geographic, source)
    blank = blank_fields(recorded)
    points = Stream(
        lambda: (_kept(part, validity, blank) for part in parts()),
        validity.kept,
        blank=blank,
        corners=validity.extent(),
    )
    if crs is None and recorded.unit is None and options.get("units") is None:
        _refuse_unlabelled_degrees(points, validity.extent(with_zeros=False), source)
    if crs is not None and crs.is_geocentric:
        points, crs = _from_geocentric(points, crs)
    unit, z_unit = choose_units(recorded, options, crs, notes)
    z_down = choose_direction(recorded, options, crs, validity, source, notes)
    if crs is not None and (crs.is_geographic or systems.distorts_sizes(crs)):
        points, crs = _project(points, crs, options, source, notes)
        unit = systems.horizontal_unit(crs)
    elif crs is not None and crs.is_projected and (options.get("crs") or options.get("units")):
        _check_area(points, crs, unit, options, source, notes)
    scale, corners = np.array([unit, unit, -z_unit if z_down else z_unit]), points.corners
    if (scale != 1).any():
        points = points.moved(lambda xyz: xyz * scale)
    located = crs is not None and crs.is_projected
    return Stream(
        points.parts,
        len(points),
        Frame(crs, systems.horizontal_unit(crs)) if crs and located else Frame(None, unit),
        blank,
        source,
        tuple(notes),
        z_declared=z_down is not None,
        corners=None if corners is None else np.sort(corners * scale, axis=0),
    )


def _kept(part: Part, validity: Validity, blank: dict[str, Array]) -> Part:
    """A part's valid rows, with each field in its final type."""
    rows = validity.keeps(part[0])
    xyz, fields = part[0][rows], {}
    for name, like in blank.items():
        if name in part[1]:
            fields[name] = part[1][name][rows].astype(like.dtype, copy=False)
        else:
            fields[name] = np.zeros((len(xyz), *like.shape[1:]), like.dtype)
    return xyz, fields


def _choose_crs(
    recorded: Recorded, options: ReadOptions, source: str, notes: list[str]
) -> CRS | None:
    named = (
        options.get("crs")
        or recorded.crs
        or (systems.LONGITUDE_LATITUDE if recorded.geographic else None)
    )
    if named is None:
        return None
    crs = systems.parse_crs(named, source)
    if len(crs.axis_info) < 2:
        raise LeadlineError(
            f"{source}: {crs.name} is a CRS of heights alone; give --crs both, as EPSG:32651+5714."
        )
    if recorded.geographic and not crs.is_geographic:
        if (datum := systems.horizontal_part(crs).geodetic_crs) is None or not crs.is_projected:
            raise LeadlineError(f"{source}: holds degrees, which {crs.name} has not; check --crs.")
        notes.append(f"Assumed that longitude and latitude are on {datum.name}.")
        return systems.with_vertical(datum, systems.vertical_part(crs))
    if not options.get("crs") and not recorded.crs:
        notes.append("Assumed that longitude and latitude are on WGS 84 (--crs).")
    return crs


def _refuse_unlabelled_degrees(points: Stream, corners: Array, source: str) -> None:
    """Degrees show as finely written positions, crowded far from the origin, with tall relief."""
    (x, y, _), (*spans, relief) = corners[0], corners[1] - corners[0]
    nearer, further = sorted([abs(x), abs(y)])
    crowded = 0 < max(spans) < min(1, further / 10, max(0.02, relief / 20))
    if not (crowded and nearer <= 90 and further <= 360):
        return
    if any(np.abs(chunk.xyz[:, :2] - chunk.xyz[:, :2].round(4)).max() > 1e-7 for chunk in points):
        order = "lon,lat" if abs(x) > 90 else "lat,lon"
        raise LeadlineError(
            f"{source}: positions such as {x:.6f}, {y:.6f} look like degrees, but the file "
            f"does not say; name a text file's columns, as in --columns {order},depth, or give "
            "--crs EPSG:4326 for longitude first, or --units m if they are metres."
        )


def _from_geocentric(points: Stream, crs: CRS) -> tuple[Stream, CRS]:
    from pyproj import CRS, Transformer

    target = CRS.from_epsg(4979)  # WGS 84 with ellipsoidal heights
    step = Transformer.from_crs(crs, target, always_xy=True)
    return points.moved(lambda xyz: np.column_stack(step.transform(*xyz.T))), target


def _project(
    points: Stream, crs: CRS, options: ReadOptions, source: str, notes: list[str]
) -> tuple[Stream, CRS]:
    """To the points' UTM zone or, if the user named a true-to-size projection, to that."""
    middle = _middle(_degrees(points, crs, source), source)
    target = systems.parse_crs(options.get("crs") or crs, source)
    if not target.is_projected or systems.distorts_sizes(target):
        target = systems.utm_for(*middle, crs)
    origin = "longitude and latitude" if crs.is_geographic else f"{crs.name}, which distorts sizes,"
    code = "" if "[" in (label := systems.crs_label(target)) else f" ({label})"
    notes.append(f"Projected {origin} to {target.name}{code}.")
    return points.moved(lambda xyz: np.c_[systems.transform(xyz, crs, target), xyz[:, 2]]), target


def _degrees(points: Stream, crs: CRS, source: str) -> Iterator[Array]:
    """Each chunk's longitudes and latitudes."""
    base = systems.horizontal_part(crs).geodetic_crs
    assert base is not None
    for xyz, _ in points.parts():
        degrees = xyz[:, :2] if crs.is_geographic else systems.transform(xyz, crs, base)
        if (beyond := np.abs(degrees) > (360, 90)).any():
            longitude, latitude = degrees[beyond.any(axis=1).argmax()]
            raise LeadlineError(
                f"{source}: longitude {longitude:.9g}, latitude {latitude:.9g} is not on "
                "Earth; check --crs, and the order of the columns (--columns lat,lon,depth)."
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


def _check_area(
    points: Stream, crs: CRS, unit: float, options: ReadOptions, source: str, notes: list[str]
) -> None:
    """Catch a --crs or --units that puts the survey in another part of the world."""
    crs_unit = systems.horizontal_unit(crs)
    centre = np.sum([(xyz[:, 0].sum(), xyz[:, 1].sum()) for xyz, _ in points.parts()], axis=0)
    centre /= len(points)
    said = options.get("units")
    if unit != crs_unit and said and "," not in said and systems.covers(crs, centre):
        name = unit_name(crs_unit)
        raise LeadlineError(
            f"{source}: positions fit {crs.name} in its own {name}, yet --units says {said}; give "
            f"--units {name},{said} if only the heights are, or {said},{said} if all three are."
        )
    if not systems.covers(crs, centre * unit / crs_unit):
        notes.append(f"The positions lie outside the area of {crs.name}; check --crs.")
