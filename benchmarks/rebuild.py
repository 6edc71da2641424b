"""Train the shipped detector, from release 0.2.0's, the simulator and public data.

Only what is named here is trained on. The other meshes and sites are held out for `real_beds.py`.
It needs the `train` extra and the repository's history, and uses a GPU if there is one.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import laspy
import numpy as np
import trimesh

from leadline.cli.terminal import progress_bar
from leadline.core.cloud import PointCloud
from leadline.simulation.meshes import load_mesh
from leadline.training.train import train

SCENES, EPOCHS = 230, 4
START = "3db89fa:src/leadline/detection/detector.onnx"
MESHES = (
    ("anchor", "anchor", 1.0),
    ("anchor", "anchor", 1.7),
    ("barrel", "drum", 0.8),
    ("cinder-block", "block", 0.45),
    ("rock-scan-a", "boulder", 0.45),
    ("rock-scan-a", "boulder", 0.9),
    ("rock-scan-a", "boulder", 1.7),
    ("pallet", "unknown", 1.2),
    ("uxo-a", "unknown", 1.0),
)
"""Each file, its label, and its length in metres."""
COBBLES_EAST = 23.3  # the x from which they are held out
RIVER_WEST = 5.0  # metres of the river bed that are trained on


def measured_beds(data):
    cobbles, sand = (
        laspy.read(data / name).xyz for name in ("cobbles/otira.laz", "multibeam/em2040c-sand.laz")
    )
    river = np.loadtxt(data / "river-bed/dunes-and-boulders.xyz")
    hull = trimesh.load(data / "wrecks/point-walter.ply")
    wreck, faces = trimesh.sample.sample_surface(hull, 150_000, seed=0)
    cobbles = cobbles[cobbles[:, 0] < COBBLES_EAST]
    return [
        cobbles,
        cobbles * 2,
        sand,
        river[river[:, 0] < river[:, 0].min() + RIVER_WEST],
        np.asarray(wreck[hull.face_normals[faces, 2] > 0.2]),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("-o", "--output", type=Path, default=Path("detector.onnx"))
    parser.add_argument("--scenes", type=int, default=SCENES)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--afresh", action="store_true", help="from random weights")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, progress_bar() as progress:
        start = None if arguments.afresh else Path(folder, "start.onnx")
        if start:
            start.write_bytes(subprocess.check_output(["git", "show", START]))
        train(
            arguments.output,
            meshes=[load_mesh(arguments.data / f"shapes/{n}.ply", *rest) for n, *rest in MESHES],
            background=[PointCloud(xyz) for xyz in measured_beds(arguments.data)],
            afresh=True,
            start=start,
            scenes=arguments.scenes,
            epochs=arguments.epochs,
            progress=progress,
        )
