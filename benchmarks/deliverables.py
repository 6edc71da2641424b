"""What surrounds the detector, on simulated scans: its tiles, coverage and resurveys.

    python benchmarks/deliverables.py [tiles|coverage|resurvey]

Seeds below 1000 were used to choose constants; these start at 1000.
"""

import sys
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import leadline
from leadline.clouds import classification
from leadline.core.footprint import Footprint
from leadline.detection.coverage import Sight
from leadline.detection.search import Search
from leadline.review.pairing import pair_up
from leadline.review.resurvey import compare_surveys
from leadline.simulation import sensors, surveys
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import make_scene

FIRST_SEED = 1000


def tripod_scan(rng, scene, xy=(0, 0), pan_step_deg=0.4):
    head = surveys.head_above(scene, xy, rng.uniform(1.5, 2.5))
    return surveys.scan(rng, scene, sensors.tripod(head, pan_step_deg), Acoustics())


def multibeam_scan(rng, scene, spacing):
    course = rng.uniform(0, np.pi)
    line = sensors.multibeam(np.array([0, 0, 9.0]), course, 1.5 * scene.side, spacing, spacing)
    return surveys.scan(rng, scene, line, surveys.MULTIBEAM)


def tiles(first_seed=FIRST_SEED):
    """Search each scene as one tile, and as tiles of 14.4 m, far smaller than they ever are."""
    counts, shifts, shape = Counter(), [], classification.SHAPE
    for seed in range(6):
        rng = np.random.default_rng(first_seed + seed)
        scene = make_scene(rng, "rugged", objects=60, side=30)
        cloud = (multibeam_scan(rng, scene, 0.06) if seed % 2 else tripod_scan(rng, scene)).cloud
        whole = leadline.detect(cloud)
        with patch.object(classification, "SHAPE", replace(shape, side=14.4)):
            tiled = leadline.detect(cloud)
        pairs = pair_up(whole.rows, tiled.rows, slack=0.1)
        renamed = sum(whole[i].label != tiled[j].label for i, j in pairs.items())
        counts.update(whole=len(whole), tiled=len(tiled), both=len(pairs), renamed=renamed)
        shifts += [np.hypot(*(whole.xy[i] - tiled.xy[j])) for i, j in pairs.items()]
    print(dict(counts), "shift, 50%, 95% and most:", np.quantile(shifts, [0.5, 0.95, 1]).round(4))


def coverage(first_seed=FIRST_SEED):
    """Tires listed, by how their place is marked on a scan of the scene without them."""
    tires, listed = Counter(), Counter()
    for seed, spacing in enumerate([None] * 6 + [0.06, 0.08, 0.1, 0.11, 0.13, 0.16, 0.2] * 2):
        rng = np.random.default_rng(first_seed + seed)
        scene = make_scene(rng, "rugged", objects=60, side=18 if spacing else 28)
        bare = replace(scene, items=tuple(item for item in scene.items if item.label != "tire"))
        full, empty = (
            multibeam_scan(rng, each, spacing) if spacing else tripod_scan(rng, each)
            for each in (scene, bare)
            for rng in [np.random.default_rng(seed)]
        )
        marked = Search.of(leadline.examine(empty.cloud)).panels[0].coverage
        truth = [target for target in full.targets if target.label == "tire"]
        pairs = pair_up(truth, leadline.detect(full.cloud).rows, slack=0.1)
        for number, tire in enumerate(truth):
            on = Footprint.of(tire).reach(marked.grid.centres(), marked.grid.cell) <= 1
            sight = Sight(int(np.median(marked.sight.ravel()[on])) if on.any() else 0)
            key = ("multibeam" if spacing else "tripod", sight.name.lower())
            tires[key] += 1
            listed[key] += number in pairs
    for key in sorted(tires):
        print(f"{key[0]}, {key[1]}: {listed[key]} of {tires[key]} tires listed")


def resurvey(first_seed=FIRST_SEED):
    """Lift half the objects and scan again, from elsewhere, with 0.2 m of positioning error."""
    outcomes = Counter()
    for seed in range(12):
        rng = np.random.default_rng(first_seed + seed)
        scene, sensor = make_scene(rng, "rugged"), ("tripod", "multibeam")[seed % 2]
        lifted = [bool(item.label) and rng.random() < 0.5 for item in scene.items]
        kept = tuple(item for item, gone in zip(scene.items, lifted, strict=True) if not gone)
        before, after = (
            tripod_scan(rng, each, xy) if sensor == "tripod" else multibeam_scan(rng, each, 0.05)
            for each, xy in ((scene, (0, 0)), (replace(scene, items=kept), rng.uniform(-3, 3, 2)))
        )
        earlier, angle = leadline.detect(before.cloud), rng.uniform(0, 2 * np.pi)
        error = np.array([0.2 * np.cos(angle), 0.2 * np.sin(angle), 0.1])
        later = Search.of(leadline.examine(replace(after.cloud, xyz=after.cloud.xyz + error)))
        status = {row.id: row.resurvey for row in compare_surveys(later, earlier)[0]}
        was_lifted = [gone for item, gone in zip(scene.items, lifted, strict=True) if item.label]
        for i, j in pair_up(earlier.rows, before.targets.rows, slack=0.1).items():
            outcomes[sensor, "lifted" if was_lifted[j] else "left", str(status[earlier[i].id])] += 1
    for (sensor, truth, marked), count in sorted(outcomes.items()):
        print(f"{sensor}: {truth}, marked {marked}: {count}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("tiles", "coverage", "resurvey"):
        {"tiles": tiles, "coverage": coverage, "resurvey": resurvey}[part]()
