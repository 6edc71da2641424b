"""`leadline change`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli.options import OutputFolder, Scheduler, reads_points
from leadline.cli.surface import Cell, Rig
from leadline.cli.terminal import progress_bar, say


@reads_points
def change(
    before: Annotated[Path, typer.Argument(help="The earlier point file or ping log.")],
    after: Annotated[Path, typer.Argument(help="The later one.")],
    output: OutputFolder,
    cell: Cell = None,
    datum_sigma: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="One sigma of the difference between the surveys' vertical datums. "
            "[default: the offset seen on stable ground, up to 0.05]",
        ),
    ] = None,
    remove_offset: Annotated[
        bool, typer.Option("--remove-offset", help="Subtract the offset seen on stable ground.")
    ] = False,
    rig: Rig = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Compare two surveys: change.csv, change.tif and report.html."""
    from leadline.change.differences.measure import measure_change
    from leadline.core.progress import part_of
    from leadline.io.points.files import refuse_overwriting
    from leadline.reporting.change import OUTPUTS, summary, write_change
    from leadline.tiles import WORK, Job
    from leadline.workflows._surveys import open_survey

    for name in OUTPUTS:
        refuse_overwriting(output / name, [before, after])
    with Job(output / WORK, scheduler) as job, progress_bar() as progress:
        first, second = (
            open_survey(
                [path],
                rig=rig,
                scratch=output,
                progress=part_of(progress, start, start + 0.05),
                **reading,
            )
            for path, start in ((before, 0.0), (after, 0.05))
        )
        found = measure_change(
            first,
            second,
            cell=cell,
            datum_sigma=datum_sigma,
            remove_offset=remove_offset,
            job=job,
            scratch=output,
            progress=part_of(progress, 0.1, 0.95),
        )
        progress(0.95, "writing")
        write_change(found, output)
    written = f"Wrote {', '.join(OUTPUTS)} in {output}"
    say(*found.notes, *job.notes, *found.warnings, *summary(found), written)
