"""Folders of labelled data: what they hold, and reading scans with their lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.labelled import LabelledScan
from leadline.core.targets import Targets
from leadline.io.points.files import read, write
from leadline.io.points.shapes import ARRAY_SUFFIXES
from leadline.io.targets.lists import read_targets, write_targets
from leadline.io.text.table import read_table

LIST_NAME = "targets.csv"
UNCOUNTED = -1  # in place of the point count of a target that a person listed without one
_SURE_SUFFIXES = (".laz", ".las", ".xyz", ".e57", ".ply", ".pcd", ".pts", ".gsf", ".off")
_POINT_SUFFIXES = (*_SURE_SUFFIXES, ".txt", ".csv")  # the last two may be settings or notes
_SPLITS = {"train": "train", "test": "test", "val": "test", "validation": "test"}


@dataclass(frozen=True)
class LabelledFile:
    """One file of labelled data.

    Attributes:
        split: `train` or `test` where the folder itself says so, and otherwise empty.
        listing: the target list that labels it, if one does.
        label: the class of its folder, if that labels it.
    """

    path: Path
    split: str = ""
    listing: Path | None = None
    label: str = ""


def write_labelled(scan: LabelledScan, folder: Path, name: str) -> None:
    write(scan.cloud, folder / f"{name}.laz")
    write_targets(scan.targets, folder / f"{name}.{LIST_NAME}")


def find_entries(folder: Path, by_field: bool = False) -> list[LabelledFile]:
    """Scans with lists; failing those, ModelNet arrays; failing those, a folder for each class.

    With `by_field`, every point file.
    """
    files = _files_in(folder)
    if by_field:
        entries = [LabelledFile(path) for path in _point_files(files)]
    elif any(map(_is_list, files)):
        entries = [
            LabelledFile(points, listing=listing) for points, listing in find_labelled(folder)
        ]
    else:
        entries = [LabelledFile(path) for path in files if path.suffix.lower() in ARRAY_SUFFIXES]
        entries = entries or _by_class(folder, files)
    if not entries:
        raise LeadlineError(
            f"{folder}: holds no labelled data; put NAME.{LIST_NAME} beside each point file "
            "NAME.laz, give each class a folder, or name a field of the points with --field."
        )
    return [replace(entry, split=_split_of(entry.path.relative_to(folder))) for entry in entries]


def find_labelled(folder: Path) -> list[tuple[Path, Path]]:
    """Each point file and its list, here or in subfolders.

    A plain `targets.csv`, as `leadline detect` writes it, goes with its folder's point file.
    """
    lists = [path for path in _files_in(folder) if _is_list(path)]
    if not lists:
        raise LeadlineError(
            f"{folder}: holds no {LIST_NAME}; put NAME.{LIST_NAME} beside each point file NAME.laz."
        )
    return [(_points_for(path), path) for path in lists]


def read_labelled(pairs: list[tuple[Path, Path]], **reading: Any) -> Iterator[LabelledScan]:
    """Rows that a reviewer rejected, or that a resurvey found removed, are not truth."""
    for points, listing in pairs:
        cloud = read_with_noise(points, **reading)
        targets = _marking_uncounted(read_targets(listing, cloud.frame), listing).standing()
        rows = tuple(replace(row, label=row.label.lower()) for row in targets)  # lists may differ
        targets = replace(targets, rows=rows)
        yield LabelledScan(_without_stale_numbers(cloud, targets), targets)


def read_with_noise(path: Path, **reading: Any) -> PointCloud:
    """A labelled scan's classes are its truth, so by default they remove nothing."""
    if reading.get("keep_rejected") is None:
        reading["keep_rejected"] = True
    return read(path, **reading)


def _files_in(folder: Path) -> list[Path]:
    """All but the copies that `leadline detect` keeps, and what archivers leave."""
    if not folder.is_dir():
        raise LeadlineError(f"{folder}: is not a folder; give a folder of labelled scans.")
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not path.name.startswith(".")
        and not (path.parent.name == "previous" and (path.parents[1] / LIST_NAME).exists())
    ]


def _is_list(path: Path) -> bool:
    return path.name.lower().endswith(LIST_NAME)


def _point_files(files: list[Path]) -> list[Path]:
    """One file for each scan, where a scanner has written several forms of it."""
    files = [path for path in files if not _is_list(path)]
    sure = any(path.suffix.lower() in _SURE_SUFFIXES for path in files)
    chosen: dict[Path, Path] = {}
    for suffix in _SURE_SUFFIXES if sure else _POINT_SUFFIXES:
        for path in (path for path in files if path.suffix.lower() == suffix):
            chosen.setdefault(path.with_suffix(""), path)
    return sorted(chosen.values())


def _by_class(folder: Path, files: list[Path]) -> list[LabelledFile]:
    classes: dict[str, list[Path]] = {}
    for path in files:
        names = (part.lower().strip() for part in path.relative_to(folder).parts[:-1])
        if label := next((name for name in names if name not in _SPLITS), None):
            classes.setdefault(label, []).append(path)
    return [
        LabelledFile(path, label=label)
        for label, members in classes.items()
        if not label.startswith(".")
        for path in _point_files(members)
    ]


def _split_of(relative: Path) -> str:
    """As a folder is named, or an array file such as `ply_data_test0.h5`."""
    words = [part.lower() for part in relative.parts[:-1]]
    if relative.suffix.lower() in ARRAY_SUFFIXES:
        words += re.findall("[a-z]+", relative.stem.lower())
    return next((_SPLITS[word] for word in words if word in _SPLITS), "")


def _points_for(listing: Path) -> Path:
    name = listing.name[: -len(LIST_NAME)].rstrip("._- ").lower()
    files = [path for path in sorted(listing.parent.iterdir()) if not path.name.startswith(".")]
    for suffix in _POINT_SUFFIXES:
        fitting = [
            path
            for path in files
            if path.suffix.lower() == suffix
            and name in ("", path.stem.lower())
            and not path.name.lower().startswith("targets")
            and not _is_list(path)
        ]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            break
    raise LeadlineError(
        f"{listing}: cannot tell which point file it describes; name the pair NAME.laz and "
        f"NAME.{LIST_NAME}, or run `leadline detect` with --points."
    )


def _marking_uncounted(targets: Targets, listing: Path) -> Targets:
    """A count of 0 is the simulator's word that nothing hit an object. An empty cell is not.

    Nor is the 0 that `leadline detect` writes for a row that a person added.
    """
    table = read_table(listing, expected=("id", "label", "x", "y", "easting", "northing"))
    column = table.find("points")
    cells = [""] * len(table) if column is None else table.texts(column)
    detected = any(row.run for row in targets)
    rows = (
        row if row.points or (cell and not detected) else replace(row, points=UNCOUNTED)
        for row, cell in zip(targets, cells, strict=True)
    )
    return replace(targets, rows=tuple(rows))


def _without_stale_numbers(cloud: PointCloud, targets: Targets) -> PointCloud:
    """The `target` field counts rows, so it holds only while the list has the rows it had."""
    numbers, counts = cloud.fields.get("target"), [target.points for target in targets]
    if numbers is None:
        return cloud
    if numbers.dtype.kind == "u" and numbers.ndim == 1 and numbers.max() <= len(counts):
        hits = np.bincount(numbers.astype(np.intp), minlength=len(counts) + 1)
        if hits[1:].tolist() == counts:
            return cloud
    return replace(cloud, fields={k: v for k, v in cloud.fields.items() if k != "target"})
