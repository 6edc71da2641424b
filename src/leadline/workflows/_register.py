"""From several stations' files to one merged file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from leadline.clouds import registration
from leadline.clouds.registration import REACH, REACH_DEG, Registration
from leadline.core.progress import Progress, silent
from leadline.io.points.files import open_files, write, writer_for
from leadline.io.points.options import ReadOptions
from leadline.io.points.stations import read_stations
from leadline.io.staging import output_file


def register(
    files: Sequence[Path | str],
    output: Path | str,
    *,
    stations: Path | str | None = None,
    hold_first: bool = False,
    level_bed: bool = False,
    reach: float = REACH,
    reach_deg: float = REACH_DEG,
    overwrite: bool = False,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Registration:
    """Align the scans of several stations, and merge them into one point file.

    Args:
        stations: a table of where each file's head stood. `crs` is then the table's.
        hold_first, level_bed, reach, reach_deg: as for `leadline.register`.
        overwrite: replace `output` if it exists.
        reading: as for `leadline.read`.

    Returns:
        Each file's placement, and the merged points, whose notes say what was assumed.

    >>> from leadline import PointCloud, simulation
    >>> xyz = simulation.simulate(1, sensor="multibeam").cloud.xyz
    >>> notes = write(PointCloud(xyz[0::2]), "a.laz") + write(PointCloud(xyz[1::2] + 0.5), "b.laz")
    >>> result = register(["a.laz", "b.laz"], "merged.laz")
    >>> [round(metres, 1) for metres in result.placements[1].shift]
    [-0.5, -0.5, -0.5]
    """
    writer_for(Path(output))
    with output_file(output, [*files, stations] if stations else files, overwrite=overwrite):
        places, notes = None, list[str]()
        if stations:
            crs, units = reading.pop("crs", None), reading.get("units")
            places, notes = read_stations(stations, files, crs=crs, units=units)
        result = registration.register(
            open_files(files, scratch=Path(output).parent, **reading),
            places,
            hold_first=hold_first,
            level_bed=level_bed,
            reach=reach,
            reach_deg=reach_deg,
            progress=progress,
        )
        notes += [*result.points.notes, *write(result.points, output)]
    return replace(result, points=replace(result.points, notes=tuple(notes)))
