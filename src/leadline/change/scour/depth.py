"""A hole's deepest point, and how sure its depth is."""

import numpy as np

from leadline.change.estimate import Estimate
from leadline.change.scour.ambient import Ambient
from leadline.core.arrays import Array
from leadline.core.surface import Z95, Surface
from leadline.surfaces.fit import FittedBed

_DRAWS = 300
_MOST_CONTENDERS = 800  # places that may be the deepest
# Shares of errors that can be bounded but not measured; set on simulated holes.
_OVERSHOOT = 0.7  # of the amount by which noise deepens the deepest point of a draw
_RIPPLE = 0.7  # of the ripples' sigma, for those that lay where the deepest point now is
# Up and down, of the drop within half a spacing: a sharp bottom falls between soundings.
_POINT = np.array([0.6, 1.3])
_ROUNDED_POINT = np.array([0.7, 2.0])  # with too few soundings to fit the walls again
_RESOLUTION = 0.002  # of the depth, for the spacing of the places tried


def measure_depth(
    bed: FittedBed, surface: Surface, ambient: Ambient, places: Array, pointed: bool
) -> tuple[tuple[float, float, float], Estimate]:
    """The deepest of some places, and its depth. A hole with no pile may be `pointed`."""
    z, sigma = surface.predict(places)
    level, seen = ambient.height(places), bed.measured(places)
    below = level - z
    # At the foot of a cliff the surface overshoots, and its sigma shows it.
    unsure = (sigma - 3 * np.median(sigma[seen])).clip(min=0) * seen
    # Across a gap it may overshoot too, so unseen bed must be deeper by its sigma to count.
    caution = 3 * unsure + sigma * ~seen
    steady = below - caution
    best = int(steady.argmax())
    chance = (steady - steady[best]) / (sigma + sigma[best] + 1e-12)
    rows = np.argsort(-chance, kind="stable")[: min(_MOST_CONTENDERS, (chance > -2.5).sum())]
    draws = level[rows] - 3 * unsure[rows] - surface.sample(places[rows], _DRAWS, seed=1)

    value = below[best] if seen[best] else steady[best]
    if surface is not bed and (plain := (seen & (unsure == 0))[rows]).any():
        # The greatest of many noisy depths is too great, by about what noise would add again.
        value -= _OVERSHOOT * max(draws[:, plain].max(axis=1).mean() - below[rows][plain].max(), 0)
    # In a gap, the hole may be no deeper than where it was seen.
    shallower = max(Z95 * sigma[best], value - below[seen].max())
    deeper = max(Z95 * sigma[best], np.quantile(draws.max(axis=1), 0.975) - steady[best])
    if pointed:
        point = max(below[best] - _depth_around(surface, ambient, places[best], bed.spacing / 2), 0)
        share = _ROUNDED_POINT if surface is bed else _POINT
        shallower, deeper = np.hypot((shallower, deeper), point * share)
    depth = Estimate(float(value), float(value - shallower), float(value + deeper))
    doubts = ambient.predict(places[[best]])[1][0], _RIPPLE * ambient.ripple, _RESOLUTION * value
    x, y = places[best].tolist()
    return (x, y, float(level[best] - value)), depth.widened(np.hypot.reduce(doubts), least=0)


def _depth_around(surface: Surface, ambient: Ambient, place: Array, radius: float) -> float:
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = place + radius * np.c_[np.cos(turn), np.sin(turn)]
    return float(np.mean(ambient.height(ring) - surface.predict(ring)[0]))
