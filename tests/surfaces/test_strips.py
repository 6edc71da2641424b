import numpy as np
import pytest

from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.strips import Strips


@pytest.mark.parametrize("count", [5, 25])
@pytest.mark.parametrize("layout", ["even", "grid", "gap and clump", "diagonal", "north", "rings"])
def test_strips_find_what_a_tree_finds(layout, count):
    rng = np.random.default_rng(count)
    u, v = rng.random((2, 8100))
    xy = {
        "even": np.c_[u, v],
        "grid": np.c_[np.divmod(np.arange(8100.0), 90)],
        "gap and clump": np.r_[
            np.c_[u, v][np.hypot(u - 0.5, v - 0.5) > 0.2], np.c_[u, v][:900] / 50
        ],
        "diagonal": np.c_[20 * u + v, 20 * u - v],
        "north": np.c_[u, 500 * v],
        "rings": np.c_[np.cos(7 * v), np.sin(7 * v)] * np.exp(4 * u)[:, None],
    }[layout] + (500_000, 5_572_000)
    tree, size = plan_tree(xy), np.ptp(xy, axis=0)
    places = xy[::4] + rng.normal(size=xy[::4].shape) * size * rng.choice(
        [0, 0.01, 3], (len(xy[::4]), 1)
    )
    places = np.r_[
        places, xy[::4] + rng.normal(size=xy[::4].shape) * size.min() / 30, xy[:9] + 9 * size
    ]
    distance, rows = Strips(tree, count).nearest(places, count)
    expected = tree.query(places, count)[0].T
    np.testing.assert_allclose(distance, expected, rtol=1e-4, atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(xy[rows] - places, axis=2), expected, rtol=1e-4)
    assert (np.diff(np.sort(rows, axis=0), axis=0) > 0).all()
