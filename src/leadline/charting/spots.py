"""Places that a chart lists, each at its shoalest sounding."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import nan

import numpy as np
from scipy import ndimage

from leadline.charting.seabed import Seabed
from leadline.core.arrays import Array, groups
from leadline.surfaces.fit import FittedBed

OBJECT, STRUCTURE, BED, DOUBTFUL = "object", "structure", "bed", "may be noise"
LOWEST_OBSTRUCTION = 0.15  # metres above the bed round it
TOUCHING = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Spot:
    """A high spot or an obstruction, in metres.

    Attributes:
        kind: "bed", "object", "structure" or "may be noise".
        x, y, z: its shoalest sounding.
        height: of an obstruction above the bed round it, or of a high spot above the design.
        volume: of a high spot above the design.

    Examples:
        >>> Spot("object", 4, 7, -7.8, height=0.2, area=0.4, name="H1").xyz
        (4, 7, -7.8)
    """

    kind: str
    x: float
    y: float
    z: float
    height: float
    area: float
    volume: float = nan
    name: str = ""

    @property
    def xyz(self) -> tuple[float, float, float]:
        return self.x, self.y, self.z


def named(spots: Iterable[Spot], letter: str) -> tuple[Spot, ...]:
    """Shoalest first, and numbered in that order."""
    ordered = sorted(spots, key=lambda spot: (-spot.z, spot.x, spot.y))
    return tuple(replace(spot, name=f"{letter}{n}") for n, spot in enumerate(ordered, 1))


def clumps(xyz: Array, seabed: Seabed) -> list[Array]:
    """The points of each group that lies together in plan."""
    if not len(xyz):
        return []
    number = ndimage.label(ndimage.maximum_filter(seabed.holding(xyz), 3), TOUCHING)[0]
    return [xyz[rows] for rows in groups(seabed.at(number, xyz))]


def list_obstructions(bed: FittedBed, seabed: Seabed) -> tuple[Spot, ...]:
    """The objects that stand proud, the structures, and the shoal noise that could be solid."""
    bare = np.where(seabed.holding(np.vstack([bed.structure, *bed.objects])), np.nan, seabed.fitted)
    around = ndimage.minimum_filter(np.nan_to_num(bare, nan=np.inf), 3)
    kinds = {
        OBJECT: bed.objects,
        STRUCTURE: clumps(bed.structure, seabed),
        DOUBTFUL: clumps(bed.doubtful, seabed),
    }

    def spot(kind: str, xyz: Array) -> Spot:
        x, y, z = xyz[np.lexsort(xyz.T)[-1]].tolist()
        cells = np.unique(seabed.grid.index(xyz))
        rim = around.flat[cells][np.isfinite(around.flat[cells])]
        foot = float(np.median(rim) if len(rim) else xyz[:, 2].min())
        return Spot(kind, x, y, z, z - foot, len(cells) * seabed.grid.cell**2)

    found = (spot(kind, xyz) for kind, pieces in kinds.items() for xyz in pieces)
    return named((s for s in found if s.kind != OBJECT or s.height >= LOWEST_OBSTRUCTION), "O")
