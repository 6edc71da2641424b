"""The default detector on measured beds and meshes that it has not met, and the README's picture.

`rebuild.py` names what was trained on. Only the rest is scored, unless `--tuning` asks for that.
"""

import argparse
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LightSource
from scipy.interpolate import griddata
from scipy.spatial import KDTree

import leadline
from leadline import simulation as sim
from leadline.core.grid import Grid
from leadline.core.labelled import LabelledScan
from leadline.core.targets import GEOMETRIC_LABELS, NOT_MAN_MADE, Targets
from leadline.detection.evaluation import score, tabulate
from leadline.simulation.backgrounds import measured_terrain, resampled
from leadline.simulation.beds import Terrain
from leadline.simulation.scene import Scene, Stock, strew
from leadline.simulation.solids import rotation
from leadline.simulation.stones import outline_stones
from leadline.simulation.surveys import MULTIBEAM

FIRST_SEED, TURNS = 900_000, 4
SITES = {
    "river": ("river-bed/dunes-and-boulders.xyz", 0, 5.0),
    "reef": ("reef/horseshoe.tif", 1, 4.0),
    "cobbles": ("cobbles/otira.laz", 0, 4.2),
    "bay": ("multibeam/r2sonic-bay.laz", 0, 0.0),
}
"""Each file, and the axis and the metres along it from which it is held out."""
MESHES = (
    *(("tire", "tire", length) for length in (0.62, 0.8, 1.1)),
    ("traffic-barrel", "drum", 0.95),
    ("trolley", "unknown", 1.05),
    ("uxo-c", "unknown", 1.2),
)


@cache
def site(name):
    path, axis, start = SITES[name]
    xyz = leadline.read(arguments.data / path, z_down=False).xyz
    xyz = xyz - xyz.min(axis=0)
    return xyz[(xyz[:, axis] >= start) != (arguments.tuning and start > 0)]


def detect(cloud):
    return leadline.detect(cloud, model=arguments.model)


def man_made(targets):
    return [t.label for t in targets if t.label not in (*NOT_MAN_MADE, *GEOMETRIC_LABELS)]


def gridded(xyz, cell):
    """The highest point of each cell, at its centre, as a grid is delivered."""
    grid = Grid.covering(xyz, cell)
    z = np.full(grid.size, -np.inf)
    np.maximum.at(z, grid.index(xyz), xyz[:, 2])
    return np.column_stack([grid.centres(), z])[np.isfinite(z)]


def boulders_named(xyz, findings):
    """For each hump over 0.5 m that creases enclose, whether most of it is listed as boulder."""
    grid = Grid.covering(xyz, 0.04)
    z = griddata(xyz[:, :2], xyz[:, 2], grid.centres(), "nearest").reshape(grid.shape)
    stone = outline_stones(Terrain(grid, z)).stones.ravel()[grid.index(xyz)]
    labels = np.array([target.label for target in findings.targets] + [""])[findings.owner]
    return [
        np.mean(labels[own] == "boulder") > 0.5
        for own in (stone == number for number in np.unique(stone[stone > 0]))
        if np.ptp(xyz[own, :2], axis=0).max() > 0.5
    ]


