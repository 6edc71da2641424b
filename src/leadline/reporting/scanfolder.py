"""Whole scans, from a rig or a simulated bed to a folder with the log, the surface and a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from leadline.core.arrays import Array
from leadline.core.progress import Progress, silent
from leadline.io.rigfile import read_rig
from leadline.io.site import Site
from leadline.io.staging import staged_folder
from leadline.scanning.acquire import (
    LOG_NAME,
    Scan,
    ScanOptions,
    acquire_rig,
    acquire_simulated,
)
from leadline.simulation.rig import SimulatedRig

DEFAULTS = ScanOptions()


def scan(
    rig: str | Path | SimulatedRig,
    folder: str | Path,
    options: ScanOptions = DEFAULTS,
    progress: Progress = silent,
) -> Scan:
    """Scan with a rig file's devices or a simulated rig.

    Writes `pings.csv` as it goes, then `surface.tif` and `report.html`.
    """
    log = Path(folder) / LOG_NAME
    if isinstance(rig, SimulatedRig):
        result = acquire_simulated(rig, log, options, progress)
        write_scan(result, truth=rig.bed.height)
        return result
    rig_file = read_rig(rig)
    result = acquire_rig(rig_file, log, options, progress)
    warning = "The rig is not calibrated, and sigma leaves out its mounting and beam-width errors."
    write_scan(result, warnings=[] if rig_file.corrections else [warning])
    return result


def write_scan(
    result: Scan, truth: Callable[[Array], Array] | None = None, warnings: Sequence[str] = ()
) -> None:
    """Write `surface.tif` and `report.html` beside a scan's log."""
    # Imported only now, so that a scan starts pinging without waiting for GDAL and Matplotlib.
    from leadline.io.geotiff import write_geotiff
    from leadline.reporting.scan import write_scan_report

    bed, settings = result.bed, result.settings
    grid, elevation, sigma = bed.rasterise()
    with staged_folder(result.log.parent) as scratch:
        bands = {"elevation": elevation, "sigma": sigma}
        write_geotiff(scratch / "surface.tif", grid, bands, bed.frame, source=settings.source)
        write_scan_report(
            scratch / "report.html",
            result.planner,
            source=settings.source,
            seconds=result.seconds,
            truth=truth,
            notes=_notes(result),
            warnings=warnings,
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
