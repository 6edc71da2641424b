"""Reading and converting.

Leadline finds each file's layout and checks every row; the peers are told the format.
"""

import json

from timing import Call, Command
from timing import leadline as cli

import leadline

PDAL_HEADER = "X Y Z Intensity"
PDAL_TEXT = ["--reader=text", f"--readers.text.header={PDAL_HEADER}", "--readers.text.skip=1"]


def write_points(path, count):
    """Random millimetres and intensities, in the layout that the file's name asks for."""
    import numpy as np

    def parts():
        for start in range(0, count, 1_500_000):
            rng, size = np.random.default_rng(start), min(count - start, 1_500_000)
            xyz = rng.normal(0, 1, (size, 3)) * (6, 6, 0.2) + (start / 50_000, 0, -2)
            yield xyz.round(3), {"intensity": rng.integers(0, 30_000, size)}

    leadline.write(leadline.Stream(parts, count, blank={"intensity": np.empty(0, int)}), path)


def write_aligned(path, source):
    path.write_text(source.read_text().replace(" ", "   "))


def pdal_pipeline(path, source):
    reader = {"type": "readers.text", "filename": str(source), "header": PDAL_HEADER, "skip": 1}
    stages = [reader if source.suffix == ".xyz" else str(source), {"type": "filters.info"}]
    path.write_text(json.dumps(stages))


def with_leadline(path):
    leadline.read(path)


def with_polars(path):
    import polars

    polars.read_csv(path, has_header=False, separator=" ", comment_prefix="#").to_numpy()


def with_numpy(path):
    import numpy

    numpy.loadtxt(path)


def with_open3d(path):
    import open3d

    open3d.io.read_point_cloud(str(path))


def with_laspy(path):
    import laspy

    return laspy.read(path).xyz


def with_pye57(path):
    import pye57

    pye57.E57(str(path)).read_scan(0, ignore_missing_fields=True)


def run(bench):
    files = {
        suffix: bench.input(f"random.{suffix}", write_points, 1_500_000)
        for suffix in ("xyz", "laz", "ply", "e57")
    }
    files["aligned"] = bench.input("aligned.xyz", write_aligned, files["xyz"])
    for title, name, peers in (
        ("text", "xyz", {"Polars": with_polars, "Open3D": with_open3d}),
        ("text aligned with spaces", "aligned", {"`numpy.loadtxt`": with_numpy}),
        ("LAZ", "laz", {"laspy": with_laspy}),
        ("PLY", "ply", {"Open3D": with_open3d}),
        ("E57", "e57", {"pye57": with_pye57}),
    ):
        calls = {peer: Call(read, files[name]) for peer, read in peers.items()}
        bench.compare(f"`read()`, 1.5M points, {title}", Call(with_leadline, files[name]), calls)
    cases = {
        "50,000 points, text": bench.input("random-small.xyz", write_points, 50_000),
        "1.5M points, text": files["xyz"],
        "1.5M points, LAZ": files["laz"],
    }
    for millions in [15, 100] * bench.huge:
        path = bench.input(f"random-{millions}M.laz", write_points, millions * 10**6)
        cases[f"{millions}M points, LAZ"] = path
    for title, path in cases.items():
        pipeline = bench.input(f"{path.name}.json", pdal_pipeline, path)
        pdal = {"PDAL": Command("pdal", "pipeline", pipeline)}
        bench.compare(f"`leadline info`, {title}", cli("info", path), pdal)
        kind, out = ("text", "out.csv") if path.suffix == ".laz" else ("LAZ", "out.laz")
        header = PDAL_TEXT * (path.suffix == ".xyz")
        pdal = {"PDAL": Command("pdal", "translate", path, out, *header)}
        if not title.startswith("100M"):
            bench.compare(f"`leadline convert`, {title} to {kind}", cli("convert", path, out), pdal)
