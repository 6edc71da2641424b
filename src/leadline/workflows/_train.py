"""From folders of labelled data, or the simulator, to a model file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from leadline.core.errors import require
from leadline.core.progress import Progress, silent
from leadline.detection.model import CLASSIFIERS
from leadline.io.points.files import read
from leadline.io.points.options import ReadOptions
from leadline.simulation.meshes import named_mesh
from leadline.training.sources import Sources


@dataclass(frozen=True)
class TrainedModel:
    """A model's file, whether `detect` takes it as its `classifier`, and what was assumed."""

    file: Path
    is_classifier: bool
    notes: tuple[str, ...] = ()


def train(
    folders: Sequence[Path | str],
    output: Path | str,
    *,
    architecture: str = "default",
    epochs: int | None = None,
    scenes: int | None = None,
    seed: int = 0,
    start: Path | str | None = None,
    background: Path | str | Sequence[Path | str] | None = None,
    meshes: Sequence[str] = (),
    afresh: bool = False,
    width: float | None = None,
    points: int | None = None,
    seabed: str = "curved",
    band: float | None = None,
    only: Collection[str] = (),
    field: str | None = None,
    names: Mapping[float, str] | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> TrainedModel:
    """Train a detector or a classifier. The same call goes on after an interruption.

    Args:
        folders: of labelled data; none to train on simulated scenes.
        output: ends in `.onnx`.
        background: one survey with no debris, or several, to lay simulated objects on.
        meshes: models of things to teach, each as `LABEL=FILE` or `LABEL=FILE@METRES`.
        field, names, reading: as for `Sources`. The rest are as for `Recipe`.

    Returns:
        What was written.

    >>> from leadline.workflows import simulate
    >>> files = simulate("scans", sensor="multibeam")
    >>> train(["scans"], "names.onnx", architecture="pointnet", points=64, epochs=1).is_classifier
    True
    """
    sources = Sources(folders, field, names or {}, reading)
    files = [background] if isinstance(background, Path | str) else background or ()
    beds = [read(file, **reading) for file in files]
    data = sources.read("train", progress) if folders else None
    require("leadline.training.train", "train").train(
        output,
        data,
        background=beds,
        meshes=[named_mesh(words) for words in meshes],
        afresh=afresh,
        architecture=architecture,
        epochs=epochs,
        scenes=scenes,
        seed=seed,
        start=start,
        width=width,
        points=points,
        seabed=seabed,
        band=band,
        only=tuple(only),
        progress=progress,
    )
    notes = (*(note for bed in beds for note in bed.notes), *sources.notes)
    return TrainedModel(Path(output), architecture in CLASSIFIERS, notes)
