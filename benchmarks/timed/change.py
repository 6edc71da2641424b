"""Comparing two surveys.

The simulated dunes of the gridding cases are sounded twice, and a pit comes between. py4dgeo's M3C2
is given core points on Leadline's cells and vertical normals, and saves its distances alone. It
averages the points in a cylinder, where Leadline classes both surveys' soundings, checks their
alignment, finds regions and writes a report. Their [accuracy](change.md) is alike.
"""

import numpy as np
from timed.surface import write_survey
from timing import Call, python
from timing import leadline as cli

import leadline

CELL = 0.25
M3C2 = """
import logging, numpy, py4dgeo
logging.disable()

def compare(before, after, cell):
    axes = (numpy.arange(cell / 2, end, cell) for end in before.max(axis=0)[:2])
    cores = numpy.stack(numpy.meshgrid(*axes, [0.0]), axis=-1).reshape(-1, 3)
    distance, doubt = py4dgeo.M3C2(
        epochs=(py4dgeo.Epoch(before), py4dgeo.Epoch(after)),
        corepoints=cores,
        corepoint_normals=numpy.array([[0.0, 0.0, 1.0]]),
        cyl_radius=0.32,
        max_distance=1.5,
    ).run()
    return distance, doubt["lodetection"]
"""
READING = """
import sys, polars
layout = dict(has_header=False, separator=" ", comment_prefix="#")
surveys = (polars.read_csv(path, **layout) for path in sys.argv[1:3])
numpy.save("change.npy", compare(*(s.to_numpy(order="c") for s in surveys), float(sys.argv[3])))
"""


def for_leadline(*paths):
    return leadline.measure_change, *(leadline.read(path, z_down=False).xyz for path in paths)


def for_m3c2(*paths):
    exec(M3C2, names := {})
    return names["compare"], *(
        np.ascontiguousarray(leadline.read(path, z_down=False).xyz) for path in paths
    )


def compare(given):
    function, before, after = given
    function(before, after, cell=CELL)


def surveys(bench, name, count):
    before = bench.input(f"dunes-{name}", write_survey, count)
    return before, bench.input(f"dunes-later-{name}", write_survey, count, 101, 0.5)


def run(bench):
    for title, count in (("100,000", 100_000), ("1M", 1_000_000)):
        files = surveys(bench, f"{count}.xyz", count)
        ours, theirs = (Call(compare, *files, setup=setup) for setup in (for_leadline, for_m3c2))
        bench.compare(f"`measure_change`, {title} soundings each", ours, {"M3C2": theirs})
        ours = cli("change", *files, "--z-up", "-o", "out", "--cell", CELL)
        peers = {"M3C2": python("-c", M3C2 + READING, *files, CELL)}
        bench.compare(f"`leadline change`, {title} each, text", ours, peers)
    if bench.huge:
        files = surveys(bench, "15M.laz", 15_000_000)
        bench.compare(
            "`leadline change`, 15M each, LAZ", cli("change", *files, "--z-up", "-o", "out")
        )
