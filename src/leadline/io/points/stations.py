"""The table of where each scan's tripod stood."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
from pyproj import CRS

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.station import Station
from leadline.io.crs import parse_crs
from leadline.io.points.georeference import to_cloud
from leadline.io.points.options import ReadOptions
from leadline.io.points.titles import declared
from leadline.io.text.columns import find_axes
from leadline.io.text.table import Table, read_table

_FILE = ("file", "filename", "path", "scan", "station", "name", "id")
_HEADING = ("heading", "hdg", "bearing", "azimuth")
_EXPECTED = (*_FILE, *_HEADING, "x", "y", "z", "easting", "northing", "lat", "lon", "depth")
_STEP_DEG = 1e-5  # northward, to find true north on the grid


def read_stations(
    path: Path | str,
    files: Sequence[Path | str],
    *,
    crs: CRS | str | int | None = None,
    units: str | None = None,
) -> tuple[list[Station], list[str]]:
    """The station of each of `files`, and notes on what was assumed.

    `units` is for a table whose header and CRS give none. With latitude and longitude, headings
    are from true north; otherwise they are from grid north.
    """
    table = read_table(path, _EXPECTED)
    heading = table.numbers(table.column(*_HEADING))
    rows = [_row_for(Path(file), table) for file in files]
    places, north_deg = _positions(table, crs, units)
    pitch, roll = (_angles(table, name) for name in ("pitch", "roll"))
    values = np.column_stack([places.xyz, heading + north_deg, pitch, roll])[rows].tolist()
    stations = [replace(Station(*row), frame=places.frame) for row in values]
    return stations, [f"{Path(path).name}: {note}" for note in places.notes]


def _row_for(file: Path, table: Table) -> int:
    """The row that names a file: by its path if that tells them apart, or its name, or its stem."""
    cells = [PureWindowsPath(cell.lower()) for cell in table.texts(table.column(*_FILE))]
    whole = PureWindowsPath(str(file.resolve()).lower())
    by_path = [at for at, cell in enumerate(cells) if whole.parts[-len(cell.parts) :] == cell.parts]
    by_name = [at for at, cell in enumerate(cells) if cell.name == file.name.lower()]
    by_stem = [at for at, cell in enumerate(cells) if file.stem.lower() in (cell.name, cell.stem)]
    rows = by_path or by_name or by_stem
    if len(rows) != 1:
        found = f"lines {', '.join(str(table.lines[at]) for at in rows)}" if rows else "no row"
        raise LeadlineError(f"{table.source}: has {found} for {file.name}; give each file one row.")
    return rows[0]


def _positions(
    table: Table, crs: CRS | str | int | None, units: str | None
) -> tuple[PointCloud, Array]:
    """Every row's position, and the grid bearing of the north that its heading is from."""
    prefer_degrees = bool(crs and parse_crs(crs, table.source).is_geographic)
    axes = find_axes(table.names, prefer_degrees) or find_axes([*table.names, "z"], prefer_degrees)
    if axes is None:
        raise LeadlineError(
            f"{table.source}: gives no positions; add columns x and y, or latitude and longitude."
        )
    has_z = axes[2].at < len(table.names)
    z = table.numbers(axes[2].at) if has_z else np.zeros(len(table))
    xyz = np.column_stack([table.numbers(axes[0].at), table.numbers(axes[1].at), z])

    def placed(xyz: Array) -> PointCloud:
        recorded = declared(xyz.copy(), axes, table.layout)
        recorded.notes += [] if has_z else ["Has no heights, so z is measured from the heads."]
        silent = not (crs or recorded.crs or recorded.unit or recorded.geographic)
        options = ReadOptions(
            z_down=bool(recorded.z_down), units=units if silent else None, crs=crs
        )
        cloud = to_cloud(recorded, options, table.source)
        if len(cloud) < len(xyz):
            raise LeadlineError(f"{table.source}: a station has no position fix; give each one.")
        return cloud

    places = placed(xyz)
    if axes[0].role != "lon" and not prefer_degrees:
        return places, np.zeros(len(xyz))
    east, north, _ = (placed(xyz + np.array([0, _STEP_DEG, 0])).xyz - places.xyz).T
    return places, np.degrees(np.arctan2(east, north))


def _angles(table: Table, name: str) -> Array:
    at = table.find(name)
    return (
        np.zeros(len(table)) if at is None else np.nan_to_num(table.numbers(at, allow_empty=True))
    )
