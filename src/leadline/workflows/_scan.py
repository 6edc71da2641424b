"""Whole scans, from a rig or a simulated bed to a folder with the log, the surface and a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Scanner
from leadline.core.progress import Progress, silent
from leadline.devices.rigfile import RigFile, read_rig
from leadline.io.pinglogs.reading import LOG, ScanSettings, read_log
from leadline.io.pinglogs.site import Site
from leadline.io.staging import output_folder, staged_folder
from leadline.scanning.acquire import Scan, ScanOptions, acquire, acquire_rig, acquire_simulated
from leadline.simulation.rig import SimulatedRig
from leadline.surfaces.piles import Pile
from leadline.workflows._piles import given_piles

SURFACE, REPORT = "surface.tif", "report.html"


def scan(
    rig: str | Path | Scanner,
    folder: str | Path,
    *,
    strategy: str | None = None,
    pings: int | None = None,
    tolerance: float | None = None,
    radius: float | None = None,
    beam_deg: float | None = None,
    beam_sigma_deg: float | None = None,
    pile: tuple[float, float, float] | None = None,
    piles: Path | str | Sequence[Pile] | None = None,
    earlier: Path | str | None = None,
    seed: int = 0,
    resume: bool = False,
    progress: Progress = silent,
) -> Scan:
    """Scan a bed: write `pings.csv` as it goes, then `surface.tif` and `report.html`.

    Args:
        rig: a rig file, a `SimulatedRig`, or any other `Scanner`, which is closed afterwards.
        strategy: as for `Planner`.
        pings: the most in all, those of earlier runs included.
        tolerance: the RMS error in metres at which to stop.
        radius: of the disc to map, in place of the rig file's or the simulated bed's.
        beam_deg: the beam's full width, for a scanner of your own, which also needs `radius`.
        beam_sigma_deg: how well the width is known, in place of the calibration's figure.
        pile, piles: to aim round, as for `scour`, in the site's coordinates or else the scanner's.
        earlier: the folder of a scan from the same place, whose map and piles this one starts from.
        resume: continue the scan in `folder`, taking from its log what is left as None.

    Returns:
        The pings and the bed that they describe.

    >>> from leadline.simulation import SimulatedRig, load_bed
    >>> result = scan(SimulatedRig(load_bed("flat")), "tank", pings=10)
    >>> result.bed.surface.predict([(0.1, 0.1)])[0].round(2)
    array([-0.5])
    """
    described = read_rig(rig) if isinstance(rig, str | Path) else rig
    site = described.site if isinstance(described, RigFile) else Site()
    last = earlier if earlier is None else Path(earlier)
    options = ScanOptions(
        *(strategy, pings, tolerance, radius, seed, resume, beam_sigma_deg),
        piles=given_piles(pile, piles, site.frame),
        earlier=last if last is None or last.is_file() else last / LOG,
    )
    if options.earlier and not options.earlier.is_file():
        raise LeadlineError(f"{earlier}: holds no {LOG}; give the folder of an earlier scan.")
    if isinstance(rig, str | Path | SimulatedRig) and beam_deg is not None:
        raise LeadlineError("`beam_deg=`: this rig knows its own; leave it out.")
    with output_folder(folder, "scan") as folder:
        result = _acquire(described, folder / LOG, options, beam_deg, progress)
        _write_results(result, rig.bed.height if isinstance(rig, SimulatedRig) else None)
    return result


def _acquire(
    rig: RigFile | Scanner,
    log: Path,
    options: ScanOptions,
    beam_deg: float | None,
    progress: Progress,
) -> Scan:
    if isinstance(rig, RigFile):
        return replace(acquire_rig(rig, log, options, progress), warnings=rig.warnings)
    if isinstance(rig, SimulatedRig):
        return acquire_simulated(rig, log, options, progress)
    with closing(rig):
        if options.radius is None or beam_deg is None:
            raise LeadlineError("scan: cannot ask this scanner; give `radius=` and `beam_deg=`.")
        subject = ScanSettings(type(rig).__name__, options.radius, beam_deg)
        return acquire(lambda earlier: rig, log, subject, options, progress)


def _write_results(result: Scan, truth: Callable[[Array], Array] | None) -> None:
    # Imported only now, so that a scan starts pinging without waiting for GDAL and Matplotlib.
    from leadline.io.rasters.geotiff import write_geotiff
    from leadline.reporting.scan import write_scan_report

    bed, settings = result.bed, result.settings
    grid, elevation, sigma = bed.rasterise()
    with staged_folder(result.log.parent) as scratch:
        bands = {"elevation": elevation, "sigma": sigma}
        tags = {"heights": "metres, up", "uncertainty": "one sigma", "source": settings.source}
        write_geotiff(scratch / SURFACE, grid, bands, bed.frame, **tags)
        write_scan_report(
            scratch / REPORT,
            result.planner,
            source=settings.source,
            origins=[read_log(result.log).origin],
            seconds=result.seconds,
            truth=truth,
            notes=_notes(result),
            warnings=result.warnings,
        )


def _notes(result: Scan) -> list[str]:
    site, speed = result.settings.site, result.settings.sound_speed
    notes = [f"Ranges assume a sound speed of {speed:.1f} m/s."] if speed else []
    notes += result.bed.notes
    if site != Site():
        system = site.frame.crs.name if site.frame.crs else "the site's grid"
        notes.append(
            f"The maps here are in the scanner frame. The head is at {site.x:.3f}, {site.y:.3f} in "
            f"{system}, at elevation {site.z:.3f} m, with +x on a grid bearing of "
            f"{site.heading_deg % 360:.1f}°; surface.tif is in that system."
        )
    return notes
