"""From labelled data, or the simulator, to a model file."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.detection.model import BOX_DETECTORS, CLASSIFIERS, describe, load_model
from leadline.io.staging import output_file, staged_file
from leadline.simulation.meshes import Mesh
from leadline.training import configuration
from leadline.training.calibration import calibrate, cases_in
from leadline.training.configuration import TrainingConfig
from leadline.training.crops import SHADES
from leadline.training.examples import Example, simulated_example
from leadline.training.export import export
from leadline.training.loop import fit
from leadline.training.quantise import quantise
from leadline.training.recipe import Recipe
from leadline.training.scenes import SceneMix
from leadline.training.sources import Labelled
from leadline.training.workers import CORES, Result, in_workers

RANGE_CROPS = 128  # from which eight-bit arithmetic takes each layer's range
CALIBRATION_SEED = 1_000_000
REHEARSAL_SEED = 2_000_000  # scenes that the shipped detector has not seen


def train(
    output: Path | str,
    data: Iterable[Labelled] | None = None,
    *,
    background: PointCloud | Sequence[PointCloud] = (),
    meshes: Sequence[Mesh] = (),
    progress: Progress = silent,
    **choices: Any,
) -> None:
    """Write a `model` or `classifier` for `leadline.detect`. `Recipe` lists the choices.

    Without `data` or `meshes` a network is trained on simulated scenes. With them, the shipped
    detector is taught those scans and shapes and any new labels in them, or one of the paper's
    networks is trained on the scans alone. `background` is one measured bed with no debris, or
    several, on which simulated objects are laid.

    Scenes and checkpoints are kept in `OUTPUT.work` until the end, so the same call goes on after
    an interruption.
    """
    output, recipe = Path(output), Recipe(**choices)
    _check(output, recipe, has_data=data is not None)
    mix = SceneMix(meshes, [background] if isinstance(background, PointCloud) else background or ())
    for name, given in (("background", mix.backgrounds), ("meshes", meshes)):
        if given and recipe.architecture != "default":
            raise LeadlineError(
                f"`{name}=`: is only for the default `architecture=`; leave it out."
            )
    with output_file(output, [recipe.start] if recipe.start else []):
        _train(output, recipe, data, mix, progress)


def _train(
    output: Path,
    recipe: Recipe,
    data: Iterable[Labelled] | None,
    mix: SceneMix,
    progress: Progress,
) -> None:
    work = output.with_name(output.name + ".work")

    is_teaching = data is not None or bool(mix.meshes and not recipe.afresh)

    def simulate(count: int) -> Iterator[Example]:
        first = recipe.seed * count + REHEARSAL_SEED * is_teaching
        make: Callable[[int], Example] = partial(mix.example, work)
        if recipe.architecture != "default":
            make = partial(simulated_example, cache=work, seabed=recipe.seabed)
        return _each(make, range(first, first + count), "simulating", progress)

    torch.manual_seed(recipe.seed)
    config = _configure(recipe, data, simulate, is_teaching)
    config = replace(config, provenance=config.provenance + mix.provenance())
    work.mkdir(parents=True, exist_ok=True)  # a place that cannot be written should fail now
    checkpoint = work / f"{config.name}.pt"
    fit(config.network, config.draw, config.steps, config.rate, recipe.seed, checkpoint, progress)
    with staged_file(output) as scratch:
        write_model(config, recipe, config.calibration, scratch)
        if config.calibration_scenes:
            seeds = range(CALIBRATION_SEED, CALIBRATION_SEED + config.calibration_scenes)
            model = cache(partial(load_model, scratch))  # by each worker, as threads do not fork
            cases = _each(lambda n: cases_in(model(), mix.scan(n)), seeds, "calibrating", progress)
            write_model(config, recipe, calibrate(config.calibration, chain(*cases)), scratch)
    shutil.rmtree(work)


def _check(output: Path, recipe: Recipe, has_data: bool) -> None:
    if output.suffix.lower() != ".onnx" or output.is_dir():
        raise LeadlineError(f"{output}: a model is an ONNX file; give a file name ending in .onnx.")
    if recipe.afresh and has_data:
        raise LeadlineError("`afresh=`: is for simulated scenes alone; give no folders.")
    if recipe.scenes and has_data and recipe.architecture != "default":
        raise LeadlineError(
            f"`scenes=`: {recipe.architecture} learns from the folders alone; "
            "add one from `leadline simulate` instead."
        )


def _configure(
    recipe: Recipe,
    data: Iterable[Labelled] | None,
    simulate: configuration.Simulate,
    is_teaching: bool,
) -> TrainingConfig:
    if recipe.architecture in BOX_DETECTORS:
        return configuration.boxes(recipe, data, simulate)
    if recipe.architecture in CLASSIFIERS:
        return configuration.points(recipe, data, simulate)
    if is_teaching:
        return configuration.fine_tuning(recipe, data, simulate)
    return configuration.simulation(recipe, simulate)


def write_model(
    config: TrainingConfig, recipe: Recipe, weights: Mapping[str, list[float]], path: Path
) -> None:
    """Export a trained network, with these weights for its scores."""
    card = describe(config.labels, weights, config.provenance, recipe.architecture, config.encoder)
    export(config.network, card, path)
    if recipe.architecture == "default":
        rng = np.random.default_rng(recipe.seed)
        quantise(path, (config.draw(rng)[0] / np.float32(SHADES) for _ in range(RANGE_CROPS)))


def _each(
    function: Callable[[int], Result], seeds: range, step: str, progress: Progress
) -> Iterator[Result]:
    for number, result in enumerate(in_workers(function, seeds, CORES)):
        progress(number / len(seeds), step)
        yield result
