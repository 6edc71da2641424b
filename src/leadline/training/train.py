"""Training a detector from the simulator, or teaching the shipped one a user's scans."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import torch

from leadline.core.arrays import Rng
from leadline.core.errors import LeadlineError
from leadline.core.labelled import LabelledScan
from leadline.core.progress import Progress, silent
from leadline.core.targets import LABELS
from leadline.detection.model import SHIPPED, describe, load_model
from leadline.detection.scores import UNCALIBRATED
from leadline.io.staging import staged_file
from leadline.simulation.surveys import simulate_varied
from leadline.training.calibration import calibrate
from leadline.training.crops import Crop, draw_crop
from leadline.training.examples import Example, listed_examples, simulated_example
from leadline.training.export import export, load_weights
from leadline.training.loop import BATCH, fit
from leadline.training.network import Detector

SCENES, EPOCHS = 2400, 8
RATE, FINE_TUNING_RATE = 3e-3, 6e-4
FINE_TUNING_STEPS = 600
REHEARSAL_SCENES = 60
CALIBRATION_SEED = 1_000_000

T = TypeVar("T")


def train(
    output: Path | str,
    scans: Iterable[LabelledScan] | None = None,
    *,
    scenes: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> None:
    """Write a detector for `leadline detect --model`.

    Without `scans` it is trained afresh on simulated scenes; the defaults made the shipped one.
    With them, the shipped one is taught those scans and any new labels in them, while half of
    each batch rehearses simulated scenes so that it keeps what it knew.

    An epoch is one batch of crops for each scan. Scenes and checkpoints are kept in
    `OUTPUT.work` until the end, so the same call goes on after an interruption.
    """
    output = Path(output)
    if output.suffix.lower() != ".onnx":
        raise LeadlineError(f"{output}: a model is an ONNX file; end its name with .onnx.")
    work = output.with_name(output.name + ".work")
    own = [example for scan in scans or () for example in listed_examples(scan)]
    if scans is None:
        scenes = scenes or SCENES
        steps = (epochs or EPOCHS) * scenes
    elif any(example.target.any() for example in own):
        steps = epochs * len(own) if epochs else max(FINE_TUNING_STEPS, EPOCHS * len(own))
        scenes = scenes or min(REHEARSAL_SCENES, steps)
    else:
        raise LeadlineError(
            "training scans: no listed target has points on it; "
            "check that each list and its point file are in the same frame."
        )
    simulated = [
        simulated_example(number, work)
        for number in _counted(range(seed * scenes, (seed + 1) * scenes), "simulating", progress)
    ]
    labels = (*LABELS, *sorted({str(name) for each in own for name in each.labels} - {*LABELS}))

    def draw(rng: Rng) -> Crop:
        pool = own if own and rng.random() < 0.5 else simulated
        return draw_crop(rng, pool[rng.integers(len(pool))], labels)

    torch.manual_seed(seed)
    network = Detector(len(labels))
    if own:
        load_weights(network, SHIPPED)
    checkpoint = work / f"{scenes}-{steps}-{seed}-{_fingerprint(own)}.pt"
    fit(network, draw, steps, FINE_TUNING_RATE if own else RATE, seed, checkpoint, progress)

    provenance = f"Trained on {scenes:,} simulated scans ({steps * BATCH:,} crops, seed {seed})."
    weights = UNCALIBRATED
    if own:
        shipped, count = load_model(), sum(len(example.boxes) for example in own)
        provenance = f"{shipped.provenance} Then taught {count:,} targets from its user's lists."
        weights = shipped.calibration
    trials = range(CALIBRATION_SEED, CALIBRATION_SEED + min(scenes, steps) // 8)
    with staged_file(output) as scratch:
        export(network, describe(labels, weights, provenance), scratch)
        fresh = map(simulate_varied, _counted(trials, "calibrating scores", progress))
        export(
            network, describe(labels, calibrate(load_model(scratch), fresh), provenance), scratch
        )
    shutil.rmtree(work)


def _counted(items: Sequence[T], step: str, progress: Progress) -> Iterable[T]:
    for number, item in enumerate(items):
        progress(number / len(items), step)
        yield item


def _fingerprint(examples: list[Example]) -> str:
    """Keeps a checkpoint from being taken up by a run on other lists."""
    lists = repr([(each.boxes.tolist(), each.labels.tolist()) for each in examples])
    return hashlib.sha256(lists.encode()).hexdigest()[:8]
