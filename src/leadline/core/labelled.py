"""Scans whose targets are known, for training and scoring."""

from dataclasses import dataclass

from leadline.core.cloud import PointCloud
from leadline.core.targets import Targets


@dataclass(frozen=True, eq=False)
class LabelledScan:
    """A cloud and its true targets.

    A simulated cloud also has the fields `classification` (a `PointClass` code) and `target`
    (the target's row, counted from 1, or 0).
    """

    cloud: PointCloud
    targets: Targets
