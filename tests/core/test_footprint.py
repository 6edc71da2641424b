import numpy as np
import pytest

from leadline.core.footprint import Footprint


@pytest.mark.parametrize("heading_deg", [0, 20, 90, 134])
def test_the_rectangle_round_points_is_the_one_they_fill(heading_deg):
    along = np.array([np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))])
    u, v = np.random.default_rng(0).uniform(-1, 1, (2, 4000, 1))
    box = Footprint.around(1.5 * u * along + 0.4 * v * along[::-1] * (1, -1) + (7, -2))
    assert (box.x, box.y, box.length, box.width) == pytest.approx((7, -2, 3, 0.8), abs=0.02)
    assert box.heading_deg == pytest.approx(heading_deg, abs=1)


def test_a_round_thing_has_the_same_bounds_however_it_is_turned():
    assert Footprint(1, 2, 1, 1, 0.7).bounds() == pytest.approx((0.5, 1.5, 1.5, 2.5))
