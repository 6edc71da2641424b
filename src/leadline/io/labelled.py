"""Folders of labelled scans: each `NAME.targets.csv` beside a point file `NAME.*`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leadline.core.errors import LeadlineError
from leadline.core.labelled import LabelledScan
from leadline.io.points import read, write
from leadline.io.targets import read_targets, write_targets

LIST_NAME = "targets.csv"
_POINT_SUFFIXES = (".laz", ".las", ".xyz", ".e57", ".ply", ".pcd", ".pts", ".gsf", ".txt", ".csv")


def write_labelled(scan: LabelledScan, folder: Path, name: str) -> None:
    write(scan.cloud, folder / f"{name}.laz")
    write_targets(scan.targets, folder / f"{name}.{LIST_NAME}")


def find_labelled(folder: Path) -> list[tuple[Path, Path]]:
    """Each point file and its list, here or in subfolders.

    A plain `targets.csv`, as `leadline detect` writes it, goes with its folder's point file.
    """
    if not folder.is_dir():
        raise LeadlineError(f"{folder}: is not a folder; give a folder of labelled scans.")
    lists = [path for path in sorted(folder.rglob("*")) if path.name.lower().endswith(LIST_NAME)]
    if not lists:
        raise LeadlineError(
            f"{folder}: holds no {LIST_NAME}; put NAME.{LIST_NAME} beside each point file NAME.laz."
        )
    return [(_points_for(path), path) for path in lists]


def read_labelled(pairs: list[tuple[Path, Path]], **reading: Any) -> Iterator[LabelledScan]:
    """Rows that a reviewer rejected, or that a resurvey found removed, are not truth."""
    for points, listing in pairs:
        cloud = read(points, **reading)
        yield LabelledScan(cloud, read_targets(listing, cloud.frame).standing())


def _points_for(listing: Path) -> Path:
    name = listing.name[: -len(LIST_NAME)].rstrip("._- ").lower()
    files = sorted(listing.parent.iterdir())
    for suffix in _POINT_SUFFIXES:
        fitting = [
            path
            for path in files
            if path.suffix.lower() == suffix
            and name in ("", path.stem.lower())
            and not path.name.lower().startswith("targets")
            and not path.name.lower().endswith(LIST_NAME)
        ]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            break
    raise LeadlineError(
        f"{listing}: cannot tell which point file it describes; name the pair NAME.laz and "
        f"NAME.{LIST_NAME}, or run `leadline detect` with --points."
    )
