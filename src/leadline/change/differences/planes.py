"""Least-squares planes through each of many places' neighbours, which may lie along a line."""

import numpy as np

from leadline.core.arrays import Array, chunks
from leadline.surfaces.neighbours import plan_tree

NEIGHBOURS = 9
_ON_A_LINE = 0.05  # the neighbours' variance across over along
_STRETCH = 64  # the most places over which a survey line is straightened


class LocalPlanes:
    """Each plane is fitted on its neighbours' principal axes.

    Args:
        xyz: the (n, 3) places.
        spacing: half the distance between survey lines, if there are any.

    Attributes:
        places: `xyz` with the boat's weaving taken out. The tip of each swerve would otherwise be
            nearest to all the bed between two lines.
        tree: of the `places`.
        rows: (k, n) neighbours, each place's own first.
    """

    def __init__(self, xyz: Array, spacing: float) -> None:
        self.places, self.tree, self._spacing = xyz, plan_tree(xyz), spacing
        self.rows = np.ascontiguousarray(self.tree.query(xyz[:, :2], NEIGHBOURS, workers=-1)[1].T)
        x, y = self._centred(xyz[:, 0]), self._centred(xyz[:, 1])
        xx, xy, yy = _dot(x, x), _dot(x, y), _dot(y, y)
        angle = np.arctan2(2 * xy, xx - yy) / 2
        self._on_line = xx * yy - xy * xy < _ON_A_LINE * (xx + yy) ** 2
        if len(lined := np.flatnonzero(self._on_line[self.rows].mean(axis=0) > 0.7)):
            self._on_line[lined], angle[lined] = True, self._straighten(lined)
        self._cos, self._sin = np.cos(angle), np.sin(angle)
        self._along, self._across = x * self._cos + y * self._sin, y * self._cos - x * self._sin
        self._length = _dot(self._along, self._along) + 1e-12
        self._width = np.where(self._on_line, np.inf, _dot(self._across, self._across) + 1e-12)

    def fit(self, values: Array) -> tuple[Array, Array]:
        """The plane's value at each place, and the variance about it."""
        centred = self._centred(values)
        along, across = self._slopes(centred)
        residuals = centred - along * self._along - across * self._across
        return values - residuals[0], _dot(residuals, residuals) / (NEIGHBOURS - 3)

    def bed_slope(self) -> tuple[Array, Array]:
        """(n, 2) slopes and, across survey lines, (n, 2) sigmas of them."""
        along, across = self._slopes(self._centred(self.places[:, 2]))
        slope, normal = along[:, None] * np.c_[self._cos, self._sin], np.c_[-self._sin, self._cos]
        doubt, line = np.zeros(len(along)), self._on_line
        if line.any():
            across[line], doubt[line] = self._across_lines(slope, normal[line])
            doubt[line] = np.maximum(doubt[self.rows[:, line]].mean(axis=0), np.median(doubt[line]))
        return slope + across[:, None] * normal, np.sqrt(doubt)[:, None] * normal

    def _across_lines(self, slope: Array, normal: Array) -> tuple[Array, Array]:
        """The slope from the line on one side to that on the other, and its variance close by.

        Relief that the next lines do not share is taken to be as steep across a line as along it.
        """
        here, sides = self.places[self._on_line], np.array([-1, 1])[:, None, None]
        _, rows = self.tree.query(here[:, :2] + sides * 2.5 * self._spacing * normal)
        steps = sides * (self.places[rows] - here)
        run, unshared = np.vecdot(steps[..., :2], normal), slope[rows] - slope[self._on_line]
        found = run > self._spacing / 2
        run, rise, unshared = np.where(
            found, [run, steps[..., 2], np.vecdot(unshared, unshared)], 0
        )
        bend = np.ptp(rise / run.clip(min=1e-9), axis=0) / 2
        variance = bend**2 + unshared.sum(axis=0) / (2 * found.sum(axis=0).clip(min=1))
        return rise.sum(axis=0) / run.sum(axis=0).clip(min=1e-9), variance

    def _straighten(self, lined: Array) -> Array:
        """Move some places onto the axis of their stretch of line. Gives its angle for each."""
        xyz, xy, angles = self.places.copy(), self.places[:, :2] @ (1, 1j), []
        for rows in (lined[part] for part in chunks(len(lined))):
            distance, near = self.tree.query(
                xyz[rows, :2], _STRETCH, distance_upper_bound=self._spacing
            )
            offsets, within = xy.take(near, mode="clip") - xy[rows, None], np.isfinite(distance)
            centre = offsets.mean(axis=1, where=within)
            angles.append(
                np.angle(((offsets - centre[:, None]) ** 2).sum(axis=1, where=within)) / 2
            )
            way = np.exp(1j * angles[-1])
            move = 1j * way * (centre / way).imag
            xyz[rows, :2] += np.c_[move.real, move.imag]
        self.places, self.tree = xyz, plan_tree(xyz)
        return np.concatenate(angles)

    def _centred(self, values: Array) -> Array:
        """(k, n): the neighbours' values less their mean."""
        near = (np.ascontiguousarray(values)[self.rows] - values).astype(np.float32)
        return near - near.mean(axis=0)

    def _slopes(self, centred: Array) -> tuple[Array, Array]:
        return _dot(self._along, centred) / self._length, _dot(self._across, centred) / self._width


def _dot(one: Array, other: Array) -> Array:
    return np.einsum("kn,kn->n", one, other)
