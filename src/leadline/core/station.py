"""Where a tripod sonar stood."""

from dataclasses import dataclass, field

from leadline.core.cloud import Frame


@dataclass(frozen=True)
class Station:
    """The head's position in metres, z up, and its attitude.

    Attributes:
        heading_deg: the bearing of the scan's +x axis, clockwise from grid north.
        pitch_deg: positive when +x points above the horizontal.
        roll_deg: positive when +y points above the horizontal, so that the right side is down.
    """

    x: float
    y: float
    z: float = 0.0
    heading_deg: float = 90.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0
    frame: Frame = field(default_factory=Frame)
