"""From labelled data to a training set for other tools."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from leadline.core.progress import Progress, silent
from leadline.io.points.options import ReadOptions
from leadline.training.augmentation import TURNS
from leadline.training.datasets import TEST_SHARE, write_dataset
from leadline.training.recipe import Recipe
from leadline.training.sources import Sources


@dataclass(frozen=True)
class TrainingSet:
    """A written set: its folder, the images or shapes in each split, and what was assumed."""

    folder: Path
    sizes: Mapping[str, int]
    notes: tuple[str, ...] = ()


def dataset(
    folders: Sequence[Path | str],
    output: Path | str,
    format: str,
    *,
    turns: int = TURNS,
    test_share: float = TEST_SHARE,
    seed: int = 0,
    seabed: str = "curved",
    band: float | None = None,
    only: Collection[str] = (),
    field: str | None = None,
    names: Mapping[float, str] | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> TrainingSet:
    """Write labelled data into a new or empty folder, holding out whole files for testing.

    Args:
        format: "coco", "yolo" or "modelnet".
        turns: evenly spaced turns of each scan or scanned object.
        test_share: of the files of folders that have no split of their own.
        seabed, band, only: as for `Recipe`.
        field, names, reading: as for `Sources`.

    Returns:
        What was written.

    >>> from leadline.workflows import simulate
    >>> files = simulate("scans", sensor="multibeam")
    >>> dataset(["scans"], "coco-set", "coco", turns=2).sizes
    {'train': 2}
    """
    sources = Sources(folders, field, names or {}, reading)
    sizes = write_dataset(
        sources,
        output,
        format,
        turns=turns,
        test_share=test_share,
        seed=seed,
        only=only,
        encoder=Recipe("yolov3", seabed=seabed, band=band).flat_encoder,
        progress=progress,
    )
    notes = list(sources.notes)
    if not sizes.get("test"):
        notes.append("There is no test split: whole files are held out, which takes two or more.")
    return TrainingSet(Path(output), sizes, tuple(notes))
