"""Compare scan strategies on simulated sounders: `python benchmarks/scanning.py PART`.

accuracy  error against max-sigma, coverage, stopping and false echoes
measured  80 pings against max-sigma's 120, on held-out measured beds
beam      a beam whose width is told 30% off, sharp or soft
rescans   a rescan after a new hole has opened, against a fresh scan
curves    error against pings and against rig seconds, as a picture
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scanning_beds import FIRST_SEED, MADE, NAMES, REAL, make_bed, with_new_hole
from threadpoolctl import threadpool_limits

from leadline import Planner
from leadline.core.ping import Reach
from leadline.reporting.figures import new_figure
from leadline.scanning.disc import sunflower
from leadline.simulation.rig import SERVOS, SimulatedRig
from leadline.surfaces.linear import interpolate_linearly

TOLERANCES = dict.fromkeys(MADE, 0.0015) | {
    "reef": 0.2,
    "cobbles": 0.2,
    "river": 0.04,
    "sand": 0.04,
}
MOST_PINGS = 300
CURVE_BEDS = ("cone", "bank", "dunes", "mounds", "river")


def measure(planner, bed, rig):
    xy = sunflower(2000, bed.radius)
    truth, echoes = bed.height(xy), planner.echoes()
    height, sigma = planner.surface().predict(xy)
    linear = interpolate_linearly(echoes[np.isfinite(echoes[:, 0])], xy)
    return {
        "pings": len(planner.pings),
        "seconds": rig.clock_s,
        "rmse": float(np.sqrt(np.mean((height - truth) ** 2))),
        "linear": float(np.sqrt(np.mean((linear - truth) ** 2))),
        "covered": float(np.mean(np.abs(height - truth) <= 1.96 * sigma)),
    }


def scan(bed, seed, beam, marks=(60, 120), told=1.0, travel=0, stop=0, faults=(), **settings):
    """Results at each of `marks` pings, and with `stop` also where the tolerance was met.

    A width that is `told` truly is also known to be exact.
    """
    rig = SimulatedRig(bed, beam, seed=seed, **dict(faults))
    settings["reach"] = SERVOS if travel else Reach()
    settings["tolerance"] = TOLERANCES[bed.name] if stop else None
    settings["beam_sigma_deg"] = 0 if told == 1 else None
    planner = Planner(bed.radius, told * beam, seed, **settings)
    results = {}
    for count in range(1, max(*marks, MOST_PINGS * stop) + 1):
        planner.tell_many([rig.ping(*planner.ask())])
        if count in marks:
            results[str(count)] = measure(planner, bed, rig)
        if "stop" not in results and planner.done:
            results["stop"] = measure(planner, bed, rig)
        if "stop" in results and (count >= max(marks) or not stop):
            break
    return results


def rescan(bed, seed, beam):
    """Errors over those of a fresh 120 pings, and coverage, at 40 and 60 pings."""
    rig, old = (
        SimulatedRig(bed, beam, seed=seed + 1000),
        Planner(bed.radius, beam, beam_sigma_deg=0),
    )
    for _ in range(120):
        old.tell_many([rig.ping(*old.ask())])
    changed = with_new_hole(bed, seed)
    fresh = scan(changed, seed, beam, (120,))["120"]["rmse"]
    results = scan(changed, seed, beam, (40, 60), earlier=old.surface())
    return {mark: each | {"rmse": each["rmse"] / fresh} for mark, each in results.items()}


def scans(options, names, seeds, beam, scan=scan, **settings):
    """A list of results for each bed, read from the cache if they are there."""

    def one(name, seed):
        key = "-".join(map(str, (scan.__name__, name, seed, beam, *settings.items())))
        path = options.cache / f"{key}.json" if options.cache else None
        if path and path.exists():
            return json.loads(path.read_text())
        results = scan(make_bed(name, seed, options.data), seed, beam, **settings)
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(results))
        return results

    return [[one(name, FIRST_SEED + seed) for seed in range(seeds)] for name in names]


def table(results, mark, key="rmse"):
    """(beds, seeds)."""
    return np.array([[result[str(mark)][key] for result in bed] for bed in results])


def geometric(values, axis=None):
    return np.exp(np.log(values).mean(axis=axis))


def accuracy(options):
    for beam in (0, 5):
        theirs = scans(options, NAMES, options.seeds, beam, strategy="max-sigma")
        ours = scans(options, NAMES, options.seeds, beam, stop=1)
        print_ratios(beam, ours, theirs)
        print_stops(ours)
    fishy = scans(options, NAMES, 1, 5, marks=(120,), faults={"false_echoes": 0.05})
    ratios = table(fishy, 120) / table(ours, 120)[:, :1]
    print(f"5% false echoes: RMSE x{geometric(ratios):.2f}, at worst {ratios.max():.2f}", end="")
    print(f", covered {table(fishy, 120, 'covered').mean():.0%}")


def measured(options):
    theirs = scans(options, REAL, options.seeds, 0, strategy="max-sigma")
    print_by_bed("80/120", REAL, scans(options, REAL, options.seeds, 0, marks=(80,)), 80, theirs)


def beam(options):
    for edge, faults in (("Sharp", {}), ("Soft", {"faults": {"threshold_db": -13}})):
        theirs = scans(options, NAMES, options.seeds, 5, strategy="max-sigma", **faults)
        for told in (0.7, 1.3):
            ours = scans(options, NAMES, options.seeds, 5, marks=(120,), told=told, **faults)
            print_by_bed(f"{edge}, told x{told}", NAMES, ours, 120, theirs)


def rescans(options):
    results = scans(options, NAMES, options.seeds, options.beam, rescan)
    for mark in (40, 60):
        print_by_bed(f"{mark} pings", NAMES, results, mark)


def print_by_bed(label, names, ours, mark, theirs=None):
    ratios = table(ours, mark) / (table(theirs, 120) if theirs else 1)
    covered, real = table(ours, mark, "covered"), np.isin(names, REAL)
    print(f"\n{label}: bed, ratio of errors, covered")
    for name, rows in [
        *zip(names, range(len(names)), strict=True),
        ("measured", real),
        ("all", ...),
    ]:
        print(f"| {name} | {geometric(ratios[rows]):.3f} | {covered[rows].mean():.1%} |")


def print_ratios(beam, ours, theirs):
    base = table(theirs, 120)
    ratios = [table(ours, 60) / base, table(ours, 120) / base, table(ours, 60) / table(theirs, 60)]
    covered = [table(ours, mark, "covered") for mark in (60, 120)]
    print(f"\nBeam {beam}°: bed, max-sigma (mm), 60/120, 120/120, 60/60, covered at 60 and 120")
    for name, rows in [*zip(NAMES, range(len(NAMES)), strict=True), ("all", slice(None))]:
        cells = [f"{1000 * geometric(base[rows]):.1f}"]
        cells += [f"{geometric(ratio[rows]):.3f}" for ratio in ratios]
        cells += [f"{share[rows].mean():.1%}" for share in covered]
        print("|", " | ".join([name, *cells]), "|")
    equal = np.array(ratios[1:])
    print(f"Maps over 10% worse at equal pings: {(equal > 1.1).sum()} of {equal.size}", end="")
    print(f", the worst x{equal.max():.2f}")
    print(f"Maps at 120 covered under 90%: {(covered[1] < 0.9).sum()}", end="")
    print(f", over 99%: {(covered[1] > 0.99).sum()}, of {base.size}")
    print(f"Max-sigma covers {table(theirs, 120, 'covered').mean():.0%}")


def print_stops(results):
    stops = [
        (result["stop"]["pings"], result["stop"]["rmse"] / TOLERANCES[name])
        for name, bed in zip(NAMES, results, strict=True)
        for result in bed
        if "stop" in result
    ]
    pings, shares = np.array(stops).T
    print(
        f"Stopped within {MOST_PINGS} pings: {len(stops)}, of which {(shares <= 1).sum()} met the "
        f"tolerance; median {np.median(pings):.0f} pings, error {np.median(shares):.2f} of it, "
        f"worst {shares.max():.2f}"
    )


def curves(options):
    marks = (30, 60, 120)
    lines = {
        "adaptive": {"marks": marks},
        "adaptive, counting travel": {"marks": marks, "travel": 1},
        **{name: {"strategy": name, "marks": marks} for name in ("max-sigma", "sobol", "random")},
        "sweep": {"strategy": "sweep", "marks": (120, 1000, 20_000)},
    }
    figure = new_figure(10, 6.5)
    for beam, axes in zip((0, 5), figure.subplots(2, 2, sharey="row"), strict=True):
        for label, settings in lines.items():
            results = scans(options, CURVE_BEDS, 1, beam, **settings)
            for key in ("rmse", "linear") if label in ("sweep", "sobol") else ("rmse",):
                pings, seconds, error = (
                    np.array([geometric(table(results, mark, what)) for mark in results[0][0]])
                    for what in ("pings", "seconds", key)
                )
                name = label + (", linear" if key == "linear" else "")
                print(beam, name, pings.round(), seconds.round(), (1000 * error).round(2))
                for axis, cost in zip(axes, (pings, seconds), strict=True):
                    axis.loglog(cost, 1000 * error, "o-" if key == "rmse" else "x:", label=name)
        for axis, cost in zip(axes, ("Pings", "Rig seconds"), strict=True):
            axis.set(xlabel=cost, title=f"{beam}° beam" if beam else "Pencil beam")
            axis.grid(alpha=0.3)
        axes[0].set_ylabel("RMS error (mm)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(options.picture, dpi=80)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, measured, beam, rescans, curves)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--beam", type=float, default=0, help="for rescans, in degrees")
    parser.add_argument("--cache", type=Path, help="keep each scan's results in this folder")
    parser.add_argument("--picture", type=Path, default=Path("scanning-curves.png"))
    arguments = parser.parse_args()
    with threadpool_limits(1):
        parts[arguments.part](arguments)
