"""Labelled scans of simulated scenes."""

from collections.abc import Callable, Sequence

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.core.labelled import LabelledScan
from leadline.simulation import sensors
from leadline.simulation.beds import BED_KINDS
from leadline.simulation.echoes import Acoustics
from leadline.simulation.harbour import simulate_harbour
from leadline.simulation.meshes import Mesh
from leadline.simulation.piles import simulate_pile
from leadline.simulation.rough import simulate_rough
from leadline.simulation.scene import ORDINARY, make_scene
from leadline.simulation.sounding import head_above, scan
from leadline.simulation.varied import simulate_varied

WHOLE_SCENES: dict[str, Callable[[int], LabelledScan]] = {
    "varied": simulate_varied,
    "pile": simulate_pile,
    "harbour": simulate_harbour,
}
SENSORS = ("tripod", "multibeam", "rough", *WHOLE_SCENES)
MULTIBEAM = Acoustics(arcs=None, noise=0.01, noise_per_m=0.001, wobble=0.004)


def simulate(
    seed: int,
    sensor: str = "tripod",
    bed: str = "rugged",
    objects: int = 20,
    meshes: Sequence[Mesh] = (),
) -> LabelledScan:
    """An ordinary survey of a 15 m square: one BV5000 station, or one multibeam line at 4 cm.

    Args:
        seed: the scene's number, which always gives the same scene.
        sensor: "tripod", "multibeam", or "varied", "rough", "pile" and "harbour", which draw
            their own bed and objects.
        bed: "flat", "rippled", "dunes", "rugged", "bank", "rocky", "stony", "reef" or "ledges".
        objects: how many to scatter.
        meshes: from `load_mesh`, to be among them.

    Returns:
        The points, with the truth of each and a list of the objects.

    >>> scan = simulate(1, sensor="multibeam", bed="flat", objects=5)
    >>> sorted(scan.cloud.fields)
    ['classification', 'intensity', 'target']
    """
    for name, value, known in (("sensor", sensor, SENSORS), ("bed", bed, BED_KINDS)):
        if value not in known:
            raise LeadlineError(f"{name}: {value!r} is not known; choose {', '.join(known)}.")
    if sensor == "rough":
        return simulate_rough(seed, meshes)
    if sensor in WHOLE_SCENES:
        if meshes:
            raise LeadlineError("`meshes=`: need a `sensor=` of tripod, multibeam or rough.")
        return WHOLE_SCENES[sensor](seed)
    rng = np.random.default_rng(seed)
    scene = make_scene(rng, bed, objects, stock=ORDINARY.with_meshes(meshes))
    if sensor == "multibeam":
        line = sensors.multibeam(np.array([0, 0, 9.0]), rng.uniform(0, np.pi), 22, 0.04, 0.04)
        return scan(rng, scene, line, MULTIBEAM)
    head = head_above(scene, (0, 0), rng.uniform(1.5, 2.5))
    return scan(rng, scene, sensors.tripod(head), Acoustics(), origin=head)
