"""What each kind of network is trained on, from which data, and for how long."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.core.errors import LeadlineError, require
from leadline.core.targets import LABELS
from leadline.detection import encoding
from leadline.detection.boxes import FlatEncoder
from leadline.detection.model import SHIPPED, Model, load_model
from leadline.detection.samples import SampleEncoder
from leadline.detection.scores import UNCALIBRATED
from leadline.training.augmentation import FlatImage, draw_flat, draw_sample, without_bed
from leadline.training.base import TrainableNetwork
from leadline.training.crops import Crop, draw_crop
from leadline.training.examples import Example, cut_out, listed_examples, shapes_in
from leadline.training.export import load_weights
from leadline.training.network import Detector
from leadline.training.pointconv import PointConv
from leadline.training.pointnet import PointNet
from leadline.training.recipe import Recipe
from leadline.training.sources import Labelled, only_scans
from leadline.training.yolo import Yolo

SCENES, EPOCHS, CALIBRATION_SCENES = 3000, 8, 400
MOST_STEPS, LARGEST_BATCH = 18_000, 128  # a longer run takes larger batches, which suit a GPU
FINE_TUNING_RATE, FINE_TUNING_STEPS, REHEARSAL_SCENES = 2.5e-4, 600, 100
OWN_SHARE = 0.35  # of a fine-tuning batch; the rest rehearses
PAPER_SCENES = 200  # simulated for the paper's networks when no data is given
BOX_STEPS, POINT_STEPS, POINT_EPOCHS = 2000, 600, 30  # at least, unless epochs are given

Simulate = Callable[[int], Iterable[Example]]


@dataclass(frozen=True, eq=False)
class TrainingConfig:
    """A fresh network, its training samples, and what its file will say of it.

    Attributes:
        name: differs whenever the data or the settings do, so that it can name a checkpoint.
        calibration_scenes: how many to calibrate its scores on, starting from `calibration`.
    """

    network: TrainableNetwork
    draw: Callable[[Rng], tuple]
    steps: int
    rate: float
    name: str
    labels: Sequence[str]
    encoder: Mapping[str, Any]
    provenance: str
    calibration: Mapping[str, list[float]] = field(default_factory=dict)
    calibration_scenes: int = 0


def simulation(recipe: Recipe, simulate: Simulate) -> TrainingConfig:
    """The default detector on simulated scenes, afresh or from `recipe.start`."""
    scenes, start = recipe.scenes or SCENES, _start(Path(recipe.start)) if recipe.start else None
    examples = list(simulate(scenes))
    labels = _with_new(start.labels if start else LABELS, examples)
    network = Detector(len(labels))
    if recipe.start:
        load_weights(network, Path(recipe.start))
    crops = (recipe.epochs or EPOCHS) * scenes * network.batch
    network.batch = int(np.clip(crops // MOST_STEPS // 16 * 16, network.batch, LARGEST_BATCH))
    steps = crops // network.batch
    amount = f"{scenes:,} simulated scans ({steps * network.batch:,} crops, seed {recipe.seed})"
    provenance = f"{start.provenance} Then on {amount}." if start else f"Trained on {amount}."
    return TrainingConfig(
        network,
        lambda rng: draw_crop(rng, examples[rng.integers(len(examples))], labels),
        steps,
        network.rate * (min(1, steps / MOST_STEPS) ** 0.5 / 2.4 if start else 1),
        _fingerprint([provenance, *map(_summary, examples[:50])]),
        labels,
        encoding.SETTINGS,
        provenance,
        start.calibration if start else UNCALIBRATED,
        calibration_scenes=min(scenes // 8, CALIBRATION_SCENES),
    )


def fine_tuning(
    recipe: Recipe, data: Iterable[Labelled] | None, simulate: Simulate
) -> TrainingConfig:
    """A trained default detector on a user's scans or meshes, rehearsing as it goes."""
    path = Path(recipe.start or SHIPPED)
    start = _start(path)
    own = [each for scan in only_scans(data or ()) for each in listed_examples(scan, undo=True)]
    if data is not None:
        _check_taught([example.labels for example in own if example.target.any()])
    scans = len(own) or recipe.scenes or REHEARSAL_SCENES
    steps = (recipe.epochs or 0) * scans or max(FINE_TUNING_STEPS, EPOCHS * len(own))
    simulated = list(simulate(recipe.scenes or min(REHEARSAL_SCENES, steps)))
    labels = _with_new(start.labels, own + simulated)
    new = labels[len(start.labels) :]
    novel = [(e, e.boxes[it]) for e in own + simulated if (it := np.isin(e.labels, new)).any()]

    def draw(rng: Rng) -> Crop:
        chance = rng.random()
        if novel and chance < OWN_SHARE / 2:
            example, focus = novel[rng.integers(len(novel))]
            return draw_crop(rng, example, labels, focus)
        pool = own if own and chance < OWN_SHARE else simulated
        example = pool[rng.integers(len(pool))]
        scrap = example.boxes[example.labels == "unknown"]  # what a new label would take first
        return draw_crop(rng, example, labels, scrap if novel and chance > 0.7 else None)

    network = Detector(len(labels))
    load_weights(network, path)
    network.prepare_to_teach(len(start.labels), labels.index("unknown"))
    count = sum(len(example.boxes) for example in own)
    taught = f"{count:,} targets from its user's lists" if own else "its user's meshes"
    return TrainingConfig(
        network,
        draw,
        steps,
        FINE_TUNING_RATE,
        _fingerprint([recipe, start.provenance, *map(_summary, own + simulated)]),
        labels,
        encoding.SETTINGS,
        f"{start.provenance} Then taught {taught}.",
        start.calibration,
    )


