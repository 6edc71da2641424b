"""From survey files to a folder of deliverables, keeping what people did in that folder."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import leadline
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.targets import Findings, Resurvey, Review, Targets
from leadline.detection.areas import Area, survey_areas
from leadline.detection.history import EARLIER, LEDGER, LIST, read_history, update_list
from leadline.detection.stations import join_stations
from leadline.io.geotiff import write_geotiff
from leadline.io.points import read, refuse_overwriting, write
from leadline.io.staging import staged_folder
from leadline.io.targets import Reference, describe, write_targets
from leadline.reporting import exports
from leadline.reporting.targets import write_target_report

PREVIOUS = "previous"
LAST_REVIEW = "targets-reviewed.csv"
# What one run may write and the next may not.
_OPTIONAL = (
    "report.html",
    "classified.laz",
    "targets.geojson",
    "targets.kml",
    "targets.gpx",
    "coverage.tif",
    "coverage-[2-9].tif",
)
_DETECTION_SHARE = 0.8  # of the progress bar


@dataclass(frozen=True)
class Delivery:
    """The list as written, the files in the folder, and sentences for the user."""

    targets: Targets
    reference: Reference
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    def summary(self) -> str:
        """Such as "4 targets: 3 tire, 1 unknown. Resurvey: 4 remaining, 2 removed."."""
        standing = self.targets.standing()
        labels = _tally([target.label for target in standing])
        text = f"{len(standing):,} target{'s' * (len(standing) != 1)}{labels and ': '}{labels}."
        if rejected := sum(target.review == Review.REJECTED for target in self.targets):
            text += f" Rejected: {rejected:,}."
        statuses = [t.resurvey for t in self.targets if t.resurvey != Resurvey.NOT_COMPARED]
        return f"{text} Resurvey: {_tally(statuses)}." if statuses else text


def detect_files(
    files: Sequence[Path | str],
    folder: Path | str,
    *,
    reading: dict[str, Any] | None = None,
    seabed: str = "curved",
    roi: tuple[float, ...] | None = None,
    model: Path | None = None,
    classifier: Path | None = None,
    progress: Progress = silent,
    **delivering: Any,
) -> Delivery:
    """Do all that `leadline detect` does.

    `reading` holds the options of `read` and `delivering` those of `deliver`; the rest are
    `examine`'s.
    """
    folder, paths = Path(folder), [Path(file) for file in files]
    _protect_inputs(paths, folder)
    # A faulty list should stop the run before the long part starts.
    read_history(folder, delivering.get("review"), delivering.get("earlier"))
    progress(0.0, "reading")
    cloud = join_stations([read(path, **(reading or {})) for path in paths])
    findings = leadline.examine(
        cloud,
        seabed=seabed,
        roi=roi,
        model=model,
        classifier=classifier,
        progress=lambda done, step: progress(done * _DETECTION_SHARE, step),
    )
    progress(_DETECTION_SHARE, "writing")
    delivery = deliver(findings, folder, **delivering)
    return replace(delivery, notes=(*findings.cloud.notes, *delivery.notes))


def deliver(
    findings: Findings,
    folder: Path | str,
    *,
    report: bool = True,
    points: bool = False,
    review: Path | str | None = None,
    earlier: Path | str | None = None,
    water_level: float | None = None,
    mark: tuple[float, float] | None = None,
) -> Delivery:
    """Write the list, its exports, the coverage and the report, all or none.

    A list already in `folder` passes on its IDs and everything that people did to it.

    Args:
        points: also write `classified.laz`.
        review: a list saved from the report, whose decisions to take as well.
        earlier: an earlier survey's list, to mark what remains, is new and was removed.
        water_level: the z, in metres, that least depths count from; by default 0.
        mark: x and y, in the file's units, from which to give ranges and bearings.
    """
    folder = Path(folder)
    unit = findings.targets.frame.metres_per_unit
    reference = Reference(water_level, mark and (mark[0] * unit, mark[1] * unit))
    refuse_overwriting(
        folder / PREVIOUS / LAST_REVIEW, [Path(file) for file in (review, earlier) if file]
    )
    update = update_list(findings, read_history(folder, review, earlier, findings.targets.frame))
    areas = survey_areas(findings)
    with staged_folder(folder) as scratch:
        _write_lists(scratch, update.targets, reference, findings.cloud.source)
        _write_coverage(scratch, areas, findings.cloud.frame)
        if report:
            page = scratch / "report.html"
            write_target_report(page, findings, update.targets, areas, reference, update.notes)
        if points:
            fields = {**findings.cloud.fields, "classification": findings.classes.astype(np.uint8)}
            write(replace(findings.cloud, fields=fields), scratch / "classified.laz")
        names = sorted(file.name for file in scratch.iterdir())
        write_targets(update.ledger, scratch / LEDGER)
        if update.earlier is not None:
            write_targets(update.earlier, scratch / EARLIER)
        stale = _set_aside(folder, scratch, names, keep_list=update.had_review)
    for file in stale:
        file.unlink()
    if update.earlier is None:
        (folder / EARLIER).unlink(missing_ok=True)

    notes = list(update.notes)
    if stale:
        moved = ", ".join(file.name for file in stale)
        notes.append(f"Moved {moved}, left by the last run, to {folder / PREVIOUS}.")
    if not areas:
        notes.append("No bed was seen, so nothing was searched.")
    if findings.targets.frame.crs is None:
        notes.append("No GeoJSON, KML or GPX: the survey has no CRS. If it is known, give --crs.")
    return Delivery(update.targets, reference, tuple(folder / name for name in names), tuple(notes))


def _tally(words: Sequence[str]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in Counter(sorted(words)).most_common())


def _optional_files(folder: Path) -> list[Path]:
    return [file for pattern in _OPTIONAL for file in folder.glob(pattern) if file.is_file()]


def _protect_inputs(paths: Sequence[Path], folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise LeadlineError(f"{folder}: is a file; name a folder for the output.")
    for file in (folder / LIST, *_optional_files(folder), *_optional_files(folder / PREVIOUS)):
        refuse_overwriting(file, paths)


def _write_lists(folder: Path, targets: Targets, reference: Reference, source: str) -> None:
    """The full list and, for the diver, exports of what may still be there."""
    write_targets(targets, folder / LIST, reference)
    standing = targets.standing()
    exports.write_dxf(folder / "targets.dxf", standing)
    if targets.frame.crs:
        rows = describe(standing, reference)
        exports.write_geojson(folder / "targets.geojson", rows)
        exports.write_kml(folder / "targets.kml", rows, f"Targets in {source}")
        exports.write_gpx(folder / "targets.gpx", rows)


def _write_coverage(folder: Path, areas: list[Area], frame: Frame) -> None:
    for number, coverage in enumerate((area.coverage for area in areas), start=1):
        write_geotiff(
            folder / ("coverage.tif" if number == 1 else f"coverage-{number}.tif"),
            coverage.grid,
            {"coverage": coverage.sight, "soundings per square metre": np.rint(coverage.density)},
            frame,
            coverage="0 unseen, 1 too sparse for a tire to be found, 2 searched",
        )


def _set_aside(folder: Path, scratch: Path, written: list[str], keep_list: bool) -> list[Path]:
    """Stage copies of the last run's files that this one does not replace, and name those files.

    They may disagree with the new list, so they must not stay beside it.
    """
    is_rerun = (folder / LEDGER).exists()
    stale = [file for file in _optional_files(folder) if is_rerun and file.name not in written]
    (scratch / PREVIOUS).mkdir()
    for file in stale:
        shutil.copy2(file, scratch / PREVIOUS)
    if keep_list:
        shutil.copy2(folder / LIST, scratch / PREVIOUS / LAST_REVIEW)
    return stale
