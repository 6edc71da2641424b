"""The tire paper's Tables 3 and 4, by its own steps, on simulated scenes like its harbour.

Scenes, networks and their lists are kept in --work, so a second run only prints. The scenes from
TEST_SEED on were used for neither training nor tuning; --tuning swaps in others, and holds out a
tenth of ModelNet's training split in place of its test split.
"""

import argparse
import multiprocessing
import pickle
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import leadline
from leadline.clouds.ground import PLANE_BAND, fit_plane, plane_bed
from leadline.clouds.region import region_test
from leadline.core.cloud import PointCloud
from leadline.core.footprint import Footprint
from leadline.core.labelled import LabelledScan
from leadline.detection.boxes import LEAST_CONFIDENCE
from leadline.detection.evaluation import COUNTED_POINTS, Evaluation, counts, score, tabulate
from leadline.detection.model import BOX_DETECTORS, CLASSIFIERS, LISTED_FROM, load_model
from leadline.io.points.shapes import LabelledShape
from leadline.io.staging import staged_file
from leadline.simulation import simulate
from leadline.training import Sources, evaluate
from leadline.training.examples import make_example

TRAIN_SEED, TEST_SEED, TUNING_SEED = 3_000_000, 3_100_000, 3_200_000
SCENES = 400, 176  # as many as the paper has images, to train and to test on
TIRE_SHARES = 864 / 9840, 432 / 2468  # its tires for each of ModelNet's shapes, likewise
ROI = 15.0
EPOCHS = {"yolov3": 5, "faster-rcnn": 5, "pointnet": 30, "pointconv": 20}
SHAPES_AT_ONCE = 32


def cached(path, make):
    if not path.exists():
        content = pickle.dumps(make())
        with staged_file(path) as scratch:
            scratch.write_bytes(content)
    return pickle.loads(path.read_bytes())


def within_roi(scan):
    """A target counts by its soundings in the region, and not at all if its centre is outside."""
    kept = region_test(ROI, scan.cloud.frame)(scan.cloud)
    numbers = scan.cloud.fields["target"][kept]
    hits = np.bincount(numbers, minlength=len(scan.targets) + 1)[1:]
    hits *= np.abs(scan.targets.xy).max(axis=1) <= ROI / 2
    rows = (replace(t, points=int(n)) for t, n in zip(scan.targets, hits, strict=True))
    cloud = PointCloud(scan.cloud.xyz[kept], fields={"target": numbers})
    return LabelledScan(cloud, replace(scan.targets, rows=tuple(rows)))


def cut_tires(scan):
    """The paper's second region of interest: whatever the plane leaves in a box round each tire."""
    xyz = scan.cloud.xyz
    xyz = xyz[plane_bed(xyz, fit_plane(xyz)).height(xyz) > PLANE_BAND]
    tires = (target for target in scan.targets if target.label == "tire" and counts(target))
    cuts = (xyz[(Footprint.of(t).reach(xyz, 0.1) < 1) & (xyz[:, 2] < t.z_top + 0.1)] for t in tires)
    return [LabelledShape(c.astype(np.float32), "tire") for c in cuts if len(c) >= COUNTED_POINTS]


def training_scene(work, seed):
    """Its example, less the bed that flat images never show, and its tires."""

    def make():
        scan = within_roi(simulate(seed, "harbour"))
        example = make_example(scan, "plane")
        left = example.points[2] > 1000 * PLANE_BAND
        example = replace(example, points=example.points[:, left], target=example.target[left])
        return example, cut_tires(scan)

    return cached(work / f"train-{seed}.pickle", make)


def held_out_scan(work, seed):
    return cached(work / f"scan-{seed}.pickle", partial(simulate, seed, "harbour"))


def held_out_tires(work, seed):
    return cut_tires(within_roi(held_out_scan(work, seed)))


def with_tires(shapes, tires_by_scene, share):
    tires = [tire for some in tires_by_scene for tire in some]
    return shapes + tires[: round(share * len(shapes))]


def modelnet_splits(options):
    sources = Sources([options.modelnet])
    train = list(sources.read("train"))
    if options.tuning:
        return [shape for number, shape in enumerate(train) if number % 10], train[::10]
    return train, list(sources.read("test"))


