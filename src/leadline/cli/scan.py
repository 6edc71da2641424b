"""`leadline scan`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leadline import simulation, workflows
from leadline.cli.options import OutputFolder, Seed
from leadline.cli.scour import OnePile, Piles
from leadline.cli.terminal import say, watched
from leadline.core.errors import LeadlineError

SIMULATED_BEAM_DEG = 5.0


def _simulated(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=f"With --simulate: {text}")


def scan(
    output: OutputFolder,
    rig: Annotated[Path | None, typer.Option(metavar="RIG.toml", help="The rig to drive.")] = None,
    simulate: Annotated[
        str | None,
        typer.Option(metavar="flat|hole|wave|pier|BED.tif", help="Scan a simulated bed."),
    ] = None,
    strategy: Annotated[
        str | None,
        typer.Option(metavar="adaptive|max-sigma|sweep|sobol|random", help="[default: adaptive]"),
    ] = None,
    pings: Annotated[
        int | None,
        typer.Option(
            help="The most pings in all. [default: 120; 60 with --earlier; 1,000 with --tolerance]"
        ),
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="M", help="Stop at this RMS error, in metres.")
    ] = None,
    radius: Annotated[
        float | None,
        typer.Option(metavar="M", help="Of the disc to map. [default: the rig file's or bed's]"),
    ] = None,
    pile: OnePile = None,
    piles: Piles = None,
    earlier: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Start from this scan's map and piles.")
    ] = None,
    beam_sigma_deg: Annotated[
        float | None,
        typer.Option(help="How well the beam's width is known. [default: as calibrated, or 25%]"),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the scan in the output folder.")
    ] = False,
    seed: Seed = 0,
    beam_deg: Annotated[float | None, _simulated("the beam's full width. [default: 5]")] = None,
    noise_m: Annotated[float | None, _simulated("a range's sigma. [default: 0.001]")] = None,
    servo_error_deg: Annotated[float | None, _simulated("each servo's sigma. [default: 0]")] = None,
    dropouts: Annotated[float | None, _simulated("the share of pings with no echo.")] = None,
    false_echoes: Annotated[float | None, _simulated("the share with a wrong echo.")] = None,
    threshold_db: Annotated[float | None, _simulated("a soft beam's threshold, as -13.")] = None,
    fade_deg: Annotated[float | None, _simulated("the incidence that loses half.")] = None,
) -> None:
    """Map the bed below a pan-and-tilt echosounder: pings.csv, surface.tif and report.html."""
    faults = {
        "beam_deg": beam_deg,
        "noise_m": noise_m,
        "servo_error_deg": servo_error_deg,
        "dropouts": dropouts,
        "false_echoes": false_echoes,
        "threshold_db": threshold_db,
        "fade_deg": fade_deg,
    }
    given: dict[str, Any] = {name: value for name, value in faults.items() if value is not None}
    if (rig is None) == (simulate is None):
        raise LeadlineError("scan: needs one source; give either --rig RIG.toml or --simulate BED.")
    if rig and given:
        option = next(iter(given)).replace("_", "-")
        raise LeadlineError(f"--{option}: is for --simulate; describe a real rig in its rig file.")
    if simulate and Path(simulate).resolve() == (output / "surface.tif").resolve():
        raise LeadlineError(f"{simulate}: would be overwritten by the result; name another folder.")
    given.setdefault("beam_deg", SIMULATED_BEAM_DEG)
    source = rig or simulation.SimulatedRig(simulation.load_bed(simulate or ""), seed=seed, **given)
    with watched("scan: stopped, with its pings kept; add --resume to continue.") as progress:
        result = workflows.scan(
            source,
            output,
            strategy=strategy,
            pings=pings,
            tolerance=tolerance,
            radius=radius,
            beam_sigma_deg=beam_sigma_deg,
            pile=pile,
            piles=piles,
            earlier=earlier,
            seed=seed,
            resume=resume,
            progress=progress,
        )
    say(
        result.summary,
        *result.bed.notes,
        *result.warnings,
        f"Wrote pings.csv, surface.tif and report.html in {output}",
    )
