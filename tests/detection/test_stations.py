from dataclasses import replace

import numpy as np
import pytest

from leadline.core.errors import LeadlineError
from leadline.core.stream import as_stream
from leadline.detection import stations
from leadline.simulation import sensors
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import make_scene
from leadline.simulation.surveys import head_above, scan


def join_stations(clouds):
    return stations.join_stations([as_stream(cloud) for cloud in clouds])


@pytest.fixture(scope="module")
def station():
    """Scan a flat bed with a few objects; the result has the sonar at its origin."""
    rng = np.random.default_rng(2)
    scene = make_scene(rng, "flat", objects=6, side=10)

    def scan_from(xy, tilts_deg=(-45.0, -15.0)):
        head = head_above(scene, xy, 1.8)
        fans = sensors.tripod(head, 0.9, 0.3, tilts_deg)
        return scan(rng, scene, fans, Acoustics(), origin=head).cloud, head

    return scan_from


def test_unregistered_stations_are_refused_and_registered_ones_joined(station):
    (first, head), (second, other_head) = station((0, 0)), station((2.5, 1))
    with pytest.raises(LeadlineError, match="leadline register"):
        join_stations([first, second])
    placed = replace(second, xyz=second.xyz + other_head - head)
    assert len(join_stations([first, placed])) == len(first) + len(second)


def test_the_tilts_of_one_station_are_joined_with_a_note(station):
    tilts = [station((0, 0), (tilt,))[0] for tilt in (-45.0, -15.0, -15.0)]
    assert "one station" in join_stations(tilts).notes[-1]
