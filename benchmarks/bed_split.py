"""The bed against what stands on it, in simulated scans, beside the open peers.

The scans are rugged tripod scans with arcs, and crops round piles on thick or double beds.

The error is the mean of the share of bed points left standing and of object points lost. Each
peer follows Open3D's outlier filter, and is given the best of its settings on these very scans.
Needs the `bench` extra, and `pdal` on the PATH.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import product

import ground_filters as peers
import numpy as np

import leadline
from leadline.clouds import classify
from leadline.core.targets import PointClass
from leadline.simulation.piles import simulate_pile
from leadline.simulation.surveys import simulate

FIRST_SEED = 900_000


def splits(cloud, trials):
    classes = leadline.examine(cloud).classes
    yield "Leadline", (), np.isin(classes, (PointClass.OBJECT, PointClass.STRUCTURE))
    classes = classify(cloud).classes
    yield (
        "Leadline, geometry alone",
        (),
        np.isin(classes, (PointClass.OBJECT, PointClass.STRUCTURE)),
    )
    kept = peers.inliers(cloud.xyz) if trials else None
    for name, (peer, *choices) in trials.items():
        for settings in product(*choices):
            yield name, settings, peer(cloud.xyz, kept, *settings)


def compare(title, clouds, standing_class, trials):
    trials = {} if arguments.alone else trials
    errors = defaultdict(lambda: defaultdict(list))
    for cloud in clouds:
        bed, rest = (cloud.fields["classification"] == c for c in (PointClass.BED, standing_class))
        for name, settings, standing in splits(cloud, trials):
            errors[name][settings].append((standing[bed].mean(), 1 - standing[rest].mean()))
    print(f"\n{title}")
    for name, results in errors.items():
        settings = min(results, key=lambda key, results=results: np.mean(results[key]))
        left, lost = np.mean(results[settings], axis=0)
        print(f"| {name} {settings} | {left:.1%} | {lost:.1%} | {(left + lost) / 2:.1%} |")


def thinned(cloud, count):
    rows = np.random.default_rng(0).permutation(len(cloud))[:count]
    fields = {"classification": cloud.fields["classification"][rows]}
    return replace(cloud, xyz=cloud.xyz[rows], fields=fields)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=5)
    parser.add_argument("--piles", type=int, default=30)
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + max(arguments.scenes, arguments.piles))
    usual = (0.12, 0.25), (0.08, 0.13, 0.2)
    trials = {
        "RANSAC plane": (peers.ransac, (0.1, 0.2)),
        "CSF": (peers.cloth, *usual),
        "PDAL SMRF": (peers.smrf, *usual),
    }
    scans = (simulate(seed).cloud for seed in seeds[: arguments.scenes])
    compare("Objects", scans, PointClass.OBJECT, trials)
    piles = [simulate_pile(seed).cloud for seed in seeds[: arguments.piles]]
    trials = {"CSF": (peers.cloth, (0.1, 0.2, 0.4, 0.8), (0.2, 0.3, 0.45, 0.6, 0.8))}
    compare("Piles", piles, PointClass.STRUCTURE, trials)
    sparse = [thinned(cloud, 2048) for cloud in piles]
    compare("Piles, 2,048 points a crop", sparse, PointClass.STRUCTURE, trials)
