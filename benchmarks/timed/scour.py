"""Measuring scour.

A simulated hole round a pile is partly in shadow. No peer finds and measures holes by itself.
"""

import numpy as np
from timing import Call
from timing import leadline as cli

import leadline


def write_pier(path, count):
    from leadline.simulation.holes import KnownHole

    np.savetxt(path, KnownHole().survey(np.random.default_rng(100), count, shadow_deg=30), "%.3f")


def loaded(path):
    return leadline.measure_scour, leadline.read(path)


def measure(given):
    given[0](given[1])


def run(bench):
    for title, count in (("30,000", 30_000), ("1M", 1_000_000)):
        path = bench.input(f"pier-{count}.xyz", write_pier, count)
        bench.compare(f"`measure_scour`, {title} soundings", Call(measure, path, setup=loaded))
        bench.compare(f"`leadline scour`, {title} soundings, text", cli("scour", path, "-o", "out"))
