"""Small point networks: on ModelNet, among debris and as a second opinion.

Scans and trained networks are kept in --work, so a second run only scores. Scans from
TEST_SEED on were used for neither training nor tuning; --tuning swaps in others, and holds out a
tenth of ModelNet's training split in place of its test split.
"""

import argparse
import time
from functools import partial
from pathlib import Path

from tire_paper import TEST_SEED, TUNING_SEED, cached, modelnet_splits

import leadline
from leadline.detection.evaluation import COUNTED_POINTS, score, tabulate
from leadline.detection.model import CLASSIFIERS, load_model
from leadline.simulation import simulate
from leadline.training.evaluation import evaluate
from leadline.training.examples import cut_out, make_example, simulated_example

TEST_SCANS = 44
DEBRIS_SCENES = 300
EPOCHS = {"modelnet": 30, "debris": 6}
SAMPLE_POINTS = 256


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


def held_out():
    first = TUNING_SEED if options.tuning else TEST_SEED
    for seed in range(first, first + (TEST_SCANS // 3 if options.tuning else TEST_SCANS)):
        yield cached(options.work / f"scan-rugged-{seed}.pickle", partial(simulate, seed))


def debris_shapes():
    for seed in range(DEBRIS_SCENES):
        yield from cut_out(simulated_example(seed, options.work / "scenes"))


def held_out_shapes():
    def cut():
        shapes = (s for scan in held_out() for s in cut_out(make_example(scan)))
        return [shape for shape in shapes if len(shape.points) >= COUNTED_POINTS]

    return cached(options.work / f"shapes-{options.tuning}.pickle", cut)


def classifier(name, task="debris", data=debris_shapes):
    epochs = options.epochs or EPOCHS[task]
    return trained(f"{name}-{task}", data, architecture=name, epochs=epochs, points=SAMPLE_POINTS)


def modelnet():
    train, test = modelnet_splits(options)
    for name in options.networks:
        accuracy = evaluate(test, classifier(name, "modelnet", train.copy)).accuracy
        print(f"{name}: {accuracy:.1%} of {len(test)}", flush=True)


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
        for scan in held_out():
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


if __name__ == "__main__":
    jobs = {job.__name__.replace("_", "-"): job for job in (modelnet, debris, second_opinion)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--networks", nargs="+", choices=CLASSIFIERS, default=CLASSIFIERS)
    parser.add_argument("--modelnet", type=Path, default=Path("../shared/data/modelnet10"))
    parser.add_argument("--model", type=Path, help="a default detector in place of the shipped one")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    jobs[options.job]()
