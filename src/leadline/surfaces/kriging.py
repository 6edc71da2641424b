"""Ordinary kriging in many small neighbourhoods at once.

Heights are taken relative to the bed at each neighbourhood's centre. Their covariance is then
positive definite for any variogram, and one Cholesky factor gives the estimate, its variance and
the restricted likelihood. Neighbourhoods run along the last axis, so that each step of the
factorisation is one vector operation over all of them. Places beside a centre can share its factor.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array

_JITTER = 2e-5  # of the diagonal; keeps single precision stable on noise-free soundings


@dataclass(frozen=True)
class Variogram:
    """Half the variance of a height difference, up to a factor, against distance in spacings.

    The smooth term is parabolic within `length` and grows as distance**(2 × power) beyond it. The
    rough term is linear, and `rough` is its share at one spacing. Distances are measured after a
    stretch and a shear, for crested beds. The fields may differ by neighbourhood.
    """

    length: float | Array = 2.0
    power: float | Array = 0.6
    rough: float | Array = 0.0
    stretch: float | Array = 0.0
    shear: float | Array = 0.0

    def warp(self, x: Array, y: Array) -> tuple[Array, Array]:
        keep_area = (1 + self.stretch**2 + self.shear**2) ** 0.5
        return (
            (keep_area + self.stretch) * x + self.shear * y,
            (keep_area - self.stretch) * y + self.shear * x,
        )

    def __call__(self, squared_distance: Array) -> Array:
        value = _power_less_one(squared_distance * self.length**-2, self.power)
        value *= (1 - self.rough) / ((1 + self.length**-2) ** self.power - 1)
        value += self.rough * np.sqrt(squared_distance)
        return value

    def covariance(self, x: Array, y: Array, beside: int = 0) -> list[Array]:
        """The lower triangle, column by column, for (k, m) offsets from the centres.

        The last so many are places `beside` the centres, whose columns have only their variance.
        """
        x, y = self.warp(x, y)
        to_centre = self(x * x + y * y)
        columns = []
        for j in range(len(x) - beside):
            column = to_centre[j:] + to_centre[j]
            column[1:] -= self((x[j + 1 :] - x[j]) ** 2 + (y[j + 1 :] - y[j]) ** 2)
            columns.append(column)
        return [*columns, *2 * to_centre[len(columns) :, None]]


def _power_less_one(x: Array, power: float | Array) -> Array:
    """expm1(power × log1p(x)), as precisely, from functions that NumPy vectorises everywhere."""
    rounded = 1 + x
    exponent = power * (np.log(rounded) - (rounded - 1 - x) / rounded)
    return np.tanh(exponent / 2) * (np.exp(exponent) + 1)


class Solution(NamedTuple):
    """For each neighbourhood. The first two are (places, m): the centre's, then those beside it.

    The last two make up minus twice the restricted log likelihood.
    """

    height: Array
    variance: Array
    misfit: Array
    log_determinant: Array


def solve(covariance: list[Array], noise: Array, z: Array) -> Solution:
    """Krige each centre, and any places beside it, from (k, m) heights with noise variances."""
    k, rows = len(z), len(covariance) + 2  # the last two for 1 and z
    factor = np.empty((k, rows, z.shape[1]), z.dtype)  # [column, row]
    for j, column in enumerate(covariance[:k]):
        below = factor[j, j:]
        below[:-2], below[-2], below[-1] = column, 1, z[j]
        floor = _JITTER * column[0] + 1e-10
        below[0] += noise[j] + floor
        if j:
            below -= np.einsum("crm,cm->rm", factor[:j, j:], factor[:j, j])
        below[0] = np.sqrt(np.maximum(below[0], floor))
        below[1:] /= below[0]
    beside, ones, heights = factor[:, k:-2], factor[:, -2], factor[:, -1]
    precision = (ones * ones).sum(axis=0)
    height = (ones * heights).sum(axis=0) / precision
    residuals = heights - height * ones
    misfit = (residuals**2).sum(axis=0)
    log_determinant = 2 * np.log(factor[range(k), range(k)]).sum(axis=0) + np.log(precision)
    rise, weight = (np.einsum("kpm,km->pm", beside, each) for each in (residuals, ones))
    unexplained = np.reshape(covariance[k:], rise.shape) - (beside**2).sum(axis=0)
    variance = unexplained.clip(0) + (1 - weight) ** 2 / precision
    return Solution(
        np.vstack([height, height + rise]),
        np.vstack([1 / precision, variance]),
        misfit,
        log_determinant,
    )
