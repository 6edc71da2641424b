"""The one way to write any result."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.stream import Stream, as_stream
from leadline.core.targets import Targets
from leadline.io.staging import output_folder, staged_file

if TYPE_CHECKING:
    from leadline.change.differences.result import Change
    from leadline.change.monitoring.result import Monitoring
    from leadline.change.scour.result import Scour
    from leadline.charting.chart import Chart
    from leadline.detection.findings import Findings
    from leadline.surfaces.fit import FittedBed
    from leadline.surfaces.tiled import TiledBed


class DeliveryOptions(TypedDict, total=False):
    """What `write` passes on to `deliver`, which describes them."""

    report: bool
    points: bool
    review: Path | str | None
    earlier: Path | str | None
    water_level: float | None
    mark: Sequence[float] | None


@overload
def write(
    result: PointCloud | Stream | Array | Targets | Scour | Change | Monitoring | Chart,
    path: Path | str,
    progress: Progress = ...,
) -> list[str]: ...
@overload
def write(
    result: FittedBed | TiledBed,
    path: Path | str,
    progress: Progress = ...,
    *,
    cell: float | None = ...,
) -> list[str]: ...
@overload
def write(
    result: Findings, path: Path | str, progress: Progress = ..., **options: Unpack[DeliveryOptions]
) -> list[str]: ...
def write(
    result: object, path: Path | str, progress: Progress = silent, **options: Any
) -> list[str]:
    """Write a result whole or not at all, in its survey's own CRS and units.

    | Result | `path` | Options |
    |---|---|---|
    | `PointCloud`, `Stream`, an array | A point file, in the format of its suffix | |
    | `Targets` | `.csv`; or for the standing ones `.geojson`, `.kml`, `.gpx` or `.dxf` | |
    | A fitted bed | `.tif` | `cell`, in metres |
    | `Findings` | A folder, as from `leadline detect` | Those of `deliver` |
    | `Scour`, `Change`, `Monitoring`, `Chart` | A folder, as from its command | |

    Args:
        result: what to write.
        path: the file or folder, which is replaced if it exists.
        progress: is told the share that is done, and the step.

    Returns:
        Sentences for the user, such as on what the format could not hold.

    Examples:
        >>> import leadline
        >>> leadline.write(leadline.PointCloud([[0, 0, -5], [1, 0, -5.2]]), "two.laz")
        []
    """
    # Each job's libraries are loaded only if the result may be that job's.
    path = Path(path)
    if isinstance(result, PointCloud | Stream | np.ndarray):
        from leadline.io.points import files

        return files.write(as_stream(result), path, progress, **options)
    if isinstance(result, Targets):
        return _write_list(result, path, **options)
    return _write_job(result, path, progress, options)


def _write_list(targets: Targets, path: Path) -> list[str]:
    from leadline.io.targets.cells import Reference
    from leadline.io.targets.frames import why_no_degrees
    from leadline.io.targets.lists import write_targets
    from leadline.reporting import dxf, exports

    writers = {
        ".csv": lambda file: write_targets(targets, file),
        ".dxf": lambda file: dxf.write_dxf(file, targets, Reference()),
        ".geojson": lambda file: exports.write_geojson(file, targets, Reference()),
        ".gpx": lambda file: exports.write_gpx(file, targets, Reference()),
        ".kml": lambda file: exports.write_kml(file, targets, Reference(), path.stem),
    }
    if (suffix := path.suffix.lower()) not in writers:
        raise LeadlineError(f"{path}: is no name for a target list; use {' '.join(writers)}.")
    if suffix not in (".csv", ".dxf") and (reason := why_no_degrees(targets)):
        raise LeadlineError(f"{path}: needs longitude and latitude, but {reason}.")
    with staged_file(path) as scratch:
        writers[suffix](scratch)
    gone = 0 if suffix == ".csv" else len(targets) - len(targets.standing())
    return [f"Left out {gone:,} rejected or removed target(s)."] if gone else []


def _write_job(result: object, path: Path, progress: Progress, options: Any) -> list[str]:
    from leadline.change.differences.result import Change
    from leadline.change.monitoring.result import Monitoring
    from leadline.change.scour.result import Scour
    from leadline.charting.chart import Chart
    from leadline.detection.findings import Findings
    from leadline.surfaces.fit import FittedBed
    from leadline.surfaces.tiled import TiledBed

    if isinstance(result, FittedBed | TiledBed):
        from leadline.reporting.surface import write_surface

        return write_surface(result, path, progress=progress, **options)
    if isinstance(result, Findings):
        from leadline.workflows._detect import deliver

        return list(deliver(result, path, progress=progress, **options).notes)
    if isinstance(result, Scour):
        from leadline.reporting.scour import write_scour

        with output_folder(path, "scour"):
            write_scour(result, path, **options)
        return list(result.warnings)
    if isinstance(result, Change):
        from leadline.reporting.change import write_change

        with output_folder(path, "change"):
            write_change(result, path, **options)
        return list(result.warnings)
    if isinstance(result, Monitoring):
        from leadline.reporting.monitor import write_monitoring

        with output_folder(path, "monitor"):
            write_monitoring(result, path, **options)
        return [*result.alarms, *result.warnings]
    if isinstance(result, Chart):
        from leadline.reporting.chart.report import write_chart

        with output_folder(path, "chart"):
            return [*result.warnings, *write_chart(result, path, **options)]
    raise LeadlineError(
        f"result: {type(result).__name__} cannot be written; give a cloud, targets, a fitted bed, "
        "findings, scour, change, monitoring or a chart."
    )
