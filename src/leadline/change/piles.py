"""Piles, and the circles that soundings show of them."""

import numpy as np

from leadline.core.arrays import Array
from leadline.surfaces.piles import Pile as Pile
from leadline.surfaces.piles import distance_to_piles as distance_to_piles


def fit_circle(xy: Array) -> tuple[Array, float]:
    """The centre and radius by linear least squares."""
    mean = xy.mean(axis=0)
    local = xy - mean
    centre = np.linalg.lstsq(np.c_[2 * local, np.ones(len(xy))], (local**2).sum(axis=1))[0][:2]
    return centre + mean, float(np.hypot(*(local - centre).T).mean())


def arc_share(offsets: Array, widest_step: float) -> float:
    """The share of a turn that the longest arc fills, bridging steps of so many radians."""
    angles = np.sort(np.arctan2(offsets[:, 1], offsets[:, 0]))
    steps = np.diff(angles, append=angles[:1] + 2 * np.pi)
    breaks = np.flatnonzero(steps > widest_step)
    if not len(breaks):
        return float(len(angles) > 0)
    arcs = (np.roll(angles[breaks], -1) - angles[(breaks + 1) % len(angles)]) % (2 * np.pi)
    return float(arcs.max() / (2 * np.pi))
