"""What the commands that drive a rig share."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import typer

from leadline.cli.terminal import progress_bar, say
from leadline.core.progress import Progress

LINE_EVERY_S = 5.0
INTERRUPTED = 130  # the shell's code for Ctrl-C


@contextmanager
def watched(when_stopped: str) -> Iterator[Progress]:
    """Show progress, as a bar or, away from a terminal, as lines, and explain a Ctrl-C."""
    try:
        with progress_bar() as bar:
            yield bar if sys.stderr.isatty() else _progress_lines()
    except KeyboardInterrupt:
        say(f"leadline: {when_stopped}")
        raise typer.Exit(INTERRUPTED) from None


def _progress_lines() -> Progress:
    first: tuple[float, float] | None = None
    printed = 0.0

    def report(done: float, step: str) -> None:
        nonlocal first, printed
        now = time.monotonic()
        if first is None:
            first, printed = (now, done), now
        elif now - printed >= LINE_EVERY_S and done > first[1]:
            left = (now - first[0]) * (1 - done) / (done - first[1])
            say(f"{step}, about {timedelta(seconds=round(left))} left")
            printed = now

    return report
