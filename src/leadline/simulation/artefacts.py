"""Errors of a boat's survey that draw long, straight things on the bed."""

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.simulation.debris import log_uniform


def survey_errors(rng: Rng, xy: Array) -> Array:
    """Errors in height, for soundings in the order of their pings: ribs, rails or steps."""
    east, north = np.diff(xy[:2000], axis=0).T
    swath = np.median(np.arctan2(north, east) % np.pi)
    across, along = (xy @ [[np.cos(swath), -np.sin(swath)], [np.sin(swath), np.cos(swath)]]).T
    errors = np.zeros(len(xy))
    if rng.random() < 0.6:
        errors += _ribs(rng, along, across)
    for _ in range(rng.poisson(1.2)):
        errors += _rail(rng, *rng.permutation([along, across]))
    if rng.random() < 0.5:
        errors += _step(rng, across + along * rng.normal(0, 0.3), along)
    return errors


def _ribs(rng: Rng, along: Array, across: Array) -> Array:
    """Heave lifts whole pings, and roll tilts them about the track."""
    wavelength = log_uniform(rng, 0.3, 3.5)
    phase = along / wavelength + rng.uniform(0, 0.6) * _wander(rng, along, 3 * wavelength)
    wave = np.sin(2 * np.pi * phase)
    shape = (wave, np.tanh(5 * wave), ((1 + wave) / 2) ** 4, phase % 1)[rng.integers(4)]
    swell = 1 + rng.uniform(0, 0.8) * _wander(rng, along, 4 * wavelength)
    lever = (across - rng.uniform(-12, 12)) / 10 if rng.random() < 0.7 else 1
    return shape * swell * lever * log_uniform(rng, 0.025, 0.22)


def _rail(rng: Rng, along: Array, across: Array) -> Array:
    """A bad beam draws a line along the track, and a bad ping one across it."""
    aside = across - rng.uniform(-5, 5) + rng.uniform(0, 0.6) ** 2 * _wander(rng, along, 6)
    width = log_uniform(rng, 0.02, 0.16)
    height = max(log_uniform(rng, 0.05, 0.35), 1.5 * width) * rng.choice([1, 1, 1, -1])
    if rng.random() < 0.4:  # a low, broad ridge, where beams mistrack the bed
        width = log_uniform(rng, 0.18, 0.8)
        height = min(rng.uniform(0.03, 0.13), 0.45 * width)
    patchy = (1 + rng.uniform(0.2, 1.2) * _wander(rng, along, log_uniform(rng, 0.5, 6))).clip(0)
    return height * patchy * (np.abs(aside) < width / 2) * rng.uniform(0.5, 1.2, len(along))


def _step(rng: Rng, across: Array, along: Array) -> Array:
    """Where two lines with different tides meet, or overlap a little."""
    overlap = rng.choice([0, log_uniform(rng, 0.1, 3)]) * rng.uniform(-0.5, 0.5, len(along))
    edge = rng.uniform(-4, 4) + rng.uniform(0, 0.25) * _wander(rng, along, 4)
    return (across + overlap > edge) * log_uniform(rng, 0.06, 0.4) * rng.choice([-1, 1])


def _wander(rng: Rng, along: Array, wavelength: float) -> Array:
    """Smooth noise between −1 and 1."""
    turns = np.outer(along / wavelength, rng.uniform(0.4, 1.6, 3)) + rng.random(3)
    return np.sin(2 * np.pi * turns.astype(np.float32)).mean(axis=1)
