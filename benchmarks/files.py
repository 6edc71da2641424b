"""Time to read a 1.5-million-point station, beside other readers.

    python benchmarks/files.py [--cpu]

Each figure is the best of three. `--cpu` counts CPU seconds, for a machine that is not quiet.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import leadline

POINTS = 1_500_000
CPU = "--cpu" in sys.argv


def best(work, repeats=3):
    clock = (lambda: sum(os.times()[:4])) if CPU else time.perf_counter
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def make_files(folder):
    rng = np.random.default_rng(0)
    xyz = (rng.normal(0, 1, (POINTS, 3)) * (6, 6, 0.2) - (0, 0, 2)).round(3)
    cloud = leadline.PointCloud(xyz, fields={"intensity": rng.integers(0, 30_000, POINTS)})
    for suffix in ("xyz", "laz", "ply", "pcd", "e57"):
        leadline.write(cloud, folder / f"station.{suffix}")
    leadline.write(cloud.select(np.arange(50_000)), folder / "small.xyz")
    text = (folder / "station.xyz").read_text()
    (folder / "commas.csv").write_text("X;Y;Z;I\n" + text.replace(" ", ";").replace(".", ","))
    (folder / "aligned.xyz").write_text(text.replace(" ", "   "))
    (folder / "spoilt.xyz").write_text(text + "sonar stopped\n" + text[: text.index("\n") + 1])


def peers():
    import laspy
    import open3d
    import polars
    import pye57

    def with_open3d(path):
        return open3d.io.read_point_cloud(str(path))

    text = {"numpy.loadtxt": np.loadtxt, "Open3D": with_open3d}
    return {
        "station.xyz": {
            **text,
            "Polars, told the layout": lambda p: polars.read_csv(
                p, has_header=False, separator=" "
            ).to_numpy(),
        },
        "small.xyz": text,
        "aligned.xyz": text,
        "commas.csv": {},
        "spoilt.xyz": {},
        "station.laz": {"laspy": lambda path: laspy.read(path).xyz},
        "station.ply": {"Open3D": with_open3d},
        "station.pcd": {"Open3D": with_open3d},
        "station.e57": {
            "pye57": lambda p: pye57.E57(str(p)).read_scan(0, ignore_missing_fields=True)
        },
    }


def whole_process(path):
    """Seconds from the shell to a count and an extent."""
    commands = {"leadline info": [sys.executable, "-m", "leadline", "info", path]}
    if pdal := shutil.which("pdal"):
        reader = {"type": "readers.text", "filename": str(path), "header": "X Y Z Intensity"}
        stages = [reader if path.suffix == ".xyz" else str(path), {"type": "filters.info"}]
        path.with_suffix(".json").write_text(json.dumps(stages))
        commands["pdal"] = [pdal, "pipeline", path.with_suffix(".json")]
    return {
        name: best(lambda command=command: subprocess.run(command, check=True, capture_output=True))
        for name, command in commands.items()
    }


def show(name, times):
    print(f"{name:13}", ", ".join(f"{reader} {seconds:.3f} s" for reader, seconds in times.items()))


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_files(folder)
        for name, others in peers().items():
            readers, path = {"Leadline": leadline.read, **others}, folder / name
            show(name, {key: best(lambda f=f, path=path: f(path)) for key, f in readers.items()})
        for name in ("station.xyz", "small.xyz", "station.laz"):
            show(name, whole_process(folder / name))


if __name__ == "__main__":
    main()
