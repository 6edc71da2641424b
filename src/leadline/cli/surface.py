"""`leadline surface`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli.options import OutputFile, Scheduler, reads_points
from leadline.cli.terminal import progress_bar, say

Rig = Annotated[
    Path | None, typer.Option(metavar="RIG.toml", help="Apply this calibration to a ping log.")
]
Cell = Annotated[
    float | None,
    typer.Option(metavar="M", help="In metres. [default: near the soundings' spacing]"),
]


@reads_points
def surface(
    files: Annotated[list[Path], typer.Argument(help="Point files, or one ping log.")],
    output: OutputFile,
    cell: Cell = None,
    max_gap: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="Leave bed empty that is further from a sounding. [default: 1.5 spacings]",
        ),
    ] = None,
    rig: Rig = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Grid the bed as a GeoTIFF: band 1 is elevation, band 2 is sigma."""
    from leadline.core.progress import part_of
    from leadline.io.points.files import refuse_overwriting
    from leadline.reporting.surface import check_name, write_surface
    from leadline.surfaces.fit import FittedBed
    from leadline.surfaces.tiled import fit_survey
    from leadline.tiles import WORK, Job
    from leadline.workflows._surveys import open_survey

    check_name(output)
    refuse_overwriting(output, files)
    work = output.with_name(f".{output.name}{WORK}")
    with Job(work, scheduler) as job, progress_bar() as progress:
        survey = open_survey(
            files,
            rig=rig,
            max_gap=max_gap,
            scratch=work,
            progress=part_of(progress, 0, 0.1),
            **reading,
        )
        bed = (
            survey
            if isinstance(survey, FittedBed)
            else fit_survey(survey, job, max_gap=max_gap, progress=part_of(progress, 0.1, 0.3))
        )
        written = write_surface(bed, output, cell, part_of(progress, 0.3, 1))
    say(*bed.notes, *job.notes, written)
