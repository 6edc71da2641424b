"""Messages and progress bars, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from leadline.core.progress import Progress, silent


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a callback that moves a bar, when there is a terminal to draw it on."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, step: bar.update(task, completed=done, description=step)
