"""From survey files to a folder with a chart."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from leadline.charting.chart import FIELDS, Chart, ChartOptions, check_options, make_chart
from leadline.core.origin import Origin
from leadline.core.progress import Progress, part_of, silent
from leadline.io.points.options import ReadOptions
from leadline.io.staging import output_folder, refuse_overwriting
from leadline.reporting.chart.report import OUTPUTS, write_chart
from leadline.tiles import WORK, Job
from leadline.workflows._surveys import open_survey


class ChartAndReadOptions(ChartOptions, ReadOptions):
    """The options of `leadline.charting.make_chart`, and those of `leadline.read`."""


def chart(
    files: Path | str | Sequence[Path | str],
    output: Path | str,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[ChartAndReadOptions],
) -> Chart:
    """Do all that `leadline chart` does.

    Args:
        files: the point files of one survey, or one ping log.
        output: the folder to write to.
        scheduler: the address of a Dask cluster to class a large survey's tiles on.
        progress: is told the share that is done, and the step.
        options: those of `leadline.charting.ChartOptions` and of `leadline.read`.

    Returns:
        The chart as written.

    Examples:
        >>> import leadline
        >>> bed = leadline.PointCloud([(x / 4, y / 4, -8) for x in range(40) for y in range(40)])
        >>> _ = leadline.write(bed, "berth.laz")
        >>> leadline.workflows.chart("berth.laz", "berth", design_depth=7.5).clearance.verdict
        'clear'
    """
    paths = [Path(file) for file in ([files] if isinstance(files, Path | str) else files)]
    own: Any = dict(options)
    reading = {name: own.pop(name, None) for name in ReadOptions.__annotations__}
    check_options(own)
    named = [each for each in options.values() if isinstance(each, Path | str)]
    for name in OUTPUTS:
        refuse_overwriting(Path(output, name), [*paths, *named])
    with output_folder(output, "chart") as folder, Job(folder / WORK, scheduler) as job:
        opening = part_of(progress, 0, 0.1)
        survey = open_survey(paths, fields=FIELDS, scratch=folder, progress=opening, **reading)
        made = make_chart(survey, part_of(progress, 0.1, 0.8), job=job, **own)
        if reading["tide"] and not made.bed.scanned:
            datum = own.get("datum") or "the tide table's datum"
            inputs = {**made.inputs, "Tide": (Origin.of(reading["tide"]),)}
            made = replace(made, datum=made.datum if made.level else datum, inputs=inputs)
        progress(0.8, "drawing")
        notes = write_chart(made, folder)
    return replace(made, bed=replace(made.bed, notes=(*made.bed.notes, *notes, *job.notes)))
