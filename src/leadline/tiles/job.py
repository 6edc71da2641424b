"""Cutting a survey into tiles, and mapping a function over them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.stream import Part, Stream, as_stream, extent_of
from leadline.core.threads import THREADS
from leadline.tiles.cluster import Cluster
from leadline.tiles.pacing import in_turn, on_threads
from leadline.tiles.plan import Shape, rectangles
from leadline.tiles.store import Held, Runs, Spooled, TileLoader, hold, spool
from leadline.tiles.tile import Tile, cells_of, within
from leadline.tiles.workfolder import WorkFolder

HELD_POINTS = 4_000_000  # a job with a folder spools a larger survey
MAX_TILE_POINTS = 100_000_000

Result = TypeVar("Result")


class Job:
    """Where tiles are kept and run. Without a folder that is in memory, on this machine's threads.

    Leaving a `with` block normally deletes the job's files. After a failure the finished tiles
    stay, and a later job with the same folder uses those whose points and function are the same.

    Args:
        folder: for a large survey's points and finished tiles. It is made only if needed.
        scheduler: the address of a Dask scheduler whose workers can see `folder`.

    Attributes:
        resumed: how many tiles an earlier run had finished.

    >>> xyz = np.array([[1.0, 1, -5], [2, 1, -4], [95, 1, -7]])
    >>> with Job() as job:
    ...     tiling = job.split(xyz, Shape(lattice=10, side=50, margin=2))
    ...     list(tiling.map(lambda tile: int(tile.core.sum())))
    [2, 1]
    """

    def __init__(
        self,
        folder: Path | str | None = None,
        scheduler: str | None = None,
        threads: int | None = None,
    ) -> None:
        if scheduler is not None and folder is None:
            raise LeadlineError("scheduler: its workers need a shared folder; give the job one.")
        self.threads = threads or THREADS
        self.resumed = 0
        self._folder = None if folder is None else WorkFolder(Path(folder))
        self._cluster = None if scheduler is None else Cluster(scheduler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._cluster:
            self._cluster.close()
        if self._folder:
            self._folder.close(succeeded=failure is None)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences for the user."""
        count = f"{self.resumed:,} tile{'s' * (self.resumed != 1)}"
        return (f"Resumed from {count} that an earlier run had finished.",) if self.resumed else ()

    def split(
        self,
        points: Stream | PointCloud | ArrayLike,
        shape: Shape,
        *,
        keep: Callable[[PointCloud], Array] | None = None,
        progress: Progress = silent,
    ) -> Tiling:
        """Cut points into tiles, which depend only on their positions and on `shape`.

        `keep` gives a mask of the points of a chunk to use. The others still count as rows.
        """
        points = as_stream(points)
        if self._folder and (self._cluster or len(points) > HELD_POINTS):
            store = Spooled(self._folder.scratch(), self._folder.scratch())
            runs = spool(_numbered(points, keep, progress), shape.lattice, store)
            return self._tiling(store, runs, shape, points.source)
        cloud = points.whole()
        rows = np.arange(len(cloud)) if keep is None else np.flatnonzero(keep(cloud))
        xyz = cloud.xyz if len(rows) == len(cloud) else cloud.xyz.take(rows, axis=0)
        if 0 < len(rows) <= shape.most:
            first, last = cells_of(extent_of(xyz)[:, :2], shape.lattice)
            first, past = first - shape.steps(shape.reach), last + 1 + shape.steps(shape.reach)
            if (past - first).max() <= shape.longest:
                low, high = first * shape.lattice, past * shape.lattice
                only = partial(Tile, xyz, rows, np.ones(len(rows), bool), low, high)
                sizes = [len(rows)]
                return Tiling(self, [only], np.array([[low, high]]), np.array(sizes), sizes, False)
        return self._tiling(*hold(xyz, rows, shape.lattice), shape, points.source)

    def _tiling(self, store: Held | Spooled, runs: Runs, shape: Shape, source: str) -> Tiling:
        loaders, counts, around = [], [], shape.steps(shape.margin)
        for first, past, count in rectangles(runs.cells, runs.counts, shape):
            low, high = first * shape.lattice, past * shape.lattice
            if count > MAX_TILE_POINTS:
                raise LeadlineError(
                    f"{source}: has {count:,} points within {(high - low).max():g} m, over the "
                    f"limit of {MAX_TILE_POINTS:,}; check its units, or thin it."
                )
            stretches = runs.inside(first - around, past + around)
            loaders.append(TileLoader(store, stretches, low, high, shape.margin))
            counts.append(count)
        boxes = np.reshape([(loader.low, loader.high) for loader in loaders], (-1, 2, 2))
        sizes = [int(np.diff(loader.stretches).sum()) for loader in loaders]
        return Tiling(
            self, loaders, boxes, np.array(counts, int), sizes, isinstance(store, Spooled)
        )

    def _run(
        self, tiling: Tiling, function: Callable[[Tile], Any], key: object
    ) -> Iterator[tuple[Any, bool]]:
        """Each tile's result in turn, and whether an earlier run had finished it."""
        numbers = range(len(tiling))
        if not (self._folder and tiling.spooled):
            return tiling.visit(lambda _, tile: (function(tile), False), numbers)
        cache = self._folder.cache(function, key)
        if cluster := self._cluster:
            sent = cluster.send(function)
            return in_turn(
                lambda n: cluster.submit(cache, sent, tiling.loaders[n]), numbers, cluster.threads
            )
        return tiling.visit(lambda _, tile: cache.result(function, tile), numbers)


