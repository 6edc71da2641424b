"""The map from which a rescan starts. It is kept beside the log, so no scan needs another."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.io.staging import staged_file

CELLS, REACH = 144, 1.25  # across the map, and its half-width in disc radii


@dataclass(frozen=True, eq=False)
class EarlierMap:
    """Heights and sigmas on the grid `over` a disc, in the scanner frame.

    Attributes:
        floor: the least sigma that the maps which follow it may hand on.
        told, beam, beam_root: the half-width in radians that its scan was told, the errors that
            it learnt in that, and a square root of their covariance. 0 for any other survey.
    """

    radius: float
    height: Array
    sigma: Array
    floor: float
    told: float
    beam: Array
    beam_root: Array

    @staticmethod
    def over(radius: float) -> Grid:
        return Grid(-REACH * radius, -REACH * radius, 2 * REACH * radius / CELLS, CELLS, CELLS)

    def height_at(self, xy: Array) -> Array:
        from scipy.ndimage import map_coordinates

        cells = (xy[:, ::-1].T / (REACH * self.radius) + 1) * CELLS / 2 - 0.5
        return map_coordinates(self._spline, cells, mode="nearest", prefilter=False)

    def sigma_at(self, xy: Array) -> Array:
        return self.over(self.radius).sample(self.sigma, xy)

    @cached_property
    def digest(self) -> str:
        parts = (np.asarray(getattr(self, field.name), "<f8").tobytes() for field in fields(self))
        return hashlib.sha256(b"".join(parts)).hexdigest()[:12]

    @property
    def name(self) -> str:
        """Of its file."""
        return f"earlier-{self.digest}.npz"

    @cached_property
    def _spline(self) -> Array:
        from scipy.ndimage import spline_filter

        return spline_filter(self.height, mode="nearest")


def write_earlier(earlier: EarlierMap, folder: Path) -> None:
    with staged_file(folder / earlier.name) as scratch, scratch.open("wb") as file:
        np.savez(file, **{field.name: getattr(earlier, field.name) for field in fields(earlier)})


def read_earlier(log: Path, name: str) -> EarlierMap | None:
    """The map that a log names in its `earlier` column, if it names one."""
    if not name:
        return None
    path = log.parent / Path(name).name
    remedy = f"put the rescan's own beside {log.name}, or empty that column to use its pings alone"
    try:
        with np.load(path) as stored:
            earlier = EarlierMap(**{key: stored[key][()] for key in stored})
    except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise LeadlineError(f"{path}: this earlier map cannot be read; {remedy}.") from error
    if earlier.name != name:
        raise LeadlineError(f"{path}: is not the earlier map that the log names; {remedy}.")
    return earlier
