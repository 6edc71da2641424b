"""From two surveys' files to a folder of change."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from leadline.change.differences.measure import measure_change
from leadline.change.differences.result import Change
from leadline.change.sections import GivenLine
from leadline.core.progress import Progress, part_of, silent
from leadline.io.points.options import ReadOptions
from leadline.io.staging import output_folder, refuse_overwriting
from leadline.reporting.change import OUTPUTS, write_change
from leadline.tiles import WORK, Job
from leadline.workflows._surveys import open_survey


def change(
    before: Path | str,
    after: Path | str,
    output: Path | str,
    *,
    cell: float | None = None,
    datum_sigma: float | None = None,
    remove_offset: bool = False,
    remove_shift: bool | None = None,
    trust_heights: bool = False,
    sections: Iterable[GivenLine] = (),
    rig: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Change:
    """Do all that `leadline change` does, in tiles, so that the surveys need not fit in memory.

    Args:
        before: the earlier point file or ping log.
        after: the later one.
        output: the folder to write to.
        cell, datum_sigma, remove_offset, remove_shift, trust_heights, sections: as for
            `leadline.measure_change`.
        rig: a rig file whose calibration places both ping logs' echoes.
        scheduler: the address of a Dask cluster to run the tiles on.
        progress: is told the share that is done, and the step.
        reading: the options of `leadline.read`, for both files.

    Returns:
        The change as written.

    Examples:
        >>> import leadline, numpy as np
        >>> surveys = np.random.default_rng(0).uniform((0, 0, -5), (10, 10, -4.98), (2, 3000, 3))
        >>> np.savetxt("may.xyz", surveys[0]), np.savetxt("june.xyz", surveys[1])
        (None, None)
        >>> leadline.workflows.change("may.xyz", "june.xyz", "out").erosion.value
        0.0
    """
    paths = Path(before), Path(after)
    for name in OUTPUTS:
        refuse_overwriting(Path(output, name), paths)
    with output_folder(output, "change") as folder, Job(folder / WORK, scheduler) as job:
        first, second = (
            open_survey(
                [path],
                rig=Path(rig) if rig else None,
                scratch=folder,
                progress=part_of(progress, start, start + 0.1),
                **reading,
            )
            for path, start in zip(paths, (0.0, 0.1), strict=True)
        )
        found = measure_change(
            first,
            second,
            cell=cell,
            datum_sigma=datum_sigma,
            remove_offset=remove_offset,
            remove_shift=remove_shift,
            trust_heights=trust_heights,
            sections=sections,
            job=job,
            scratch=folder,
            progress=part_of(progress, 0.2, 0.9),
        )
        progress(0.9, "writing")
        write_change(found, folder)
    return replace(found, notes=found.notes + job.notes)
