"""From dated surveys of one site to their series, report and alarms."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Unpack

from leadline.change.monitoring.history import Visit
from leadline.change.monitoring.result import Monitoring, longest_wait
from leadline.change.piles import Pile
from leadline.change.sections import GivenLine
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.origin import Origin
from leadline.core.progress import Progress, part_of, silent
from leadline.io.crs import parse_crs
from leadline.io.points.options import ReadOptions, check_options
from leadline.io.staging import output_folder, refuse_overwriting
from leadline.reporting.monitor import OUTPUTS, write_monitoring
from leadline.reporting.page import today
from leadline.workflows._dating import DatedSurvey, in_order
from leadline.workflows._piles import given_piles
from leadline.workflows._recording import Recorder, ScourOptions
from leadline.workflows._scour import reference_bed


def monitor(
    surveys: Iterable[Path | str] | Path | str,
    output: Path | str,
    *,
    dates: Sequence[date | str] | None = None,
    max_age: float | None = None,
    pile: tuple[float, float, float] | None = None,
    piles: Path | str | Sequence[Pile] | None = None,
    footing: float | None = None,
    trigger: float | None = None,
    reference: float | Path | str | None = None,
    sections: Iterable[GivenLine] = (),
    rig: Path | str | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> Monitoring:
    """Follow each pile's scour through dated surveys, and write the series and the report.

    A survey that cannot be measured is a gap in the series and, if it is the latest, an alarm.
    Each is fitted once: `output` keeps its record until the file, an option or Leadline changes.

    Args:
        surveys: point files, ping logs or scan folders, dated by their logs or their names.
        output: the folder to write to.
        dates: one for each survey, in place of its own.
        max_age: the days after which the latest survey is stale, which is an alarm. By default
            that is twice the usual interval if its ping log dates it, and otherwise never.
        pile, piles, footing, trigger, reference, sections, rig: as for `scour`, with positions
            in the coordinates of the first survey.
        progress: is told the share that is done, and the step.
        **reading: the options of `leadline.read`, for the surveys and the reference.

    Returns:
        What was written. Its `alarms` are empty only if nothing calls for one.

    Examples:
        >>> import numpy as np
        >>> xy = np.random.default_rng(0).uniform(-5, 5, (1500, 2))
        >>> for day, level in (("2026-03-01", -8), ("2026-04-01", -9.5)):
        ...     np.savetxt(f"{day}.xyz", np.c_[xy, np.full(1500, level)][np.hypot(*xy.T) > 0.5])
        >>> files = "2026-03-01.xyz", "2026-04-01.xyz"
        >>> monitor(files, "watch", pile=(0, 0, 1), trigger=-9).alarms
        ('The bed at P1 is below its trigger level.',)
    """
    check_options(reading)
    if (crs := reading.get("crs")) is not None:
        parse_crs(crs, "`crs=`")  # or else each survey would take the blame
    if max_age is not None and not max_age >= 0:
        raise LeadlineError(f"`max_age=`: is {max_age:g}; give a number of days, 0 or more.")
    paths = [Path(each) for each in ([surveys] if isinstance(surveys, str | Path) else surveys)]
    if len(paths) > 1:  # a pattern such as site/* takes in the output folder too
        paths = [path for path in paths if path.resolve() != Path(output).resolve()]
    with output_folder(output, "monitor") as folder:
        dated = in_order(paths, dates)
        tables = {each.origin for each in given_piles(pile, piles, Frame()) or () if each.origin}
        as_built = reference_bed(reference, **reading)
        inputs = {"Piles": tuple(tables)} if tables else {}
        if isinstance(as_built, PointCloud):
            inputs["Reference"] = as_built.origins
        options = ScourOptions(
            pile,
            piles,
            footing,
            trigger,
            as_built,
            [*sections],
            Path(rig) if rig else None,
            reading,
        )
        named = [reference] if isinstance(reference, str | Path) else []
        for name in OUTPUTS:
            refuse_overwriting(folder / name, [*paths, *options.files, *named])
        recorder = Recorder(folder, options)
        visits = _visit_all(dated, recorder, part_of(progress, 0, 0.9))
        if max_age is None and dated[-1].logged:
            max_age = longest_wait([survey.date for survey in dated])
        found = Monitoring(visits, date.fromisoformat(today()), max_age, inputs, recorder.fitted)
        progress(0.9, "writing the report")
        write_monitoring(found, folder)
        recorder.drop_unused()
    return found


def _visit_all(
    surveys: Sequence[DatedSurvey], recorder: Recorder, progress: Progress
) -> tuple[Visit, ...]:
    """If none can be measured, and for a reason other than its own file, an option is wrong."""
    visits, refusal = [], None
    for done, survey in enumerate(surveys):
        progress(done / len(surveys), f"measuring {survey.name}")
        record, origin, problem = None, None, survey.unfinished
        try:
            record = recorder.record(survey)
            origin = Origin.of(survey.file, survey.date, survey.simulated)
        except OSError as error:
            problem = f"{error.filename or survey.file}: {error.strerror or error}."
        except LeadlineError as error:
            problem = str(error)
            if survey.file.name not in problem.partition(": ")[0]:
                refusal = error
        except Exception as error:  # one survey, however bad, must not end the watch
            problem = f"{survey.file}: the fit failed ({error!r})."
        visits.append(Visit(survey.name, survey.date, record, problem, origin, survey.notes))
    if refusal and not any(visit.record for visit in visits):
        raise refusal
    return tuple(visits)
