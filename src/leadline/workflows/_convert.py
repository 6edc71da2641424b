"""A point file in another format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from leadline.core.progress import Progress, part_of, silent
from leadline.io.points.files import copy_records, open_points, write, writer_for
from leadline.io.points.marks import is_mark
from leadline.io.points.options import ReadOptions, check_options
from leadline.io.staging import output_file


@dataclass(frozen=True)
class Conversion:
    """The file written, its number of points, and what was assumed or could not be kept."""

    file: Path
    points: int
    notes: tuple[str, ...] = ()


def convert(
    source: Path | str,
    target: Path | str,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Conversion:
    """Rewrite points in another format, keeping their precision, fields and CRS.

    Points marked as not bed are kept with their marks, unless `keep_rejected` is False or the
    target is PTS, which has no place for marks.

    Args:
        source: a point file, grid or log.
        target: its suffix names the format.
        overwrite: replace `target` if it exists.
        reading: as for `leadline.read`.

    Returns:
        What was written.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "quay.csv").write_text("x,y,depth\\n10,20,8.25\\n14,23,9\\n")
    ...     convert(Path(folder, "quay.csv"), Path(folder, "quay.laz")).points
    2
    """
    source, target = Path(source), Path(target)
    check_options(reading)
    writer_for(target)
    as_it_is = all(value is None for value in reading.values())
    if reading.get("keep_rejected") is None and target.suffix.lower() != ".pts":
        reading["keep_rejected"] = True
    with output_file(target, [source], overwrite=overwrite):
        if as_it_is and (count := copy_records(source, target, progress)) is not None:
            return Conversion(target, count)
        points = open_points(source, scratch=target, progress=part_of(progress, 0, 0.4), **reading)
        notes = [*points.notes, *write(points, target, part_of(progress, 0.4, 1))]
    if reading.get("keep_rejected") and (marks := ", ".join(filter(is_mark, points.blank))):
        notes.append(
            f"Kept any points marked as not bed in {marks}; for a program that ignores such "
            "marks, give `keep_rejected=False`."
        )
    return Conversion(target, len(points), tuple(notes))
