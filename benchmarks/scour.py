"""Scour depth and volume against simulated holes of known size.

python benchmarks/scour.py dense|pings [--holes 200] [--first-seed N]
"""

import argparse
from dataclasses import replace

import numpy as np

from leadline import Planner, measure_scour
from leadline.io.pinglogs.site import Site
from leadline.scanning.replay import ScannedBed
from leadline.simulation.holes import KnownHole
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import TANK_DEPTH, TANK_RADIUS, KnownBed
from leadline.workflows._surveys import scanned_bed

FIRST_SEEDS = {"dense": 2000, "pings": 3000}  # lower ones were seen in tuning


def dense(seed):
    rng = np.random.default_rng(seed)
    hole = KnownHole.random(rng)
    return hole, hole.survey(
        rng,
        int(rng.uniform(20_000, 60_000)),
        noise=hole.depth * rng.uniform(0.003, 0.02),
        half_width=hole.radius * rng.uniform(1.5, 2.5),
        pile_points=rng.random() < 0.5,
        shadow_deg=rng.uniform(0, 360) if rng.random() < 0.5 else None,
        fliers=rng.choice([0, 0.005]),
    )


def pings(seed):
    """The head hangs over the hole, so there is no pile."""
    rng = np.random.default_rng(seed)
    hole = replace(KnownHole.random(rng, TANK_RADIUS), level=-TANK_DEPTH, pile_diameter=0.0)
    centre = rng.uniform(-0.05, 0.05, 2)
    beam_deg = (0.0, 5.0)[seed % 2]
    rig = SimulatedRig(KnownBed("hole", lambda xy: hole.height(xy - centre)), beam_deg, seed=seed)
    planner = Planner(TANK_RADIUS, beam_deg, seed)
    for _ in range(120):
        ping = rig.ping(*planner.ask())
        planner.tell(ping.pan_deg, ping.tilt_deg, ping.range_m)
    return hole, scanned_bed(ScannedBed.of(planner, Site()), "simulated scan")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", choices=["dense", "pings"])
    parser.add_argument("--holes", type=int, default=200)
    parser.add_argument("--first-seed", type=int)
    options = parser.parse_args()
    ratios, counts = [], []
    first = FIRST_SEEDS[options.survey] if options.first_seed is None else options.first_seed
    for seed in range(first, first + options.holes):
        hole, survey = {"dense": dense, "pings": pings}[options.survey](seed)
        found = measure_scour(survey).holes
        counts.append(len(found))
        estimates = (found[0].depth, found[0].volume) if found else np.zeros((2, 3))
        ratios.append(np.array(estimates) / [[hole.depth], [hole.volume]] - 1)
    counts = np.array(counts)
    print(f"{len(counts)} holes: {(counts == 0).sum()} missed, {(counts > 1).sum()} with extras")
    for name, (error, low, high) in zip(
        ("depth", "volume"), np.transpose(ratios, (1, 2, 0)), strict=True
    ):
        print(
            f"{name}: median error {np.median(abs(error)):.2%}, bias {np.median(error):+.2%}, "
            f"within 5% {np.mean(abs(error) <= 0.05):.1%}, "
            f"interval holds {np.mean((low <= 0) & (high >= 0)):.1%}, "
            f"median half-width {np.median(high - low) / 2:.1%}"
        )


if __name__ == "__main__":
    main()
