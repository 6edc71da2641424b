"""The rig drivers against their emulators. Every figure is simulated.

python benchmarks/rigs.py calibration|emulated|pier|noisy-line|failures
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from leadline import LeadlineError, workflows
from leadline.core.ping import direction
from leadline.devices.emulators.head import Head, misaligned
from leadline.devices.emulators.rig import SERVOS, SOUNDERS, EmulatedRig, write_rig_file
from leadline.devices.geometry import Geometry
from leadline.devices.rig import Rig, open_rig, open_sounder
from leadline.devices.rigfile import read_rig
from leadline.io.pinglogs.reading import ScanSettings
from leadline.scanning.acquire import ScanOptions, acquire
from leadline.scanning.calibration import FLOOR_PINGS, scan_floor
from leadline.scanning.disc import sunflower
from leadline.scanning.floorfit import fit_floor
from leadline.simulation.rig import SimulatedRig, nearest_bed
from leadline.simulation.tank import PIER_PILE, TANK_RADIUS, KnownBed, load_bed

BEAM_DEG = 5.0
FIRST_SEED = 100  # development used lower ones
DISC = sunflower(2000, TANK_RADIUS)


class InstantHead:
    """Servos that arrive at once, with 0.1° of feedback noise, and the sounder on them."""

    def __init__(self, world, truth):
        self.world, self.truth, self.rng = world, truth, np.random.default_rng(world.seed)

    def move(self, pan_deg, tilt_deg):
        self.shafts = pan_deg, tilt_deg

    def angles(self):
        return tuple(self.rng.normal(self.shafts, 0.1))

    def measure(self):
        return self.world.echo(*self.truth.beam(*self.shafts))

    def relax(self):
        pass

    close = relax


def instant_rig(bed, seed, truth, believed):
    head = InstantHead(SimulatedRig(load_bed(bed), BEAM_DEG, seed=seed), truth)
    return Rig(head, head, believed, settle_s=0, sounding_s=0.3)


def scan(scanner, bed, seed, beam_deg=BEAM_DEG, sigma_deg=0.0):
    """The map's RMS error after 120 pings, and those pings."""
    with TemporaryDirectory() as folder:
        subject = ScanSettings(bed, TANK_RADIUS, beam_deg, beam_sigma_deg=sigma_deg)
        done = acquire(lambda _: scanner, Path(folder, "log"), subject, ScanOptions(seed=seed))
    return rms(
        done.planner.surface().predict(DISC)[0] - load_bed(bed).height(DISC)
    ), done.planner.pings


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def mean_mm(errors):
    return 1000 * np.exp(np.mean(np.log(errors), axis=0))


def calibration(seeds):
    wrong, nominal, fits = misaligned(2), Geometry(), {}
    for seed in seeds:
        pings = scan_floor(
            instant_rig("flat", seed + 1000, wrong, nominal), TANK_RADIUS, FLOOR_PINGS
        )
        fits[seed] = fit_floor([ping.reading for ping in pings], nominal, 6.5).corrections
    print("| Bed | Perfect rig | Uncalibrated | Calibrated | Calibrated ÷ perfect |")
    for bed in ("hole", "wave", "flat"):
        errors = [
            [
                scan(instant_rig(bed, seed, nominal, nominal), bed, seed)[0],
                scan(instant_rig(bed, seed, wrong, nominal), bed, seed, 6.5, None)[0],
                scan(
                    instant_rig(bed, seed, wrong, fit.apply(nominal)),
                    bed,
                    seed,
                    fit.beam_deg,
                    fit.beam_sigma_deg,
                )[0],
            ]
            for seed, fit in fits.items()
        ]
        perfect, raw, mended = mean_mm(errors)
        millimetres = (f"{error:.2f} mm |" for error in (perfect, raw, mended))
        print(f"| {bed} |", *millimetres, f"{mended / perfect:.2f} |")


def pier(seeds):
    """A head 1.5 m from a 1.5 m pile, in a hole that is 1.5 m deep on the side that it sees."""
    bed = load_bed("pier")
    without_pile = KnownBed(
        "bed", lambda xy: np.where((z := bed.height(xy)) > 0, -9, z), bed.radius
    )

    def scanned(seed, pile, folder):
        with workflows.emulate(
            rig := Path(folder, "rig.toml"), bed="pier", noise_m=0.01, seed=seed
        ):
            done = workflows.scan(rig, Path(folder, "scan"), pings=150, pile=pile, seed=seed)
        axes = [direction(ping.pan_deg, ping.tilt_deg) for ping in done.planner.pings]
        ranges = [
            [nearest_bed(each, (0, 0, 0), axis, BEAM_DEG) for axis in axes]
            for each in (bed, without_pile)
        ]
        hits = np.mean(np.diff(np.array(ranges, float), axis=0) > 0.002)
        (check,) = workflows.scour(done.log, Path(folder, "scour")).piles
        depth = np.round(check.depth, 2) if check.depth else None
        print(f"Pile {pile or 'not given'}: {hits:.1%} of pings on it; depth, low and high {depth}")

    for seed in seeds:
        for pile in (PIER_PILE, None):
            with TemporaryDirectory() as folder:
                scanned(seed, pile, folder)