@dataclass(frozen=True, eq=False)
class Tiling:
    """A survey's tiles, each loaded only while it is used.

    Attributes:
        boxes: (n, 2, 2): each tile's `low` and `high`.
        counts: the points in each tile's core.
        sizes: the points read to load each, which include its margin's.
    """

    job: Job
    loaders: Sequence[Callable[[], Tile]]
    boxes: Array
    counts: Array
    sizes: Sequence[int]
    spooled: bool

    def __len__(self) -> int:
        return len(self.loaders)

    def __iter__(self) -> Iterator[Tile]:
        return (load() for load in self.loaders)

    def visit(
        self, function: Callable[[int, Tile], Result], numbers: Iterable[int]
    ) -> Iterator[Result]:
        """`function` of some tiles' numbers and points, on this machine, keeping no results."""
        sizes = {number: self.sizes[number] for number in numbers}
        return on_threads(lambda n: function(n, self.loaders[n]()), sizes, self.job.threads)

    def inside(self, low: Array, high: Array, most: int) -> Array:
        """The points in a box, or an even share of them if there are more than about `most`."""
        reached = np.flatnonzero(((self.boxes[:, 0] <= high) & (self.boxes[:, 1] > low)).all(1))

        def crop(_: int, tile: Tile) -> Part:
            return tile.xyz[tile.core & within(tile.xyz, low, high)], {}

        parts: Callable[[], Iterable[Part]] = partial(self.visit, crop, reached.tolist())
        if self.counts[reached].sum() <= HELD_POINTS:
            parts = list(parts()).copy
        count = sum(len(xyz) for xyz, _ in parts())
        return Stream(parts, count).sample(most).xyz if count else np.empty((0, 3))

    def map(
        self,
        function: Callable[[Tile], Result],
        *,
        progress: Progress = silent,
        step: str = "working",
        key: object = None,
    ) -> Iterator[Result]:
        """Yield `function` of each tile, in the tiles' order. Few results are held at a time.

        Args:
            function: it must pickle, and be safe to call from several threads. A job resumes only
                from results that are plain data: numbers, text, arrays, and lists, tuples,
                dictionaries and dataclasses of them.
            key: its `repr` stands for anything else that the results depend on, such as the
                contents of a file.
        """
        shares = np.cumsum(self.counts + 1) / np.sum(self.counts + 1)
        progress(0.0, step)
        for done, (result, resumed) in enumerate(self.job._run(self, function, key)):
            self.job.resumed += resumed
            progress(float(shares[done]), step)
            yield result


def _numbered(
    points: Stream, keep: Callable[[PointCloud], Array] | None, progress: Progress
) -> Iterator[tuple[Array, Array]]:
    """The positions to keep in each chunk, with their row numbers."""
    start = 0
    for chunk in points.reporting(progress, "sorting into tiles"):
        if keep is None:
            yield chunk.xyz, np.arange(start, start + len(chunk))
        else:
            rows = np.flatnonzero(keep(chunk))
            yield chunk.xyz.take(rows, axis=0), start + rows
        start += len(chunk)