def rock():
    """Each bed is turned several ways, and every turn counts in its area."""
    print("| Bed | m² | False man-made labels | Boulders | Named so |")
    for title, name, zoom, cell in (
        ("River bed", "river", 1, None),
        ("Reef", "reef", 1, 0.03),
        ("Cobbles", "cobbles", 1, 0.03),
        ("Cobbles, twice the size", "cobbles", 2, 0.05),
        ("Cobbles, 3.2 times", "cobbles", 3.2, 0.1),
    ):
        area, false, named = 0, Counter(), []
        for turn in range(TURNS):
            xyz = zoom * site(name) @ rotation(turn * 1.1) - (0, 0, 20)
            xyz = gridded(xyz, cell) if cell else xyz
            findings = leadline.examine(xyz, model=arguments.model)
            area += len(np.unique(xyz[:, :2] // 0.2, axis=0)) / 25
            false.update(man_made(findings.targets))
            named += boulders_named(xyz, findings)
        print(f"| {title} | {area:.0f} | {dict(false)} | {len(named)} | {sum(named)} |", flush=True)


def artefacts():
    bay, rng = site("bay"), np.random.default_rng(FIRST_SEED)
    surveys = {"Bay": bay, "Stripes": leadline.read(arguments.stripes, z_down=False)}
    for overlap in (0, 0.5, 3):
        line = bay[:, :2] @ (0.8, 0.6) + overlap * rng.uniform(-0.5, 0.5, len(bay)) > 30
        stepped = bay + np.outer(line, (0, 0, 0.2))
        surveys[f"Step, {overlap} m of overlap"] = leadline.PointCloud(
            stepped, fields={"line": line}
        )
    for title, cloud in surveys.items():
        findings = leadline.examine(cloud, model=arguments.model)
        rows = Counter(target.remark or target.label for target in findings.targets)
        print(f"{title}: {dict(rows)}", *findings.warnings, flush=True)


def meshes():
    """Under a simulated sonar on the river and the bay, and in the river's soundings."""
    models = [sim.load_mesh(arguments.data / f"shapes/{n}.ply", *rest) for n, *rest in MESHES]
    mix = {"tire": 0.5, "boulder": 0.25, "drum": 0.1, "unknown": 0.15}
    stock = Stock(mix=mix, meshes=models, modelled=1)
    beds = [measured_terrain(site(name)) for name in ("river", "bay")]
    river, lists = LabelledScan(leadline.PointCloud(site("river")), Targets(())), {}
    for number in range(arguments.scenes):
        rng = np.random.default_rng(FIRST_SEED + number)
        scene = strew(rng, Scene(resampled(rng, beds[number % 2], 16), (), 15), 24, stock)
        head = sim.head_above(scene, (0, 0), rng.uniform(1.5, 2.5))
        line = sim.multibeam(np.array([0, 0, 9.0]), rng.uniform(0, np.pi), 22, 0.04, 0.04)
        tripod = sim.scan(rng, scene, sim.tripod(head), sim.Acoustics(), head)
        scans = {
            "Tripod": tripod,
            "Tripod, without intensity": replace(tripod, cloud=replace(tripod.cloud, fields={})),
            "Multibeam": sim.scan(rng, scene, line, MULTIBEAM),
            "The river's own soundings": sim.lay_into(rng, river, 0.1, stock),
        }
        for title, scan in scans.items():
            lists.setdefault(title, []).append((detect(scan.cloud), scan.targets))
    for title, pairs in lists.items():
        scores = score(pairs, 20 if "own" in title else 50)
        print(f"\n{title}\n{tabulate({label: scores[label] for label in ('tire', 'drum')})}")


def draw(xyz, targets, path):
    """With north to the right, to suit a page."""
    x, y = np.meshgrid(*(np.arange(0, top, 0.04) for top in xyz[:, :2].max(axis=0)), indexing="ij")
    z = griddata(xyz[:, :2], xyz[:, 2], (x, y), fill_value=xyz[:, 2].mean())
    image = LightSource(315, 40).shade(
        z, plt.cm.YlGnBu_r, blend_mode="soft", dx=0.04, dy=0.04, vert_exag=2
    )
    image[KDTree(xyz[:, :2]).query(np.dstack([x, y]))[0] > 0.15] = (1, 1, 1, 1)
    figure, axes = plt.subplots(figsize=(9, 5.9), layout="constrained")
    axes.imshow(image, extent=(0, y.max(), x.max(), 0))
    for label, colour in zip(
        sorted({t.label for t in targets}), ("#e4572e", "#111", "#c0c"), strict=False
    ):
        named = [t for t in targets if t.label == label]
        for t in named:
            ring = plt.Circle(
                (t.y, t.x), (t.length + t.width) / 4, fill=False, color=colour, lw=1.4
            )
            axes.add_patch(ring)
        ring.set_label(f"{label} ({len(named)})")
    axes.set(xlabel="metres north", ylabel="metres east")
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110, pil_kwargs={"quality": 85})


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (rock, artefacts, meshes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=jobs, help=", ".join(jobs))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--stripes", type=Path, default=Path("../shared/cases/roll-stripes.tif"))
    parser.add_argument("--scenes", type=int, default=20)
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.jobs:
        jobs[name]()
    if arguments.picture:
        whole = leadline.read(arguments.data / SITES["river"][0], z_down=False).xyz
        draw(whole := whole - whole.min(axis=0), detect(whole), arguments.picture)
