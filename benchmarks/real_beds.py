"""The default detector on measured beds that hold no known debris, and the README's picture.

No part of either was trained on. Truck tires are then laid into the river bed's dunes by raising
its own soundings, which keeps their spacing and noise.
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


def on_bank(x, y):
    return y > 19.5 + 0.55 * x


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


def laid_tires(xyz, seed):
    """How many 1.05 m tires were laid, how many were found, and how many others were reported."""
    rng = np.random.default_rng(seed)
    spots = np.mgrid[1:20:3, 1:30:3].reshape(2, -1).T + rng.uniform(-0.7, 0.7, (70, 2))
    covered = KDTree(xyz[:, :2]).query_ball_point(spots, 0.6, return_length=True) > 110
    spots = spots[covered & ~on_bank(spots[:, 0], spots[:, 1] + 1)]
    across = (KDTree(spots).query(xyz[:, :2])[0] - 0.4) / 0.125
    rise = np.where(np.abs(across) < 1, 0.12 + 0.14 * np.sqrt(np.abs(1 - across**2)), 0)
    tires = [
        (t.x, t.y) for t in leadline.detect(xyz + rise[:, None] * (0, 0, 1)) if t.label == "tire"
    ]
    found = np.sum(KDTree(tires).query(spots)[0] < 0.2)
    return len(spots), found, len(tires) - found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    river = leadline.read(arguments.data / "river-bed" / "dunes-and-boulders.xyz").xyz
    river = river - river.min(axis=0)
    targets = leadline.detect(river)
    print("Bank:", dict(Counter(t.label for t in targets if on_bank(t.x, t.y))))
    print("Dunes:", dict(Counter(t.label for t in targets if not on_bank(t.x, t.y))))
    print("Tires laid, found, false:", np.sum([laid_tires(river, seed) for seed in range(4)], 0))
    reef = leadline.detect(leadline.read(arguments.data / "reef" / "horseshoe.tif"))
    print("Reef:", dict(Counter(t.label for t in reef)))
    if arguments.picture:
        draw(river, targets, arguments.picture)
