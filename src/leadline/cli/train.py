"""`leadline train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline import workflows
from leadline.cli import labelling, options
from leadline.cli.options import reads_points
from leadline.cli.terminal import progress_bar, say


@reads_points
def train(
    output: options.OutputFile,
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="Labelled data. Omit it to train on simulated scenes."),
    ] = None,
    arch: Annotated[
        str, typer.Option(metavar="default|yolov3|faster-rcnn|pointnet|pointconv")
    ] = "default",
    epochs: Annotated[
        int | None,
        typer.Option(min=1, help="Batches of crops for each scan, or passes over the objects."),
    ] = None,
    scenes: Annotated[
        int | None, typer.Option(min=1, max=20_000, help="How many simulated scenes to use.")
    ] = None,
    seed: options.Seed = 0,
    start: Annotated[
        Path | None,
        typer.Option(
            help="A detector to go on from. [default: the shipped one, or none without folders]"
        ),
    ] = None,
    background: Annotated[
        list[Path] | None,
        typer.Option(help="A survey with no debris, to lay simulated objects on. May be repeated."),
    ] = None,
    meshes: labelling.Meshes = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="With --mesh, do not start from the shipped detector.")
    ] = False,
    width: Annotated[
        float | None,
        typer.Option(help="1 is the published size. [default: 0.125 in 2D, 0.25 in 3D]"),
    ] = None,
    points: Annotated[
        int | None, typer.Option(help="Points in a sample; 256 suits a CPU. [default: 2048]")
    ] = None,
    seabed: labelling.Seabed = "curved",
    band: labelling.Band = None,
    only: labelling.Only = None,
    field: labelling.Field = None,
    names: labelling.Names = None,
    **reading: Any,
) -> None:
    """Train a detector or a classifier. Run it again to go on after an interruption."""
    with progress_bar() as progress:
        model = workflows.train(
            folders or [],
            output,
            architecture=arch,
            epochs=epochs,
            scenes=scenes,
            seed=seed,
            start=start,
            background=background,
            meshes=meshes or (),
            afresh=afresh,
            width=width,
            points=points,
            seabed=seabed,
            band=band,
            only=labelling.labels(only),
            field=field,
            names=labelling.classes(names),
            progress=progress,
            **reading,
        )
    say(*model.notes)
    option = "--classifier" if model.is_classifier else "--model"
    print(f"Wrote {output}. Use it with: leadline detect FILE {option} {output} -o DIR")
