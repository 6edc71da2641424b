"""How well stations register: on simulated scans and on a real river bed.

    python benchmarks/stations.py [accuracy|river|featureless|shadows] [DATA]

Seeds 0 to 13 were used to choose the method's constants; these start at 1000.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from aligners import with_open3d, with_small_gicp
from scipy.spatial.transform import Rotation

import leadline
from leadline.clouds.poses import move, rotate_about
from leadline.simulation import sensors, surveys
from leadline.simulation.beds import BED_KINDS
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import make_scene

SIDE, OBJECTS = 24.0, 40
ERROR, ERROR_DEG, TILT_DEG, RISE = 0.5, 5.0, 1.0, 0.2


def survey(seed, bed, count=3, objects=OBJECTS, pan_step_deg=0.3):
    """Heads 5 to 10 m from the first, and their labelled scans in the true frame."""
    rng = np.random.default_rng(seed)
    scene = make_scene(rng, bed, objects, SIDE)
    scene = scene if objects else replace(scene, items=())
    heads = [surveys.head_above(scene, (0, 0), rng.uniform(1.5, 2.5))]
    while len(heads) < count:
        spot = rng.uniform(5, 10) * np.exp(2j * np.pi * rng.random())
        head = surveys.head_above(scene, (spot.real, spot.imag), rng.uniform(1.5, 2.5))
        clear = all(item.solid.distance(head[None])[0] > 0.8 for item in scene.items)
        if clear and all(np.linalg.norm(head - other) > 5 for other in heads):
            heads.append(head)
    acoustics = Acoustics(arcs=("speckle", "runs")[seed % 2])
    fans = [sensors.tripod(head, pan_step_deg) for head in heads]
    return rng, heads, [surveys.scan(rng, scene, each, acoustics) for each in fans]


def misplace(rng, heads, truths):
    """All but the first moved by 0.5 m and turned by 5°, and a little raised and tilted."""
    clouds = [leadline.PointCloud(truths[0], z_declared=True)]
    for head, xyz in zip(heads[1:], truths[1:], strict=True):
        step = ERROR * np.exp(2j * np.pi * rng.random())
        angles = [rng.choice([-ERROR_DEG, ERROR_DEG]), *rng.normal(0, TILT_DEG, 2)]
        turn = Rotation.from_euler("zyx", angles, degrees=True)
        pose = rotate_about(head, turn, [step.real, step.imag, rng.normal(0, RISE)])
        clouds.append(leadline.PointCloud(move(pose, xyz), z_declared=True))
    return clouds


def with_leadline(scans):
    clouds = [leadline.PointCloud(xyz, z_declared=True) for xyz in scans]
    return [each.pose for each in leadline.register(clouds).placements]


def compare(cases):
    """Print each method's RMS error over every point of each moved station."""
    methods = {"Leadline": with_leadline, "small_gicp": with_small_gicp, "Open3D": with_open3d}
    errors = {name: [] for name in methods}
    for clouds, truths in cases:
        for name, method in methods.items():
            poses = method([cloud.xyz for cloud in clouds])
            for pose, cloud, truth in list(zip(poses, clouds, truths, strict=True))[1:]:
                errors[name].append(np.sqrt(np.sum((move(pose, cloud.xyz) - truth) ** 2, 1).mean()))
    for name in methods:
        cm = 100 * np.array(errors[name])
        print(
            f"{name:11} within 3 cm: {(cm <= 3).sum()}/{len(cm)}  median {np.median(cm):.2f} cm  "
            f"worst {cm.max():.1f} cm"
        )


def simulated(seeds, **options):
    for seed in seeds:
        rng, heads, scans = survey(seed, BED_KINDS[seed % 6], **options)
        truths = [scan.cloud.xyz for scan in scans]
        yield misplace(rng, heads, truths), truths


def river(data):
    """Two overlapping strips of real soundings that share no point."""
    xyz = leadline.read(data / "river-bed" / "dunes-and-boulders.xyz", z_down=False).xyz
    xyz = xyz - np.median(xyz, axis=0)
    for seed in range(1000, 1010):
        rng = np.random.default_rng(seed)
        along, mine = xyz[:, 1] - rng.uniform(-5, 5), rng.random(len(xyz)) < 0.5
        truths = [xyz[mine & (along < 5)], xyz[~mine & (along > -5)]]
        yield misplace(rng, [each.mean(axis=0) for each in truths], truths), truths


def featureless():
    """On bare flat mud, a station must be either reported as not aligned, or right."""
    said, errors = 0, []
    for seed in range(1100, 1110):
        rng, heads, scans = survey(seed, "flat", count=2, objects=0)
        clouds = misplace(rng, heads, [scan.cloud.xyz for scan in scans])
        result = leadline.register(clouds)
        said += not result.aligned
        moved = move(result.placements[1].pose, clouds[1].xyz) - scans[1].cloud.xyz
        errors += [round(100 * np.sqrt((moved**2).sum(axis=1).mean()), 1)] * result.aligned
    print(f"reported as not aligned: {said}/10; errors of the others, cm: {errors}")


def shadows():
    """Tires that the first station hit with under 50 points, and all three with 50 or more."""
    counts = np.zeros(4, int)
    for seed in range(1200, 1206):
        rng, heads, scans = survey(seed, "rugged")
        clouds = misplace(rng, heads, [scan.cloud.xyz for scan in scans])
        lists = leadline.detect(clouds[0]), leadline.detect(leadline.register(clouds).cloud)
        for views in zip(*(scan.targets for scan in scans), strict=True):
            tire = views[0]
            if tire.label == "tire" and tire.points < 50 <= sum(view.points for view in views):
                near = [
                    [t for t in each if np.hypot(t.x - tire.x, t.y - tire.y) < 0.3]
                    for each in lists
                ]
                named = [any(t.label == "tire" for t in each) for each in near]
                counts += [1, *named, bool(near[1])]
    print(
        "shadowed tires: {}; found as tires from one station: {}; merged: {} ({} listed)".format(
            *counts
        )
    )


def main(job="accuracy", data="../shared/data"):
    {
        "accuracy": lambda: compare(simulated(range(1000, 1015))),
        "river": lambda: compare(river(Path(data))),
        "featureless": featureless,
        "shadows": shadows,
    }[job]()


if __name__ == "__main__":
    main(*sys.argv[1:])
