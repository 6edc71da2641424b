"""Simulated scans, as a folder of labelled data."""

from collections.abc import Sequence
from pathlib import Path

from leadline.core.progress import Progress, silent
from leadline.io.staging import staged_folder
from leadline.io.targets.labelled import write_labelled
from leadline.simulation import surveys
from leadline.simulation.meshes import named_mesh


def simulate(
    output: Path | str,
    *,
    scenes: int = 1,
    sensor: str = "tripod",
    bed: str = "rugged",
    objects: int = 20,
    meshes: Sequence[str] = (),
    seed: int = 0,
    progress: Progress = silent,
) -> list[Path]:
    """Write simulated sonar scans, each as a `.laz` and a `.targets.csv`.

    Args:
        sensor, bed, objects: as for `leadline.simulation.simulate`.
        meshes: models of things, each as `LABEL=FILE` or `LABEL=FILE@METRES`.
        seed: the first scene's number.

    Returns:
        The point files.

    >>> [file.name for file in simulate("scans", sensor="pile", seed=7)]
    ['scene-0007.laz']
    """
    names = {number: f"scene-{number:04}" for number in range(seed, seed + scenes)}
    models = [named_mesh(words) for words in meshes]
    with staged_folder(Path(output)) as scratch:
        for number, name in names.items():
            progress((number - seed) / scenes, "simulating")
            write_labelled(surveys.simulate(number, sensor, bed, objects, models), scratch, name)
    return [Path(output, f"{name}.laz") for name in names.values()]
