"""When the alarm comes, in a simulated year with two floods that pass the trigger.

python benchmarks/monitor.py surveys|scans FOLDER [--every DAYS] [--soundings N]
"""

import argparse
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import leadline
from leadline.change import Pile
from leadline.scanning.acquire import ScanOptions, acquire_simulated
from leadline.simulation.holes import KnownHole
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import PIER_DEPTH, PIER_PILE, pier_bed

START, TRIGGER = date(2026, 1, 1), 1.5  # metres below the ambient bed
FLOODS = ((95, 1.1), (270, 1.4))  # the day of each peak, and the metres that it digs
PIER = KnownHole()


def depth_on(day):
    """A hole 0.8 m deep, which each flood digs in three days and which refills over weeks."""
    return 0.8 + sum(
        dug * np.clip((day - peak) / 3 + 1, 0, 1) * np.exp(-max(day - peak, 0) / 25)
        for peak, dug in FLOODS
    )


def survey(day, folder, soundings):
    """A point file round a 1.2 m pile, and the true lowest bed at its face."""
    hole = replace(PIER, depth=depth_on(day), reach=depth_on(day) / np.tan(np.radians(30)))
    xyz = hole.survey(np.random.default_rng(day), soundings, noise=0.02, half_width=7)
    np.savetxt(path := folder / f"{START + timedelta(day)}.xyz", xyz, "%.3f")
    turn = np.linspace(0, 2 * np.pi, 360)
    return path, hole.height(hole.pile_diameter / 2 * np.c_[np.cos(turn), np.sin(turn)]).min()


def scan(day, folder, _):
    """From 1.5 m off a pile, with a soft 5° beam and fish: 150 pings, and then rescans of 40."""
    faults = {"noise_m": 0.01, "false_echoes": 0.02, "threshold_db": -13}
    rig = SimulatedRig(pier_bed(depth_on(day)), beam_deg=5, seed=day, **faults)
    last, path = max(folder.iterdir(), default=None), folder / str(START + timedelta(day))
    first = ScanOptions(pings=150, piles=[Pile.round(*PIER_PILE)])
    options = ScanOptions(pings=40, earlier=last / "pings.csv") if last else first
    path.mkdir()
    acquire_simulated(rig, path / "pings.csv", options)
    return path, -PIER_DEPTH - depth_on(day)


def main(kind, folder, every, soundings):
    folder.mkdir(parents=True)
    days, make = range(0, 365, every), {"surveys": survey, "scans": scan}[kind]
    paths, truth = zip(*(make(day, folder, soundings) for day in days), strict=True)
    options = {"trigger": -PIER_DEPTH - TRIGGER, "dates": [path.name for path in paths]}
    if kind == "surveys":
        options = {"trigger": PIER.level - TRIGGER, "pile": (0, 0, PIER.pile_diameter)}
    for run in ("First", "Second"):
        start = time.process_time()
        found = leadline.workflows.monitor(paths, folder / "watch", **options)
        print(f"{run} run: {found.fitted} fitted in {time.process_time() - start:.1f} s of CPU")

    alarm = np.array([bool(replace(found, visits=(visit,)).alarms) for visit in found.visits])
    margin = np.array(truth) - options["trigger"]
    past, records = margin <= 0, found.piles[0].records
    first = past & ~np.r_[False, past[:-1]]
    held = [bool(r.lowest and r.lowest.holds(z)) for r, z in zip(records, truth, strict=True)]
    print(f"{len(paths)} {kind}; intervals hold {np.mean(held):.0%} of lowest beds")
    print(f"Alarm on the first past the trigger: {alarm[first].sum()} of {first.sum()}")
    print(f"Alarm on any past it: {alarm[past].sum()} of {past.sum()}")
    print(f"False alarms: {alarm[~past].sum()} of {(~past).sum()}")
    starts = alarm & ~np.r_[False, alarm[:-1]]
    spells = np.cumsum(starts) * alarm
    print(f"Spells of alarm with none past it: {len({*spells[alarm]} - {*spells[past]})}")
    errors = (
        np.array([record.lowest.value if record.lowest else np.nan for record in records]) - truth
    )
    print(
        "RMS error by quarter:",
        [f"{np.sqrt(np.mean(q**2)):.3f}" for q in np.array_split(errors, 4)],
    )
    for row in np.flatnonzero(alarm != past):
        print(f"  day {days[row]}: {records[row].trigger_status}, truly {margin[row]:+.3f} m")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["surveys", "scans"])
    parser.add_argument("folder", type=Path, help="a new folder for the surveys and the report")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--soundings", type=int, default=10_000)
    main(**vars(parser.parse_args()))
