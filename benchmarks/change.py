"""Change against truth and against py4dgeo's M3C2.

python benchmarks/change.py [--data ../shared/data] [--scenes 6] [--only dunes] [--seed 100]
"""

import argparse
import contextlib
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import measured
import numpy as np

import leadline
from leadline import measure_change
from leadline.change.differences import comparison, overlap

BEDS = {
    "river": "river-bed/dunes-and-boulders.xyz",
    "bay": "multibeam/r2sonic-bay.laz",
    "sand": "multibeam/em2040c-sand.laz",
    "cobbles": "cobbles/otira.laz",
}
HAZARDS = {  # with their lengths
    **{"sunken-ship": 12, "car-pickup": 5, "car-hatchback": 4, "slab": 6, "cube": 2, "stub": 1},
    **{"tire": 1, "anchor": 2, "rock-scan-a": 1.5, "rock-scan-b": 0.7, "barrel": 0.9, "torpedo": 5},
}
SIDE = 40.0


def sound(rng, bed, count, noise=0.02):
    xy = rng.uniform(0, SIDE, (count, 2))
    return np.c_[xy, bed(*xy.T) + rng.normal(0, noise, count)]


def true_volumes(before, after, width=SIDE, length=SIDE):
    x, y = np.meshgrid(*((np.arange(1000) + 0.5) * side / 1000 for side in (width, length)))
    rise = (after(x, y) - before(x, y)) * width * length
    return (-rise).clip(min=0).mean(), rise.clip(min=0).mean()


def scored(change, truths):
    """For erosion and deposition: the error, whether the interval holds, and significance."""
    return [
        (abs(volume.value / truth - 1), volume.holds(truth), volume.low > 0)
        for volume, truth in zip((change.erosion, change.deposition), truths, strict=True)
    ]


def report(name, rows):
    errors, held, significant = np.array(rows).T
    print(
        f"{name}: error median {np.median(errors):.1%}, worst {errors.max():.1%}; "
        f"of {len(rows)}, held {held.sum():.0f} and significant {significant.sum():.0f}",
        flush=True,
    )


def alarmed(change):
    return bool(change.objects) or not all(each.holds(0) for each in change.volumes.values())


def splits(options):
    """Each measured bed's soundings, dealt into two surveys: evenly, or 15 to 85."""
    for name, path in BEDS.items():
        xyz = leadline.read(options.data / path, z_down=False).xyz
        for rng, share in zip(options.rngs(), np.resize([0.5, 0.15, 0.85], 99), strict=False):
            first = rng.random(len(xyz)) < share
            yield name, rng, xyz[first], xyz[~first]


def unchanged(options):
    alarms = defaultdict(list)
    for name, _, before, after in splits(options):
        alarms[name].append(alarmed(measure_change(before, after)))
    for name, runs in alarms.items():
        print(f"Unchanged {name}: change in {sum(runs)} of {len(runs)}")


def horseshoe_and_wake(rng, centre, size):
    """A crescent-shaped hole and the bar behind it, as a function of x and y."""
    depth, turn = size * rng.uniform(0.08, 0.2), np.exp(2j * np.pi * rng.random())

    def rise(x, y):
        place = (x - centre[0] + 1j * (y - centre[1])) * turn / size
        ring = (1 - np.abs(np.abs(place + 0.4) - 0.45) / 0.4).clip(min=0)
        hole = ring * (0.55 - 0.45 * np.cos(np.angle(place + 0.4)))
        bar = (1 - ((place.real - 0.9) / 0.5) ** 2 - (place.imag / 0.4) ** 2).clip(min=0)
        return depth * (0.4 * bar - hole)

    return rise


def cut(options):
    results = defaultdict(list)
    for name, rng, before, after in splits(options):
        size = 0.6 * after[:, :2].std(axis=0).min()
        centre = np.median(after[:, :2], axis=0) + rng.uniform(-0.3, 0.3, 2) * size
        rise = horseshoe_and_wake(rng, centre, size)
        after[:, 2] += rise(*after[:, :2].T)
        x, y = np.meshgrid(*(middle + size * np.linspace(-1.5, 1.5, 601) for middle in centre))
        volumes = rise(x, y) * (size / 200) ** 2
        truths = (-volumes).clip(min=0).sum(), volumes.clip(min=0).sum()
        results[name] += scored(measure_change(before, after), truths)
    for name, rows in results.items():
        report(f"Scour cut into the {name}", rows)


