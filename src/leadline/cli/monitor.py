"""`leadline monitor`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline import workflows
from leadline.cli.options import OutputFolder, Sections, reads_points
from leadline.cli.scour import (
    AsBuilt,
    Footing,
    NoPile,
    OnePile,
    Piles,
    Trigger,
    level_or_file,
    pile_table,
)
from leadline.cli.surface import Rig
from leadline.cli.terminal import progress_bar, say

ALARM = 3  # the exit code


@reads_points
def monitor(
    surveys: Annotated[list[Path], typer.Argument(help="Point files or scan folders of one site.")],
    output: OutputFolder,
    dates: Annotated[
        list[str] | None,
        typer.Option(
            metavar="YYYY-MM-DD,...",
            help="One for each survey, in their order. [default: from its ping log or its name]",
        ),
    ] = None,
    max_age: Annotated[
        float | None,
        typer.Option(
            metavar="DAYS",
            help="A latest survey older than this is an alarm. "
            "[default: for scans, twice their usual interval]",
        ),
    ] = None,
    pile: OnePile = None,
    piles: Piles = None,
    no_pile: NoPile = False,
    footing: Footing = None,
    trigger: Trigger = None,
    reference: AsBuilt = None,
    section: Sections = None,
    rig: Rig = None,
    **reading: Any,
) -> None:
    """Follow scour through dated surveys: series.csv and report.html. An alarm exits with 3."""
    from leadline.reporting.monitor import summary

    table = pile_table(pile, piles, no_pile)
    with progress_bar() as progress:
        found = workflows.monitor(
            surveys,
            output,
            dates=" ".join(dates).replace(",", " ").split() if dates else None,
            max_age=max_age,
            pile=pile,
            piles=table,
            footing=footing,
            trigger=trigger,
            reference=level_or_file(reference),
            sections=section or (),
            rig=rig,
            progress=progress,
            **reading,
        )
    record = found.visits[-1].record
    wrote = (
        f"Fitted {found.fitted:,} of {len(found.visits):,} survey(s). "
        f"Wrote series.csv and report.html in {output}"
    )
    say(*(record.notes if record else ()), *found.warnings, *summary(found), wrote)
    if found.alarms:
        raise typer.Exit(ALARM)
