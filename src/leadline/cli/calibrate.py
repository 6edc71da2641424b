"""`leadline calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from leadline import devices, workflows
from leadline.cli.terminal import say, watched
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress

STOPPED = "calibrate: stopped, with any earlier calibration kept; run it again."


def calibrate(
    rig: Annotated[Path, typer.Option(metavar="RIG.toml", help="The rig to calibrate.")],
    pings: Annotated[int, typer.Option(help="How many to spend on the floor.")] = 300,
    radius: Annotated[
        float | None,
        typer.Option(metavar="M", help="Of the flat floor. [default: the rig file's radius_m]"),
    ] = None,
    log: Annotated[
        Path | None,
        typer.Option(metavar="PINGS.csv", help="Fit an earlier scan of a floor; nothing moves."),
    ] = None,
    clock: Annotated[
        bool, typer.Option("--clock", help="Only measure a PCA9685's pwm_clock_mhz.")
    ] = False,
    feedback: Annotated[
        bool, typer.Option("--feedback", help="Only measure hobby servos' feedback_v.")
    ] = False,
    directions: Annotated[
        bool, typer.Option("--directions", help="Only show which way each servo turns.")
    ] = False,
) -> None:
    """Fit a rig's mounting tilt, tilt zero and beam width, over a flat, level floor.

    Writes RIG.calibration.toml, which later scans with RIG.toml use.
    """
    if feedback + directions + clock > 1:
        raise LeadlineError(
            "calibrate: give one of --clock, --feedback and --directions at a time."
        )
    with watched(STOPPED) as progress:
        if directions:
            return devices.show_directions(devices.read_rig(rig).config, say)
        if feedback or clock:
            lines = _rig_file_lines(rig, clock, progress)
            last = f"Put each line in its table in {rig}."
        else:
            found = workflows.calibrate(rig, log=log, pings=pings, radius=radius, progress=progress)
            lines = found.summary
            last = f"Wrote {found.path}, which scans with {rig.name} will now use."
    print("\n".join(lines))
    say(last)


def _rig_file_lines(rig: Path, clock: bool, progress: Progress) -> list[str]:
    config = devices.read_rig(rig, needs_feedback=False).config
    if clock:
        mhz = devices.measure_clock(config.servos)
        return [f"[servos]\npwm_clock_mhz = {mhz}  # then measure feedback_v, and calibrate"]
    ends = devices.measure_feedback(config, progress)
    return [f"[{axis}]\nfeedback_v = {volts}" for axis, volts in ends.items()]
