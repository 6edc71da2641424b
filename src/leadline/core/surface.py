"""What every model of the bed can do."""

from typing import Protocol

from numpy.typing import ArrayLike

from leadline.core.arrays import Array

Z95 = 1.96  # sigmas on each side of a 95% interval


class Surface(Protocol):
    """The bed's height, with its uncertainty, at (m, 2) positions in metres.

    Examples:
        >>> import leadline, numpy as np
        >>> xy = np.random.default_rng(0).uniform(0, 10, (40, 2))
        >>> bed: Surface = leadline.fit_surface(np.c_[xy, 0.1 * xy[:, 0] - 8])
        >>> height, sigma = bed.predict([[5, 5]])
        >>> height.round(1), bed.sample([[5, 5], [6, 5]], count=100).shape
        (array([-7.5]), (100, 2))
    """

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """The bed at some positions.

        Args:
            xy: (m, 2) positions.
            noise: give the sigma of a new sounding there, not of the bed itself.

        Returns:
            The height and its sigma, each of shape (m,).
        """
        ...

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """Joint draws of the bed, for quantities that span many cells, which err together.

        Args:
            xy: (m, 2) positions.
            count: how many beds to draw.
            seed: the same seed gives the same draws.

        Returns:
            (count, m) heights.
        """
        ...
