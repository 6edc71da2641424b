"""From one survey to its scour tables and report."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from leadline.change.piles import Pile
from leadline.change.scour.measure import measure_scour
from leadline.change.scour.result import Scour
from leadline.change.sections import GivenLine
from leadline.core.cloud import PointCloud
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream
from leadline.io.points.options import ReadOptions
from leadline.io.staging import output_folder, refuse_overwriting
from leadline.reporting.scour import OUTPUTS, write_scour
from leadline.reporting.sectionfiles import SECTION_FILES
from leadline.surfaces.overview import held_share
from leadline.tiles import WORK, Job
from leadline.workflows._piles import given_piles
from leadline.workflows._surveys import open_survey


def scour(
    file: Path | str,
    output: Path | str,
    *,
    pile: tuple[float, float, float] | None = None,
    piles: Path | str | Sequence[Pile] | None = None,
    footing: float | None = None,
    trigger: float | None = None,
    reference: float | Path | str | None = None,
    sections: Iterable[GivenLine] = (),
    rig: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Scour:
    """Measure the scour in a survey, check its piles, and write the tables and the report.

    Args:
        file: a point file or a ping log.
        output: the folder to write to.
        pile: one round pile: x and y in the survey's own unit, and its diameter in metres.
        piles: a table of piles, or the piles themselves. An empty list says that there are none.
            By default they are found in the survey.
        footing: an elevation in metres, for piles that have none of their own.
        trigger: likewise.
        reference: the as-built bed: an elevation in metres, or a grid or survey of it.
        sections: lines to cut sections along, each as its corners or as a DXF file.
        rig: a rig file whose calibration replaces the one that a ping log was made with.
        scheduler: the address of a Dask cluster to class a large survey's tiles on.
        progress: is told the share that is done, and the step.
        **reading: the options of `leadline.read`, for the survey and the reference.

    Returns:
        What was written.

    Examples:
        >>> import numpy as np
        >>> xy = np.random.default_rng(0).uniform(-5, 5, (1500, 2))
        >>> np.savetxt("pier.xyz", np.c_[xy, np.full(1500, -8)][np.hypot(*xy.T) > 3])
        >>> scour("pier.xyz", "scour", pile=(0, 0, 1), footing=-9).piles[0].footing_status
        'not surveyed'
    """
    sections = list(sections)
    inputs = [each for each in (file, piles, reference, *sections) if isinstance(each, str | Path)]
    with output_folder(output, "scour") as folder, Job(folder / WORK, scheduler) as job:
        for name in (*OUTPUTS, *SECTION_FILES):
            refuse_overwriting(folder / name, inputs)
        survey = open_survey(
            [Path(file)], rig=Path(rig) if rig else None, scratch=folder, **reading
        )
        found = measure_scour(
            survey,
            piles=given_piles(pile, piles, survey.frame),
            footing=footing,
            trigger=trigger,
            reference=reference_bed(reference, **reading),
            sections=sections,
            job=job,
            progress=part_of(progress, 0, 0.9),
        )
        progress(0.9, "writing the report")
        write_scour(found, folder)
    return found


def reference_bed(
    reference: float | Path | str | None, **reading: Unpack[ReadOptions]
) -> float | PointCloud | None:
    """The level that `scour`'s argument gives, or the points of the file that it names."""
    if not isinstance(reference, str | Path):
        return reference
    reading["columns"] = None  # they are those of the survey's own file
    bed = open_survey([Path(reference)], **reading)
    if isinstance(bed, Stream):
        return held_share(bed)
    return PointCloud(bed.soundings, frame=bed.frame, source=bed.source, origins=bed.origins)
