"""The adaptive scan's map of the bed, kept up to date as echoes arrive."""

from __future__ import annotations

import copy
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from leadline.core.arrays import Array
from leadline.scanning.beam import (
    Echoes,
    error_gains,
    level_touching_points,
    touching_points,
    width_gains,
)
from leadline.scanning.bed_kernel import BedKernel
from leadline.scanning.prior import BedPrior
from leadline.scanning.selection import penalised_evidence, select_landforms
from leadline.scanning.setup import Setup
from leadline.surfaces.gp import GaussianProcess
from leadline.surfaces.hyperparameters import Fit, Observations, fit_map
from leadline.surfaces.kernels import Covariance
from leadline.surfaces.planes import MAD_TO_SIGMA

MAX_SEARCHED = 220  # soundings on which landforms are sought
MAX_TUNED = 450  # soundings to which parameters are tuned; the map is conditioned on all
CHANGE_SIGMAS = 3.5
SLOPE_STEP = 0.01  # radii
# Real beds are not Gaussian, and the fit favours whichever width smooths them most. So their
# likelihood is tempered, and the width's sigma is widened.
TEMPER, WIDENING = 4.0, 1.5


class BedModel:
    """Echoes, where they touched the bed, and the surface through them. Never changed in place.

    Attributes:
        bed: the surface, in metres.
        soundings: in disc radii above the setup's baseline, one for each of `echoes`.
        beam, beam_root: the two errors of `width_gains` as learnt so far, in radians, and a square
            root of their covariance. `bed` takes them as exact.
    """

    def __init__(self, echoes: Echoes, setup: Setup) -> None:
        self.echoes, self.setup, self.radius = echoes, setup, setup.radius
        self.beam, self.beam_root = np.zeros(2), setup.width_sigma * np.eye(2)
        # A rescan sees the bed as the same beam saw it before, which says nothing of the width.
        self._learns_beam = setup.width_sigma > 0
        if setup.earlier and setup.earlier.told == setup.half_width and self._learns_beam:
            self.beam, self.beam_root = setup.earlier.beam, setup.earlier.beam_root
            self._learns_beam = False
        points = level_touching_points(echoes, self.half_width)
        blur = echoes.ranges * (1 if setup.earlier else 0.1 * self.half_width)
        self.soundings = self._observed(echoes, points, np.tile((0, 0, 1), (len(points), 1)), blur)
        prior = BedPrior.initial(setup)
        if setup.earlier:  # so blurred, they leave that map as it is, to be placed on
            self._condition(Fit(prior, self._to_fit()))
            self.soundings = self.place(echoes)
        self._condition(fit_map(prior, self._to_fit(), steps=5))

    @property
    def half_width(self) -> float:
        return self.setup.half_width + float(self.beam[0])

    @property
    def range_noise(self) -> float:
        """The learnt standard deviation of a range, in metres."""
        return float(self.radius * np.exp(self.prior.scales[1]))

    @property
    def bed_points(self) -> Array:
        """The soundings in metres."""
        points = self.radius * self.soundings.xyz
        points[:, 2] += self.setup.baseline(points[:, :2])
        return points

    def changed_places(self) -> Array:
        """(k, 2): where a rescan's soundings stand out in how they differ from the earlier map."""
        xy, change = self.bed.xy, self.bed.z - np.median(self.bed.z)
        if not self.setup.earlier:
            return xy[:0]
        scores = np.abs(change) / np.hypot(
            self.setup.earlier.sigma_at(xy), self.setup.earlier.floor
        )
        return xy[scores > CHANGE_SIGMAS * max(1, MAD_TO_SIGMA * np.median(scores))]

    def normals(self, xy: Array) -> Array:
        """(n, 3) upward normals of the map, scaled so that z is 1."""
        step = SLOPE_STEP * self.radius
        shifted = xy + step * np.array([[0, 0], [1, 0], [0, 1]])[:, None]
        here, east, north = self.bed.height(shifted.reshape(-1, 2)).reshape(3, -1)
        return np.column_stack([(here - east) / step, (here - north) / step, np.ones(len(xy))])

    def width_errors(self, points: Array, normals: Array) -> Array:
        """(n, 2) independent errors of the map, a sigma of each, from doubt about the beam."""
        return width_gains(points, normals) @ self.beam_root

    def extends(self, bed: GaussianProcess) -> bool:
        """Whether this surface is `bed` with no change but more soundings."""
        return self.bed.kernel is bed.kernel

    def place(self, echoes: Echoes) -> Observations:
        """Where echoes touched the bed, as far as this map can tell."""
        points, blur = touching_points(echoes, self.half_width, self.bed)
        return self._observed(echoes, points, self.normals(points[:, :2]), blur)

    def misses(self, soundings: Observations) -> tuple[Array, Array]:
        """How far above the map new soundings lie, in metres, and the sigma of that."""
        points = self.radius * soundings.xyz
        height, sigma = self.bed.predict(points[:, :2])
        misses = points[:, 2] + self.setup.baseline(points[:, :2]) - height
        return misses, np.hypot(sigma, self.radius * self.prior.noise(soundings))

    def extended(self, echoes: Echoes, soundings: Observations) -> BedModel:
        """With more echoes, and the kernel as it is."""
        model = copy.copy(self)
        model.echoes = self.echoes + echoes
        columns = zip(vars(self.soundings).values(), vars(soundings).values(), strict=True)
        model.soundings = Observations(*map(np.concatenate, columns))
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
            self.prior, model._to_fit()[order[:MAX_TUNED]], steps=8 if len(order) < 300 else 4
        )
        if seek_landforms and len(order) <= MAX_SEARCHED:
            fit = select_landforms(fit, rng)
        elif seek_landforms:
            found = select_landforms(fit_map(fit.prior, fit.data[:MAX_SEARCHED], steps=4), rng)
            fit = max(fit, fit_map(found.prior, fit.data, steps=4), key=penalised_evidence)
        model._condition(fit)
        if self.half_width > 0 and len(order) <= MAX_SEARCHED:
            model._place_again(order)
            model._condition(fit_map(fit.prior, model._to_fit(), steps=5))
        return model

    def _place_again(self, rows: Array) -> None:
        columns = [column.copy() for column in vars(self.soundings).values()]
        for column, new in zip(columns, vars(self.place(self.echoes[rows])).values(), strict=True):
            column[rows] = new
        self.soundings = Observations(*columns)

    def _to_fit(self) -> Observations:
        """The soundings as the beam that was told would place them, with its prior doubt."""
        if not self._learns_beam:
            return replace(self.soundings, shared=self.soundings.shared[:, :0])
        told = self._for_beam(np.zeros(2))
        return replace(told, shared=self.setup.width_sigma * told.shared)

    def _for_beam(self, beam: Array) -> Observations:
        lowered = np.outer(self.soundings.shared @ (beam - self.beam), (0, 0, 1))
        return replace(self.soundings, xyz=self.soundings.xyz - lowered)

    def _learn_beam(self, fit: Fit[BedPrior]) -> None:
        """Its errors are random effects in the fit. Take their posterior, tempered."""
        whitened = solve_triangular(fit.factor, fit.data.shared, lower=True)
        precision = np.linalg.inv(np.eye(2) - whitened.T @ whitened)
        covariance = np.linalg.inv(np.eye(2) + (precision - np.eye(2)) / TEMPER)
        sigmas = covariance @ precision @ (fit.weights @ fit.data.shared) / TEMPER
        beam = np.maximum(self.setup.width_sigma * sigmas, (-0.9 * self.setup.half_width, -np.inf))
        self.soundings, self.beam = self._for_beam(beam), beam
        self.beam_root = WIDENING * self.setup.width_sigma * np.linalg.cholesky(covariance)

    def _condition(self, fit: Fit[BedPrior]) -> None:
        self.prior = fit.prior
        if self._learns_beam:
            self._learn_beam(fit)
        footprint = self.half_width * float(np.median(self.echoes.ranges))
        self.bed = self._surface(BedKernel(fit, self.radius, footprint), fit.level * self.radius)

    def _surface(self, kernel: Covariance, level: float) -> GaussianProcess:
        points, noise = self.radius * self.soundings.xyz, self.prior.noise(self.soundings)
        xy, z = points[:, :2], points[:, 2]
        return GaussianProcess(xy, z, kernel, self.radius * noise, level, self.setup.baseline)

    def _observed(self, echoes: Echoes, points: Array, normals: Array, blur: Array) -> Observations:
        gains, shared = error_gains(points, echoes.origins, normals), width_gains(points, normals)
        drop = self.setup.baseline(points[:, :2]) + self.beam[1] * shared[:, 1]
        xyz, radius = points - np.outer(drop, (0, 0, 1)), self.radius
        return Observations(xyz / radius, gains / (1, radius), blur / radius, shared / radius)
