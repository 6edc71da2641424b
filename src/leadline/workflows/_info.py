"""What a point file holds, and what was assumed in reading it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from leadline.core.progress import Progress, silent
from leadline.io.crs import crs_label
from leadline.io.points.files import HELD_POINTS
from leadline.io.points.opening import Opener
from leadline.io.points.options import ReadOptions
from leadline.io.units import unit_name


@dataclass(frozen=True)
class FileInfo:
    """A point file's facts, ready for JSON.

    Attributes:
        min, max: the corners, with x and y in the file's own `units` and z in metres, up.
        crs: a code or WKT, if the file has a CRS.
        notes: what was assumed, dropped or set aside.
    """

    file: str
    points: int
    min: list[float]
    max: list[float]
    crs: str | None
    crs_name: str | None
    units: str
    fields: list[str]
    notes: list[str]


def info(
    file: Path | str, *, progress: Progress = silent, **reading: Unpack[ReadOptions]
) -> FileInfo:
    """Describe a file as every command reads it, even if it does not say which way z points.

    Args:
        file: a point file, grid or log.
        reading: as for `leadline.read`.

    Returns:
        Its count, extent, CRS, fields and notes.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "quay.csv").write_text("x,y,depth\\n10,20,8.25\\n14,23,9\\n")
    ...     info(Path(folder, "quay.csv")).min
    [10.0, 20.0, -9.0]
    """
    points = Opener(reading, room=HELD_POINTS, only_looking=True).open(Path(file), progress)
    crs, unit = points.frame.crs, points.frame.metres_per_unit
    low, high = ((points.extent() / (unit, unit, 1.0)).round(7) + 0.0).tolist()
    return FileInfo(
        file=points.source,
        points=len(points),
        min=low,
        max=high,
        crs=crs_label(crs) if crs else None,
        crs_name=crs.name if crs else None,
        units=unit_name(unit),
        fields=list(points.blank),
        notes=list(points.notes),
    )
