"""What a detection run finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud

LABELS = ("tire", "drum", "pipe", "block", "boulder", "anchor", "bicycle", "unknown")
NOT_MAN_MADE = ("boulder", "unknown")


class PointClass(IntEnum):
    """LAS 1.4 class codes; 40 and 43 come from the topo-bathy profile."""

    LOW_NOISE = 7
    HIGH_NOISE = 18
    BED = 40
    OBJECT = 43
    STRUCTURE = 64


@dataclass(frozen=True)
class Target:
    """One object on the bed, in metres, z up.

    Attributes:
        score: the probability that the label is right; for `unknown`, that something is there.
        x, y: the object's centre, not the centroid of its lit side.
        heading_deg: of the long axis, clockwise from +y (grid north), from 0 to 180.
        points: how many soundings lie on it.
        position_sigma: one standard deviation of x and of y within the cloud's own frame.
    """

    id: str
    label: str
    score: float
    x: float
    y: float
    z_top: float
    z_bed: float
    length: float
    width: float
    height: float
    heading_deg: float
    points: int
    position_sigma: float = 0.0


@dataclass(frozen=True)
class Targets:
    """A list of targets, and the frame in which to write their positions."""

    rows: tuple[Target, ...] = ()
    frame: Frame = Frame()

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Target]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> Target:
        return self.rows[index]


@dataclass(frozen=True, eq=False)
class Findings:
    """Targets with the evidence for them. The arrays follow the cloud's points.

    Attributes:
        classes: a `PointClass` code for each point.
        owner: the index in `targets` of the target that each point lies on, or -1.
        height: of each point above the bed.
        examined: whether each point lay inside the region of interest.
        method: sentences on how the result was made, and on its limits for this data.
    """

    cloud: PointCloud
    targets: Targets
    classes: Array
    owner: Array
    height: Array
    examined: Array
    method: tuple[str, ...] = ()
