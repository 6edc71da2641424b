"""The fitted surface against other interpolators.

python benchmarks/surfaces.py river [--data ../shared/data] [--gmt gmt]   # measured soundings
python benchmarks/surfaces.py speed                                       # a million, simulated
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator, griddata

from leadline import fit_surface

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


def gmt_surface(program):
    def predict(xyz, xy):
        grid = f"-R-1/23/-1/35 -I{0.25 if len(xyz) <= 2000 else 0.1}"
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(f"{folder}/in", xyz, "%.4f")
            np.savetxt(f"{folder}/at", xy, "%.4f")
            steps = (
                f"blockmean in {grid} > means",
                f"surface means {grid} -T0.35 -Gbed.nc",
                "grdtrack at -Gbed.nc -Z > out",
            )
            for step in steps:
                subprocess.run(
                    f"{program} {step}", shell=True, cwd=folder, check=True, capture_output=True
                )
            return np.loadtxt(f"{folder}/out")

    return predict


def river(options):
    xyz = np.loadtxt(options.data / "river-bed" / "dunes-and-boulders.xyz") - (82126, 530169, 0)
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


def speed(options):
    """The ripples are resolved, so few soundings can be merged: the slowest case."""

    def bed(xy):
        return 0.3 * np.sin(xy[:, 0] + 2 * np.sin(xy[:, 1] / 2)) + 0.05 * np.sin(5 * xy[:, 1])

    rng = np.random.default_rng(FIRST_SEED)
    xy = rng.uniform(0, 200, (1_000_000, 2))
    xyz = np.c_[xy, bed(xy) + rng.normal(0, 0.02, len(xy))]
    nodes = np.stack(np.meshgrid(*[np.linspace(0.1, 199.9, 1000)] * 2), axis=-1).reshape(-1, 2)
    methods = {
        "Leadline": lambda: fit_surface(xyz).predict(nodes)[0],
        "griddata": lambda: griddata(xy, xyz[:, 2], nodes),
    }
    for name, run in methods.items():
        wall, cpu = time.perf_counter(), time.process_time()
        z = run()
        print(
            f"{name}: {time.process_time() - cpu:.1f} CPU s, {time.perf_counter() - wall:.1f} s, "
            f"RMSE {1000 * np.sqrt(np.nanmean((z - bed(nodes)) ** 2)):.1f} mm, "
            f"peak so far {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["river", "speed"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--gmt", default="gmt")
    options = parser.parse_args()
    {"river": river, "speed": speed}[options.task](options)
