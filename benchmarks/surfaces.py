"""The fitted surface against other interpolators.

python benchmarks/surfaces.py river [--data ../shared/data] [--gmt gmt]   # measured soundings
python benchmarks/surfaces.py tiles [--data ../shared/data]               # the same, in tiles
python benchmarks/surfaces.py million [--gmt gmt]                         # simulated
"""

import argparse
import shutil
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator, griddata
from timed.surface import dunes

from leadline import fit_surface
from leadline.core.grid import Grid
from leadline.core.progress import silent
from leadline.core.stream import as_stream
from leadline.surfaces import map_bed, tiled
from leadline.tiles import Job

HELD_OUT = 5000
FIRST_SEED = 100  # lower ones were for tuning


def linear(xyz, xy):
    z = griddata(xyz[:, :2], xyz[:, 2], xy)
    return np.where(np.isnan(z), griddata(xyz[:, :2], xyz[:, 2], xy, "nearest"), z)


def rbf(kernel, smoothing):
    def predict(xyz, xy):
        near = None if len(xyz) <= 2000 else 30
        return RBFInterpolator(xyz[:, :2], xyz[:, 2], near, smoothing, kernel)(xy)

    return predict


def pykrige(xyz, xy):
    from pykrige import OrdinaryKriging

    return OrdinaryKriging(*xyz.T, variogram_model="exponential").execute("points", *xy.T)[0].data


def gmt_surface(program, grid=None):
    def predict(xyz, xy):
        region = grid or f"-R-1/23/-1/35 -I{0.25 if len(xyz) <= 2000 else 0.1}"
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(f"{folder}/in", xyz, "%.4f")
            np.savetxt(f"{folder}/at", xy, "%.4f")
            steps = (
                f"blockmean in {region} > means",
                f"surface means {region} -T0.35 -Gbed.nc",
                "grdtrack at -Gbed.nc -Z > out",
            )
            for step in steps:
                subprocess.run(
                    f"{program} {step}", shell=True, cwd=folder, check=True, capture_output=True
                )
            return np.loadtxt(f"{folder}/out")

    return predict


def river_bed(options):
    return np.loadtxt(options.data / "river-bed" / "dunes-and-boulders.xyz") - (82126, 530169, 0)


def river(options):
    xyz = river_bed(options)
    peers = {
        "SciPy linear": linear,
        "SciPy RBF, thin plate": rbf("thin_plate_spline", 0.01),
        "SciPy RBF, linear": rbf("linear", 0.001),
        "SciPy RBF, linear, smoothed": rbf("linear", 0.1),
        "PyKrige": pykrige,
    }
    if shutil.which(options.gmt):
        peers["GMT surface"] = gmt_surface(options.gmt)
    for count, splits in ((1000, 10), (len(xyz) - HELD_OUT, 3)):
        if count > 2000:
            del peers["PyKrige"]  # its matrix alone would take 17 GB
        errors, covered = defaultdict(list), defaultdict(list)
        for seed in range(FIRST_SEED, FIRST_SEED + splits):
            shuffled = np.random.default_rng(seed).permutation(xyz)
            held, kept = shuffled[:HELD_OUT], shuffled[HELD_OUT : HELD_OUT + count]
            z, sigma = fit_surface(kept).predict(held[:, :2], noise=True)
            bank, inside = held[:, 1] > 21.5 + held[:, 0] / 2, abs(z - held[:, 2]) < 1.96 * sigma
            covered["dunes"] += list(inside[~bank])
            covered["boulder bank"] += list(inside[bank])
            errors["Leadline"].append(z - held[:, 2])
            for name, predict in peers.items():
                errors[name].append(predict(kept, held[:, :2]) - held[:, 2])
        print(f"{count:,} soundings, {splits} splits")
        for name, values in errors.items():
            print(f"  {name}: RMSE {1000 * np.sqrt(np.mean(np.square(values))):.1f} mm")
        for zone, values in covered.items():
            print(f"  95% intervals cover {np.mean(values):.1%} on the {zone}")


def at_own_places(xy, bed, box):
    rows = np.flatnonzero(box.holds(xy))
    return rows, (*bed.predict(xy[rows]), bed.predict(xy[rows], noise=True)[1])


def tiles(options):
    """The river bed is cut into tiles a sixtieth of the usual size, so seams count for more."""
    xyz, found = river_bed(options), defaultdict(list)
    tiled.WHOLE_POINTS, tiled.TILE_POINTS = 0, 16_000
    for seed in range(FIRST_SEED, FIRST_SEED + 3):
        held, kept = np.split(np.random.default_rng(seed).permutation(xyz), [HELD_OUT])
        beds = {"one fit": fit_surface(kept), "tiles": tiled.fit_survey(as_stream(kept), Job())}
        for name, bed in beds.items():
            values, work = np.empty((3, HELD_OUT)), partial(at_own_places, held[:, :2])
            for rows, part in tiled.each_tile(bed, Grid.covering(xyz, 1), work, silent):
                values[:, rows] = part
            found[name].append(values - np.outer([1, 0, 0], held[:, 2]))
    whole, parts = (np.hstack(values) for values in found.values())
    for name, (error, _, noise) in zip(found, (whole, parts), strict=True):
        inside = np.mean(abs(error) < 1.96 * noise)
        print(f"{name}: RMSE {1000 * np.sqrt(np.mean(error**2)):.1f} mm, covered {inside:.1%}")
    apart = np.quantile(abs(parts[0] - whole[0]) / whole[1], [0.5, 0.99])
    print("Heights differ by {:.2f} sigma (median), and 99% by under {:.2f}".format(*apart))


def million(options):
    rng = np.random.default_rng(FIRST_SEED)
    xy = rng.uniform(0, 200, (1_000_000, 2))
    xyz = np.c_[xy, dunes(xy) + rng.normal(0, 0.02, len(xy))]
    nodes = Grid(0, 0, 0.2, 1000, 1000).centres()
    for name, predict in {
        "Leadline": lambda xyz, xy: map_bed(fit_surface(xyz), 0.2).elevation.ravel(),
        "SciPy linear": lambda xyz, xy: griddata(xyz[:, :2], xyz[:, 2], xy),
        "GMT surface": gmt_surface(options.gmt, "-R0.1/199.9/0.1/199.9 -I0.2"),
    }.items():
        error = predict(xyz, nodes) - dunes(nodes)
        print(f"{name}: RMSE {1000 * np.sqrt(np.nanmean(error**2)):.1f} mm")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (river, tiles, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=list(tasks))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--gmt", default="gmt")
    options = parser.parse_args()
    tasks[options.task](options)