@contextmanager
def emulated_rig(echo, sounder="s500", servos="maestro", **sounder_settings):
    with TemporaryDirectory() as folder, closing(EmulatedRig(Head(echo), sounder, servos)) as rig:
        tables = rig.tables(BEAM_DEG, max_range_m=3)
        tables["sounder"] |= sounder_settings
        write_rig_file(path := Path(folder, "rig.toml"), TANK_RADIUS, tables)
        yield rig, read_rig(path).config


def emulated(seeds):
    """Devices at their real speeds, with default settings."""
    cases = [(bed, seed) for bed in ("hole", "wave") for seed in seeds]

    def measure(drivers, bed, seed):
        world = SimulatedRig(load_bed(bed), BEAM_DEG, seed=seed)
        if drivers is None:
            error, pings = scan(world, bed, seed)
        else:
            with emulated_rig(world.echo, *drivers) as (_, config):
                error, pings = scan(open_rig(config), bed, seed)
        misses = [
            p.range_m - nearest_bed(world.bed, p.origin, direction(p.pan_deg, p.tilt_deg), BEAM_DEG)
            for p in pings
        ]
        return error, rms(misses)

    print("| Rig | Map RMSE | Range error, RMS |")
    pairs = [
        ("s500", "maestro"),
        ("ping1d", "dynamixel"),
        ("isa500", "pca9685"),
        ("pa500", "dynamixel"),
    ]
    for drivers in [None, *pairs]:
        with ThreadPoolExecutor(len(cases)) as pool:  # they mostly wait
            results = [pool.submit(measure, drivers, *case) for case in cases]
        error, miss = mean_mm([result.result() for result in results])
        name = " on ".join(drivers) if drivers else "direct simulation"
        print(f"| {name} | {error:.2f} mm | {miss:.2f} mm |", flush=True)


def bad_line(rng, timeout_s):
    def deliver(data):
        at = rng.randrange(len(data))
        faults = [
            [],
            [(0, data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1 :])],
            [(0, data[:at]), (0.01, data[at:])],
            [(0, data + data)],
            [(0, rng.randbytes(7) + data)],
            [(rng.uniform(1, 5) * timeout_s, data)],
        ]
        return rng.choice(faults) if rng.random() < 0.2 else [(0, data)]

    return deliver


def noisy_line(seeds, pings=100, timeout_s=0.25):
    """One reply in five is lost, damaged, split, doubled, put after garbage, or late."""

    def measure(sounder, seed):
        rng, bed, outcomes = random.Random(seed), [1.0], []
        with (
            emulated_rig(lambda *_: bed[0], sounder, timeout_s=timeout_s) as (rig, config),
            closing(open_sounder(config.sounder)) as driver,
        ):
            rig.sounder.deliver = bad_line(rng, timeout_s)
            for _ in range(pings):
                bed[0] = rng.uniform(0.4, 2.5)
                try:
                    found = driver.measure()
                    outcomes.append("right" if found and abs(found - bed[0]) < 0.006 else "wrong")
                except LeadlineError:
                    outcomes.append("error")
        return outcomes

    with ThreadPoolExecutor(len(SOUNDERS) * len(seeds)) as pool:
        runs = {name: [pool.submit(measure, name, seed) for seed in seeds] for name in SOUNDERS}
    print("| Sounder | Right | Clear error | Wrong |")
    for name, results in runs.items():
        outcomes = [outcome for result in results for outcome in result.result()]
        print(f"| {name} |", *(f"{outcomes.count(kind)} |" for kind in ("right", "error", "wrong")))


def failures(_):
    """Seconds from a lasting fault until the error, with the rig closed, at default settings."""

    def measure(device, fault):
        part = "sounder" if device in SOUNDERS else "servos"
        with emulated_rig(lambda *_: 0.5, **{part: device}) as (rig, config):
            scanner, port = open_rig(config), getattr(rig, part)
            scanner.ping(0, 10)
            started = time.monotonic()
            if fault == "pulled cable":
                port.close()
            elif fault == "stall":
                rig.head.tilt.jammed = True
            else:
                port.deliver = lambda data: [(0, b"\xaa" * len(data))] * (fault == "garbage")
            try:
                with closing(scanner):
                    scanner.ping(30, 30)
            except LeadlineError:
                return f"{time.monotonic() - started:.1f} s"
        return "no error"

    print("| Device | Silence | Garbage | Pulled cable | Stall |")
    for device in [*SOUNDERS, *SERVOS]:
        faults = ["silence", "garbage", "pulled cable"] + ["stall"] * (device in SERVOS)
        with ThreadPoolExecutor(len(faults)) as pool:
            print(f"| {device} |", " | ".join(pool.map(measure, [device] * 4, faults)), "|")


if __name__ == "__main__":
    parts = {
        f.__name__.replace("_", "-"): f for f in (calibration, emulated, pier, noisy_line, failures)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    chosen = parser.parse_args()
    parts[chosen.part](range(chosen.first_seed, chosen.first_seed + chosen.seeds))
