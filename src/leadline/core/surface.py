"""What every model of the bed can do."""

from typing import Protocol

from numpy.typing import ArrayLike

from leadline.core.arrays import Array

Z95 = 1.96  # sigmas on each side of a 95% interval


class Surface(Protocol):
    """The bed's height, with its uncertainty, at (m, 2) positions in metres."""

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma of the bed or, with `noise`, of a new sounding of it."""
        ...

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """(count, m) joint draws of the bed, for quantities that span many cells."""
        ...
