"""Training sets for other tools: COCO, YOLO and ModelNet40-style HDF5. PyTorch is not needed."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError, require
from leadline.core.progress import Progress, silent
from leadline.detection.boxes import FlatEncoder
from leadline.detection.samples import SampleEncoder
from leadline.io.points.shapes import NAMES_FILE, write_hdf5
from leadline.io.staging import staged_folder
from leadline.io.targets.labelled import LabelledFile
from leadline.training.augmentation import TURNS, flat_image, rotation, turned, without_bed
from leadline.training.examples import Example, listed_examples, shapes_in
from leadline.training.sources import Labelled, Sources, only_scans

FORMATS = ("coco", "yolo", "modelnet")
SHAPES_A_FILE = 2048  # as in ModelNet40
TEST_SHARE = 0.3
CONTENTS = "dataset.json"


@dataclass(frozen=True)
class _Picture:
    """A written image. `boxes` are left, top, width and height in pixels, with north up."""

    path: Path
    split: str
    side: int
    boxes: Array
    labels: list[str]


def write_dataset(
    sources: Sources,
    folder: Path | str,
    form: str,
    *,
    turns: int = TURNS,
    test_share: float = TEST_SHARE,
    seed: int = 0,
    only: Collection[str] = (),
    encoder: FlatEncoder | None = None,
    progress: Progress = silent,
) -> dict[str, int]:
    """Write a set into an empty folder, and return the number of images or shapes in each split.

    Whole files go to `train` or `test` before anything is turned, so no object is in both.
    """
    folder, encoder = Path(folder), encoder or FlatEncoder()
    if form not in FORMATS:
        raise LeadlineError(f"format: {form!r} is not known; choose {', '.join(FORMATS)}.")
    if folder.is_dir() and any(folder.iterdir()):
        raise LeadlineError(
            f"{folder}: is not empty, and two splits must not mix; name a new folder."
        )
    entries = _split(sources.entries(), test_share, seed)
    parts = {
        split: _read(sources, entries, split, progress)
        for split in ("train", "test")
        if any(entry.split == split for entry in entries)
    }
    contents: dict[str, Any] = {"format": form, "turns": turns, "seed": seed}
    with staged_folder(folder) as scratch:
        if form == "modelnet":
            sizes = _write_modelnet(scratch, parts, only, turns, seed)
        else:
            pictures = list(_write_images(scratch, parts, only, turns, encoder))
            (_write_coco if form == "coco" else _write_yolo)(scratch, pictures)
            sizes = {split: sum(each.split == split for each in pictures) for split in parts}
            contents["encoder"] = vars(encoder)
        contents |= {s: [str(e.path) for e in entries if e.split == s] for s in parts}
        (scratch / CONTENTS).write_text(json.dumps(contents, indent=1))
    return sizes


def _split(entries: list[LabelledFile], test_share: float, seed: int) -> list[LabelledFile]:
    """Hold out a share of each class's files, and at least one if there are two."""
    rng, held_out = np.random.default_rng(seed), set()
    for label in sorted({entry.label for entry in entries}):
        free = [entry for entry in entries if entry.label == label and not entry.split]
        count = min(max(round(test_share * len(free)), test_share > 0), max(len(free) - 1, 0))
        held_out |= {free[number] for number in rng.permutation(len(free))[:count]}
    return [
        replace(entry, split=entry.split or ("test" if entry in held_out else "train"))
        for entry in entries
    ]


def _read(
    sources: Sources, entries: list[LabelledFile], split: str, progress: Progress
) -> Iterator[Labelled]:
    for number, entry in enumerate(sorted(entries, key=lambda entry: entry.split != "train")):
        if entry.split == split:
            yield from sources.read_entry(entry, progress, number / len(entries))


def _write_images(
    folder: Path,
    parts: dict[str, Iterator[Labelled]],
    only: Collection[str],
    turns: int,
    encoder: FlatEncoder,
) -> Iterator[_Picture]:
    side = encoder.window
    for split, data in parts.items():
        (folder / "images" / split).mkdir(parents=True)
        for number, (example, middle) in enumerate(_squares(data, only, encoder)):
            names = sorted(set(example.labels.tolist()))
            for step in range(turns):
                turn = rotation(step, turns)
                flat = flat_image(example, names, encoder.pixel, side, middle, turn)
                path = Path("images", split, f"{split}-{number:05}-{step:02}.png")
                Image.fromarray((flat.image[0, ::-1] * 255).astype(np.uint8)).save(folder / path)
                west, south, east, north = flat.boxes.astype(float).clip(0, side).T
                boxes = np.column_stack([west, side - north, east - west, north - south])
                yield _Picture(path, split, side, boxes, [names[label] for label in flat.labels])


