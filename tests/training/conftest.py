import numpy as np
import pytest

from leadline.io.targets.labelled import write_labelled
from leadline.simulation import sensors, surveys
from leadline.simulation.scene import make_scene


def small_scan(seed, side=7.0, objects=14):
    """A multibeam line over a flat square."""
    rng = np.random.default_rng(seed)
    scene = make_scene(rng, "flat", objects, side)
    line = sensors.multibeam(np.array([0, 0, 9.0]), 0.3, side * 1.5, 0.04, 0.04)
    return surveys.scan(rng, scene, line, surveys.MULTIBEAM)


@pytest.fixture(scope="session")
def scans():
    return [small_scan(seed) for seed in range(3)]


@pytest.fixture(scope="session")
def scan_folder(tmp_path_factory, scans):
    folder = tmp_path_factory.mktemp("scans")
    for number, scan in enumerate(scans):
        write_labelled(scan, folder, f"scene-{number}")
    return folder


@pytest.fixture(scope="session")
def solids():
    """Makers of points on a ring, a ball and a bar, each about 0.7 m across."""

    def ring(rng, count):
        around, through = rng.uniform(0, 2 * np.pi, (2, count))
        radius = 0.27 + 0.08 * np.cos(through)
        return np.column_stack(
            [radius * np.cos(around), radius * np.sin(around), 0.08 * np.sin(through)]
        )

    def ball(rng, count):
        xyz = rng.normal(size=(count, 3))
        return 0.35 * xyz / np.linalg.norm(xyz, axis=1, keepdims=True)

    def bar(rng, count):
        return rng.uniform(-1, 1, (count, 3)) * (0.35, 0.05, 0.05)

    return {"ring": ring, "ball": ball, "bar": bar}
