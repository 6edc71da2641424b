"""The model card's tables: how many simulated tires are found, by range, density, size and burial.

Every tire counts, also one that lies in a shadow and that no beam hit.
"""

import argparse
from dataclasses import replace
from itertools import pairwise

import numpy as np

import leadline
from leadline.core.targets import PointClass
from leadline.detection.evaluation import match
from leadline.simulation import sensors, surveys, tires
from leadline.simulation.echoes import Acoustics
from leadline.simulation.geometries import at_density
from leadline.simulation.scene import Item, Stock, lay, make_scene
from leadline.simulation.sounding import label

FIRST_SEED = 900_000


def outcomes(scan, model):
    """For each tire: whether it was named, whether it was listed at all, and its points."""
    findings, truth = leadline.examine(scan.cloud, model=model), scan.cloud.fields["target"]
    named = match(findings.targets.rows, scan.targets.rows)
    taken = np.bincount(truth[findings.owner >= 0], minlength=len(scan.targets) + 1)[1:]
    for row, target in enumerate(scan.targets):
        if target.label == "tire":
            listed = row in named or taken[row] > 0.3 * target.points
            yield target, (row in named, listed, target.points)


def from_tripod(rng, scene):
    head = surveys.head_above(scene, (0, 0), 2)
    return surveys.scan(rng, scene, sensors.tripod(head, 0.15), Acoustics(), head)


def by_range(rng, model):
    for _ in range(8):
        scene = make_scene(
            rng, objects=130, side=40, stock=Stock(mix={"tire": 0.8, "boulder": 0.2})
        )
        for tire, outcome in outcomes(from_tripod(rng, scene), model):
            yield np.hypot(tire.x, tire.y), *outcome


def by_density(rng, model):
    for density, side, scenes in (
        (20, 20, 4),
        (50, 20, 4),
        (150, 20, 4),
        (500, 20, 4),
        (5000, 10, 8),
        (50_000, 6, 10),
    ):
        for _ in range(scenes):
            scene = make_scene(rng, objects=side**2 // 6, side=side, stock=Stock(mix={"tire": 1}))
            heard = at_density(rng, scene, surveys.MULTIBEAM, density)
            for _, outcome in outcomes(label(scene, heard.echoes, heard.met, np.zeros(3)), model):
                yield density, *outcome


def flat_tires(rng, model):
    """Rows of burial, diameter and outcome, for tires that lie flat within 9 m of a tripod."""
    for _ in range(24):
        scene = make_scene(rng, objects=0)
        spots = np.mgrid[-6:7:2.4, -6:7:2.4].reshape(2, -1).T + rng.uniform(-0.4, 0.4, (36, 2))
        walls = [item.solid for item in scene.items if item.point_class == PointClass.STRUCTURE]
        for wall in walls:
            spots = spots[wall.distance(np.pad(spots, ((0, 0), (0, 1)))) > 0.7]
        burials = rng.uniform(0, 0.8, len(spots))
        laid = [
            Item(lay(rng, scene.terrain, tires.mixed(rng), xy, burial), PointClass.OBJECT, "tire")
            for xy, burial in zip(spots, burials, strict=True)
        ]
        scan = from_tripod(rng, replace(scene, items=(*scene.items, *laid)))
        for burial, (tire, outcome) in zip(burials, outcomes(scan, model), strict=True):
            yield burial, tire.length, *outcome


def table(title, edges, rows):
    values, *columns = np.array(list(rows), dtype=float).T
    print(f"\n| {title} | Tires | Median points | Named | Listed |")
    for low, high in pairwise(edges):
        named, listed, points = (each[(values >= low) & (values < high)] for each in columns)
        figures = f"{np.median(points):,.0f} | {named.mean():.0%} | {listed.mean():.0%}"
        print(f"| {low:g}–{high:g} | {len(named)} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    model = parser.parse_args().model
    ranged, dense, buried = np.random.default_rng(FIRST_SEED).spawn(3)
    table("Range, m", (0, 5, 8, 12, 16, 20, 28), by_range(ranged, model))
    table("Points per m²", (20, 50, 150, 500, 5000, 50_000, np.inf), by_density(dense, model))
    flat = np.array(list(flat_tires(buried, model)))
    table("Diameter, m", (0.45, 0.6, 0.8, 1.4), flat[flat[:, 0] < 0.4, 1:])
    table("Share buried", (0, 0.2, 0.4, 0.6, 0.8), np.delete(flat, 1, axis=1))
