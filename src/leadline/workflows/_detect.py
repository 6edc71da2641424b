"""From survey files to a folder of deliverables, keeping what people did in that folder."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from leadline.core.cloud import Frame
from leadline.core.progress import Progress, part_of, silent
from leadline.core.targets import Resurvey, Review, Targets, label_rank
from leadline.detection.areas import Area, survey_areas
from leadline.detection.findings import Findings
from leadline.detection.pipeline import FIELDS, search
from leadline.detection.stations import join_stations
from leadline.io.points.files import open_files, write
from leadline.io.points.options import ReadOptions
from leadline.io.rasters.blocks import Blocks
from leadline.io.staging import output_folder, refuse_overwriting, staged_folder
from leadline.io.targets.cells import Reference, describe, typed
from leadline.io.targets.frames import why_no_degrees
from leadline.io.targets.lists import write_targets
from leadline.reporting import dxf, exports
from leadline.reporting.searched import searched_text
from leadline.review.boulder_fields import fold
from leadline.review.depths import reviewed_classes
from leadline.review.history import EARLIER, LEDGER, LIST, read_history, update_list
from leadline.tiles import WORK, Job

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
    "coverage-[1-9][0-9].tif",
)
_STAGES = (0, 0.2), (0.2, 0.85), (0.85, 1)  # of the progress bar: reading, searching and writing


@dataclass(frozen=True)
class Delivery:
    """What `detect` wrote.

    Attributes:
        targets: the list as written, with rejected and removed targets.
        reference: the level and the mark that its depths and ranges count from.
        files: the deliverables in the folder.
        notes: sentences on what was assumed, kept and left out.
        searched: how much bed was searched, and for things of what size.
    """

    targets: Targets
    reference: Reference
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    searched: str

    def as_dict(self) -> dict[str, object]:
        """The list's rows and the files' paths, ready for JSON."""
        rows = [typed(row) for row in describe(self.targets, self.reference)]
        return {"targets": rows, "files": [str(f) for f in self.files], "searched": self.searched}

    def summary(self) -> str:
        """Such as "4 targets: 3 tire, 1 unknown. Resurvey: 4 remaining, 2 removed."."""
        single, fields = fold(self.targets)
        labels = _tally([target.label for target in single])
        text = f"{len(single):,} target{'s' * (len(single) != 1)}{labels and ': '}{labels}."
        if fields:
            rocks, plural = sum(len(field.rocks) for field in fields), "s" * (len(fields) > 1)
            text += f" {rocks:,} more lie in {len(fields):,} boulder field{plural}."
        standing = self.targets.standing()
        if remarks := _tally([target.why_unnamed for target in standing if target.why_unnamed]):
            text += f" Of the unknown: {remarks}."
        if doubted := sum(target.is_in_doubt for target in standing):
            text += f" With doubtful soundings above: {doubted:,}."
        if rejected := sum(target.review == Review.REJECTED for target in self.targets):
            text += f" Rejected: {rejected:,}."
        statuses = [t.resurvey for t in self.targets if t.resurvey != Resurvey.NOT_COMPARED]
        return f"{text} Resurvey: {_tally(statuses)}." if statuses else text


def detect(
    files: Path | str | Sequence[Path | str],
    output: Path | str,
    *,
    report: bool = True,
    points: bool = False,
    review: Path | str | None = None,
    earlier: Path | str | None = None,
    water_level: float | None = None,
    mark: Sequence[float] | None = None,
    seabed: str = "curved",
    roi: float | Sequence[float] | None = None,
    model: Path | str | None = None,
    classifier: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Delivery:
    """Do all that `leadline detect` does, in tiles, so that the survey need not fit in memory.

    Args:
        files: the point files of one survey, in one frame.
        output: the folder to write to.
        report, points, review, earlier, water_level, mark: as for `deliver`.
        seabed, roi, model, classifier: as for `leadline.examine`.
        scheduler: the address of a Dask cluster to run the tiles on.
        reading: the options of `leadline.read`.

    Returns:
        The list as written, the files, and notes on what was assumed.

    Examples:
        >>> import leadline
        >>> bed = [(x / 10, y / 10, -8.0) for x in range(40) for y in range(40)]
        >>> _ = leadline.write(leadline.PointCloud(np.array(bed)), "quay.laz")
        >>> detect("quay.laz", "quay", units="m", report=False).summary()
        '0 targets.'
    """
    paths = [Path(file) for file in ([files] if isinstance(files, Path | str) else files)]
    Reference(water_level, mark)  # Faults in the options and lists stop the run before it is long.
    with output_folder(output, "detect") as folder:
        for file in (folder / LIST, *_optional_files(folder), *_optional_files(folder / PREVIOUS)):
            refuse_overwriting(file, paths)
        read_history(folder, review, earlier)
        with Job(folder / WORK, scheduler) as job:
            opening, searching, writing = (part_of(progress, *shares) for shares in _STAGES)
            fields = None if points else FIELDS
            streams = open_files(paths, scratch=folder, fields=fields, progress=opening, **reading)
            found = search(join_stations(streams), job, seabed, roi, model, classifier, searching)
            delivery = deliver(
                found,
                folder,
                report=report,
                points=points,
                review=review,
                earlier=earlier,
                water_level=water_level,
                mark=mark,
                progress=writing,
            )
    return replace(delivery, notes=(*found.points.notes, *job.notes, *delivery.notes))


def deliver(
    findings: Findings,
    folder: Path | str,
    *,
    report: bool = True,
    points: bool = False,
    review: Path | str | None = None,
    earlier: Path | str | None = None,
    water_level: float | None = None,
    mark: Sequence[float] | None = None,
    progress: Progress = silent,
) -> Delivery:
    """Write the list, its exports, the coverage and the report, all or none.

    A list already in `folder` passes on its IDs and everything that people did to it.

    Args:
        findings: from `leadline.examine`.
        report: write `report.html`.
        points: also write `classified.laz`.
        review: a list saved from the report, whose decisions to take as well.
        earlier: an earlier survey's list, to mark what remains, is new and was removed.
        water_level: the z, in metres, that least depths count from; by default 0.
        mark: x and y, in the file's units, from which to give ranges and bearings.

    Returns:
        The list as written, the files, and notes on what was kept from earlier lists.

    Examples:
        >>> import leadline
        >>> bed = [(x / 10, y / 10, -8.0) for x in range(40) for y in range(40)]
        >>> [file.name for file in deliver(leadline.examine(bed), "out", report=False).files]
        ['coverage.tif', 'targets.csv', 'targets.dxf']
    """
    folder = Path(folder)
    progress(0.0, "writing")
    frame = findings.targets.frame
    reference = Reference(water_level, mark)
    refuse_overwriting(
        folder / PREVIOUS / LAST_REVIEW, [Path(file) for file in (review, earlier) if file]
    )
    update = update_list(findings, read_history(folder, review, earlier, frame))
    areas = survey_areas(findings.panels)
    obsolete = [folder / EARLIER] if update.earlier is None else []
    with staged_folder(folder, obsolete) as scratch:
        _write_lists(scratch, update.targets, reference, findings.points.source)
        _write_coverage(scratch, areas, frame)
        if report:
            from leadline.reporting.targets import write_target_report

            page, drawing = scratch / "report.html", part_of(progress, 0, 0.5 if points else 1)
            write_target_report(page, findings, update, areas, reference, drawing)
        if points:
            classes = reviewed_classes(findings.classes, update.reviewed)
            classified = findings.points.with_fields(classification=classes)
            write(classified, scratch / "classified.laz", part_of(progress, 0.5, 1))
        names = sorted(file.name for file in scratch.iterdir())
        write_targets(update.ledger, scratch / LEDGER)
        if update.earlier is not None:
            write_targets(update.earlier, scratch / EARLIER)
        stale = _set_aside(folder, scratch, names, keep_list=update.had_review)
        obsolete += stale

    notes = [*findings.warnings, *update.notes]
    if stale:
        moved = ", ".join(file.name for file in stale)
        notes.append(f"Moved {moved}, left by the last run, to {folder / PREVIOUS}.")
    if not areas:
        notes.append("No bed was seen, so nothing was searched.")
    if reason := why_no_degrees(update.targets):
        notes.append(f"No GeoJSON, KML or GPX: {reason}.")
    files = tuple(folder / name for name in names)
    return Delivery(update.targets, reference, files, tuple(notes), searched_text(areas))


def _tally(words: Sequence[str]) -> str:
    """The commonest first, but unknown things and boulders last."""
    counts = Counter(sorted(words)).most_common()
    counts.sort(key=lambda pair: label_rank(pair[0]))
    return ", ".join(f"{count:,} {word}" for word, count in counts)


def _optional_files(folder: Path) -> list[Path]:
    return [file for pattern in _OPTIONAL for file in folder.glob(pattern) if file.is_file()]


def _write_lists(folder: Path, targets: Targets, reference: Reference, source: str) -> None:
    """The full list and, for the diver, exports of what may still be there."""
    write_targets(targets, folder / LIST, reference)
    dxf.write_dxf(folder / "targets.dxf", targets, reference)
    if not why_no_degrees(targets):
        exports.write_geojson(folder / "targets.geojson", targets, reference)
        exports.write_kml(folder / "targets.kml", targets, reference, f"Targets in {source}")
        exports.write_gpx(folder / "targets.gpx", targets, reference)


def _write_coverage(folder: Path, areas: list[Area], frame: Frame) -> None:
    from leadline.io.rasters.geotiff import write_blocks

    names = ["coverage", "soundings per square metre", "smallest cube found"]
    tags = {"coverage": "0 unseen, 1 too sparse or noisy for a tire to be findings, 2 searched"}
    for number, area in enumerate(areas, start=1):
        blocks = Blocks(grid := area.grid, scratch=folder)
        for coverage in (panel.coverage for panel in area.panels.values()):
            rows, columns = np.nonzero(coverage.visibility)
            cells = grid.index(coverage.grid.corners)[0] + rows * grid.columns + columns
            bands = (coverage.visibility, coverage.density.round(2), coverage.cube)
            blocks.add(cells, np.array([band[rows, columns] for band in bands]))
        path = folder / ("coverage.tif" if number == 1 else f"coverage-{number}.tif")
        write_blocks(path, grid, names, blocks, frame, tags, nodata=None)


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
