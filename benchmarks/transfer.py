"""How detection holds on a sonar, a noise, a bed and a tire that are kept out of all training.

All scans are simulated, and everything but the family under test is drawn from the varied mix.
"""

import argparse
from itertools import count, islice

import leadline
from leadline.detection.evaluation import score
from leadline.detection.model import load_model
from leadline.simulation.families import FAMILIES, draw_setting
from leadline.simulation.varied import simulate_varied

FIRST_SEED = 900_000


def scans_of(axis, name):
    for seed in count(FIRST_SEED):
        setting = draw_setting(seed)._replace(**{axis: name})
        if (name, setting.geometry) != ("cells", "scattered"):
            yield simulate_varied(seed, setting)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=20, help="for each family")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    print("| Kind | Family | Tires | F1 |")
    for axis, shares in FAMILIES.items():
        for name in (name for name, share in shares.items() if not share):
            scans = islice(scans_of(axis, name), arguments.scenes)
            tires = score([(leadline.detect(s.cloud, model=model), s.targets) for s in scans])[
                "tire"
            ]
            print(f"| {axis} | `{name}` | {tires.truths} | {tires.f1:.3f} |", flush=True)
