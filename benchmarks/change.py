"""Change against truth and against py4dgeo's M3C2.

python benchmarks/change.py [--data ../shared/data] [--scenes 6] [--soundings 100000]
"""

import argparse
import contextlib
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np

from leadline import measure_change
from leadline.change.differences import overlap
from leadline.surfaces import tiled

FIRST_SEED = 100  # lower ones were for tuning
SIDE = 40.0


def scene(rng, count):
    """Two surveys of dunes, a pit and a mound that came between them, and their volumes."""
    heights, widths = rng.uniform(0.2, 0.8, 2) * (-1, 1), rng.uniform(1.5, 3, 2)
    centres = rng.uniform(-2, 2, (2, 2)) + np.array([[11], [29]])

    def rise(xy):
        squared = ((xy[:, None, :2] - centres) ** 2).sum(axis=2)
        return np.exp(-squared / (2 * widths**2)) @ heights

    def survey(count, changed):
        xy = rng.uniform(0, SIDE, (count, 2))
        dunes = 0.2 * np.sin(xy[:, 0] + np.sin(xy[:, 1] / 2)) + 0.02 * np.sin(6 * xy[:, 1])
        return np.c_[xy, dunes + changed * rise(xy) + rng.normal(0, 0.02, count)]

    return survey(count, 0), survey(count // 2, 1), rise, 2 * np.pi * widths**2 * abs(heights)


def m3c2(before, after, cells, spacing):
    """Vertical distances at Leadline's cells, summed where they pass M3C2's level of detection."""
    import py4dgeo

    distance, doubt = py4dgeo.M3C2(
        epochs=(py4dgeo.Epoch(before), py4dgeo.Epoch(after)),
        corepoints=np.c_[cells.xy, np.zeros(len(cells))],
        corepoint_normals=np.array([[0.0, 0.0, 1.0]]),
        cyl_radius=1.6 * spacing,
        max_distance=1.5,
    ).run()
    passed = distance[abs(distance) > doubt["lodetection"]] * cells.grid.cell**2
    return distance, np.array([-passed[passed < 0].sum(), passed[passed > 0].sum()])


def in_tiles(before, after, count):
    """As a survey a hundred times larger is treated: in tiles, with regions on merged cells."""
    with (
        patch.multiple(tiled, WHOLE_POINTS=0, TILE_POINTS=count // 6),
        patch.object(overlap, "MOST_CELLS", count // 12),
    ):
        return measure_change(before, after)


def known_change(options):
    results = defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + options.scenes):
        before, after, rise, truth = scene(np.random.default_rng(seed), options.soundings)
        change = measure_change(before, after)
        distance, volumes = m3c2(before, after, change.overlap.cells, change.overlap.spacing)
        error = distance - rise(change.overlap.cells.xy)
        results["M3C2"].append([*abs(volumes / truth - 1), np.sqrt(np.nanmean(error**2)), 0, 0])
        changes = {"Leadline": change, "in tiles": in_tiles(before, after, options.soundings)}
        for name, found in changes.items():
            ours, error = (
                (found.erosion, found.deposition),
                found.overlap.rise - rise(found.overlap.cells.xy),
            )
            held = [volume.holds(true) for volume, true in zip(ours, truth, strict=True)]
            results[name].append(
                [*abs(np.array(ours)[:, 0] / truth - 1), np.sqrt(np.mean(error**2)), *held]
            )
    for name, rows in results.items():
        errors, rmse, held = np.split(np.array(rows), [2, 3], axis=1)
        print(
            f"{name}: volume error median {np.median(errors):.1%}, worst {errors.max():.1%}; "
            f"cell RMSE {1000 * np.median(rmse):.1f} mm"
            + f"; intervals held {held.sum():.0f} of {held.size}"
            * (name != "M3C2")
        )


def unchanged_river(options):
    xyz = np.loadtxt(options.data / "river-bed" / "dunes-and-boulders.xyz")
    alarms = 0
    for seed in range(FIRST_SEED, FIRST_SEED + options.scenes):
        first = np.random.default_rng(seed).random(len(xyz)) < (0.5, 0.15)[seed % 2]
        change = measure_change(
            xyz[first & (xyz[:, 0] > 82129)], xyz[~first & (xyz[:, 1] > 530174)]
        )
        alarms += not all(volume.holds(0) for volume in change.volumes.values())
    print(f"Unchanged river bed: significant change in {alarms} of {options.scenes} splits")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--scenes", type=int, default=6)
    parser.add_argument("--soundings", type=int, default=100_000)
    options = parser.parse_args()
    unchanged_river(options)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
    ):  # py4dgeo logs to a file
        known_change(options)
