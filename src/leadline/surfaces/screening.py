"""Setting aside soundings that are not bed: strays, fliers, and piles and walls.

Every threshold is a multiple of the survey's own spacing or scatter, so a tank and a wind farm
are treated alike.
"""

from dataclasses import dataclass

import numpy as np

from leadline.core.arrays import Array
from leadline.surfaces.neighbours import in_batches, nearest, plan_tree
from leadline.surfaces.planes import robust_planes, undulation
from leadline.surfaces.structures import find_structures
from leadline.surfaces.zorder import ZOrder, plane_residuals, run_lengths

_FEWEST = 40  # with fewer soundings, a spike cannot be told from the bed's shape
_MOST_STRAYS = 20  # more than this, far away, is a second site
_RUN = 16
_JURY = 24  # neighbours that judge a suspect
_FENCE = 2.5  # times the spread of the jury's middle 70%: about six sigma
_FLIER_PASSES = 2


@dataclass(frozen=True, eq=False)
class Screened:
    """The bed's soundings in a fixed order, those on structures, and sentences on the rest.

    `scatter` is the soundings' spread about small planes, where the bed is quieter.
    """

    bed: ZOrder
    structure: Array
    scatter: float
    notes: tuple[str, ...]


def screen(xyz: Array, bounds: Array | None = None) -> Screened:
    """Split (n, 3) soundings into bed and not bed.

    Part of a survey comes without the survey's strays, and with its (2, 2) `bounds`.
    """
    near = xyz if bounds is not None else without_strays(xyz)
    points, structure, scatter = ZOrder.of(near, bounds), np.empty((0, 3)), 0.0
    if len(points.xyz) >= _FEWEST:
        points, scatter = _without_fliers(points)
        standing = np.flatnonzero(find_structures(points, scatter))
        if len(standing):
            structure = points.xyz[standing]
            points, _ = _without_fliers(points.without(standing))
    notes = set_aside(len(xyz), len(near), len(structure), len(points.xyz))
    return Screened(points, structure, scatter, notes)


def set_aside(total: int, near: int, structure: int, bed: int) -> tuple[str, ...]:
    """Sentences on the soundings that are not bed; `near` counts all but the strays."""
    counts = {
        "far outside the survey": total - near,
        "on structures": structure,
        "as fliers": near - structure - bed,
    }
    return tuple(f"Set aside {n:,} of {total:,} soundings {why}." for why, n in counts.items() if n)


def without_strays(xyz: Array) -> Array:
    """Strays are a few points that lie several survey widths from the rest, such as lost fixes."""
    spare = min(_MOST_STRAYS, len(xyz) // 10)
    x, y = xyz[:, 0], xyz[:, 1]
    (west, east), (south, north) = (np.sort(v)[[spare, -1 - spare]] for v in (x, y))
    margin = 3 * np.hypot(east - west, north - south) or np.inf
    stray = (x < west - margin) | (x > east + margin) | (y < south - margin) | (y > north + margin)
    return xyz[~stray] if stray.any() else xyz


def outermost(xyz: Array) -> Array:
    """Enough of the points, from each side, to decide the strays and the bounds of the rest."""
    count = 10 * _MOST_STRAYS
    if len(xyz) <= 2 * count:
        return xyz
    ends = [
        np.argpartition(way * xyz[:, axis], count)[:count] for axis in (0, 1) for way in (1, -1)
    ]
    return xyz[np.unique(ends)]


def _without_fliers(points: ZOrder) -> tuple[ZOrder, float]:
    """Also gives the typical scatter about small planes."""
    for _ in range(_FLIER_PASSES):
        suspects, scatter = _find_suspects(points.xyz)
        fliers = suspects[_convict(points.xyz, suspects, scatter)] if len(suspects) else suspects
        if not len(fliers):
            break
        points = points.without(fliers)
    return points, scatter


def _find_suspects(xyz: Array) -> tuple[Array, float]:
    """Rows that stand out from their run along the curve: a cheap sieve before the real test."""
    starts = np.arange(0, max(len(xyz) - _RUN // 2, 1), _RUN)
    counts = run_lengths(starts, len(xyz))
    misfit = np.abs(plane_residuals(xyz, starts))
    spread = np.sqrt(np.add.reduceat(misfit**2, starts) / counts)
    # Close to a pier, most runs lie on it, and are taller than they are wide.
    across = np.maximum.reduceat(xyz[:, :2], starts) - np.minimum.reduceat(xyz[:, :2], starts)
    lying = spread[spread < across.max(axis=1) / 2]
    scatter = min(float(np.quantile(runs, 0.25)) for runs in (spread, lying) if len(runs))
    limit = np.maximum(1.5 * spread, 4.5 * scatter + 1e-9)
    return np.flatnonzero(misfit > np.repeat(limit, counts)), scatter


def _convict(xyz: Array, suspects: Array, scatter: float) -> Array:
    """Whether each suspect lies far outside its neighbours' spread, and is no bed form."""
    tree, bed_forms = plan_tree(xyz), undulation(xyz) / 2

    def judge(rows: Array) -> Array:
        distance, jury = nearest(tree, xyz[rows], _JURY + 1)
        plane, residuals = robust_planes(xyz[jury] - xyz[rows, None], rounds=3)
        size = np.abs(plane[:, 2])
        ordered = np.sort(residuals, axis=1)
        tail = ordered.shape[1] // 6
        fence = _FENCE * np.maximum(ordered[:, -1 - tail] - ordered[:, tail], 2 * scatter)
        # A pit or mound that few soundings caught has gentle sides, on which others lie.
        step = distance[:, :4].max(axis=1)
        backed = (-np.sign(plane[:, 2:]) * residuals[:, 1:5] > size[:, None] / 5).any(axis=1)
        natural = np.where(backed, 1.5 * step, np.clip(bed_forms, 0.1 * step, 1.5 * step))
        return (size > fence) & (size > natural)

    return in_batches(judge, suspects)
