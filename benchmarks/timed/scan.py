"""Scanning.

A simulated 5° beam. A ping's time is Leadline's mean over pings 400 to 600, which hold a whole
cycle of refits. scikit-learn's is one refit to 500 echoes and a prediction at 4,000 places: cold
from a fair guess, warm from the last ping's optimum. Whole scans have no peer.
"""

import pickle
import time

import numpy as np
from timing import Call
from timing import leadline as cli

import leadline

SEED = 100  # the planner was tuned on seeds below 10


def write_pings(path, bed_name, data):
    """A scan's first 600 pings, and where the first 500 that were believed met the bed."""
    from scanning_beds import make_bed

    from leadline.simulation.rig import SimulatedRig

    bed = make_bed(bed_name, SEED, data)
    planner, rig, longest = leadline.Planner(bed.radius, 5), SimulatedRig(bed, 5), 0
    for _ in range(600):
        start = time.process_time()
        planner.tell_many([rig.ping(*planner.ask())])
        longest = max(longest, time.process_time() - start)
    path.with_suffix(".pause").write_text(f"{longest:.1f} s")
    echoes = planner.echoes()
    kept = bed.radius, planner.pings, echoes[np.isfinite(echoes[:, 0])][:500]
    path.write_bytes(pickle.dumps(kept))


def at_400_pings(path):
    radius, pings, _ = pickle.loads(path.read_bytes())
    planner = leadline.Planner(radius, 5)
    think((planner, pings[:400]))
    return planner, pings[400:]


def think(state):
    planner, pings = state
    for each in pings:
        planner.tell_many([each])
        planner.ask()


def with_kernel(path, warm):
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

    from leadline.scanning.disc import sunflower

    radius, _, xyz = pickle.loads(path.read_bytes())
    kernel, places = ConstantKernel() * RBF(radius / 4) + WhiteKernel(0.01), sunflower(4000, radius)
    return refit((kernel, xyz[:-1], places)) if warm else kernel, xyz, places


def refit(state):
    from sklearn.gaussian_process import GaussianProcessRegressor

    kernel, xyz, places = state
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(xyz[:, :2], xyz[:, 2])
    model.predict(places, return_std=True)
    return model.kernel_


def scan_hole():
    from leadline.simulation.rig import SimulatedRig
    from leadline.simulation.tank import load_bed

    leadline.scan(SimulatedRig(load_bed("hole"), 5), "out")


def write_floor(folder):
    """An emulated rig's file, and its log of a flat floor."""
    from leadline.workflows import calibrate, emulate

    with emulate(folder / "rig.toml", bed="flat", servos="dynamixel"):
        calibrate(folder / "rig.toml", pings=60)


def run(bench):
    pauses = []
    for bed in ("scour", "dunes"):
        path = bench.input(f"pings-{bed}.pickle", write_pings, bed, bench.data)
        pauses.append(f"{path.with_suffix('.pause').read_text()} on `{bed}`")
        peers = {
            f"scikit-learn, {name}": Call(refit, path, name == "warm", setup=with_kernel)
            for name in ("cold", "warm")
        }
        ours = Call(think, path, setup=at_400_pings, per=200)
        bench.compare(f"`Planner`, a ping, `{bed}` bed", ours, peers)
    bench.compare("`scan()`, 120 pings and the report", Call(scan_hole))
    bench.compare("`leadline scan`, the same", cli("scan", "--simulate", "hole", "-o", "out"))
    floor = bench.input("floor", write_floor)
    fit = cli("calibrate", "--rig", floor / "rig.toml", "--log", floor / "rig.floor-1.csv")
    bench.compare("`leadline calibrate --log`, 60 pings", fit)
    bench.say(f"The longest pause in 600 pings, for a refit: {', '.join(pauses)}.")
