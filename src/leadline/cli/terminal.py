"""Messages and progress bars, on stderr."""

import re
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import typer

from leadline.core.progress import Progress

LINE_SECONDS, RIG_LINE_SECONDS = 30.0, 5.0
INTERRUPTED = 130  # the shell's code for Ctrl-C


def say(*lines: str) -> None:
    for line in lines:
        print(as_flags(line), file=sys.stderr)


def as_flags(text: str) -> str:
    """Reword the library's arguments, such as `max_gap=2` or `crs=`, as a command's options."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2].strip("\"'")
        name = {"architecture": "arch", "meshes": "mesh"}.get(name, name)
        if value == "False":
            return "--z-up" if name == "z-down" else f"--no-{name}"
        return f"--{name}" if value in ("", "True") else f"--{name} {shlex.quote(value)}"

    return re.sub(r"`([a-z_]+)=([^`]*)`", flag, text)


@contextmanager
def progress_bar(line_seconds: float = LINE_SECONDS) -> Iterator[Progress]:
    """Yield a callback that moves a bar or, without a terminal, writes a line now and then."""
    if not sys.stderr.isatty():
        yield _lines(line_seconds)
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


@contextmanager
def watched(when_stopped: str) -> Iterator[Progress]:
    """As `progress_bar`, for a rig that moves: with more lines, and a word after Ctrl-C."""
    try:
        with progress_bar(RIG_LINE_SECONDS) as progress:
            yield progress
    except KeyboardInterrupt:
        say(f"leadline: {when_stopped}")
        raise typer.Exit(INTERRUPTED) from None


def _lines(every: float) -> Progress:
    first: tuple[float, float] | None = None
    printed = 0.0

    def report(done: float, step: str) -> None:
        nonlocal first, printed
        now = time.monotonic()
        if first is None:
            first, printed = (now, done), now
        elif now - printed >= every and done > first[1]:
            left = (now - first[0]) * (1 - done) / (done - first[1])
            say(f"{step}, about {timedelta(seconds=round(left))} left")
            printed = now

    return report
