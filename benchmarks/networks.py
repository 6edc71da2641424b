"""The tire paper's Tables 3 and 4, a second opinion, and fine-tuning.

Scans and trained networks are kept in --work, so a second run only scores. Scans from
TEST_SEED on were used for neither training nor tuning; --tuning swaps in others, and holds out a
tenth of ModelNet's training split in place of its test split.
"""

import argparse
import pickle
import time
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import leadline
from leadline.clouds.ground import fit_ground, fit_plane, plane_bed
from leadline.core.targets import PointClass
from leadline.detection.boxes import propose_boxes
from leadline.detection.evaluation import COUNTED_POINTS, counts, score, tabulate
from leadline.detection.model import BOX_DETECTORS, CLASSIFIERS, load_model
from leadline.io.staging import staged_file
from leadline.simulation import sensors, surveys
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import Item, lay, make_scene
from leadline.simulation.solids import Box, Placed, Rods, Union, rotation
from leadline.training.evaluation import evaluate
from leadline.training.examples import cut_out, make_example, simulated_example
from leadline.training.sources import Sources

TRAIN_SEED, TEST_SEED, TUNING_SEED = 3_000_000, 3_100_000, 3_200_000
TRAIN_SCANS, TEST_SCANS = 100, 44  # each is four images of 7.5 m: the paper's 400 and 176
TRAIN_TIRES, TEST_TIRES = 350, 159  # the shares that tires have in the paper's 41 classes
DEBRIS_SCENES = 300
BOX_EPOCHS = 15
BANDS = {"smooth": 0.06, "rugged": 0.08}  # over a curved bed; a plane takes the paper's 0.2
POINT_EPOCHS = {"modelnet": 30, "debris": 6}
SAMPLE_POINTS = 256
BOX_FIELDS = ("x", "y", "length", "width", "heading_deg")


def chosen(names):
    return [name for name in names if name in options.networks]


def cached(name, make):
    path = options.work / f"{name}.pickle"
    if not path.exists():
        content = pickle.dumps(make())
        with staged_file(path) as scratch:
            scratch.write_bytes(content)
    return pickle.loads(path.read_bytes())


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
    """Smooth is a flat bed and independent noise; rugged has ripples, pits and the sonar's arcs."""
    rng = np.random.default_rng(seed)
    scene = make_scene(rng, "flat" if bed == "smooth" else bed, 12 if thing else 20)
    if thing:
        scene = with_things(rng, scene, thing)
    head = surveys.head_above(scene, (0, 0), rng.uniform(1.5, 2.5))
    acoustics = Acoustics(arcs=None) if bed == "smooth" else Acoustics()
    return surveys.scan(rng, scene, sensors.tripod(head), acoustics, origin=head)


