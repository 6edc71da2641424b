"""What happens after detection, on simulated scans: its speed, its coverage and its resurveys.

    python benchmarks/deliverables.py [speed|coverage|resurvey]

Seeds below 1000 were used to choose constants; these start at 1000.
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from importlib import import_module
from tempfile import TemporaryDirectory

import numpy as np

import leadline
from leadline.core.footprint import Footprint
from leadline.core.targets import Findings, Targets
from leadline.detection.areas import survey_areas
from leadline.detection.coverage import Sight
from leadline.detection.pairing import pair_up
from leadline.detection.resurvey import compare_surveys
from leadline.simulation import sensors, surveys
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import make_scene

FIRST_SEED = 1000


def true_findings(scan):
    """What a faultless detector would give, so that only the later steps are measured."""
    cloud, count = scan.cloud, len(scan.cloud)
    owner = cloud.fields["target"].astype(int) - 1
    classes = cloud.fields["classification"]
    return Findings(cloud, scan.targets, classes, owner, np.zeros(count), np.ones(count, bool))


def tripod_scan(rng, scene, xy=(0, 0), pan_step_deg=0.4):
    head = surveys.head_above(scene, xy, rng.uniform(1.5, 2.5))
    return surveys.scan(rng, scene, sensors.tripod(head, pan_step_deg), Acoustics())


def multibeam_scan(rng, scene, spacing):
    course = rng.uniform(0, np.pi)
    line = sensors.multibeam(np.array([0, 0, 9.0]), course, 1.5 * scene.side, spacing, spacing)
    return surveys.scan(rng, scene, line, surveys.MULTIBEAM)


def repeated(scan, side, times):
    """A square scan laid out `times` by `times`."""
    shifts = [(side * i, side * j, 0) for i in range(times) for j in range(times)]
    numbers = scan.cloud.fields["target"].astype(int)
    fields = {
        "classification": np.tile(scan.cloud.fields["classification"], len(shifts)),
        "target": np.concatenate(
            [(numbers + n * len(scan.targets)) * (numbers > 0) for n in range(len(shifts))]
        ),
    }
    cloud = leadline.PointCloud(np.concatenate([scan.cloud.xyz + s for s in shifts]), fields=fields)
    rows = (
        replace(t, id=f"{t.id}-{x}-{y}", x=t.x + x, y=t.y + y)
        for x, y, _ in shifts
        for t in scan.targets
    )
    return replace(scan, cloud=cloud, targets=Targets(tuple(rows)))


def timed(name, job):
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    print(f"{name}: {time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")


def speed():
    rng = np.random.default_rng(FIRST_SEED)
    found = true_findings(tripod_scan(rng, make_scene(rng), pan_step_deg=0.105))
    crowded = true_findings(repeated(multibeam_scan(rng, make_scene(rng), 0.12), side=15, times=10))
    for name, each in (("station", found), ("harbour", crowded)):
        print(f"{name}: {len(each.cloud):,} points, {len(each.targets):,} targets")
    timed("imports", lambda: import_module("leadline.reporting.deliverables"))
    for name, findings, options in (
        ("station, every file", found, {}),
        ("station, without the report", found, {"report": False}),
        ("harbour, every file", crowded, {}),
    ):
        with TemporaryDirectory() as folder:
            timed(name, lambda f=findings, o=options: leadline.deliver(f, folder, **o))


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
        marked = survey_areas(leadline.examine(empty.cloud))[0].coverage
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
        later = leadline.examine(replace(after.cloud, xyz=after.cloud.xyz + error))
        status = {row.id: row.resurvey for row in compare_surveys(later, earlier)[0]}
        was_lifted = [gone for item, gone in zip(scene.items, lifted, strict=True) if item.label]
        for i, j in pair_up(earlier.rows, before.targets.rows, slack=0.1).items():
            outcomes[sensor, "lifted" if was_lifted[j] else "left", str(status[earlier[i].id])] += 1
    for (sensor, truth, marked), count in sorted(outcomes.items()):
        print(f"{sensor}: {truth}, marked {marked}: {count}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "coverage", "resurvey"):
        {"speed": speed, "coverage": coverage, "resurvey": resurvey}[part]()
