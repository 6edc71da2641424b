"""`leadline demo`."""

from pathlib import Path
from typing import Annotated

import typer

from leadline import workflows
from leadline.cli.terminal import progress_bar


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")] = Path(
        "leadline-demo"
    ),
) -> None:
    """Run every main job on simulated scenes, each with its report."""
    with progress_bar() as progress:
        summaries = workflows.demo(output, progress)
    print("Every scene here is simulated. Open the reports in a browser.")
    for job, summary in summaries.items():
        print(f"\n{output / job / 'report.html'}", *summary, sep="\n  ")
