"""Whether `detect` lists every solid, and at what depth, on measured beds and real wrecks.

Solids are raised out of measured soundings, so only their tops are sounded. One counts if five
soundings stand 0.5 m proud on it. Its depth is right if a row on it is no more than 5 cm deeper
than its third-shoalest sounding. The EM2040 bed, the second set of meshes and the Sesa wreck were
set aside while the method was made.
"""

import argparse
from collections import Counter

import measured
import numpy as np
import trimesh

import leadline
from leadline.core.footprint import Footprint
from leadline.surfaces import map_bed

SHAPES = ("cube", "slab", "stub", "ramp")
TUNED_ON = (*SHAPES, "sunken-ship", "car-pickup", "rock-scan-a", "barrel")
SET_ASIDE = (*SHAPES, "car-hatchback", "rock-scan-b", "torpedo", "anchor", "cinder-block", "pallet")
SPACINGS = (0.05, 0.1, 0.2, 0.35, (0.23, 0.7), 0.7)
PLOT = 24  # metres; each holds one large solid or four small ones


def soundings(name, plots, spacing, rng):
    if isinstance(spacing, tuple):
        return measured.in_pings(measured.bed(name, PLOT * plots, 0.1, rng), *spacing)
    return measured.bed(name, PLOT * plots, spacing, rng)


def lay_solids(xyz, plots, kinds, rng):
    """Yields each solid's kind and length, its rows, and how far they were raised."""
    for plot in np.ndindex(plots, plots):
        is_large = rng.random() < 0.6
        for place in [(2, 2)] if is_large else [(1, 1), (1, 3), (3, 1), (3, 3)]:
            kind = rng.choice(kinds)
            length = np.exp(rng.uniform(*np.log((5, 20) if is_large else (0.5, 5))))
            length = min(length, 15) if kind == "cube" else length
            centre = PLOT * np.add(plot, np.divide(place, 4))
            shape = measured.solid(kind, length, rng)
            yield kind, length, *measured.raise_out(xyz, shape, centre, rng.uniform(0, np.pi))


def solids(name, kinds, spacing, scenes):
    tally, plots = Counter(), 2 if spacing in (0.05, 0.1) else 5
    for seed in range(scenes):
        rng = np.random.default_rng([seed, 13])
        xyz = soundings(name, plots, spacing, rng)
        laid = list(lay_solids(xyz, plots, kinds, rng))
        found = leadline.examine(xyz)
        for kind, length, rows, rise in laid:
            if len(proud := rows[rise >= 0.5]) < 5:
                continue
            owners = np.setdiff1d(found.owner[proud], [-1])
            top = max((found.targets[int(n)].z_top for n in owners), default=-np.inf)
            is_right = top >= np.sort(xyz[proud, 2])[-3] - 0.05
            tally.update(
                solids=1, listed=len(owners) > 0, right=int(is_right), one=len(owners) == 1
            )
            if not is_right:
                print(f"  seed {seed}: {kind} of {length:.1f} m, {len(proud)} soundings, top {top}")
    counts = " | ".join(str(tally[key]) for key in ("solids", "listed", "right", "one"))
    print(f"| {name} | {spacing} | {counts} |")


def bare(name):
    """Rows a hectare on the whole file, as delivered and thinned."""
    whole, cells = measured.whole_bed(name), []
    hectares = len(np.unique(whole[:, :2] // 0.5, axis=0)) / 40_000
    for share in (1, 0.3, 0.1, 0.03):
        kept = np.random.default_rng(0).random(len(whole)) < share
        count = len(leadline.detect(whole[kept]))
        cells.append(f"{count} ({count / hectares:.0f})")
    print(f"| {name}, {hectares:.3f} ha | {' | '.join(cells)} |")


def wreck(name):
    """Soundings from above, over the mesh's upper surface."""
    mesh = trimesh.load(measured.DATA / "wrecks" / f"{name}.ply")
    points = np.array(trimesh.sample.sample_surface(mesh, int(900 * mesh.area), seed=0)[0])
    points = points[np.argsort(-points[:, 2])]
    top = points[np.unique((points[:, :2] // 0.07) @ (1, 1j), return_index=True)[1]]
    for spacing in (0.07, 0.15, 0.3, 0.7):
        xyz = top[np.random.default_rng(0).random(len(top)) < (0.07 / spacing) ** 2]
        targets, shoalest = leadline.detect(xyz), xyz[:, 2].max()
        listed = max((target.z_top for target in targets), default=-np.inf)
        band = np.nanmax(map_bed(leadline.fit_surface(xyz)).shoalest)
        largest = max(map(Footprint.of, targets), key=lambda box: box.length, default=None)
        size = largest and f"{largest.length:.0f} × {largest.width:.0f} m"
        deeper = f"{shoalest - listed:z.2f} | {shoalest - band:z.2f}"
        print(f"| {name} | {spacing} | {deeper} | {len(targets)} | {size} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=3)
    parser.add_argument("--tuning", action="store_true", help="leave out what was set aside")
    arguments = parser.parse_args()
    beds = list(measured.BEDS)[: 2 if arguments.tuning else 3]
    print("| Bed | Spacing | Solids | Listed | Depth right | As one row |")
    for bed in beds:
        for each in SPACINGS:
            solids(bed, SET_ASIDE if bed == "EM2040 sand" else TUNED_ON, each, arguments.scenes)
    print("\n| Bare bed | Rows (a hectare) | 30% kept | 10% | 3% |")
    for bed in beds:
        if bed != "River dunes":
            bare(bed)
    print("\n| Wreck | Spacing | Listed too deep by | In band 3 by | Rows | Longest |")
    for site in ("point-walter", "sesa")[: 1 if arguments.tuning else 2]:
        wreck(site)
