"""Points along a Z-shaped curve, on which every square of a quadtree is one run of rows.

Sorting makes results independent of the input's order, and lets work on squares of any size cost
no more than the points in them, however far apart those lie.
"""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.core.stream import extent_of

LEVELS = 30


@dataclass(frozen=True, eq=False)
class ZOrder:
    """Sorted points. A square of level l has the side `quantum` × 2**l.

    Attributes:
        xyz: the points, sorted.
        parting: the lowest level at which a point shares a square with the one before it.
    """

    xyz: Array
    parting: Array
    quantum: float

    @classmethod
    def of(cls, xyz: Array, bounds: Array | None = None) -> "ZOrder":
        """Parts of a survey share its squares if they are given its (2, 2) `bounds`."""
        bounds = extent_of(xyz)[:, :2] if bounds is None else bounds
        x, y, quantum = xyz[:, 0] - bounds[0, 0], xyz[:, 1] - bounds[0, 1], quantum_of(bounds)
        keys = _spread_bits(x / quantum) | _spread_bits(y / quantum) << 1
        rows = np.argsort(keys)
        keys = keys[rows]
        change = keys[1:] ^ keys[:-1]
        tied = np.flatnonzero(np.r_[False, change == 0] | np.r_[change == 0, False])
        rows[tied] = rows[tied][np.lexsort((*xyz[rows[tied]].T, keys[tied]))]
        parting = (np.frexp(change.astype(float))[1] + 1) // 2
        return cls(xyz.take(rows, axis=0), np.r_[LEVELS + 2, parting], quantum)

    def starts(self, level: int | Array) -> Array:
        """The first row of each occupied square."""
        return np.flatnonzero(self.parting > level)

    def occupied(self, among: Array | slice = slice(None)) -> Array:
        """For each level, how many squares have their first point among some of the points."""
        return np.cumsum(np.bincount(self.parting[among], minlength=LEVELS + 3)[::-1])[::-1][1:]

    def spacing(self) -> float:
        return spacing_of(self.occupied(), self.quantum)


def quantum_of(bounds: Array) -> float:
    return float(np.ptp(bounds, axis=0).max() or 1.0) / (2**LEVELS - 1)


def spacing_of(occupied: Array, quantum: float) -> float:
    """The typical distance between soundings, as a measure of the area that each stands for.

    Squares are enlarged until doubling them gathers three or more occupied ones, which shows that
    the points fill an area. So soundings crowded along survey lines, or stacked up a pile, do not
    pass for a fine survey.
    """
    gain = np.where(occupied[1:] >= 8, occupied[:-1] / occupied[1:].clip(min=1), 0)
    if gain.max() < 1.6:
        return float(quantum * 2**LEVELS / np.sqrt(occupied[0]))
    fills_area = gain.max() >= 2.5
    level = int(np.argmax(gain >= (min(3, 0.92 * gain.max()) if fills_area else 1.6)))
    area = occupied[level + 1] * (quantum * 2 ** (level + 1)) ** 2
    return float(np.sqrt(area / occupied[max(level - 2, 0)]))


def run_lengths(starts: Array, total: int) -> Array:
    return np.diff(starts, append=total)


def run_means(values: Array, starts: Array) -> Array:
    """The mean row of each run of an (n, k) array."""
    return np.add.reduceat(values, starts) / run_lengths(starts, len(values))[:, None]


def plane_residuals(xyz: Array, starts: Array) -> Array:
    """Each point's height above the least-squares plane of its run."""
    counts = run_lengths(starts, len(xyz))
    x, y, z = (v - np.repeat(np.add.reduceat(v, starts) / counts, counts) for v in xyz.T)
    xx, xy, yy, xz, yz = (np.add.reduceat(v, starts) for v in (x * x, x * y, y * y, x * z, y * z))
    east, north = solve_slopes(xx, xy, yy, xz, yz)
    return z - np.repeat(east, counts) * x - np.repeat(north, counts) * y


def solve_slopes(xx: Array, xy: Array, yy: Array, xz: Array, yz: Array) -> tuple[Array, Array]:
    """Least-squares slopes from central moments; level across a line of points."""
    ridge = 1e-6 * (xx + yy) + 1e-100
    xx, yy = xx + ridge, yy + ridge
    determinant = xx * yy - xy * xy
    return (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant


def _spread_bits(values: Array) -> Array:
    """Put a zero between the bits of each whole number."""
    bits = values.astype(np.int64)
    for shift, mask in (
        (16, 0x0000FFFF0000FFFF),
        (8, 0x00FF00FF00FF00FF),
        (4, 0x0F0F0F0F0F0F0F0F),
        (2, 0x3333333333333333),
        (1, 0x5555555555555555),
    ):
        bits |= bits << shift
        bits &= mask
    return bits
