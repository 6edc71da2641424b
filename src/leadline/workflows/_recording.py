"""Measuring each survey of a series once, and keeping its record for later runs."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from leadline.change.monitoring.records import PlainFrame, SurveyRecord
from leadline.change.piles import Pile
from leadline.change.scour.measure import measure_scour
from leadline.change.sections import GivenLine
from leadline.clouds.frames import to_frame
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.stream import Stream
from leadline.devices.rigfile import read_rig
from leadline.io.points.opening import sidecars_of
from leadline.io.points.options import ReadOptions
from leadline.io.staging import staged_file
from leadline.surfaces.fit import FittedBed
from leadline.tiles import WORK, Job
from leadline.tiles.archive import DamagedError, load, save
from leadline.tiles.workfolder import build
from leadline.workflows._dating import DatedSurvey
from leadline.workflows._piles import given_piles
from leadline.workflows._surveys import open_survey

RECORDS, _SUFFIX = "records", ".leadline-record"


@dataclass(frozen=True, eq=False)
class ScourOptions:
    """Those of `workflows.scour`, with the reference already read."""

    pile: tuple[float, float, float] | None
    piles: Path | str | Sequence[Pile] | None
    footing: float | None
    trigger: float | None
    reference: float | PointCloud | None
    sections: Sequence[GivenLine]
    rig: Path | None
    reading: ReadOptions

    @cached_property
    def files(self) -> list[Path]:
        """Those that are read afresh for each survey."""
        drawings = [each for each in self.sections if str(each).lower().endswith(".dxf")]
        named = self.piles, self.reading.get("tide"), *drawings
        return [Path(each) for each in named if isinstance(each, str | Path)]

    def fingerprint(self) -> str:
        """Of these options, the files that they name, and Leadline's code."""
        rig = self.rig and read_rig(self.rig, needs_feedback=False)
        reading = {name: value for name, value in self.reading.items() if value is not None}
        facts = (
            vars(self) | {"files": [_digest(file) for file in self.files], "reading": reading},
            rig and (rig.config.geometry, rig.beam_deg, rig.beam_sigma_deg),
        )
        return build() + json.dumps(facts, default=_plain, sort_keys=True)


@dataclass(eq=False)
class Recorder:
    """Gives surveys' records in turn, all in the frame of the first.

    Attributes:
        fitted: how many had no stored record to use.
    """

    folder: Path
    options: ScourOptions
    fitted: int = 0
    _site: PlainFrame | None = None
    _used: set[Path] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._fingerprint = hashlib.sha256(self.options.fingerprint().encode()).hexdigest()

    def record(self, survey: DatedSurvey) -> SurveyRecord:
        contents = map(_digest, [survey.file, *sidecars_of(survey.file)])
        facts = json.dumps([self._fingerprint, survey.file.name, *contents])
        label = hashlib.sha256(facts.encode()).hexdigest()[:32]
        path = self.folder / RECORDS / (label + _SUFFIX)
        if not (record := self._stored(path, label)):
            record = self._measure(survey)
            self.fitted += 1
            with staged_file(path) as scratch, scratch.open("wb") as file:
                save(file, record, label)
        self._used.add(path)
        self._site = record.frame
        return record

    def drop_unused(self) -> None:
        for path in set((self.folder / RECORDS).glob("*" + _SUFFIX)) - self._used:
            path.unlink()

    def _stored(self, path: Path, label: str) -> SurveyRecord | None:
        with suppress(FileNotFoundError, DamagedError), path.open("rb") as file:
            record: SurveyRecord = load(file, label)
            if record.frame == record.own_frame.within(self._site):
                return record
        return None

    def _measure(self, survey: DatedSurvey) -> SurveyRecord:
        options = self.options
        rig = options.rig if survey.is_scan else None
        bed = open_survey([survey.file], rig=rig, scratch=self.folder, **options.reading)
        own = PlainFrame.of(bed.frame)
        frame = own.within(self._site)
        if frame != own:
            bed = _placed(bed, frame.restored())
        with Job(self.folder / WORK) as job:
            scour = measure_scour(
                bed,
                piles=given_piles(options.pile, options.piles, bed.frame),
                footing=options.footing,
                trigger=options.trigger,
                reference=options.reference,
                sections=options.sections,
                job=job,
            )
        return SurveyRecord.of(scour, own, frame)


def _placed(survey: FittedBed | Stream, frame: Frame) -> FittedBed | Stream:
    """In the site's frame. A scan's surface cannot be projected, so it must lie there already."""
    if isinstance(survey, Stream):
        return to_frame(survey, frame)
    echoes = PointCloud(survey.soundings, survey.frame, source=survey.source)
    if not np.allclose(to_frame(echoes, frame).xyz, echoes.xyz, rtol=0, atol=1e-3):
        raise LeadlineError(
            f"{survey.source}: is not in the first survey's CRS; give the scan's site in that one."
        )
    return replace(survey, frame=frame)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: object) -> object:
    """For JSON: all that bears on a result, in a form that is the same from run to run."""
    if isinstance(value, PointCloud):
        return hashlib.sha256(value.xyz.tobytes()).hexdigest(), PlainFrame.of(value.frame)
    if isinstance(value, Pile):
        return vars(value) | {"origin": None}
    return value.tolist() if isinstance(value, np.ndarray) else str(value)
