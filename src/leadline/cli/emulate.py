"""`leadline emulate`."""

import shlex
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from leadline import workflows
from leadline.cli.options import Seed
from leadline.cli.terminal import say
from leadline.devices.interrupts import stop_signals_interrupt


def emulate(
    output: Annotated[Path, typer.Option("--output", "-o", help="The rig file to write.")] = Path(
        "emulated.toml"
    ),
    sounder: Annotated[str, typer.Option(metavar="s500|ping1d|isa500|pa500|nmea")] = "s500",
    servos: Annotated[str, typer.Option(metavar="maestro|pca9685|dynamixel")] = "maestro",
    bed: Annotated[str, typer.Option(metavar="flat|hole|wave|pier|BED.tif")] = "hole",
    udp: Annotated[bool, typer.Option("--udp", help="Serve the sounder on loopback UDP.")] = False,
    beam_deg: Annotated[float, typer.Option(help="The beam's full width.")] = 5.0,
    noise_m: Annotated[float, typer.Option(help="A range's sigma.")] = 0.001,
    dropouts: Annotated[float, typer.Option(help="The share of pings with no echo.")] = 0.0,
    false_echoes: Annotated[float, typer.Option(help="The share with a wrong echo.")] = 0.0,
    threshold_db: Annotated[
        float | None, typer.Option(help="Soften the beam's edge, with a threshold such as -13.")
    ] = None,
    fade_deg: Annotated[
        float | None, typer.Option(help="The incidence at which half of the echoes are lost.")
    ] = None,
    mounting_error_deg: Annotated[
        float, typer.Option(min=-10, max=10, help="A lean and a tilt zero that the rig file omits.")
    ] = 0.0,
    seed: Seed = 0,
) -> None:
    """Serve emulated devices over a simulated bed until Ctrl-C, and write their rig file."""
    serving = workflows.emulate(
        output,
        sounder=sounder,
        servos=servos,
        bed=bed,
        udp=udp,
        beam_deg=beam_deg,
        noise_m=noise_m,
        dropouts=dropouts,
        false_echoes=false_echoes,
        threshold_db=threshold_db,
        fade_deg=fade_deg,
        mounting_error_deg=mounting_error_deg,
        seed=seed,
    )
    with suppress(KeyboardInterrupt), stop_signals_interrupt(), serving as rig:
        say(
            f"Emulating the {sounder} on {rig.sounder.address} and the {servos} on "
            f"{rig.servos.address}; Ctrl-C stops them. In another terminal, run:",
            f"  leadline scan --rig {shlex.quote(str(output))} -o rehearsal",
        )
        while True:
            time.sleep(3600)
