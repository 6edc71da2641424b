"""The choices that `leadline train` offers."""

from dataclasses import dataclass, fields
from pathlib import Path

from leadline.clouds.ground import PLANE_BAND
from leadline.core.errors import LeadlineError
from leadline.detection.boxes import FlatEncoder
from leadline.detection.model import ARCHITECTURES, BOX_DETECTORS, CLASSIFIERS
from leadline.detection.samples import PAPER_POINTS

BOX_WIDTH, POINT_WIDTH = 0.125, 0.25  # narrow enough to train on a CPU
_APPLIES_TO = {
    "start": ("default",),
    "afresh": ("default",),
    "width": (*BOX_DETECTORS, *CLASSIFIERS),
    "only": (*BOX_DETECTORS, *CLASSIFIERS),
    "seabed": BOX_DETECTORS,
    "band": BOX_DETECTORS,
    "points": CLASSIFIERS,
}
_RANGES = {"width": (0.01, 1), "band": (0.01, 1), "points": (64, 4096)}


@dataclass(frozen=True)
class Recipe:
    """How to train. None leaves a choice to Leadline.

    Attributes:
        architecture: `default`, `yolov3`, `faster-rcnn`, `pointnet` or `pointconv`.
        epochs: a detector's epoch is a batch of crops for each scan; a classifier's is as many
            samples as there are objects.
        scenes: how many simulated scenes to train on, or to rehearse.
        start: a default detector to go on from.
        afresh: make meshes part of a whole run, and not a short lesson for the shipped detector.
        width: the share of the published channels that each layer has.
        only: the labels to take from scans, if not all.
        seabed: `curved`, or the paper's `plane`, to remove before drawing flat images.
        band: metres above that bed that go with it.
        points: in each sample.

    >>> Recipe("pointnet", width=0.5).sample_points
    2048
    """

    architecture: str = "default"
    epochs: int | None = None
    scenes: int | None = None
    seed: int = 0
    start: Path | str | None = None
    width: float | None = None
    only: tuple[str, ...] = ()
    seabed: str = "curved"
    band: float | None = None
    points: int | None = None
    afresh: bool = False

    def __post_init__(self) -> None:
        for name, known in (("architecture", ARCHITECTURES), ("seabed", ("curved", "plane"))):
            if (value := getattr(self, name)) not in known:
                raise LeadlineError(f"{name}: {value!r} is not known; choose {', '.join(known)}.")
        for choice in fields(self):
            name, value = choice.name, getattr(self, choice.name)
            if value == choice.default:
                continue
            if self.architecture not in _APPLIES_TO.get(name, ARCHITECTURES):
                raise LeadlineError(
                    f"`{name}=`: does not apply to the {self.architecture} network; "
                    f"leave it out, or set `architecture=` to {' or '.join(_APPLIES_TO[name])}."
                )
            if name in _RANGES and not _RANGES[name][0] <= value <= _RANGES[name][1]:
                low, high = _RANGES[name]
                raise LeadlineError(f"`{name}=`: is {value}; give from {low} to {high}.")

    @property
    def share_of_width(self) -> float:
        return self.width or (POINT_WIDTH if self.architecture in CLASSIFIERS else BOX_WIDTH)

    @property
    def flat_encoder(self) -> FlatEncoder:
        usual = PLANE_BAND if self.seabed == "plane" else FlatEncoder.band
        return FlatEncoder(self.seabed, self.band or usual)

    @property
    def sample_points(self) -> int:
        return self.points or PAPER_POINTS
