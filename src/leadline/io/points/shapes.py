"""Single objects with a label, in the forms in which ModelNet comes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError, require
from leadline.io.points.recorded import decoding
from leadline.io.text.table import open_text

ARRAY_SUFFIXES = (".h5", ".hdf5", ".npz")
NAMES_FILE = "shape_names.txt"
MESH_POINTS = 2048
# ModelNet's HDF5 files have y up. A row of x, y, z with z up, times this, is a row of theirs.
TO_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class LabelledShape:
    """An object's points, z up.

    Attributes:
        scanned: whether it is in metres and may face any way. A CAD model has no unit, and faces
            as the others in its set do.
    """

    points: Array
    label: str
    scanned: bool = True


def read_arrays(path: Path, names: Sequence[str]) -> Iterator[LabelledShape]:
    """An HDF5 file of `data` and `label`, or a NumPy archive of `points` and `label`."""
    points, labels = _load(path)
    if points.ndim != 3 or points.shape[2] != 3 or not np.isfinite(points).all():
        raise LeadlineError(f"{path}: its points are not finite (shapes, points, 3); export again.")
    if len(labels) != len(points) or not np.isin(labels, range(len(names))).all():
        raise LeadlineError(
            f"{path}: does not give each shape a label from 0 to {len(names) - 1}; "
            f"check it against {NAMES_FILE}."
        )
    for xyz, label in zip(points, labels, strict=True):
        yield LabelledShape(xyz, names[int(label)], scanned=False)


def class_names(files: Sequence[Path]) -> list[str]:
    """The shortest `shape_names*.txt` beside these array files that names all their labels."""
    needed = 1 + max(int(_load(path, with_points=False)[1].max(initial=0)) for path in files)
    lists = []
    for path in sorted(files[0].parent.glob("*shape_names*.txt")):
        with open_text(path) as file:
            lists.append([line.strip().lower() for line in file if line.strip()])
    if not (fitting := [names for names in lists if len(names) >= needed]):
        raise LeadlineError(
            f"{files[0].parent}: no file names its {needed} classes; "
            f"add {NAMES_FILE}, with one name a line."
        )
    return min(fitting, key=len)


def read_mesh(path: Path, label: str) -> LabelledShape | None:
    """Points spread evenly over an OFF mesh, or None for a file with no faces, as sonars write."""
    trimesh = require("trimesh", "formats")
    with decoding(path, "OFF"), path.open("rb") as file:
        parts = trimesh.exchange.off.load_off(file)
        if not len(parts["faces"]):
            return None
        mesh = trimesh.Trimesh(**parts, process=False)
        points, _ = trimesh.sample.sample_surface(mesh, MESH_POINTS, seed=0)
    return LabelledShape(points.astype(np.float32), label, scanned=False)


def write_hdf5(path: Path, samples: Array, labels: Sequence[int]) -> None:
    """One file of a ModelNet40-style set, from (shapes, points, 3) with z up."""
    with require("h5py", "formats").File(path, "w") as file:
        file.create_dataset("data", data=samples @ TO_Y_UP, dtype="float32")
        kind = np.min_scalar_type(max(labels))
        file.create_dataset("label", data=np.reshape(labels, (-1, 1)), dtype=kind)


def _load(path: Path, with_points: bool = True) -> tuple[Array, Array]:
    is_numpy = path.suffix.lower() == ".npz"
    opener = np.load if is_numpy else require("h5py", "formats").File
    with decoding(path, "a set of labelled shapes"), opener(path) as file:
        labels = np.asarray(file["label"], dtype=np.int64).ravel()
        if not with_points:
            return np.empty(0), labels
        points = np.asarray(file["points" if is_numpy else "data"], dtype=np.float32)[..., :3]
        return points if is_numpy else points @ TO_Y_UP.T, labels
