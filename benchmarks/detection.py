"""How well the default detector names and places objects on simulated scans.

The seeds here were used for neither training nor tuning.
"""

import argparse
from collections import Counter

import numpy as np

import leadline
from leadline.core.targets import GEOMETRIC_LABELS, MAY_BE_NOISE, PointClass
from leadline.detection.evaluation import COUNTED_POINTS, match, score, tabulate
from leadline.simulation.surveys import simulate

FIRST_SEED = 900_000


def calibration_error(lists):
    """The mean gap between score and hit rate over ten bins of named targets."""
    scores, right = np.array(
        [
            (target.score, row >= 0)
            for found, truth in lists
            for target, row in zip(found, match(found.rows, truth.rows), strict=True)
            if target.label not in ("unknown", *GEOMETRIC_LABELS)
        ]
    ).T
    return np.abs(np.bincount((scores * 10).astype(int), scores - right)).sum() / len(scores)


def tire_errors(lists):
    return np.array(
        [
            (
                np.hypot(a.x - b.x, a.y - b.y),
                a.length - b.length,
                a.z_bed + a.height - b.z_top,
                a.z_top - b.z_top,
                a.position_sigma,
            )
            for found, truth in lists
            for a, row in zip(found, match(found.rows, truth.rows), strict=True)
            if row >= 0 and (b := truth[row]).label == "tire"
        ]
    ).T


def report(sensor, scenes, model):
    lists, listed, false = [], [], Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + scenes):
        scan = simulate(seed, sensor)
        findings, truth = leadline.examine(scan.cloud, model=model), scan.cloud.fields["target"]
        lists.append((findings.targets, scan.targets))
        taken = np.bincount(truth[findings.owner >= 0], minlength=len(scan.targets) + 1)[1:]
        listed += [
            share >= 0.3 * target.points
            for target, share in zip(scan.targets, taken, strict=True)
            if target.height >= 0.15 and target.points >= COUNTED_POINTS
        ]
        is_solid = (truth > 0) | (scan.cloud.fields["classification"] == PointClass.STRUCTURE)
        on_objects = np.bincount(findings.owner + 1, is_solid) / np.bincount(findings.owner + 1)
        false.update(
            target.remark == MAY_BE_NOISE
            for target, share in zip(findings.targets, on_objects[1:], strict=True)
            if share < 0.2
        )
    print(f"\n{scenes} {sensor} scans\n\n{tabulate(score(lists))}\n")
    distance, length, top, shoalest, sigma = tire_errors(lists)
    for name, error in (("centre", distance), ("length", length), ("top", top)):
        median, worst = np.quantile(np.abs(error), (0.5, 0.95))
        print(f"Error in a tire's {name}: median {median:.3f} m, 95% within {worst:.3f} m")
    print(f"Least depth over 5 cm too deep: {np.mean(shoalest < -0.05):.3f} of tires")
    print(f"Tires inside their 95% radius: {np.mean(distance < 2.45 * sigma):.3f}")
    print(f"Objects 15 cm proud that are listed under any label: {np.mean(listed):.3f}")
    print(f"Rows with no object under them: {false[False] / scenes:.2f} a scan")
    print(f"And marked as doubtful: {false[True] / scenes:.2f} a scan")
    print(f"Expected calibration error: {calibration_error(lists):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    report("tripod", arguments.scenes, arguments.model)
    report("multibeam", arguments.scenes // 2, arguments.model)
    report("varied", arguments.scenes, arguments.model)
