"""Piles and walls beside the head: what they hide, and noticing them among the echoes.

Each is upright, and rises from the bed to above the head.
"""

from collections.abc import Sequence
from dataclasses import replace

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
FEWEST_ECHOES, MOST_TRIES = 4, 6
SLACK, CORNER = 0.01, 0.25  # radii: of an echo from its face, and from one face to the next
OVERRUN = 0.2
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


def share_risen(echoes: Echoes, half_width: float) -> Array:
    """How far each echo lies above the bed, as a share of the depth."""
    heights = level_touching_points(echoes, half_width)[:, 2]
    return 1 - heights / min(np.quantile(heights, 0.3), -1e-9)


def notice_piles(echoes: Echoes, half_width: float, radius: float) -> list[Pile]:
    """Upright cylinders, found by sample consensus, on which echoes lie one above another."""
    risen = share_risen(echoes, half_width)
    rows = np.flatnonzero(risen > HIGH)
    same = echoes.axes[rows] @ echoes.axes.T > np.cos(SAME_AIM)
    passed = (same & (echoes.ranges > 1.05 * echoes.ranges[rows, None])).any(axis=1)  # fish
    solid = (risen > 2 * HIGH) & np.isin(np.arange(len(echoes)), rows[same.sum(axis=1) > 1])
    rows, piles = rows[~passed & (same.argmax(axis=1) == rows)], []
    for _ in range(MOST_TRIES):
        caps = echoes[rows].cap(_RIM, half_width)
        rims, stacks = caps[..., :2] @ [1, 1j], _stacks(caps[:, 0], risen[rows])
        if stacks.sum() < FEWEST_ECHOES:
            break
        seed = stacks.sum(axis=1).argmax()
        centre, size, members = _cylinder(rims, seed, radius)
        members[seed] = True
        upright = min(members.sum(), stacks[members][:, members].sum()) >= FEWEST_ECHOES
        touched = rims[np.arange(len(rims)), np.abs(rims - centre).argmin(axis=1)]
        # Round a corner, another face shows first as an echo or two.
        near = np.abs(touched[:, None] - touched[members]).min(axis=1) < CORNER * radius
        taken = members | (near & solid[rows])
        arc = np.ptp(np.angle(1 - touched[taken] / centre))
        is_round = size < radius and arc > ROUND_ARC and (taken == members).all()
        pile = _outline(np.array([centre]), size) if is_round else _outline(touched[taken], 0)
        pile = replace(pile, radius=float(max(pile.radius, SLACK * radius)), sigma=SLACK * radius)
        through = Skyline([pile]).clearance(replace(echoes, ranges=0.9 * echoes.ranges)) < SAME_AIM
        if upright and np.sum(through & ~solid) <= taken.sum() / 4:
            piles.append(pile)
            rows = rows[~taken]
        else:
            rows = np.delete(rows, seed)
    return piles


def _stacks(points: Array, risen: Array) -> Array:
    """Which pairs of points lie one above the other."""
    plumb = cdist(points[:, :2], points[:, :2]) < PLUMB * np.abs(points[:, 2:] - points[:, 2])
    return plumb & (np.abs(risen[:, None] - risen) > HIGH)


def _cylinder(rims: Array, seed: int, radius: float) -> tuple[complex, float, Array]:
    """The centre and size of the circle that most caps touch, from a `seed`; and which those are.

    `rims` are the caps' edges in plan, as complex numbers. A wall is a very wide cylinder.
    """

    def placed(circle: Array) -> tuple[complex, float]:
        bearing, to_face, size = circle[0], circle[1], np.exp(min(circle[2], 9))
        return (to_face + size) * np.exp(1j * bearing), size

    def gaps(circle: Array) -> Array:
        centre, size = placed(circle)
        return (np.abs(rims - centre).min(axis=1) - size) / (SLACK * radius)

    sizes, turns = np.meshgrid(radius * np.geomspace(0.03, 30, 12), np.linspace(-1.2, 1.2, 13))
    centres = (rims[seed, 0] + sizes * np.exp(1j * (turns + np.angle(rims[seed, 0])))).ravel()
    guesses = np.column_stack([np.angle(centres), abs(centres) - sizes.flat, np.log(sizes.flat)])
    guess = min(guesses, key=lambda circle: np.log1p(gaps(circle) ** 2 / 4).sum())
    circle = least_squares(gaps, guess, loss="cauchy", max_nfev=30).x
    return *placed(circle), np.abs(gaps(circle)) < 2


def _outline(places: Array, size: float) -> Pile:
    """Their hull, and a little more, since a face runs on past the last echo from it."""
    corners = places + OVERRUN * (places - places.mean())
    return Pile(convex_outline(np.column_stack([corners.real, corners.imag])), size, "points")
