"""Telling the rows of a file that hold a position from those that mean "no data"."""

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.stream import extent_of

LARGEST_COORDINATE = 1e10  # beyond any grid, even in millimetres: such values mean "no data"
NO_DATA_HEIGHTS = (-9999.0, -99999.0, -999999.0, -32767.0, -32768.0)
# These also stand for no data, but a bed may lie at them.
FILLS = (99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 99999, 1e6, 327.67, 655.35, 3276.7, 32767)
NO_FIX_DISTANCE = 1000.0  # 0,0 is not a position when every other point is this far from it
SAMPLE_ROWS = 500  # of each part


class Validity:
    """Shown every part of a file with `add` and then told to `decide`, it knows what to keep."""

    def __init__(self) -> None:
        self.rows = self.kept = 0
        self._invalid = self._zeros = self._positive = self._negative = 0
        self._near_zero = self._drops_zeros = False
        self._corners: list[Array] = []
        self._zero_corners: list[Array] = []
        self._samples: list[Array] = []

    def add(self, xyz: Array) -> None:
        self.rows += len(xyz)
        if not len(xyz):
            return
        corners = extent_of(xyz)
        if not (corners.min() > max(NO_DATA_HEIGHTS) and corners.max() < LARGEST_COORDINATE):
            valid = _is_valid(xyz)  # NaN comes here too
            self._invalid += len(xyz) - int(valid.sum())
            xyz = xyz if valid.all() else xyz[valid]
        if corners[1, 2] < 0:
            self._negative += len(xyz)
        else:
            self._negative += int(np.count_nonzero(xyz[:, 2] < 0))
            self._positive += int(np.count_nonzero(xyz[:, 2] > 0))
        if corners[0, 0] * corners[1, 0] > 0 or not (zero := _is_zero(xyz)).any():
            zero = np.zeros(0, bool)
        else:
            self._zeros += int(zero.sum())
            self._zero_corners.append(extent_of(xyz[zero]))
            xyz = xyz[~zero]
        if not len(xyz):
            return
        if self._invalid or len(zero):
            corners = extent_of(xyz)
        self._corners.append(corners)
        self._samples.append(xyz[:: len(xyz) // SAMPLE_ROWS + 1].copy())
        low, high = corners[:, :2]
        if not self._near_zero and max(*low, *-high) <= NO_FIX_DISTANCE:
            self._near_zero = _any_near_zero(xyz[:100]) or _any_near_zero(xyz)

    @property
    def mostly_positive(self) -> bool:
        return 2 * self._positive > self.rows - self._invalid

    @property
    def mostly_negative(self) -> bool:
        return 2 * self._negative > self.rows - self._invalid

    def decide(self, geographic: bool, source: str) -> list[str]:
        """Settle whether 0,0 is a position. Returns notes on what is dropped."""
        if not self.rows:
            raise LeadlineError(f"{source}: holds no points; check the export.")
        self._drops_zeros = geographic or (bool(self._corners) and not self._near_zero)
        dropped = {
            "with NaN, missing or invalid coordinates": self._invalid,
            "at 0,0, logged without a position fix": self._zeros * self._drops_zeros,
        }
        self.kept = self.rows - sum(dropped.values())
        if not self.kept:
            raise LeadlineError(
                f"{source}: none of its {self.rows:,} rows holds a valid position; "
                "check the export."
            )
        return [f"Dropped {n:,} row{'s' * (n != 1)} {why}." for why, n in dropped.items() if n]

    def keeps(self, xyz: Array) -> Array | slice:
        """An index of the rows to keep in one part."""
        if self.kept == self.rows:
            return slice(None)
        return _is_valid(xyz) & ~(_is_zero(xyz) & self._drops_zeros)

    def extent(self) -> Array:
        """(2, 3): the least and greatest values kept."""
        return extent_of(np.vstack(self._corners + self._zero_corners * (not self._drops_zeros)))

    def sample(self) -> Array:
        """Valid rows from all over the file. Those at 0,0 count only if there are no others."""
        return np.vstack(self._samples or self._zero_corners)


def undeclared_fill(heights: Array) -> Array:
    """The cells of a grid that hold a usual fill value which is common, and far from the bed."""
    marked = np.zeros(len(heights), bool)
    for fill in (heights.min(), heights.max()) if len(heights) else ():
        if abs(fill) in (0, *FILLS) and (filled := heights == fill).mean() > 0.01:
            bed = heights[~filled]
            marked |= filled & (len(np.unique(bed[:1000])) > 20 and np.abs(bed - fill).min() > 1)
    return marked


def _is_valid(xyz: Array) -> Array:
    x, y, z = (np.abs(xyz) < LARGEST_COORDINATE).T
    return x & y & z & ~np.isin(xyz[:, 2], NO_DATA_HEIGHTS)


def _is_zero(xyz: Array) -> Array:
    return (xyz[:, 0] == 0) & (xyz[:, 1] == 0)


def _any_near_zero(xyz: Array) -> bool:
    return bool((np.maximum(np.abs(xyz[:, 0]), np.abs(xyz[:, 1])) <= NO_FIX_DISTANCE).any())
