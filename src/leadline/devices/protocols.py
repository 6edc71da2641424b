"""What a rig needs of its two devices. A class with these methods is a driver."""

from typing import Protocol


class Sounder(Protocol):
    """A single-beam echosounder."""

    def measure(self) -> float | None:
        """Metres to the echo of a ping made after this call began, or None for no echo."""
        ...

    def close(self) -> None: ...


class Servos(Protocol):
    """A pan and a tilt servo. Angles are their shafts', in degrees from mid-travel."""

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        """Start moving, without waiting."""
        ...

    def angles(self) -> tuple[float, float]:
        """Where the shafts are, as measured. Raises LeadlineError rather than guess."""
        ...

    def relax(self) -> None:
        """Stop driving both."""
        ...

    def close(self) -> None: ...
