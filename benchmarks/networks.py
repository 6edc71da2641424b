"""The point networks among debris and as a second opinion, and fine-tuning.

Scans and trained networks are kept in --work, so a second run only scores. Scans from
TEST_SEED on were used for neither training nor tuning; --tuning swaps in others.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tire_paper import TEST_SEED, TRAIN_SEED, TUNING_SEED, cached

import leadline
from leadline.core.targets import PointClass
from leadline.detection.evaluation import COUNTED_POINTS, counts, score, tabulate
from leadline.detection.model import CLASSIFIERS, load_model
from leadline.simulation import sensors, surveys
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import Item, lay, make_scene
from leadline.simulation.solids import Box, Placed, Rods, Union, rotation
from leadline.training.evaluation import evaluate
from leadline.training.examples import cut_out, make_example, simulated_example

TEST_SCANS = 44
DEBRIS_SCENES = 300
EPOCHS, SAMPLE_POINTS = 6, 256


def trained(name, data, **choices):
    path = options.work / f"{name}{'-tuning' * options.tuning}.onnx"
    if not path.exists():
        from leadline.training.train import train

        data, start = data(), time.process_time()
        train(path, data, progress=show_progress, **choices)
        print(f"{name}: trained in {time.process_time() - start:.0f} s of one core", flush=True)
    return load_model(path)


def show_progress(done, step):
    if options.verbose and step.startswith("training") and round(done * 10, 6) % 1 == 0:
        print(f"  {done:.0%} {step}", flush=True)


def tripod_scan(seed, bed, thing=None):
    rng = np.random.default_rng(seed)
    scene = make_scene(rng, bed, 12 if thing else 20)
    if thing:
        scene = with_things(rng, scene, thing)
    head = surveys.head_above(scene, (0, 0), rng.uniform(1.5, 2.5))
    return surveys.scan(rng, scene, sensors.tripod(head), Acoustics(), origin=head)


def held_out(bed, thing=None, count=TEST_SCANS):
    first = TUNING_SEED if options.tuning else TEST_SEED
    for seed in range(first, first + (count // 3 if options.tuning else count)):
        path = options.work / f"scan-{thing or bed}-{seed}.pickle"
        yield cached(path, partial(tripod_scan, seed, bed, thing))


def debris_shapes():
    for seed in range(DEBRIS_SCENES):
        yield from cut_out(simulated_example(seed, options.work / "scenes"))


def held_out_shapes():
    def cut():
        shapes = (s for scan in held_out("rugged") for s in cut_out(make_example(scan)))
        return [shape for shape in shapes if len(shape.points) >= COUNTED_POINTS]

    return cached(options.work / f"shapes-{options.tuning}.pickle", cut)


def classifier(name):
    choices = {"architecture": name, "epochs": options.epochs or EPOCHS, "points": SAMPLE_POINTS}
    return trained(f"{name}-debris", debris_shapes, **choices)


def debris():
    """Tires among boulders and other debris, cut out by their true points."""
    for name in options.networks:
        result = evaluate(held_out_shapes(), classifier(name))
        print(f"{name}: {result.notes[0]}\n{tabulate(result.scores, in_full=True)}", flush=True)


def second_opinion():
    """The default alone, renamed by a classifier, and renamed only where that is the surer."""
    for name in options.networks:
        namer, detector = classifier(name), load_model(options.model)
        lists = {"alone": [], f"renamed by {name}": [], "the surer of the two": []}
        for scan in held_out("rugged"):
            alone = leadline.detect(scan.cloud, model=detector)
            renamed = leadline.detect(scan.cloud, model=detector, classifier=namer)
            twins = {(target.x, target.y): target for target in renamed}
            surer = [max(t, twins[t.x, t.y], key=sureness) for t in alone]
            for pairs, found in zip(lists.values(), (alone, renamed, surer), strict=True):
                pairs.append((found, scan.targets))
        for title, pairs in lists.items():
            scores = score(pairs)
            errors = sum(each.errors for label, each in scores.items() if label != "unknown")
            tire = scores["tire"]
            print(
                f"{title}: tire F1 {tire.f1:.3f}, {tire.errors} errors; all named labels {errors}"
            )


def sureness(target):
    return target.score * (target.label != "unknown")


def trolley(rng):
    """A shopping trolley on its side: a basket that echoes as a solid, a chassis and a handle."""
    rails = [[(-0.45, y, -0.55), (0.45, y, -0.55)] for y in (-0.25, 0.25)]
    posts = [[(-0.45, y, -0.55), (-0.6, y, 0.35)] for y in (-0.25, 0.25)]
    bars = np.array([*rails, *posts, [(-0.6, -0.25, 0.35), (-0.6, 0.25, 0.35)]])
    size = rng.uniform(0.85, 1.15)
    basket = Box((0.85 * size, 0.5 * size, 0.42 * size))
    turn = rotation(roll=rng.choice([-1, 1]) * np.pi / 2)
    return Placed(Union([basket, Rods(bars * size, 0.02)]), turn=turn)


def tetrapod(rng):
    """A small concrete armour unit."""
    leg, low = rng.uniform(0.45, 0.7), np.radians([0, 120, 240])
    tips = [(0, 0, 1), *np.column_stack([0.94 * np.cos(low), 0.94 * np.sin(low), [-0.33] * 3])]
    return Rods([[(0, 0, 0), leg * np.array(tip)] for tip in tips], 0.27 * leg)


def with_things(rng, scene, thing, count=4):
    items = list(scene.items)
    while len(items) < len(scene.items) + count:
        xy = rng.uniform(-6.3, 6.3, 2)
        spot = np.array([[*xy, scene.terrain.height(xy[None])[0]]])
        if np.hypot(*xy) > 2 and all(item.solid.distance(spot)[0] > 1 for item in items):
            solid = {"trolley": trolley, "tetrapod": tetrapod}[thing](rng)
            laid = lay(rng, scene.terrain, solid, xy, rng.uniform(0, 0.15))
            items.append(Item(laid, PointClass.OBJECT, thing))
    return replace(scene, items=tuple(items))


def fine_tuning():
    """Teach 20 examples in five scans, by their lists alone, and score old and new labels."""
    from leadline.training.train import train

    thing, path = options.thing, options.work / "fine-tuned.onnx"
    scans = [tripod_scan(TRAIN_SEED + number, "rugged", thing) for number in range(5)]
    scans = [replace(scan, cloud=replace(scan.cloud, fields={})) for scan in scans]
    start, clock = time.process_time(), time.perf_counter()
    train(path, scans, start=options.model, progress=show_progress)
    spent = (
        f"{time.process_time() - start:.0f} s of CPU, {time.perf_counter() - clock:.0f} s in all"
    )
    seen = sum(counts(t) for scan in scans for t in scan.targets if t.label == thing)
    print(f"Taught 20 of {thing} ({seen} with {COUNTED_POINTS} points or more) in {spent}.")
    print(tabulate({thing: evaluate(held_out("rugged", thing, 24), path).scores[thing]}))
    before, after = (evaluate(held_out("rugged"), model).scores for model in (options.model, path))
    for label, each in before.items():
        change = after[label].f1 - each.f1
        print(f"{label}: {each.truths} objects, F1 {each.f1:.3f} before, then {change:+.3f}")
    print(f"{thing} was listed {after[thing].errors if thing in after else 0} times where none is.")


if __name__ == "__main__":
    jobs = {job.__name__.replace("_", "-"): job for job in (debris, second_opinion, fine_tuning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--networks", nargs="+", choices=CLASSIFIERS, default=CLASSIFIERS)
    parser.add_argument("--model", type=Path, help="a default detector in place of the shipped one")
    parser.add_argument("--thing", choices=["trolley", "tetrapod"], default="trolley")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    jobs[options.job]()
