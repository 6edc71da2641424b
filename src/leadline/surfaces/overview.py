"""One bed for the whole of a survey that may be larger than memory, for jobs that need all of it.

Every sounding is classed, in tiles. The bed is fitted to their means over small squares, and the
soundings themselves stay in the tiles, for whatever a mean cannot show.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from leadline.core.arrays import Array, components, groups
from leadline.core.cloud import PointCloud
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream
from leadline.core.threads import one_blas_thread
from leadline.surfaces.coverage import Coverage
from leadline.surfaces.fit import FitOptions, FittedBed, fit_soundings, fit_surface, interpolate
from leadline.surfaces.neighbours import plan_tree
from leadline.surfaces.soundings import Parted, describe_set_aside, scatter_of
from leadline.surfaces.spacing import areal_spacing
from leadline.surfaces.tiled import Core, TiledBed, in_tiles, inside
from leadline.surfaces.zorder import ZOrder, quantum_of, run_lengths, run_means
from leadline.tiles import Job, Tile

WHOLE_POINTS = 4_000_000  # a survey of no more needs no overview
MOST_POINTS = 1_500_000  # in an overview, or in a close-up
_FEWEST = 300  # soundings that are worth a close-up


@dataclass(frozen=True, eq=False, kw_only=True)
class Overview(FittedBed):
    """A bed whose `soundings` are means. Its methods work only while its job is open.

    Solids keep their highest sounding in each cube of half a `square`.

    Attributes:
        square: the side of those over which the means were taken.
        points: the survey.
        is_accepted: for each of its rows.
    """

    square: float
    points: Stream
    tiled: TiledBed
    is_accepted: Array

    def accepted(self) -> Iterator[Array]:
        start = 0
        for chunk in self.points:
            if (kept := self.is_accepted[start : (start := start + len(chunk))]).any():
                yield chunk.xyz.compress(kept, axis=0)

    def tiles(self) -> Iterator[tuple[Array, Core]]:
        """The accepted soundings in and round each tile, and its own ground."""
        for tile in self.tiled.tiling:
            if (kept := self.is_accepted[tile.rows]).any():
                yield tile.xyz.compress(kept, axis=0), Core(tile)

    def close_up(self, low: Array, high: Array, refit: bool) -> tuple[FittedBed, Array]:
        """The bed in a box from the soundings themselves, and those of any class.

        Without a `refit` its surface is still the overview's.
        """
        xyz = self.tiled.tiling.inside(low, high, MOST_POINTS)
        if len(xyz) < _FEWEST:
            return self, xyz
        bed = fit_soundings(xyz, self.tiled.options, surface=None if refit else self.surface)
        return bed.of_survey(self.points), xyz


class _Thinned(NamedTuple):
    """What a tile gives of its own ground. Its objects run on into its margin."""

    means: Array
    objects: list[Array]
    structure: Array
    doubtful: Array
    noise_rows: Array
    set_aside: list[int]
    scatter: float


@one_blas_thread
def fit_whole(
    points: Stream, job: Job, *, bare: bool = False, progress: Progress = silent
) -> FittedBed:
    """What `fit_surface` gives or, for a large survey, an `Overview`."""
    if len(points) <= WHOLE_POINTS:
        return fit_surface(points.whole(), bare=bare)
    tiled = in_tiles(points, job, FitOptions(None, bare), part_of(progress, 0, 0.3))
    level = int(np.argmax(tiled.occupied.sum(axis=0) <= MOST_POINTS))
    square = quantum_of(tiled.bounds) * 2**level
    thinning = partial(_thin, tiled.bounds, tiled.options, level)
    found = tiled.tiling.map(thinning, progress=part_of(progress, 0.3, 1), step="classifying")
    means, objects, structure, doubtful, noise_rows, set_aside, scatter = zip(
        *filter(None, found), strict=True
    )
    is_accepted = np.concatenate([inside(tiled.bounds, chunk) for chunk in points])
    is_accepted[np.concatenate(noise_rows)] = False
    nodes = ZOrder.of(np.concatenate(means))
    spacing = areal_spacing(nodes)
    return Overview(
        interpolate(nodes, scatter_of(nodes)),
        nodes.xyz,
        spacing,
        Coverage(nodes.xyz, spacing),
        np.concatenate(structure),
        points.frame,
        points.source,
        (
            *tiled.notes,
            *describe_set_aside(tiled.count, *np.sum(set_aside, axis=0)),
            f"The survey is large, so its bed was mapped from means over {square:.2g} m squares.",
        ),
        float(np.median(scatter)),
        origins=points.origins,
        objects=_joined([xyz for each in objects for xyz in each]),
        doubtful=np.concatenate(doubtful),
        bare=bare,
        square=square,
        points=points,
        tiled=tiled,
        is_accepted=is_accepted,
    )


def held_share(points: Stream) -> PointCloud:
    """All of a survey that is fitted whole, or an even share of a larger one."""
    return points.whole() if len(points) <= WHOLE_POINTS else points.sample(MOST_POINTS)


def _thin(bounds: Array, options: FitOptions, level: int, tile: Tile) -> _Thinned | None:
    if not tile.core.any():
        return None
    parts = Parted.of(tile.xyz, options.bare, bounds, options.covers)
    tops = partial(_highest_in_cubes, side=parts.fitted.quantum * 2**level / 2)
    means, structure, doubtful = (
        xyz[tile.holds(xyz)]
        for xyz in (_means(parts, level, options.bare), tops(parts.structure), tops(parts.doubtful))
    )
    return _Thinned(
        means,
        [tops(xyz) for xyz in parts.objects if tile.holds(xyz).any()],
        structure,
        doubtful,
        tile.rows[parts.is_noise & tile.core],
        Core(tile).count(parts.structure, tile.xyz[parts.is_noise], parts.doubtful),
        scatter_of(parts.fitted),
    )


def _means(parts: Parted, level: int, bare: bool) -> Array:
    """Over the squares of a level, and over smaller ones at objects, whose edges would blur."""
    points, starts = parts.fitted, parts.fitted.starts(level)
    means = run_means(points.xyz, starts)
    if bare or not parts.objects:
        return means
    tree, side = plan_tree(np.vstack(parts.objects)), points.quantum * 2**level
    is_near = np.isfinite(tree.query(means[:, :2], distance_upper_bound=side)[0])
    levels = np.repeat(
        np.where(is_near, max(level - 2, 0), level), run_lengths(starts, len(points.xyz))
    )
    return run_means(points.xyz, points.starts(levels))


def _highest_in_cubes(xyz: Array, side: float) -> Array:
    cubes = np.floor(xyz / side)
    order = np.lexsort((*xyz.T, *cubes.T))
    return xyz[order[np.diff(cubes[order], axis=0, append=np.inf).any(axis=1)]]


def _joined(pieces: list[Array]) -> tuple[Array, ...]:
    """Pieces that share a sounding are one object, seen from several tiles."""
    if not pieces:
        return ()
    piece = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
    xyz, first, same = np.unique(np.vstack(pieces), True, True, axis=0)
    number = components(len(pieces), np.stack([piece, piece[first][same.ravel()]]))
    return tuple(xyz[rows] for rows in groups(number[piece[first]]))
