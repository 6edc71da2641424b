import numpy as np
import pytest

import leadline
from leadline.clouds.orientation import check_upright
from leadline.simulation import sensors, surveys
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import make_scene


@pytest.fixture(scope="module", params=range(4))
def station(request):
    rng = np.random.default_rng(request.param)
    scene = make_scene(rng, objects=12)
    head = surveys.head_above(scene, (0, 0), 1.65)
    return surveys.scan(rng, scene, sensors.tripod(head, 1.5), Acoustics(), head).cloud.xyz


def test_an_upside_down_station_is_refused_unless_declared(station):
    with pytest.raises(leadline.LeadlineError, match="z_down=True"):
        leadline.detect(station * (1, 1, -1))
    declared = leadline.PointCloud(station * (1, 1, -1), z_declared=True)
    assert "direction of z" in leadline.examine(declared).method[-1]


@pytest.mark.parametrize("lift", [-5, 0, 1.65, 30])
def test_an_upright_station_passes_on_any_datum(station, lift):
    assert check_upright(leadline.PointCloud(station + np.array([0, 0, lift]))) is None


def test_an_even_survey_above_its_datum_passes():
    xyz = np.random.default_rng(0).uniform((-8, -8, 3), (8, 8, 3.05), (20_000, 3))
    assert check_upright(leadline.PointCloud(xyz)) is None


def test_the_real_bv5000_fan_is_seen_to_be_z_down(shared_data):
    fan = shared_data / "bv5000" / "end-of-one-fan.xyz"
    with pytest.raises(leadline.LeadlineError, match="above the sonar"):
        leadline.detect(np.loadtxt(fan)[:, :3])
    assert len(leadline.detect(leadline.read(fan, z_down=True))) == 0
