"""Reading every kind of labelled data, as scans and shapes. PyTorch is not needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.labelled import LabelledScan
from leadline.core.progress import Progress, silent
from leadline.core.targets import MAY_BE_NOISE, Targets
from leadline.detection.pipeline import examine
from leadline.io.points.files import read
from leadline.io.points.options import ReadOptions
from leadline.io.points.shapes import (
    ARRAY_SUFFIXES,
    LabelledShape,
    class_names,
    read_arrays,
    read_mesh,
)
from leadline.io.targets.labelled import LabelledFile, find_entries, read_labelled, read_with_noise
from leadline.training.fieldlabels import label_by_field

Labelled: TypeAlias = LabelledScan | LabelledShape

WIDEST_CUT_OUT = 3.0  # metres; a wider file in a class's folder is a scan of the bed round one
SURROUNDINGS = 2.0  # metres of such a scan that are kept round its object


@dataclass(frozen=True, eq=False)
class FiledScan(LabelledScan):
    """The model-labelled part of a `whole` scan, of which only its folder's `label` is known."""

    whole: PointCloud
    label: str


@dataclass(frozen=True)
class Sources:
    """Folders of labelled data, and how to read them.

    Attributes:
        label_field: a field of the points that gives their class, in place of lists.
        names: the class that each value of that field stands for.
        reading: the options of `leadline.read`.
        notes: sentences on what was assumed, added as files are read.

    >>> from leadline.workflows import simulate
    >>> files = simulate("scans", sensor="multibeam")
    >>> [len(scan.targets) > 0 for scan in Sources(["scans"]).read()]
    [True]
    """

    folders: Sequence[Path | str]
    label_field: str | None = None
    names: Mapping[float, str] = field(default_factory=dict)
    reading: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.names and self.label_field is None:
            raise LeadlineError("`names=`: gives the values of a field; name it with `field=`.")

    def entries(self, split: str = "") -> list[LabelledFile]:
        """The files for `train` or `test`, or all. A folder with no split of its own gives all."""
        chosen = []
        for folder in self.folders:
            entries = find_entries(Path(folder), by_field=self.label_field is not None)
            if split and any(entry.split == "test" for entry in entries):
                part = [entry for entry in entries if (entry.split or "train") == split]
                self.notes.append(
                    f"{folder} has its own split: took the {len(part):,} file(s) for {split}."
                )
                entries = part
            chosen += entries
        return chosen

    def read(self, split: str = "", progress: Progress = silent) -> Iterator[Labelled]:
        """The data in `entries(split)`, one scan or shape at a time."""
        entries = self.entries(split)
        return (
            item
            for number, entry in enumerate(entries)
            for item in self.read_entry(entry, progress, number / len(entries), split == "test")
        )

    def read_entry(
        self, entry: LabelledFile, progress: Progress, done: float, testing: bool = False
    ) -> Iterator[Labelled]:
        """When `testing`, a scan counts even if no object is found in it."""
        progress(done, f"reading {entry.path.name}")
        path = entry.path
        if entry.listing:
            yield from read_labelled([(path, entry.listing)], **self.reading)
        elif self.label_field is not None:
            yield label_by_field(
                read_with_noise(path, **self.reading), self.label_field, self.names
            )
        elif entry.label:
            yield from self._of_one_class(path, entry.label, testing)
        else:
            family = [p for p in path.parent.iterdir() if p.suffix.lower() in ARRAY_SUFFIXES]
            yield from read_arrays(path, class_names(family))

    def _of_one_class(self, path: Path, label: str, testing: bool) -> Iterator[Labelled]:
        if path.suffix.lower() == ".off" and (mesh := read_mesh(path, label)):
            yield mesh
            return
        cloud = read(path, **self.reading)
        if Footprint.around(cloud.xyz, trim=0.01).width <= WIDEST_CUT_OUT:
            yield LabelledShape((cloud.xyz - cloud.xyz.min(axis=0)).astype(np.float32), label)
        elif scan := _round_its_object(cloud, label):
            note = "In whole scans, the shipped detector chose the object that the folder names."
            self.notes.extend(() if testing else {note} - {*self.notes})
            yield scan
        elif testing:
            yield FiledScan(cloud, Targets(()), cloud, label)
        else:
            self.notes.append(f"Left out {path}: no object was found in it.")


def _round_its_object(cloud: PointCloud, label: str) -> FiledScan | None:
    """The part of a scan round its largest target, preferring those of its class, so labelled."""
    findings = examine(cloud)
    objects = [t for t in findings.targets if t.label != "structure" and t.remark != MAY_BE_NOISE]
    if not objects:
        return None
    chosen = max(objects, key=lambda target: (target.label == label, target.points))
    near = Footprint.of(chosen).reach(cloud.xyz, SURROUNDINGS) < 1
    hits = np.bincount(findings.owner[near] + 1, minlength=len(findings.targets) + 1)[1:]
    kept = np.flatnonzero(hits)
    rows = [findings.targets[number] for number in kept.tolist()]
    rows = [replace(row, label=label if row is chosen else "unknown", score=1.0) for row in rows]
    numbers = np.searchsorted(kept, findings.owner[near], side="right").astype(np.uint16)
    part = replace(cloud, xyz=cloud.xyz[near], fields={"target": numbers}, z_declared=True)
    return FiledScan(part, replace(findings.targets, rows=tuple(rows)), cloud, label)


def only_scans(data: Iterable[Labelled]) -> Iterator[LabelledScan]:
    for item in data:
        if isinstance(item, LabelledShape):
            raise LeadlineError(
                f"labelled data: holds a {item.label} with no bed round it, which is of no use "
                "to a detector; give whole scans, or use it with pointnet or pointconv."
            )
        yield item