def held_out(bed, thing=None, count=TEST_SCANS):
    first = TUNING_SEED if options.tuning else TEST_SEED
    for seed in range(first, first + (count // 3 if options.tuning else count)):
        yield cached(f"scan-{thing or bed}-{seed}", partial(tripod_scan, seed, bed, thing))


def training_examples(bed, seabed):
    def example(seed):
        return make_example(tripod_scan(seed, bed), seabed)

    seeds = range(TRAIN_SEED, TRAIN_SEED + TRAIN_SCANS)
    return [cached(f"example-{bed}-{seabed}-{seed}", partial(example, seed)) for seed in seeds]


def boxes_as_drawn(scans, model):
    """Score the network's own boxes, as the paper does, before Leadline measures anything."""
    pairs = []
    for scan in scans:
        xyz, like = scan.cloud.xyz, replace(scan.targets[0], label="tire")
        bed = plane_bed(xyz, fit_plane(xyz)) if options.seabed == "plane" else fit_ground(xyz)
        found = []
        for each in propose_boxes(model, xyz, bed.height(xyz))[0]:
            box = {name: getattr(each.box, name) for name in BOX_FIELDS}
            found.append(replace(like, score=each.presence, **box))
        pairs.append((found, scan.targets))
    return score(pairs, listed_from=model.named_from)["tire"]


def detection():
    """Table 3, for tires. The paper's networks are scored once, and the default every time."""
    for bed in options.beds:
        scores = {}
        for name in chosen(BOX_DETECTORS):
            key = f"{name}-{bed}-{options.seabed}"
            data = partial(training_examples, bed, options.seabed)
            band = BANDS[bed] if options.seabed == "curved" else None
            choices = {
                "epochs": options.epochs or BOX_EPOCHS,
                "seabed": options.seabed,
                "band": band,
            }
            model = trained(key, data, architecture=name, only=("tire",), **choices)
            trial = partial(boxes_as_drawn, held_out(bed), model)
            scores[name] = cached(f"boxes-{key}-{options.tuning}", trial)
            if options.through_detect:
                scores[f"{name}, detect"] = evaluate(held_out(bed), model).scores["tire"]
        if "default" in options.networks:
            scores["default"] = evaluate(held_out(bed), options.model).scores["tire"]
        print(f"{bed}:\n{tabulate(scores, in_full=True)}")
        print("Errors:", ", ".join(f"{name} {each.errors}" for name, each in scores.items()))


def debris_shapes(only=()):
    for seed in range(DEBRIS_SCENES):
        yield from cut_out(simulated_example(seed, options.work / "scenes"), only)


def held_out_shapes():
    def cut():
        shapes = (s for scan in held_out("rugged") for s in cut_out(make_example(scan)))
        return [shape for shape in shapes if len(shape.points) >= COUNTED_POINTS]

    return cached(f"shapes-{options.tuning}", cut)


def classifier(name, task, data):
    epochs = options.epochs or POINT_EPOCHS[task.split("-")[0]]
    return trained(f"{name}-{task}", data, architecture=name, epochs=epochs, points=SAMPLE_POINTS)


def modelnet_splits():
    sources = Sources([options.modelnet])
    train = list(sources.read("train"))
    if options.tuning:
        return [shape for number, shape in enumerate(train) if number % 10], train[::10]
    return train, list(sources.read("test"))


def modelnet():
    """Table 4, without tires."""
    train, test = modelnet_splits()
    for name in chosen(CLASSIFIERS):
        accuracy = evaluate(test, classifier(name, "modelnet", train.copy)).accuracy
        print(f"{name}: {accuracy:.1%} of {len(test)}", flush=True)


def modelnet_tire():
    """Table 4, with tires as one more class."""
    train, test = modelnet_splits()
    train += islice(debris_shapes(["tire"]), TRAIN_TIRES)
    tires = [shape for shape in held_out_shapes() if shape.label == "tire"][:TEST_TIRES]
    for name in chosen(CLASSIFIERS):
        model = classifier(name, "modelnet-tire", train.copy)
        for title, shapes in (("ModelNet", test), ("both", test + tires), ("tires", tires)):
            accuracy = evaluate(shapes, model).accuracy
            print(f"{name} with tires, on {title}: {accuracy:.1%} of {len(shapes)}", flush=True)


def debris():
    """Tires among boulders and other debris, cut out by their true points."""
    for name in chosen(CLASSIFIERS):
        result = evaluate(held_out_shapes(), classifier(name, "debris", debris_shapes))
        print(f"{name}: {result.notes[0]}\n{tabulate(result.scores, in_full=True)}", flush=True)


def second_opinion():
    """The default alone, renamed by a classifier, and renamed only where that is the surer."""
    for name in chosen(CLASSIFIERS):
        namer, detector = classifier(name, "debris", debris_shapes), load_model(options.model)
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
    jobs = {
        job.__name__.replace("_", "-"): job
        for job in (detection, modelnet, modelnet_tire, debris, second_opinion, fine_tuning)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--networks", nargs="+", default=["default", *BOX_DETECTORS, *CLASSIFIERS])
    parser.add_argument("--beds", nargs="+", default=["smooth", "rugged"])
    parser.add_argument("--seabed", choices=["curved", "plane"], default="curved")
    parser.add_argument("--modelnet", type=Path, default=Path("../shared/data/modelnet10"))
    parser.add_argument("--model", type=Path, help="a default detector in place of the shipped one")
    parser.add_argument("--thing", choices=["trolley", "tetrapod"], default="trolley")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--through-detect", action="store_true", help="for the box detectors too")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    jobs[options.job]()
