"""`leadline dataset`."""

from typing import Annotated, Any

import typer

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
    from leadline.training.datasets import write_dataset
    from leadline.training.recipe import Recipe

    sources = labelling.sources(folders, field, names, **reading)
    with progress_bar() as progress:
        sizes = write_dataset(
            sources,
            output,
            form,
            turns=turns,
            test_share=test_share,
            seed=seed,
            only=labelling.labels(only),
            encoder=Recipe("yolov3", seabed=seabed, band=band).flat_encoder,
            progress=progress,
        )
    say(*sources.notes)
    if not sizes.get("test"):
        say("There is no test split: whole files are held out, which takes two or more.")
    things = "shapes" if form == "modelnet" else "images"
    counts = " and ".join(f"{count:,} {split}" for split, count in sizes.items())
    print(f"Wrote {counts} {things} to {output}.")
