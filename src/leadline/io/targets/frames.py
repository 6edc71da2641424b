"""Naming a target list's frame, and moving a list between frames."""

from dataclasses import replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.shifts import no_shift, shift_accuracy, transform, wgs84
from leadline.core.targets import Targets
from leadline.io.crs import crs_label, horizontal_unit, parse_crs
from leadline.io.units import metres_in, unit_name


def describe_frame(frame: Frame) -> dict[str, str]:
    """The `crs` and `units` cells from which `parse_frame` rebuilds a frame."""
    crs = crs_label(frame.crs) if frame.crs else ""
    return {"crs": crs, "units": unit_name(frame.metres_per_unit)}


def parse_frame(subject: str, crs_text: str, units: str, default: Frame) -> Frame:
    """The frame that a list's cells name, or `default` if they are empty."""
    if crs_text:
        crs = parse_crs(crs_text, subject)
        if crs.is_geographic:
            raise LeadlineError(f"{subject}: {crs.name} is in degrees; give x and y on a map grid.")
        return Frame(crs, horizontal_unit(crs))
    if not units:
        return default
    if (size := metres_in(units)) is None:
        raise LeadlineError(f"{subject}: units is {units!r}; use m, ft or us-ft.")
    return Frame(None, size)


def longitude_latitude(xy: Array, frame: Frame) -> Array:
    """(n, 2) positions in WGS 84, or none if the frame is not tied to it."""
    return np.empty((0, 2)) if degrees_accuracy(xy, frame) is None else _transform(xy, frame, None)


def degrees_accuracy(xy: Array, frame: Frame) -> float | None:
    """The metres that the shift to WGS 84 adds to these positions' error. None if there is none."""
    if frame.crs is None:
        return None
    return shift_accuracy(xy[0] / frame.metres_per_unit, frame.crs, wgs84()) if len(xy) else 0.0


def why_no_degrees(targets: Targets) -> str:
    """A finding and its remedy if the targets cannot be given in WGS 84, or else ""."""
    if targets.frame.crs is None:
        return "the survey has no CRS; if it is known, give `crs=`"
    if degrees_accuracy(targets.xy, targets.frame) is None:
        return no_shift(targets.frame.crs, wgs84())
    return ""


def in_frame(targets: Targets, frame: Frame) -> Targets:
    """The same places in another frame. Without two CRSs, positions in metres stay as they are."""
    if not (targets.frame.crs and frame.crs) or targets.frame.crs == frame.crs:
        return replace(targets, frame=frame)
    heading = np.radians([target.heading_deg for target in targets])
    ahead = targets.xy + np.column_stack([np.sin(heading), np.cos(heading)])
    moved = targets.moved(lambda xy: _transform(xy, targets.frame, frame))
    ahead = _transform(ahead, targets.frame, frame)
    headings = np.degrees(np.arctan2(*(ahead - moved.xy).T)) % 180
    rows = (replace(t, heading_deg=h) for t, h in zip(moved, headings.tolist(), strict=True))
    return Targets(tuple(rows), frame)


def _transform(xy: Array, source: Frame, destination: Frame | None) -> Array:
    """From metres in one CRS to metres in another or, for None, to degrees."""
    assert source.crs is not None
    crs = (destination and destination.crs) or wgs84()
    moved = transform(xy / source.metres_per_unit, source.crs, crs)
    if not np.isfinite(moved).all():
        raise LeadlineError(
            f"{source.crs.name}: these positions cannot be placed in {crs.name}; check `crs=`."
        )
    return moved * destination.metres_per_unit if destination else moved
