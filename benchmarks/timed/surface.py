"""Gridding a bed.

Simulated dunes and ripples have 25 scattered soundings a square metre, with 20 mm of noise, and go
to cells of 0.2 m. The ripples leave almost nothing to merge, which is Leadline's slow case. The
river bed is measured, and goes to cells of 0.1 m. GMT runs `blockmean` and `surface -T0.35`; SciPy
interpolates linearly. Neither screens the soundings or gives a sigma, and both are
[less accurate](surfaces.md). PyKrige, which gives one, uses its 24 nearest soundings.
"""

import numpy as np
from timing import Call, Command, python
from timing import leadline as cli

import leadline

DENSITY, CELL = 25, 0.2
GRIDDATA = """
import sys, numpy, polars, rasterio
from scipy.interpolate import griddata
xyz = polars.read_csv(sys.argv[1], has_header=False, separator=" ", comment_prefix="#").to_numpy()
cell = float(sys.argv[2])
low, high = xyz.min(axis=0), xyz.max(axis=0)
x, y = (numpy.arange(cell / 2, high[axis] - low[axis], cell) for axis in (0, 1))
z = griddata(xyz[:, :2] - low[:2], xyz[:, 2], tuple(numpy.meshgrid(x, y)))
place = rasterio.Affine(cell, 0, low[0], 0, cell, low[1])
with rasterio.open("bed.tif", "w", "GTiff", len(x), len(y), 1, None, place, "float32") as file:
    file.write(z, 1)
"""


def dunes(xy):
    return 0.3 * np.sin(xy[:, 0] + 2 * np.sin(xy[:, 1] / 2)) + 0.05 * np.sin(5 * xy[:, 1])


def write_survey(path, count, seed=100, pit=0.0):
    """A square, sounded a strip at a time."""
    side = np.sqrt(count / DENSITY)

    def parts():
        for start in range(0, count, 1_000_000):
            rng, size = np.random.default_rng([seed, start]), min(count - start, 1_000_000)
            along, across = rng.uniform(
                (start / count, 0), ((start + size) / count, 1), (size, 2)
            ).T
            xy = side * np.c_[across, along]
            lowered = pit * np.exp(-(((xy - side / 2) / (side / 16)) ** 2).sum(axis=1))
            xyz = np.c_[xy, dunes(xy) - lowered + rng.normal(0, 0.02, size)]
            yield xyz.round(3), {}

    leadline.write(leadline.Stream(parts, count), path)


def gmt(path, low, high, cell):
    grid = f"-R{low[0]}/{high[0]}/{low[1]}/{high[1]} -I{cell}"
    steps = f'gmt blockmean "$1" {grid} -bo | gmt surface -bi3 {grid} -T0.35 -Gbed.nc'
    return Command("sh", "-c", steps, "sh", path)


def loaded(path, cell):
    import scipy.interpolate  # noqa: F401

    leadline.surfaces.map_bed  # noqa: B018
    xyz = leadline.read(path, z_down=False).xyz
    xyz = xyz - xyz.min(axis=0)
    axes = (np.arange(cell / 2, end, cell) for end in xyz.max(axis=0)[:2])
    return xyz, np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


def with_leadline(given):
    leadline.surfaces.map_bed(leadline.fit_surface(given[0]), CELL)


def with_griddata(given):
    from scipy.interpolate import griddata

    griddata(given[0][:, :2], given[0][:, 2], given[1])


def with_pykrige(given):
    from pykrige import OrdinaryKriging

    kriging = OrdinaryKriging(*given[0].T, variogram_model="exponential")
    kriging.execute("points", *given[1].T, backend="C", n_closest_points=24)


def run(bench):
    small, million = (
        bench.input(f"dunes-{count}.xyz", write_survey, count) for count in (2_500, 1_000_000)
    )
    for title, path, peers in (
        ("2,500", small, {"SciPy `griddata`": with_griddata, "PyKrige": with_pykrige}),
        ("1M", million, {}),
    ):
        ours = Call(with_leadline, path, CELL, setup=loaded)
        calls = {name: Call(work, path, CELL, setup=loaded) for name, work in peers.items()}
        bench.compare(f"`fit_surface` and `map_bed`, {title} soundings", ours, calls)
    cases = [("1M soundings, text", million, (0, 0), (200, 200), CELL)]
    if (river := bench.data / "river-bed" / "dunes-and-boulders.xyz").exists():
        cases.insert(
            0, ("river bed, 51,108 soundings", river, (82126, 530169), (82147, 530201), 0.1)
        )
    for title, path, low, high, cell in cases:
        peers = {"GMT": gmt(path, low, high, cell), "SciPy": python("-c", GRIDDATA, path, cell)}
        ours = cli("surface", path, "--z-up", "-o", "bed.tif", "--cell", cell)
        bench.compare(f"`leadline surface`, {title}", ours, peers)
    for millions in [15] * bench.large + [100] * bench.huge:
        path = bench.input(f"dunes-{millions}M.laz", write_survey, millions * 10**6)
        bench.compare(
            f"`leadline surface`, {millions}M, LAZ", cli("surface", path, "--z-up", "-o", "bed.tif")
        )