def shifted(options):
    results = defaultdict(list)
    for name, rng, before, after in splits(options):
        size = min(1, after[:, :2].std(axis=0).min() / 5)
        shift = size * rng.uniform(0.3, 1) * np.exp(2j * np.pi * rng.random())
        change = measure_change(before, after + np.array([shift.real, shift.imag, 0]))
        error = abs(change.shift.east + 1j * change.shift.north - shift)
        results[name].append(
            (error, change.shift.significant, change.shift_removed, alarmed(change))
        )
    for name, rows in results.items():
        error, named, removed, alarms = np.array(rows).T
        print(
            f"Shifted {name}: worst error {error.max():.3f} m; of {len(rows)}, named "
            f"{named.sum():.0f}, removed {removed.sum():.0f}, change in {alarms.sum():.0f}"
        )


def berth(options):
    """Hazards on measured beds, sounded at 10 and at 30 cm. Then two come and two go."""
    alarms, moves, false = [], [], 0
    places = [(4.5 + 10 * column, 7 + 13 * row) for row in range(3) for column in range(4)]
    for number, rng in enumerate(options.rngs()):
        name, spacings = list(measured.BEDS)[number % 3], (0.1, 0.3)[:: (-1) ** number]
        laid = {
            kind: (measured.solid(kind, HAZARDS[kind], rng), place, np.pi / 2 + rng.normal(0, 0.2))
            for kind, place in zip(HAZARDS, rng.permutation(places), strict=True)
        }

        def survey(spacing, without=(), name=name, rng=rng, laid=laid):
            xyz = measured.bed(name, SIDE, spacing, rng)
            for kind in laid.keys() - set(without):
                measured.raise_out(xyz, *laid[kind])
            return xyz

        alarms.append(alarmed(measure_change(*map(survey, spacings))))
        moved = rng.permutation(["sunken-ship", "car-pickup", "slab", "cube"])
        change = measure_change(survey(spacings[0], moved[:2]), survey(spacings[1], moved[2:]))
        rows = np.array(
            [
                [
                    each.status == status
                    and np.hypot(*(laid[kind][1] - (each.x, each.y))) < 0.8 * HAZARDS[kind]
                    for each in change.objects
                ]
                for kind, status in zip(moved, ("came", "came", "went", "went"), strict=True)
            ]
        )
        moves += list(rows.any(axis=1))
        false += (~rows.any(axis=0)).sum() + (change.erosion.low + change.deposition.low > 0)
    print(
        f"Berth: change in {sum(alarms)} of {len(alarms)} unchanged; listed {sum(moves)} of "
        f"{len(moves)} that came or went, with {false} false rows or volumes"
    )


def dune_field(rng):
    """Asymmetric dunes with winding crests, as a function of their travel in wavelengths."""
    length, lee, turn = rng.uniform(5, 12), rng.uniform(0.2, 0.5), np.exp(2j * np.pi * rng.random())
    height, winding = length * rng.uniform(0.05, 0.1), rng.uniform(0, 0.2)

    def bed(x, y, travel):
        place = (x + 1j * y) * turn / length
        phase = (place.real - travel + winding * np.sin(2.5 * place.imag)) % 1
        return -8 + height * np.minimum(phase / (1 - lee), (1 - phase) / lee)

    return lambda travel: lambda x, y: bed(x, y, travel)


def dunes(options):
    for count, noise in ((40_000, 0.02), (10_000, 0.05)):
        for part in (50, 20, 10, 4, 2):
            rows = []
            for rng in options.rngs():
                beds = list(map(dune_field(rng), (0, 1 / part)))
                change = measure_change(*(sound(rng, bed, count, noise) for bed in beds))
                rows += scored(change, true_volumes(*beds))
            report(f"Dunes moved 1/{part}, {count:,} soundings", rows)


def beach(rng):
    """A dune, and a bar that winds along the shore, before and after a storm."""
    travel, cut, phase = rng.uniform(15, 40), rng.uniform(2, 6), rng.uniform(0, 6, 2)

    def bed(x, y, storm):
        bar = (
            170
            + 20 * np.sin(y / 170 + phase[0])
            + storm * travel * (1 + np.sin(y / 110 + phase[1]) / 3)
        )
        dune = 4 / (1 + np.exp((x - 40 + storm * cut) / 4))
        return dune - 0.1 * x**0.7 + 1.2 * np.exp(-(((x - bar) / 25) ** 2))

    return (lambda x, y: bed(x, y, 0)), (lambda x, y: bed(x, y, 1))


