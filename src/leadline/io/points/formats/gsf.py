"""The soundings of a Generic Sensor Format (GSF) file, through gsfu."""

from pathlib import Path
from typing import Any

import numpy as np
from pyproj import Geod

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError, require
from leadline.io.points.recorded import Recorded, decoding

IGNORE = 1  # the lowest flag bit, of a ping or a beam, marks it as rejected
NULL_DEPTH = 0.0
_FIELDS = {
    "MeanCalAmplitude_dB": "backscatter_db",
    "VerticalError_m": "vertical_error",
    "HorizontalError_m": "horizontal_error",
}
_EARTH = Geod(ellps="WGS84")


def read(path: Path) -> Recorded:
    """Place each beam from its ping's position and heading. Rejected ones are `withheld`."""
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
    lost = sum(bool(np.isnan(ping["xyz"][0, 0])) for ping in pings)
    notes = [f"{lost:,} of the {len(pings):,} pings have no position or no heading."] * (lost > 0)
    return Recorded(fields.pop("xyz"), fields, geographic=True, z_unit=1, z_down=True, notes=notes)


def _is_placed(ping: dict[str, Any]) -> bool:
    """GSF's nulls lie just out of range: 181, 91 and 361. Some loggers write 0, 0 instead."""
    east, north = abs(ping["Longitude_deg"]), abs(ping["Latitude_deg"])
    return bool((east or north) and east <= 180 and north <= 90 and abs(ping["Heading_deg"]) <= 360)


def _soundings(ping: dict[str, Any], number: int) -> dict[str, Array]:
    beams = {name: values for name, values in ping["Beams"].items() if values is not None}
    if not len(beams.get("Depth_m", ())) or "AcrossTrack_m" not in beams:
        return {}
    depth, starboard = beams["Depth_m"], beams["AcrossTrack_m"]
    ahead = beams.get("AlongTrack_m", np.zeros_like(depth))
    bearing = ping["Heading_deg"] + np.degrees(np.arctan2(starboard, ahead))
    ship = [np.full(len(depth), ping[name]) for name in ("Longitude_deg", "Latitude_deg")]
    longitude, latitude, _ = _EARTH.fwd(ship[0], ship[1], bearing, np.hypot(starboard, ahead))
    flags = beams.get("BeamFlags", np.zeros(len(depth))).astype(np.uint8)
    xyz = np.column_stack([longitude, latitude, depth])
    rejected = (flags | (ping["PingFlags"] & IGNORE)) & IGNORE
    xyz[(depth == NULL_DEPTH) & (rejected == 0), 2] = np.nan
    return {
        "xyz": xyz if _is_placed(ping) else np.full_like(xyz, np.nan),
        "withheld": rejected,
        "beam_flag": flags,
        "ping": np.full(len(depth), number, np.uint32),
        "beam": np.arange(len(depth), dtype=np.uint16),
        **{name: beams[theirs] for theirs, name in _FIELDS.items() if theirs in beams},
    }
