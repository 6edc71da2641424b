"""`leadline scour`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from leadline import workflows
from leadline.cli.options import OutputFolder, Scheduler, Sections, reads_points
from leadline.cli.surface import Rig
from leadline.cli.terminal import progress_bar, say
from leadline.core.errors import LeadlineError

OnePile = Annotated[
    tuple[float, float, float] | None,
    typer.Option(metavar="X Y DIAMETER", help="One round pile; the diameter is in metres."),
]
Piles = Annotated[
    Path | None, typer.Option(metavar="PILES.csv", help="A table of piles and pier outlines.")
]
NoPile = Annotated[bool, typer.Option("--no-pile", help="There is none: any gap is unseen bed.")]
Footing = Annotated[
    float | None, typer.Option(metavar="Z", help="The footing level: an elevation in metres, z up.")
]
Trigger = Annotated[
    float | None, typer.Option(metavar="Z", help="The trigger level: an elevation in metres, z up.")
]
AsBuilt = Annotated[
    str | None,
    typer.Option(
        metavar="Z|GRID", help="The as-built bed, for total scour: an elevation or a file."
    ),
]


@reads_points
def scour(
    file: Annotated[Path, typer.Argument(help="A point file or a ping log.")],
    output: OutputFolder,
    pile: OnePile = None,
    piles: Piles = None,
    no_pile: NoPile = False,
    footing: Footing = None,
    trigger: Trigger = None,
    reference: AsBuilt = None,
    section: Sections = None,
    rig: Rig = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Find and measure scour holes: scour.csv, pile-checks.csv and report.html."""
    from leadline.reporting.scour import files_of
    from leadline.reporting.scour_verdict import summary

    table = pile_table(pile, piles, no_pile)
    with progress_bar() as progress:
        found = workflows.scour(
            file,
            output,
            pile=pile,
            piles=table,
            footing=footing,
            trigger=trigger,
            reference=level_or_file(reference),
            sections=section or (),
            rig=rig,
            scheduler=scheduler,
            progress=progress,
            **reading,
        )
    wrote = f"Wrote {', '.join(files_of(found))} in {output}"
    say(*found.bed.notes, *found.warnings, *summary(found), wrote)


def pile_table(pile: OnePile, piles: Piles, no_pile: bool) -> Path | list[Any] | None:
    """The `piles=` of a workflow, where an empty list says that there are none."""
    if no_pile and (pile or piles):
        raise LeadlineError("piles: are given twice; use one of --pile, --piles and --no-pile.")
    return [] if no_pile else piles


def level_or_file(text: str | None) -> float | str | None:
    with suppress(ValueError):
        return float(text or "")
    return text
