"""Fitting the bed to soundings, however many there are."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from leadline.clouds.covers import Cover
from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud, as_cloud
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.origin import Origin
from leadline.core.stream import Stream, extent_of
from leadline.core.surface import Surface
from leadline.core.threads import one_blas_thread
from leadline.surfaces.coverage import Coverage
from leadline.surfaces.gp import fit_gp
from leadline.surfaces.local import LocalSurface
from leadline.surfaces.piles import Pile
from leadline.surfaces.polygons import convex_outline
from leadline.surfaces.soundings import Parted, describe_set_aside, scatter_of
from leadline.surfaces.spacing import areal_spacing
from leadline.surfaces.strays import without_strays
from leadline.surfaces.zorder import ZOrder, run_means

EXACT_LIMIT = 300  # positions; from here on there are enough to learn roughness locally
_FEWEST_SOUNDINGS = 3


@dataclass(frozen=True, eq=False)
class FitOptions:
    """Those of `fit_surface` and, for a survey in tiles, the solids that cross their edges."""

    max_gap: float | None
    bare: bool
    covers: tuple[Cover, ...] = ()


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
        objects: the points of each solid on the bed, which a `bare` surface passes under.
        noise: points that were set aside as noise.
        doubtful: those of them that are shoal, and could be solid.
        scatter: the soundings' spread about small planes.
        scanned: whether it is a scanner's own surface, which allows for the beam's width.
        grid: the one to map it on by default, if it has its own.
        beam_radius: of a scanner's beam on the bed. It cannot reach into anything narrower.
        piles: those that a scanner aimed round.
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
    doubtful: Array = field(default_factory=lambda: np.empty((0, 3)))
    bare: bool = False
    beam_radius: float = 0.0
    noise: Array = field(default_factory=lambda: np.empty((0, 3)))
    piles: tuple[Pile, ...] = ()

    def of_survey(self, points: PointCloud | Stream) -> "FittedBed":
        """With the frame, name and notes of the survey that it was fitted to."""
        notes = points.notes + self.notes
        return replace(
            self, frame=points.frame, source=points.source, notes=notes, origins=points.origins
        )

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        """Height and sigma of the bed or, with `noise`, of a new sounding of it."""
        return self.surface.predict(xy, noise)

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        """(count, m) joint draws of the bed."""
        return self.surface.sample(xy, count, seed)

    def accepted(self) -> Iterator[Array]:
        """The soundings that are not noise, in (n, 3) parts. Those on objects' tops come twice."""
        yield np.vstack([self.soundings, self.structure, *self.objects])

    @property
    def count(self) -> int:
        return len(self.soundings)

    @cached_property
    def bounds(self) -> Array:
        """(2, 2): the south-west and north-east corners of the accepted soundings."""
        parts = (self.soundings, self.structure, *self.objects)
        return extent_of(np.vstack([extent_of(xyz) for xyz in parts if len(xyz)]))[:, :2]

    @cached_property
    def outline(self) -> Array:
        """The corners of the soundings' convex hull."""
        return convex_outline(self.soundings[:, :2])


def fit_surface(
    points: PointCloud | ArrayLike, *, max_gap: float | None = None, bare: bool = False
) -> FittedBed:
    """Fit the bed and the objects on it, leaving out noise and structures.

    Args:
        points: a cloud, or an (n, 3) array in metres with z up.
        max_gap: bed further than this many metres from any sounding does not count as measured.
            By default the distance follows the survey's spacing.
        bare: pass under the objects.

    Returns:
        A surface that predicts height and sigma, with the soundings sorted by their classes.

    Examples:
        >>> bed = fit_surface([(x, y, -8 - x / 10) for x in range(20) for y in range(20)])
        >>> z, sigma = bed.predict([(4.5, 7.5)])
        >>> z.round(2).tolist()
        [-8.45]
    """
    cloud = as_cloud(points)
    check_soundings(cloud.source, len(cloud))
    return fit_soundings(cloud.xyz, FitOptions(max_gap, bare)).of_survey(cloud)


def check_soundings(source: str, count: int) -> None:
    if count < _FEWEST_SOUNDINGS:
        raise LeadlineError(
            f"{source}: has {count} soundings; a surface needs {_FEWEST_SOUNDINGS} or more."
        )


@one_blas_thread
def fit_soundings(
    xyz: Array, options: FitOptions, whole: Whole | None = None, surface: Surface | None = None
) -> FittedBed:
    """Classify and fit a survey or, given what it shares with the `whole`, a part of one.

    Given a `surface` that will do, it only classifies.
    """
    near = xyz if whole else without_strays(xyz)
    parts = Parted.of(near, options.bare, whole.bounds if whole else None, options.covers)
    points, spacing = parts.fitted, whole.spacing if whole else areal_spacing(parts.fitted)
    scatter, noise = scatter_of(points), near[parts.is_noise]
    set_aside = map(len, (parts.structure, noise, parts.doubtful))
    return FittedBed(
        surface or interpolate(points, scatter, whole.count if whole else None),
        points.xyz,
        spacing,
        Coverage(points.xyz, spacing, options.max_gap),
        parts.structure,
        notes=describe_set_aside(len(xyz), *set_aside, strays=len(xyz) - len(near)),
        scatter=scatter,
        objects=parts.objects,
        doubtful=parts.doubtful,
        bare=options.bare,
        noise=noise,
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
