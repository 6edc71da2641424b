"""Scour against holes and piers whose truth is known.

python benchmarks/scour.py river|bay|sand|channels|planes|pings|piers|blind [--cases N]
"""

import argparse
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import leadline
from leadline import Planner, measure_scour
from leadline.change import Pile
from leadline.io.pinglogs.site import Site
from leadline.scanning.replay import ScannedBed
from leadline.simulation.holes import SHAPES, CarvedHole, KnownHole
from leadline.simulation.piles import survey_pier
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import TANK_DEPTH, TANK_RADIUS, KnownBed
from leadline.workflows._surveys import scanned_bed

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FIRST_SEED = 6000  # lower ones were seen in tuning


@cache
def measured_bed(name):
    xyz = leadline.read(DATA / name, z_down=False).xyz
    return xyz, KDTree(xyz[:, :2])


def cut(name, seed):
    """A hole anywhere that the bed was sounded over all of it and a little way round."""
    rng, (xyz, tree) = np.random.default_rng(seed), measured_bed(name)
    hole = CarvedHole.random(rng, SHAPES[seed % 3], rng.uniform(0.8, 1.6))
    while True:
        centre = xyz[rng.integers(len(xyz)), :2]
        if tree.query(centre + 1.3 * hole.extent[::20])[0].max() < 0.4:
            crop = xyz[tree.query_ball_point(centre, 12, p=np.inf)] - np.r_[centre, 0]
            return hole, hole.cut_into(rng, crop)


def channel(seed):
    """A V, a rounded channel or the foot of a bank, which may bend."""
    rng = np.random.default_rng(seed)
    hole = CarvedHole.random(rng, SHAPES[seed % 3], rng.uniform(1, 2))
    xy = rng.uniform(-13, 13, (25_000, 2))
    turned = xy @ [1, 1j] * np.exp(2j * np.pi * rng.random())
    across = np.abs(turned - 1j * rng.uniform(40, 400))
    across -= across[np.abs(turned).argmin()] + rng.uniform(-2, 2)
    section = (np.abs(across), np.hypot(across, 4), across.clip(0, 9))[seed // 3 % 3]
    z = rng.uniform(0.1, 0.4) * section + 0.01 * turned.real + rng.normal(0, 0.03, len(xy))
    return hole, hole.cut_into(rng, np.c_[xy, z - 10])


def plane(seed):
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


def measured(scour, known):
    """Depth and volume of the holes on the known one. A pile group's may be listed as several."""
    near = scour.holes
    if isinstance(known, CarvedHole):  # a measured bed has pits of its own
        near = [hole for hole in near if np.hypot(*(known.extent - (hole.x, hole.y)).T).min() < 0.1]
    if not near:
        return np.zeros((2, 3))
    return np.array([near[0].depth, np.sum([hole.volume for hole in near], axis=0)])


def score_holes(make, seeds):
    ratios = []
    for known, survey in map(make, seeds):
        ratios.append(measured(measure_scour(survey), known) / [[known.depth], [known.volume]] - 1)
    print(f"{len(seeds)} holes, {sum(ratio[0, 0] == -1 for ratio in ratios)} missed")
    for name, (error, low, high) in zip(
        ("depth", "volume"), np.transpose(ratios, (1, 2, 0)), strict=True
    ):
        print(
            f"{name}: median error {np.median(abs(error)):.1%}, bias {np.median(error):+.1%}, "
            f"worst {abs(error).max():.0%}, intervals hold {np.mean(low * high <= 0):.0%}, "
            f"median half-width {np.median(high - low) / 2:.1%}"
        )


def blind_survey(seed):
    """A third stop short of the face, a third have a blind side, and a third have neither."""
    rng = np.random.default_rng(seed)
    stand_off, blind_deg = np.diag([rng.uniform(0.05, 3), rng.uniform(10, 200), 0])[seed % 3, :2]
    survey = survey_pier(seed, rough=False, stand_off=stand_off, blind_deg=blind_deg)
    return survey, [Pile.round(0, 0, survey.diameter)] if seed % 2 else None


def score_piers(make, seeds):
    """Each footing lies just above the true lowest bed, so `above` is always wrong."""
    found = close = holds = falsely_safe = whole = 0
    for seed in seeds:
        known, piles = make(seed)
        checks = measure_scour(known.xyz, piles=piles, footing=known.lowest + 0.02).piles
        falsely_safe += any(check.footing_status == "above" for check in checks)
        if len(checks) == 1 and np.hypot(*checks[0].pile.centre) < checks[0].pile.diameter / 2:
            found, whole = found + 1, whole + (not checks[0].unseen)
            close += abs(checks[0].lowest.value - known.lowest) <= 0.2
            holds += checks[0].lowest.holds(known.lowest)
    print(
        f"{len(seeds)} piers: {found} found, {whole} sounded all round, {close} within 0.2 m, "
        f"{holds} intervals hold, {falsely_safe} falsely above"
    )


RUNS = {
    "river": (score_holes, partial(cut, "river-bed/dunes-and-boulders.xyz"), 60),
    "bay": (score_holes, partial(cut, "multibeam/r2sonic-bay.laz"), 30),
    "sand": (score_holes, partial(cut, "multibeam/em2040c-sand.laz"), 30),
    "channels": (score_holes, channel, 36),
    "planes": (score_holes, plane, 40),
    "pings": (score_holes, pings, 30),
    "piers": (score_piers, lambda seed: (survey_pier(seed), None), 50),
    "blind": (score_piers, blind_survey, 300),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=RUNS)
    parser.add_argument("--cases", type=int)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    score, make, cases = RUNS[options.run]
    score(make, range(options.first_seed, options.first_seed + (options.cases or cases)))
