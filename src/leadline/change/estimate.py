"""A measured quantity with its interval."""

from math import hypot
from typing import NamedTuple

from leadline.core.surface import Z95


class Estimate(NamedTuple):
    """A value and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, sigma: float, least: float = float("-inf")) -> "Estimate":
        """From one standard deviation, for a quantity that cannot fall below `least`."""
        ends = (value, value - Z95 * sigma, value + Z95 * sigma)
        return cls(*(float(max(least, end)) for end in ends))

    def widened(self, sigma: float, least: float = float("-inf")) -> "Estimate":
        """With one more independent source of error."""
        below, above = (hypot(end - self.value, Z95 * sigma) for end in (self.low, self.high))
        return Estimate(self.value, max(self.value - below, least), self.value + above)

    def below(self, level: float) -> "Estimate":
        """How far this lies below a level: a depth from an elevation, or the reverse."""
        return Estimate(*(float(level - end) for end in (self.value, self.high, self.low)))

    def holds(self, truth: float) -> bool:
        return self.low <= truth <= self.high
