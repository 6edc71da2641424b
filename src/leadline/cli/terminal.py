"""Messages and progress bars, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from leadline.core.progress import Progress

LOG_SECONDS = 30


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a callback that moves a bar or, without a terminal, writes a line now and then."""
    if not sys.stderr.isatty():
        yield _lines()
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


def _lines() -> Progress:
    last = time.monotonic()

    def report(done: float, step: str) -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_SECONDS:
            last = time.monotonic()
            say(f"{done:4.0%} {step}")

    return report