def trained(options, name, data):
    """The network's file."""
    from leadline.training.train import train

    epochs, start, tenths = options.epochs or EPOCHS[name], time.perf_counter(), set()
    settings = (name, options.width, epochs, options.scenes[0], *["tuning"] * options.tuning)
    path = options.work / f"{'-'.join(map(str, settings))}.onnx"

    def show(done, step):
        if int(10 * done) not in tenths:
            tenths.add(int(10 * done))
            print(f"{name}: {done:.0%} after {time.perf_counter() - start:.0f} s, {step}")

    choices = {"architecture": name, "width": options.width, "epochs": epochs}
    if name in BOX_DETECTORS:
        choices |= {"seabed": "plane", "only": ("tire",)}
    if not path.exists():
        train(path, data, progress=show, **choices)
    return path


@cache
def opened(path):
    """As in `leadline evaluate`, doubtful boxes are listed too, to complete the curve for AP."""
    return replace(load_model(path), named_from=LEAST_CONFIDENCE)


def listed_and_true(work, path, seed):
    scan = held_out_scan(work, seed)
    lists = leadline.detect(scan.cloud, roi=ROI, model=opened(path)), within_roi(scan).targets
    return [[target for target in each if target.label == "tire"] for each in lists]


def table_3(pool, work, path, seeds):
    """Through `leadline.detect`. The shipped detector, for None, has no threshold to apply."""
    pairs = cached(
        work / f"lists-{path.stem if path else 'default'}-{seeds[0]}-{len(seeds)}.pickle",
        lambda: list(pool.map(partial(listed_and_true, work, path), seeds)),
    )
    tire = score(pairs, listed_from=LISTED_FROM if path else 0)["tire"]
    return f"{tire.errors} errors\n{tabulate({'tire': tire}, in_full=True)}"


def confusion_of(path, shapes):
    return evaluate(shapes, opened(path)).confusion


def table_4(pool, path, shapes):
    parts = (shapes[n : n + SHAPES_AT_ONCE] for n in range(0, len(shapes), SHAPES_AT_ONCE))
    both = sum(pool.map(partial(confusion_of, path), parts), Counter())
    tires = Counter({pair: count for pair, count in both.items() if pair[0] == "tire"})
    return "; ".join(
        f"{Evaluation({}, cases).accuracy:.1%} of {cases.total()} {title}"
        for title, cases in (("in ModelNet", both - tires), ("in both", both), ("tires", tires))
    )


def reproduce(options):
    """Simulate, train, and score each network as it finishes. A GPU trains them side by side."""
    work, spawn = options.work, multiprocessing.get_context("spawn")
    first, names = TUNING_SEED if options.tuning else TEST_SEED, options.networks
    seeds = range(first, first + options.scenes[1])
    with ProcessPoolExecutor(mp_context=spawn) as pool:
        lessons = range(TRAIN_SEED, TRAIN_SEED + options.scenes[0] * (names != ["default"]))
        scenes = pool.map(partial(training_scene, work), lessons)
        test_tires = pool.map(partial(held_out_tires, work), seeds)
        import torch

        train, test = modelnet_splits(options) if {*names} & {*CLASSIFIERS} else ([], [])
        scenes = list(scenes)
        examples = [example for example, _ in scenes]
        train = with_tires(train, (tires for _, tires in scenes), TIRE_SHARES[0])
        with ProcessPoolExecutor(
            len(EPOCHS) if torch.cuda.is_available() else 1, spawn
        ) as trainers:
            jobs = {
                trainers.submit(trained, options, n, train if n in CLASSIFIERS else examples): n
                for n in names
                if n != "default"
            }
            test = with_tires(test, test_tires, TIRE_SHARES[1])
            for job in as_completed(jobs):
                if (name := jobs[job]) in CLASSIFIERS:
                    print(f"{name}: {table_4(pool, job.result(), test)}")
                else:
                    print(f"{name}: {table_3(pool, work, job.result(), seeds)}")
        if "default" in names:
            print(f"default: {table_3(pool, work, None, seeds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--networks", nargs="+", choices=[*EPOCHS, "default"], default=[*EPOCHS])
    parser.add_argument("--width", type=float, default=1.0)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--scenes", type=int, nargs=2, default=SCENES, metavar=("TRAIN", "TEST"))
    parser.add_argument("--modelnet", type=Path, default=Path("../shared/data/modelnet10"))
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    reproduce(arguments)
