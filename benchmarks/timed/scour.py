"""Measuring scour.

A simulated hole round a pile is partly in shadow. The bridges have a pier in a hole of its own for
each half a million soundings. No peer finds and measures holes by itself.
"""

import numpy as np
from timing import Call
from timing import leadline as cli

import leadline

SPAN, PIER_SOUNDINGS = 30.0, 500_000


def write_pier(path, count):
    from leadline.simulation.holes import KnownHole

    np.savetxt(path, KnownHole().survey(np.random.default_rng(100), count, shadow_deg=30), "%.3f")


def bridge_holes(piers):
    from leadline.simulation.holes import KnownHole

    depths = np.random.default_rng(100).uniform(0.8, 2.5, piers)
    return [KnownHole(depth, 2 * depth, slope=(0, 0.02)) for depth in depths]


def write_bridge(path, piers):
    rng, spans = np.random.default_rng(100), []
    for number, hole in enumerate(bridge_holes(piers)):
        xyz = hole.survey(rng, PIER_SOUNDINGS * 10 // 11, noise=0.02, half_width=SPAN / 2)
        spans.append((xyz + np.array([number * SPAN, 0, 0])).round(3))
    leadline.write(leadline.PointCloud(np.vstack(spans)), path)


def loaded(path):
    return leadline.measure_scour, leadline.read(path)


def measure(given):
    given[0](given[1])


def run(bench):
    for title, count in (("30,000", 30_000), ("1M", 1_000_000)):
        path = bench.input(f"pier-{count}.xyz", write_pier, count)
        bench.compare(f"`measure_scour`, {title} soundings", Call(measure, path, setup=loaded))
        bench.compare(f"`leadline scour`, {title} soundings, text", cli("scour", path, "-o", "out"))
    for piers in [10] * bench.huge + [30] * bench.large:
        path = bench.input(f"bridge-{piers}.laz", write_bridge, piers)
        title = f"`leadline scour`, {piers} piers, {piers // 2}M, LAZ"
        bench.compare(title, cli("scour", path, "-o", "out"))