def _squares(
    data: Iterable[Labelled], only: Collection[str], encoder: FlatEncoder
) -> Iterator[tuple[Example, Array]]:
    """The middles of the images that cover each scan."""
    side = encoder.window * encoder.pixel
    for scan in only_scans(data):
        for whole in listed_examples(scan, encoder.seabed):
            example, xy = without_bed(whole, encoder, only), whole.points[:2] / 1000
            if not xy.size:
                continue
            low, high = xy.min(axis=1), xy.max(axis=1)
            corner = (low + high - np.ceil((high - low) / side) * side) / 2
            for square in np.unique((xy.T[::16] - corner) // side, axis=0):
                yield example, corner + (square + 0.5) * side


def _names(pictures: list[_Picture]) -> list[str]:
    if not (names := sorted({label for picture in pictures for label in picture.labels})):
        raise LeadlineError(
            "labelled scans: no listed target shows above the bed; check the lists."
        )
    return names


def _write_coco(folder: Path, pictures: list[_Picture]) -> None:
    names = _names(pictures)
    categories = [{"id": number, "name": name} for number, name in enumerate(names, start=1)]
    (folder / "annotations").mkdir()
    for split in {picture.split for picture in pictures}:
        images: list[dict] = []
        annotations: list[dict] = []
        for number, picture in enumerate((p for p in pictures if p.split == split), start=1):
            size = {"width": picture.side, "height": picture.side}
            images.append({"id": number, "file_name": picture.path.name, **size})
            for box, label in zip(picture.boxes.round(2).tolist(), picture.labels, strict=True):
                ids = {"id": len(annotations) + 1, "image_id": number}
                facts = {"bbox": box, "area": round(box[2] * box[3], 2), "iscrowd": 0}
                annotations.append({**ids, "category_id": names.index(label) + 1, **facts})
        coco = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        (folder / "annotations" / f"instances_{split}.json").write_text(json.dumps(coco))


def _write_yolo(folder: Path, pictures: list[_Picture]) -> None:
    names = _names(pictures)
    for picture in pictures:
        path = folder / "labels" / picture.split / picture.path.with_suffix(".txt").name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "".join(
                f"{names.index(label)} {x + w / 2:.6f} {y + h / 2:.6f} {w:.6f} {h:.6f}\n"
                for label, (x, y, w, h) in zip(
                    picture.labels, picture.boxes / picture.side, strict=True
                )
            )
        )
    settings = {"train": "images/train", "val": "images/test", "nc": len(names), "names": names}
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
    (folder / "data.yaml").write_text("".join(lines), encoding="utf-8")


def _write_modelnet(
    folder: Path, parts: dict[str, Iterator[Labelled]], only: Collection[str], turns: int, seed: int
) -> dict[str, int]:
    """Each scanned object is sampled once and then turned. CAD models are left as they face."""
    require("h5py", "formats")
    rng, encoder, sizes = np.random.default_rng(seed), SampleEncoder(), {}
    shapes = {split: list(shapes_in(data, only)) for split, data in parts.items()}
    if not (names := sorted({shape.label for part in shapes.values() for shape in part})):
        raise LeadlineError(
            "labelled data: holds no object to cut out; check the lists and `only=`."
        )
    for split, part in shapes.items():
        samples = (
            (turned(sample, rotation(step, turns)), names.index(shape.label))
            for shape in part
            for sample in [encoder.draw(rng, shape.points)]
            for step in range(turns if shape.scanned else 1)
        )
        files: list[str] = []
        sizes[split] = 0
        while batch := list(islice(samples, SHAPES_A_FILE)):
            files.append(f"ply_data_{split}{len(files)}.h5")
            points, labels = zip(*batch, strict=True)
            write_hdf5(folder / files[-1], np.stack(points), labels)
            sizes[split] += len(batch)
        (folder / f"{split}_files.txt").write_text("".join(f"{name}\n" for name in files))
    (folder / NAMES_FILE).write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
    return sizes
