"""Fitting the bed to soundings, however many there are."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from leadline.clouds.classification import classify
from leadline.core.arrays import Array, groups
from leadline.core.cloud import Frame, PointCloud, as_cloud
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.origin import Origin
from leadline.core.stream import extent_of
from leadline.core.surface import Surface
from leadline.core.targets import PointClass
from leadline.core.threads import one_blas_thread
from leadline.surfaces.coverage import Coverage
from leadline.surfaces.gp import fit_gp
from leadline.surfaces.local import LocalSurface
from leadline.surfaces.polygons import convex_outline
from leadline.surfaces.screening import screen, without_strays
from leadline.surfaces.zorder import ZOrder, run_means

EXACT_LIMIT = 300  # positions; from here on there are enough to learn roughness locally
_FEWEST_SOUNDINGS = 3
_NOT_BED = (PointClass.LOW_NOISE, PointClass.HIGH_NOISE)


@dataclass(frozen=True, eq=False)
class Whole:
    """What the parts of a survey share, so that their fits agree."""

    bounds: Array
    spacing: float
    count: int


@dataclass(frozen=True, eq=False)
class FittedBed:
    """A `Surface` with the evidence for it.

    Attributes:
        soundings: the (n, 3) points that it was fitted to.
        spacing: the typical distance between them.
        measured: tells which (m, 2) positions lie near enough to them to count as measured.
        structure: points that were set aside as piles or walls.
        scatter: the soundings' spread about small planes.
        scanned: whether it is a scanner's own surface, which allows for the beam's width.
        grid: the one to map it on by default, if it has its own.
    """

    surface: Surface
    soundings: Array
    spacing: float
    measured: Coverage
    structure: Array = field(default_factory=lambda: np.empty((0, 3)))
    frame: Frame = field(default_factory=Frame)
    source: str = "points"
    notes: tuple[str, ...] = ()
    scatter: float = 0.0
    scanned: bool = False
    grid: Grid | None = None
    origins: tuple[Origin, ...] = ()
    objects: tuple[Array, ...] = ()

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma of the bed or, with `noise`, of a new sounding of it."""
        return self.surface.predict(xy, noise)

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """(count, m) joint draws of the bed."""
        return self.surface.sample(xy, count, seed)

    @property
    def count(self) -> int:
        return len(self.soundings)

    @cached_property
    def bounds(self) -> Array:
        """(2, 2): the south-west and north-east corners of the soundings."""
        return extent_of(self.soundings)[:, :2]

    @cached_property
    def outline(self) -> Array:
        """The corners of the soundings' convex hull."""
        return convex_outline(self.soundings[:, :2])


def fit_surface(
    points: PointCloud | ArrayLike, *, max_gap: float | None = None, bare: bool = False
) -> FittedBed:
    """Fit the bed to a cloud or an (n, 3) array, leaving out fliers and structures.

    Args:
        max_gap: bed further than this many metres from any sounding does not count as measured.
            By default the distance follows the survey's spacing.
    """
    cloud = as_cloud(points)
    xyz = cloud.xyz[not_noise(cloud)] if "classification" in cloud.fields else cloud.xyz
    notes = cloud.notes + check_soundings(cloud.source, len(cloud), len(xyz))
    bed = fit_soundings(xyz, max_gap, bare=bare)
    return replace(
        bed, frame=cloud.frame, source=cloud.source, notes=notes + bed.notes, origins=cloud.origins
    )


def not_noise(cloud: PointCloud) -> Array:
    """Which points no earlier cleaning has classed as noise."""
    if "classification" not in cloud.fields:
        return np.ones(len(cloud), bool)
    return ~np.isin(cloud.fields["classification"], _NOT_BED)


def check_soundings(source: str, total: int, kept: int) -> tuple[str, ...]:
    """Refuse too few soundings. Gives a sentence on those left out as noise, if any were."""
    if kept < _FEWEST_SOUNDINGS:
        raise LeadlineError(
            f"{source}: has {kept} soundings; a surface needs {_FEWEST_SOUNDINGS} or more."
        )
    noise = total - kept
    return (f"Left out {noise:,} soundings that are classed as noise.",) if noise else ()


@one_blas_thread
def fit_soundings(
    xyz: Array, max_gap: float | None, whole: Whole | None = None, bare: bool = False
) -> FittedBed:
    """Screen and fit a survey or, given what it shares with the `whole`, a part of one."""
    screened = screen(xyz, whole.bounds if whole else None)
    objects: tuple[Array, ...] = ()
    if bare:
        xyz = without_strays(xyz)
        found = classify(xyz)
        screened = replace(
            screened,
            bed=ZOrder.of(xyz[found.classes == PointClass.BED], whole.bounds if whole else None),
            structure=xyz[found.classes == PointClass.STRUCTURE],
        )
        objects = tuple(xyz[rows] for rows in groups(found.solid))
    points, spacing = screened.bed, whole.spacing if whole else screened.bed.spacing()
    coverage = Coverage(points.xyz, spacing, max_gap)
    return FittedBed(
        interpolate(points, screened.scatter, whole.count if whole else None),
        points.xyz,
        spacing,
        coverage,
        screened.structure,
        notes=screened.notes,
        scatter=screened.scatter,
        objects=objects,
    )


def interpolate(points: ZOrder, scatter: float, among: int | None = None) -> Surface:
    """The exact Gaussian process for few positions, and local kriging for many.

    `among` is the number of soundings in the survey, if these are only a part of it.
    """
    starts = points.starts(0)
    if len(starts) > EXACT_LIMIT:
        return LocalSurface(points, scatter, among or len(points.xyz))
    xyz = points.xyz if len(points.xyz) <= 2 * EXACT_LIMIT else run_means(points.xyz, starts)
    kernels = ("matern12", "matern32", "matern52")
    fits = (fit_gp(xyz[:, :2], xyz[:, 2], kernel) for kernel in kernels)
    return max(fits, key=lambda fit: fit.log_evidence)
