import numpy as np
import pytest
from scipy import ndimage

from leadline.clouds.voxels import voxelise
from leadline.core.arrays import groups
from leadline.core.grid import Grid


@pytest.mark.parametrize("seed", range(5))
def test_pieces_are_scipys(seed):
    rng = np.random.default_rng(seed)
    full = rng.random((20, 25, 12)) < rng.uniform(0.03, 0.2)
    xyz = (np.argwhere(full) + 0.5) * 0.2
    fine = Grid.anchored(xyz, 0.1)
    voxels = voxelise(xyz, xyz[:, 2], np.arange(len(xyz)), np.full(fine.size, 10), fine)
    ours = voxels.pieces(np.ones(len(voxels.keys), dtype=bool))[voxels.index]
    theirs = ndimage.label(full, np.ones((3, 3, 3)))[0][full]
    assert {tuple(rows) for rows in groups(ours)} == {tuple(rows) for rows in groups(theirs)}


def test_anchored_grids_share_their_cells():
    xy = np.random.default_rng(0).uniform(-50, 50, (5000, 2)).round(3)
    part = xy[(xy > 3).all(axis=1)]
    whole, own = Grid.anchored(xy, 0.04), Grid.anchored(part, 0.04)
    centres = [
        np.stack([grid.x[index % grid.columns], grid.y[index // grid.columns]])
        for grid in (whole, own)
        for index in [grid.index(part)]
    ]
    assert centres[0] == pytest.approx(centres[1], abs=1e-9)
