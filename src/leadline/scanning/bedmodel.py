"""The adaptive scan's map of the bed, kept up to date as echoes arrive."""

from __future__ import annotations

import copy

import numpy as np

from leadline.core.arrays import Array
from leadline.scanning.beam import (
    Echoes,
    error_gains,
    level_touching_points,
    touching_points,
)
from leadline.scanning.bed_kernel import BedKernel
from leadline.scanning.prior import BedPrior
from leadline.scanning.selection import penalised_evidence, select_landforms
from leadline.surfaces.gp import GaussianProcess
from leadline.surfaces.hyperparameters import Fit, Observations, fit_map
from leadline.surfaces.kernels import Covariance

MAX_SEARCHED = 220  # soundings on which landforms are sought
MAX_TUNED = 450  # soundings to which parameters are tuned; the map is conditioned on all
SLOPE_STEP = 0.01  # radii


class BedModel:
    """Echoes, where they touched the bed, and the surface through them. Never changed in place.

    Attributes:
        bed: the surface, in metres.
        soundings: in disc radii, one for each of `echoes`.
    """

    def __init__(self, echoes: Echoes, radius: float, half_width: float) -> None:
        self.echoes, self.radius, self.half_width = echoes, radius, half_width
        points = level_touching_points(echoes, half_width)
        gains = error_gains(points, echoes.origins, np.tile((0, 0, 1), (len(points), 1)))
        self.soundings = self._in_radii(points, gains, 0.1 * half_width * echoes.ranges)
        self._condition(fit_map(BedPrior.initial(), self.soundings, steps=5))

    @property
    def range_noise(self) -> float:
        """The learnt standard deviation of a range, in metres."""
        return float(self.radius * np.exp(self.prior.scales[1]))

    @property
    def bed_points(self) -> Array:
        """The soundings in metres."""
        return self.radius * self.soundings.xyz

    def normals(self, xy: Array) -> Array:
        """(n, 3) upward normals of the map, scaled so that z is 1."""
        step = SLOPE_STEP * self.radius
        shifted = xy + step * np.array([[0, 0], [1, 0], [0, 1]])[:, None]
        here, east, north = self.bed.height(shifted.reshape(-1, 2)).reshape(3, -1)
        return np.column_stack([(here - east) / step, (here - north) / step, np.ones(len(xy))])

    def extends(self, bed: GaussianProcess) -> bool:
        """Whether this surface is `bed` with no change but more soundings."""
        return self.bed.kernel is bed.kernel

    def place(self, echoes: Echoes) -> Observations:
        """Where echoes touched the bed, as far as this map can tell."""
        points, blur = touching_points(echoes, self.half_width, self.bed)
        normals = self.normals(points[:, :2])
        return self._in_radii(points, error_gains(points, echoes.origins, normals), blur)

    def misses(self, soundings: Observations) -> tuple[Array, Array]:
        """How far above the map new soundings lie, in metres, and the sigma of that."""
        points = self.radius * soundings.xyz
        height, sigma = self.bed.predict(points[:, :2])
        return points[:, 2] - height, np.hypot(sigma, self.radius * self.prior.noise(soundings))

    def extended(self, echoes: Echoes, soundings: Observations) -> BedModel:
        """With more echoes, and the kernel as it is."""
        model = copy.copy(self)
        model.echoes = Echoes(*_stacked(self.echoes, echoes))
        model.soundings = Observations(*_stacked(self.soundings, soundings))
        points, noise = self.radius * soundings.xyz, self.radius * self.prior.noise(soundings)
        model.bed = self.bed.extended(points[:, :2], points[:, 2], noise)
        return model

    def only(self, rows: Array) -> BedModel:
        """With some of its echoes, and the kernel as it is."""
        model = copy.copy(self)
        model.echoes, model.soundings = self.echoes[rows], self.soundings[rows]
        model.bed = model._surface(self.bed.kernel, self.bed.mean)
        return model

    def refitted(self, seek_landforms: bool) -> BedModel:
        """Place the echoes on the map, fit the kernel to them, and repeat while it matters."""
        model, rng = copy.copy(self), np.random.default_rng(len(self.echoes))
        order = rng.permutation(len(self.echoes))
        model._place_again(order[:MAX_TUNED])
        fit = fit_map(
            self.prior, model.soundings[order[:MAX_TUNED]], steps=8 if len(order) < 300 else 4
        )
        if seek_landforms and len(order) <= MAX_SEARCHED:
            fit = select_landforms(fit, rng)
        elif seek_landforms:
            found = select_landforms(fit_map(fit.prior, fit.data[:MAX_SEARCHED], steps=4), rng)
            fit = max(fit, fit_map(found.prior, fit.data, steps=4), key=penalised_evidence)
        model._condition(fit)
        if self.half_width > 0 and len(order) <= MAX_SEARCHED:
            model._place_again(order)
            model._condition(fit_map(fit.prior, model.soundings, steps=5))
        return model

    def _place_again(self, rows: Array) -> None:
        columns = [column.copy() for column in vars(self.soundings).values()]
        for column, new in zip(columns, vars(self.place(self.echoes[rows])).values(), strict=True):
            column[rows] = new
        self.soundings = Observations(*columns)

    def _condition(self, fit: Fit[BedPrior]) -> None:
        self.prior = fit.prior
        footprint = self.half_width * float(np.median(self.echoes.ranges))
        self.bed = self._surface(BedKernel(fit, self.radius, footprint), fit.level * self.radius)

    def _surface(self, kernel: Covariance, level: float) -> GaussianProcess:
        points, noise = self.bed_points, self.radius * self.prior.noise(self.soundings)
        return GaussianProcess(points[:, :2], points[:, 2], kernel, noise, level)

    def _in_radii(self, points: Array, gains: Array, blur: Array) -> Observations:
        return Observations(points / self.radius, gains / (1, self.radius), blur / self.radius)


def _stacked(first: Echoes | Observations, second: Echoes | Observations) -> list[Array]:
    pairs = zip(vars(first).values(), vars(second).values(), strict=True)
    return [np.concatenate(pair) for pair in pairs]
