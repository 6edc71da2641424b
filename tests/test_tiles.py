import numpy as np
import pytest
from scipy.spatial import KDTree

from leadline import tiles


@pytest.mark.parametrize("seed", range(5))
def test_each_point_is_in_one_core_and_has_its_neighbours_with_it(seed):
    rng = np.random.default_rng(seed)
    xy = rng.normal(0, rng.uniform(5, 40, 2), (1500, 2))
    tree, cores = KDTree(xy), []
    for tile in tiles.split(xy, side=20, margin=3):
        core = tile.rows[tile.core]
        cores.extend(core)
        assert np.ptp(xy[core], axis=0).max() <= 20
        assert set(np.concatenate(tree.query_ball_point(xy[core], 3))) <= set(tile.rows)
    assert sorted(cores) == list(range(len(xy)))


def test_a_stray_point_costs_one_tile():
    xy = np.vstack([np.random.default_rng(0).uniform(0, 10, (100, 2)), (5e5, 5e6)])
    assert sorted(len(tile.rows) for tile in tiles.split(xy, 64, 4)) == [1, 100]
