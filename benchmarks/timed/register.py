"""Registering stations.

Simulated tripod stations, each 0.5 m and 5° out. The peers run ICP alone, on every core, and
[miss some stations](stations.md); Leadline also searches, and judges whether the bed fixes them.
"""

from importlib import import_module
from pathlib import Path

from timing import Call, python
from timing import leadline as cli

import leadline

ALIGNERS = Path(__file__).parents[1] / "aligners.py"


def write_stations(folder, seed, count, pan_step_deg):
    from stations import simulated

    [(clouds, _)] = simulated([seed], count=count, pan_step_deg=pan_step_deg)
    for number, cloud in enumerate(clouds):
        leadline.write(leadline.PointCloud(cloud.xyz.round(3)), folder / f"{number}.laz")


def loaded(files, module):
    import_module(module)
    return [leadline.read(file, z_down=False) for file in files]


def with_leadline(clouds):
    leadline.register(clouds)


def with_small_gicp(clouds):
    import_module("aligners").with_small_gicp([cloud.xyz for cloud in clouds])


def with_open3d(clouds):
    import_module("aligners").with_open3d([cloud.xyz for cloud in clouds])


def run(bench):
    for title, name, scene in (
        ("3 stations, 0.4M points", "stations-small", (1021, 3, 1.0)),
        ("2 stations, 2.7M points", "stations-large", (1003, 2, 0.1)),
    ):
        files = sorted(bench.input(name, write_stations, *scene).iterdir())
        ours = Call(with_leadline, files, "leadline.clouds.registration", setup=loaded)
        peers = {
            "small_gicp": Call(with_small_gicp, files, "aligners", setup=loaded),
            "Open3D": Call(with_open3d, files, "open3d", setup=loaded),
        }
        bench.compare(f"`register()`, {title}", ours, peers)
        ours = cli("register", *files, "-o", "merged.laz")
        peers = {"laspy + small_gicp": python(ALIGNERS, *files)}
        bench.compare(f"`leadline register`, {title}", ours, peers)
