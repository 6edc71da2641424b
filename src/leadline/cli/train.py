"""`leadline train`."""

from pathlib import Path
from typing import Annotated

import typer

from leadline.cli import options
from leadline.cli.terminal import progress_bar
from leadline.core.errors import require


def train(
    output: options.OutputFile,
    folder: Annotated[
        Path | None,
        typer.Argument(help="Labelled scans to teach the shipped detector. Omit to train afresh."),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Batches of crops to draw for each scan.")
    ] = None,
    scenes: Annotated[
        int | None, typer.Option(min=1, max=20_000, help="How many simulated scenes to use.")
    ] = None,
    seed: options.Seed = 0,
    z_down: options.ZDown = None,
    units: options.Units = None,
    crs: options.Crs = None,
    columns: options.Columns = None,
) -> None:
    """Train a detector on simulated scenes or on your own labelled scans."""
    from leadline.io.labelled import find_labelled, read_labelled

    reading = {"z_down": z_down, "units": units, "crs": crs, "columns": columns}
    scans = read_labelled(find_labelled(folder), **reading) if folder else None
    training = require("leadline.training.train", "train")
    with progress_bar() as progress:
        training.train(output, scans, scenes=scenes, epochs=epochs, seed=seed, progress=progress)
    print(f"Wrote {output}. Use it with: leadline detect FILE --model {output} -o DIR")
