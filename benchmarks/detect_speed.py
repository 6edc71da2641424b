"""Whole-process time and memory of `leadline detect`, beside the open peers, on simulated scans.

Needs the `bench` extra, and `pdal` on the PATH. Linux only, for the memory figure.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

RUNS = 3
STATIONS = {"small": (15, 1.5), "station": (40, 0.115)}  # the scene's side, and the pan step


def write_station(path, side, pan_step_deg):
    import polars

    from leadline.simulation import sensors, surveys
    from leadline.simulation.echoes import Acoustics
    from leadline.simulation.scene import make_scene

    rng = np.random.default_rng(900_000)
    scene = make_scene(rng, objects=2 * side, side=side)
    head = surveys.head_above(scene, (0, 0), 2)
    xyz = surveys.scan(rng, scene, sensors.tripod(head, pan_step_deg), Acoustics(), head).cloud.xyz
    table = polars.DataFrame(xyz).with_columns(intensity=rng.integers(500, 30_000, len(xyz)))
    table.write_csv(path, include_header=False, separator=" ", float_precision=3)
    print(f"\n{len(xyz):,} points")


def whole_process(command):
    """The best wall time, and the peak memory in MB."""
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        assert status == 0, command
    return min(times), usage.ru_maxrss / 1024


def in_python(path):
    import leadline

    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        leadline.detect(leadline.read(path))
        times.append(time.perf_counter() - start)
    print(f"| `leadline.detect(leadline.read(path))`, imports done | {min(times):.2f} s | |")


def apart(function, *arguments):
    """Run in another process, since a child's peak memory starts from its parent's."""
    from multiprocessing import Process

    process = Process(target=function, args=arguments)
    process.start()
    process.join()


def compare(folder, name):
    path = folder / f"{name}.txt"
    apart(write_station, path, *STATIONS[name])
    detect = [sys.executable, "-m", "leadline", "detect", path, "-o"]
    pdal = ["pdal", "translate", path, folder / "out.las", "outlier", "smrf"]
    commands = {
        "`leadline detect`": [*detect, folder / f"{name}-report"],
        "`leadline detect --no-report`": [*detect, folder / name, "--no-report"],
        "Open3D + CSF + DBSCAN": [
            sys.executable,
            Path(__file__).with_name("ground_filters.py"),
            path,
        ],
        "PDAL outlier + SMRF": [
            *pdal,
            "--readers.text.header=X Y Z Intensity",
            "--filters.smrf.cell=0.25",
            "--filters.smrf.window=2",
        ],
    }
    for title, command in commands.items():
        print("| {} | {:.2f} s | {:.0f} MB |".format(title, *whole_process(command)), flush=True)
    apart(in_python, path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for station in STATIONS:
            compare(Path(scratch), station)
