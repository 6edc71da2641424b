"""Grids of uncleaned soundings against the grid of the cleaned ones, beside the outlier filters.

Every method's soundings are gridded alike, by linear interpolation, so only the cleaning differs.
Each peer has the best of its settings on these very soundings. Needs the `bench` extra, and `pdal`
on the PATH.
"""

import argparse
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import measured
import numpy as np
import open3d
from scipy.interpolate import griddata

import leadline
from leadline.clouds import classify
from leadline.core.targets import PointClass


def open3d_filters(xyz, spacing):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz))
    for count, ratio in product((4, 8, 20, 50), (0.5, 1, 2, 3, 5)):
        yield (count, ratio), cloud.remove_statistical_outlier(count, ratio)[1]
    for count, reach in ((2, 2), (4, 2), (8, 3), (16, 4), (40, 6)):
        yield (count, f"{reach} spacings"), cloud.remove_radius_outlier(count, reach * spacing)[1]


def pdal_filters(xyz, _):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.las"), Path(folder, "out.las")
        leadline.write(xyz, source)
        for count, ratio in product((8, 30), (1, 2, 4)):
            settings = [
                f"--filters.outlier.mean_k={count}",
                f"--filters.outlier.multiplier={ratio}",
            ]
            subprocess.run(["pdal", "translate", source, target, "outlier", *settings], check=True)
            classes = leadline.read(target, keep_rejected=True).fields["classification"]
            yield (count, ratio), classes != PointClass.LOW_NOISE


def compare(name, xyz, clean, spacing, peers):
    """The RMS difference from the clean surface, at the places of all the soundings."""
    xyz, clean = xyz - (*xyz[:, :2].min(axis=0), 0), clean - (*xyz[:, :2].min(axis=0), 0)
    places = xyz[:, :2] + spacing / 4
    truth = griddata(clean[:, :2], clean[:, 2], places)

    def error(kept):
        z = griddata(xyz[kept, :2], xyz[kept, 2], places)
        return np.sqrt(np.nanmean((z - truth) ** 2))

    noise = np.isin(classify(xyz).classes, (PointClass.LOW_NOISE, PointClass.HIGH_NOISE))
    best = [min(error(kept) for _, kept in peer(xyz, spacing)) for peer in peers]
    errors = (error(~noise), *best, error(np.s_[:]))
    print(f"| {name} | {' | '.join(f'{each:.3f}' for each in errors)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--beds", nargs="+", default=measured.BEDS)
    arguments = parser.parse_args()
    peers = () if arguments.no_peers else (open3d_filters, pdal_filters)
    print("| Soundings | Leadline | Open3D | PDAL | Uncleaned |")
    deep = leadline.read(measured.DATA / "multibeam/em302-flagged.gsf", keep_rejected=True)
    compare("EM302", deep.xyz, deep.xyz[deep.fields["withheld"] == 0], 15, peers)
    for name, spacing in product(arguments.beds, (0.15, 0.4)):
        rng = np.random.default_rng(0)
        clean = measured.bed(name, 150 * spacing, spacing, rng)
        xyz, _ = measured.with_blunders(clean, spacing, rng)
        compare(f"{name}, {spacing * 100:.0f} cm", xyz, clean, spacing, peers)


if __name__ == "__main__":
    main()
