"""The default detector on measured beds that hold no known debris, and the README's picture.

The river bed's western 5 m were trained on, and the reef's southern half was open to tuning. Only
the rest is scored. Simulated objects are laid into it, and keep its own sampling and noise.
"""

import argparse
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LightSource
from scipy.interpolate import griddata
from scipy.spatial import KDTree

import leadline
from leadline.core.labelled import LabelledScan
from leadline.core.targets import Targets
from leadline.detection.evaluation import score, tabulate
from leadline.simulation import tires
from leadline.simulation.backgrounds import lay_into
from leadline.simulation.scene import Stock
from leadline.simulation.solids import rotation

FIRST_SEED = 900_000
SPLITS = {
    "River bed": ("river-bed/dunes-and-boulders.xyz", 0, 5.0),
    "Reef": ("reef/horseshoe.tif", 1, 4.0),
}
"""Each file, and the axis and the metres along it from which it is held out."""


def truck_tire(rng):
    while not 0.95 < 2 * (ring := tires.mixed(rng)).outer < 1.2:
        pass
    return ring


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


def laid(xyz, stock, scenes, model):
    """What is found and what is true, for each laying of objects into a bed."""
    bed = LabelledScan(leadline.PointCloud(xyz), Targets(()))
    lists = []
    for seed in range(FIRST_SEED, FIRST_SEED + scenes):
        scan = lay_into(np.random.default_rng(seed), bed, 0.1, stock)
        lists.append((leadline.detect(scan.cloud, model=model), scan.targets))
    return lists


def report(name, xyz, model):
    area = len(np.unique(xyz[:, :2] // 0.25, axis=0)) / 16
    found = Counter(target.label for target in leadline.detect(xyz, model=model))
    print(f"\n{name}, {area:.0f} m², as measured: {dict(found)}")
    turned = (xyz @ rotation(turn * np.pi / 6) for turn in range(12))
    labels = (target.label for each in turned for target in leadline.detect(each, model=model))
    print(f"Turned 12 ways, in all: {dict(Counter(labels))}")
    scenes = round(2400 / area) // (1 + 2 * (name == "Reef"))
    trucks = score(laid(xyz, Stock(truck_tire, mix={"tire": 1}), scenes, model), 0)["tire"]
    print(tabulate({"truck tire": trucks}))
    mixed = score(laid(xyz, Stock(), scenes, model))
    print(tabulate({label: each for label, each in mixed.items() if label != "boulder"}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--tuning", action="store_true", help="score the other parts")
    arguments = parser.parse_args()
    for name, (path, axis, start) in SPLITS.items():
        xyz = leadline.read(arguments.data / path, z_down=False).xyz
        xyz = xyz - xyz.min(axis=0)
        report(name, xyz[(xyz[:, axis] >= start) != arguments.tuning], arguments.model)
        if arguments.picture and name == "River bed":
            draw(xyz, leadline.detect(xyz), arguments.picture)
