"""`leadline info`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from leadline import workflows
from leadline.cli.options import Json, reads_points
from leadline.cli.terminal import as_flags, progress_bar


@reads_points
def info(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A point file, grid or ping log.")],
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Show what a file holds, and what was assumed in reading it."""
    with progress_bar() as progress:
        facts = workflows.info(file, progress=progress, **reading)
    notes = [as_flags(note) for note in facts.notes]
    if as_json:
        print(json.dumps({**asdict(facts), "notes": notes}, indent=2))
        return
    print(f"{facts.file}: {facts.points:,} points")
    units = (facts.units, facts.units, "m, up")
    for axis, low, high, unit in zip("xyz", facts.min, facts.max, units, strict=True):
        print(f"  {axis:7}{low:.3f} to {high:.3f}, a span of {high - low:.3f} {unit}")
    code = f" ({facts.crs})" if facts.crs and "[" not in facts.crs else ""
    print(f"  CRS    {facts.crs_name or 'none'}{code}")
    print(f"  fields {', '.join(facts.fields) or 'none'}")
    for note in notes:
        print(note)
