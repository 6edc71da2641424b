"""`leadline dataset`."""

from typing import Annotated, Any

import typer

from leadline import workflows
from leadline.cli import labelling, options
from leadline.cli.options import reads_points
from leadline.cli.terminal import progress_bar, say


@reads_points
def dataset(
    folders: labelling.Folders,
    output: options.OutputFolder,
    form: Annotated[str, typer.Option("--format", metavar="coco|yolo|modelnet")],
    turns: Annotated[
        int, typer.Option(min=1, max=360, help="Turns of each scan or object; 72 is every 5°.")
    ] = 72,
    test_share: Annotated[
        float, typer.Option(min=0, max=0.9, help="The share of the files to hold out.")
    ] = 0.3,
    seed: options.Seed = 0,
    seabed: labelling.Seabed = "curved",
    band: labelling.Band = None,
    only: labelling.Only = None,
    field: labelling.Field = None,
    names: labelling.Names = None,
    **reading: Any,
) -> None:
    """Write labelled data as a training set for other tools."""
    with progress_bar() as progress:
        written = workflows.dataset(
            folders,
            output,
            form,
            turns=turns,
            test_share=test_share,
            seed=seed,
            seabed=seabed,
            band=band,
            only=labelling.labels(only),
            field=field,
            names=labelling.classes(names),
            progress=progress,
            **reading,
        )
    say(*written.notes)
    things = "shapes" if form == "modelnet" else "images"
    counts = " and ".join(f"{count:,} {split}" for split, count in written.sizes.items())
    print(f"Wrote {counts} {things} to {output}.")
