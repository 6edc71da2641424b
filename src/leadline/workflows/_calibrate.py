"""From a scan of a flat floor to a rig's calibration file."""

from pathlib import Path

from leadline.core.progress import Progress, silent
from leadline.devices.corrections import corrections_path, write_corrections
from leadline.devices.rigfile import read_rig
from leadline.io.pinglogs.reading import read_log
from leadline.io.staging import output_file
from leadline.scanning.calibration import FLOOR_PINGS, Calibration, log_floor
from leadline.scanning.floorfit import fit_floor


def calibrate(
    rig: Path | str,
    *,
    log: Path | str | None = None,
    pings: int = FLOOR_PINGS,
    radius: float | None = None,
    progress: Progress = silent,
) -> Calibration:
    """Fit a rig's lean, tilt zero and beam width, and write them where its scans will find them.

    Args:
        rig: the rig file.
        log: an earlier scan of a flat, level floor. Without it the floor is scanned now.
        pings: how many to spend on the floor.
        radius: of the floor in metres, in place of the rig file's.

    Returns:
        The fit, and the files that hold it and the floor's pings.

    >>> from leadline.workflows import emulate
    >>> with emulate("rig.toml", bed="flat", servos="dynamixel"):  # doctest: +SKIP
    ...     calibrate("rig.toml").path.name
    'rig.calibration.toml'
    """
    described = read_rig(rig, needs_feedback=log is None)
    with output_file(corrections_path(described.path)) as path:
        log = log_floor(described, pings, radius, progress) if log is None else Path(log)
        fit = fit_floor(read_log(log).readings, described.config.geometry, described.beam_deg)
        calibration = Calibration(fit, path, log)
        write_corrections(path, fit.corrections, calibration.summary)
    return calibration
