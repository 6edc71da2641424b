"""Piles and walls beside the head: what they hide, and noticing them among the echoes.

Each is upright, and rises from the bed to above the head.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.scanning.beam import SAME_AIM, Echoes, level_touching_points
from leadline.surfaces.piles import Pile
from leadline.surfaces.polygons import convex_outline

BEARINGS = np.exp(2j * np.pi * np.arange(1440) / 1440)
HIGH = 0.12  # of the depth: how far above the bed, and above one another, a face's echoes lie
PLUMB = 0.25  # the most by which such echoes part in plan, for their difference in height
FEWEST_ECHOES = 4
ROUND_ARC = np.radians(60)  # less of a circle could be any shape
_RIM = np.exp(2j * np.pi * np.arange(24) / 24)


class Skyline:
    """The distance in plan from the head to the nearest face, on every bearing."""

    def __init__(self, piles: Sequence[Pile] = ()) -> None:
        self.piles, self._distances = tuple(piles), np.full(len(BEARINGS), np.inf)
        for pile in piles:
            starts = (pile.outline() @ [1, 1j]) / BEARINGS[:, None]  # each bearing is now +x
            ends = np.roll(starts, 1, axis=1)
            with np.errstate(all="ignore"):
                crossings = (starts.conj() * ends).imag / (ends - starts).imag
            crossings[(starts.imag * ends.imag > 0) | ~(crossings > 0)] = np.inf
            self._distances = np.minimum(self._distances, crossings.min(axis=1))
        self._faces = (BEARINGS * self._distances.clip(max=1e9))[np.isfinite(self._distances)]

    def hides(self, xy: Array) -> Array:
        """Whether each position is in a pile, or behind one."""
        places = xy @ [1, 1j]
        bearing = np.round(np.angle(places) / np.angle(BEARINGS[1])).astype(int)
        return np.abs(places) > self._distances[bearing]

    def clearance(self, echoes: Echoes) -> Array:
        """The angle by which each axis misses every face that is within its range."""
        faces = self._faces - (echoes.origins[:, :2] @ [1, 1j])[:, None]
        away, down = np.abs(faces), -echoes.axes[:, 2:]
        towards = (faces.conj() * (echoes.axes[:, :2] @ [1, 1j])[:, None]).real / away
        least_sine = away / echoes.ranges[:, None]  # of the tilts that meet a face within range
        sine = np.maximum(towards / np.hypot(towards, down), least_sine.clip(max=1))
        cosine = sine * towards + np.sqrt(1 - sine**2) * down
        return np.arccos(cosine.max(axis=1, initial=-1, where=least_sine < 1).clip(max=1))


def are_high(echoes: Echoes, half_width: float) -> tuple[Array, float]:
    """Which echoes lie well above the bed, and by how many metres at least."""
    heights = level_touching_points(echoes, half_width)[:, 2]
    bed = float(np.quantile(heights, 0.3))
    return heights > (1 - HIGH) * bed, -HIGH * bed


def notice_piles(echoes: Echoes, half_width: float, radius: float) -> list[Pile]:
    """Upright cylinders, found by sample consensus, on which echoes lie one above another."""
    high, rise = are_high(echoes, half_width)
    same = echoes.axes[high] @ echoes.axes.T > np.cos(SAME_AIM)
    passed = (same & (echoes.ranges > 1.05 * echoes.ranges[high, None])).any(axis=1)  # fish
    repeated = (same & (np.arange(len(echoes)) < np.flatnonzero(high)[:, None])).any(axis=1)
    suspects, piles = echoes[high][~passed & ~repeated], []
    while len(suspects) >= FEWEST_ECHOES:
        caps = suspects.cap(_RIM, half_width)
        stacks = _stacks(caps[:, 0], rise)
        if stacks.sum() < FEWEST_ECHOES:
            break
        pile, members = _cylinder(caps[..., :2] @ [1, 1j], stacks.sum(axis=1).argmax(), radius)
        through = Skyline([pile]).clearance(
            Echoes(echoes.origins, echoes.axes, 0.9 * echoes.ranges)
        )
        if (
            members.sum() < FEWEST_ECHOES
            or stacks[members][:, members].sum() < FEWEST_ECHOES
            or np.sum(through < SAME_AIM) > members.sum() / 4
        ):
            break
        piles.append(pile)
        suspects = suspects[~members]
    return piles


def _stacks(points: Array, rise: float) -> Array:
    """Which pairs of points lie one above the other."""
    apart = np.abs(points[:, 2:] - points[:, 2])
    return (apart > rise) & (cdist(points[:, :2], points[:, :2]) < PLUMB * apart)


def _cylinder(rims: Array, seed: int, radius: float) -> tuple[Pile, Array]:
    """The outline that most caps touch, one of them the `seed`, and which those are.

    `rims` are the caps' edges in plan, as complex numbers. A wall is a very wide cylinder.
    """

    def gaps(circle: Array) -> Array:
        """For a circle's bearing, its face's distance and its log radius, in tolerances."""
        bearing, distance, size = circle[0], circle[1], np.exp(circle[2])
        centre = (distance + size) * np.exp(1j * bearing)
        return (np.abs(rims - centre).min(axis=1) - size) / slack

    slack, far = 0.01 * radius, rims[seed, 0]
    sizes, turns = np.meshgrid(radius * np.geomspace(0.03, 30, 12), np.linspace(-1.2, 1.2, 13))
    centres = (far + sizes * np.exp(1j * turns) * far / abs(far)).ravel()
    guesses = np.column_stack([np.angle(centres), abs(centres) - sizes.flat, np.log(sizes.flat)])
    guess = min(guesses, key=lambda circle: np.log1p(gaps(circle) ** 2 / 4).sum())
    circle = least_squares(
        gaps, guess, loss="cauchy", bounds=(-np.inf, [9, np.inf, 9]), max_nfev=30
    ).x
    members, size = np.abs(gaps(circle)) < 2, np.exp(circle[2])
    members[seed] = True
    centre = (circle[1] + size) * np.exp(1j * circle[0])
    touched = rims[members, np.abs(rims[members] - centre).argmin(axis=1)]
    if size < radius and np.ptp(np.angle(1 - touched / centre)) > ROUND_ARC:
        return Pile(np.array([[centre.real, centre.imag]]), size, "points", sigma=slack), members
    corners = convex_outline(np.column_stack([touched.real, touched.imag]))
    return Pile(corners, slack, "points", sigma=slack), members
