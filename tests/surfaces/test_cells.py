import numpy as np
from scipy import ndimage

from leadline.core.grid import Grid
from leadline.surfaces.cells import Cells


def test_patches_match_scipy_labels():
    rng = np.random.default_rng(0)
    present, chosen = rng.random((2, 17, 23)) < 0.8
    cells = Cells(Grid(0, 0, 1, 17, 23), np.flatnonzero(present))
    expected, count = ndimage.label(present & chosen)
    pairs = np.unique(np.c_[cells.patches(chosen[present]), expected[present]], axis=0)
    assert len(pairs) == len(set(pairs[:, 0])) == count + 1


def test_work_on_a_diagonal_follows_its_length():
    asked = []

    def near_diagonal(xy, slack):
        asked.append(len(xy))
        return np.abs(xy[:, 0] - xy[:, 1]) / np.sqrt(2) <= 1 + slack

    cells = Cells.where(Grid(0, 0, 1, 20_000, 20_000), near_diagonal)
    assert len(cells) == 3 * 20_000 - 2
    assert sum(asked) < 10 * len(cells)
