"""How detection holds on families of sonar, noise, bed and tire that a network has never met.

`probes` scores the shipped detector on four families that are kept out of all training and tuning.
`folds` trains small runs afresh, each without one family of every kind, and scores them on what
they missed, beside a run of the same length that missed nothing. It needs the `train` extra.
All scans are simulated, and everything but the family under test is drawn from the varied mix.
"""

import argparse
from itertools import count, islice
from pathlib import Path

import leadline
from leadline.core.progress import silent
from leadline.detection.evaluation import score
from leadline.detection.model import load_model
from leadline.simulation.families import FAMILIES, draw_setting
from leadline.simulation.varied import simulate_varied

FIRST_SEED, TRAINING_SEEDS = 900_000, range(10_000, 13_000)
FOLDS = (
    {"geometry": "tripod", "noise": "footprint", "bed": "stony", "tires": "filled"},
    {"geometry": "distant", "noise": "speckle", "bed": "reef", "tires": "crushed"},
    {"geometry": "multibeam", "noise": "runs", "bed": "dunes", "tires": "torus"},
    {"geometry": "side", "noise": "jitter", "bed": "bank", "tires": "shell"},
    {"geometry": "scattered", "bed": "rugged", "tires": "solid"},
)
FOLD_SCENES = 900


def has_any(setting, families):
    return any(getattr(setting, axis) == name for axis, name in families.items())


def scans_of(axis, name, scenes, avoiding):
    """Scans of one family. A family that is in the mix comes with its usual company."""
    others = {key: value for key, value in avoiding.items() if key != axis}
    for seed in islice(
        (
            seed
            for seed in count(FIRST_SEED)
            if not has_any(setting := draw_setting(seed), others)
            and (getattr(setting, axis) == name or not FAMILIES[axis][name])
            and (name, setting.geometry) != ("cells", "scattered")
        ),
        scenes,
    ):
        yield simulate_varied(seed, draw_setting(seed)._replace(**{axis: name}))


def row(axis, name, models, scenes, avoiding):
    lists = [
        [(leadline.detect(scan.cloud, model=model), scan.targets) for model in models]
        for scan in scans_of(axis, name, scenes, avoiding)
    ]
    tires = [score(each)["tire"] for each in zip(*lists, strict=True)]
    figures = " | ".join(f"{each.f1:.3f}" for each in tires)
    print(f"| {axis} | `{name}` | {tires[0].truths} | {figures} |", flush=True)


def trained(fold, steps, work):
    """A network trained afresh on scenes with none of a fold's families. `work` keeps it."""
    path = work / f"without-{fold.get('geometry', 'nothing')}-{steps}.onnx"
    if not path.exists():
        from dataclasses import replace

        import torch

        from leadline.training import configuration, examples, loop, train
        from leadline.training.recipe import Recipe

        def simulate(scenes):
            seeds = (seed for seed in TRAINING_SEEDS if examples.is_varied(seed))
            seeds = (seed for seed in seeds if not has_any(draw_setting(seed), fold))
            return (examples.simulated_example(seed, work) for seed in islice(seeds, scenes))

        torch.manual_seed(0)
        recipe = Recipe(scenes=FOLD_SCENES)
        config = replace(configuration.simulation(recipe, simulate), steps=steps)
        checkpoint = path.with_suffix(".pt")
        loop.fit(config.network, config.draw, steps, config.rate, 0, checkpoint, silent)
        train.write_model(config, recipe, config.calibration, path)
    return load_model(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("probes", "folds"))
    parser.add_argument("--scenes", type=int, default=20, help="for each family")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--work", type=Path, default=Path("out/transfer"))
    parser.add_argument("--model", nargs="+", default=[None])
    arguments = parser.parse_args()
    given = [load_model(path) for path in arguments.model]
    if arguments.trial == "probes":
        print("| Kind | Family | Tires | F1 |")
        for axis, shares in FAMILIES.items():
            for name in (name for name, share in shares.items() if not share):
                row(axis, name, given, arguments.scenes, {})
    else:
        arguments.work.mkdir(parents=True, exist_ok=True)
        control, *folds = (trained(f, arguments.steps, arguments.work) for f in ({}, *FOLDS))
        print("| Kind | Family | Tires | F1 without it | With it | Shipped |")
        for fold, model in zip(FOLDS, folds, strict=True):
            for axis, name in fold.items():
                row(axis, name, [model, control, *given], arguments.scenes, fold)
