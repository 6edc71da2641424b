"""The acquisition function: how much variance a ping at each candidate place would remove."""

import numpy as np
from scipy.linalg.blas import sger
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array
from leadline.core.ping import Reach
from leadline.scanning.beam import Echoes, axes_to_touch
from leadline.scanning.bedmodel import BedModel
from leadline.scanning.disc import aim_within
from leadline.scanning.structures import Skyline
from leadline.surfaces.gp import blocks
from leadline.surfaces.piles import distance_to_piles

OBLIQUITY = 2.0  # gaps on the bed count as at most this many times as wide as they look
SPARE_ROWS = 64
FACE_WEIGHT, FACE_REACH = 10.0, 0.1  # what the bed at a pile counts for, out to so many radii
SHY = np.radians(0.3)  # so that an error of aim does not waste a ping that skirts a pile


class AcquisitionFunction:
    """A model's covariance at fixed places, updated a sounding at a time.

    Attributes:
        axes, pan, tilt: the aim that would sound each place.
        visible: whether the rig can aim so, and no pile hides the place.
        clear: whether the whole beam would also miss every pile.
        width_variance: what doubt about the beam's width adds, which no ping is aimed to lessen.
        facing: whether the bed there is turned towards the head.
        gap: how far each place is from the nearest sounding, in metres.
    """

    def __init__(self, model: BedModel, xy: Array, reach: Reach, skyline: Skyline) -> None:
        self.bed, self.xy = model.bed, xy
        self._features, height, self._explained = self.bed.explain(xy)
        covariance = self.bed.prior(self._features, self._features)
        covariance -= self._explained.T @ self._explained
        # Single precision halves the cost of each ping. The unit keeps it from underflowing.
        self._unit = max(float(covariance.diagonal().mean()), 1e-18)
        self._covariance = (covariance / self._unit + 1e-12).astype(np.float32).T

        places, normals = np.column_stack([xy, height]), model.normals(xy)
        self._ranges = np.linalg.norm(places, axis=1)
        self.axes = axes_to_touch(places, normals, model.half_width)
        self.pan, self.tilt, reachable = aim_within(self.axes, reach)
        self.visible = reachable & ~skyline.hides(xy)
        furthest = Echoes(0 * places, self.axes, self._ranges + np.sqrt(self.variance))
        self.clear = self.visible & (skyline.clearance(furthest) > model.setup.berth + SHY)
        from_face = distance_to_piles([*skyline.piles], xy).clip(min=0) / model.radius
        self._weights = 1 + FACE_WEIGHT * np.exp(-from_face / FACE_REACH)
        self.width_variance = np.square(model.width_errors(places, normals)).sum(axis=1)
        self.facing = np.einsum("nd,nd->n", places, normals) < 0
        self.gap, self._aim_gap = np.full((2, len(xy)), np.inf)
        self._close_gaps(model, 0)

    def follow(self, model: BedModel) -> None:
        """Catch up with a model that extends the last one with more echoes."""
        bed, known = model.bed, len(self.bed.z)
        for row in range(known, len(bed.z)):
            prior = bed.prior(bed.features[row : row + 1], self._features)[0]
            loads = (prior - bed.factor[row, :row] @ self._explained[:row]) / bed.factor[row, row]
            if row == len(self._explained):
                self._explained = np.vstack([self._explained, np.empty((SPARE_ROWS, len(loads)))])
            self._explained[row] = loads
            scaled = loads / np.sqrt(self._unit)
            self._covariance = sger(-1.0, scaled, scaled, a=self._covariance, overwrite_a=True)
        if len(bed.z) > known:
            self._close_gaps(model, known)
        self.bed = bed

    @property
    def variance(self) -> Array:
        return self._unit * self._covariance.diagonal().clip(min=0).astype(float)

    def variance_reduction(self, counted: Array) -> Array:
        """By how much a sounding at each place would lower the `counted` places' total variance."""
        weights, covariance = (counted * self._weights).astype(np.float32), self._covariance
        pieces = [weights @ np.square(covariance[:, part]) for part in blocks(len(weights), 128)]
        squares = np.concatenate(pieces)
        return self._unit**2 * squares.astype(float) / (self.variance + self.bed.noise**2)

    def failures(self, failed_axes: Array) -> Array:
        """For each place, how many failed pings were aimed nearer to it than any good one."""
        return (cdist(self.axes, failed_axes) < 0.95 * self._aim_gap[:, None]).sum(axis=1)

    def _close_gaps(self, model: BedModel, first: int) -> None:
        # A ping that fell short on a ridge leaves the gap on the bed open, but closes it in aim.
        in_aim = cdist(self.axes, model.echoes.axes[first:]).min(axis=1)
        self._aim_gap = np.minimum(self._aim_gap, in_aim)
        on_bed = cdist(self.xy, model.bed.xy[first:]).min(axis=1)
        self.gap = np.minimum.reduce([self.gap, on_bed, OBLIQUITY * self._ranges * in_aim])
