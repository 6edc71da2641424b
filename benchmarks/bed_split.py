"""Bed against object points on simulated rugged tripod scans with arcs, beside the open peers.

The error is the mean of the share of bed points left standing and of object points lost. Each
peer follows Open3D's outlier filter, and is given the best of its settings on these very scans.
Needs the `bench` extra, and `pdal` on the PATH.
"""

import argparse
from collections import defaultdict
from itertools import product

import ground_filters as peers
import numpy as np

import leadline
from leadline.core.targets import PointClass
from leadline.simulation.surveys import simulate

FIRST_SEED = 900_000


def splits(cloud):
    classes = leadline.examine(cloud).classes
    yield "Leadline", (), np.isin(classes, (PointClass.OBJECT, PointClass.STRUCTURE))
    kept = peers.inliers(cloud.xyz)
    for band in (0.1, 0.2):
        yield "RANSAC plane", (band,), peers.ransac(cloud.xyz, kept, band)
    for name, peer in (("CSF", peers.cloth), ("PDAL SMRF", peers.smrf)):
        for settings in product((0.12, 0.25), (0.08, 0.13, 0.2)):
            yield name, settings, peer(cloud.xyz, kept, *settings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=5)
    errors = defaultdict(lambda: defaultdict(list))
    for seed in range(FIRST_SEED, FIRST_SEED + parser.parse_args().scenes):
        cloud = simulate(seed).cloud
        bed, objects = (
            cloud.fields["classification"] == c for c in (PointClass.BED, PointClass.OBJECT)
        )
        for name, settings, standing in splits(cloud):
            errors[name][settings].append((standing[bed].mean(), 1 - standing[objects].mean()))
    for name, trials in errors.items():
        settings = min(trials, key=lambda key, trials=trials: np.mean(trials[key]))
        left, lost = np.mean(trials[settings], axis=0)
        print(f"| {name} {settings} | {left:.1%} | {lost:.1%} | {(left + lost) / 2:.1%} |")
