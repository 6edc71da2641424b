"""`leadline simulate`."""

from typing import Annotated

import typer

from leadline import workflows
from leadline.cli import labelling, options
from leadline.cli.terminal import progress_bar


def simulate(
    output: options.OutputFolder,
    scenes: Annotated[int, typer.Option(min=1, max=10_000, help="How many scans to write.")] = 1,
    sensor: Annotated[
        str,
        typer.Option(
            metavar="tripod|multibeam|varied|rough|pile|harbour",
            help="varied draws the sensor, its faults, the bed and the objects from wide ranges; "
            "rough adds rock fields and a boat's artefacts; "
            "pile is a small crop round bridge piles, on a thick bed; "
            "harbour is a tripod's scan of large tires on a level floor.",
        ),
    ] = "tripod",
    bed: Annotated[
        str, typer.Option(metavar="flat|rippled|dunes|rugged|bank|rocky|stony|reef|ledges")
    ] = "rugged",
    objects: Annotated[int, typer.Option(min=0, max=200, help="Objects in each scene.")] = 20,
    meshes: labelling.Meshes = None,
    seed: options.Seed = 0,
) -> None:
    """Write simulated sonar scans, with a label for every point and object."""
    with progress_bar() as progress:
        workflows.simulate(
            output,
            scenes=scenes,
            sensor=sensor,
            bed=bed,
            objects=objects,
            meshes=meshes or (),
            seed=seed,
            progress=progress,
        )
    print(f"Wrote {scenes} simulated scan(s) to {output}, each as a .laz and a .targets.csv.")
