"""How right a chart's volumes and high spots are: `python benchmarks/chart.py`.

Shapes with analytic volumes are sounded at random. Solids are raised out of measured beds, which
are then sounded over a falling tide, written as text and reduced by a table.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import measured
import numpy as np
import shapely
from hazards import PLOT, SET_ASIDE, TUNED_ON, lay_solids, soundings

import leadline
from leadline.charting import make_chart

BERTH = shapely.box(4, 4, 56, 36)
TOE = shapely.box(10, 14, 50, 26)
# Each has its bed, its options for a design of 10 m, and its volume above that design.
SHAPES = {
    "Cone, 1 in 4": (lambda x, y: 3 - np.hypot(x - 30, y - 20) / 4, {}, np.pi * 12**2),
    "Cone, 1 in 1.5": (lambda x, y: 3 - np.hypot(x - 30, y - 20) / 1.5, {}, np.pi * 4.5**2),
    "Wedge": (lambda x, y: (x - 36) / 20, {}, 20 / 2 * 32),
    "Channel, sides 1 in 3": (
        lambda x, y: 2 + 0 * x,
        {"boundary": TOE, "side_slope": 3},
        2 * TOE.area + 6 * TOE.length + np.pi * 6**2 * 2 / 3,
    ),
}
START = 1_773_050_400


def volumes(name, spacing, scenes):
    (bed, options, truth), errors, held = SHAPES[name], [], 0
    for seed in range(scenes):
        rng = np.random.default_rng(seed)
        xy = rng.uniform(0, (60, 40), (int(2400 / spacing**2), 2))
        xyz = np.c_[xy, bed(*xy.T).clip(-0.5) - 10 + rng.normal(0, 0.03, len(xy))]
        found = make_chart(xyz, design_depth=10, datum_sigma=0, **{"boundary": BERTH, **options})
        errors.append(found.clearance.above_design.value / truth - 1)
        held += found.clearance.above_design.holds(truth)
    print(f"| {name} | {spacing} | {max(errors, key=abs):+.2%} | {held} of {scenes} |")


def over_a_falling_tide(xyz, folder):
    """Two hours from west to east, on the ebb of a 4 m tide that is read every 10 minutes."""

    def tide(seconds):
        return 2.5 - 2 * np.sin(2 * np.pi * (seconds - 2000) / 44_700)

    seconds, readings = 7200 * xyz[:, 0] / xyz[:, 0].max(), np.arange(-600, 8000, 600)
    rows = np.c_[xyz[:, :2], tide(seconds) - xyz[:, 2], START + seconds]
    np.savetxt(folder / "berth.csv", rows, "%.3f", ",", header="x,y,depth,time", comments="")
    table = np.c_[START + readings, tide(readings)]
    np.savetxt(folder / "tide.csv", table, "%.2f", ",", header="time,height", comments="")
    return leadline.read(folder / "berth.csv", tide=folder / "tide.csv", units="m")


def high_spots(name, spacing, scenes):
    """The design lies just above the bare bed. A solid counts if 3 soundings are shoaler."""
    tally, plots = Counter(), 2 if spacing == 0.1 else 4
    for seed in range(scenes):
        rng = np.random.default_rng([seed, 20])
        xyz = soundings(name, plots, spacing, rng)
        design = xyz[:, 2].max() + 0.02
        laid = list(lay_solids(xyz, plots, SET_ASIDE if "EM2040" in name else TUNED_ON, rng))
        xyz[:, 2] = xyz[:, 2].clip(max=-0.5)
        with TemporaryDirectory() as folder:
            cloud = over_a_falling_tide(xyz, Path(folder))
        berth = shapely.box(0, 0, PLOT * plots, PLOT * plots)
        found = make_chart(cloud, design_depth=-design, boundary=berth).clearance
        spots = np.reshape([spot.xyz for spot in found.high_spots], (-1, 3))
        explained = np.zeros(len(spots), bool)
        for kind, length, rows, _ in laid:
            outline = shapely.MultiPoint(xyz[rows, :2]).convex_hull.buffer(0.05)
            explained |= (on_it := shapely.contains_xy(outline, *spots[:, :2].T))
            if (shoaler := np.count_nonzero(xyz[rows, 2] > design)) < 3:
                continue
            error = xyz[rows, 2].max() - spots[on_it, 2].max(initial=-np.inf)
            tally.update(solids=1, listed=int(on_it.any()), right=int(abs(error) <= 0.05))
            tally.update(repeats=max(int(on_it.sum()) - 1, 0))
            if abs(error) > 0.05:
                print(f"  seed {seed}: {kind} of {length:.1f} m, {shoaler} soundings, {error:.2f}")
        tally.update(false=int((~explained).sum()))
    counts = (str(tally[key]) for key in ("solids", "listed", "right", "repeats", "false"))
    print(f"| {name} | {spacing} | {' | '.join(counts)} |")


def lake(apart):
    """Three bays and an uneven floor, sounded on wandering lines as far as 1 m of water."""

    def depth(x, y):
        bays = np.sin(3 * np.arctan2(y, x)) * np.hypot(x, y).clip(0, 80) / 320
        return (1 - (np.hypot(x, y) / 100 / (1 + bays)) ** 2) * (
            8 + 2 * np.sin(x / 20) * np.cos(y / 25)
        )

    angle = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    shore = (100 + 25 * np.sin(3 * angle))[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    x, y = np.meshgrid(np.arange(-130, 130, 0.4), np.arange(-120.0, 121, apart))
    y += 1.5 * np.sin(x / 11 + y)
    xyz = np.c_[x.ravel(), y.ravel(), np.random.default_rng(0).normal(-depth(x, y), 0.04).ravel()]
    chart = make_chart(xyz[xyz[:, 2] < -1], shoreline=shore)
    grid, water = chart.seabed.grid, next(each for each in chart.water if each.depth == 0)
    truth = depth(*grid.centres().T).clip(0)
    misfit = np.sqrt(np.nanmean((chart.seabed.fitted.ravel() + truth) ** 2))
    print(f"| {apart} | {water.volume / truth.sum() / grid.cell**2 - 1:+.1%} | {misfit:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=3)
    scenes = parser.parse_args().scenes
    print("| Shape | Spacing | Worst error | In the interval |")
    for shape in SHAPES:
        for spacing in (0.2, 0.7):
            volumes(shape, spacing, scenes)
    print("\n| Bed | Spacing | Solids | Listed | Within 5 cm | Repeats | False |")
    for bed in measured.BEDS:
        for spacing in (0.1, 0.35, 0.7):
            high_spots(bed, spacing, scenes)
    print("\n| Lines apart | Volume | RMS |")
    for apart in (10, 20, 40):
        lake(apart)
