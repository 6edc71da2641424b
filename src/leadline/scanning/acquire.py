"""The acquisition loop: ask the planner, ping, log, and tell the planner, until done."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.core.ping import Reach, Scanner
from leadline.core.progress import Progress, silent
from leadline.devices.interrupts import stop_signals_interrupt
from leadline.devices.rigfile import MAX_RADIUS_M, RigFile
from leadline.io.pinglogs.earlier import EarlierMap, read_earlier, write_earlier
from leadline.io.pinglogs.reading import (
    DECIMALS,
    LoggedPing,
    ScanSettings,
    echo_positions,
    read_log,
)
from leadline.io.pinglogs.site import Site
from leadline.io.pinglogs.writing import LogWriter, open_log
from leadline.scanning.planner import Planner
from leadline.scanning.replay import ScannedBed, logged_piles, planner_of, planner_of_log
from leadline.scanning.scansurface import earlier_map
from leadline.simulation.rig import SimulatedRig
from leadline.surfaces.piles import Pile

USUAL_PINGS = 120  # as in the published scanner
MOST_PINGS_FOR_A_TOLERANCE = 1000  # unless told more: a tolerance may be out of the rig's reach
MAX_PINGS = 20_000
DEAF_PINGS = 25  # with no echo from this many first pings, something needs mending


@dataclass(frozen=True)
class ScanOptions:
    """The options of `leadline.scan` that every kind of scanner takes."""

    strategy: str | None = None
    pings: int | None = None
    tolerance: float | None = None
    radius: float | None = None
    seed: int = 0
    resume: bool = False
    beam_sigma_deg: float | None = None
    piles: Sequence[Pile] | None = None
    earlier: Path | None = None


@dataclass(frozen=True, eq=False)
class Scan:
    """A finished scan. The planner holds every ping, in the scanner frame."""

    planner: Planner
    settings: ScanSettings
    log: Path
    warnings: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return sum(ping.seconds for ping in self.planner.pings)

    @cached_property
    def bed(self) -> ScannedBed:
        return ScannedBed.of(self.planner, self.settings.site)

    @property
    def summary(self) -> str:
        planner = self.planner
        text = f"Scanned {self.settings.source}: {_count_and_error(planner)}"
        if planner.done and not planner.tolerance_met:
            text += f"; the {planner.strategy} strategy has no more aims"
        if planner.tolerance is None or planner.done != planner.tolerance_met:
            return f"{text}."
        verdict = (
            "met" if planner.tolerance_met else "NOT met (add `resume=True` and a higher `pings=`)"
        )
        return f"{text}; tolerance {verdict}."


def acquire(
    connect: Callable[[Sequence[LoggedPing]], Scanner],
    log_path: Path,
    subject: ScanSettings,
    options: ScanOptions,
    progress: Progress = silent,
) -> Scan:
    """Scan into a log, and leave the scanner safe however the scan ends.

    Args:
        connect: opens the scanner, given the log's earlier rows, once the log and the options
            have been found in order.
        subject: what is being scanned; `options` supply the strategy, seed and stopping rule.
    """
    _check(subject, options)
    subject, earlier = _with_surroundings(subject, options)
    with open_log(log_path, options.resume) as log, stop_signals_interrupt():
        settings = _settings(subject, options, log)
        earlier = earlier or read_earlier(log_path, settings.earlier)
        planner_of([], settings, Reach(), earlier)  # for its own checks, before the rig moves
        with closing(connect(tuple(log.entries))) as scanner:
            if earlier:
                write_earlier(earlier, log_path.parent)
            pings = [entry.ping for entry in log.entries]
            planner = planner_of(pings, settings, scanner.reach, earlier)
            errors = enumerate(entry.error_before for entry in log.entries)
            planner.history = {count: error for count, error in errors if error is not None}
            while not _is_finished(planner, settings):
                _ping_until_finished(scanner, planner, log, settings, progress)
                # A map grown ping by ping differs a little from one fitted to the whole log. Only
                # the latter can be rebuilt, so it is the result, and it too must be finished.
                planner.replay()
    return Scan(planner, settings, log_path)


def acquire_rig(
    rig: RigFile, log_path: Path, options: ScanOptions, progress: Progress = silent
) -> Scan:
    from leadline.devices.rig import open_rig

    def connect(earlier: Sequence[LoggedPing]) -> Scanner:
        _check_same_geometry(rig, earlier)
        return open_rig(rig.config)

    return acquire(connect, log_path, rig_subject(rig, options.radius), options, progress)


def rig_subject(rig: RigFile, radius: float | None) -> ScanSettings:
    """What a log records of a rig, with `radius` in place of its own if given."""
    if (radius := rig.radius if radius is None else radius) is None:
        raise LeadlineError(
            f"{rig.path}: radius_m is missing; put the radius of the disc to map at the top of "
            "the file, or give `radius=`."
        )
    _check_radius(radius)
    source = f"{rig.config.sounder.driver} on {rig.config.servos.driver}"
    source += f" ({rig.name})" if rig.name else ""
    speed = rig.config.sounder.sound_speed
    known = ScanSettings(source, radius, rig.beam_deg, sound_speed=speed, site=rig.site)
    return replace(known, beam_sigma_deg=rig.beam_sigma_deg)


def acquire_simulated(
    rig: SimulatedRig, log_path: Path, options: ScanOptions, progress: Progress = silent
) -> Scan:
    def connect(earlier: Sequence[LoggedPing]) -> Scanner:
        for entry in earlier:  # so that its noise carries on from where it stopped
            rig.ping(*entry.asked)
        return rig

    radius = rig.bed.radius if options.radius is None else options.radius
    sigma = 0.0 if rig.threshold_db is None else None  # a sharp beam is exactly as wide as it says
    subject = ScanSettings(f"simulated {rig.bed.name}", radius, rig.beam_deg, beam_sigma_deg=sigma)
    return acquire(connect, log_path, subject, options, progress)


def _is_finished(planner: Planner, settings: ScanSettings) -> bool:
    return len(planner.pings) >= (settings.total_pings or MAX_PINGS) or planner.done


def _ping_until_finished(
    scanner: Scanner, planner: Planner, log: LogWriter, settings: ScanSettings, progress: Progress
) -> None:
    before = len(planner.pings)
    deaf = all(ping.range_m is None for ping in planner.pings)
    while not _is_finished(planner, settings):
        asked = planner.ask()
        try:
            ping = scanner.ping(*asked)
        except LeadlineError as error:
            kept = f" The log keeps {len(log.entries):,} pings: continue with `resume=True`."
            raise LeadlineError(f"{error}{kept if log.entries else ''}") from error
        planner.tell_many([log.append(ping, asked, settings, planner.estimated_error)])
        deaf = deaf and ping.range_m is None
        if deaf and len(planner.pings) - before >= DEAF_PINGS:
            raise LeadlineError(
                f"scan: the first {DEAF_PINGS} pings had no echo; check that the head is under "
                "water and faces the bed, and the sounder's range limits, then use `resume=True`."
            )
        progress(*_status(planner, settings))


def _status(planner: Planner, settings: ScanSettings) -> tuple[float, str]:
    count, error = len(planner.pings), planner.estimated_error
    share = count / settings.total_pings if settings.total_pings else _share_swept(planner)
    if settings.tolerance and settings.strategy != "sweep" and error > 0:
        # Error falls roughly as one over the number of pings.
        share = max(share, min(0.75 * settings.tolerance / error, count / (count + 10)))
    return share, _count_and_error(planner)


def _count_and_error(planner: Planner) -> str:
    error = planner.estimated_error
    known = f"{1000 * error:,.1f} mm" if math.isfinite(error) else "not yet known"
    return f"{len(planner.pings):,} pings, estimated error {known}"


def _share_swept(planner: Planner) -> float:
    reach = planner.reach
    turned = planner.ask()[0] - reach.pan_min_deg
    return min(1.0, turned / (reach.pan_max_deg - reach.pan_min_deg))


def _check(subject: ScanSettings, options: ScanOptions) -> None:
    if options.pings is not None and not 1 <= options.pings <= MAX_PINGS:
        raise LeadlineError(f"`pings=`: is {options.pings}; give 1 to {MAX_PINGS:,}.")
    _check_radius(subject.radius)
    strategy = options.strategy or subject.strategy
    Planner(  # made for its own checks, before any file is
        subject.radius,
        subject.beam_deg,
        options.seed,
        strategy=strategy,
        tolerance=options.tolerance,
        beam_sigma_deg=options.beam_sigma_deg,
    )


def _with_surroundings(
    subject: ScanSettings, options: ScanOptions
) -> tuple[ScanSettings, EarlierMap | None]:
    """With the piles, and the map that a rescan starts from."""
    subject = replace(
        subject, piles=logged_piles(options.piles or (), subject.site, subject.radius)
    )
    if options.earlier is None:
        return subject, None
    log = read_log(options.earlier)
    if not log.settings.site.matches(subject.site):
        raise LeadlineError(
            f"{log.path}: was scanned from another position or heading; scan afresh."
        )
    before = planner_of_log(log)
    earlier = earlier_map(before.surface(), round(subject.radius, DECIMALS))
    if options.piles is None:
        subject = replace(subject, piles=logged_piles(before.piles, Site(), subject.radius))
    return replace(subject, earlier=earlier.name), earlier


def _check_radius(radius: float) -> None:
    if not 0.01 <= radius <= MAX_RADIUS_M:
        raise LeadlineError(f"radius: is {radius:g}; give 0.01 to {MAX_RADIUS_M:g} metres.")


def _settings(subject: ScanSettings, options: ScanOptions, log: LogWriter) -> ScanSettings:
    """Join the options to those of the run being resumed, if any, and to the defaults."""
    earlier = log.entries[-1].settings if log.entries else subject
    strategy = options.strategy or earlier.strategy
    pings, tolerance = options.pings, options.tolerance
    if pings is None and tolerance is None:
        pings, tolerance = earlier.total_pings, earlier.tolerance
    if pings is None and strategy != "sweep":  # a sweep has an end of its own
        usual = USUAL_PINGS // 2 if earlier.earlier else USUAL_PINGS
        pings = usual if tolerance is None else len(log.entries) + MOST_PINGS_FOR_A_TOLERANCE
    sigma = earlier.beam_sigma_deg if options.beam_sigma_deg is None else options.beam_sigma_deg
    settings = replace(
        subject,
        radius=round(subject.radius, DECIMALS),
        beam_deg=round(subject.beam_deg, DECIMALS),
        strategy=strategy,
        seed=options.seed,
        total_pings=pings,
        tolerance=tolerance,
        beam_sigma_deg=sigma and round(sigma, DECIMALS),
        piles=subject.piles or earlier.piles,
        earlier=subject.earlier or earlier.earlier,
    )
    if log.entries:
        _check_same_scan(log.path, earlier, settings)
        settings = replace(settings, site=earlier.site)
    return settings


def _check_same_scan(path: Path, earlier: ScanSettings, now: ScanSettings) -> None:
    remedy = "resume with the scan's own settings, or start a new one in another folder"
    for name in ("source", "strategy", "radius", "beam_deg", "seed", "earlier"):
        was, value = getattr(earlier, name), getattr(now, name)
        if str(was).lower().split() != str(value).lower().split() and was != value:
            raise LeadlineError(f"{path}: its {name} is {was}, not {value}; {remedy}.")
    if not earlier.site.matches(now.site):
        raise LeadlineError(f"{path}: was scanned from another position or heading; {remedy}.")


def _check_same_geometry(rig: RigFile, earlier: Sequence[LoggedPing]) -> None:
    logged = [entry.ping for entry in earlier if entry.ping.reading]
    now = [rig.config.geometry.ping(ping.reading) for ping in logged if ping.reading]
    if not np.allclose(echo_positions(logged), echo_positions(now), rtol=1e-3, atol=1e-3):
        raise LeadlineError(
            f"{rig.path}: its geometry or calibration has changed since the scan began; put the "
            "earlier one back to resume, or start a new scan in another folder."
        )