def profiles(rng, bed, apart):
    """Lines across the shore, from a boat that weaves by some metres."""
    lines, x = [], np.arange(0, 400.0)
    for y in np.arange(0, 1001, apart):
        weave = rng.normal(0, 1) + 2 * np.sin(x / rng.uniform(8, 20) + rng.uniform(0, 6))
        lines.append(np.c_[x + rng.random(), y + weave])
    xy = np.concatenate(lines)
    return np.c_[xy, bed(*xy.T) + rng.normal(0, 0.04, len(xy))]


def lines(options):
    for apart in (50, 100, 250):
        rows = []
        for rng in options.rngs():
            beds = beach(rng)
            change = measure_change(*(profiles(rng, bed, apart) for bed in beds))
            rows += scored(change, true_volumes(*beds, 400, 1000))
        report(f"Repeat lines {apart} m apart", rows)


def m3c2(before, after, change):
    """Vertical distances at Leadline's cells, and which pass M3C2's level of detection."""
    import py4dgeo

    cells = change.overlap.cells
    distance, doubt = py4dgeo.M3C2(
        epochs=(py4dgeo.Epoch(before), py4dgeo.Epoch(after)),
        corepoints=np.c_[cells.xy, np.zeros(len(cells))],
        corepoint_normals=np.array([[0.0, 0.0, 1.0]]),
        cyl_radius=1.6 * SIDE / np.sqrt(len(after)),
        max_distance=1.5,
    ).run()
    return distance, abs(distance) > doubt["lodetection"]


def pit_and_mound(rng):
    heights, widths = rng.uniform(0.2, 0.8, 2) * (-1, 1), rng.uniform(1.5, 3, 2)
    centres = rng.uniform(-2, 2, 2) + 1j * rng.uniform(-2, 2, 2) + np.array([11, 29]) * (1 + 1j)

    def rise(x, y):
        return np.exp(-(np.abs((x + 1j * y)[:, None] - centres) ** 2) / (2 * widths**2)) @ heights

    return rise, 2 * np.pi * widths**2 * abs(heights)


def peer(options):
    def bed(x, y):
        return 0.2 * np.sin(x + np.sin(y / 2)) + 0.02 * np.sin(6 * y)

    ours, theirs, rmse = defaultdict(list), defaultdict(list), []
    for rng in options.rngs():
        rise, truths = pit_and_mound(rng)
        before, after = sound(rng, bed, 100_000), sound(rng, bed, 50_000)
        after[:, 2] += rise(*after[:, :2].T)
        change = measure_change(before, after)
        ours["Leadline"] += scored(change, truths)
        with (
            patch.object(comparison, "TILE_POINTS", 40_000),
            patch.object(overlap, "MOST_CELLS", 8_000),
        ):
            ours["Leadline, as for a large survey"] += scored(measure_change(before, after), truths)
        distance, passed = m3c2(before, after, change)
        volumes = np.nan_to_num(distance) * change.overlap.areas
        for name, sign in (("our regions", change.sign), ("its cells", np.sign(volumes) * passed)):
            found = np.array([way * volumes[sign == way].sum() for way in (-1, 1)])
            theirs[name] += list(abs(found / truths - 1))
        errors = np.array([change.overlap.rise, distance]) - rise(*change.overlap.cells.xy.T)
        rmse.append(np.sqrt(np.nanmean(errors**2, axis=1)))
    for name, rows in ours.items():
        report(name, rows)
    for name, errors in theirs.items():
        print(f"M3C2, summed over {name}: median {np.median(errors):.2%}, worst {max(errors):.1%}")
    print("Cell RMSE: Leadline {:.1f} mm, M3C2 {:.1f} mm".format(*1000 * np.median(rmse, axis=0)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (unchanged, cut, shifted, berth, dunes, lines, peer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=lambda text: Path(text).resolve(), default="../shared/data")
    parser.add_argument("--scenes", type=int, default=6)
    parser.add_argument("--seed", type=int, default=100, help="lower ones were for tuning")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    options.rngs = lambda: map(np.random.default_rng, options.seed + np.arange(options.scenes))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # for py4dgeo's log
        for name in options.only:
            parts[name](options)
