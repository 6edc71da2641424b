"""The demo, simulating and training.

These have no peers. Training is one short epoch, so it shows the start-up and the export.
"""

import subprocess

from timing import leadline as cli

SIMULATE = ("simulate", "--scenes", 2, "--seed", 77)


def write_scans(folder):
    subprocess.run(cli(*SIMULATE, "-o", folder).arguments, check=True, capture_output=True)


def run(bench):
    scans = bench.input("labelled", write_scans)
    for title, arguments in {
        "`leadline demo`": ("demo",),
        "`leadline simulate`, 2 scans": SIMULATE,
        "`leadline dataset`, 2 scans to COCO": ("dataset", scans, "--format", "coco", "--turns", 8),
        "`leadline evaluate`, 2 scans": ("evaluate", scans),
    }.items():
        bench.compare(title, cli(*arguments, "-o", "out"))
    bench.compare("`leadline train`, 2 scans", cli("train", scans, "--epochs", 1, "-o", "out.onnx"))
