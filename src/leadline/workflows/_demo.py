"""Every main job on a built-in scene."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from leadline.change.differences.measure import measure_change
from leadline.change.scour.measure import measure_scour
from leadline.charting.chart import make_chart
from leadline.core.cloud import PointCloud
from leadline.core.origin import SIMULATED
from leadline.core.progress import Progress, silent
from leadline.io.points.files import write
from leadline.io.staging import output_folder
from leadline.reporting import change, scour, scour_verdict
from leadline.reporting.chart import wording
from leadline.reporting.chart.report import write_chart
from leadline.simulation.holes import KnownHole
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.surveys import simulate
from leadline.simulation.tank import load_bed
from leadline.workflows._detect import detect
from leadline.workflows._scan import scan

STATION_SEED = 800_000
PINGS = 80
HOLE = KnownHole()
BLOCK_DEPTH = 9.6


def demo(output: Path | str = "leadline-demo", progress: Progress = silent) -> dict[str, list[str]]:
    """Run every main job on simulated scenes, each into its own folder inside `output`.

    Returns:
        Each job's summary, by the name of its folder.
    """
    jobs = {"detect": _detect, "scan": _scan, "scour": _scour, "change": _change, "chart": _chart}
    summaries = {}
    with output_folder(output) as folder:
        for number, (name, job) in enumerate(jobs.items()):
            progress(number / len(jobs), name)
            summaries[name] = job(folder / name)
    return summaries


def _detect(folder: Path) -> list[str]:
    station, scene = folder.with_name("simulated-station.laz"), simulate(STATION_SEED)
    write(replace(scene.cloud, fields={}), station)
    tires = sum(target.label == "tire" for target in scene.targets)
    truth = f"The scene holds {len(scene.targets)} objects, {tires} of them tires."
    return [detect([station], folder).summary(), truth]


def _scan(folder: Path) -> list[str]:
    rig = SimulatedRig(load_bed("hole"), beam_deg=5, seed=0)
    again = (folder / "pings.csv").exists()  # A log is never overwritten.
    return [scan(rig, folder, pings=PINGS, resume=again).summary]


def _scour(folder: Path) -> list[str]:
    found = measure_scour(_survey(HOLE, "simulated pier", seed=0))
    scour.write_scour(found, folder)
    return [
        *scour_verdict.summary(found),
        f"The true depth is {HOLE.depth:.2f} m, and the volume {HOLE.volume:.1f} m³.",
    ]


def _change(folder: Path) -> list[str]:
    earlier = replace(HOLE, depth=1.1, reach=2.2)
    found = measure_change(_survey(earlier, "before a flood", seed=1), _survey(HOLE, "after it", 0))
    change.write_change(found, folder)
    return [
        *change.summary(found),
        f"The true net change is {earlier.volume - HOLE.volume:.1f} m³.",
    ]


def _chart(folder: Path) -> list[str]:
    """A berth with a sand bank in one corner, and a block dropped in it."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform((0, 0), (60, 36), (40_000, 2)).T
    bank = 1.4 * np.exp(-((x - 56) ** 2 + (y - 30) ** 2) / 150)
    bed = -10.4 - np.hypot(x - 60, 2 * y - 72) / 70 + bank + 0.08 * np.sin(x / 2 + np.sin(y / 3))
    z = np.where((abs(x - 22) < 1) & (abs(y - 20) < 0.8), -BLOCK_DEPTH, bed)
    cloud = PointCloud(np.c_[x, y, z + rng.normal(0, 0.01, len(z))], origins=SIMULATED)
    berth = [(5, 8), (55, 8), (55, 32), (5, 32)]
    made = make_chart(cloud, design_depth=10, boundary=berth, title="Simulated berth")
    write_chart(made, folder)
    return [*wording.summary(made), f"It holds a bank, and a block {BLOCK_DEPTH} m deep."]


def _survey(hole: KnownHole, name: str, seed: int) -> PointCloud:
    return PointCloud(
        hole.survey(np.random.default_rng(seed), half_width=8), source=name, origins=SIMULATED
    )
