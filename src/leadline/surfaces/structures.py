"""Finding the soundings on piles, piers, walls and decks.

A structure stands above the bed on every side. A step in the bed does not, so it stays.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from leadline.core.arrays import Array
from leadline.surfaces.neighbours import in_batches, nearest, plan_tree
from leadline.surfaces.planes import undulation
from leadline.surfaces.zorder import ZOrder, run_lengths, run_means

_STEEPEST_BED = 1.5  # rise over run: 56°, well past any sediment's angle of repose
_CLEAR_SCATTERS = 10
_ROUGHNESSES = 4  # a wall is this much taller than the relief of the squares round it
_TALLEST_ROCK = 6  # squares; more relief than this in every square is a second layer, like a deck
_SQUATTEST = 0.3  # height over width: anything flatter is a terrace or a deposit


def find_structures(points: ZOrder, scatter: float) -> Array:
    """Whether each sorted point is on a structure, given the soundings' typical scatter."""
    spacing, z = points.spacing(), points.xyz[:, 2]
    level = points.level_of(2 * spacing)
    side, starts = points.quantum * 2**level, points.starts(level)
    counts = run_lengths(starts, len(z))
    floors = run_means(points.xyz, starts)
    floors[:, 2] = np.minimum.reduceat(z, starts)
    relief = np.maximum.reduceat(z, starts) - floors[:, 2]
    least = max(_CLEAR_SCATTERS * scatter, side)
    if len(starts) < 9 or (
        relief.max() < least and not _cliffs(np.diff(floors, axis=0), least).any()
    ):
        return np.zeros(len(z), bool)

    # On a bed of boulders, only what is taller than the boulders counts.
    bed_forms = undulation(floors)
    lowest = max(least, min(0.8 * bed_forms, 5 * side))
    raised = _raised_islands(floors, side, least)
    ground, tall = _ground_and_limit(floors, relief, raised, lowest)
    tall = tall.clip(max=max(lowest, 3 * bed_forms, _TALLEST_ROCK * side))
    rise = (z - np.repeat(ground, counts)) / np.repeat(tall, counts)
    standing = rise > 1
    grounded = np.repeat(np.logical_or.reduceat((rise > 0.4) & ~standing, starts), counts)
    return standing | _at_foot(points.xyz, standing & grounded & (rise < 3), spacing)


def _cliffs(steps: Array, least: float) -> Array:
    return np.abs(steps[..., 2]) > _STEEPEST_BED * np.hypot(steps[..., 0], steps[..., 1]) + least


def _raised_islands(floors: Array, side: float, least: float) -> Array:
    """Squares that cliffs cut off from a larger, lower bed: pile caps, and piles with no foot."""
    _, others = nearest(plan_tree(floors), floors, 9)
    own, other = np.repeat(np.arange(len(floors)), others.shape[1]), others.ravel()
    steps = floors[own] - floors[other]
    joined = ~_cliffs(steps, least)
    links = coo_array((joined[joined], (own[joined], other[joined])), shape=(len(floors),) * 2)
    _, island = connected_components(links, directed=False)
    squares = np.bincount(island)
    height = np.zeros(len(squares))
    overlooks = squares[island[own]] < squares[island[other]]
    np.maximum.at(height, island[own[overlooks]], steps[overlooks, 2])
    return (height > _SQUATTEST * side * np.sqrt(squares))[island]


def _ground_and_limit(
    floors: Array, relief: Array, raised: Array, least: float
) -> tuple[Array, Array]:
    """For each square, the higher bed nearby and how far above it a structure begins."""
    ground, tall = floors[:, 2].copy(), np.full(len(floors), least)
    bed = np.flatnonzero(~raised)
    tree = plan_tree(floors[bed])

    def survey(rows: Array) -> Array:
        around = bed[nearest(tree, floors[rows], 48)[1]]
        high = np.quantile(floors[around[:, :16], 2], 0.75, axis=1)
        return np.c_[high, np.maximum(_ROUGHNESSES * np.median(relief[around], axis=1), least)]

    suspects = np.flatnonzero(raised | (relief > least))
    if len(suspects):
        ground[suspects], tall[suspects] = in_batches(survey, suspects).T
    return ground, tall


def _at_foot(xyz: Array, wall: Array, spacing: float) -> Array:
    """Points straight below a wall, which are its lowest part and would bend the bed upwards."""
    if wall.sum() < 2:
        return np.zeros(len(xyz), bool)
    distance, _ = plan_tree(xyz[wall]).query(xyz[:, :2], [2], distance_upper_bound=0.6 * spacing)
    return np.isfinite(distance[:, 0])
