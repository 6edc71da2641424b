"""Detection.

The inputs are simulated tripod stations; the large ones are one station mirrored side by side. The
peers name nothing. Open3D reads the file and removes statistical outliers (8 neighbours, 2 sigma),
CSF finds the bed (0.25 m cloth), and DBSCAN clusters the rest in 3 cm voxels. PDAL runs `outlier`
and `smrf` (0.25 m cells, 2 m window).
"""

from pathlib import Path

from timed.files import PDAL_TEXT
from timing import Call, Command, python
from timing import leadline as cli

import leadline

OPEN3D, PDAL = "Open3D + CSF + DBSCAN", "PDAL outlier + SMRF"
SIDE = 40  # metres, of the large station


def write_station(path, side, pan_step_deg):
    import numpy as np

    from leadline.simulation import sensors, surveys
    from leadline.simulation.echoes import Acoustics
    from leadline.simulation.scene import make_scene

    rng = np.random.default_rng(900_000)
    scene = make_scene(rng, objects=2 * side, side=side)
    head = surveys.head_above(scene, (0, 0), 2)
    xyz = surveys.scan(rng, scene, sensors.tripod(head, pan_step_deg), Acoustics(), head).cloud.xyz
    intensity = {"intensity": rng.integers(500, 30_000, len(xyz))}
    leadline.write(leadline.PointCloud(xyz.round(3), fields=intensity), path)


def write_harbour(path, source, places):
    """The station at each column and row, mirrored so that the bed runs on from one to the next."""
    station = leadline.read(source)

    def parts():
        for column, row in places:
            xyz = station.xyz * ((-1) ** column, (-1) ** row, 1) + (SIDE * column, SIDE * row, 0)
            yield xyz, station.fields

    blank = {name: values[:0] for name, values in station.fields.items()}
    leadline.write(leadline.Stream(parts, len(station) * len(places), blank=blank), path)


def write_dense(path, source, passes):
    """The station, scanned again and again with a centimetre of fresh noise."""
    import numpy as np

    xyz = leadline.read(source).xyz

    def parts():
        for seed in range(passes):
            yield (xyz + np.random.default_rng(seed).normal(0, 0.01, xyz.shape)).round(3), {}

    leadline.write(leadline.Stream(parts, len(xyz) * passes), path)


def block(columns, rows):
    return [(column, row) for row in range(rows) for column in range(columns)]


def imported(path):
    leadline.detect(leadline.read(path).xyz[:1000])
    return path


def in_python(path):
    leadline.detect(leadline.read(path))


def peers(path):
    options = [*PDAL_TEXT, "--filters.smrf.cell=0.25", "--filters.smrf.window=2"]
    return {
        OPEN3D: python(Path(__file__).parents[1] / "ground_filters.py", path),
        PDAL: Command("pdal", "translate", path, "out.las", "outlier", "smrf", *options),
    }


def run(bench):
    def compare(what, path, names=(), report=False):
        options = [] if report else ["--no-report"]
        work = f"`{' '.join(['leadline detect', *options])}`, {what}"
        chosen = {name: peers(path)[name] for name in names}
        return bench.compare(work, cli("detect", path, "-o", "out", *options), chosen)

    small = bench.input("station-small.xyz", write_station, 15, 1.5)
    station = bench.input("station.xyz", write_station, SIDE, 0.111)
    compare("100,000 points, text", small, [OPEN3D, PDAL])
    one = compare("1.5M points, text", station, [OPEN3D, PDAL])
    compare("1.5M points, text", station, report=True)
    for what, path in (("100,000", small), ("1.5M", station)):
        work = f"`detect(read())`, {what} points, text"
        bench.compare(work, Call(in_python, path, setup=imported))
    points = cli("detect", station, "-o", "out", "--points", "--crs", "EPSG:32651")
    bench.compare("`leadline detect --points`, 1.5M points, text", points)
    sentences = []
    if bench.large:
        harbour = bench.input("harbour-15M.xyz", write_harbour, station, block(5, 2))
        text = compare("15M points, text", harbour, [OPEN3D])
        compare(
            "15M points in one station, LAZ", bench.input("dense.laz", write_dense, station, 10)
        )
        if one and text:
            ratio = text.seconds / one.seconds
            sentences.append(f"15M points take {ratio:.1f}× as long as 1.5M.")
    if bench.huge:
        harbour = bench.input("harbour-15M.laz", write_harbour, station, block(5, 2))
        ten = compare("15M points, LAZ", harbour)
        line = bench.input("line-15M.laz", write_harbour, station, [(n, n) for n in range(10)])
        compare("15M points along a diagonal, LAZ", line)
        harbour = bench.input("harbour-100M.laz", write_harbour, station, block(10, 7)[:67])
        hundred = compare("100M points, LAZ", harbour)
        if ten and hundred:
            ratio = hundred.seconds / ten.seconds
            sentences.append(f"6.7× the points, 100M, take {ratio:.1f}× as long as 15M.")
    if sentences:
        bench.say(" ".join(sentences))
