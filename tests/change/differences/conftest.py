import numpy as np
import pytest


@pytest.fixture(scope="session")
def sound():
    """Scatter noisy soundings over a square of a bed that is given as a function of x and y."""

    def survey(bed, seed, count=5000, side=12.0, noise=0.01):
        rng = np.random.default_rng(seed)
        xy = rng.uniform(0, side, (count, 2))
        return np.c_[xy, bed(*xy.T) + rng.normal(0, noise, count)]

    return survey


@pytest.fixture(scope="session")
def true_volumes():
    """Erosion, deposition and net between two beds, by the midpoint rule."""

    def volumes(before, after, size=(40.0, 40.0)):
        x, y = np.meshgrid(*((np.arange(600) + 0.5) * side / 600 for side in size))
        rise = (after(x, y) - before(x, y)) * np.prod(size)
        return (-rise).clip(min=0).mean(), rise.clip(min=0).mean(), rise.mean()

    return volumes
