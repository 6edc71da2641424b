"""A survey's soundings, parted by their classes into what a surface is fitted to and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leadline.clouds.classification import classify
from leadline.clouds.covers import Cover
from leadline.core.arrays import Array, groups
from leadline.core.targets import PointClass
from leadline.surfaces.zorder import ZOrder, plane_residuals, run_lengths

_RUN = 16  # soundings to a small plane


@dataclass(frozen=True, eq=False)
class Parted:
    """(n, 3) soundings, and a mask of the noise. `doubtful` is shoal noise that may be solid."""

    fitted: ZOrder
    objects: tuple[Array, ...]
    structure: Array
    doubtful: Array
    is_noise: Array

    @classmethod
    def of(cls, xyz: Array, bare: bool, bounds: Array | None, covers: Sequence[Cover]) -> "Parted":
        """The bed is fitted with the upper sides of the objects on it, unless it is to be `bare`.

        Part of a survey comes with the survey's (2, 2) `bounds` and its `covers`.
        """
        found = classify(xyz, covers)
        fitted = found.classes == PointClass.BED
        if np.count_nonzero(fitted) < 3:
            fitted[:] = True
        elif not bare and len(rows := np.flatnonzero(found.solid >= 0)):
            fitted[rows[_on_top(xyz[rows], ZOrder.of(xyz[fitted], bounds).spacing())]] = True
        return cls(
            ZOrder.of(found.bed_positions(xyz).compress(fitted, axis=0), bounds),
            tuple(xyz[rows] for rows in groups(found.solid)),
            xyz[found.classes == PointClass.STRUCTURE],
            xyz[found.doubtful],
            (found.classes == PointClass.LOW_NOISE) | (found.classes == PointClass.HIGH_NOISE),
        )


def describe_set_aside(
    total: int, structure: int = 0, noise: int = 0, doubtful: int = 0, *, strays: int = 0
) -> tuple[str, ...]:
    counts = {"far outside the survey": strays, "on structures": structure, "as noise": noise}
    notes = [f"Set aside {n:,} of {total:,} soundings {why}." for why, n in counts.items() if n]
    if doubtful:
        notes.append(
            f"{doubtful:,} of the noise are shoal and could be solid; `leadline detect` lists them."
        )
    return tuple(notes)


def scatter_of(points: ZOrder) -> float:
    """The soundings' spread about small planes, where the bed is quieter."""
    if len(xyz := points.xyz) < 2.5 * _RUN:
        return 0.0
    starts = np.arange(0, len(xyz) - _RUN // 2, _RUN)
    squares = np.add.reduceat(plane_residuals(xyz, starts) ** 2, starts)
    return float(np.sqrt(np.quantile(squares / run_lengths(starts, len(xyz)), 0.25)))


def _on_top(xyz: Array, spacing: float) -> Array:
    """Which soundings lie near the highest one of their column, and not on a side below it."""
    column = np.unique(np.floor(xyz[:, :2] / spacing) @ (1, 1j), return_inverse=True)[1]
    top = np.full(len(xyz), -np.inf)
    np.maximum.at(top, column, xyz[:, 2])
    return xyz[:, 2] > top[column] - 6 * spacing
