"""Monitoring.

Six monthly surveys of a simulated pier have 30,000 soundings each. Run again, the command fits
none of them, and only writes its series and report.
"""

import shutil

import numpy as np
from timing import Call
from timing import leadline as cli

import leadline

PILE, TRIGGER = (0, 0, 1.2), -11


def write_surveys(folder):
    from leadline.simulation.holes import KnownHole

    folder.mkdir()
    for month in range(1, 7):
        xyz = KnownHole(depth=1 + month / 10).survey(np.random.default_rng(month), 30_000)
        np.savetxt(folder / f"2026-{month:02}-01.xyz", xyz, "%.3f")


def monitor(files, output="out"):
    leadline.workflows.monitor(files, output, pile=PILE, trigger=TRIGGER)


def write_records(folder, files):
    monitor(files, folder)


def with_records(files, records):
    leadline.workflows.monitor  # noqa: B018
    shutil.copytree(records, "out")
    return files


def run(bench):
    from leadline.tiles.workfolder import build

    files = sorted(bench.input("monthly", write_surveys).iterdir())
    first = cli("monitor", *files, "-o", "out", "--pile", *PILE, "--trigger", TRIGGER)
    bench.compare("`leadline monitor`, 6 surveys", first)
    records = bench.input(f"monthly-{build()[:8]}", write_records, files)  # another build refits
    bench.compare("`monitor()`, the same again", Call(monitor, files, records, setup=with_records))
