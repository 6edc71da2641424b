"""Teaching the shipped detector a new class, and what that costs the old ones.

The class is a shopping trolley, from a mesh that the detector has not met. It is taught from the
mesh alone, and from the lists of five tripod scans with four each. Needs the `train` extra.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from leadline import simulation as sim
from leadline.simulation.meshes import load_mesh
from leadline.simulation.scene import Stock, strew
from leadline.training import evaluate

FIRST_SEED, TAUGHT_SEED = 900_000, 700_000


def with_trolleys(seed, mesh):
    rng = np.random.default_rng(seed)
    scene = strew(rng, sim.make_scene(rng, objects=16), 4, Stock(mix={"trolley": 1}, meshes=[mesh]))
    head = sim.head_above(scene, (0, 0), 2)
    return sim.scan(rng, scene, sim.tripod(head), sim.Acoustics(), head)


def teach(path, mesh, from_lists, start):
    from leadline.training.train import train

    if not from_lists:
        return train(path, meshes=[mesh], start=start)
    scans = (with_trolleys(TAUGHT_SEED + number, mesh) for number in range(5))
    train(path, [replace(s, cloud=replace(s.cloud, fields={})) for s in scans], start=start)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("out/teaching"), help="keeps the models")
    parser.add_argument("--scenes", type=int, default=44)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--routes", nargs="+", default=["lists", "mesh"])
    arguments = parser.parse_args()
    trolley = load_mesh(arguments.data / "shapes/trolley.ply", "trolley", 1.05)
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.scenes)
    plain, mixed = [*map(sim.simulate, seeds)], [with_trolleys(n, trolley) for n in seeds[::4]]
    before = evaluate(plain, arguments.model).scores
    for name in arguments.routes:
        if not (path := arguments.work / f"{name}.onnx").exists():
            teach(path, trolley, name == "lists", arguments.model)
        new, after = evaluate(mixed, path).scores["trolley"], evaluate(plain, path).scores
        print(f"\nFrom its {name}: F1 {new.f1:.3f} on {new.truths} trolleys")
        print(f"Listed where none is: {after['trolley'].errors if 'trolley' in after else 0}")
        for label, old in before.items():
            print(
                f"{label}: {old.truths} of them, F1 {old.f1:.3f}, {after[label].f1 - old.f1:+.3f}"
            )