def boxes(
    recipe: Recipe, data: Iterable[Labelled | Example] | None, simulate: Simulate
) -> TrainingConfig:
    """YOLOv3 or Faster R-CNN on flat images."""
    encoder = recipe.flat_encoder
    found = simulate(recipe.scenes or PAPER_SCENES) if data is None else _levelled(data, encoder)
    examples = [without_bed(each, encoder, recipe.only) for each in found]
    examples = [example for example in examples if example.target.size]
    labels = _check_taught([example.labels for example in examples])
    kind: Any = Yolo
    if recipe.architecture == "faster-rcnn":
        kind = require("leadline.training.faster_rcnn", "train").FasterRcnn
    network = kind(len(labels), recipe.share_of_width, encoder.window)
    steps = (recipe.epochs or 0) * len(examples) or max(BOX_STEPS, EPOCHS * len(examples))
    scans = f"{len(examples):,} {'simulated' if data is None else 'labelled'} scans"

    def draw(rng: Rng) -> FlatImage:
        example = examples[rng.integers(len(examples))]
        return draw_flat(rng, example, labels, encoder.pixel, network.side)

    return TrainingConfig(
        network,
        draw,
        steps,
        network.rate,
        _fingerprint([recipe, *map(_summary, examples)]),
        labels,
        asdict(encoder),
        _provenance(recipe, scans, f"{steps * network.batch:,} images"),
    )


def points(recipe: Recipe, data: Iterable[Labelled] | None, simulate: Simulate) -> TrainingConfig:
    """PointNet or PointConv on samples. Rare labels are drawn more often than their share."""
    if data is None:
        scenes = simulate(recipe.scenes or PAPER_SCENES)
        shapes = [shape for scene in scenes for shape in cut_out(scene, recipe.only)]
    else:
        shapes = list(shapes_in(data, recipe.only))
    sizes = Counter(shape.label for shape in shapes)
    labels = sorted(sizes)
    if len(labels) < 2:
        raise LeadlineError(
            f"labelled data: holds {'only ' + labels[0] if labels else 'no objects'}; a classifier "
            "needs two classes or more. A folder from `leadline simulate` can supply others."
        )
    encoder = SampleEncoder(recipe.sample_points, all(shape.scanned for shape in shapes))
    chances = np.cumsum([sizes[shape.label] ** -0.5 for shape in shapes])

    def draw(rng: Rng) -> tuple[Array, Array]:
        shape = shapes[np.searchsorted(chances, rng.random() * chances[-1])]
        return draw_sample(rng, shape, encoder), np.array(labels.index(shape.label), np.int64)

    kind = PointNet if recipe.architecture == "pointnet" else PointConv
    network = kind(len(labels), recipe.share_of_width, encoder.points)
    batches = -(-len(shapes) // network.batch)
    steps = (recipe.epochs or 0) * batches or max(POINT_STEPS, POINT_EPOCHS * batches)
    objects = f"{len(shapes):,} {'simulated' if data is None else 'labelled'} objects"
    return TrainingConfig(
        network,
        draw,
        steps,
        network.rate,
        _fingerprint([recipe, *((shape.label, float(shape.points.std())) for shape in shapes)]),
        labels,
        asdict(encoder),
        _provenance(recipe, objects, f"{steps * network.batch:,} samples"),
    )


def _start(path: Path) -> Model:
    model = load_model(path)
    if model.architecture != "default":
        raise LeadlineError(f"{path}: is a {model.architecture}; start from a default detector.")
    return model


def _with_new(labels: Sequence[str], examples: Iterable[Example]) -> tuple[str, ...]:
    return *labels, *sorted({str(name) for each in examples for name in each.labels} - {*labels})


def _levelled(data: Iterable[Labelled | Example], encoder: FlatEncoder) -> Iterable[Example]:
    for item in data:
        if isinstance(item, Example):
            yield item
        else:
            yield from listed_examples(next(only_scans([item])), encoder.seabed)


def _check_taught(labels: Sequence[Array]) -> list[str]:
    """The distinct labels of the objects that have points, of which there must be some."""
    if not (names := sorted({str(name) for some in labels for name in some})):
        raise LeadlineError(
            "training scans: no listed target has points on it; check that each list and its "
            "point file are in the same frame, and that `only=` names a label in them."
        )
    return names


def _provenance(recipe: Recipe, data: str, amount: str) -> str:
    network = f"{recipe.architecture} at width {recipe.share_of_width:g}"
    return f"A {network}, trained on {data} ({amount}, seed {recipe.seed})."


def _summary(example: Example) -> tuple:
    return example.boxes.tolist(), example.labels.tolist(), example.target.size


def _fingerprint(facts: list) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:8]
