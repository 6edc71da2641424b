"""Reading and converting.

Leadline finds each file's layout and checks every row; the peers are told the format.
"""

import json

from timing import Call, Command
from timing import leadline as cli

import leadline

PDAL_HEADER = "X Y Z Intensity"


def write_points(path, count):
    """Random millimetres and intensities, in the layout that the file's name asks for."""
    import numpy as np

    def parts():
        for start in range(0, count, 1_500_000):
            rng, size = np.random.default_rng(start), min(count - start, 1_500_000)
            xyz = rng.normal(0, 1, (size, 3)) * (6, 6, 0.2) + (start / 50_000, 0, -2)
            yield xyz.round(3), {"intensity": rng.integers(0, 30_000, size)}

    leadline.write(leadline.Stream(parts, count, blank={"intensity": np.empty(0, int)}), path)


def rewrite(path, source):
    text = source.read_text()
    if path.stem == "commas":
        text = "X;Y;Z;I\n" + text.replace(" ", ";").replace(".", ",")
    elif path.stem == "aligned":
        text = text.replace(" ", "   ")
    else:
        text += "sonar stopped\n" + text[: text.index("\n") + 1]
    path.write_text(text)


def write_nmea(path, count):
    """A fix and a depth a second, without checksums."""
    fix = "$GPGGA,100000,50{:08.5f},N,01000.0,E,1,09,0.9,1.2,M,47.0,M,,\n$SDDBT,,f,{:.2f},M,,F\n"
    path.write_text("".join(fix.format(n / 5000, 5 + n % 50 / 100) for n in range(count)))


def pdal_pipeline(path, source):
    reader = {"type": "readers.text", "filename": str(source), "header": PDAL_HEADER}
    stages = [reader if source.suffix == ".xyz" else str(source), {"type": "filters.info"}]
    path.write_text(json.dumps(stages))


def with_leadline(path):
    leadline.read(path)


def with_polars(path):
    import polars

    polars.read_csv(path, has_header=False, separator=" ").to_numpy()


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
        for suffix in ("xyz", "laz", "ply", "pcd", "e57")
    }
    for name in ("commas", "aligned", "spoilt"):
        files[name] = bench.input(f"{name}.xyz", rewrite, files["xyz"])
    for title, name, peers in (
        ("text", "xyz", {"Polars": with_polars, "Open3D": with_open3d}),
        ("text with decimal commas", "commas", {}),
        ("text aligned with spaces", "aligned", {"`numpy.loadtxt`": with_numpy}),
        ("text with an unreadable row", "spoilt", {}),
        ("LAZ", "laz", {"laspy": with_laspy}),
        ("PLY", "ply", {"Open3D": with_open3d}),
        ("PCD", "pcd", {"Open3D": with_open3d}),
        ("E57", "e57", {"pye57": with_pye57}),
    ):
        calls = {peer: Call(read, files[name]) for peer, read in peers.items()}
        bench.compare(f"`read()`, 1.5M points, {title}", Call(with_leadline, files[name]), calls)
    log = bench.input("trip.nmea", write_nmea, 30_000)
    bench.compare("`read()`, 30,000 soundings, NMEA", Call(with_leadline, log), {})
    cases = {
        "50,000 points, text": bench.input("random-small.xyz", write_points, 50_000),
        "1.5M points, text": files["xyz"],
        "1.5M points, LAZ": files["laz"],
    }
    for millions in [15] * bench.large + [100] * bench.huge:
        path = bench.input(f"random-{millions}M.laz", write_points, millions * 10**6)
        cases[f"{millions}M points, LAZ"] = path
    for title, path in cases.items():
        pipeline = bench.input(f"{path.name}.json", pdal_pipeline, path)
        pdal = {"PDAL": Command("pdal", "pipeline", pipeline)}
        bench.compare(f"`leadline info`, {title}", cli("info", path), pdal)
        kind, out = ("text", "out.csv") if path.suffix == ".laz" else ("LAZ", "out.laz")
        header = ["--reader=text", f"--readers.text.header={PDAL_HEADER}"] * (path.suffix == ".xyz")
        pdal = {"PDAL": Command("pdal", "translate", path, out, *header)}
        if not title.startswith("100M"):
            bench.compare(f"`leadline convert`, {title} to {kind}", cli("convert", path, out), pdal)
