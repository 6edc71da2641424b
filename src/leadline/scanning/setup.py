"""What is known before a scan's first ping."""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.io.pinglogs.earlier import EarlierMap
from leadline.surfaces.piles import Pile


@dataclass(frozen=True)
class Setup:
    """In the scanner frame.

    Attributes:
        half_width, width_sigma: half of the beam's width in radians, and the sigma of that.
    """

    radius: float
    half_width: float = 0.0
    width_sigma: float = 0.0
    piles: tuple[Pile, ...] = ()
    earlier: EarlierMap | None = None

    @property
    def berth(self) -> float:
        """An echo may be a pile's if its axis passes within this angle of one."""
        return self.half_width + 1.5 * self.width_sigma + np.radians(0.25)

    def baseline(self, xy: Array) -> Array:
        """The heights from which the bed is modelled as departing."""
        return self.earlier.height_at(xy) if self.earlier else np.zeros(len(xy))
