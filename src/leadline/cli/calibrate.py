"""`leadline calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from leadline.cli.terminal import say, watched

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
    if feedback:
        return _feedback(rig)
    from leadline.scanning import calibration

    if directions:
        with watched(STOPPED):
            return calibration.show_directions(rig, say)
    with watched(STOPPED) as progress:
        found = calibration.calibrate(rig, log=log, pings=pings, radius=radius, progress=progress)
    print("\n".join(found.summary))
    say(f"Wrote {found.path}, which scans with {rig.name} will now use.")


def _feedback(rig: Path) -> None:
    from leadline.devices.rigfile import read_rig
    from leadline.devices.servos.feedback import measure_feedback

    with watched(STOPPED) as progress:
        ends = measure_feedback(read_rig(rig, needs_feedback=False).config, progress)
    say(f"Put each line in its table in {rig}:")
    for axis, volts in ends.items():
        print(f"[{axis}]\nfeedback_v = {volts}")
