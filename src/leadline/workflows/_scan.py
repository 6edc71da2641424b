"""Whole scans, from a rig or a simulated bed to a folder with the log, the surface and a report."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Scanner
from leadline.core.progress import Progress, silent
from leadline.devices.rigfile import read_rig
from leadline.io.pinglogs.reading import ScanSettings, read_log
from leadline.io.pinglogs.site import Site
from leadline.io.staging import staged_folder
from leadline.scanning.acquire import Scan, ScanOptions, acquire, acquire_rig, acquire_simulated
from leadline.simulation.rig import SimulatedRig

LOG, SURFACE, REPORT = "pings.csv", "surface.tif", "report.html"
UNCALIBRATED = (
    "The rig is not calibrated, and sigma leaves out errors in its mounting and beam width; "
    "run leadline calibrate."
)


def scan(
    rig: str | Path | Scanner,
    folder: str | Path,
    *,
    strategy: str | None = None,
    pings: int | None = None,
    tolerance: float | None = None,
    radius: float | None = None,
    beam_deg: float | None = None,
    seed: int = 0,
    resume: bool = False,
    progress: Progress = silent,
) -> Scan:
    """Scan a bed: write `pings.csv` as it goes, then `surface.tif` and `report.html`.

    Args:
        rig: a rig file, a `SimulatedRig`, or any other `Scanner`, which is closed afterwards.
        beam_deg: the beam's full width, for a scanner of your own, which also needs `radius`.

    The other options are those of `ScanOptions`.
    """
    log, options = Path(folder) / LOG, ScanOptions(strategy, pings, tolerance, radius, seed, resume)
    if isinstance(rig, str | Path | SimulatedRig) and beam_deg is not None:
        raise LeadlineError("beam_deg: this rig knows its own; leave it out.")
    if isinstance(rig, str | Path):
        described = read_rig(rig)
        result = acquire_rig(described, log, options, progress)
        result = result if described.corrections else replace(result, warnings=(UNCALIBRATED,))
    elif isinstance(rig, SimulatedRig):
        result = acquire_simulated(rig, log, options, progress)
    else:
        with closing(rig):
            if radius is None or beam_deg is None:
                raise LeadlineError("scan: cannot ask this scanner; give radius and beam_deg.")
            subject = ScanSettings(type(rig).__name__, radius, beam_deg)
            result = acquire(lambda earlier: rig, log, subject, options, progress)
    _write_results(result, rig.bed.height if isinstance(rig, SimulatedRig) else None)
    return result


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
    if site != Site():
        system = site.frame.crs.name if site.frame.crs else "the site's grid"
        notes.append(
            f"The maps here are in the scanner frame. The head is at {site.x:.3f}, {site.y:.3f} in "
            f"{system}, at elevation {site.z:.3f} m, with +x on a grid bearing of "
            f"{site.heading_deg % 360:.1f}°; surface.tif is in that system."
        )
    return notes
