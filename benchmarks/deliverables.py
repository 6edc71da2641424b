"""What surrounds the detector, on simulated scans: its tiles, coverage, resurveys and report.

    python benchmarks/deliverables.py [tiles|coverage|resurvey|report]

Seeds below 1000 were used to choose constants; these start at 1000.
"""

import shutil
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import leadline
from leadline.clouds import classification
from leadline.core.footprint import Footprint
from leadline.detection.coverage import Visibility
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
        marked = leadline.examine(empty.cloud).panels[0].coverage
        truth = [target for target in full.targets if target.label == "tire"]
        pairs = pair_up(truth, leadline.detect(full.cloud).rows, slack=0.1)
        for number, tire in enumerate(truth):
            on = Footprint.of(tire).reach(marked.grid.centres(), marked.grid.cell) <= 1
            visibility = Visibility(
                int(np.median(marked.visibility.ravel()[on])) if on.any() else 0
            )
            key = ("multibeam" if spacing else "tripod", visibility.name.lower())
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


def write_crowded_report(count, folder):
    """Detect about so many rings on a 1.5 m lattice."""
    rng, across = np.random.default_rng(FIRST_SEED), int(np.ceil(np.sqrt(count)))
    xy = rng.uniform(0, 1.5 * across, (340 * across**2, 2))
    z = rng.normal(-8, 0.01, len(xy)) + 0.2 * (abs(np.hypot(*(xy % 1.5 - 0.75).T) - 0.25) < 0.1)
    found = leadline.examine(np.column_stack([xy, z]))
    print(f"{len(leadline.deliver(found, folder).targets):,} targets")
    return Path(folder, "report.html")


def report():
    """Chromium's main-thread time for each action on a long list, and the size of a print."""
    from playwright.sync_api import sync_playwright

    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def seconds():
            page.wait_for_selector("[data-ready]")
            page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(write_crowded_report(5000, Path(folder, "long")).as_uri())
        print(f"open: {seconds():.2f} s")
        for name, (action, argument) in {
            "next": (page.keyboard.press, "j"),
            "accept": (page.keyboard.press, "a"),
            "sort": (page.click, "[data-sort=id]"),
        }.items():
            start = seconds()
            for _ in range(5):
                action(argument)
                end = seconds()
            print(f"{name}: {(end - start) / 5:.2f} s")
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(write_crowded_report(196, Path(folder, "short")).as_uri())
        seconds()
        print(f"PDF: {len(page.pdf()) / 1e6:.1f} MB")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("tiles", "coverage", "resurvey", "report"):
        {"tiles": tiles, "coverage": coverage, "resurvey": resurvey, "report": report}[part]()
