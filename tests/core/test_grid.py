import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from leadline.core.grid import Grid


def test_sampling_agrees_with_scipy():
    rng, grid = np.random.default_rng(0), Grid(10, -4, 0.5, rows=3, columns=4)
    values = rng.normal(size=grid.shape)
    xy = rng.uniform((grid.x[0], grid.y[0]), (grid.x[-1], grid.y[-1]), (50, 2))
    expected = RegularGridInterpolator((grid.y, grid.x), values)(xy[:, ::-1])
    assert grid.sample(values, xy) == pytest.approx(expected)


def test_each_centre_falls_in_its_own_cell():
    grid = Grid(5e5, 5572094.155, 0.04, rows=3, columns=4)
    assert grid.index(grid.centres()).tolist() == list(range(12))
