"""The soundings of a Generic Sensor Format (GSF) file, through gsfu."""

from pathlib import Path
from typing import Any

import numpy as np
from pyproj import Geod

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError, require
from leadline.io.points.recorded import Recorded, decoding

IGNORE = 1  # the lowest flag bit, of a ping or a beam, marks it as rejected
_FIELDS = {
    "MeanCalAmplitude_dB": "backscatter_db",
    "VerticalError_m": "vertical_error",
    "HorizontalError_m": "horizontal_error",
}
_EARTH = Geod(ellps="WGS84")


def read(path: Path) -> Recorded:
    """Place each beam from its ping's position and heading, leaving out the rejected ones."""
    gsfu = require("GSFU.gsfu", "formats")
    with decoding(path, "GSF"):
        file = gsfu.gsf(str(path))
        try:
            records = file.iter_records("SWATH_BATHYMETRY_PING")
            pings = [_soundings(ping, number) for number, (*_, ping) in enumerate(records, 1)]
        finally:
            file.closeFile()
    if not (pings := [ping for ping in pings if ping]):
        raise LeadlineError(f"{path}: holds no multibeam depths; export the processed swath.")
    names = [name for name in pings[0] if all(name in ping for ping in pings)]
    fields = {name: np.concatenate([ping[name] for ping in pings]) for name in names}
    kept = ~fields.pop("rejected")
    fields = {name: values[kept] for name, values in fields.items()}
    notes = [f"Dropped {(~kept).sum():,} beams flagged as rejected."] * (not kept.all())
    return Recorded(fields.pop("xyz"), fields, geographic=True, z_unit=1, z_down=True, notes=notes)


def _soundings(ping: dict[str, Any], number: int) -> dict[str, Array]:
    beams = {name: values for name, values in ping["Beams"].items() if values is not None}
    if "Depth_m" not in beams or "AcrossTrack_m" not in beams:
        return {}
    depth, starboard = beams["Depth_m"], beams["AcrossTrack_m"]
    ahead = beams.get("AlongTrack_m", np.zeros_like(depth))
    bearing = ping["Heading_deg"] + np.degrees(np.arctan2(starboard, ahead))
    ship = [np.full(len(depth), ping[name]) for name in ("Longitude_deg", "Latitude_deg")]
    longitude, latitude, _ = _EARTH.fwd(ship[0], ship[1], bearing, np.hypot(starboard, ahead))
    flags = beams.get("BeamFlags", np.zeros(len(depth), np.uint8)) | (ping["PingFlags"] & IGNORE)
    no_fix = ping["Longitude_deg"] == 0 and ping["Latitude_deg"] == 0
    return {
        "xyz": np.column_stack([longitude, latitude, depth + (np.nan if no_fix else 0)]),
        "rejected": flags & IGNORE > 0,
        "ping": np.full(len(depth), number, np.uint32),
        "beam": np.arange(len(depth), dtype=np.uint16),
        **{name: beams[theirs] for theirs, name in _FIELDS.items() if theirs in beams},
    }
