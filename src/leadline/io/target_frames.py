"""Naming a target list's frame, and moving a list between frames."""

import math
from dataclasses import replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import Targets

_METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}


def describe_frame(frame: Frame) -> dict[str, str]:
    """The `crs` and `units` cells from which `parse_frame` rebuilds a frame."""
    size = frame.metres_per_unit
    names = (name for name, known in _METRES_PER_UNIT.items() if math.isclose(known, size))
    crs = ""
    if frame.crs:
        authority = frame.crs.to_authority()
        crs = ":".join(authority) if authority else frame.crs.to_wkt()
    return {"crs": crs, "units": next(names, f"{size!r} m")}


def parse_frame(subject: str, crs_text: str, units: str, default: Frame) -> Frame:
    """The frame that a list's cells name, or `default` if they are empty."""
    if not crs_text and not units:
        return default
    crs, size = None, 1.0
    if crs_text:
        import pyproj

        try:
            crs = pyproj.CRS(crs_text)
        except pyproj.exceptions.CRSError as error:
            raise LeadlineError(
                f"{subject}: crs {crs_text!r} is not known; give one such as EPSG:32651."
            ) from error
        if crs.is_geographic:
            raise LeadlineError(f"{subject}: {crs.name} is in degrees; give x and y on a map grid.")
        size = crs.axis_info[0].unit_conversion_factor
    try:
        size = _METRES_PER_UNIT.get(units.lower()) or float(units.removesuffix("m") or size)
    except ValueError as error:
        raise LeadlineError(f"{subject}: units is {units!r}; use m, ft or us-ft.") from error
    return Frame(crs, size)


def longitude_latitude(targets: Targets) -> Array:
    """(n, 2) positions in WGS 84, or none if the frame is not tied to the Earth."""
    if targets.frame.crs is None:
        return np.empty((0, 2))
    return _transform(targets.xy, targets.frame, None)


def in_frame(targets: Targets, frame: Frame) -> Targets:
    """The same places in another frame. Without two CRSs, positions in metres stay as they are."""
    if not (targets.frame.crs and frame.crs) or targets.frame.crs == frame.crs:
        return replace(targets, frame=frame)
    heading = np.radians([target.heading_deg for target in targets])
    ahead = targets.xy + np.column_stack([np.sin(heading), np.cos(heading)])
    centres, ahead = (_transform(xy, targets.frame, frame) for xy in (targets.xy, ahead))
    headings = np.degrees(np.arctan2(*(ahead - centres).T)) % 180
    rows = (
        replace(target, x=x, y=y, heading_deg=heading_deg)
        for target, (x, y), heading_deg in zip(
            targets, centres.tolist(), headings.tolist(), strict=True
        )
    )
    return Targets(tuple(rows), frame)


def _transform(xy: Array, source: Frame, destination: Frame | None) -> Array:
    """From metres in one CRS to metres in another or, for None, to degrees."""
    import pyproj

    assert source.crs is not None
    crs = destination.crs if destination and destination.crs else pyproj.CRS("EPSG:4326")
    problem = f"{source.crs.name}: these positions cannot be placed in {crs.name}; check --crs."
    try:
        transformer = pyproj.Transformer.from_crs(source.crs.to_2d(), crs.to_2d(), always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise LeadlineError(problem) from error
    x, y = (xy / source.crs.axis_info[0].unit_conversion_factor).T.tolist()
    moved = np.column_stack(transformer.transform(x, y))
    if not np.isfinite(moved).all():
        raise LeadlineError(problem)
    return moved * crs.axis_info[0].unit_conversion_factor if destination else moved
