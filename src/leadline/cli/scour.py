"""`leadline scour`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline.cli.options import OutputFolder, reads_points
from leadline.cli.surface import Rig
from leadline.cli.terminal import progress_bar, say
from leadline.core.errors import LeadlineError


def _level(name: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="Z", help=f"The {name} level: an elevation in metres, z up.")


@reads_points
def scour(
    file: Annotated[Path, typer.Argument(help="A point file or a ping log.")],
    output: OutputFolder,
    pile: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y DIAMETER", help="One round pile; the diameter is in metres."),
    ] = None,
    piles: Annotated[
        Path | None, typer.Option(metavar="PILES.csv", help="A table of piles and pier outlines.")
    ] = None,
    no_pile: Annotated[
        bool, typer.Option("--no-pile", help="There is none: any gap is unseen bed.")
    ] = False,
    footing: Annotated[float | None, _level("footing")] = None,
    trigger: Annotated[float | None, _level("trigger")] = None,
    rig: Rig = None,
    **reading: Any,
) -> None:
    """Find and measure scour holes: scour.csv, pile-checks.csv and report.html."""
    if (pile is not None) + (piles is not None) + no_pile > 1:
        raise LeadlineError("piles: are given twice; use one of --pile, --piles and --no-pile.")

    from leadline.change.piles import Pile, read_piles
    from leadline.change.scour.measure import measure_scour
    from leadline.io.staging import refuse_overwriting
    from leadline.reporting.scour import OUTPUTS, summary, write_scour
    from leadline.workflows._surveys import open_survey

    for name in OUTPUTS:
        refuse_overwriting(output / name, [file, piles or file])
    with progress_bar() as progress:
        survey = open_survey([file], rig=rig, scratch=output, **reading)
        given = read_piles(piles, survey.frame) if piles else [] if no_pile else None
        if pile:
            unit = survey.frame.metres_per_unit
            given = [Pile.round(pile[0] * unit, pile[1] * unit, pile[2])]
        found = measure_scour(
            survey, piles=given, footing=footing, trigger=trigger, progress=progress
        )
        write_scour(found, output)
    say(
        *found.bed.notes,
        *found.warnings,
        *summary(found),
        f"Wrote {', '.join(OUTPUTS)} in {output}",
    )
